//! One system to check against: a policy's floor, a distribution, a real machine or a tag.

pub mod description;
mod image;
mod names;
mod spec;

pub use image::Image;
pub use spec::TargetSpec;

use crate::platform::{Arch, Os};
pub use crate::system::database::python::{KNOWN_CPYTHONS, any_cpython_has};
use crate::system::linux::Linux;
use crate::system::{AnySystem, System, database};

#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub role: Role,
    pub system: AnySystem,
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
        Target { label, role, system: AnySystem::Linux(Linux::described(system)) }
    }

    pub fn system(&self) -> &dyn System {
        match &self.system {
            AnySystem::Linux(linux) => linux,
            AnySystem::Macos(macos) => macos,
            AnySystem::Windows(windows) => windows,
        }
    }

    pub fn os(&self) -> Os {
        self.system().os()
    }

    /// Its architecture, where its label may leave that out.
    pub fn unnamed_arch(&self) -> Option<Arch> {
        self.linux().map(|linux| linux.arch)
    }

    /// For what only Linux has: policies, distributions and the loader's variables.
    pub fn linux(&self) -> Option<&Linux> {
        let AnySystem::Linux(linux) = &self.system else { return None };
        Some(linux)
    }

    pub fn linux_mut(&mut self) -> Option<&mut Linux> {
        let AnySystem::Linux(linux) = &mut self.system else { return None };
        Some(linux)
    }
}
