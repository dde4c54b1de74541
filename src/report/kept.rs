//! A finding with all that is needed to show it again, as the cache of `coverage` keeps it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Finding, Sameness, SymbolEntry, Wording};
use crate::diagnostic::{Code, Problem, Severity, Subject};
use crate::text::Text;

#[derive(Clone, Serialize, Deserialize)]
pub struct Kept(#[serde(with = "Fields")] pub Finding);

/// The compiler holds these to those of [`Finding`], whose own JSON leaves some out.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Finding")]
struct Fields {
    #[serde(deserialize_with = "code")]
    code: Code,
    severity: Severity,
    file: Option<String>,
    files: Vec<Text>,
    distribution: Option<String>,
    package_version: Option<Text>,
    message: String,
    notes: Vec<Text>,
    help: String,
    symbols: Vec<SymbolEntry>,
    libraries: BTreeSet<Text>,
    versions: BTreeSet<Text>,
    items: Vec<Text>,
    needed_by: BTreeMap<Text, Vec<Text>>,
    chain: Vec<Text>,
    imports: Vec<Text>,
    targets: Vec<Text>,
    #[serde(deserialize_with = "titles")]
    fails_on: Vec<&'static str>,
    accept: Option<Text>,
    fingerprint: String,
    subjects: Vec<Subject>,
    message_names_subject: bool,
    names_target: bool,
    #[serde(skip, default = "no_sameness")]
    sameness: Sameness,
    details: u64,
    untargeted: Wording,
}

fn code<'de, D: Deserializer<'de>>(from: D) -> Result<Code, D::Error> {
    Code::from_name(&String::deserialize(from)?).ok_or_else(|| Error::custom("unknown code"))
}

/// They are few and short, and are needed until the report is written.
fn titles<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<&'static str>, D::Error> {
    Ok(Vec::<String>::deserialize(from)?.into_iter().map(|title| &*title.leak()).collect())
}

/// Only `check` compares findings by it, and that keeps none.
fn no_sameness() -> Sameness {
    let problem = discriminant(&Problem::MissingLibrary);
    Sameness { severity: Severity::Note, problem, doubt: None, about: 0 }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Text, D::Error> {
        String::deserialize(from).map(Text::new)
    }
}
