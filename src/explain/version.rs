//! What the database knows of a symbol version.

use serde::Serialize;

use super::availability::{self, Availability};
use crate::platform::{Arch, Libc};
use crate::system::database::{self, Library, Provenance, System};
use crate::text::{self, Text};

#[derive(Clone, Debug, Serialize)]
pub struct VersionFacts {
    pub name: Text,
    /// The libraries that define it, on any known system.
    pub libraries: Vec<&'static str>,
    /// The release that introduced it.
    pub since: Option<String>,
    pub availability: Availability,
}

impl VersionFacts {
    /// `None` for a version of no system library. `library` narrows the question to one soname.
    pub fn look_up(name: &str, library: Option<&str>, arch: Option<Arch>) -> Option<VersionFacts> {
        let defining = |system: System| -> Vec<&'static str> {
            let libraries = exact_libraries(system).filter(|one| one.defines_version(name));
            let sonames = libraries.map(Library::soname);
            sonames.filter(|soname| library.is_none_or(|library| library == *soname)).collect()
        };
        let newest = |arch| database::newest(arch, Libc::Glibc).map(defining).unwrap_or_default();
        let since = database::version_release(name);
        let known = availability::candidates(arch).into_iter().find(|&one| !newest(one).is_empty());
        // A later GCC's versions are still libstdc++'s.
        let is_cxx = matches!(text::version_numbers(name), Some(("GLIBCXX" | "CXXABI", _)));
        if known.is_none() && since.is_none() && !is_cxx {
            return None;
        }
        let arch = known.or(arch).unwrap_or(Arch::X86_64);
        let has = |system| !defining(system).is_empty();
        let availability = Availability::of(arch, &[Libc::Glibc], has);
        Some(VersionFacts { name: Text::new(name), libraries: newest(arch), since, availability })
    }
}

fn exact_libraries(system: System) -> impl Iterator<Item = Library> {
    let libraries = system.libraries();
    libraries.filter(|library| library.provenance() != Provenance::Approximate)
}

/// Every version that a system's libraries define.
pub fn defined_on(system: System) -> impl Iterator<Item = &'static str> {
    exact_libraries(system).flat_map(|library| {
        library.versions().into_iter().filter(move |&version| version != library.soname())
    })
}
