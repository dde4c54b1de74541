//! Needed libraries that no search finds.

use super::evidence::Extensions;
use crate::diagnostic::{Diagnostic, Doubt, Problem, Subject};
use crate::loader::{Assumption, entry_to};
use crate::rules::loaded_file::LoadedFile;
use crate::rules::{evidence, windows};

pub(super) fn missing(file: LoadedFile<'_>, name: &str, extensions: &Extensions) -> Diagnostic {
    if file.content().macho().is_some() {
        return super::macos::missing(file, name, extensions);
    }
    let diagnostic = if let Some(doubt) = evidence::declared(file.run, name) {
        file.has(Problem::MissingLibrary).doubted(doubt)
    } else if let Some(diagnostic) = windows::libraries::missing(file, name) {
        diagnostic
    } else if let Some(problem) = Problem::of_runtime_library(name, file.run.target.libc()) {
        file.has(problem)
    } else {
        file.has(Problem::MissingLibrary).doubted(evidence::on_missing(file, name, extensions))
    };
    diagnostic.about(Subject::library(name))
}

/// A library that no search finds, but that a package holds.
pub(super) fn assumed(
    file: LoadedFile<'_>,
    assumption: &Assumption,
    extensions: &Extensions,
) -> Option<Diagnostic> {
    let (installation, name) = (file.run.installation, &*assumption.name);
    if file.run.imports.has_preloaded(file, name) {
        return None;
    }
    let copy = installation.file_at(&file.loaded(assumption.copy).path)?;
    let package = file.package().or(file.root.package())?;
    let exclude = file.run.exclude;
    let diagnostic = if exclude.is_match(name) || exclude.is_match(crate::text::file_name(name)) {
        file.has(Problem::MissingLibrary).doubted(Doubt::Excluded)
    } else if copy.package == package && file.run.target.windows().is_some() {
        windows::libraries::out_of_reach(file, name, copy, extensions)
    } else if copy.package == package {
        let entry = entry_to(&file.object().path, &installation.file(copy).path);
        file.has(Problem::Unreachable { entry })
            .doubted(evidence::on_unreachable(file.run, package, name, extensions))
    } else {
        file.has(Problem::MissingLibrary).doubted(evidence::on_borrowed(
            file,
            package,
            copy.package,
        ))
    };
    let copy = Some(installation.file(copy).name.clone());
    Some(diagnostic.about(Subject::Library { name: name.to_owned(), copy }))
}
