//! Microsoft's C++ runtime, which neither Windows nor Python brings.

use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject};
use crate::install::{FileId, Kind, NativeFile, PackageId};
use crate::load::{Load, LoadedFile};
use crate::platform::{Cpython, Release, normalize_name};
use crate::rules::evidence;
use crate::system::windows::{self, Origin};
use crate::text;

const CXX_LIBRARY: &str = "msvcp140.dll";
/// From this toolset on, the headers set a `std::mutex` up in a way that older DLLs crash on.
const NEW_MUTEX: Release = Release::new(14, 40);
/// The DLL is known to take such a mutex from this release on, though 14.40 is what Microsoft asks.
const FIRST_SAFE_COPY: Release = Release::new(14, 38);
/// A real environment has two or three.
const MOST_OLD_COPIES: usize = 16;

/// The DLLs that a file finds only where a redistributable package is installed.
pub(super) fn redistributable(file: LoadedFile<'_>, needs_new: bool) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for spelled in file.content().needed() {
        let name = spelled.to_ascii_lowercase();
        let admitted = &file.load.installation.pythons.admitted;
        if is_left_to_system(file, spelled) && is_redistributed(&name, admitted) {
            let doubt =
                evidence::declared(file.load, spelled).or_else(|| in_requirement(file, &name));
            // One installer brings all the DLLs of a release, so they share a finding.
            let problem = match needs_new && name.contains("140") {
                true => Problem::NeedsNewRedistributable,
                false => Problem::NeedsRedistributable,
            };
            let diagnostic = file.has(problem).doubted(doubt);
            found.push(diagnostic.about(Subject::library(&name)));
        }
    }
    found
}

fn is_left_to_system(file: LoadedFile<'_>, name: &str) -> bool {
    file.process.find(name).is_some_and(|at| file.loaded(at).described().is_some())
}

/// Whether a file crashes where the machine's redistributable is an old one.
pub(super) fn needs_new_redistributable(file: LoadedFile<'_>) -> bool {
    locks_new_mutex(file.content()).is_some_and(|library| is_left_to_system(file, library))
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
    content.pe()?.toolset().filter(|&version| version < FIRST_SAFE_COPY)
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

/// The DLL with which a file locks a mutex that the compiler has set up.
fn locks_new_mutex(content: &Content) -> Option<&str> {
    if content.pe()?.toolset()? < NEW_MUTEX {
        return None;
    }
    let import = |name: &[u8]| content.imports().find(|import| import.name == name);
    // Code that was told to keep to the old way has the DLL set the mutex up.
    if import(b"_Mtx_init_in_situ").is_some() {
        return None;
    }
    import(b"_Mtx_lock").or_else(|| import(b"_Mtx_trylock"))?.library
}

/// A wheel's old copy, where it gets into Python's process and so serves other packages too. In an
/// environment those packages are at hand, and [`crashes`] names the ones that suffer.
pub(super) fn harms_others(
    load: &Load<'_>,
    old_copies: &[FileId],
    found: &[Diagnostic],
) -> Vec<Diagnostic> {
    let is_told =
        |it: &Diagnostic| matches!(it.problem, Problem::OldCxxRuntime { is_own: true, .. });
    if load.installation.kind != Kind::Wheel || found.iter().any(is_told) {
        return Vec::new();
    }
    let harm = |&id: &FileId| {
        let (copy, package) = (load.installation.file(id), id.package);
        let is_program_beside = |(_, other): (_, &NativeFile)| {
            other.content.is_program() && text::parent(&other.path) == text::parent(&copy.path)
        };
        // Libraries that no import is seen to load may be a program's.
        let is_for_program = load.installation.files_of(package).any(is_program_beside);
        let is_opened = load.traces.opening(package, &copy.path).is_some();
        let loader = load.roots.iter().find_map(|loaded| {
            let position = loaded.process.find(CXX_LIBRARY)?;
            let file = load.file_in(loaded, position)?;
            let is_needed =
                !file.is_root() && (file.exposure() == Exposure::Imported || !is_for_program);
            (file.object().path == copy.path
                && file.process.is_dlopen()
                && (is_opened || is_needed))
                .then_some(file)
        })?;
        let diagnostic =
            loader.has(Problem::ShipsOldCxxRuntime { version: old_version(&copy.content)? });
        Some(diagnostic.about(Subject::Item(CXX_LIBRARY.to_owned())))
    };
    old_copies.iter().filter_map(harm).collect()
}

/// Every import resolves, and the first lock of a mutex follows a null pointer.
pub(super) fn crashes(file: LoadedFile<'_>, old_copies: &[FileId]) -> Option<Diagnostic> {
    let (load, library) = (file.load, locks_new_mutex(file.content())?);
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
