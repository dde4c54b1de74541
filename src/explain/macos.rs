//! What the database knows of dyld's errors and of macOS's symbols.

use super::cause::{self, Advice};
use super::errors::LoaderError;
use super::log::Entry;
use super::log::macos::Fault;
use super::place;
use super::symbol::{Exporter, SymbolFacts};
use crate::diagnostic::advice::Case;
use crate::diagnostic::{Problem, Subject, Symbol};
use crate::platform::{Cpython, Libc, gnu_hash};
use crate::system::macos::{self, Owner};
use crate::text::{self, Text};

pub(super) fn error(entry: &Entry, fault: &Fault) -> LoaderError {
    let file = entry.message.file.as_ref();
    let paths = || file.into_iter().chain(&entry.frame).map(String::as_str);
    let (mut symbol, mut named) = (None, None);
    let (problem, subject) = match fault {
        Fault::Library { name, is_for_newer } => {
            named = Some(name);
            let problem = of_library(name, *is_for_newer).unwrap_or_else(|| fault.problem());
            (problem, Some(Subject::library(name)))
        }
        Fault::Symbol { name, library, is_for_newer } => {
            named = library.as_ref();
            let name = name.strip_prefix('_').unwrap_or(name);
            let facts = symbol.insert(facts(name));
            let problem = match library {
                Some(library) if macos::is_in_system(library) && *is_for_newer => {
                    Some(Problem::LoggedNewerMacos)
                }
                Some(library) if macos::is_in_system(library) => Some(Problem::NewerThanMacos),
                Some(_) => None,
                None => of_flat_symbol(facts, paths().find_map(place::cpython)),
            };
            let subject = Subject::Symbol(Symbol::named(name.as_bytes()));
            (problem.unwrap_or_else(|| fault.problem()), Some(subject))
        }
        Fault::Refused { item, .. } => (fault.problem(), item.clone().map(Subject::Item)),
    };
    let case = Case { is_on_macos: true, ..Case::default() };
    LoaderError {
        message: Text::new(fault.to_string()),
        count: entry.count,
        first_line: entry.first_line,
        file: file.map(Text::new),
        raised_in: entry.frame.as_deref().map(Text::new),
        package: paths().find_map(place::package).map(Text::new),
        architecture: None,
        python: paths().find_map(place::python).map(Text::new),
        libc: "libSystem".to_owned(),
        library: named.map(Text::new),
        symbol,
        version: None,
        advice: Advice::within(&case, &problem, subject, None),
        problem,
    }
}

fn of_library(name: &str, is_for_newer: bool) -> Option<Problem> {
    if macos::is_python_library(name) {
        return Some(Problem::Libpython);
    }
    (is_for_newer && macos::is_in_system(name)).then_some(Problem::LoggedNewerMacos)
}

fn of_flat_symbol(facts: &SymbolFacts, python: Option<Cpython>) -> Option<Problem> {
    if let Some(exporter) = facts.libraries.first() {
        return exporter.since.is_some().then_some(Problem::NewerThanMacos);
    }
    if let Some(Owner::Library(name) | Owner::Framework(name)) = Owner::of(facts.name.as_bytes()) {
        return Some(Problem::NotLinked { library: name.to_owned() });
    }
    // No library of Linux is among the facts, so what is left holds on any system.
    let problem = cause::of_symbol(facts, Libc::Glibc, python, false);
    (!matches!(problem, Problem::NotInDependencies { .. })).then_some(problem)
}

/// `name` is as the source spells it.
fn facts(name: &str) -> SymbolFacts {
    let origin = macos::origin(name.as_bytes(), gnu_hash(name.as_bytes()));
    let exporter = origin.map(|(library, since)| Exporter {
        library: text::file_name(library.soname()),
        libc: Libc::Glibc,
        first_version: None,
        since: since.map(|since| since.to_string()),
    });
    SymbolFacts {
        libraries: Vec::from_iter(exporter),
        availability: None,
        withdrawn: false,
        ..SymbolFacts::look_up(name, None, None, &[])
    }
}

/// A name with Mach-O's leading underscore, as dyld prints it, or without, as reports do.
pub(super) fn term(typed: &str) -> Option<SymbolFacts> {
    let bare = typed.strip_prefix('_').map(facts);
    let bare = bare.filter(|facts| facts.is_known() || facts.demangled.is_some());
    bare.or_else(|| Some(facts(typed)).filter(SymbolFacts::is_known))
}
