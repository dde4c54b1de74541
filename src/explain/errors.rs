//! Joins each error of a log with what its path, the database and its cause say.

use serde::Serialize;

use super::availability::Availability;
use super::cause::{
    Advice, {self},
};
use super::log::{Entry, Fault, MOST_ERRORS, Tally};
use super::place;
use super::symbol::SymbolFacts;
use super::version::VersionFacts;
use crate::platform::Arch;
use crate::text;

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename = "log")]
pub struct LogReport {
    pub input: String,
    pub lines: u64,
    pub errors: Vec<LoaderError>,
    /// How many distinct errors are kept.
    pub limit: usize,
    /// Occurrences of errors beyond the limit.
    pub omitted: u64,
}

/// Every string here has been through [`text::printable`].
#[derive(Debug, Serialize)]
pub struct LoaderError {
    pub message: String,
    pub count: u64,
    pub first_line: u64,
    pub file: Option<String>,
    /// The innermost frame of the traceback that the error ends.
    pub raised_in: Option<String>,
    pub package: Option<String>,
    pub architecture: Option<&'static str>,
    pub python: Option<String>,
    pub libc: String,
    /// The library that is missing, or lacks the version.
    pub library: Option<String>,
    pub symbol: Option<SymbolFacts>,
    pub version: Option<VersionFacts>,
    #[serde(flatten)]
    pub advice: Advice,
}

fn shown(text: &str) -> String {
    text::printable(text).into_owned()
}

impl LogReport {
    /// `arch` stands in where no path tells the architecture.
    pub fn new(input: &str, tally: &Tally, arch: Option<Arch>) -> LogReport {
        LogReport {
            input: shown(input),
            lines: tally.lines,
            errors: tally.entries.iter().map(|entry| LoaderError::new(entry, arch)).collect(),
            limit: MOST_ERRORS,
            omitted: tally.omitted,
        }
    }
}

impl LoaderError {
    fn new(entry: &Entry, assumed: Option<Arch>) -> LoaderError {
        let (message, libc) = (&entry.message, entry.message.libc);
        let library = match &message.fault {
            Fault::Version { provider: name, .. } | Fault::Library { name, .. } => Some(name),
            _ => None,
        };
        let paths = || message.file.iter().chain(library).chain(&entry.frame).map(String::as_str);
        let told = paths().find_map(place::arch);
        let (arch, mut symbol, mut version) = (told.or(assumed), None, None);
        let advice = match &message.fault {
            Fault::Symbol { name, version, by_name } => {
                let facts =
                    symbol.insert(SymbolFacts::look_up(name, version.as_deref(), arch, &[libc]));
                cause::of_symbol(facts, libc, paths().find_map(place::cpython), *by_name)
            }
            Fault::Version { name, provider } => {
                version = VersionFacts::look_up(name, Some(text::file_name(provider)), arch)
                    .filter(|facts| !facts.libraries.is_empty())
                    .or_else(|| VersionFacts::look_up(name, None, arch));
                cause::of_version(name, &shown(provider), version.as_ref())
            }
            Fault::Library { name, reason } => cause::of_library(name, reason, libc),
            Fault::Refused(refusal) => Advice {
                code: refusal.code,
                cause: refusal.cause.to_owned(),
                installer_fix: refusal.installer.to_owned(),
                publisher_fix: refusal.publisher.to_owned(),
            },
        };
        LoaderError {
            message: shown(&message.to_string()),
            count: entry.count,
            first_line: entry.first_line,
            file: message.file.as_deref().map(shown),
            raised_in: entry.frame.as_deref().map(shown),
            package: paths().find_map(place::package).as_deref().map(shown),
            architecture: told.map(Arch::name),
            python: paths().find_map(place::python),
            libc: libc.to_string(),
            library: library.map(|library| shown(library)),
            symbol,
            version,
            advice,
        }
    }

    pub fn availability(&self) -> Option<&Availability> {
        let of_symbol = self.symbol.as_ref().and_then(|symbol| symbol.availability.as_ref());
        of_symbol.or(self.version.as_ref().map(|version| &version.availability))
    }
}
