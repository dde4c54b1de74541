//! Symbol versions that the loaded copy of a library does not define.

use super::{Run, Site};
use crate::binary::elf::{Elf, VersionNeed};
use crate::diagnostic::{Diagnostic, LibraryProblem, Severity, Shadow, Subject};
use crate::loader::{Files, Loader, Object, Via};
use crate::text;

pub(super) fn missing(
    run: &Run<'_>,
    site: Site<'_>,
    need: &VersionNeed,
    provider: Option<usize>,
) -> Option<Diagnostic> {
    let provider_object = provider.map(|at| &*site.process.loaded[at].object);
    let problem = match provider.zip(provider_object) {
        None => LibraryProblem::VersionOfUnlinked,
        Some((at, object)) => {
            let has_it = |copy: &Object| copy.defines_version(&need.name) == Some(true);
            match shadow(run, site, at, &need.library, has_it) {
                Some(shadow) => LibraryProblem::Shadowed(shadow),
                None if site.process.loaded[at].via == Via::System => LibraryProblem::OldVersion,
                None => LibraryProblem::VersionNotIn { provider: run.provider(object) },
            }
        }
    };
    let newest = provider_object.and_then(|object| newest_of_family(object, &need.name));
    Some(run.at(site, Severity::Error, problem)?.about(subject(site.object().elf()?, need, newest)))
}

pub(super) fn subject(elf: &Elf, need: &VersionNeed, newest: Option<String>) -> Subject {
    let users = elf.symbols.imports().filter(|import| import.asks_for(need));
    let mut symbols: Vec<String> =
        users.map(|import| text::decode(import.name).into_owned()).collect();
    symbols.sort_unstable();
    Subject::Version { library: need.library.clone(), name: need.name.clone(), symbols, newest }
}

/// Another copy of a loaded library that would have served: one that the file's own search
/// path leads to, or the system's.
pub(super) fn shadow(
    run: &Run<'_>,
    site: Site<'_>,
    provider: usize,
    name: &str,
    serves: impl Fn(&Object) -> bool,
) -> Option<Shadow> {
    let loaded = &site.process.loaded[provider];
    let directories =
        Loader::new(run.target, &run.filesystem).directories(site.process, site.object);
    let on_path = directories
        .iter()
        .filter_map(|(directory, _)| run.filesystem.open(&format!("{directory}/{name}")));
    let mut copies =
        on_path.chain(run.filesystem.system(name).into_iter().map(|(object, _)| object));
    let hidden = copies.find(|copy| copy.id != loaded.object.id && serves(copy))?;
    Some(Shadow {
        loaded: run.provider(&loaded.object),
        hidden: if hidden.elf().is_some() {
            run.provider(&hidden)
        } else {
            format!("the system's {name}")
        },
        through_variable: matches!(loaded.via, Via::LibraryPath | Via::Preload),
    })
}

/// For `GLIBCXX_3.4.21`, the highest `GLIBCXX_` version that the object defines.
pub(super) fn newest_of_family(object: &Object, version: &str) -> Option<String> {
    let (family, _) = text::version_numbers(version)?;
    let defined: Vec<&str> = match object.described() {
        Some(library) => library.versions(),
        None => object.elf()?.symbols.defined_versions()?.iter().map(String::as_str).collect(),
    };
    let numbered =
        defined.into_iter().filter_map(|name| Some((text::version_numbers(name)?, name)));
    numbered.filter(|((other, _), _)| *other == family).max().map(|(_, name)| name.to_owned())
}
