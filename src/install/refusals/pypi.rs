//! What PyPI refuses and installers take, after Warehouse's `forklift/legacy.py` and
//! `forklift/metadata.py`, and the `metadata.py` of packaging, which it calls.

use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use super::metadata::{self, values};
use super::{Part, Refusals, requirement, shown};
use crate::input::image::{Member, each_member, unpacked};
use crate::input::{Archive, Blob, MOST_MEMBERS, read_bounded};
use crate::install::metadata::{MOST_FIELDS, fields};
use crate::platform::Refuser::{Pypi, Uv};
use crate::platform::{WheelName, normalize_name, parse_version};
use crate::text;

const METADATA_VERSIONS: [&str; 8] = ["1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "2.5"];

/// The fields that may be dynamic, by the version of the metadata that brought them.
const FIELDS: [(&str, &str); 6] = [
    ("1.0", "platform summary description keywords home-page author author-email license"),
    ("1.1", "supported-platform download-url classifier requires provides obsoletes"),
    (
        "1.2",
        "maintainer maintainer-email requires-dist requires-python requires-external \
             project-url provides-dist obsoletes-dist",
    ),
    ("2.1", "description-content-type provides-extra"),
    ("2.4", "license-expression license-file"),
    ("2.5", "import-name import-namespace"),
];

pub(super) fn check_wheel_name(name: &WheelName, text: &str, info: &str, refusals: &mut Refusals) {
    let mut refuse = |cause: String| refusals.add(Pypi, Part::Name, None, cause);
    let proper = escaped(&name.name);
    let own_info = format!("{}-{}.dist-info", name.name, name.version);
    if name.name != proper {
        refuse(format!("its file name must spell the project as {proper}"));
    } else if info != own_info {
        refuse(format!("it has {info}, where its file name calls for {own_info}"));
    }
    let is_local = |text: &str| parse_version(text).is_some_and(|version| version.is_local());
    if is_local(&name.version) && !values(text, "Version").any(is_local) {
        refuse(format!("its file name has the local version {}", name.version));
    }
}

pub(super) fn check_ratio(archive: &Archive, refusals: &mut Refusals) {
    let unpacked: u64 = archive.entries().map(|entry| entry.size).sum();
    if unpacked > 64 << 20 && unpacked > archive.size().saturating_mul(50) {
        let cause = "it unpacks to over 64 MiB, and to over 50 times its size";
        refusals.add(Pypi, Part::Archive, None, cause);
    }
}

pub(super) fn check_metadata(
    text: &str,
    file: &str,
    has_license: &dyn Fn(&str) -> bool,
    refusals: &mut Refusals,
) {
    let mut refuse = |cause: String| refusals.add(Pypi, Part::Field, Some(file), cause);
    let format = values(text, "Metadata-Version").next().unwrap_or_default().trim();
    if !METADATA_VERSIONS.contains(&format) {
        return refuse(format!("`{}` is no Metadata-Version that it knows", shown(format)));
    }
    let has_license_text = values(text, "License").any(|value| !value.is_empty());
    let mut labels = BTreeSet::new();
    for (written, value) in fields(text).take(MOST_FIELDS) {
        let key = written.to_ascii_lowercase();
        let is_later = introduced(&key).is_some_and(|since| since > format);
        let fault = match key.as_str() {
            // Uploaders leave these out.
            _ if value.is_empty() || value == "UNKNOWN" => continue,
            "license-file" if is_later => continue,
            _ if is_later || (key == "dynamic" && format < "2.2") => {
                "needs a later Metadata-Version"
            }
            "license-file" if !has_license(value) => "names a file that is not there",
            "license-expression" if has_license_text => "must not stand beside License",
            "project-url" if !labels.insert(value.split(',').next()) => "repeats a label",
            _ => match fault_of_value(&key, value) {
                Some(fault) => fault,
                None => continue,
            },
        };
        refuse(format!("`{written}: {}` {fault}", shown(value)));
    }
}

fn introduced(key: &str) -> Option<&'static str> {
    let row = FIELDS.iter().find(|(_, keys)| keys.split(' ').any(|known| known == key));
    row.map(|&(since, _)| since)
}

/// Classifiers are left to twine.
fn fault_of_value(key: &str, value: &str) -> Option<&'static str> {
    let (is_valid, fault) = match key {
        "version" => (!value.contains('+'), "is a local version"),
        "summary" => {
            let is_short = value.chars().count() <= 512 && !value.contains('\n');
            (is_short, "is not one line of at most 512 characters")
        }
        "requires-dist" | "provides-dist" | "obsoletes-dist" if requirement::has_url(value) => {
            (false, "names a URL in place of a version")
        }
        "provides-dist" | "obsoletes-dist" => {
            (requirement::refuser(value).is_none_or(|by| by == Uv), "is not a requirement")
        }
        "requires-python" => (requirement::are_specifiers(value), "is not a valid range"),
        "provides-extra" => (requirement::is_name(value), "is not a valid name"),
        "dynamic" => (introduced(&value.to_ascii_lowercase()).is_some(), "may not be dynamic"),
        "home-page" | "download-url" => (is_url(value), "is not an http or https URL"),
        "project-url" => {
            let (label, url) = value.split_once(',').unwrap_or_default();
            let is_valid = (1..=32).contains(&label.trim().chars().count()) && is_url(url.trim());
            (is_valid, "is not a label of at most 32 characters and an http or https URL")
        }
        "author-email" | "maintainer-email" => (is_email(value), "is not a valid address"),
        "description-content-type" => (is_content_type(value), "is not a type that it renders"),
        "license-expression" => (is_spdx(value), "is not an SPDX expression"),
        "license-file" => (!value.contains("..") && !value.contains('*'), "is not a plain path"),
        "import-name" | "import-namespace" => {
            let (name, option) = value.split_once(';').unwrap_or((value, "private"));
            let mut parts = name.trim().split('.');
            let is_module = parts.all(ruff_python_stdlib::identifiers::is_identifier);
            (is_module && option.trim() == "private", "is not the name of a module")
        }
        _ => return None,
    };
    if is_valid { None } else { Some(fault) }
}

fn is_url(text: &str) -> bool {
    let (scheme, rest) = text.split_once(':').unwrap_or_default();
    let host = rest.trim_start_matches('/').split(['/', '?', '#']).next().unwrap_or_default();
    ["http", "https"].contains(&scheme.to_ascii_lowercase().as_str()) && !host.contains(' ')
}

/// PyPI checks an address only where Python's `parseaddr` finds exactly one.
fn is_email(text: &str) -> bool {
    const RESERVED: [&str; 6] = ["arpa", "invalid", "local", "localhost", "onion", "test"];
    let bracketed = text.rsplit_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
    let address = bracketed.unwrap_or(text);
    if address.is_empty() || address.contains(' ') || text.contains([',', ';']) {
        return true;
    }
    let (local, domain) = address.split_once('@').unwrap_or_default();
    let top = domain.rsplit_once('.').map_or("", |(_, top)| top);
    [local, domain].iter().all(|half| half.split('.').all(|part| !part.is_empty()))
        && top.ends_with(char::is_alphabetic)
        && !RESERVED.contains(&top)
}

fn is_content_type(text: &str) -> bool {
    let mut parts = text.split(';').map(str::trim);
    let kind = parts.next().unwrap_or_default().to_ascii_lowercase();
    let is_known = |(key, value): (&str, &str)| match (key.trim(), value.trim_matches([' ', '"'])) {
        ("charset", charset) => charset.eq_ignore_ascii_case("utf-8"),
        ("variant", variant) => kind != "text/markdown" || ["GFM", "CommonMark"].contains(&variant),
        _ => true,
    };
    ["text/plain", "text/x-rst", "text/markdown"].contains(&kind.as_str())
        && parts.filter_map(|parameter| parameter.split_once('=')).all(is_known)
}

/// packaging ignores case, and the parser of the `spdx` crate does not.
fn is_spdx(text: &str) -> bool {
    use spdx::identifiers::{EXCEPTIONS, LICENSES};
    let text = text.to_ascii_lowercase().replace('(', " ( ").replace(')', " ) ");
    let (mut depth, mut previous) = (0, "(");
    for word in text.split_whitespace() {
        let follows_operator = matches!(previous, "(" | "and" | "or");
        let is_word = |name: &str| name.eq_ignore_ascii_case(word.trim_end_matches('+'));
        let fits = match word {
            _ if previous == "with" => EXCEPTIONS.iter().any(|known| is_word(known.name)),
            ")" | "and" | "or" | "with" => !follows_operator,
            _ if word == "(" || word.starts_with("licenseref-") => follows_operator,
            _ => follows_operator && LICENSES.iter().any(|known| is_word(known.name)),
        };
        depth += i32::from(word == "(") - i32::from(word == ")");
        if !fits || depth < 0 {
            return false;
        }
        previous = word;
    }
    depth == 0 && !matches!(previous, "(" | "and" | "or" | "with")
}

/// A project's name as file names spell it.
fn escaped(project: &str) -> String {
    normalize_name(project).replace('-', "_")
}

/// Why PyPI refuses a source distribution.
pub fn of_sdist(path: &Path) -> Refusals {
    let (file_name, mut refusals) = (&text::name_of(path), Refusals::default());
    if !file_name.ends_with(".tar.gz") {
        refusals.add(Pypi, Part::Name, None, "a source distribution must be a .tar.gz file");
    } else if let Err(error) = check_sdist(file_name, path, &mut refusals) {
        refusals.add(Pypi, Part::Archive, None, text::cause(&error));
    }
    // No installer reads this metadata, but PyPI is as strict with it as pip.
    refusals.found.retain(|refusal| refusal.by != Uv);
    refusals.found.iter_mut().for_each(|refusal| refusal.by = Pypi);
    refusals
}

fn check_sdist(file_name: &str, path: &Path, refusals: &mut Refusals) -> io::Result<()> {
    let (mut paths, mut found) = (BTreeSet::new(), None);
    let visit = |path: String, member| {
        let is_metadata = path.ends_with("/PKG-INFO") && path.matches('/').count() == 2;
        match member {
            Member::File { bytes, .. } if is_metadata => {
                found = Some((path[1..].to_owned(), read_bounded(bytes.reader())?));
            }
            Member::Sparse => return Err(io::Error::other("it holds a sparse file")),
            _ if paths.len() == MOST_MEMBERS => return Err(io::Error::other("too many members")),
            _ => {}
        }
        paths.insert(path);
        Ok(ControlFlow::Continue(()))
    };
    let read = each_member(&unpacked(&Blob::open(path)?)?, visit);
    read.map_err(|error| io::Error::other(format!("it is cut short or damaged: {error}")))?;
    let (file, bytes) = found.ok_or(io::Error::other("its top directory has no PKG-INFO"))?;
    let top = format!("/{}", text::parent(&file));
    if !paths.iter().all(|path| path.is_empty() || text::is_within(path, &top)) {
        return Err(io::Error::other("its files do not all lie in one directory"));
    }
    let text = text::decode(&bytes);
    metadata::check(&text, &file, None, refusals);
    check_metadata(&text, &file, &|license| paths.contains(&format!("{top}/{license}")), refusals);
    if let Some(name) = values(&text, "Name").next()
        && let Some(version) = values(&text, "Version").next().and_then(parse_version)
        && let proper = format!("{}-{version}.tar.gz", escaped(name))
        && file_name != proper
    {
        refusals.add(Pypi, Part::Name, None, format!("its file name must be {proper}"));
    }
    Ok(())
}
