//! Which system libraries export a symbol, and since when.

use super::layout::Record;
use super::tables::{Package, version_name};
use super::version::glibc_release;
use super::{index, version_release};
use crate::platform::{Arch, Libc, OsKind, Release, gnu_hash};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub library: &'static str,
    pub libc: Libc,
    /// The version that the symbol had when the library first exported it.
    pub version: Option<&'static str>,
    /// Such as `glibc 2.38` or `GCC 5`; `None` for an unversioned symbol that was always there.
    pub since: Option<String>,
}

/// Each library that exports a symbol on any known system: glibc's systems, then musl's, and
/// within those the library that had it first.
pub fn origins(arch: Arch, symbol: &str) -> Vec<Origin> {
    let name = symbol.as_bytes();
    let mut records = index::records(name, gnu_hash(name)).to_vec();
    records.retain(|record| {
        let library = record.library();
        library.os == OsKind::Linux
            && library.package != Package::Python
            && library.arch.is_none_or(|own| own == arch)
    });
    records.sort_by_key(|record| (record.history, first_edition(record), record.hidden));
    records.dedup_by_key(|record| record.history);
    records.sort_by_key(|record| (libc(record), first_edition(record)));
    records.iter().map(origin).collect()
}

fn origin(record: &Record) -> Origin {
    let version = version_name(record.version.get());
    let since = match (record.library().package, version, arrival(record)) {
        (Package::Musl, None, Some(release)) => Some(format!("musl {release}")),
        // A symbol that moves to another library may keep its old version.
        (Package::Glibc, Some(version), Some(release))
            if glibc_release(version) < Some(release) =>
        {
            Some(format!("glibc {release}"))
        }
        _ => version.and_then(version_release),
    };
    Origin { library: record.library().soname, libc: libc(record), version, since }
}

/// The first release with this definition, unless that is the oldest known. Editions with a
/// letter are no releases: they hold a distribution's backports.
fn arrival(record: &Record) -> Option<Release> {
    match first_edition(record) {
        0 => None,
        first => record.library().editions.iter().skip(first).copied().find_map(Release::parse),
    }
}

fn first_edition(record: &Record) -> usize {
    record.editions.get().trailing_zeros() as usize
}

fn libc(record: &Record) -> Libc {
    if record.library().package == Package::Musl { Libc::Musl } else { Libc::Glibc }
}
