//! The problems that read the same on every system.

pub mod contents;
pub mod coverage;
pub mod environment;
pub mod files;
pub mod imports;
pub mod installing;
pub mod libraries;
pub mod logged;
pub mod modules;
pub mod needs;
pub mod packaging;
pub mod python;
pub mod release;
pub mod symbols;
pub mod unverified;
