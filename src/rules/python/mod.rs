//! The rules about Python itself: its extensions, its symbols, its builds, and what its code does.

pub mod extensions;
pub(super) mod implementations;
pub mod imports;
pub mod layout;
pub(super) mod numpy;
pub mod opened;
pub(super) mod symbols;
