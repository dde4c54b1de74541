//! Version constraints: those of PEP 440, and Poetry's `^1.2`, `~1.2`, `1.2.*` and `a || b`.

use pep440_rs::{Version, VersionSpecifier};

use crate::error::{Cause, invalid};
use crate::platform::Release;

/// Larger numbers would overflow when the next release is worked out.
const LONGEST_NUMBER: usize = 18;
/// Stands for the latest patch release of a Python, whichever that is.
pub const LATEST_PATCH: u16 = 99;

#[derive(Clone, Debug)]
pub struct Constraint {
    pub text: String,
    /// It holds if every specifier of one of the lists does.
    pub alternatives: Vec<Vec<VersionSpecifier>>,
}

impl Default for Constraint {
    fn default() -> Constraint {
        Constraint { text: "*".to_owned(), alternatives: vec![Vec::new()] }
    }
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Constraint, Cause> {
        Constraint::parse_with(text, false)
    }

    /// As [`Constraint::parse`], but a bare `3.12` means every 3.12.x, as it does to Poetry.
    pub fn parse_python(text: &str) -> Result<Constraint, Cause> {
        Constraint::parse_with(text, true)
    }

    /// A `Requires-Python`. Installers take one that is absent or malformed to admit every Python.
    pub fn of_requires_python(text: Option<&str>) -> Constraint {
        text.and_then(|text| Constraint::parse_python(text).ok()).unwrap_or_default()
    }

    fn parse_with(text: &str, python: bool) -> Result<Constraint, Cause> {
        let malformed = || invalid!("`{text}` is not a version constraint");
        if !is_safe_to_parse(text) {
            return Err(malformed());
        }
        let mut alternatives = Vec::new();
        for alternative in text.replace("||", "|").split('|') {
            let terms = terms(alternative).ok_or_else(malformed)?;
            let lists: Option<Vec<_>> =
                terms.into_iter().map(|it| specifiers(it, python)).collect();
            alternatives.push(lists.ok_or_else(malformed)?.concat());
        }
        Ok(Constraint { text: text.trim().to_owned(), alternatives })
    }

    /// Whether the first or a late patch release of a minor version of Python meets it.
    pub fn admits_python(&self, minor: Release) -> bool {
        self.admits(&full_version(minor, 0)) || self.admits(&full_version(minor, LATEST_PATCH))
    }

    /// The latest patch release of a minor version of Python that meets it.
    pub fn latest_patch(&self, minor: Release) -> Option<u16> {
        (0..=LATEST_PATCH).rev().find(|&patch| self.admits(&full_version(minor, patch)))
    }

    pub fn admits(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|all| all.iter().all(|specifier| specifier.contains(version)))
    }
}

pub fn full_version(minor: Release, patch: u16) -> Version {
    Version::new([minor.major, minor.minor, patch].map(u64::from))
}

pub fn parse_version(text: &str) -> Option<Version> {
    if is_safe_to_parse(text) { text.parse().ok() } else { None }
}

/// The PEP 440 and PEP 508 crates may panic on a huge number, or on text that is not ASCII.
pub fn is_safe_to_parse(text: &str) -> bool {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit());
    text.is_ascii() && numbers.all(|number| number.len() <= LONGEST_NUMBER)
}

/// Splits `>= 1.2, <2 !=1.5` into operators and versions.
fn terms(text: &str) -> Option<Vec<(&str, &str)>> {
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let mut terms = Vec::new();
    let mut rest = text.trim_matches(is_separator);
    while !rest.is_empty() {
        let (operator, tail) = rest.split_at(rest.find(|c| !"<>=!~^".contains(c))?);
        let tail = tail.trim_start();
        let (version, tail) = tail.split_at(tail.find(is_separator).unwrap_or(tail.len()));
        terms.push((operator, version));
        rest = tail.trim_start_matches(is_separator);
    }
    Some(terms)
}

fn specifiers((operator, version): (&str, &str), python: bool) -> Option<Vec<VersionSpecifier>> {
    let text = match operator {
        "" | "==" if version == "*" => return Some(Vec::new()),
        "^" | "~" => return compatible_range(operator, version.parse().ok()?),
        "" if python && version.matches('.').count() < 2 && !version.ends_with('*') => {
            format!("=={version}.*")
        }
        "" | "=" => format!("=={version}"),
        // Old releases on the indexes say `>=3.6.*`, which PEP 440 forbids.
        ">=" | ">" if version.ends_with(".*") => format!(">={}", version.trim_end_matches(".*")),
        _ => format!("{operator}{version}"),
    };
    Some(vec![text.parse().ok()?])
}

/// `^` keeps the first number that is not zero, `~` the minor version if there is one.
fn compatible_range(operator: &str, from: Version) -> Option<Vec<VersionSpecifier>> {
    let release = from.release();
    let last = release.len() - 1;
    let kept = match operator {
        "^" => release.iter().position(|&number| number != 0).unwrap_or(last),
        _ => last.min(1),
    };
    let mut below = release[..=kept].to_vec();
    below[kept] += 1;
    let below = Version::new(below);
    Some(vec![format!(">={from}").parse().ok()?, format!("<{below}").parse().ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_admit_and_refuse() {
        for (text, admitted, refused) in [
            ("^3.9", "3.14.1", "4.0"),
            ("^0.2.3", "0.2.9", "0.3"),
            ("^0.0.3", "0.0.3", "0.0.4"),
            ("~3.9", "3.9.20", "3.10"),
            ("~3", "3.12", "4"),
            ("~=3.9", "3.12", "3.8.9"),
            (">= 2.7, != 3.0.*", "3.1", "3.0.1"),
            (">=1 <2", "1.5", "2"),
            (">=2.7,<2.8 || >=3.6", "2.7.18", "3.5"),
            (">=3.6.*", "3.6.0", "3.5.9"),
            (">3.6", "3.6.1", "3.6.0"),
            ("3.11", "3.11.9", "3.12"),
            ("3.11.2", "3.11.2", "3.11.3"),
        ] {
            let constraint = Constraint::parse_python(text).unwrap();
            assert!(constraint.admits(&admitted.parse().unwrap()), "{text} admits {admitted}");
            assert!(!constraint.admits(&refused.parse().unwrap()), "{text} refuses {refused}");
        }
    }

    #[test]
    fn a_bare_package_version_is_exact() {
        assert!(!Constraint::parse("3.6").unwrap().admits(&"3.6.1".parse().unwrap()));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in [">=", "three", "=>3", "^18446744073709551615", "≥3"] {
            assert!(Constraint::parse(text).is_err(), "{text}");
        }
    }
}
