//! What each CPython and PyPy exports, and what the stable ABI promises.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Library;
use super::tables::{PYTHONS, STABLE_ABI};
use crate::platform::{Cpython, Release};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presence {
    Always,
    /// Only some patch releases, builds or architectures of that version export it.
    SomeReleases,
    Never,
}

/// The versions whose exports are known, oldest first.
pub static KNOWN_CPYTHONS: LazyLock<Vec<Cpython>> =
    LazyLock::new(|| PYTHONS.iter().map(|&(python, _)| python).collect());

pub fn any_cpython_has(name: &[u8], gnu_hash: u32) -> bool {
    PYTHONS.iter().rev().any(|&(_, row)| Library(row).definitions(name, gnu_hash).next().is_some())
}

/// Whether an interpreter exports one of Python's own names. `gnu_hash` is the hash of `name`.
///
/// A version that is not known may have any name that a known one has.
pub fn presence(python: Cpython, name: &[u8], gnu_hash: u32) -> Presence {
    match PYTHONS.iter().find(|&&(known, _)| known == python) {
        Some(&(_, row)) => match Library(row).definitions(name, gnu_hash).next() {
            Some(found) if found.version == Some("always") => Presence::Always,
            Some(_) => Presence::SomeReleases,
            None => Presence::Never,
        },
        None if any_cpython_has(name, gnu_hash) => Presence::SomeReleases,
        None => Presence::Never,
    }
}

/// The version in which a function or variable joined the stable ABI.
pub fn stable_abi_since(name: &str) -> Option<Release> {
    let at = STABLE_ABI.binary_search_by_key(&name, |&(member, _)| member).ok()?;
    Some(STABLE_ABI[at].1)
}

/// Each name that some PyPy exports, with the versions of Python for which it does.
static PYPY_EXPORTS: LazyLock<FxHashMap<&[u8], Vec<Release>>> = LazyLock::new(|| {
    let versions = |row: &[&str]| row.iter().filter_map(|text| Release::parse(text)).collect();
    let rows = text::rows(include_str!("data/pypy.tsv"));
    rows.map(|row| (row[0].as_bytes(), versions(&row[1..]))).collect()
});

/// The releases of PyPy 7.3 for one version of Python.
#[derive(Clone, Copy)]
pub struct Pypy {
    measured: Option<Release>,
}

impl Pypy {
    /// Reads an ABI tag such as `pypy39_pp73`. Nothing is known of other series.
    pub fn named(name: &str) -> Option<Pypy> {
        let python = Cpython::from_compact(name.strip_prefix("pypy")?.strip_suffix("_pp73")?)?;
        let is_measured =
            |version: &Release| PYPY_EXPORTS.values().any(|versions| versions.contains(version));
        Some(Pypy { measured: Some(python.version).filter(is_measured) })
    }

    pub fn is_measured(self) -> bool {
        self.measured.is_some()
    }

    /// One that was not measured is taken to have any name that a measured one has.
    pub fn exports(self, name: &[u8]) -> bool {
        let Some(versions) = PYPY_EXPORTS.get(name) else { return false };
        self.measured.is_none_or(|version| versions.contains(&version))
    }
}
