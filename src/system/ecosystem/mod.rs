//! Facts about the ecosystem, as tables: who ships which library, and what no wheel may bundle.

pub mod system_packages;

use std::sync::LazyLock;

use globset::{Glob, GlobSet};

use crate::text::{self, Table, is_dll_name};

static SUPPLIERS: Table = Table::new(|| text::rows(include_str!("suppliers.tsv")).collect());
static PLUGGABLE: Table = Table::new(|| text::rows(include_str!("pluggable.tsv")).collect());
static TWINS: Table = Table::new(|| text::rows(include_str!("twins.tsv")).collect());
static DRIVERS: Table = Table::new(|| text::rows(include_str!("drivers.tsv")).collect());
static DLL_SUPPLIERS: Table =
    Table::new(|| text::rows(include_str!("dll_suppliers.tsv")).collect());
static DLL_DRIVERS: Table = Table::new(|| text::rows(include_str!("dll_drivers.tsv")).collect());

/// A well-known library, which the names of its symbols give away.
pub struct Family {
    pub name: &'static str,
    /// The option or the compiler that links it on Linux.
    pub link_with: &'static str,
    pub soname: &'static str,
    symbols: GlobSet,
}

static FAMILIES: LazyLock<Vec<Family>> = LazyLock::new(|| {
    let glob = |pattern: &&str| Glob::new(pattern).ok();
    let family = |row: Vec<&'static str>| {
        let symbols = GlobSet::new(row[3..].iter().filter_map(glob)).unwrap_or_default();
        Family { name: row[0], link_with: row[1], soname: row[2], symbols }
    };
    text::rows(include_str!("families.tsv")).map(family).collect()
});

pub fn family(symbol: &str) -> Option<&'static Family> {
    FAMILIES.iter().find(|family| family.symbols.is_match(symbol))
}

/// The row that a name begins with. DLLs have tables of their own, and their names no case.
fn row<'t>(name: &str, table: &'t Table, for_dlls: &'t Table) -> Option<&'t Vec<&'static str>> {
    if is_dll_name(name) {
        let name = name.to_ascii_lowercase();
        return for_dlls.iter().find(|row| name.starts_with(row[0]));
    }
    table.iter().find(|row| name.starts_with(row[0]))
}

pub fn is_driver(soname: &str) -> bool {
    row(soname, &DRIVERS, &DLL_DRIVERS).is_some()
}

/// Whether the symbol belongs to a runtime of which the final program picks an implementation.
pub fn is_pluggable(symbol: &str) -> bool {
    PLUGGABLE.iter().any(|row| symbol.starts_with(row[0]))
}

/// Parts of the names of the Python packages that are known to ship a library.
pub fn suppliers(soname: &str) -> Vec<&'static str> {
    row(soname, &SUPPLIERS, &DLL_SUPPLIERS).map_or(Vec::new(), |row| row[1..].to_vec())
}

/// Whether a requirement's extensions are known to export a name that does not mention it. Those of
/// NumPy 1.23 and 1.24 for macOS export the functions of its static libraries, npymath and npyrandom.
pub fn may_export(requirement: &str, symbol: &[u8]) -> bool {
    requirement == "numpy" && (symbol.starts_with(b"npy_") || symbol.starts_with(b"random_"))
}

/// Whether a requirement is known to ship libraries that others use.
pub fn is_supplier(requirement: &str) -> bool {
    SUPPLIERS.iter().any(|row| row[1..].iter().any(|mark| requirement.starts_with(mark)))
}

pub fn usual_supplier(soname: &str) -> Option<&'static str> {
    suppliers(soname).first().map(|name| name.trim_end_matches('-'))
}

/// What to install in place of a package, by its normalised name, to be spared these libraries.
pub fn twin(package: &str, sonames: &[&str]) -> Option<String> {
    let row = TWINS.iter().find(|row| row[0] == package)?;
    let is_spared = |soname: &&str| row[2..].iter().any(|start| soname.starts_with(start));
    sonames.iter().all(is_spared).then(|| row[1].replace(' ', " and "))
}
