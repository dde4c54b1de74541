//! Program headers: what is mapped where, and what is worth keeping from a stream.

use std::ops::Range;

use object::read::elf::{FileHeader, NoteIterator, ProgramHeader};
use object::{Endianness, elf};

use crate::binary::Source;
use crate::binary::contents::Layout;
use crate::binary::source::span;
use crate::error::{Cause, damaged};
use crate::platform::Arch;

/// Tables past this much of the head are cheaper to inflate again than to keep on a guess.
const MOST_HEAD_BYTES: u64 = 16 << 20;
/// Tables at the far end cost a whole second pass, so more is kept for them.
const MOST_TAIL_BYTES: u64 = 48 << 20;

/// Real files have two or three segments that are not writable.
const MOST_SCANNED_SEGMENTS: usize = 16;

/// Linux refuses to map more than the machine has.
const MOST_MEMORY_BYTES: u64 = 64 << 30;

const PAGE: u64 = 4096;

/// One program header, whatever its class and byte order.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub kind: elf::ProgramType,
    pub offset: u64,
    pub address: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub align: u64,
    pub writable: bool,
    pub executable: bool,
}

impl Entry {
    /// What turns an address into a file offset.
    fn shift(&self) -> u64 {
        self.offset.wrapping_sub(self.address)
    }

    fn addresses(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.file_size)
    }

    /// In whole pages, with `.bss`.
    pub fn memory(&self) -> Range<u64> {
        let end = self.address.saturating_add(self.memory_size.max(self.file_size));
        self.address - self.address % PAGE..end.checked_next_multiple_of(PAGE).unwrap_or(end)
    }

    /// The rest of the last page is the file's too, unless it is cleared for `.bss`.
    fn pages(&self) -> Range<u64> {
        let Range { start, end } = self.addresses();
        let last =
            end.checked_next_multiple_of(PAGE).filter(|_| self.memory_size <= self.file_size);
        start - start % PAGE..last.unwrap_or(end)
    }
}

pub(super) struct Segments {
    entries: Vec<Entry>,
    file_size: u64,
}

impl Segments {
    pub fn new<P: ProgramHeader>(headers: &[P], endian: P::Endian, file_size: u64) -> Segments {
        let entry = |header: &P| Entry {
            kind: header.p_type(endian),
            offset: header.p_offset(endian).into(),
            address: header.p_vaddr(endian).into(),
            file_size: header.p_filesz(endian).into(),
            memory_size: header.p_memsz(endian).into(),
            align: header.p_align(endian).into(),
            writable: header.p_flags(endian).0 & elf::PF_W.0 != 0,
            executable: header.p_flags(endian).0 & elf::PF_X.0 != 0,
        };
        Segments { entries: headers.iter().map(entry).collect(), file_size }
    }

    pub fn of(&self, kind: elf::ProgramType) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.kind == kind)
    }

    /// Where a kind occurs twice, the loader keeps the last.
    pub fn last(&self, kind: elf::ProgramType) -> Option<&Entry> {
        self.of(kind).next_back()
    }

    /// glibc reserves the addresses from the first loadable segment to the end of the last.
    pub fn fault(&self) -> Option<&'static str> {
        let reserved =
            self.of(elf::PT_LOAD).next()?.memory().start..self.last(elf::PT_LOAD)?.memory().end;
        let mut placed = self.of(elf::PT_LOAD).chain(self.last(elf::PT_GNU_RELRO));
        // Only whole pages are protected after relocation.
        let is_outside = |entry: &Entry| {
            let end = entry.address.saturating_add(entry.memory_size);
            entry.memory_size > 0
                && (entry.address < reserved.start || end - end % PAGE > reserved.end)
        };
        if placed.any(is_outside) {
            Some("a segment lies outside the addresses that the file is given")
        } else if self.of(elf::PT_LOAD).any(|load| load.memory_size > MOST_MEMORY_BYTES) {
            Some("a segment asks for over 64 GiB of memory")
        } else {
            None
        }
    }

    pub fn check_inside(&self, source: &dyn Source) -> Result<(), Cause> {
        for load in self.of(elf::PT_LOAD).filter(|load| load.file_size > 0) {
            span(source, "it is cut short: a loadable segment", load.offset, load.file_size)?;
        }
        Ok(())
    }

    /// The file's bytes from an address on, as far as they are mapped without a break. Whole
    /// pages are mapped, and patchelf leaves tables beyond a segment's end or across two.
    pub fn bytes_at(&self, what: &str, address: u64) -> Result<Range<u64>, Cause> {
        let holds = |range: Range<u64>| range.contains(&address);
        let exact = self.of(elf::PT_LOAD).rfind(|load| holds(load.addresses()));
        let holder = exact.or_else(|| self.of(elf::PT_LOAD).rfind(|load| holds(load.pages())));
        let place = holder.map(|load| (load, address.wrapping_add(load.shift())));
        let Some((holder, start)) = place.filter(|&(_, start)| start < self.file_size) else {
            return damaged(format!("{what} (address {address:#x}) lies outside every segment"));
        };
        let alike = self.of(elf::PT_LOAD).filter(|load| load.shift() == holder.shift());
        let extend =
            |end: u64, pages: Range<u64>| if pages.start <= end { end.max(pages.end) } else { end };
        let end = alike.map(Entry::pages).fold(holder.pages().end, extend);
        Ok(start..start.saturating_add(end - address).min(self.file_size))
    }

    /// The segments must have been checked to lie inside the file.
    pub fn layout(&self, arch: Option<Arch>) -> Layout {
        let mut layout = Layout { arch, ..Layout::default() };
        let loads = self.of(elf::PT_LOAD).filter(|load| load.file_size > 0);
        for load in
            loads.filter(|load| load.executable || !load.writable).take(MOST_SCANNED_SEGMENTS)
        {
            let range = load.offset..load.offset + load.file_size;
            if load.executable {
                layout.code.push((range.clone(), load.address));
            }
            // Older linkers put the headers, the code and the constants into one segment.
            if !load.executable || load.offset == 0 {
                layout.constants.push(range);
            }
        }
        layout
    }

    /// Where tables may lie before the dynamic table tells: linkers put them at the head, and
    /// patchelf moves them into segments that it appends. Whole pages are named, and the dynamic
    /// table itself, because a table of unstated size is read on through whatever is mapped.
    pub fn likely_tables(&self, dynamic: &Range<u64>) -> Vec<Range<u64>> {
        let loads: Vec<&Entry> = self.of(elf::PT_LOAD).collect();
        let end = |load: &Entry| load.offset.saturating_add(load.file_size);
        let before_code = loads.iter().take_while(|load| !load.executable || load.offset == 0);
        let head = before_code.map(|load| end(load)).max().unwrap_or(0);
        // Tables rarely take a quarter of a file; the rest of the head is code or constants.
        let head = 0..head.min((dynamic.start / 4).clamp(1 << 20, MOST_HEAD_BYTES));
        let mut ranges = vec![head, dynamic.clone()];
        let first_writable = loads.iter().position(|load| load.writable).unwrap_or(loads.len());
        let mut budget = MOST_TAIL_BYTES;
        for load in loads.iter().skip(first_writable + 1).rev().take(16) {
            let size = end(load).min(dynamic.start).saturating_sub(load.offset);
            if size <= budget && load.offset <= dynamic.start {
                budget -= size;
                ranges.push(load.offset..load.offset + size);
            }
        }
        in_whole_pages(ranges)
    }
}

/// Sorted, and joined where they touch.
fn in_whole_pages(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| range.start);
    let mut joined: Vec<Range<u64>> = Vec::new();
    for Range { start, end } in ranges {
        let (start, end) = (start - start % PAGE, end.next_multiple_of(PAGE));
        match joined.last_mut().filter(|last| start <= last.end) {
            Some(last) => last.end = last.end.max(end),
            None => joined.push(start..end),
        }
    }
    joined
}

/// The x86-64 level that the `GNU_PROPERTY_X86_ISA_1_NEEDED` note asks for, or 0.
pub(super) fn isa_level<H: FileHeader<Endian = Endianness>>(
    notes: &[u8],
    align: H::Word,
    endian: Endianness,
) -> u8 {
    let Ok(notes) = NoteIterator::<H>::new(endian, align, notes) else { return 0 };
    let properties = notes.map_while(Result::ok).filter_map(|note| note.gnu_properties(endian));
    properties
        .flat_map(|properties| properties.map_while(Result::ok))
        .filter(|property| property.pr_type() == elf::GNU_PROPERTY_X86_ISA_1_NEEDED)
        .filter_map(|property| property.data_u32(endian).ok())
        .map(|bits| (u32::BITS - (bits & 0xf).leading_zeros()) as u8)
        .max()
        .unwrap_or(0)
}

/// The first word of `.note.android.ident`, which the NDK's `crtbrand.S` writes.
pub(super) fn android_api<H: FileHeader<Endian = Endianness>>(
    notes: &[u8],
    endian: Endianness,
) -> Option<u32> {
    let mut notes =
        NoteIterator::<H>::new(endian, H::Word::default(), notes).ok()?.map_while(Result::ok);
    let note = notes.find(|note| note.name() == b"Android" && note.n_type(endian).0 == 1)?;
    Some(u32::from_le_bytes(*note.desc().first_chunk()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each load is an offset, an address, a size in the file and a size in memory.
    fn bytes_at(loads: &[[u64; 4]], address: u64) -> Option<Range<u64>> {
        let entry = |&[offset, address, file_size, memory_size]: &[u64; 4]| Entry {
            kind: elf::PT_LOAD,
            offset,
            address,
            file_size,
            memory_size,
            align: PAGE,
            writable: false,
            executable: false,
        };
        let segments = Segments { entries: loads.iter().map(entry).collect(), file_size: 0x8000 };
        segments.bytes_at("a table", address).ok()
    }

    #[test]
    fn a_table_may_lie_in_the_rest_of_a_page() {
        assert_eq!(bytes_at(&[[0, 0x3ff000, 0x950, 0x950]], 0x3ff960), Some(0x960..0x1000));
        assert_eq!(bytes_at(&[[0, 0x3ff000, 0x950, 0x2000]], 0x3ff960), None);
        assert_eq!(bytes_at(&[[0, 0x3ff000, 0x950, 0x950]], 0x400000), None);
    }

    #[test]
    fn a_table_may_run_on_into_a_segment_that_continues_the_mapping() {
        let first = [0, 0x3ff000, 0x1000, 0x1000];
        assert_eq!(
            bytes_at(&[first, [0x1000, 0x400000, 0x2000, 0x2000]], 0x3ff3c0),
            Some(0x3c0..0x3000)
        );
        assert_eq!(
            bytes_at(&[first, [0x2000, 0x400000, 0x2000, 0x2000]], 0x3ff3c0),
            Some(0x3c0..0x1000)
        );
    }
}
