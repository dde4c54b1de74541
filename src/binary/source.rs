//! Where the parser gets its bytes, blind to how they are stored.

use std::io;
use std::ops::Range;

use super::contents::Layout;
use crate::error::{Cause, damaged};

/// Three times the tables of the largest library known, `libtensorflow_cc` (121 MB).
const MOST_TABLE_BYTES: u64 = 384 << 20;

pub trait Source {
    fn size(&self) -> u64;

    /// The range lies within [`Source::size`].
    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>>;

    /// For a stream: the ranges worth keeping from now on as they go by.
    fn keep(&mut self, _ranges: Vec<Range<u64>>) {}

    /// For a stream: the offset before which reading may mean starting again.
    fn position(&self) -> u64 {
        0
    }

    /// Whether passing over a range saves nothing.
    fn reads_every_byte(&self) -> bool {
        false
    }

    /// For a source that scans what goes by: where the code lies, as soon as that is known.
    fn lay_out(&mut self, _layout: &Layout) {}
}

impl Source for &[u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        Ok(self[range.start as usize..range.end as usize].to_vec())
    }
}

/// The range of a structure, which must lie inside the file.
pub(super) fn span(
    source: &dyn Source,
    what: &str,
    offset: u64,
    size: u64,
) -> Result<Range<u64>, Cause> {
    match offset.checked_add(size).filter(|&end| end <= source.size()) {
        Some(end) => Ok(offset..end),
        None => damaged(format!(
            "{what} ({size} bytes at offset {offset:#x}) lies outside the file's {} bytes",
            source.size()
        )),
    }
}

/// Refuses tables that are too large to hold, before they are read.
pub(super) fn require_within_limit(table_bytes: u64) -> Result<(), Cause> {
    if table_bytes > MOST_TABLE_BYTES {
        let (size, limit) = (table_bytes >> 20, MOST_TABLE_BYTES >> 20);
        let text = format!("its tables take {size} MiB; the limit is {limit} MiB");
        return Err(Cause::OverLimit(text));
    }
    Ok(())
}

/// The bytes that may still be taken from one file's tables. Their entries can share bytes, so
/// the file's size alone does not bound what is read from it.
pub(super) struct Allowance {
    left: u64,
    refusal: &'static str,
}

impl Allowance {
    /// What a name takes in memory beyond its own bytes.
    pub const ENTRY_BYTES: u64 = 32;

    pub fn new(bytes: u64, refusal: &'static str) -> Allowance {
        Allowance { left: bytes.saturating_add(1 << 20).min(MOST_TABLE_BYTES), refusal }
    }

    pub fn spend(&mut self, bytes: u64) -> Result<(), Cause> {
        let refused = || Cause::OverLimit(self.refusal.into());
        self.left = self.left.checked_sub(bytes).ok_or_else(refused)?;
        Ok(())
    }
}

/// Reads the ranges in the order that costs a stream least: what lies ahead, then the rest.
pub(super) fn read_all<const N: usize>(
    source: &mut dyn Source,
    ranges: [Range<u64>; N],
) -> Result<[Vec<u8>; N], Cause> {
    let total = ranges.iter().fold(0u64, |sum, range| sum.saturating_add(range.end - range.start));
    require_within_limit(total)?;
    let position = source.position();
    let mut order: Vec<usize> = (0..N).filter(|&index| !ranges[index].is_empty()).collect();
    order.sort_by_key(|&index| (ranges[index].end <= position, ranges[index].start));
    let mut contents = std::array::from_fn(|_| Vec::new());
    for index in order {
        contents[index] = source.read(ranges[index].clone())?;
    }
    Ok(contents)
}

/// The parts of a file that were read, for the parsers of `object`, to which the rest is out of
/// bounds. A structure must lie within one part.
pub(super) struct Pieces {
    size: u64,
    /// Sorted by offset.
    parts: Vec<(u64, Vec<u8>)>,
}

impl Pieces {
    pub fn new(size: u64) -> Pieces {
        Pieces { size, parts: Vec::new() }
    }

    pub fn add(&mut self, offset: u64, bytes: Vec<u8>) {
        let at = self.parts.partition_point(|&(start, _)| start <= offset);
        self.parts.insert(at, (offset, bytes));
    }

    /// The longest run of bytes that is held from an offset on. There are only a few parts.
    fn from(&self, offset: u64) -> Option<&[u8]> {
        let parts = self.parts.iter().take_while(|&&(start, _)| start <= offset);
        let rests =
            parts.filter_map(|(start, bytes)| bytes.get(usize::try_from(offset - start).ok()?..));
        rests.max_by_key(|rest| rest.len())
    }
}

impl<'a> object::ReadRef<'a> for &'a Pieces {
    fn len(self) -> Result<u64, ()> {
        Ok(self.size)
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        self.from(offset).unwrap_or_default().read_bytes_at(0, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        let rest = self.from(range.start).ok_or(())?;
        let length = range.end.checked_sub(range.start).ok_or(())?.min(rest.len() as u64);
        rest.read_bytes_at_until(0..length, delimiter)
    }
}

/// Sorted, and joined where they touch.
pub(super) fn joined(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

/// As many whole records as the bytes hold.
pub(super) fn records<T: object::Pod>(bytes: &[u8]) -> &[T] {
    let count = bytes.len() / size_of::<T>();
    object::pod::slice_from_bytes(bytes, count).map_or(&[], |(records, _)| records)
}
