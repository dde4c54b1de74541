//! How much depends on each file.
//!
//! A file that loads has the exposure of the root that led to it. One that cannot be loaded at all
//! has no root, so its name, its place and its neighbours must tell.

use rustc_hash::FxHashSet;

use crate::binary::{Content, Placeholder};
use crate::diagnostic::{BinaryKind, Exposure};
use crate::install::{Installation, Kind, NativeFile, PackageId, Place};
use crate::platform::{Arch, OsKind};
use crate::rules::loaded_file::LoadedFile;
use crate::rules::{Root, RootKind};
use crate::text;

pub(super) fn of_root(root: &Root) -> Exposure {
    match root.kind {
        _ if root.is_essential => Exposure::Imported,
        RootKind::Extension | RootKind::Script | RootKind::Given => Exposure::Imported,
        RootKind::Executable | RootKind::Library => Exposure::Standalone,
    }
}

/// A wheel ships a program for it to be started, unless through a loader that it ships too.
pub(super) fn of_program(file: LoadedFile<'_>, loader: &str) -> Exposure {
    let installation = file.run.installation;
    let has_own_loader = !installation.files_named(text::file_name(loader)).is_empty();
    if installation.kind == Kind::Wheel && !has_own_loader {
        return Exposure::Imported;
    }
    file.exposure()
}

/// Where an import needs a damaged library, the loader model says so as well.
pub(super) fn of_damaged(installation: &Installation, file: &NativeFile) -> Exposure {
    let mut directories = text::parent(&file.name).split('/');
    let is_test_data = directories.any(|name| ["test", "tests", "testdata"].contains(&name));
    let is_deliberate = match file.content {
        Content::Placeholder(_) if is_test_data => true,
        // An empty library can stand in for one that a linker asks for. A module cannot.
        Content::Placeholder(Placeholder::Empty) => text::stem(&file.path).starts_with("lib"),
        // Installed test suites hold broken binaries on purpose.
        _ => installation.kind == Kind::Environment && !text::is_library_name(&file.path),
    };
    if is_deliberate { Exposure::Standalone } else { Exposure::Imported }
}

/// Pure wheels carry Windows speed-ups and launchers that no other system ever looks for.
pub(super) fn in_pure_wheel(file: &NativeFile, kind: BinaryKind) -> Exposure {
    match (kind, is_format(file, OsKind::Windows)) {
        (BinaryKind::Extension, false) => Exposure::Imported,
        (BinaryKind::Extension, true) | (BinaryKind::Library, false) => Exposure::Standalone,
        (BinaryKind::Library, true) | (BinaryKind::Executable, _) => Exposure::Spare,
    }
}

/// The files of a package that a target can use, which its other files are weighed against.
pub(super) struct Usable<'a> {
    stems: FxHashSet<&'a str>,
}

impl<'a> Usable<'a> {
    pub fn of(
        installation: &'a Installation,
        package: PackageId,
        fits: impl Fn(&NativeFile) -> bool,
    ) -> Usable<'a> {
        let files = installation.files_of(package).filter(|(_, file)| fits(file));
        Usable { stems: files.map(|(_, file)| text::stem(&file.path)).collect() }
    }

    fn replaces(&self, file: &NativeFile) -> bool {
        self.stems.contains(text::stem(&file.path))
    }

    /// For a file that does not fit a Linux target.
    pub fn on_linux(&self, kind: Kind, file: &NativeFile) -> Exposure {
        if self.replaces(file) {
            return Exposure::Spare;
        }
        let none_fits = self.stems.is_empty();
        // Firmware and other static images are data; a wheel of nothing but foreign programs is not.
        let is_for_linux = file.elf().is_some_and(|elf| elf.dynamic.present);
        let is_for_macos = is_format(file, OsKind::Macos) && !file.content.is_program();
        // macOS keeps `.so` for modules; its libraries end in `.dylib`.
        let is_module = file.extension().is_some() || (is_for_macos && file.path.ends_with(".so"));
        let is_script = file.place == Place::Script && file.elf().is_some();
        // A package that works here may carry extensions that only another system looks for.
        let is_overlooked = is_format(file, OsKind::Windows)
            || (is_format(file, OsKind::Macos) && kind == Kind::Environment);
        match kind {
            _ if is_script || (is_module && (none_fits || !is_overlooked)) => Exposure::Imported,
            Kind::File => Exposure::Imported,
            Kind::Wheel if none_fits && (is_for_linux || is_for_macos) => Exposure::Imported,
            Kind::Wheel if file.elf().is_some() => Exposure::Standalone,
            Kind::Environment if none_fits && is_for_linux => Exposure::Standalone,
            Kind::Wheel | Kind::Environment => Exposure::Spare,
        }
    }

    /// For a file that does not fit Android, iOS or Pyodide, where an app starts no programs.
    pub fn on_embedded(&self, file: &NativeFile) -> Exposure {
        if self.replaces(file) || file.content.is_program() {
            Exposure::Spare
        } else if file.extension().is_some() || self.stems.is_empty() {
            Exposure::Imported
        } else {
            Exposure::Standalone
        }
    }

    /// For a file that lacks this architecture, on the system that has this format.
    pub fn on_other_system(&self, format: OsKind, arch: Arch, file: &NativeFile) -> Exposure {
        let is_own_format = is_format(file, format);
        let is_module = file.extension().is_some() || (is_own_format && file.path.ends_with(".so"));
        if self.replaces(file) || (is_own_format && is_emulated(file, arch)) {
            Exposure::Spare
        } else if is_module
            || file.place == Place::Script
            || (is_own_format && self.stems.is_empty())
        {
            Exposure::Imported
        } else if is_own_format {
            Exposure::Standalone
        } else {
            Exposure::Spare
        }
    }
}

/// Windows runs 32-bit programs everywhere, and Intel ones on Arm.
fn is_emulated(file: &NativeFile, arch: Arch) -> bool {
    let Some(pe) = file.content.pe() else { return false };
    !pe.is_library && (pe.arch == Some(Arch::I686) || arch == Arch::Aarch64)
}

fn is_format(file: &NativeFile, format: OsKind) -> bool {
    file.content.os() == Some(format)
}
