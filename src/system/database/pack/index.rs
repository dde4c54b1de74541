//! Builds the hash table from symbol names to their definitions.

use std::collections::HashMap;

use zerocopy::IntoBytes;

use crate::exports::Exports;
use crate::layout::{Record, Slot, first_slot};
use crate::narrow;

pub fn write(exports: &Exports) {
    // At most half full, so that a miss ends after a probe or two.
    let mut slots = vec![Slot::default(); (exports.names.len() * 2).next_power_of_two()];
    let mut records = Vec::<Record>::new();
    let mut names = String::new();
    // Names that have the same definitions share their records.
    let mut shared = HashMap::new();

    for (name, groups) in &exports.names {
        let run = shared.entry(groups).or_insert_with(|| {
            let start = records.len();
            records.extend(groups.iter().flat_map(|&group| &exports.groups[group]));
            records[start..].sort_by_key(|record| record.history);
            start..records.len()
        });
        let hash = gnu_hash(name);
        let mut at = first_slot(hash, slots.len());
        while !slots[at].is_empty() {
            at = (at + 1) % slots.len();
        }
        slots[at] = Slot {
            hash: hash.into(),
            name_start: narrow::<u32>(names.len()).into(),
            name_length: narrow::<u16>(name.len()).into(),
            first_record: narrow::<u32>(run.start).into(),
            record_count: narrow::<u16>(run.len()).into(),
        };
        names.push_str(name);
    }
    crate::write("slots.bin", slots.as_bytes());
    crate::write("records.bin", records.as_bytes());
    crate::write("names.bin", names.as_bytes());
}

fn gnu_hash(name: &str) -> u32 {
    name.bytes().fold(5381u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte.into()))
}
