//! The systems that code can be checked against: policies, tags, distributions, the newest.

use itertools::Itertools;

use super::Library;
use super::tables::{FORBIDDEN, Kind, SYSTEMS, SystemRow};
use crate::platform::{Arch, Libc, Os, Release};

/// A set of libraries on one architecture.
#[derive(Clone, Copy, derive_more::Debug, PartialEq, Eq, Hash)]
#[debug("{} ({})", self.name(), self.arch())]
pub struct System(usize);

/// The named policies that exist for an architecture, oldest first.
pub fn policies(arch: Arch, libc: Libc) -> Vec<System> {
    family(arch, libc).filter(|system| system.kind() == Kind::Policy).collect()
}

/// The least that a tag promises; `None` if it is older than the architecture's first policy.
///
/// Between policies, that is the tag's own glibc with the other libraries of the policy before.
pub fn floor(arch: Arch, libc: Libc, release: Release) -> Option<System> {
    let release = release.without_patch();
    let newest = newest(arch, libc)?;
    if release > newest.release() {
        return Some(newest);
    }
    family(arch, libc)
        .filter(|system| matches!(system.kind(), Kind::Policy | Kind::Tag))
        .take_while(|system| system.release().without_patch() <= release)
        .last()
}

/// The newest real system known.
pub fn newest(arch: Arch, libc: Libc) -> Option<System> {
    family(arch, libc).find(|system| system.kind() == Kind::Newest)
}

/// The distributions released for an architecture, by libc and then oldest first.
pub fn distributions(arch: Arch) -> Vec<System> {
    all().filter(|system| system.arch() == arch && system.is_distribution()).collect()
}

/// The name of every distribution, on whichever architecture.
pub fn distribution_names() -> Vec<&'static str> {
    all().filter(|system| system.is_distribution()).map(System::name).unique().collect()
}

fn all() -> impl Iterator<Item = System> {
    (0..SYSTEMS.len()).map(System)
}

fn family(arch: Arch, libc: Libc) -> impl Iterator<Item = System> {
    all().filter(move |system| system.arch() == arch && system.libc() == libc)
}

impl System {
    /// Such as `manylinux_2_17`, `centos:7` or `glibc 2.43`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Such as `CentOS 7`; for all but distributions, the name.
    pub fn title(self) -> &'static str {
        self.row().title
    }

    /// A policy's name with its architecture.
    pub fn tag(self) -> String {
        format!("{}_{}", self.name(), self.arch())
    }

    /// What an installer knows of it.
    pub fn os(self) -> Os {
        Os::Linux { libc: self.libc(), release: self.release(), arch: self.arch() }
    }

    pub fn arch(self) -> Arch {
        self.row().arch
    }

    pub fn libc(self) -> Libc {
        self.row().libc
    }

    /// The release of its libc.
    pub fn release(self) -> Release {
        self.row().release
    }

    pub fn is_distribution(self) -> bool {
        self.kind() == Kind::Distribution
    }

    /// A library that may be relied on: one that the policy allows, or the dynamic loader.
    /// musl itself is `libc.so`.
    pub fn library(self, soname: &str) -> Option<Library> {
        self.libraries().find(|library| library.soname() == soname)
    }

    pub fn libraries(self) -> impl Iterator<Item = Library> {
        self.row().libraries.iter().copied().map(Library)
    }

    /// The symbols of a library that the policy bans, sorted, each after the soname.
    /// Real systems ban nothing.
    pub fn forbidden(self, soname: &str) -> &'static [(&'static str, &'static str)] {
        if !matches!(self.kind(), Kind::Policy | Kind::Tag) {
            return &[];
        }
        let all = FORBIDDEN[self.row().policy];
        let start = all.partition_point(|(library, _)| *library < soname);
        &all[start..all.partition_point(|(library, _)| *library <= soname)]
    }

    /// Whether it has the library, and that has versions but not this one.
    pub fn lacks_version(self, soname: &str, version: &str) -> bool {
        self.library(soname).is_some_and(|it| it.is_versioned() && !it.defines_version(version))
    }

    /// The path that an executable's `PT_INTERP` must name.
    pub fn program_interpreter(self) -> &'static str {
        self.row().interpreter
    }

    fn kind(self) -> Kind {
        self.row().kind
    }

    fn row(self) -> &'static SystemRow {
        &SYSTEMS[self.0]
    }
}
