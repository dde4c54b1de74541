//! How Python comes by native files on Linux.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::filesystem::Filesystem;
use super::host::{TargetHost, list};
use super::{Exposure, Importer, Usable};
use crate::binary::Content;
use crate::install::{Kind, NativeFile, Place};
use crate::loader::linux::other_build;
use crate::loader::{Files, Loader, Object, Offer, OtherBuild};
use crate::platform::{Libc, OsKind};
use crate::python::Answer;
use crate::system::System;
use crate::system::linux::{Linux, Lookup};
use crate::system::machine::Runtime;
use crate::text;

/// Parts of the C library, whose symbols the interpreter has whether or not they are found.
const C_LIBRARY: [&str; 6] = ["c", "m", "dl", "rt", "pthread", "util"];

impl Importer for Linux {
    /// librt and libstdc++ are not among them.
    fn interpreter_libraries(&self) -> &'static [&'static str] {
        match self.libc {
            Libc::Glibc => {
                &["libpthread.so.0", "libdl.so.2", "libutil.so.1", "libm.so.6", "libc.so.6"]
            }
            Libc::Musl => &[],
        }
    }

    fn system_libraries(&self, files: &Filesystem<'_>, name: &str) -> Vec<Offer> {
        if let Some(runtime) = self.runtime() {
            return on_machine(self, runtime, files, name);
        }
        Vec::from_iter(
            files.described(name).or_else(|| files.first_in(&self.last_directories, name)),
        )
    }

    fn may_be_loaded_earlier(&self, copy: &NativeFile, _: &str, _: bool) -> bool {
        !copy.content.is_program()
    }

    fn exposure_of_other_build(&self, usable: &Usable, kind: Kind, file: &NativeFile) -> Exposure {
        if usable.replaces(file) {
            return Exposure::Spare;
        }
        let (format, none_fits) = (file.content.os(), usable.is_empty());
        // Firmware and other static images are data; a wheel of nothing but such programs is not.
        let is_for_linux = file.elf().is_some_and(|elf| elf.dynamic.present);
        let is_for_macos = format == Some(OsKind::Macos) && !file.content.is_program();
        // macOS keeps `.so` for modules; its libraries end in `.dylib`.
        let is_module = file.extension().is_some() || (is_for_macos && file.path.ends_with(".so"));
        let is_script = file.place == Place::Script && file.elf().is_some();
        // A package that works here may carry extensions that only another system looks for.
        let is_overlooked = match format {
            Some(OsKind::Windows) => true,
            Some(OsKind::Macos) => kind == Kind::Environment,
            Some(OsKind::Linux) | None => false,
        };
        match kind {
            _ if is_script || (is_module && (none_fits || !is_overlooked)) => Exposure::Imported,
            Kind::File => Exposure::Imported,
            Kind::Wheel if none_fits && (is_for_linux || is_for_macos) => Exposure::Imported,
            Kind::Wheel if file.elf().is_some() => Exposure::Standalone,
            Kind::Environment if none_fits && is_for_linux => Exposure::Standalone,
            Kind::Wheel | Kind::Environment => Exposure::Spare,
        }
    }

    /// musl answers to glibc's library names, so it loads what was built for glibc.
    fn loads_other_build(&self, content: &Content) -> bool {
        let Some(elf) = content.elf() else { return false };
        other_build(elf, self) == Some(OtherBuild::Libc(Libc::Glibc)) && !elf.is_executable()
    }

    fn is_library_name(&self, name: &str) -> bool {
        text::is_library_name(name)
    }

    fn serves_once_opened(&self, opened: &Object, name: &str) -> bool {
        self.behavior().reuses_opened && opened.content().soname() == Some(name)
    }

    fn find_library(&self, host: &TargetHost<'_, '_>, name: &str) -> Answer<String> {
        let (installation, start) = (host.filesystem.installation, format!("lib{name}."));
        let names = host.system_names.get_or_init(|| system_names(self)).range(start.clone()..);
        let names = names.take_while(|found| found.starts_with(&start));
        let versioned = names.filter(|found| text::is_library_name(found));
        // The cache has the latest soname first, and none of the longer names that those lead to.
        let major =
            |found: &str| found.split_once(".so.")?.1.split('.').next()?.parse::<u32>().ok();
        if let Some(found) = versioned.min_by_key(|found| (Reverse(major(found)), found.len())) {
            return Answer::Yes(found.clone());
        }
        // Conda's Python looks in its own prefix as well.
        let unversioned = format!("{start}so");
        let mut own = installation.files_named(&unversioned).iter();
        let is_in_prefix = own.any(|&id| installation.file(id).place == Place::Elsewhere);
        let is_reached = self.may_have_linker()
            && host.loader.borrow().find(host.interpreter, &unversioned).is_some();
        if is_in_prefix || is_reached || C_LIBRARY.contains(&name) {
            Answer::Unknown
        } else {
            Answer::No
        }
    }

    fn loader_variable(&self, name: &str) -> Option<Answer<String>> {
        match name {
            "LD_LIBRARY_PATH" if self.library_path.is_empty() => Some(Answer::No),
            "LD_LIBRARY_PATH" => Some(Answer::Yes(self.library_path.join(":"))),
            _ => None,
        }
    }
}

/// The loader itself, its cache and its default directories, up to the first file that fits.
fn on_machine(linux: &Linux, runtime: &Runtime, files: &Filesystem<'_>, name: &str) -> Vec<Offer> {
    let is_loader = match runtime.libc {
        Libc::Musl => name == "libc.so",
        Libc::Glibc => {
            (name.starts_with("ld-linux") || name.starts_with("ld64.so"))
                && files.open(&runtime.loader).is_some_and(|it| it.content().soname() == Some(name))
        }
    };
    let loader = is_loader.then(|| runtime.loader.clone());
    let cached = runtime.cache.get(name).into_iter().flatten().cloned();
    let in_directories = runtime.default_directories.iter().flat_map(|directory| {
        let tuned = runtime.hwcaps.iter().map(move |below| format!("{directory}/{below}/{name}"));
        tuned.chain([format!("{directory}/{name}")])
    });
    let mut found = Vec::new();
    for path in loader.into_iter().chain(cached).chain(in_directories) {
        let Some(object) = files.open(&path) else { continue };
        let ends_search = linux.fits(object.content());
        found.push((object, text::parent(&path).into()));
        if ends_search {
            break;
        }
    }
    found
}

/// The names that `find_library` sees without a linker.
fn system_names(linux: &Linux) -> BTreeSet<String> {
    if linux.lookup() == Lookup::Nothing {
        return BTreeSet::new();
    }
    if let Some(names) = linux.described_names() {
        return names.into_iter().map(str::to_owned).collect();
    }
    let (Some(machine), Some(runtime)) = (linux.machine(), linux.runtime()) else {
        return BTreeSet::new();
    };
    if linux.lookup() == Lookup::Cache {
        return runtime.cache.keys().cloned().collect();
    }
    let directories = runtime.default_directories.iter().chain(&linux.library_path);
    let listed = directories.filter_map(|directory| list(&*machine.tree, directory));
    listed.flatten().collect()
}
