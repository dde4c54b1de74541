//! Extensions compiled for one build of Python, in a wheel that another installs.

use rustc_hash::FxHashSet;

use super::symbols::{described_pypy, is_bundled};
use crate::diagnostic::{Diagnostic, Problem, Subject, Symbol};
use crate::install::{Installation, ModuleName, Suffix};
use crate::load::Load;
use crate::loader::is_python_name;
use crate::platform::{PythonTag, Release, Tags};
use crate::rules::evidence;
use crate::rules::system::in_file;
use crate::system::target::any_cpython_has;

const FIRST_FREE_THREADED: Release = Release::new(3, 13);

/// Both builds of CPython install a wheel tagged `cp313-none`.
pub fn in_none_wheel(tags: &Tags, installation: &Installation) -> Vec<Diagnostic> {
    let admits_both = |(spelling, tag): &(String, PythonTag)| {
        spelling.ends_with("-none")
            && matches!(tag, PythonTag::Exact(python) if python.version >= FIRST_FREE_THREADED)
    };
    if !tags.python_tags().iter().any(admits_both) {
        return Vec::new();
    }
    let is_free_threaded = |module: &ModuleName<'_>| match module.suffix {
        Suffix::Stable { free_threaded, .. } => free_threaded,
        suffix => suffix.python().is_some_and(|python| python.free_threaded),
    };
    let modules = installation.judged_files().filter_map(|(_, file)| file.extension());
    let served: FxHashSet<&str> =
        modules.filter(is_free_threaded).map(|module| module.base).collect();
    let mut found = Vec::new();
    for (id, file) in installation.judged_files() {
        let Some(module) = file.extension().filter(|module| !served.contains(module.base)) else {
            continue;
        };
        if module.is_tagged() || evidence::is_built_for_gil(&file.content, module.suffix) {
            found.push(in_file(installation, id, Problem::ExtensionInNoneWheel));
        }
    }
    found
}

/// The loader model lets every name that looks like Python's bind; here PyPy's own list is asked.
pub fn on_pypy(load: &Load<'_>) -> Vec<Diagnostic> {
    let Some(pypy) = described_pypy(load) else { return Vec::new() };
    let mut found = Vec::new();
    for file in load.loaded_files().into_iter().filter(|file| file.process.is_dlopen()) {
        // PyPy never opens a module that is named for CPython.
        let module = file.root.file.and_then(|id| ModuleName::of(load.installation.file(id)));
        if module.is_some_and(|module| module.suffix.python().is_some()) {
            continue;
        }
        // PyPy's headers rename nearly all of the API, from `PyList_New` to `PyPyList_New`.
        let is_renamed = |name: &[u8]| name.starts_with(b"PyPy") || name.starts_with(b"_PyPy");
        let for_cpython = !file.content().imports().any(|import| is_renamed(import.name));
        for import in file.content().imports() {
            if !is_python_name(import.name) || import.flags.weak || pypy.exports(import.name) {
                continue;
            }
            if load.target.system().may_be_in_pypy(import.name) {
                continue;
            }
            // A PyPy that was not measured may have any new name, but not CPython's whole API.
            let is_certain =
                pypy.is_measured() || (for_cpython && any_cpython_has(import.name, import.hash));
            if is_certain && !is_bundled(file, &import) {
                let symbol = Subject::Symbol(Symbol::named(import.name));
                found.push(file.has(Problem::NotInPypy { for_cpython }).about(symbol));
            }
        }
    }
    found
}
