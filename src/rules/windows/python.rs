//! Whether the DLL that a file takes Python from is that of each Python which loads it.

use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject, Systems};
use crate::install::Promise;
use crate::load::{LoadedFile, RootKind};
use crate::platform::{Arch, Cpython, gnu_hash};
use crate::rules::evidence;
use crate::rules::python::symbols::Builds;
use crate::system::database::python::Presence;
use crate::system::windows::{self, PythonDll};

pub(super) fn check(file: LoadedFile<'_>) -> Vec<Diagnostic> {
    if !file.process.is_dlopen() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for name in file.content().needed() {
        let Some(dll) = PythonDll::parse(&name.to_ascii_lowercase()) else { continue };
        // A package may embed another Python, but CPython refuses a module that links one.
        let is_module = file.root.kind == RootKind::Extension && file.is_root();
        if !is_module && !file.load.filesystem.named(name).is_empty() {
            continue;
        }
        let Some(mut diagnostic) = mismatch(file, dll) else { continue };
        if super::evidence::is_built_for_each_python(file) {
            diagnostic = diagnostic.exposed(Exposure::Spare);
        }
        let doubt = evidence::declared(file.load, name).or(diagnostic.doubt.take());
        found.push(diagnostic.doubted(doubt).about(Subject::library(name)));
    }
    found
}

fn mismatch(file: LoadedFile<'_>, dll: PythonDll) -> Option<Diagnostic> {
    let Builds { admitted, promise } = Builds::loading(file);
    match (dll, &promise) {
        (PythonDll::Other, Promise::Other(_) | Promise::Any) => return None,
        (_, Promise::Other(_)) => {
            return Some(file.has(Problem::OtherPythonDll { pythons: admitted }));
        }
        (PythonDll::Debug, _) if file.load.installation.pythons.may_be_debug => return None,
        (PythonDll::Debug, _) => return Some(file.has(Problem::DebugPythonDll)),
        _ => {}
    }
    let mut pythons: Vec<Cpython> = admitted.clone();
    pythons.retain(|&python| !dll.comes_with(python));
    if pythons.is_empty() {
        return None;
    }
    let is_vague = promise == Promise::Any && pythons.len() < admitted.len();
    let doubt = is_vague.then_some(Doubt::OnlySome(Systems::Pythons));
    Some(file.has(Problem::OtherPythonDll { pythons }).doubted(doubt))
}

/// The loader looks in the one DLL that an import names, so no other Python can have it instead.
pub(super) fn lack(file: LoadedFile<'_>, import: &Import<'_>) -> Option<Problem> {
    let system = file.load.target.system();
    let has =
        |python, import: &Import<'_>| system.python_exports(python, import) != Presence::Never;
    let dll = PythonDll::parse(&import.library?.to_ascii_lowercase())?;
    let Builds { admitted, promise } = Builds::loading(file);
    let python = admitted.into_iter().find(|&it| dll.comes_with(it) && windows::is_measured(it))?;
    if has(python, import) {
        return None;
    }
    if let Some(name) = import.name.strip_prefix(b"_")
        && has(python, &Import { name, hash: gnu_hash(name), ..*import })
    {
        // Only for 32-bit code do compilers add one. Elsewhere it may be another version's name.
        let arch = system.os().arch();
        if arch == Arch::I686 || !windows::any_cpython_has(arch, import) {
            return Some(Problem::ExtraUnderscore);
        }
    }
    let is_own_dll = dll == PythonDll::Version(python) && promise != Promise::StableAbi;
    is_own_dll.then(|| Problem::NotInPython { pythons: vec![python] })
}
