//! Needed libraries that no search finds.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::diagnostic::{Diagnostic, Doubt, Problem, Subject};
use crate::install::FileId;
use crate::install::imports::Imports;
use crate::load::LoadedFile;
use crate::loader::Assumption;
use crate::platform::Libc;
use crate::rules::evidence;
use crate::rules::system::SystemRules;
use crate::text;

pub fn missing(file: LoadedFile<'_>, rules: &dyn SystemRules, name: &str) -> Diagnostic {
    let declared = |name| evidence::declared(file.load, name);
    match declared(name).or_else(|| declared(text::file_name(name))) {
        Some(doubt) => {
            file.has(Problem::MissingLibrary).doubted(doubt).about(Subject::library(name))
        }
        None if let Some(unmet) = evidence::suppliers::unmet(file, text::file_name(name)) => {
            let range = unmet.constraint.text.clone();
            let installed = file.load.installation.package_named(&unmet.name);
            let installed = installed.map(|package| file.load.label(package));
            file.has(Problem::InRequirement { name: unmet.name.clone(), range, installed })
                .about(Subject::library(name))
        }
        None => rules.missing_library(file, name),
    }
}

/// For a system that needs libraries by their bare names, and knows no cause of its own.
pub fn missing_by_name(file: LoadedFile<'_>, name: &str, libc: Option<Libc>) -> Diagnostic {
    let diagnostic = match Problem::of_runtime_library(name, libc) {
        Some(problem) => file.has(problem),
        None => file.has(Problem::MissingLibrary).doubted(evidence::on_missing(file, name)),
    };
    diagnostic.about(Subject::library(name))
}

/// For a system whose files have search paths: none leads to the package's own copy.
pub fn off_search_path(file: LoadedFile<'_>, name: &str, copy: FileId) -> Diagnostic {
    let entry = origin_entry(&file.object().path, &file.load.installation.file(copy).path);
    let doubt = evidence::on_unreachable(file.load, copy.package, name);
    file.has(Problem::Unreachable { entry }).doubted(doubt)
}

/// The search path entry that leads from one file to another's directory.
pub fn origin_entry(from: &str, to: &str) -> String {
    let from: Vec<&str> = text::parent(from).split('/').collect();
    let to: Vec<&str> = text::parent(to).split('/').collect();
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let mut parts = vec!["$ORIGIN"];
    parts.resize(1 + from.len() - shared, "..");
    parts.extend(&to[shared..]);
    parts.join("/")
}

/// A library that no search finds, but that a package holds.
pub fn assumed(
    file: LoadedFile<'_>,
    rules: &dyn SystemRules,
    assumption: &Assumption,
) -> Option<Diagnostic> {
    let (installation, name) = (file.load.installation, &*assumption.name);
    if file.load.traces.has_preloaded(file, name) {
        return None;
    }
    let copy = installation.file_at(&file.loaded(assumption.copy).path)?;
    let package = file.package().or(file.root.package())?;
    let exclude = file.load.exclude;
    let diagnostic = if exclude.is_match(name) || exclude.is_match(text::file_name(name)) {
        file.has(Problem::MissingLibrary).doubted(Doubt::Excluded)
    } else if copy.package == package {
        rules.out_of_reach(file, name, copy)
    } else {
        let doubt = evidence::on_borrowed(file, package, copy.package);
        file.has(Problem::MissingLibrary).doubted(doubt)
    };
    let copy = Some(installation.file(copy).name.clone());
    Some(diagnostic.about(Subject::Library { name: name.to_owned(), copy }))
}

/// The imports that must work tell better than its neighbours whether an extension is optional.
pub fn weigh_by_imports(imports: &[Imports<'_>], found: &mut [Diagnostic]) {
    let needed =
        LazyCell::new(|| BTreeSet::from_iter(imports.iter().flat_map(|it| it.needed_by(|_| true))));
    let is_tried = |module: &String| imports.iter().any(|it| it.resolved.was_found(module));
    for one in found.iter_mut().filter(|one| one.problem == Problem::MissingLibrary) {
        if one.imports.is_empty() || !matches!(one.doubt, None | Some(Doubt::OptionalBackEnd)) {
            continue;
        }
        if one.imports.iter().any(|module| needed.contains(module.as_str())) {
            one.doubt = None;
        } else if one.imports.iter().all(is_tried) {
            one.doubt = Some(Doubt::Guarded);
        }
    }
}
