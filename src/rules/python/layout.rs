//! Whether a wheel holds modules at all, and whether one hides another.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::install::imports::{calls_import_system, is_for_users, module_of};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{Installation, PackageId};
use crate::text;

/// A wheel of these alone is of use: bytecode, stubs, path files, headers and Cython's includes.
const USEFUL_ENDINGS: [&str; 7] = [".py", ".pyc", ".pyi", ".pth", ".h", ".hpp", ".pxd"];

pub fn check(wheel: &Wheel, installation: &Installation) -> Vec<Diagnostic> {
    let found = empty_wheel(wheel, installation).into_iter().chain(hidden_modules(installation));
    found.map(|diagnostic| diagnostic.of_package(PackageId::INPUT)).collect()
}

fn empty_wheel(wheel: &Wheel, installation: &Installation) -> Option<Diagnostic> {
    let is_metadata =
        |name: &str| name.split('/').next().is_some_and(|it| it.ends_with(".dist-info"));
    let says_nothing = |name: &str| name.ends_with('/') || text::file_name(name) == "py.typed";
    let names = Vec::from_iter(wheel.names().filter(|it| !is_metadata(it) && !says_nothing(it)));
    let is_useful = |name: &&str| {
        USEFUL_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || data_scheme(name).is_some_and(|(scheme, _)| !scheme.ends_with("lib"))
    };
    if names.iter().any(is_useful) || installation.judged_files().next().is_some() {
        return None;
    }
    Some(Diagnostic::new(match names[..] {
        [] if wheel.metadata.requires.is_empty() => Problem::EmptyWheel,
        [] => Problem::Metapackage,
        _ => Problem::OnlyData,
    }))
}

/// What a build directory keeps from an earlier layout of the project ends up in the wheel.
fn hidden_modules(installation: &Installation) -> Vec<Diagnostic> {
    let package = installation.package(PackageId::INPUT);
    let sources = package.code.files().iter().map(|file| file.name.as_str());
    // One that was compiled from the source beside it is meant to hide that.
    let extensions = package.files.iter().filter(|file| file.extension().is_some());
    let extensions = extensions.map(|file| (file.name.as_str(), !calls_import_system(file)));
    let mut by_module = BTreeMap::<String, Vec<(&str, bool)>>::new();
    for (file, may_be_stale) in extensions.chain(sources.map(|file| (file, false))) {
        if let Some(module) = module_of(file) {
            by_module.entry(module).or_default().push((file, may_be_stale));
        }
    }
    let mentioned = LazyCell::new(|| package.code.mentioned_modules(false));
    let is_imported = |module: &str| !module.contains("._") || mentioned.contains(module);
    let mut found = Vec::new();
    for (module, files) in by_module.iter().filter(|(module, _)| is_for_users(module)) {
        let is_package = |file: &str| file.contains("/__init__.");
        let package = files.iter().find(|(file, _)| is_package(file));
        let (taken, hidden) = match package {
            Some(_) => (package, files.iter().find(|(file, _)| !is_package(file))),
            None => {
                let source = files.iter().find(|(file, _)| file.ends_with(".py"));
                (files.iter().find(|(_, may_be_stale)| *may_be_stale), source)
            }
        };
        if let (Some((taken, _)), Some(&(hidden, _))) = (taken, hidden)
            && is_imported(module)
        {
            let problem = Problem::HiddenModule { trail: Box::default() };
            let mut diagnostic = Diagnostic::new(problem).in_file(taken);
            diagnostic.add_imports([module]);
            found.push(diagnostic.about(Subject::Item(hidden.to_owned())));
        }
    }
    found
}
