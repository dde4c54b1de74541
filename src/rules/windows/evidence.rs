//! Evidence about DLLs: which copy is meant, and whether Python code leads the loader to it.

use itertools::Itertools;

use crate::diagnostic::Exposure;
use crate::install::{FileId, PackageId, Place};
use crate::load::{Load, LoadedFile};
use crate::system::windows::{self, PythonDll};
use crate::text;

/// It bounds the comparisons among files of like names.
const MOST_COMPARED_FILES: usize = 1024;

/// Whether something that was not followed may load the package's copy, or add its directory.
pub fn may_reach(file: LoadedFile<'_>, name: &str, copy: FileId) -> bool {
    let (load, package) = (file.load, copy.package);
    file.exposure() != Exposure::Imported
        || !file.process.is_dlopen()
        || load.installation.file(copy).place != Place::Importable
        // Another module is itself the DLL, or finds it.
        || load.installation.file(copy).extension().is_some()
        || load.extensions().found(package).any(|found| found.eq_ignore_ascii_case(name))
        || load.installation.package(package).code.preloads().dlls
        || may_search_elsewhere(load, package)
}

/// Whether the loader may search other directories than the package's code was seen to add.
fn may_search_elsewhere(load: &Load<'_>, package: PackageId) -> bool {
    let calls = load.installation.package(package).code.preloads().dll_directory_calls;
    let added = load.traces.of(package).into_iter().flat_map(|trace| &trace.dll_directories);
    windows::always_search_path(&load.installation.pythons.admitted)
        || calls > added.map(|it| &it.added.place).unique().count()
        || (calls > 0 && has_unknown_loads(load, package))
}

fn has_unknown_loads(load: &Load<'_>, package: PackageId) -> bool {
    load.traces
        .of(package)
        .is_some_and(|trace| trace.has_unknown_loads || !trace.unfollowed.is_empty())
}

/// Whether anything in the package's code keeps a failed search from being certain.
pub fn is_search_unknown(load: &Load<'_>, package: PackageId) -> bool {
    may_search_elsewhere(load, package)
        || has_unknown_loads(load, package)
        || load.installation.package(package).code.preloads().steers_dlls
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
