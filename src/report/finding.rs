//! One cause, worded, with everything that it is about.
//!
//! The public fields are plain strings, but have been through [`Text`] like the others.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use crate::diagnostic::symbol::demangle;
use crate::diagnostic::{Code, Diagnostic, Identity, Severity, Subject, Symbol};
use crate::system::database;
use crate::text::Text;

/// One cause of trouble, with its explanation and its fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// The most telling first. The JSON has their symbols here, and their other parts below.
    #[serde(rename = "symbols", serialize_with = "write_symbols", skip_deserializing)]
    pub(crate) subjects: Vec<Subject>,
    pub(crate) libraries: BTreeSet<Text>,
    pub(crate) versions: BTreeSet<Text>,
    /// Tags, search path entries, and the paths of copies that would serve.
    pub(crate) items: Vec<Text>,
    /// The files that each symbol, library or version is about; empty if that is all, for each.
    pub(crate) needed_by: BTreeMap<Text, Vec<Text>>,
    pub(crate) chain: Vec<Text>,
    pub(crate) imports: Vec<Text>,
    pub(crate) targets: Vec<Text>,
    pub(crate) fails_on: Vec<Text>,
    /// The flag that accepts it, where a user may rightly do so.
    pub(crate) accept: Option<Text>,
    /// The same for the same fault in a later release.
    pub(crate) fingerprint: String,
    /// So a lone subject needs no line of its own.
    #[serde(skip)]
    pub(crate) message_names_subject: bool,
    #[serde(skip)]
    pub(crate) names_target: bool,
    #[serde(skip)]
    pub(crate) is_in_dependencies: bool,
    /// Only where the findings of several wheels may be grouped.
    #[serde(skip)]
    pub(crate) source: Option<Arc<Source>>,
}

/// What a finding was made from.
#[derive(Debug)]
pub struct Source {
    /// The member that speaks for all.
    pub diagnostic: Diagnostic,
    /// Empty for a note, which can be about tens of thousands of symbols.
    pub identities: BTreeSet<Identity>,
}

impl Finding {
    /// Its code, such as `undefined-symbol`.
    pub fn code(&self) -> &'static str {
        self.code.name()
    }
}

/// A note can have tens of thousands, so a name is demangled only where it is written.
fn write_symbols<S: Serializer>(subjects: &[Subject], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(subjects.iter().flat_map(symbols).map(JsonSymbol))
}

fn symbols(subject: &Subject) -> Vec<Symbol> {
    match subject {
        Subject::Symbol(symbol) => vec![symbol.clone()],
        Subject::Version { library, name: version, symbols, .. } => {
            let shared = Symbol {
                version: Some(version.clone()),
                library: Some(library.clone()),
                since: database::version_release(version),
                ..Symbol::default()
            };
            symbols.iter().map(|name| Symbol { name: name.clone(), ..shared.clone() }).collect()
        }
        Subject::Library { .. } | Subject::Item(_) => Vec::new(),
    }
}

struct JsonSymbol(Symbol);

impl Serialize for JsonSymbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Symbol { name, version, library, since, instead, .. } = &self.0;
        let demangled = demangle(&Text::new(name));
        let fields = [
            ("name", Some(name)),
            ("demangled", demangled.as_ref()),
            ("version", version.as_ref()),
            ("library", library.as_ref()),
            ("since", since.as_ref()),
            ("instead", instead.as_ref()),
        ];
        let known = fields.into_iter().filter_map(|(key, value)| Some((key, Text::new(value?))));
        serializer.collect_map(known)
    }
}
