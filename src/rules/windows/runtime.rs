//! Microsoft's C++ runtime, which neither Windows nor Python brings.

use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Doubt, Problem, Subject};
use crate::install::{FileId, PackageId};
use crate::load::{Load, LoadedFile};
use crate::platform::{Cpython, Release, normalize_name};
use crate::rules::evidence;
use crate::system::windows::{self, Origin};

const CXX_LIBRARY: &str = "msvcp140.dll";
/// From this toolset on, the headers set a `std::mutex` up in a way that older DLLs crash on.
const NEW_MUTEX: Release = Release::new(14, 40);
/// A real environment has two or three.
const MOST_OLD_COPIES: usize = 16;

/// The DLLs that a file finds only where a redistributable package is installed.
pub(super) fn redistributable(file: LoadedFile<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for spelled in file.content().needed() {
        let name = spelled.to_ascii_lowercase();
        let is_left_to_system =
            file.process.find(spelled).is_some_and(|at| file.loaded(at).described().is_some());
        let admitted = &file.load.installation.pythons.admitted;
        if is_left_to_system && is_redistributed(&name, admitted) {
            let doubt =
                evidence::declared(file.load, spelled).or_else(|| in_requirement(file, &name));
            let diagnostic = file.has(Problem::NeedsRedistributable).doubted(doubt);
            found.push(diagnostic.about(Subject::library(&name)));
        }
    }
    found
}

/// Each CPython brings the C runtime that it was built with.
fn is_redistributed(name: &str, admitted: &[Cpython]) -> bool {
    let are_all_before = |major, minor| {
        admitted.last().is_some_and(|python| python.version < Release::new(major, minor))
    };
    match name {
        "vcruntime140_1.dll" => are_all_before(3, 9),
        "msvcr90.dll" | "msvcp90.dll" | "msvcr100.dll" => !are_all_before(3, 5),
        _ => windows::origin(name) == Some(Origin::Redistributable),
    }
}

fn in_requirement(file: LoadedFile<'_>, name: &str) -> Option<Doubt> {
    let installation = file.load.installation;
    let requires = &installation.package(file.package()?).metadata.requires;
    let is_required = |owner: &PackageId| {
        requires.contains(&normalize_name(&installation.package(*owner).metadata.name))
    };
    let owner = file.load.filesystem.named(name).iter().map(|id| id.package).find(is_required)?;
    Some(Doubt::InOtherPackage { package: file.load.label(owner), required: true })
}

/// The version of a copy of the runtime is that of the linker which built it.
fn old_version(content: &Content) -> Option<Release> {
    content.pe()?.toolset().filter(|&version| version < NEW_MUTEX)
}

/// The packages' copies that would serve the whole process if they were loaded first.
pub(super) fn old_copies(load: &Load<'_>) -> Vec<FileId> {
    let is_old = |id: &FileId| {
        let content = &load.installation.file(*id).content;
        load.fits(content) && old_version(content).is_some()
    };
    let copies = load.filesystem.named(CXX_LIBRARY).iter().copied();
    copies.filter(is_old).take(MOST_OLD_COPIES).collect()
}

/// Every import resolves, and the first lock of a mutex follows a null pointer.
pub(super) fn crashes(file: LoadedFile<'_>, old_copies: &[FileId]) -> Option<Diagnostic> {
    let (load, content) = (file.load, file.content());
    if content.pe()?.toolset()? < NEW_MUTEX {
        return None;
    }
    let import = |name: &[u8]| content.imports().find(|import| import.name == name);
    let library = import(b"_Mtx_lock")?.library?;
    // Code that was told to keep to the old way has the DLL set the mutex up.
    if import(b"_Mtx_init_in_situ").is_some() {
        return None;
    }
    // A copy that a repair tool has renamed serves its own package, and no other can replace it.
    let own = load.installation.file_at(&file.loaded(file.process.find(library)?).path);
    let rivals = if library.eq_ignore_ascii_case(CXX_LIBRARY) { old_copies } else { &[] };
    let rivals = rivals.iter().copied().filter(|id| Some(id.package) != file.package());
    let old = |id: FileId| Some((id, old_version(&load.installation.file(id).content)?));
    let (copy, version) = own.into_iter().chain(rivals).find_map(old)?;
    let problem = Problem::OldCxxRuntime {
        copy: load.provider(&load.filesystem.file(copy)),
        version,
        is_own: Some(copy.package) == file.package(),
    };
    Some(file.has(problem).about(Subject::Item(CXX_LIBRARY.to_owned())))
}
