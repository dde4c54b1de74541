//! Random access to a file that can only be read forwards, such as a deflated member.
//!
//! An ELF file's dynamic table, which says where the other tables are, lies near its end. So what
//! is likely to be wanted is kept as it goes by, and only a table that was not costs a second pass.

use std::io::{self, Read};
use std::ops::Range;

use crate::binary::Source;

const CHUNK_BYTES: u64 = 256 << 10;
/// Kept until the parser says what it wants.
const FIRST_KEPT: Range<u64> = 0..16 << 20;

/// Given a range that is not wanted, it may offer a reader further on, with its position.
type Skip<'a, R> = &'a dyn Fn(Range<u64>) -> Option<(R, u64)>;

/// It is given a file's bytes in order.
pub type Watcher<'a> = &'a mut dyn FnMut(&[u8]);

/// Keeps the ranges that the parser may come back to, and starts again if it wants another.
pub struct Stream<'a, R, F> {
    reader: R,
    position: u64,
    open: F,
    /// The reader that was left to look back, with its position, so that no more is read twice.
    ahead: Option<(R, u64)>,
    skip: Option<Skip<'a, R>>,
    pub has_skipped: bool,
    watcher: Option<Watcher<'a>>,
    /// How many bytes the watcher has seen.
    shown: u64,
    size: u64,
    wanted: Vec<Range<u64>>,
    /// Runs of bytes already passed, with their offsets.
    kept: Vec<(u64, Vec<u8>)>,
}

impl<'a, R: Read, F: Fn() -> R> Stream<'a, R, F> {
    /// `open` gives a reader at the file's first byte.
    pub fn new(size: u64, open: F) -> Self {
        Stream {
            reader: open(),
            position: 0,
            open,
            ahead: None,
            skip: None,
            has_skipped: false,
            watcher: None,
            shown: 0,
            size,
            wanted: vec![FIRST_KEPT],
            kept: Vec::new(),
        }
    }

    /// Shows each byte to a watcher once, however often it is read. It must not skip as well.
    pub fn watched(self, watcher: Watcher<'a>) -> Self {
        Stream { watcher: Some(watcher), ..self }
    }

    /// Reads the rest, and one byte more if there is one.
    pub fn finish(mut self) -> io::Result<()> {
        self.wanted.clear();
        self.move_to(self.size)?;
        self.read_some(&mut [0]).map(drop)
    }

    pub fn skipping(self, skip: Skip<'a, R>) -> Self {
        Stream { skip: Some(skip), ..self }
    }

    fn read_some(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.position += length as u64;
        if let Some(watcher) = &mut self.watcher
            && let Some(new) = self.position.checked_sub(self.shown)
        {
            watcher(&buffer[length - new as usize..length]);
            self.shown = self.position;
        }
        Ok(length)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        let passed = self.position..self.position + buffer.len() as u64;
        while self.position < passed.end {
            if self.read_some(&mut buffer[(self.position - passed.start) as usize..])? == 0 {
                let cause = format!("its data ends before the stated {} bytes", self.size);
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, cause));
            }
        }
        for wanted in &self.wanted {
            let (start, end) = (wanted.start.max(passed.start), wanted.end.min(passed.end));
            if start >= end {
                continue;
            }
            let bytes = &buffer[(start - passed.start) as usize..(end - passed.start) as usize];
            match self.kept.iter_mut().find(|(at, run)| at + run.len() as u64 == start) {
                Some((_, run)) => run.extend_from_slice(bytes),
                None => self.kept.push((start, bytes.to_vec())),
            }
        }
        Ok(())
    }

    fn move_to(&mut self, offset: u64) -> io::Result<()> {
        if offset < self.position {
            let left = std::mem::replace(&mut self.reader, (self.open)());
            if self.ahead.as_ref().is_none_or(|&(_, at)| at < self.position) {
                self.ahead = Some((left, self.position));
            }
            self.position = 0;
        }
        if let Some(further) = self.ahead.take_if(|(_, at)| (self.position..=offset).contains(at)) {
            (self.reader, self.position) = further;
        }
        let ahead = self.wanted.iter().map(|range| range.start).filter(|&at| at > self.position);
        let unwanted = self.position..ahead.fold(offset, u64::min);
        if let Some(further) = self.skip.and_then(|skip| skip(unwanted)) {
            (self.reader, self.position) = further;
            self.has_skipped = true;
        }
        let mut buffer = vec![0; (offset - self.position).min(CHUNK_BYTES) as usize];
        while self.position < offset {
            let length = (offset - self.position).min(CHUNK_BYTES) as usize;
            self.fill(&mut buffer[..length])?;
        }
        Ok(())
    }

    /// As much of the start of the range as one kept run holds.
    fn kept_start(&self, range: &Range<u64>) -> &[u8] {
        let parts = self.kept.iter().filter_map(|(at, run)| {
            let rest = run.get(usize::try_from(range.start.checked_sub(*at)?).ok()?..)?;
            Some(&rest[..rest.len().min((range.end - range.start) as usize)])
        });
        parts.max_by_key(|part| part.len()).unwrap_or_default()
    }
}

impl<R: Read, F: Fn() -> R> Source for Stream<'_, R, F> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let length = (range.end - range.start) as usize;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length)?;
        bytes.extend_from_slice(self.kept_start(&range));
        if bytes.len() < length {
            self.move_to(range.start + bytes.len() as u64)?;
        }
        // In steps, so that a false size costs no more memory than the data behind it.
        while bytes.len() < length {
            let filled = bytes.len();
            bytes.resize(length.min(filled + CHUNK_BYTES as usize), 0);
            self.fill(&mut bytes[filled..])?;
        }
        Ok(bytes)
    }

    fn keep(&mut self, ranges: Vec<Range<u64>>) {
        self.wanted = ranges;
    }

    fn position(&self) -> u64 {
        self.position
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;

    use super::*;
    use crate::binary::contents::read_whole;
    use crate::binary::macho::Signature;
    use crate::binary::{Budget, Content};

    fn read_ranges(data: &[u8], keep: Range<u64>, ranges: &[Range<u64>]) -> (Vec<Vec<u8>>, u32) {
        let passes = Cell::new(0);
        let mut seen = Vec::new();
        let mut watcher = |bytes: &[u8]| seen.extend_from_slice(bytes);
        let open = || {
            passes.set(passes.get() + 1);
            data
        };
        let mut stream = Stream::new(data.len() as u64, open).watched(&mut watcher);
        stream.keep(vec![keep]);
        let parts = ranges.iter().map(|range| stream.read(range.clone()).unwrap()).collect();
        stream.finish().unwrap();
        assert_eq!(seen, data);
        (parts, passes.get() - 1)
    }

    #[test]
    fn looking_back_does_not_lose_the_way_made() {
        let (data, read) = ([7; 100], Cell::new(0));
        struct Counted<'a>(&'a [u8], &'a Cell<usize>);
        impl Read for Counted<'_> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                Read::read(&mut self.0, buffer).inspect(|length| self.1.set(self.1.get() + length))
            }
        }
        let mut stream = Stream::new(100, || Counted(&data, &read));
        stream.keep(Vec::new());
        for range in [80..90, 0..10, 90..100] {
            stream.read(range).unwrap();
        }
        assert_eq!(read.get(), 110);
    }

    #[test]
    fn only_a_range_that_was_not_kept_costs_a_second_pass() {
        let data = [7; 100];
        assert_eq!(read_ranges(&data, 0..20, &[90..100, 5..20]).1, 0);
        assert_eq!(read_ranges(&data, 0..20, &[90..100, 5..21]).1, 1);
    }

    /// A library as patchelf leaves it: the hash table, the dynamic table and the strings each in
    /// a short segment of its own, after the code and the data.
    fn patched_library() -> Vec<u8> {
        let mut file = vec![0; 0x5000];
        let mut put = |at: usize, words: &[u64]| {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            file[at..at + bytes.len()].copy_from_slice(&bytes);
        };
        let ident = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
        put(0, &[ident, 0, 3 | 62 << 16 | 1 << 32, 0, 64, 0, 64 << 32 | 56 << 48, 6]);
        let (code, data, dynamic) = (1 | 5 << 32, 1 | 6 << 32, 2 | 6 << 32);
        let segments = [(code, 0), (data, 1), (data, 2), (data, 3), (dynamic, 3), (data, 4)];
        for (index, (kind, page)) in segments.into_iter().enumerate() {
            let at = page * 0x1000;
            put(64 + 56 * index, &[kind, at, at, at, 0x200, 0x200, 0x1000]);
        }
        let (needed, hash, strings, symbols, string_size) = (1, 4, 5, 6, 10);
        put(0x2000, &[1 | 1 << 32]);
        put(0x3000, &[needed, 1, hash, 0x2000, strings, 0x4000, symbols, 0x1c0, string_size, 9]);
        put(0x4000, &[u64::from_le_bytes(*b"\0libx.so")]);
        file
    }

    fn read_in_one_pass(file: &[u8]) -> Content {
        let unopened = Cell::new(Some(file));
        let open = || unopened.take().expect("a second pass");
        read_whole(&mut Stream::new(file.len() as u64, open), &Budget::for_wheel())
    }

    #[test]
    fn tables_that_patchelf_moved_are_read_in_one_pass() {
        assert_eq!(read_in_one_pass(&patched_library()).needed(), ["libx.so"]);
    }

    #[test]
    fn the_parser_and_the_scan_share_one_pass() {
        let of_numpy = b"_ARRAY_API\0module compiled against ABI version 0x%x\0";
        let mut file = patched_library();
        // Within its first segment, after the headers and an empty symbol.
        file[0x1d0..][..of_numpy.len()].copy_from_slice(of_numpy);
        file.extend(vec![0; 300_000]);
        let content = read_in_one_pass(&file);
        assert_eq!(content.needed(), ["libx.so"]);
        assert!(content.contents().unwrap().numpy.is_some());
    }

    #[test]
    fn a_universal_file_is_read_in_one_pass() {
        let content = read_in_one_pass(include_bytes!("../../testdata/seeds/universal.macho"));
        assert_eq!(content.slices()[1].signature, Signature::Valid);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn any_order_of_reads_gives_the_files_bytes(
            ends in prop::collection::vec((0..=200u64, 0..=200u64), 1..9),
        ) {
            let data: Vec<u8> = (0..200).collect();
            let ranges: Vec<_> = ends.iter().map(|&(a, b)| a.min(b)..a.max(b)).collect();
            let (parts, _) = read_ranges(&data, ranges[0].clone(), &ranges[1..]);
            for (part, range) in parts.iter().zip(&ranges[1..]) {
                prop_assert_eq!(&part[..], &data[range.start as usize..range.end as usize]);
            }
        }
    }
}
