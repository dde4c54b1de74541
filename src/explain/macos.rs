//! What the database knows of macOS's symbols.

use super::cause;
use super::log::Loader;
use super::symbol::{Exporter, SymbolFacts};
use crate::diagnostic::Problem;
use crate::platform::{Cpython, Libc, gnu_hash};
use crate::system::macos::{self, Owner};
use crate::text;

/// `library` is where dyld expected the symbol, unless the lookup was flat.
pub(super) fn of_symbol(
    facts: &SymbolFacts,
    library: Option<&str>,
    is_for_newer: bool,
    python: Option<Cpython>,
) -> Problem {
    match library {
        Some(library) if !macos::is_in_system(library) => {
            Problem::NotIn { provider: text::file_name(library).to_owned() }
        }
        Some(_) if is_for_newer => Problem::LoggedNewerMacos,
        Some(_) => Problem::NewerThanMacos,
        None => of_flat_symbol(facts, python).unwrap_or(Problem::NoProvider),
    }
}

fn of_flat_symbol(facts: &SymbolFacts, python: Option<Cpython>) -> Option<Problem> {
    let name = facts.name.as_bytes();
    if let Some(owner) = Owner::of(name, gnu_hash(name)) {
        return Some(Problem::NotLinked { library: owner.name.to_owned() });
    }
    if let Some(exporter) = facts.libraries.first() {
        return exporter.since.is_some().then_some(Problem::NewerThanMacos);
    }
    // No library of Linux is among the facts, so what is left holds on any system.
    let problem = cause::of_symbol(facts, Libc::Glibc, python, false);
    (!matches!(problem, Problem::NotInDependencies { .. })).then_some(problem)
}

/// `name` is as the source spells it.
pub(super) fn facts(name: &str) -> SymbolFacts {
    let origin = macos::origin(name.as_bytes(), gnu_hash(name.as_bytes()));
    let exporter = origin.map(|(library, since)| Exporter {
        library: text::file_name(library.soname()),
        loader: Loader::Macos,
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
