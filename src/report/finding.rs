//! One cause, worded, with everything that it is about.
//!
//! The public fields are plain strings, but have been through [`Text`] like the others.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::Discriminant;

use serde::{Deserialize, Serialize, Serializer};

use crate::diagnostic::symbol::demangle;
use crate::diagnostic::{Code, Doubt, Problem, Severity, Subject};
use crate::text::Text;

/// One cause of trouble, with its explanation and its fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub(crate) code: Code,
    /// How grave it is.
    pub severity: Severity,
    /// The file at fault, or the first of several; `None` if it is about the input as a whole.
    pub file: Option<String>,
    pub(crate) files: Vec<Text>,
    /// The name of the Python distribution that holds the file.
    pub distribution: Option<String>,
    #[serde(rename = "distribution_version")]
    pub(crate) package_version: Option<Text>,
    /// What is wrong, in one line.
    pub message: String,
    pub(crate) notes: Vec<Text>,
    /// What to change.
    pub help: String,
    pub(crate) symbols: Vec<SymbolEntry>,
    pub(crate) libraries: BTreeSet<Text>,
    pub(crate) versions: BTreeSet<Text>,
    /// Tags, search path entries, and the paths of copies that would serve.
    pub(crate) items: Vec<Text>,
    /// The files that each symbol, library or version is about; empty if that is all, for each.
    pub(crate) needed_by: BTreeMap<Text, Vec<Text>>,
    pub(crate) chain: Vec<Text>,
    pub(crate) imports: Vec<Text>,
    pub(crate) targets: Vec<Text>,
    pub(crate) fails_on: Vec<&'static str>,
    /// The flag that accepts it, where a user may rightly do so.
    pub(crate) accept: Option<Text>,
    /// The same for the same fault in a later release.
    pub(crate) fingerprint: String,
    /// The most telling first.
    #[serde(skip)]
    pub(crate) subjects: Vec<Subject>,
    /// So a lone subject needs no line of its own.
    #[serde(skip)]
    pub(crate) message_names_subject: bool,
    #[serde(skip)]
    pub(crate) names_target: bool,
    #[serde(skip)]
    pub(crate) sameness: Sameness,
    /// A hash of the files and values in which findings of one sameness may differ.
    #[serde(skip)]
    pub(crate) details: u64,
    /// For telling it of wheels that have different targets.
    #[serde(skip)]
    pub(crate) untargeted: Wording,
}

/// Equal for the findings of several wheels that are one fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sameness {
    pub severity: Severity,
    pub problem: Discriminant<Problem>,
    pub doubt: Option<Discriminant<Doubt>>,
    /// A hash of what it is about.
    pub about: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wording {
    pub message: String,
    pub notes: Vec<Text>,
    pub help: String,
}

impl Finding {
    /// Its code, such as `undefined-symbol`.
    pub fn code(&self) -> &'static str {
        self.code.name()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct SymbolEntry {
    pub name: Text,
    pub version: Option<Text>,
    pub library: Option<Text>,
    pub since: Option<Text>,
    pub instead: Option<Text>,
}

/// A note can have tens of thousands, so a name is demangled only where it is written.
impl Serialize for SymbolEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let demangled = demangle(&self.name).map(Text::new);
        let fields = [
            ("name", Some(&self.name)),
            ("demangled", demangled.as_ref()),
            ("version", self.version.as_ref()),
            ("library", self.library.as_ref()),
            ("since", self.since.as_ref()),
            ("instead", self.instead.as_ref()),
        ];
        serializer.collect_map(fields.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}
