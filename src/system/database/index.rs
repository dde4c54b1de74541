//! Finds a symbol's records in the packed hash table.

use zerocopy::FromBytes;

use super::layout::{Record, Slot, first_slot};
use crate::platform::OsKind;

static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/slots.bin"));
static RECORDS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/records.bin"));
static NAMES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/names.bin"));

/// Every definition of a name, in any library on any architecture, sorted by history.
pub fn records(name: &[u8], gnu_hash: u32) -> &'static [Record] {
    let slots = slots();
    let mut at = first_slot(gnu_hash, slots.len());
    // The table is never full, so an empty slot ends every miss.
    while !slots[at].is_empty() {
        if slots[at].hash == gnu_hash && name_of(&slots[at]) == name {
            return records_of(&slots[at]);
        }
        at = (at + 1) & (slots.len() - 1);
    }
    &[]
}

pub fn has_name(name: &[u8], gnu_hash: u32) -> bool {
    !records(name, gnu_hash).is_empty()
}

/// Every name on Linux, in no useful order.
pub fn symbol_names() -> impl Iterator<Item = &'static str> {
    // Linux's histories come first, so a name's first record tells.
    let is_on_linux = |slot: &&Slot| {
        records_of(slot).first().is_some_and(|first| first.library().os == OsKind::Linux)
    };
    slots().iter().filter(is_on_linux).filter_map(|slot| str::from_utf8(name_of(slot)).ok())
}

fn slots() -> &'static [Slot] {
    FromBytes::ref_from_bytes(SLOTS).expect("the build script writes whole slots")
}

fn records_of(slot: &Slot) -> &'static [Record] {
    let all = <[Record]>::ref_from_bytes(RECORDS).expect("the build script writes whole records");
    &all[slot.first_record.get() as usize..][..slot.record_count.into()]
}

fn name_of(slot: &Slot) -> &'static [u8] {
    &NAMES[slot.name_start.get() as usize..][..slot.name_length.into()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::gnu_hash;

    #[test]
    fn every_name_is_found_by_the_programs_own_hash() {
        let taken: Vec<&Slot> = slots().iter().filter(|slot| !slot.is_empty()).collect();
        assert!(taken.len() > 20_000 && taken.len() * 2 <= slots().len());
        for slot in taken {
            let name = name_of(slot);
            assert_eq!(records(name, gnu_hash(name)).len(), usize::from(slot.record_count));
        }
    }

    #[test]
    fn an_equal_hash_is_not_a_match() {
        assert_eq!(gnu_hash(b"frfD"), gnu_hash(b"free"));
        assert!(records(b"frfD", gnu_hash(b"free")).is_empty());
    }
}
