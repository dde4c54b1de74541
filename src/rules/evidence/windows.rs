//! Evidence about DLLs: which copy is meant, and whether Python code leads the loader to it.

use super::Extensions;
use crate::diagnostic::{Doubt, Exposure, Problem};
use crate::install::{FileId, NativeFile, Place};
use crate::loader::{Loaded, Process};
use crate::platform::Release;
use crate::rules::loaded_file::LoadedFile;
use crate::system::windows::{self, Origin, PythonDll};
use crate::text;

/// Before this, CPython let the loader search PATH.
const FIRST_WITHOUT_PATH: Release = Release::new(3, 8);
/// These bound the comparisons among namesakes.
const MOST_COMPARED_IMPORTS: usize = 4096;
const MOST_COMPARED_FILES: usize = 1024;

/// Whether something that was not followed may load the package's copy, or add its directory.
pub fn may_reach(file: LoadedFile<'_>, name: &str, copy: FileId, extensions: &Extensions) -> bool {
    let (run, package) = (file.run, copy.package);
    let admitted = &run.installation.pythons.admitted;
    let code = || run.installation.package(package).code.preloads();
    file.exposure() != Exposure::Imported
        || !file.process.is_dlopen()
        || run.installation.file(copy).place != Place::Importable
        || admitted.last().is_some_and(|python| python.version < FIRST_WITHOUT_PATH)
        // Another module is itself the DLL, or finds it.
        || run.installation.file(copy).extension().is_some()
        || extensions.find(package, name)
        || code().dlls
        || code().dll_directory_calls != run.imports.dll_directories(package).len()
}

/// Another package's copy of the redistributable is an accident; a machine's own may serve as well.
pub fn may_borrow(name: &str) -> bool {
    windows::origin(name) != Some(Origin::Redistributable)
}

/// Of several DLLs with one name, the least of these is likeliest to be meant: one that lies beside
/// the file which needs it, and then one that has what that file imports.
pub fn distance(process: &Process, requester: usize, copy: &NativeFile) -> (bool, bool) {
    let Loaded { object, origin, .. } = &process.loaded[requester];
    let Some(symbols) = copy.content.pe().and(copy.content.symbols()) else {
        return (false, false);
    };
    let name = text::file_name(&copy.path);
    let mut imports = object.content().imports().take(MOST_COMPARED_IMPORTS);
    let lacks_one = imports.any(|import| {
        import.library.is_some_and(|library| library.eq_ignore_ascii_case(name))
            && symbols.definitions(import.name, import.hash).next().is_none()
    });
    (text::parent(&copy.path) != &**origin, lacks_one)
}

/// A DLL that no import is seen to load may be meant for a host which has other DLLs loaded.
pub fn on_undefined(file: LoadedFile<'_>, problem: &Problem) -> Option<Doubt> {
    let is_unused = file.content().pe().is_some() && file.exposure() != Exposure::Imported;
    (is_unused && *problem != Problem::UncheckedSymbol).then_some(Doubt::MaybeUnused)
}

/// Whether the package has the same file for other versions of Python, and so chooses among them.
pub fn is_built_for_each_python(file: LoadedFile<'_>) -> bool {
    fn python_dll(needed: &[String]) -> Option<PythonDll> {
        needed.iter().find_map(|name| PythonDll::parse(&name.to_ascii_lowercase()))
    }
    let letters = |path: &str| text::stem(path).replace(|c: char| c.is_ascii_digit(), "");
    let Some(package) = file.package() else { return false };
    let (installation, own) = (file.run.installation, python_dll(file.content().needed()));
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
