//! What real systems export: policies, distributions, their libraries, and CPython.
//!
//! The facts are text in `data/`, which `tools/database` reads from real binaries and the build
//! script packs. docs/development.md describes both.

mod index;
mod layout;
mod library;
mod origin;
pub mod python;
mod system;
mod tables;
mod version;

#[cfg(test)]
mod tests;

pub use index::{has_name, symbol_names};
pub use library::{Library, Provenance};
pub use origin::{Origin, origins};
pub use system::{System, distribution_names, distributions, floor, newest, policies};
pub use version::version_release;
