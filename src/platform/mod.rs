//! Architectures, release numbers, tags and wheel file names, and what installs where.

mod arch;
mod constraint;
mod embedded;
mod label;
mod marker;
mod marker_text;
mod os;
mod python;
mod refuser;
mod release;
mod requirement;
mod tag;
mod wheel_name;

pub use arch::{Arch, InstructionSet, Libc};
pub use constraint::{Constraint, LATEST_PATCH, full_version, is_safe_to_parse, parse_version};
pub use embedded::Embedded;
pub use label::{PlatformLabel, PythonLabel};
pub use marker::{Marker, MarkerValues, Part, Selection};
pub use os::{Os, OsKind, macos_formats, macos_slices};
pub use python::{Cpython, PythonTag};
pub use refuser::Refuser;
pub use release::Release;
pub use requirement::{Requirement, RequiresDist, parse_name, required_name, split_marker};
pub use tag::{LEGACY_NAMES, Platform, PlatformTag};
pub use wheel_name::{Tags, WheelName, normalize_name};

/// The hash of `DT_GNU_HASH`. Files and the database share it, so a name is hashed once.
pub fn gnu_hash(name: &[u8]) -> u32 {
    name.iter().fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(u32::from(byte)))
}
