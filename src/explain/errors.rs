//! Joins each error of a log with what its path, the database and its cause say.

use serde::Serialize;

use super::availability::Availability;
use super::cause::{self, Advice};
use super::log::{Entry, Fault, MOST_ERRORS, Tally, WindowsFailure};
use super::place;
use super::symbol::SymbolFacts;
use super::version::VersionFacts;
use crate::diagnostic::{Problem, Subject, Symbol};
use crate::platform::Arch;
use crate::text;
use crate::text::Text;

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
        if let Fault::Dyld(fault) = &entry.message.fault {
            return super::macos::error(entry, fault);
        }
        let (message, libc) = (&entry.message, entry.message.libc);
        let library = match &message.fault {
            Fault::Version { provider: name, .. }
            | Fault::Library { name, .. }
            | Fault::NotFound { name }
            | Fault::Windows(WindowsFailure::Dll { name }) => Some(name),
            _ => None,
        };
        let paths = || message.file.iter().chain(library).chain(&entry.frame).map(String::as_str);
        let told = paths().find_map(place::arch);
        let (arch, mut symbol, mut version) = (told.or(assumed), None, None);
        let (problem, subject) = match &message.fault {
            Fault::Symbol { name, version, by_name } => {
                let facts =
                    symbol.insert(SymbolFacts::look_up(name, version.as_deref(), arch, &[libc]));
                let is_pypy = paths().any(|path| path.contains(".pypy3"));
                let problem = match facts.python.is_some() && is_pypy && !*by_name {
                    true => Problem::NotInPypy { for_cpython: true },
                    false => {
                        cause::of_symbol(facts, libc, paths().find_map(place::cpython), *by_name)
                    }
                };
                (problem, Some(Subject::Symbol(Symbol::named(name.as_bytes()))))
            }
            Fault::Version { name, provider } => {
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
            Fault::Library { name, reason } => {
                (cause::of_library(name, reason, libc), Some(cause::library_meant(name)))
            }
            Fault::NotFound { name } => (Problem::MissingLibrary, Some(cause::library_meant(name))),
            Fault::Refused { problem, .. } => (problem.clone(), None),
            Fault::Dyld(fault) => (fault.problem(), None),
            Fault::Windows(failure @ WindowsFailure::EntryPoint { name }) => {
                symbol = Some(SymbolFacts::unknown(name));
                (failure.problem(), Some(Subject::Symbol(Symbol::named(name.as_bytes()))))
            }
            Fault::Windows(failure) => {
                (failure.problem(), library.map(|name| Subject::library(name)))
            }
        };
        let advice = Advice::new(&problem, subject, availability(&symbol, &version));
        LoaderError {
            message: Text::new(message.to_string()),
            count: entry.count,
            first_line: entry.first_line,
            file: message.file.as_deref().map(Text::new),
            raised_in: entry.frame.as_deref().map(Text::new),
            package: paths().find_map(place::package).as_deref().map(Text::new),
            architecture: told.map(Arch::name),
            python: paths().find_map(place::python).map(Text::new),
            libc: match message.fault {
                Fault::Windows(_) => "windows".to_owned(),
                _ => libc.to_string(),
            },
            library: library.map(Text::new),
            problem,
            symbol,
            version,
            advice,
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
