//! Facts about the ecosystem, as tables: who ships which library, and what no wheel may bundle.

pub mod system_packages;

use crate::text;

const SUPPLIERS: &str = include_str!("suppliers.tsv");
const PLUGGABLE: &str = include_str!("pluggable.tsv");
const DRIVERS: &str = include_str!("drivers.tsv");

pub fn is_driver(soname: &str) -> bool {
    text::rows(DRIVERS).any(|row| soname.starts_with(row[0]))
}

/// Whether the symbol belongs to a runtime of which the final program picks an implementation.
pub fn is_pluggable(symbol: &str) -> bool {
    text::rows(PLUGGABLE).any(|row| symbol.starts_with(row[0]))
}

/// Parts of the names of the Python packages that are known to ship a library.
pub fn suppliers(soname: &str) -> Vec<&'static str> {
    let row = text::rows(SUPPLIERS).find(|row| soname.starts_with(row[0]));
    row.map_or(Vec::new(), |row| row[1..].to_vec())
}

/// Whether a requirement is known to ship libraries that others use.
pub fn is_supplier(requirement: &str) -> bool {
    text::rows(SUPPLIERS).any(|row| row[1..].iter().any(|mark| requirement.starts_with(mark)))
}

pub fn usual_supplier(soname: &str) -> Option<&'static str> {
    suppliers(soname).first().map(|name| name.trim_end_matches('-'))
}
