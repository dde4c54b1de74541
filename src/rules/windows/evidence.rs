//! Evidence about DLLs: which copy is meant, and whether Python code leads the loader to it.

use crate::diagnostic::Exposure;
use crate::install::{FileId, Place};
use crate::load::LoadedFile;
use crate::platform::Release;
use crate::system::windows::PythonDll;
use crate::text;

/// Before this, CPython let the loader search PATH.
const FIRST_WITHOUT_PATH: Release = Release::new(3, 8);
/// It bounds the comparisons among files of like names.
const MOST_COMPARED_FILES: usize = 1024;

/// Whether something that was not followed may load the package's copy, or add its directory.
pub fn may_reach(file: LoadedFile<'_>, name: &str, copy: FileId) -> bool {
    let (load, package) = (file.load, copy.package);
    let admitted = &load.installation.pythons.admitted;
    let code = || load.installation.package(package).code.preloads();
    file.exposure() != Exposure::Imported
        || !file.process.is_dlopen()
        || load.installation.file(copy).place != Place::Importable
        || admitted.last().is_some_and(|python| python.version < FIRST_WITHOUT_PATH)
        // Another module is itself the DLL, or finds it.
        || load.installation.file(copy).extension().is_some()
        || load.extensions().found(package).any(|found| found.eq_ignore_ascii_case(name))
        || code().dlls
        || code().dll_directory_calls != load.traces.added_directories(package).len()
}

/// Whether the package has the same file for other versions of Python, and so chooses among them.
pub fn is_built_for_each_python(file: LoadedFile<'_>) -> bool {
    fn python_dll(needed: &[String]) -> Option<PythonDll> {
        needed.iter().find_map(|name| PythonDll::parse(&name.to_ascii_lowercase()))
    }
    let letters = |path: &str| text::stem(path).replace(|c: char| c.is_ascii_digit(), "");
    let Some(package) = file.package() else { return false };
    let (installation, own) = (file.load.installation, python_dll(file.content().needed()));
    let name = letters(&file.object().path);
    let is_for_admitted = |dll: PythonDll| {
        Some(dll) != own && installation.pythons.admitted.iter().any(|&one| dll.comes_with(one))
    };
    let others = || installation.files_of(package).take(MOST_COMPARED_FILES);
    // A module that has no such twin needs this very file, whatever else the package has.
    let root = &file.loaded(file.process.root).path;
    let is_twin = |path: &String| path != root && letters(path) == letters(root);
    if file.exposure() == Exposure::Imported && !others().any(|(_, other)| is_twin(&other.path)) {
        return false;
    }
    others().any(|(_, other)| {
        letters(&other.path) == name
            && python_dll(other.content.needed()).is_some_and(is_for_admitted)
    })
}
