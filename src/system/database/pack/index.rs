//! Builds the hash table from symbol names to their definitions.

use std::collections::HashMap;

use crate::exports::Exports;
use crate::layout::{Record, Slot, first_slot};

pub struct Index {
    pub slots: Vec<u8>,
    pub records: Vec<u8>,
    pub names: Vec<u8>,
}

pub fn pack(exports: &Exports) -> Index {
    // At most half full, so that a miss ends after a probe or two.
    let count = (exports.names.len() * 2).next_power_of_two();
    let mut slots = vec![0; count * Slot::SIZE];
    let (mut records, mut names) = (Vec::new(), Vec::new());
    let mut shared: HashMap<&[usize], (u32, u16)> = HashMap::new();

    for (name, groups) in &exports.names {
        let (first_record, record_count) =
            *shared.entry(groups).or_insert_with(|| append_records(exports, groups, &mut records));
        let slot = Slot {
            hash: gnu_hash(name),
            name_start: narrow(names.len()),
            name_length: narrow(name.len()),
            first_record,
            record_count,
        };
        names.extend_from_slice(name.as_bytes());
        insert(slots.as_chunks_mut().0, slot);
    }
    Index { slots, records, names }
}

fn append_records(exports: &Exports, groups: &[usize], packed: &mut Vec<u8>) -> (u32, u16) {
    let mut records: Vec<&Record> = groups.iter().flat_map(|&at| &exports.groups[at]).collect();
    records.sort_by_key(|record| record.history);
    let first = narrow(packed.len() / Record::SIZE);
    for record in &records {
        packed.extend_from_slice(&record.to_bytes());
    }
    (first, narrow(records.len()))
}

fn insert(slots: &mut [[u8; Slot::SIZE]], slot: Slot) {
    let mut at = first_slot(slot.hash, slots.len());
    while !Slot::from_bytes(&slots[at]).is_empty() {
        at = (at + 1) % slots.len();
    }
    slots[at] = slot.to_bytes();
}

fn gnu_hash(name: &str) -> u32 {
    name.bytes().fold(5381u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte.into()))
}

fn narrow<T: TryFrom<usize>>(value: usize) -> T {
    T::try_from(value).unwrap_or_else(|_| panic!("{value} outgrew its field of the index"))
}
