//! A PE file by the addresses that it has once mapped, read a page at a time.
//!
//! The tables point at each other freely, and the section that holds them can be most of a large
//! file, which the readers of goblin and `object` would need whole. Instead, a stream is asked to
//! keep the surroundings of each table, where linkers put what it points to.

use std::collections::hash_map::Entry;
use std::ops::Range;

use object::{LittleEndian as LE, Pod, pe};
use rustc_hash::FxHashMap;

use super::header::Headers;
use crate::binary::contents::Layout;
use crate::binary::source::{Allowance, Source, joined, records, span};
use crate::error::{Cause, damaged};
use crate::platform::Arch;

const PAGE_BYTES: u64 = 16 << 10;
/// How far the surroundings of a table reach to either side.
const NEAR_BYTES: u64 = 12 << 20;
/// Each further place may cost a stream another pass. Real files have at most three or four.
const MOST_PLACES: usize = 12;
/// More than the loader of Windows XP took, and than any linker writes.
const MOST_SCANNED_SECTIONS: usize = 96;
/// Microsoft's compiler cuts names at 4,096 bytes; others do not.
const LONGEST_NAME: usize = 1 << 16;

const TABLES: [usize; 4] = [
    pe::IMAGE_DIRECTORY_ENTRY_EXPORT,
    pe::IMAGE_DIRECTORY_ENTRY_IMPORT,
    pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT,
    pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR,
];

struct Section {
    address: u64,
    /// What it has beyond its bytes in the file is zero.
    size: u64,
    in_file: Range<u64>,
    is_code: bool,
}

pub(super) struct Image<'a> {
    source: &'a mut dyn Source,
    /// Sorted by address.
    sections: Vec<Section>,
    /// The ranges of the file that a stream keeps.
    places: Vec<Range<u64>>,
    places_added: usize,
    pages: FxHashMap<u64, Vec<u8>>,
    pub allowance: Allowance,
}

impl<'a> Image<'a> {
    pub fn new(source: &'a mut dyn Source, headers: &Headers<'_>) -> Result<Image<'a>, Cause> {
        let size = source.size().min(headers.optional.windows_fields.size_of_headers.into());
        let mut sections = vec![Section { address: 0, size, in_file: 0..size, is_code: false }];
        for section in headers.sections {
            let stored = u64::from(section.size_of_raw_data.get(LE));
            let size = match section.virtual_size.get(LE) {
                0 => stored,
                size => size.into(),
            };
            let in_file = match u64::from(section.pointer_to_raw_data.get(LE)) {
                offset if offset == 0 || stored == 0 => 0..0,
                offset => span(source, "a section", offset, stored.min(size))?,
            };
            let address = section.virtual_address.get(LE).into();
            let is_code = section.characteristics.get(LE).contains(pe::IMAGE_SCN_MEM_EXECUTE);
            sections.push(Section { address, size, in_file, is_code });
        }
        sections.sort_by_key(|section| section.address);
        let refusal = "its tables are larger than any linker writes";
        let allowance = Allowance::new(source.size().saturating_mul(4), refusal);
        let (places, pages) = (Vec::new(), FxHashMap::default());
        let mut image = Image { source, sections, places, places_added: 0, pages, allowance };
        for table in TABLES.into_iter().filter_map(|index| headers.table(index)) {
            if let Some((rest, _)) = image.locate(table.virtual_address.into()) {
                image.add_place(rest.start)?;
            }
        }
        Ok(image)
    }

    /// Tells the source where the code lies.
    pub fn lay_out(&mut self, arch: Option<Arch>) -> Layout {
        let mut layout = Layout { arch, ..Layout::default() };
        for section in self.sections.iter().take(MOST_SCANNED_SECTIONS) {
            if section.is_code {
                layout.code.push((section.in_file.clone(), section.address));
            } else {
                layout.constants.push(section.in_file.clone());
            }
        }
        self.source.lay_out(&layout);
        layout
    }

    /// From an address to the end of its section: the range of the file, and the zeros after that.
    fn locate(&self, address: u64) -> Option<(Range<u64>, u64)> {
        let after = self.sections.partition_point(|section| section.address <= address);
        let section = &self.sections[after.checked_sub(1)?];
        let within = address - section.address;
        let left = section.size.checked_sub(within).filter(|&left| left > 0)?;
        let rest = section.in_file.end.min(section.in_file.start + within)..section.in_file.end;
        Some((rest.clone(), left - (rest.end - rest.start)))
    }

    fn add_place(&mut self, offset: u64) -> Result<(), Cause> {
        self.places_added += 1;
        if self.places_added > MOST_PLACES {
            let text = format!("its tables are spread over more than {MOST_PLACES} distant places");
            return Err(Cause::OverLimit(text));
        }
        let page = offset - offset % PAGE_BYTES;
        self.places.push(page.saturating_sub(NEAR_BYTES)..page + NEAR_BYTES);
        self.places = joined(std::mem::take(&mut self.places));
        self.source.keep(self.places.clone());
        Ok(())
    }

    /// Some of the bytes from an address on; at least one.
    fn chunk(&mut self, what: &str, address: u64) -> Result<&[u8], Cause> {
        let Some((rest, zeros)) = self.locate(address) else {
            return damaged(format!("{what} (address {address:#x}) lies outside its sections"));
        };
        if rest.is_empty() {
            return Ok(&[0; 64][..zeros.min(64) as usize]);
        }
        if !self.places.iter().any(|place| place.contains(&rest.start)) {
            self.add_place(rest.start)?;
        }
        let start = rest.start - rest.start % PAGE_BYTES;
        let page = match self.pages.entry(start) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.source.read(start..self.source.size().min(start + PAGE_BYTES))?)
            }
        };
        Ok(&page[(rest.start - start) as usize..(rest.end - start).min(PAGE_BYTES) as usize])
    }

    fn bytes(&mut self, what: &str, address: u64, length: u64) -> Result<Vec<u8>, Cause> {
        self.allowance.spend(length)?;
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < length {
            let chunk = self.chunk(what, address + bytes.len() as u64)?;
            bytes.extend_from_slice(&chunk[..chunk.len().min(length as usize - bytes.len())]);
        }
        Ok(bytes)
    }

    /// A few bytes that point to nothing, so their surroundings need not be kept.
    pub fn peek(&mut self, address: u32, length: usize) -> Option<Vec<u8>> {
        let (rest, _) = self.locate(address.into())?;
        let end = rest.start + length as u64;
        if end > rest.end { None } else { self.source.read(rest.start..end).ok() }
    }

    /// One record of the table at an address.
    pub fn record<T: Pod>(&mut self, what: &str, table: u32, index: u64) -> Result<T, Cause> {
        let size = size_of::<T>() as u64;
        Ok(records(&self.bytes(what, u64::from(table) + index * size, size)?)[0])
    }

    pub fn table<T: Pod>(&mut self, what: &str, address: u32, count: u32) -> Result<Vec<T>, Cause> {
        let length = u64::from(count) * size_of::<T>() as u64;
        if length > self.source.size() {
            return damaged(format!("{what} claims {count} entries, more than the file holds"));
        }
        Ok(records(&self.bytes(what, address.into(), length)?).to_vec())
    }

    pub fn name(&mut self, address: u64) -> Result<Vec<u8>, Cause> {
        let mut name = Vec::new();
        loop {
            let chunk = self.chunk("a name", address + name.len() as u64)?;
            let end = memchr::memchr(0, chunk);
            name.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            if name.len() > LONGEST_NAME {
                return damaged(format!("a name (address {address:#x}) has no end"));
            }
            if end.is_some() {
                self.allowance.spend(name.len() as u64)?;
                return Ok(name);
            }
        }
    }
}
