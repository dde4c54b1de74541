//! Joins each error of a log with what its path, the database and its cause say.

use serde::Serialize;

use super::availability::Availability;
use super::cause::{self, Advice};
use super::log::{Complaint, Entry, Loader, MOST_ERRORS, Tally};
use super::symbol::SymbolFacts;
use super::version::VersionFacts;
use super::{macos, place};
use crate::diagnostic::{Problem, Subject, Symbol};
use crate::platform::{Arch, Libc};
use crate::text::{self, Text};

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename = "log")]
pub struct LogReport {
    pub input: Text,
    pub lines: u64,
    pub errors: Vec<LoaderError>,
    /// How many distinct errors are kept.
    pub limit: usize,
    /// Occurrences of errors beyond the limit.
    pub omitted: u64,
}

#[derive(Debug, Serialize)]
pub struct LoaderError {
    pub message: Text,
    pub count: u64,
    pub first_line: u64,
    pub file: Option<Text>,
    /// The innermost frame of the traceback that the error ends.
    pub raised_in: Option<Text>,
    /// The innermost `file:line` of that traceback which is neither installed nor part of Python.
    pub user_frame: Option<Text>,
    pub package: Option<Text>,
    pub architecture: Option<&'static str>,
    pub python: Option<Text>,
    pub libc: String,
    /// The library that is missing, or lacks the version.
    pub library: Option<Text>,
    pub symbol: Option<SymbolFacts>,
    pub version: Option<VersionFacts>,
    #[serde(skip)]
    pub problem: Problem,
    #[serde(flatten)]
    pub advice: Advice,
}

impl LogReport {
    /// `arch` stands in where no path tells the architecture.
    pub fn new(input: &str, tally: &Tally, arch: Option<Arch>) -> LogReport {
        LogReport {
            input: Text::new(input),
            lines: tally.lines,
            errors: tally.entries.iter().map(|entry| LoaderError::new(entry, arch)).collect(),
            limit: MOST_ERRORS,
            omitted: tally.omitted,
        }
    }
}

impl LoaderError {
    fn new(entry: &Entry, assumed: Option<Arch>) -> LoaderError {
        let message = &entry.message;
        let library = match &message.complaint {
            Complaint::Version { provider: name, .. }
            | Complaint::Library { name, .. }
            | Complaint::NotFound { name } => Some(name.as_str()),
            Complaint::Known(_, subject) => subject.as_ref().and_then(Subject::library_name),
            Complaint::DyldSymbol { library, .. } => library.as_deref(),
            Complaint::Symbol { .. } => None,
        };
        // The library that dyld names is as the file spells it, and tells nothing of this machine.
        let (libc, found_at) = match message.loader {
            Loader::Linux(libc) => (libc, library),
            Loader::Macos | Loader::Windows => (Libc::Glibc, None),
        };
        let paths = [message.file.as_deref(), found_at, entry.frames.raised_in.as_deref()];
        let paths = || paths.into_iter().flatten();
        let (named_arch, python) =
            (paths().find_map(place::arch), paths().find_map(place::cpython));
        let arch = named_arch.or(assumed);
        let (mut symbol, mut version) = (None, None);
        let of_symbol = |name: &str| Some(Subject::Symbol(Symbol::named(name.as_bytes())));
        let (problem, subject) = match &message.complaint {
            Complaint::Known(problem, subject) => {
                if let Some(Subject::Symbol(named)) = subject {
                    symbol = Some(SymbolFacts::unknown(&named.name));
                }
                (problem.clone(), subject.clone())
            }
            Complaint::Symbol { name, version, by_name } => {
                let facts =
                    symbol.insert(SymbolFacts::look_up(name, version.as_deref(), arch, &[libc]));
                let is_pypy = paths().any(|path| path.contains(".pypy3"));
                if facts.python.is_some() && is_pypy && !by_name {
                    (Problem::NotInPypy { for_cpython: true }, of_symbol(name))
                } else {
                    (cause::of_symbol(facts, libc, python, *by_name), of_symbol(name))
                }
            }
            Complaint::DyldSymbol { name, is_for_newer, .. } => {
                let name = name.strip_prefix('_').unwrap_or(name);
                let facts = symbol.insert(macos::facts(name));
                (macos::of_symbol(facts, library, *is_for_newer, python), of_symbol(name))
            }
            Complaint::Version { name, provider } => {
                let library = text::file_name(provider);
                let facts = VersionFacts::look_up(name, Some(library), arch)
                    .filter(|facts| !facts.libraries.is_empty());
                version = facts.or_else(|| VersionFacts::look_up(name, None, arch));
                let subject = Subject::Version {
                    library: library.to_owned(),
                    name: name.clone(),
                    symbols: Vec::new(),
                    newest: None,
                };
                (cause::of_version(name, provider, version.as_ref()), Some(subject))
            }
            Complaint::Library { name, reason } => {
                (cause::of_library(name, reason, libc), Some(cause::library_meant(name)))
            }
            Complaint::NotFound { name } => {
                (Problem::MissingLibrary, Some(cause::library_meant(name)))
            }
        };
        let availability = availability(&symbol, &version);
        LoaderError {
            advice: Advice::new(message.loader.system(), &problem, subject, availability),
            message: Text::new(&message.text),
            count: entry.count,
            first_line: entry.first_line,
            file: message.file.as_deref().map(Text::new),
            raised_in: entry.frames.raised_in.as_deref().map(Text::new),
            user_frame: entry.frames.users.as_deref().map(Text::new),
            package: paths().find_map(place::package).map(Text::new),
            architecture: named_arch.map(Arch::name),
            python: paths().find_map(place::python).map(Text::new),
            libc: message.loader.to_string(),
            library: library.map(Text::new),
            problem,
            symbol,
            version,
        }
    }

    pub fn availability(&self) -> Option<&Availability> {
        availability(&self.symbol, &self.version)
    }
}

fn availability<'a>(
    symbol: &'a Option<SymbolFacts>,
    version: &'a Option<VersionFacts>,
) -> Option<&'a Availability> {
    let of_symbol = symbol.as_ref().and_then(|symbol| symbol.availability.as_ref());
    of_symbol.or(version.as_ref().map(|version| &version.availability))
}
