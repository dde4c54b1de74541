//! What each CPython exports, and what its stable ABI promises.

use super::Library;
use super::tables::{PYTHONS, STABLE_ABI};
use crate::platform::{Cpython, Release};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Presence {
    Always,
    /// Only some patch releases, builds or architectures of that version export it.
    SomeReleases,
    Never,
}

/// The versions whose exports are known, oldest first.
pub fn known() -> Vec<Cpython> {
    PYTHONS.iter().map(|&(python, _)| python).collect()
}

/// Whether an interpreter exports one of Python's own names. `gnu_hash` is the hash of `name`.
///
/// A version that is not [`known`] may have any name that a known one has.
pub fn presence(python: Cpython, name: &[u8], gnu_hash: u32) -> Presence {
    let definition = |row| Library(row).definitions(name, gnu_hash).next();
    match PYTHONS.iter().find(|&&(known, _)| known == python) {
        Some(&(_, row)) => match definition(row) {
            Some(found) if found.version == Some("always") => Presence::Always,
            Some(_) => Presence::SomeReleases,
            None => Presence::Never,
        },
        None if PYTHONS.iter().any(|&(_, row)| definition(row).is_some()) => Presence::SomeReleases,
        None => Presence::Never,
    }
}

/// The version in which a function or variable joined the stable ABI.
pub fn stable_abi_since(name: &str) -> Option<Release> {
    let at = STABLE_ABI.binary_search_by_key(&name, |&(member, _)| member).ok()?;
    Some(STABLE_ABI[at].1)
}
