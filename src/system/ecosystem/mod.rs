//! Facts about the ecosystem, as tables: who ships which library, and what no wheel may bundle.

pub mod system_packages;

use crate::system::windows::is_dll_name;
use crate::text;

const SUPPLIERS: &str = include_str!("suppliers.tsv");
const PLUGGABLE: &str = include_str!("pluggable.tsv");
const DRIVERS: &str = include_str!("drivers.tsv");
const DLL_SUPPLIERS: &str = include_str!("dll_suppliers.tsv");
const DLL_DRIVERS: &str = include_str!("dll_drivers.tsv");

/// The row that a name begins with. DLLs have tables of their own, and their names no case.
fn row(name: &str, table: &'static str, for_dlls: &'static str) -> Option<Vec<&'static str>> {
    match is_dll_name(name) {
        true => text::rows(for_dlls).find(|row| name.to_ascii_lowercase().starts_with(row[0])),
        false => text::rows(table).find(|row| name.starts_with(row[0])),
    }
}

pub fn is_driver(soname: &str) -> bool {
    row(soname, DRIVERS, DLL_DRIVERS).is_some()
}

/// Whether the symbol belongs to a runtime of which the final program picks an implementation.
pub fn is_pluggable(symbol: &str) -> bool {
    text::rows(PLUGGABLE).any(|row| symbol.starts_with(row[0]))
}

/// Parts of the names of the Python packages that are known to ship a library.
pub fn suppliers(soname: &str) -> Vec<&'static str> {
    row(soname, SUPPLIERS, DLL_SUPPLIERS).map_or(Vec::new(), |row| row[1..].to_vec())
}

/// Whether a requirement is known to ship libraries that others use.
pub fn is_supplier(requirement: &str) -> bool {
    text::rows(SUPPLIERS).any(|row| row[1..].iter().any(|mark| requirement.starts_with(mark)))
}

pub fn usual_supplier(soname: &str) -> Option<&'static str> {
    suppliers(soname).first().map(|name| name.trim_end_matches('-'))
}
