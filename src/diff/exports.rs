//! Exports that are gone from libraries which other packages can link to.

use serde::Serialize;

use super::Build;
use super::build::{Library, comparable};
use crate::binary::{Content, Definition};
use crate::diagnostic::symbol::{demangle, is_cxx};
use crate::loader::linux::binds;
use crate::platform::{Libc, OsKind, gnu_hash};
use crate::system::database;
use crate::text::{self, Text};

/// Linkers add these to every library.
const FROM_THE_LINKER: [&str; 10] = [
    "_init",
    "_fini",
    "_edata",
    "_end",
    "__end__",
    "__bss_start",
    "__bss_start__",
    "__bss_end__",
    "_bss_end__",
    "_etext",
];

#[derive(Serialize)]
pub struct RemovedExports {
    pub library: Text,
    pub soname: Text,
    /// `None` if the library itself is gone.
    pub new_soname: Option<Text>,
    pub symbols: Vec<RemovedExport>,
    /// Further ones that users do not take from it: instances of templates, and a static runtime.
    pub incidental: usize,
    pub regression: bool,
    /// It would be a regression but for an ignore or a configured severity.
    pub accepted: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RemovedExport {
    pub name: Text,
    pub version: Option<Text>,
    pub demangled: Option<Text>,
}

pub fn removed(old: &Build, new: &Build) -> Vec<RemovedExports> {
    let mut public: Vec<&Library> = old.libraries.iter().filter(|one| one.is_public).collect();
    // Zipping turns a library's symlinks into copies of it.
    public.dedup_by_key(|library| (text::parent(&library.path), &library.name));
    let changes = public.into_iter().map(|library| compare(library, old, new));
    changes.filter(|change| !change.symbols.is_empty()).collect()
}

impl Library {
    /// Whether those who link it also find the exports of the library that it needs at `position`.
    fn passes_on(&self, position: usize) -> bool {
        match self.content.os() {
            Some(OsKind::Linux) => true,
            Some(OsKind::Macos) => {
                self.content.macho().is_some_and(|it| it.links[position].is_reexported)
            }
            Some(OsKind::Windows) | None => false,
        }
    }
}

fn successor<'a>(library: &Library, new: &'a Build) -> Option<&'a Library> {
    let is_related = |other: &&Library| {
        !new.is_wheel()
            || text::unversioned_stem(&other.name) == text::unversioned_stem(&library.name)
    };
    let closeness = |other: &&Library| (other.name == library.name, other.path == library.path);
    new.libraries.iter().filter(is_related).max_by_key(closeness)
}

fn compare(library: &Library, old: &Build, new: &Build) -> RemovedExports {
    let successor = successor(library, new);
    // What has moved into one of its own dependencies is still found.
    let needed = successor.iter().flat_map(|successor| successor.content.needed());
    let needed: Vec<Text> = Text::all(needed.map(|name| text::without_hash(&comparable(name))));
    let is_searched = |other: &&Library| {
        let Some(at) = needed.iter().position(|name| *name == other.name) else { return false };
        successor.is_some_and(|successor| successor.passes_on(at))
    };
    let dependencies = new.libraries.iter().filter(is_searched);
    let scope: Vec<&Library> = successor.into_iter().chain(dependencies).collect();
    let (mut symbols, mut incidental) = (Vec::new(), 0);
    for (name, was) in library.content.symbols().into_iter().flat_map(|it| it.exports(b"")) {
        if scope.iter().any(|other| still_defines(&other.content, name, was)) {
            continue;
        }
        let name = text::decode(name);

        let demangled = demangle(&name);
        let is_runtime = |(arch, _)| {
            let origins = database::origins(arch, &name);
            !origins.is_empty() && origins.iter().all(|origin| *origin.library != *library.name)
        };
        if FROM_THE_LINKER.contains(&&*name) || was.version == Some(&name) {
            continue;
        } else if old.system.is_some_and(is_runtime) || is_instance(&name, demangled.as_deref()) {
            incidental += 1;
        } else {
            let (version, demangled) =
                (was.version.map(Text::new), demangled.as_deref().map(Text::new));
            symbols.push(RemovedExport { name: Text::new(&name), version, demangled });
        }
    }
    symbols.sort_unstable();
    // Without sonames, two files that were given by hand are one library under two names.
    let has_no_soname = |one: &Library| one.content.soname().is_none() && !new.is_wheel();
    let new_soname =
        successor.map(|one| if has_no_soname(one) { &library.name } else { &one.name });
    // A new soname is the accepted way to say that the interface has changed.
    let is_announced = new_soname.is_some_and(|soname| *soname != library.name);
    let is_interface = |symbol: &RemovedExport| {
        let is_private = symbol.version.as_ref().is_some_and(|version| version.contains("PRIVATE"));
        !(is_private || (library.is_only_opened && is_cxx(symbol.name.as_bytes())))
    };
    RemovedExports {
        accepted: false,
        regression: !is_announced && symbols.iter().any(is_interface),
        library: library.path.clone(),
        soname: library.name.clone(),
        new_soname: new_soname.cloned(),
        symbols,
        incidental,
    }
}

/// Whether a reference that was bound to the old definition binds in this file.
fn still_defines(content: &Content, name: &[u8], was: Definition<'_>) -> bool {
    let mut definitions =
        content.symbols().into_iter().flat_map(|it| it.definitions(name, gnu_hash(name)));
    definitions.any(|now| binds(was.version, now, Libc::Glibc))
}

/// Templates' instances and functions' local statics come and go with the optimiser, and each
/// user compiles its own.
fn is_instance(name: &str, demangled: Option<&str>) -> bool {
    let qualified = demangled.and_then(|text| text.split('(').find(|part| !part.starts_with('{')));
    let qualified = qualified.map(|text| text.split("operator").next().unwrap_or(text));
    ["_ZZ", "_ZGVZ", "_ZGVN", "_ZSt", "_ZNSt", "_ZNKSt"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || qualified.is_some_and(|name| name.contains('<'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_among_the_parameters_makes_no_instance() {
        let is_instance = |name| is_instance(name, demangle(name).as_deref());
        assert!(is_instance("_ZN4demo3BoxIiE3getEv") && is_instance("_Z3maxIiET_S0_S0_"));
        assert!(!is_instance("_ZN4demo3sumESt6vectorIiSaIiEE") && !is_instance("_ZN4demo1AlsEi"));
    }
}
