//! A Linux system as its loader sees it: a C library, other libraries, a kernel and a processor.

pub mod backports;
mod lookup;
mod tokens;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use lookup::Lookup;
pub use tokens::{Token, expand};

use super::target::Image;
use crate::binary::Import;
use crate::input::resolve;
use crate::platform::{Arch, Cpython, InstructionSet, Libc, Os, PlatformTag, Release};
use crate::system::database::python::Presence;
use crate::system::ecosystem::system_packages::Manager;
use crate::system::linux::backports::{Backports, ENTERPRISE};
use crate::system::machine::{Machine, Runtime};
use crate::system::{System, database};
use crate::text;

#[derive(Clone)]
pub struct Linux {
    pub arch: Arch,
    pub libc: Libc,
    pub release: Release,
    pub backports: Backports,
    pub libraries: Libraries,
    /// An image known by its name, which has only some of its distribution's libraries, and others.
    pub image: Option<Arc<Image>>,
    /// Directories of the input that are searched after the described libraries.
    pub last_directories: Vec<String>,
    /// The largest page size that must work; `None` if the kernel is not known.
    pub page_size: Option<u64>,
    /// The x86-64 level that every CPU has; `None` if the CPU is not known.
    pub isa_level: Option<u8>,
    pub library_path: Vec<String>,
    pub preload: Vec<String>,
}

#[derive(Clone)]
pub enum Libraries {
    Described(database::System),
    Real(Arc<Machine>, Arc<Runtime>),
}

/// `LD_LIBRARY_PATH` and `LD_PRELOAD`. `None` leaves the machine's own; empty clears it.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    pub library_path: Option<String>,
    pub preload: Option<String>,
}

impl Linux {
    pub fn described(system: database::System) -> Linux {
        let (page_size, isa_level) = match system.is_distribution() {
            true => distribution_hardware(system),
            false => (system.arch().page_sizes().last().copied(), 1),
        };
        let (family, version) = system.name().split_once(':').unwrap_or_default();
        Linux {
            arch: system.arch(),
            libc: system.libc(),
            release: system.release(),
            backports: Backports::of(family, version),
            libraries: Libraries::Described(system),
            image: None,
            last_directories: Vec::new(),
            page_size,
            isa_level: Some(isa_level),
            library_path: Vec::new(),
            preload: Vec::new(),
        }
    }

    /// `None` if the machine has no loader for the architecture.
    pub fn real(machine: &Arc<Machine>, arch: Arch, prefer: Option<Libc>) -> Option<Linux> {
        let runtime = machine.runtime(arch, prefer)?;
        let mut linux = Linux {
            arch,
            libc: runtime.libc,
            release: runtime.release,
            backports: runtime.backports,
            libraries: Libraries::Real(machine.clone(), Arc::new(runtime)),
            image: None,
            last_directories: Vec::new(),
            page_size: machine.page_size,
            isa_level: machine.isa_level,
            library_path: Vec::new(),
            preload: machine.preload.clone(),
        };
        linux.set(&Variables { library_path: machine.library_path.clone(), preload: None });
        Some(linux)
    }

    pub fn set(&mut self, variables: &Variables) {
        if let Some(value) = &variables.library_path {
            self.library_path = text::words(value, &[':', ';']);
        }
        if let Some(value) = &variables.preload {
            self.preload = text::words(value, &[':', ' ']);
        }
        // Only here is the working directory known, which relative entries start from.
        if self.machine().is_some_and(|machine| machine.is_host) {
            for entry in self.library_path.iter_mut().filter(|entry| !entry.starts_with(['/', '$']))
            {
                if let Ok(path) = std::path::absolute(&entry) {
                    *entry = text::from_path(&path);
                }
            }
        }
    }

    pub fn described_system(&self) -> Option<database::System> {
        match self.libraries {
            Libraries::Described(system) => Some(system),
            Libraries::Real(..) => None,
        }
    }

    /// `None` unless it is a named image whose libraries are known.
    pub fn image_has(&self, soname: &str) -> Option<bool> {
        self.image.as_ref()?.has(soname)
    }

    /// The names of the libraries of a system that is not at hand.
    pub fn described_names(&self) -> Option<BTreeSet<&'static str>> {
        let all = self.described_system()?.libraries().map(|library| library.soname());
        let mut names: BTreeSet<_> = all.filter(|it| self.image_has(it) != Some(false)).collect();
        let listed = self.image.iter().flat_map(|image| image.libraries.iter().flatten());
        names.extend(listed.filter(|name| name.starts_with("lib")));
        Some(names)
    }

    pub fn runtime(&self) -> Option<&Runtime> {
        match &self.libraries {
            Libraries::Described(_) => None,
            Libraries::Real(_, runtime) => Some(runtime),
        }
    }

    pub fn is_glibc_since(&self, minor: u16) -> bool {
        self.libc == Libc::Glibc && self.release >= Release::new(2, minor)
    }

    pub fn is_glibc_before(&self, minor: u16) -> bool {
        self.libc == Libc::Glibc && !self.is_glibc_since(minor)
    }

    /// Old releases look no further for a symbol than the library that its version is needed from.
    pub fn stops_at_named_library(&self) -> bool {
        self.is_glibc_before(30) && !self.backports.moved_symbols
    }
}

impl System for Linux {
    fn os(&self) -> Os {
        Os::Linux { libc: self.libc, release: self.release, arch: self.arch }
    }

    fn library(&self, soname: &str) -> Option<database::Library> {
        if self.image_has(soname) == Some(false) {
            return None;
        }
        self.described_system()?.library(soname)
    }

    fn python_exports(&self, python: Cpython, import: &Import<'_>) -> Presence {
        database::python::presence(python, import.name, import.hash)
    }

    fn knows_its_libraries(&self) -> bool {
        self.machine().is_some() || self.image.as_ref().is_some_and(|it| it.libraries.is_some())
    }

    fn has_undescribed(&self, soname: &str) -> bool {
        self.image_has(soname) == Some(true) && self.library(soname).is_none()
    }

    fn has_instructions(&self, set: InstructionSet) -> Option<bool> {
        match self.machine() {
            Some(machine) => machine.has_instructions(set),
            // A distribution's level is the least that it runs on.
            None if set == InstructionSet::Avx && self.isa_level >= Some(3) => Some(true),
            None => None,
        }
    }

    fn machine(&self) -> Option<&Machine> {
        match &self.libraries {
            Libraries::Described(_) => None,
            Libraries::Real(machine, _) => Some(machine),
        }
    }

    /// `None` for a tag, and for a machine of a family that is not known.
    fn package_manager(&self) -> Option<Manager> {
        match &self.libraries {
            Libraries::Described(system) => {
                let (family, version) = system.name().split_once(':')?;
                Manager::of(family, version)
            }
            Libraries::Real(machine, _) => {
                let mut paths = ["/etc/os-release", "/usr/lib/os-release"].into_iter();
                let (real, _) = paths.find_map(|path| resolve(&*machine.tree, path).ok())?;
                Manager::of_os_release(&text::decode(&machine.tree.read(&real).ok()?))
            }
        }
    }

    /// pip takes older `manylinux_X_Y` tags only if each is named, so the two usual ones are.
    fn usual_tags(&self) -> Vec<String> {
        let usual = match self.libc {
            Libc::Glibc => [Release::new(2, 28), Release::new(2, 17)],
            Libc::Musl => [Release::new(1, 2), Release::new(1, 1)],
        };
        let releases = usual.into_iter().filter(|release| *release <= self.release);
        let tags = releases.map(|release| PlatformTag::portable(self.libc, release, self.arch));
        tags.map(|tag| {
            tag.legacy_name().map_or(tag.text.clone(), |it| format!("{it}_{}", self.arch))
        })
        .collect()
    }

    fn python(&self) -> Option<Cpython> {
        Some(self.image.as_ref()?.python)
    }
}

/// The page size of a distribution's own kernel, and the x86-64 level that it requires.
fn distribution_hardware(system: database::System) -> (Option<u64>, u8) {
    let (family, version) = system.name().split_once(':').unwrap_or_default();
    let enterprise = if ENTERPRISE.contains(&family) { version.parse::<u8>().ok() } else { None };
    let page_size = match (system.arch(), enterprise) {
        (Arch::Aarch64, Some(..=8)) | (Arch::Ppc64le | Arch::Ppc64, _) => Some(0x10000),
        (Arch::Loongarch64, _) => Some(0x4000),
        _ => None,
    };
    let isa_level = match enterprise {
        Some(9) => 2,
        Some(10..) => 3,
        _ => 1,
    };
    (page_size, isa_level)
}
