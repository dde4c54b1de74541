//! What each CPython exports on Windows.

use std::sync::LazyLock;

use super::PythonDll;
use crate::binary::Import;
use crate::platform::{Arch, Cpython, gnu_hash};
use crate::system::database::Library;
use crate::system::database::python::{self, Presence};
use crate::system::target::{self, KNOWN_CPYTHONS};
use crate::text;

const PACKAGE: &str = "windows-python";

/// The data is from 64-bit builds. `Include/pythonrun.h` declares this for 32-bit ones alone.
const ONLY_ON_X86: &[u8] = b"PyOS_CheckStack";

static DLLS: LazyLock<Vec<(Library, Cpython)>> = LazyLock::new(|| builds_of("python"));
static STABLE_DLLS: LazyLock<Vec<(Library, Cpython)>> = LazyLock::new(|| builds_of("python3"));

/// Oldest first.
fn builds_of(dll: &str) -> Vec<(Library, Cpython)> {
    let build = |library: Library| Some((library, Cpython::from_dotted(library.edition())?));
    Library::editions(PACKAGE, "any", dll).filter_map(build).collect()
}

/// Whether a CPython has one of Python's own names in the DLL that the import takes it from.
pub fn python_exports(arch: Arch, python: Cpython, import: &Import<'_>) -> Presence {
    if arch == Arch::I686 && import.name == ONLY_ON_X86 {
        return Presence::Always;
    }
    let dll = import.library.and_then(|name| PythonDll::parse(&name.to_ascii_lowercase()));
    let is_stable = matches!(dll, Some(PythonDll::Stable { .. }));
    let builds = if is_stable { &*STABLE_DLLS } else { &*DLLS };
    let on_linux = |python| python::presence(python, import.name, import.hash);
    if let Some(&(library, _)) = builds.iter().find(|(_, build)| *build == python) {
        return match presence(library, import) {
            // More patch releases were read for Linux.
            Presence::Never if !is_stable && on_linux(python) == Presence::SomeReleases => {
                Presence::SomeReleases
            }
            found => found,
        };
    }
    // A version that was not read differs from the latest that was as it does on Linux.
    let latest = builds.iter().rfind(|(_, build)| build.free_threaded == python.free_threaded);
    let Some(&(library, latest)) = latest else { return on_linux(python) };
    if is_stable {
        let since = python::stable_abi_since(&text::decode(import.name));
        let is_new = since.is_some_and(|since| latest.version < since && since <= python.version);
        return if is_new { Presence::Always } else { presence(library, import) };
    }
    match on_linux(python) {
        same if same == on_linux(latest) => presence(library, import),
        changed => changed,
    }
}

/// Whether the exports of its own DLL were read from real builds.
pub fn is_measured(python: Cpython) -> bool {
    DLLS.iter().any(|&(_, build)| build == python)
}

fn presence(library: Library, import: &Import<'_>) -> Presence {
    match library.definitions(import.name, import.hash).next() {
        Some(found) if found.version == Some("always") => Presence::Always,
        Some(_) => Presence::SomeReleases,
        None => Presence::Never,
    }
}

pub fn any_cpython_has(arch: Arch, import: &Import<'_>) -> bool {
    KNOWN_CPYTHONS.iter().any(|&python| python_exports(arch, python, import) != Presence::Never)
}

/// Whether a name is PyPy's spelling of one that CPython has on Windows and not on Linux.
pub fn may_be_in_pypy(name: &[u8]) -> bool {
    let name = text::decode(name).replacen("PyPy", "Py", 1);
    let (name, hash) = (name.as_bytes(), gnu_hash(name.as_bytes()));
    let has_it = |(library, _): &(Library, _)| library.definitions(name, hash).next().is_some();
    DLLS.iter().any(has_it) && !target::any_cpython_has(name, hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pypy_may_have_what_is_for_windows_alone() {
        assert!(may_be_in_pypy(b"PyPyErr_SetFromWindowsErr"));
        assert!(!may_be_in_pypy(b"PyPyList_New") && !may_be_in_pypy(b"PyPyInvented"));
    }

    #[test]
    fn exports_go_by_version_and_by_dll() {
        use Presence::{Always, Never};
        for (name, library, python, expected) in [
            ("PyErr_SetFromWindowsErr", "python311.dll", "3.11", Always),
            ("PyErr_SetFromWindowsErr", "python315.dll", "3.15", Always),
            ("PyOS_AfterFork_Child", "python311.dll", "3.11", Never),
            ("PyOS_AfterFork_Child", "python315.dll", "3.15", Never),
            ("PyUnicode_AsUTF8AndSize", "python39.dll", "3.9", Always),
            ("PyUnicode_AsUTF8AndSize", "PYTHON3.DLL", "3.9", Never),
            ("PyUnicode_AsUTF8AndSize", "python3.dll", "3.10", Always),
            ("PyABIInfo_Check", "python3.dll", "3.14", Never),
            ("PyABIInfo_Check", "python3.dll", "3.15", Always),
        ] {
            let import = Import {
                name: name.as_bytes(),
                hash: gnu_hash(name.as_bytes()),
                version: None,
                library: Some(library),
                flags: Default::default(),
            };
            let found =
                python_exports(Arch::X86_64, Cpython::from_dotted(python).unwrap(), &import);
            assert_eq!(found, expected, "{name} from {library} on {python}");
        }
    }
}
