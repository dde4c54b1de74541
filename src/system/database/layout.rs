//! The byte layout of the symbol index, shared by the build script and the program.
//!
//! An open-addressed table of slots leads from a name to a run of records, sorted by history.
//! A *history* is one library on one architecture, in all its editions.

/// In place of an index into the table of versions.
pub const NO_VERSION: u16 = u16::MAX;

/// One name.
#[derive(Clone, Copy)]
pub struct Slot {
    pub hash: u32,
    pub name_start: u32,
    pub first_record: u32,
    pub name_length: u16,
    pub record_count: u16,
}

/// One definition of a name, in those editions of one library whose bits are set.
#[derive(Clone, Copy)]
pub struct Record {
    pub editions: u64,
    pub history: u16,
    pub version: u16,
    pub hidden: bool,
}

/// Where probing starts, in a table whose size is a power of two.
pub fn first_slot(hash: u32, slot_count: usize) -> usize {
    // Similar names have neighbouring GNU hashes; multiplying spreads them out.
    (hash.wrapping_mul(0x9E37_79B1) >> (32 - slot_count.trailing_zeros())) as usize
}

impl Slot {
    pub const SIZE: usize = 16;

    pub fn is_empty(self) -> bool {
        self.record_count == 0
    }

    pub fn from_bytes(bytes: &[u8; Slot::SIZE]) -> Slot {
        let bits = u128::from_le_bytes(*bytes);
        Slot {
            hash: bits as u32,
            name_start: (bits >> 32) as u32,
            first_record: (bits >> 64) as u32,
            name_length: (bits >> 96) as u16,
            record_count: (bits >> 112) as u16,
        }
    }

    pub fn to_bytes(self) -> [u8; Slot::SIZE] {
        let bits = u128::from(self.hash)
            | u128::from(self.name_start) << 32
            | u128::from(self.first_record) << 64
            | u128::from(self.name_length) << 96
            | u128::from(self.record_count) << 112;
        bits.to_le_bytes()
    }
}

impl Record {
    pub const SIZE: usize = 16;

    pub fn from_bytes(bytes: &[u8; Record::SIZE]) -> Record {
        let bits = u128::from_le_bytes(*bytes);
        Record {
            editions: bits as u64,
            history: (bits >> 64) as u16,
            version: (bits >> 80) as u16,
            hidden: bits >> 96 != 0,
        }
    }

    pub fn to_bytes(self) -> [u8; Record::SIZE] {
        let bits = u128::from(self.editions)
            | u128::from(self.history) << 64
            | u128::from(self.version) << 80
            | u128::from(self.hidden) << 96;
        bits.to_le_bytes()
    }
}
