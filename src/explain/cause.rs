//! The likeliest problem behind each message of a loader, from what the database knows.

use serde::Serialize;

use super::availability::Availability;
use super::log::ABSENT;
use super::place;
use super::symbol::{Exporter, PythonFacts, SymbolFacts, is_part_of_libc};
use super::version::VersionFacts;
use crate::diagnostic::advice::{Case, Reader, advise};
use crate::diagnostic::{Code, Doubt, Problem, Reference, Shadow, Subject};
use crate::loader::is_python_name;
use crate::platform::{Cpython, Libc, OsKind};
use crate::system::ecosystem;
use crate::text::{self, Text};

/// A problem's advice, for both of the people who may be reading a log.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub code: Code,
    pub cause: Text,
    pub installer_fix: Text,
    pub publisher_fix: Text,
}

impl Advice {
    pub fn new(
        system: OsKind,
        problem: &Problem,
        subject: Option<Subject>,
        availability: Option<&Availability>,
    ) -> Advice {
        let is_driver = *problem == Problem::MissingLibrary
            && subject.as_ref().is_some_and(|library| ecosystem::is_driver(library.name()));
        let retag = availability.and_then(Availability::oldest_manylinux);
        let case = Case {
            system: Some(system),
            doubt: is_driver.then_some(&Doubt::Driver),
            subjects: subject.as_slice(),
            retag: retag.as_deref(),
            ..Case::default()
        };
        let publisher = advise(problem, &case);
        let installer = advise(problem, &Case { reader: Reader::Installer, ..case });
        Advice {
            code: problem.code(),
            cause: Text::new([vec![installer.message], installer.notes].concat().join("; ")),
            installer_fix: Text::new(installer.help),
            publisher_fix: Text::new(publisher.help),
        }
    }
}

pub fn of_version(name: &str, provider: &str, facts: Option<&VersionFacts>) -> Problem {
    let library = text::file_name(provider);
    let is_in_system = ["/lib", "/usr/lib"].iter().any(|top| provider.starts_with(top))
        && place::package(provider).is_none();
    if name == "GLIBC_PRIVATE" {
        Problem::GlibcPrivate
    } else if facts.is_none() {
        Problem::VersionNotIn { provider: library.to_owned() }
    } else if is_in_system || !provider.contains('/') || is_part_of_libc(library) {
        Problem::OldVersion
    } else {
        let (library, loaded) = (library.to_owned(), provider.to_owned());
        Problem::VersionShadowed {
            shadow: Shadow { library, loaded, hidden: None, through_variable: false },
        }
    }
}

/// Packages name a library loosely, or as another system does: `PortAudio`, `libgobject-2.0-0`.
pub fn library_meant(name: &str) -> Subject {
    let plain = format!("lib{}.so", super::log::family(name));
    let mut guesses = [plain.clone(), plain.to_lowercase()].into_iter();
    let known = guesses.find(|guess| ecosystem::system_packages::is_known(guess));
    match known {
        Some(known) if !text::is_library_name(name) => Subject::library(&known),
        _ => Subject::library(name),
    }
}

pub fn of_library(name: &str, reason: &str, libc: Libc) -> Problem {
    if reason == "Exec format error" {
        Problem::NotElf
    } else if reason != ABSENT {
        Problem::CannotOpen { reason: reason.to_owned() }
    } else if let Some(problem) = Problem::of_runtime_library(name, Some(libc)) {
        problem
    } else if name.contains('/') {
        Problem::MissingFile { libc }
    } else if text::without_hash(name) != name {
        Problem::MissingBundledCopy
    } else {
        Problem::MissingLibrary
    }
}

pub fn of_symbol(
    facts: &SymbolFacts,
    libc: Libc,
    python: Option<Cpython>,
    by_name: bool,
) -> Problem {
    let name = &*facts.name;
    if name.is_empty() || name.ends_with("...") {
        return Problem::NameCutShort;
    }
    if by_name {
        return Problem::NotFoundByName;
    }
    if name.starts_with("PyInit_") {
        return Problem::MissingHook { has_other: false };
    }
    if let Some(problem) = Problem::of_obsolete_symbol(name) {
        return problem;
    }
    if facts.version.as_deref() == Some("GLIBC_PRIVATE") {
        return Problem::GlibcPrivate;
    }
    if let Some(exports) = &facts.python {
        return of_python_symbol(exports, python);
    }
    match (libc, facts.exporter_on(Libc::Glibc), facts.exporter_on(Libc::Musl)) {
        (Libc::Glibc, Some(exporter), _) => of_system_symbol(facts, exporter),
        (Libc::Glibc, None, Some(_)) => Problem::OtherLibc { libc: Libc::Musl },
        (Libc::Musl, _, Some(Exporter { since: Some(_), .. })) => {
            Problem::TooNew { cxx: false, reference: Reference::ToMusl, ceiling: None }
        }
        (Libc::Musl, _, Some(exporter)) => {
            Problem::OtherCopyLoaded { library: exporter.library.to_owned() }
        }
        (Libc::Musl, Some(exporter), None) if is_part_of_libc(exporter.library) => {
            Problem::GlibcOnly
        }
        (Libc::Musl, Some(exporter), None) => {
            Problem::TooNewOrNotLinked { library: exporter.library.to_owned() }
        }
        (_, None, None) => of_unknown_symbol(facts),
    }
}

fn of_python_symbol(exports: &PythonFacts, python: Option<Cpython>) -> Problem {
    let is_among = |pythons: &[Cpython]| python.is_some_and(|one| pythons.contains(&one));
    if is_among(&exports.sometimes_exported_by) {
        Problem::InSomePatchReleases
    } else if is_among(&exports.exported_by) || exports.missing_from.is_empty() {
        Problem::LoadedOutsidePython
    } else if is_among(&exports.missing_from) {
        Problem::NotInPython { pythons: Vec::from_iter(python) }
    } else {
        Problem::NotInPython { pythons: exports.missing_from.clone() }
    }
}

fn of_system_symbol(facts: &SymbolFacts, exporter: &Exporter) -> Problem {
    let (library, stem) = (exporter.library.to_owned(), text::stem(exporter.library));
    // A reference has a version only if its library was linked.
    let is_linked =
        facts.version.is_some() || ["libc", "libm", "libpthread", "libdl"].contains(&stem);
    let is_everywhere =
        facts.availability.as_ref().map(|known| known.distributions_lacking.is_empty());
    match is_everywhere {
        _ if facts.withdrawn => Problem::Withdrawn,
        Some(false) if is_linked => Problem::TooNew {
            cxx: stem == "libstdc++",
            reference: Reference::to(Libc::Glibc, facts.version.as_deref()),
            ceiling: None,
        },
        Some(false) => Problem::TooNewOrNotLinked { library },
        _ if stem == "libc" || facts.version.is_some() => Problem::OtherCopyLoaded { library },
        Some(true) => Problem::NotLinked { library },
        None => Problem::TooNewOrNotLinked { library },
    }
}

/// C++ namespaces of the projects that extensions are most often built against.
const FRAMEWORKS: [(&str, &str); 6] = [
    ("c10::", "PyTorch"),
    ("at::", "PyTorch"),
    ("torch::", "PyTorch"),
    ("tensorflow::", "TensorFlow"),
    ("tsl::", "TensorFlow"),
    ("arrow::", "Arrow"),
];

fn of_unknown_symbol(facts: &SymbolFacts) -> Problem {
    let readable = facts.demangled.as_deref().unwrap_or_default();
    let readable = readable.split_once(" for ").map_or(readable, |(_, class)| class);
    if let Some((_, framework)) =
        FRAMEWORKS.iter().find(|(namespace, _)| readable.starts_with(namespace))
    {
        Problem::NotIn { provider: format!("the installed {framework}") }
    } else if let Some(version) = &facts.version {
        Problem::NotIn { provider: format!("the library that defines {version}") }
    } else if is_python_name(facts.name.as_bytes()) {
        Problem::UnknownPrivate
    } else {
        Problem::NotInDependencies { packages: Vec::new() }
    }
}
