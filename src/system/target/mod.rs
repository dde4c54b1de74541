//! One system to check against: a policy's floor, a distribution, a real machine or a tag.

pub mod description;
mod image;
mod linux;
mod names;
mod python;
mod spec;

pub use image::Image;
pub use linux::{Libraries, Linux, Variables};
pub use python::{KNOWN_CPYTHONS, any_cpython_has};
pub use spec::{TargetSpec, other_than_linux};

use crate::platform::{Libc, Os, Release};
use crate::system::database;

#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub role: Role,
    pub system: System,
}

#[derive(Clone)]
pub enum System {
    Linux(Linux),
    /// `arch` is as in the tag, so it may stand for several.
    Macos {
        release: Release,
        arch: String,
    },
    Windows {
        arch: String,
    },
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

    pub fn libc(&self) -> Option<Libc> {
        self.linux().map(|linux| linux.libc)
    }

    /// Only glibc has symbol versions, and takes a loaded library by its soname.
    pub fn is_glibc(&self) -> bool {
        self.libc() == Some(Libc::Glibc)
    }

    /// Whether a library that is not found is certainly absent.
    pub fn knows_its_libraries(&self) -> bool {
        self.linux().is_some_and(Linux::knows_its_libraries)
    }

    /// What an installer knows of it.
    pub fn os(&self) -> Os {
        match &self.system {
            &System::Linux(Linux { libc, release, arch, .. }) => Os::Linux { libc, release, arch },
            System::Macos { release, arch } => Os::Macos { release: *release, arch: arch.clone() },
            System::Windows { arch } => Os::Windows { arch: arch.clone() },
        }
    }
}
