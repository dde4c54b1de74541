//! What the rules find, as typed values, and how it is worded.

mod code;
mod problem;
pub mod symbol;
pub mod system_packages;
pub mod wording;

use std::collections::BTreeSet;

pub use code::{Code, Severity};
pub use problem::*;
use rustc_hash::FxHashMap;

use crate::system::target::{Role, Target};

/// How an empty entry of a search path is named.
pub const EMPTY_ENTRY: &str = "(empty)";

/// One fault about one thing in one file. Reports group those that share a cause.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub problem: Problem,
    pub severity: Severity,
    /// A position among the installation's packages.
    pub package: Option<usize>,
    pub file: Option<String>,
    pub subject: Option<Subject>,
    /// From the file that is imported or run down to the one at fault.
    pub chain: Vec<String>,
    /// The modules whose import reaches it.
    pub imports: BTreeSet<String>,
    pub targets: Vec<(String, Role)>,
    /// Known distributions that the tag admits and on which it occurs.
    pub fails_on: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Symbol(Symbol),
    /// `copy` is a file that would serve, where one is known.
    Library {
        name: String,
        copy: Option<String>,
    },
    /// `newest` is the latest version of that family that the library has.
    Version {
        library: String,
        name: String,
        symbols: Vec<String>,
        newest: Option<String>,
    },
    /// A tag, a search path entry or the like.
    Item(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    pub name: String,
    /// The version that the reference asks for.
    pub version: Option<String>,
    /// The library that has it, or should.
    pub library: Option<String>,
    /// The symbol version under which that library first had it.
    pub first_version: Option<String>,
    /// The release that first had it: `GCC 5`, `glibc 2.38`, `Python 3.10`.
    pub since: Option<String>,
    /// The export that is there in its place.
    pub instead: Option<String>,
}

impl Subject {
    pub fn library(name: &str) -> Subject {
        Subject::Library { name: name.to_owned(), copy: None }
    }

    pub fn name(&self) -> &str {
        match self {
            Subject::Symbol(Symbol { name, .. })
            | Subject::Library { name, .. }
            | Subject::Version { name, .. }
            | Subject::Item(name) => name,
        }
    }
}

/// What makes two diagnostics the same fault, whichever root or target showed it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    package: Option<usize>,
    file: Option<String>,
    about: About,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum About {
    Symbol(String, Option<String>),
    Library(String),
    Version(String, String),
    File(Code, Option<String>),
    Input(Problem, Option<String>),
}

impl Diagnostic {
    pub fn new(severity: Severity, problem: impl Into<Problem>) -> Diagnostic {
        let problem = problem.into();
        let (chain, imports, targets, fails_on) = Default::default();
        Diagnostic {
            problem,
            severity,
            package: None,
            file: None,
            subject: None,
            chain,
            imports,
            targets,
            fails_on,
        }
    }

    pub fn of_package(self, package: usize) -> Diagnostic {
        Diagnostic { package: Some(package), ..self }
    }

    pub fn in_file(self, file: &str) -> Diagnostic {
        Diagnostic { file: Some(file.to_owned()), ..self }
    }

    pub fn on(self, target: &Target) -> Diagnostic {
        Diagnostic { targets: vec![(target.label.clone(), target.role)], ..self }
    }

    pub fn about(self, subject: Subject) -> Diagnostic {
        Diagnostic { subject: Some(subject), ..self }
    }

    pub fn key(&self) -> Key {
        let item = || self.subject.as_ref().map(|subject| subject.name().to_owned());
        let about = match &self.subject {
            _ if self.file.is_none() => About::Input(self.problem.clone(), item()),
            Some(Subject::Symbol(symbol)) => {
                About::Symbol(symbol.name.clone(), symbol.version.clone())
            }
            Some(Subject::Library { name, .. }) => About::Library(name.clone()),
            Some(Subject::Version { library, name, .. }) => {
                About::Version(library.clone(), name.clone())
            }
            Some(Subject::Item(_)) | None => About::File(self.problem.code(), item()),
        };
        Key { package: self.package, file: self.file.clone(), about }
    }
}

/// Diagnostics in the order found, each fault once at its gravest.
#[derive(Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    positions: FxHashMap<Key, usize>,
}

impl Diagnostics {
    pub fn add(&mut self, new: Diagnostic) {
        let position = *self.positions.entry(new.key()).or_insert(self.list.len());
        let Some(known) = self.list.get_mut(position) else { return self.list.push(new) };
        if new.severity > known.severity {
            *known = new;
        } else if new.severity == known.severity {
            known.imports.extend(new.imports);
            for target in new.targets {
                if !known.targets.contains(&target) {
                    known.targets.push(target);
                }
            }
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Diagnostic> {
        self.positions.get(key).map(|&position| &self.list[position])
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.list.iter()
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.add(diagnostic));
    }
}
