//! Finds a symbol's records in the packed hash table.

use super::layout::{Record, Slot, first_slot};
use super::tables::HISTORIES;

type PackedRecord = [u8; Record::SIZE];

static SLOTS: &[[u8; Slot::SIZE]] =
    include_bytes!(concat!(env!("OUT_DIR"), "/slots.bin")).as_chunks().0;
static RECORDS: &[PackedRecord] =
    include_bytes!(concat!(env!("OUT_DIR"), "/records.bin")).as_chunks().0;
static NAMES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/names.bin"));

/// Every definition of a name, in any library on any architecture.
pub fn records(name: &[u8], gnu_hash: u32) -> impl Iterator<Item = Record> + use<> {
    find(name, gnu_hash).iter().map(Record::from_bytes)
}

pub fn has_name(name: &[u8], gnu_hash: u32) -> bool {
    !find(name, gnu_hash).is_empty()
}

/// The definitions of a name in any edition of one library.
pub fn records_in(
    history: u16,
    name: &[u8],
    gnu_hash: u32,
) -> impl Iterator<Item = Record> + use<> {
    let all = find(name, gnu_hash);
    let start = all.partition_point(|record| Record::from_bytes(record).history < history);
    all[start..].iter().map(Record::from_bytes).take_while(move |record| record.history == history)
}

/// Every name on Linux, in no useful order.
pub fn symbol_names() -> impl Iterator<Item = &'static str> {
    // Linux's histories come first, so a name's first record tells.
    let is_on_linux = |slot: &Slot| {
        let first = Record::from_bytes(&RECORDS[slot.first_record as usize]);
        HISTORIES[usize::from(first.history)].package.is_of_linux()
    };
    let slots = SLOTS.iter().map(Slot::from_bytes).filter(|slot| !slot.is_empty());
    slots.filter(is_on_linux).filter_map(|slot| std::str::from_utf8(name_of(slot)).ok())
}

fn find(name: &[u8], hash: u32) -> &'static [PackedRecord] {
    let mut at = first_slot(hash, SLOTS.len());
    loop {
        // The table is never full, so an empty slot ends every miss.
        let slot = Slot::from_bytes(&SLOTS[at]);
        if slot.is_empty() {
            return &[];
        }
        if slot.hash == hash && name_of(slot) == name {
            return &RECORDS[slot.first_record as usize..][..slot.record_count.into()];
        }
        at = (at + 1) & (SLOTS.len() - 1);
    }
}

fn name_of(slot: Slot) -> &'static [u8] {
    &NAMES[slot.name_start as usize..][..slot.name_length.into()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::gnu_hash;

    #[test]
    fn every_name_is_found_by_the_programs_own_hash() {
        let slots: Vec<Slot> =
            SLOTS.iter().map(Slot::from_bytes).filter(|slot| !slot.is_empty()).collect();
        assert!(slots.len() > 20_000 && slots.len() * 2 <= SLOTS.len());
        for slot in slots {
            let name = name_of(slot);
            assert_eq!(find(name, gnu_hash(name)).len(), usize::from(slot.record_count));
        }
    }

    #[test]
    fn an_equal_hash_is_not_a_match() {
        assert_eq!(gnu_hash(b"frfD"), gnu_hash(b"free"));
        assert!(find(b"frfD", gnu_hash(b"free")).is_empty());
    }
}
