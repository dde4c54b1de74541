//! The end record of a zip, which says where the central directory is and how many entries it has.
//!
//! The `zip` crate believes that count, and falls back on an earlier record if it dislikes the
//! last. Python takes the last record and reads the whole directory. What an installer would see
//! must not go unchecked, so the crate's reading is held to the last record.

use std::io;
use std::ops::Range;

use zip::unstable::format::blocks::{Zip32CentralDirectoryEnd, Zip64CentralDirectoryEndLocator};

use super::structure::{self, Oddity};
use crate::input::blob::{Blob, ReadAt};

/// The record with the longest comment.
const MOST_RECORD_BYTES: u64 = 22 + 0xffff;
pub(super) const ZIP64_LOCATOR_BYTES: u64 = 20;
pub(super) const ZIP64_RECORD_BYTES: usize = 56;

pub(super) struct End {
    pub directory: Range<u64>,
    /// The length of what lies before the zip, such as a script, and is left out of its offsets.
    pub prefix: u64,
    pub stated_count: u64,
    pub oddity: Option<Oddity>,
}

impl End {
    /// `None` if there is no record, or the last one points outside the file.
    pub fn find(archive: &Blob) -> io::Result<Option<End>> {
        let tail_start = archive.size().saturating_sub(MOST_RECORD_BYTES);
        let mut tail = vec![0; (archive.size() - tail_start) as usize];
        archive.read_exact_at(&mut tail, tail_start)?;
        let Some(at) = memchr::memmem::rfind(&tail, b"PK\x05\x06") else { return Ok(None) };
        let mut rest = &tail[at..];
        let Ok(record) = Zip32CentralDirectoryEnd::parse(&mut rest) else { return Ok(None) };
        let start = tail_start + at as u64;
        let size = record.central_directory_size.into();
        let offset = record.central_directory_offset.into();
        let end = End::zip64_before(archive, start)
            .or_else(|| End::new(start, record.number_of_files.into(), size, offset));
        Ok(end.map(|end| End { oddity: structure::of_end(&end, &record, start, rest), ..end }))
    }

    fn zip64_before(archive: &Blob, plain_start: u64) -> Option<End> {
        let mut locator = archive.reader_at(plain_start.checked_sub(ZIP64_LOCATOR_BYTES)?);
        let locator = Zip64CentralDirectoryEndLocator::parse(&mut locator).ok()?;
        let start = locator.end_of_central_directory_offset;
        let mut record = [0; ZIP64_RECORD_BYTES];
        archive.read_exact_at(&mut record, start).ok()?;
        let [.., count, size, offset] = record.as_chunks().0 else { return None };
        let [count, size, offset] = [*count, *size, *offset].map(u64::from_le_bytes);
        End::new(start, count, size, offset).filter(|_| record.starts_with(b"PK\x06\x06"))
    }

    fn new(start: u64, stated_count: u64, size: u64, offset: u64) -> Option<End> {
        let directory = start.checked_sub(size)?..start;
        let prefix = directory.start.checked_sub(offset)?;
        Some(End { directory, prefix, stated_count, oddity: None })
    }

    /// The archive as if it ended in ZIP64 records that state another count.
    pub fn with_count(&self, archive: &Blob, count: u64) -> Blob {
        let Range { start, end } = self.directory;
        let mut records = b"PK\x06\x06".to_vec();
        records.extend((ZIP64_RECORD_BYTES as u64 - 12).to_le_bytes());
        // Two versions and two disk numbers.
        records.extend([0; 12]);
        for field in [count, count, end - start, start - self.prefix] {
            records.extend(field.to_le_bytes());
        }
        records.extend(b"PK\x06\x07\0\0\0\0");
        records.extend((end - self.prefix).to_le_bytes());
        records.extend(1u32.to_le_bytes());
        records.extend(b"PK\x05\x06\0\0\0\0");
        // Counts, size and offset that refer to the ZIP64 record, and no comment.
        records.extend([0xff; 12]);
        records.extend([0; 2]);
        let size = end + records.len() as u64;
        Blob::new(Joined(archive.part(0, end), records.into()), size)
    }
}

struct Joined(Blob, Blob);

impl ReadAt for Joined {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match offset.checked_sub(self.0.size()) {
            Some(offset) => self.1.read_at(buffer, offset),
            None => self.0.read_at(buffer, offset),
        }
    }
}
