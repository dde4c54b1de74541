//! The byte layout of the symbol index, shared by the build script and the program.
//!
//! An open-addressed table of slots leads from a name to a run of records, sorted by history.
//! A *history* is one library on one architecture, in all its editions.

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// In place of an index into the table of versions.
pub const NO_VERSION: u16 = u16::MAX;

/// One name.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Slot {
    pub hash: U32,
    pub name_start: U32,
    pub first_record: U32,
    pub name_length: U16,
    pub record_count: U16,
}

/// One definition of a name, in those editions of one library whose bits are set.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Record {
    pub editions: U64,
    pub history: U16,
    pub version: U16,
    /// 1 if the version is not the default one, and else 0.
    pub hidden: u8,
}

/// Where probing starts, in a table whose size is a power of two.
pub fn first_slot(hash: u32, slot_count: usize) -> usize {
    // Similar names have neighbouring GNU hashes; multiplying spreads them out.
    (hash.wrapping_mul(0x9E37_79B1) >> (32 - slot_count.trailing_zeros())) as usize
}

impl Slot {
    pub fn is_empty(&self) -> bool {
        self.record_count == 0
    }
}
