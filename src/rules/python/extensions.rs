//! Whether `import` finds each extension module, and finds its init hook in it.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject, Symbol, Systems};
use crate::install::imports::Imports;
use crate::install::{FileId, Installation, Kind, ModuleName, Place, Promise, Suffix};
use crate::load::{Load, LoadedRoot, RootKind};
use crate::loader::is_python_name;
use crate::platform::{Cpython, Os, OsKind};
use crate::rules::evidence;
use crate::rules::system::in_file;

/// One file of a module, which may have one for each Python.
type Build<'a> = (FileId, ModuleName<'a>);

pub fn check(load: &Load<'_>) -> Vec<Diagnostic> {
    let (installation, os) = (load.installation, &load.target.os());
    let mut modules: BTreeMap<&str, Vec<Build>> = BTreeMap::new();
    for (id, file) in installation.judged_files() {
        if file.place == Place::Importable
            && load.fits(&file.content)
            && let Some(module) = file.extension()
        {
            modules.entry(module.base).or_default().push((id, module));
        }
    }
    let mut found = Vec::new();
    for builds in modules.values() {
        found.extend(suffix(installation, os, builds));
        if let [only] = &builds[..] {
            found.extend(uncalled_hook(installation, os, only));
        }
        found.extend(builds.iter().filter_map(|build| built_for_gil(installation, os, build)));
    }
    for LoadedRoot { root, .. } in &load.roots {
        if let (RootKind::Library | RootKind::Given, Some(id)) = (root.kind, root.file) {
            found.extend(missing_hook(installation, id));
        }
    }
    found
}

/// Every admitted interpreter must find one of a module's builds.
fn suffix(installation: &Installation, os: &Os, builds: &[Build<'_>]) -> Vec<Diagnostic> {
    let (promise, admitted) = (&installation.pythons.promise, &installation.pythons.admitted);
    let finds_one = |python: &Cpython| {
        builds.iter().any(|(_, module)| installation.pythons.finds(*python, module.suffix, os))
    };
    let blind: Vec<&Cpython> = admitted.iter().filter(|python| !finds_one(python)).collect();
    let other_finds_none = |name: &str| {
        builds.iter().all(|(_, module)| module.suffix.is_found_by_other(name, os) == Some(false))
    };
    let problem = match (promise, blind.first()) {
        (Promise::Other(name), _) if other_finds_none(name) => Problem::Suffix {
            not_found_by: vec![name.clone()],
            expected: "that implementation's own".to_owned(),
        },
        (_, Some(first)) => Problem::Suffix {
            not_found_by: blind.iter().map(|python| python.to_string()).collect(),
            expected: expected_suffix(promise, first, os),
        },
        (_, None) => return Vec::new(),
    };
    // Builds for several versions side by side are a deliberate choice of versions.
    let is_chosen = builds.len() > 1
        && *promise != Promise::StableAbi
        && (installation.kind == Kind::Environment || *promise == Promise::Any);
    let is_vague = *promise == Promise::Any
        && (installation.kind != Kind::Wheel || admitted.first().is_some_and(finds_one));
    let doubt = if installation.entry(&format!("{}.py", builds[0].1.base)).is_some() {
        Some(Doubt::PureFallback)
    } else {
        (is_chosen || is_vague).then_some(Doubt::OnlySome(Systems::Pythons))
    };
    builds
        .iter()
        .map(|&(id, _)| in_file(installation, id, problem.clone()).doubted(doubt.clone()))
        .collect()
}

fn expected_suffix(promise: &Promise, python: &Cpython, os: &Os) -> String {
    if *promise != Promise::StableAbi {
        return Suffix::own(*python, os);
    }
    let suffix = match os.kind() {
        OsKind::Linux | OsKind::Macos if python.free_threaded => ".abi3t.so",
        OsKind::Linux | OsKind::Macos => ".abi3.so",
        OsKind::Windows => ".pyd",
    };
    suffix.to_owned()
}

fn built_for_gil(installation: &Installation, os: &Os, (id, module): &Build) -> Option<Diagnostic> {
    let pythons = &installation.pythons;
    let finds_it = |python: &Cpython| {
        python.free_threaded && installation.pythons.finds(*python, module.suffix, os)
    };
    let is_loaded_without_gil = matches!(pythons.promise, Promise::Exact | Promise::StableAbi)
        && pythons.admitted.iter().any(finds_it);
    let is_at_risk = is_loaded_without_gil
        && evidence::is_built_for_gil(&installation.file(*id).content, module.suffix);
    is_at_risk.then(|| in_file(installation, *id, Problem::BuiltForGil))
}

/// A module whose only hooks are those of other Pythons than one that finds it.
fn uncalled_hook(installation: &Installation, os: &Os, (id, module): &Build) -> Option<Diagnostic> {
    let pythons = &installation.pythons;
    let hooks = module.hooks_in(installation.file(*id).content.symbols()?);
    let calls_none = |&python: &Cpython| {
        pythons.finds(python, module.suffix, os)
            && !hooks.iter().any(|hook| hook.is_called_by(python))
    };
    if hooks.is_empty() || !matches!(pythons.promise, Promise::Exact | Promise::StableAbi) {
        return None;
    }
    let python = pythons.admitted.iter().copied().find(calls_none)?;
    let problem = Problem::HookOfOtherPython { python, hook: hooks[0].description() };
    let mut diagnostic = in_file(installation, *id, problem);
    diagnostic.add_imports([installation.import_name(module)]);
    let is_left_over = module.suffix == Suffix::Plain && installation.kind == Kind::Environment;
    Some(diagnostic.doubted(is_left_over.then_some(Doubt::MaybeNoModule)))
}

/// Plenty of libraries for ctypes are built as extensions and named so; they use no Python API.
fn missing_hook(installation: &Installation, id: FileId) -> Option<Diagnostic> {
    let file = installation.file(id);
    let module = ModuleName::of(file)?;
    let is_library_name = module.stem.starts_with("lib") && !module.is_tagged();
    if file.place != Place::Importable || file.content.is_program() || is_library_name {
        return None;
    }
    let instead = file.hooks().into_iter().next();
    let uses_python = file.content.imports().any(|import| is_python_name(import.name));
    let doubt = match (module.is_tagged(), &instead) {
        (true, Some(_)) => None,
        (false, Some(_)) => Some(Doubt::MaybeNoModule),
        (true, None) if uses_python => Some(Doubt::MaybeNoModule),
        // It is told only if an import that must work leads here.
        (_, None) if installation.entry(&format!("{}.py", module.base)).is_none() => None,
        (_, None) => return None,
    };
    let is_mere_library = instead.is_none() && doubt.is_none();
    let mut diagnostic =
        in_file(installation, id, Problem::MissingHook { has_other: instead.is_some() });
    diagnostic.add_imports([installation.import_name(&module)]);
    let symbol = Symbol { name: format!("PyInit_{}", module.stem), instead, ..Symbol::default() };
    let diagnostic = diagnostic.doubted(doubt).about(Subject::Symbol(symbol));
    Some(if is_mere_library { diagnostic.exposed(Exposure::Spare) } else { diagnostic })
}

/// A file without its hook is no mere library for ctypes if an import that must work needs it.
pub fn weigh_by_imports(imports: &[Imports<'_>], mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let needed = LazyCell::new(|| {
        let mut files = BTreeSet::new();
        for imports in imports {
            let paths = imports.needed().into_iter().filter_map(|it| imports.resolved.file_of(it));
            files.extend(paths.map(|path| imports.files.name(path)));
        }
        files
    });
    found.retain_mut(|one| {
        if !matches!(one.problem, Problem::MissingHook { .. }) {
            return true;
        }
        if one.file.as_ref().is_some_and(|file| needed.contains(file)) {
            (one.doubt, one.exposure) = (None, Exposure::Imported);
        }
        one.exposure != Exposure::Spare
    });
    found
}
