//! Which of pip and uv can read a requirement.
//!
//! `platform` reads requirements to learn what they mean, and takes any form that has a meaning.

use std::sync::LazyLock;

use pep440_rs::VersionSpecifiers;
use regex::Regex;

use crate::platform::{Refuser, is_safe_to_parse};

/// What uv takes a URL or a name to be a file by.
const ARCHIVE_ENDINGS: [&str; 12] = [
    ".whl",
    ".zip",
    ".tar",
    ".tar.gz",
    ".tgz",
    ".tar.bz2",
    ".tbz",
    ".tar.xz",
    ".txz",
    ".tar.zst",
    ".tar.lz",
    ".tar.lzma",
];

/// Those of markers, with their older spellings.
const VARIABLES: &str = "python_version python_full_version os_name sys_platform platform_release \
    platform_system platform_version platform_machine platform_python_implementation \
    implementation_name implementation_version extra extras dependency_groups os.name sys.platform \
    platform.version platform.machine platform.python_implementation python_implementation";

/// Slips in old packages that uv mends, as `uv-pypi-types/src/lenient_requirement.rs` does.
static MENDS: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    let mends = [
        (r"([0-9])([<>=~^!])", "$1,$2"),
        (r"!=~([0-9.]*[0-9])", "!=$1.*"),
        (r"([<>]=?) *([0-9.]*[0-9])\.\*", "$1$2"),
        (r"([0-9]\.[0-9])\*", "$1.*"),
        (r", *$", ""),
        (r">dev", ">0.dev0"),
        (r"([0-9](?:a|b|rc|post|dev)[0-9]+)\.0", "$1"),
        (r#"(;.*)|['"]"#, "$1"),
    ];
    mends.map(|(slip, mended)| (Regex::new(slip).unwrap(), mended))
});

struct Parts<'a> {
    name: &'a str,
    extras: &'a str,
    specifiers: &'a str,
    url: Option<&'a str>,
    marker: Option<&'a str>,
}

pub(super) fn refuser(text: &str) -> Option<Refuser> {
    let parts = parts(text);
    let comparisons = parts.marker.map_or(Some(Vec::new()), comparisons);
    let Some(comparisons) = comparisons else { return Some(Refuser::PipAndUv) };
    let suits_pip =
        !text.contains('\n') && suits_pip(&parts) && comparisons.iter().all(pip_evaluates);
    // uv takes a semicolon at the end of a URL to begin the marker.
    let suits_uv = uv_reads(&text.replace("; ", " ; "), |text| suits_uv(&self::parts(text)))
        && comparisons.iter().all(|&[_, operator, _]| operator != "===");
    Refuser::among(!suits_pip, !suits_uv)
}

/// Whether a text is valid as it is, or once uv has mended it.
pub(super) fn uv_reads(text: &str, is_valid: impl Fn(&str) -> bool) -> bool {
    let mut text = text.replace(['\r', '\n'], "");
    is_valid(&text)
        || MENDS.iter().any(|(slip, mended)| {
            text = slip.replace_all(&text, *mended).into_owned();
            is_valid(&text)
        })
}

pub(super) fn is_name(text: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|c| is_alphanumeric(c) || "-_.".contains(c))
}

pub(super) fn are_specifiers(text: &str) -> bool {
    let text = text.trim();
    is_safe_to_parse(text)
        && text.strip_suffix(',').unwrap_or(text).parse::<VersionSpecifiers>().is_ok()
}

pub(super) fn has_url(text: &str) -> bool {
    parts(text).url.is_some()
}

fn parts(text: &str) -> Parts<'_> {
    let end = text.find(|c: char| c.is_whitespace() || "[(<>=!~@;".contains(c));
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    let bracketed = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (extras, rest) = bracketed.unwrap_or(("", rest));
    let mut rest = rest.trim_start();
    let mut url = None;
    // A URL runs up to a space, and may hold a semicolon.
    if let Some(reference) = rest.strip_prefix('@').map(str::trim_start) {
        let address;
        (address, rest) = reference.split_once([' ', '\t']).unwrap_or((reference, ""));
        url = Some(address);
    }
    let marker = rest.split_once(';').map(|(_, marker)| marker);
    let specifiers = rest.split(';').next().unwrap_or_default().trim();
    Parts { name, extras: extras.trim(), specifiers, url, marker }
}

impl Parts<'_> {
    fn is_well_formed(&self) -> bool {
        let has_valid_extras =
            self.extras.is_empty() || self.extras.split(',').all(|extra| is_name(extra.trim()));
        has_valid_extras && self.url.is_none_or(|url| !url.is_empty() && self.specifiers.is_empty())
    }

    fn bare_specifiers(&self) -> &str {
        let inner = self.specifiers.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        inner.unwrap_or(self.specifiers).trim()
    }
}

fn suits_pip(parts: &Parts<'_>) -> bool {
    let is_specifier = |text: &str| {
        let is_arbitrary = text.starts_with("===") || (text.is_ascii() && !is_safe_to_parse(text));
        !text.is_empty() && (is_arbitrary || are_specifiers(text))
    };
    parts.is_well_formed()
        && is_name(parts.name.trim_end_matches('_'))
        && parts.bare_specifiers().split_terminator(',').map(str::trim).all(is_specifier)
}

fn suits_uv(parts: &Parts<'_>) -> bool {
    let is_archive = |path: &str| ARCHIVE_ENDINGS.iter().any(|ending| path.ends_with(ending));
    let is_usable = |url: &str| {
        let path = url.split(['#', '?']).next().unwrap_or_default();
        let is_download = url.starts_with("http") && (is_archive(path) || path.contains(".git"));
        is_download || ["git+", "file:", "/", "$"].iter().any(|start| url.starts_with(start))
    };
    let specifiers = parts.bare_specifiers();
    parts.is_well_formed()
        && is_name(parts.name)
        && parts.url.map_or(!is_archive(parts.name) || !specifiers.is_empty(), is_usable)
        && (parts.specifiers.is_empty() || (!specifiers.is_empty() && are_specifiers(specifiers)))
}

/// The two sides and the operator of each; `None` if the text is no marker.
fn comparisons(mut marker: &str) -> Option<Vec<[&str; 3]>> {
    let is_operand = |text: &str| is_quoted(text) || VARIABLES.split(' ').any(|name| name == text);
    let (mut found, mut depth) = (Vec::new(), 0usize);
    let mut next = || next_token(&mut marker);
    loop {
        let left = next();
        if left == "(" {
            depth += 1;
            continue;
        }
        let operator = match next() {
            "not" if next() == "in" => "in",
            known @ ("in" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "~=" | "===") => known,
            _ => return None,
        };
        let right = next();
        if !is_operand(left) || !is_operand(right) {
            return None;
        }
        found.push([left, operator, right]);
        loop {
            match next() {
                ")" => depth = depth.checked_sub(1)?,
                "and" | "or" => break,
                "" if depth == 0 => return Some(found),
                _ => return None,
            }
        }
    }
}

/// Takes it off the text. It is empty at the end.
fn next_token<'a>(text: &mut &'a str) -> &'a str {
    let rest = text.trim_start();
    let run = |is_in: fn(char) -> bool| rest.find(|c| !is_in(c)).unwrap_or(rest.len());
    let length = match rest.chars().next() {
        None => 0,
        Some(quote @ ('\'' | '"')) => rest[1..].find(quote).map_or(1, |end| end + 2),
        Some('<' | '>' | '=' | '!' | '~') => run(|c| "<>=!~".contains(c)),
        Some(other) => run(|c| c.is_alphanumeric() || "_.".contains(c)).max(other.len_utf8()),
    };
    *text = &rest[length..];
    &rest[..length]
}

fn is_quoted(token: &str) -> bool {
    token.len() > 1 && token.starts_with(['\'', '"'])
}

/// pip parses some comparisons, and then fails to evaluate them.
fn pip_evaluates(&[left, operator, right]: &[&str; 3]) -> bool {
    let variable = if is_quoted(left) { right } else { left };
    let is_version = variable.ends_with("version") || variable.ends_with("release");
    !is_quoted(variable)
        && !["extras", "dependency_groups"].contains(&variable)
        && (operator != "~=" || is_version)
}
