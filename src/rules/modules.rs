//! Whether `import` finds each extension module, and finds its init hook in it.

use std::collections::BTreeMap;

use super::{RootKind, Run, fitness, in_file};
use crate::diagnostic::{Diagnostic, PythonProblem, Severity, Subject, Symbol};
use crate::install::{FileId, Kind, ModuleName, Place, Promise, Suffix};
use crate::loader::is_python_name;
use crate::platform::{Cpython, Release};

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let mut modules: BTreeMap<&str, Vec<(FileId, ModuleName)>> = BTreeMap::new();
    for (id, file) in
        run.installation.judged_files().filter(|(_, file)| fitness::fits(file, run.target))
    {
        if let Some(module) = file.extension().filter(|_| file.place == Place::Importable) {
            modules.entry(module.base).or_default().push((id, module));
        }
    }
    let suffixes = modules.values().flat_map(|builds| suffix(run, builds));
    let threading =
        modules.values().flatten().filter_map(|(id, module)| built_for_gil(run, *id, module));
    let standalone = run
        .roots
        .iter()
        .filter(|loaded| matches!(loaded.root.kind, RootKind::Library | RootKind::Given));
    let hooks = standalone.filter_map(|loaded| missing_hook(run, loaded.root.file?));
    suffixes.chain(threading).chain(hooks).collect()
}

/// Every admitted interpreter must find one of a module's builds.
fn suffix(run: &Run<'_>, builds: &[(FileId, ModuleName<'_>)]) -> Vec<Diagnostic> {
    let (installation, target) = (run.installation, run.target);
    let finds = |python| {
        builds.iter().any(|(_, module)| module.suffix.is_found_by(python, target.arch, target.libc))
    };
    let blind: Vec<Cpython> =
        installation.pythons.admitted.iter().copied().filter(|&python| !finds(python)).collect();
    let (not_found_by, expected) = match (&installation.pythons.promise, blind.first()) {
        (Promise::Other(name), _)
            if builds.iter().all(|(_, module)| module.suffix.python().is_some()) =>
        {
            (vec![name.clone()], "that implementation's own".to_owned())
        }
        (Promise::StableAbi, Some(first)) => {
            (names(&blind), if first.free_threaded { ".abi3t.so" } else { ".abi3.so" }.to_owned())
        }
        (_, Some(first)) if first.version < Release::new(3, 0) => (names(&blind), ".so".to_owned()),
        (_, Some(first)) => (
            names(&blind),
            format!(".cpython-{}-{}.so", first.compact(), target.arch.triplet(target.libc)),
        ),
        (_, None) => return Vec::new(),
    };
    let has_source = installation.entry(&format!("{}.py", builds[0].1.base)).is_some();
    // Builds for several versions side by side are a deliberate choice of versions.
    let is_chosen = installation.pythons.promise != Promise::StableAbi
        && builds.len() > 1
        && (installation.kind == Kind::Environment || installation.pythons.promise == Promise::Any);
    let is_vague = installation.pythons.promise == Promise::Any
        && (installation.kind != Kind::Wheel
            || installation.pythons.admitted.first().is_some_and(|&first| finds(first)));
    let severity =
        if has_source || is_chosen || is_vague { Severity::Warning } else { Severity::Error };
    let problem = PythonProblem::Suffix { not_found_by, expected, has_fallback: has_source };
    builds.iter().map(|&(id, _)| in_file(installation, id, severity, problem.clone())).collect()
}

fn names(pythons: &[Cpython]) -> Vec<String> {
    pythons.iter().map(Cpython::to_string).collect()
}

/// The two builds inline different reference counting, which shows in what a module calls.
fn built_for_gil(run: &Run<'_>, id: FileId, module: &ModuleName<'_>) -> Option<Diagnostic> {
    let (installation, target) = (run.installation, run.target);
    let admitted = &installation.pythons.admitted;
    let finds_it = |python: &Cpython| {
        python.free_threaded && module.suffix.is_found_by(*python, target.arch, target.libc)
    };
    if installation.pythons.promise != Promise::Exact || !admitted.iter().any(finds_it) {
        return None;
    }
    let calls = |name: &[u8]| {
        installation
            .file(id)
            .elf()
            .is_some_and(|elf| elf.symbols.imports().any(|import| import.name == name))
    };
    let is_abi3 = matches!(module.suffix, Suffix::Stable { free_threaded: false, .. });
    let counts_for_gil = !calls(b"_Py_DecRefShared")
        && !calls(b"_Py_MergeZeroLocalRefcount")
        && (calls(b"_Py_Dealloc") || is_abi3);
    counts_for_gil.then(|| in_file(installation, id, Severity::Warning, PythonProblem::BuiltForGil))
}

/// Plenty of libraries for ctypes are built as extensions and named so; they use no Python API.
fn missing_hook(run: &Run<'_>, id: FileId) -> Option<Diagnostic> {
    let file = run.installation.file(id);
    let (module, elf) = (ModuleName::of(file)?, file.elf()?);
    let is_library_name = module.stem.starts_with("lib") && !module.is_tagged();
    if file.place != Place::Importable || elf.is_executable() || is_library_name {
        return None;
    }
    let has_other = !file.hooks().is_empty();
    let severity = match (module.is_tagged(), has_other) {
        (true, true) => Severity::Error,
        (false, true) => Severity::Warning,
        (true, false) if elf.symbols.imports().any(|import| is_python_name(import.name)) => {
            Severity::Warning
        }
        _ => return None,
    };
    let symbol = Symbol {
        name: format!("PyInit_{}", module.stem),
        instead: file.hooks().into_iter().next(),
        ..Symbol::default()
    };
    let mut diagnostic =
        in_file(run.installation, id, severity, PythonProblem::MissingHook { has_other });
    diagnostic.imports.insert(run.installation.import_name(&module));
    Some(diagnostic.about(Subject::Symbol(symbol)))
}
