//! A dependency as PEP 508 writes it.

use std::fmt;
use std::sync::OnceLock;

use itertools::Itertools;
use pep440_rs::VersionSpecifier;
use serde::{Deserialize, Serialize};

use super::{Constraint, Marker, Part, normalize_name};
use crate::error::{Cause, invalid};

#[derive(Clone, Debug)]
pub struct Requirement {
    /// Normalised.
    pub name: String,
    pub extras: Vec<Part>,
    /// It admits every version where there is a `url`.
    pub constraint: Constraint,
    /// What follows the `@` of a direct reference.
    pub url: Option<String>,
    pub marker: Marker,
}

impl Requirement {
    /// pep508_rs reads only the parts. Its parser of whole requirements rejects forms that old
    /// wheels hold, and reads environment variables into URLs.
    pub fn parse(text: &str) -> Result<Requirement, Cause> {
        let (name, rest) = split_name(text);
        if name.is_empty() {
            return Err(invalid!("`{text}` is not a requirement"));
        }
        let bracketed = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (extras, rest) = bracketed.unwrap_or(("", rest));
        let direct = rest.trim_start().strip_prefix('@').map(split_marker);
        let (versions, marker) = match direct {
            Some((_, marker)) => ("", marker),
            None => rest.split_once(';').unwrap_or((rest, "")),
        };
        let extras = extras.split(',').map(str::trim).filter(|extra| !extra.is_empty());
        Ok(Requirement {
            name: normalize_name(name),
            extras: extras.map(Part::extra).collect(),
            constraint: Constraint::parse(versions.trim().trim_matches(['(', ')']))?,
            url: direct.map(|(url, _)| url.to_owned()),
            marker: Marker::parse(marker)?,
        })
    }
}

/// Without its marker, and spelt alike however it was written.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |all: &Vec<VersionSpecifier>| {
            all.iter().sorted_by_key(|it| (it.version(), it.operator())).join(",")
        };
        write!(f, "{}{}", self.name, self.constraint.alternatives.iter().map(range).join("|"))
    }
}

/// One `Requires-Dist`. All but its name is parsed on first use, as an environment has thousands
/// of markers and few of them are ever needed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequiresDist {
    /// Normalised.
    pub name: String,
    text: String,
    #[serde(skip)]
    parsed: OnceLock<Option<Box<Requirement>>>,
}

impl RequiresDist {
    pub fn new(text: &str) -> RequiresDist {
        RequiresDist { name: required_name(text), text: text.to_owned(), parsed: OnceLock::new() }
    }

    /// `None` if it is malformed.
    pub fn requirement(&self) -> Option<&Requirement> {
        self.parsed.get_or_init(|| Requirement::parse(&self.text).ok().map(Box::new)).as_deref()
    }

    pub fn names_an_extra(&self) -> bool {
        self.text.split_once(';').is_some_and(|(_, marker)| marker.contains("extra"))
    }
}

/// The normalised name that a requirement begins with, without the cost of parsing the rest.
pub fn required_name(requirement: &str) -> String {
    let (name, _) = split_name(requirement);
    normalize_name(name)
}

/// The normalised name, if the text is a project's name and nothing else.
pub fn parse_name(text: &str) -> Option<String> {
    let name = normalize_name(text);
    (!name.is_empty() && text.chars().all(is_in_name)).then_some(name)
}

/// After a URL, which may hold a semicolon itself, a space must stand beside the marker's.
pub fn split_marker(text: &str) -> (&str, &str) {
    let (url, marker) = text.split_once(" ;").or(text.split_once("; ")).unwrap_or((text, ""));
    (url.trim(), marker)
}

fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()))
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.".contains(character)
}
