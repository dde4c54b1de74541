//! A Linux system as its loader sees it: a C library, other libraries, a kernel and a processor.

use std::sync::Arc;

use crate::platform::{Arch, Libc, Release};
use crate::system::backports::{Backports, ENTERPRISE};
use crate::system::database;
use crate::system::machine::{Machine, Runtime};
use crate::text;

#[derive(Clone)]
pub struct Linux {
    pub arch: Arch,
    pub libc: Libc,
    pub release: Release,
    pub backports: Backports,
    pub libraries: Libraries,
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

    pub fn machine(&self) -> Option<&Machine> {
        match &self.libraries {
            Libraries::Described(_) => None,
            Libraries::Real(machine, _) => Some(machine),
        }
    }

    pub fn described_system(&self) -> Option<database::System> {
        match self.libraries {
            Libraries::Described(system) => Some(system),
            Libraries::Real(..) => None,
        }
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
}

/// The page size of a distribution's own kernel, and the x86-64 level that it requires.
fn distribution_hardware(system: database::System) -> (Option<u64>, u8) {
    let (family, version) = system.name().split_once(':').unwrap_or_default();
    let enterprise = ENTERPRISE.contains(&family);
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
