//! The rules that hold on every system.

pub(super) mod conflicts;
pub(super) mod contents;
pub mod damage;
pub mod environment;
pub(super) mod faults;
pub(super) mod installing;
pub mod libraries;
pub(super) mod other_builds;
pub(super) mod packaging;
pub mod release;
pub mod requirements;
mod symbols;
pub(super) mod tags;
pub mod targets;
pub(super) mod versions;
pub(super) mod whole;
