//! The small tables that the build script makes from `data/`, and the types of their rows.

use super::Provenance::{self, Approximate, Derived, Measured};
use super::layout::Record;
use crate::platform::{Arch, Cpython, Libc, OsKind, Release};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Policy,
    /// A PEP 600 tag that has no policy of its own.
    Tag,
    Newest,
    Distribution,
}

pub(super) struct SystemRow {
    pub name: &'static str,
    pub title: &'static str,
    pub kind: Kind,
    pub arch: Arch,
    pub libc: Libc,
    pub release: Release,
    pub interpreter: &'static str,
    /// Index into `FORBIDDEN`.
    pub policy: usize,
    /// Indices into `LIBRARIES`.
    pub libraries: &'static [u16],
}

/// The file in `data/exports` that a library comes from, where that matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Package {
    Glibc,
    Musl,
    Python,
    Other,
}

/// A library that no `SystemRow` lists: its package, name and architecture, and its indices
/// into `LIBRARIES`, oldest first.
pub(super) type NamedRow = ((&'static str, &'static str, &'static str), &'static [u16]);

/// One library on one architecture, in all its editions.
pub(super) struct HistoryRow {
    pub soname: &'static str,
    /// `None` where one set of exports serves all.
    pub arch: Option<Arch>,
    pub os: OsKind,
    pub package: Package,
    /// Labels, oldest first: the release, and a letter where it comes in several forms.
    pub editions: &'static [&'static str],
}

/// One edition of a library. It holds indices, which need no relocation at start-up.
pub(super) struct LibraryRow {
    pub history: u16,
    pub edition: u8,
    pub provenance: Provenance,
    pub needed_list: u16,
    pub version_list: u16,
    pub first_version: u16,
}

impl Record {
    pub(super) fn library(&self) -> &'static HistoryRow {
        &HISTORIES[usize::from(self.history)]
    }

    pub(super) fn is_in(&self, edition: u8) -> bool {
        self.editions.get() & (1 << edition) != 0
    }
}

/// The name of a record's version, if it has one.
pub(super) fn version_name(version: u16) -> Option<&'static str> {
    VERSIONS.get(usize::from(version)).copied()
}

include!(concat!(env!("OUT_DIR"), "/tables.rs"));
