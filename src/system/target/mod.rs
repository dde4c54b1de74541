//! One system to check against: a policy's floor, a distribution, a real machine or a tag.

pub mod description;
mod image;
mod names;
mod python;
mod spec;

pub use super::linux::{Libraries, Linux, Variables};
pub use image::Image;
pub use python::{KNOWN_CPYTHONS, any_cpython_has};
pub use spec::TargetSpec;

use crate::binary::Import;
use crate::platform::{
    Arch, Cpython, Libc, Os, OsKind, Platform, PlatformTag, Release, macos_slices,
};
use crate::system::database;
use crate::system::database::python::Presence;
use crate::system::macos::Macos;
use crate::system::windows::{self, Windows};

#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub role: Role,
    pub system: System,
}

#[derive(Clone)]
pub enum System {
    Linux(Linux),
    Macos(Macos),
    Windows(Windows),
}

/// Why a system is checked against, which decides how its failures are worded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// The least that a tag promises.
    Floor,
    /// The other end of a tag's promise.
    Newest,
    Distribution,
    Machine,
}

impl Target {
    pub fn described(system: database::System, role: Role) -> Target {
        let label = match role {
            Role::Floor => system.tag(),
            _ => system.name().to_owned(),
        };
        Target { label, role, system: System::Linux(Linux::described(system)) }
    }

    pub fn linux(&self) -> Option<&Linux> {
        match &self.system {
            System::Linux(linux) => Some(linux),
            _ => None,
        }
    }

    pub fn linux_mut(&mut self) -> Option<&mut Linux> {
        match &mut self.system {
            System::Linux(linux) => Some(linux),
            _ => None,
        }
    }

    pub fn windows(&self) -> Option<&Windows> {
        match &self.system {
            System::Windows(windows) => Some(windows),
            _ => None,
        }
    }

    pub fn libc(&self) -> Option<Libc> {
        self.linux().map(|linux| linux.libc)
    }

    /// Only glibc has symbol versions, and takes a loaded library by its soname.
    pub fn is_glibc(&self) -> bool {
        self.libc() == Some(Libc::Glibc)
    }

    /// Whether a library that was opened by its path then serves those who need it by name.
    pub fn reuses_loaded(&self) -> bool {
        self.libc() != Some(Libc::Musl)
    }

    /// Whether a library that is not found is certainly absent.
    pub fn knows_its_libraries(&self) -> bool {
        self.linux().is_some_and(Linux::knows_its_libraries)
    }

    pub fn foreign_code(&self) -> Option<(OsKind, Arch)> {
        self.linux().is_none().then(|| (self.os().kind(), self.os().arch()))
    }

    /// Whether a CPython exports one of Python's own names here.
    pub fn python_exports(&self, python: Cpython, import: &Import<'_>) -> Presence {
        match &self.system {
            System::Linux(_) => database::python::presence(python, import.name, import.hash),
            System::Macos(macos) => macos.python_exports(python, import.name, import.hash),
            System::Windows(Windows { arch }) => windows::python_exports(*arch, python, import),
        }
    }

    /// What an installer knows of it.
    pub fn os(&self) -> Os {
        match &self.system {
            &System::Linux(Linux { libc, release, arch, .. }) => Os::Linux { libc, release, arch },
            System::Macos(Macos { release, arch }) => Os::Macos { release: *release, arch: *arch },
            System::Windows(Windows { arch }) => Os::Windows { arch: *arch },
        }
    }
}

/// The systems of a macOS or Windows tag: one for each architecture that it promises.
pub fn other_than_linux(tag: &PlatformTag) -> Vec<Target> {
    /// Apple silicon began with macOS 11, whatever a universal2 tag says for Intel.
    const FIRST_ARM_MACOS: Release = Release::new(11, 0);
    let target = |label, system| Target { label, role: Role::Floor, system };
    match &tag.platform {
        Platform::Macos { release, arch } => {
            let slice = |name: &str| {
                let arch = OsKind::Macos.arch_named(name)?;
                let release =
                    if arch == Arch::Aarch64 { FIRST_ARM_MACOS.max(*release) } else { *release };
                let label = format!("macosx_{}_{}_{name}", release.major, release.minor);
                Some(target(label, System::Macos(Macos { release, arch })))
            };
            macos_slices(arch).into_iter().filter_map(slice).collect()
        }
        Platform::Windows { arch } => {
            vec![target(tag.text.clone(), System::Windows(Windows { arch: *arch }))]
        }
        _ => Vec::new(),
    }
}
