//! One system to check against: a policy's floor, a distribution or a real machine.

pub mod description;
mod python;
mod spec;

use std::sync::Arc;

pub use python::{KNOWN_CPYTHONS, any_cpython_has};
pub use spec::TargetSpec;

use crate::platform::{Arch, Libc, Release};
use crate::system::database;
use crate::system::machine::{Machine, Runtime};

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

#[derive(Clone)]
pub enum System {
    Described(database::System),
    Real(Arc<Machine>, Arc<Runtime>),
}

/// `LD_LIBRARY_PATH` and `LD_PRELOAD`. `None` leaves the machine's own; empty clears it.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    pub library_path: Option<String>,
    pub preload: Option<String>,
}

#[derive(Clone)]
pub struct Target {
    pub label: String,
    pub role: Role,
    pub arch: Arch,
    pub libc: Libc,
    pub release: Release,
    pub system: System,
    /// The largest page size that must work; `None` if the kernel is not known.
    pub page_size: Option<u64>,
    /// The x86-64 level that every CPU has; `None` if the CPU is not known.
    pub isa_level: Option<u8>,
    pub library_path: Vec<String>,
    pub preload: Vec<String>,
}

impl Target {
    pub fn described(system: database::System, role: Role) -> Target {
        let arch = system.arch();
        let (page_size, isa_level) = match role {
            Role::Distribution => distribution_hardware(system),
            _ => (arch.page_sizes().last().copied(), 1),
        };
        let label = match role {
            Role::Floor => format!("{}_{arch}", system.name()),
            _ => system.name().to_owned(),
        };
        Target {
            label,
            role,
            arch,
            libc: system.libc(),
            release: system.release(),
            system: System::Described(system),
            page_size,
            isa_level: Some(isa_level),
            library_path: Vec::new(),
            preload: Vec::new(),
        }
    }

    /// `None` if the machine has no loader for the architecture.
    pub fn real(machine: &Arc<Machine>, arch: Arch, prefer: Option<Libc>) -> Option<Target> {
        let runtime = machine.runtime(arch, prefer)?;
        let mut target = Target {
            label: machine.label.clone(),
            role: Role::Machine,
            arch,
            libc: runtime.libc,
            release: runtime.release,
            system: System::Real(machine.clone(), Arc::new(runtime)),
            page_size: machine.page_size,
            isa_level: machine.isa_level,
            library_path: Vec::new(),
            preload: machine.preload.clone(),
        };
        target.set(&Variables { library_path: machine.library_path.clone(), preload: None });
        Some(target)
    }

    pub fn set(&mut self, variables: &Variables) {
        let is_host = matches!(&self.system, System::Real(machine, _) if machine.is_host);
        let split = |value: &str, separators: &[char]| -> Vec<String> {
            value.split(separators).filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
        };
        if let Some(value) = &variables.library_path {
            self.library_path = split(value, &[':', ';']);
            // Only here is the working directory known, which relative entries start from.
            for directory in self
                .library_path
                .iter_mut()
                .filter(|directory| is_host && !directory.starts_with(['/', '$']))
            {
                *directory = std::path::absolute(&directory)
                    .map_or(directory.clone(), |path| crate::text::from_path(&path));
            }
        }
        if let Some(value) = &variables.preload {
            self.preload = split(value, &[':', ' ']);
        }
    }

    pub fn described_system(&self) -> Option<database::System> {
        match self.system {
            System::Described(system) => Some(system),
            System::Real(..) => None,
        }
    }

    pub fn runtime(&self) -> Option<&Runtime> {
        match &self.system {
            System::Described(_) => None,
            System::Real(_, runtime) => Some(runtime),
        }
    }

    pub fn is_glibc_since(&self, minor: u16) -> bool {
        self.libc == Libc::Glibc && self.release >= Release::new(2, minor)
    }

    pub fn is_glibc_before(&self, minor: u16) -> bool {
        self.libc == Libc::Glibc && !self.is_glibc_since(minor)
    }
}

/// The page size of a distribution's own kernel, and the x86-64 level that it requires.
fn distribution_hardware(system: database::System) -> (Option<u64>, u8) {
    let (family, version) = system.name().split_once(':').unwrap_or_default();
    let enterprise = ["rhel", "centos", "almalinux", "rockylinux"].contains(&family);
    let enterprise: Option<u8> = version.parse().ok().filter(|_| enterprise);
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
