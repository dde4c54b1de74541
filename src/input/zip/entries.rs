//! Lists every entry of a central directory, with the `zip` crate.
//!
//! Its `ZipArchive` would not do: it holds all entries before a limit can be applied, and keeps
//! only one of each name.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use zip::read::{ArchiveOffset, Config, ZipFileEntry};
use zip::result::ZipError;
use zip::unstable::format::blocks::ZipCentralEntryBlock;
use zip::unstable::read::ZipIterable;

use super::end::End;
use super::structure::{self, Oddity};
use crate::error::Cause;
use crate::input::blob::{Blob, Reader};

/// Visits each entry, with the name that its header gives and what is odd about that header.
pub(super) fn each(
    archive: &Blob,
    end: &End,
    mut visit: impl FnMut(&ZipFileEntry, &[u8], Option<Oddity>) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let count = count(archive, end).map_err(unreadable)?;
    let stated = end.stated_count;
    // Writers without ZIP64 let the count wrap around, or stop at its largest value.
    let has_overflowed = count as u16 == stated as u16 || stated == 0xffff;
    let reader = if count == stated {
        Buffered::new(archive)
    } else if has_overflowed {
        Buffered::new(&end.with_count(archive, count))
    } else {
        return Err(damaged(format_args!("it lists {count} of {stated} members")));
    };
    if count == 0 {
        return Ok(());
    }
    let config = Config { archive_offset: ArchiveOffset::Known(end.prefix) };
    let mut zip = ZipIterable::try_new(reader, config).map_err(unreadable)?;
    let entries = zip.files().map_err(unreadable)?;
    let start = entries.reader_mut().stream_position()?;
    if entries.len() as u64 != count || start != end.directory.start {
        return Err(damaged("its end records disagree"));
    }
    while let Some(entry) = entries.next() {
        let entry = entry.map_err(unreadable)?;
        let (header, rest) = raw_header(entries.reader_mut(), &entry).map_err(unreadable)?;
        let (name, rest) = rest.split_at(header.file_name_length.into());
        visit(&entry, name, structure::of_entry(&header, name, rest))?;
    }
    Ok(())
}

/// How many entries the directory really has. They must fill it exactly.
fn count(archive: &Blob, end: &End) -> Result<u64, ZipError> {
    let size = end.directory.end - end.directory.start;
    let mut directory = Buffered::new(&archive.part(end.directory.start, size)).0;
    let mut count = 0;
    while !directory.fill_buf()?.is_empty() {
        let header = ZipCentralEntryBlock::parse(&mut directory)?;
        let rest = [header.file_name_length, header.extra_field_length, header.file_comment_length];
        directory.seek_relative(rest.into_iter().map(i64::from).sum())?;
        count += 1;
    }
    if directory.stream_position()? != size {
        return Err(ZipError::InvalidArchive("its last entry is cut short".into()));
    }
    Ok(count)
}

/// With the name, the extra fields and the comment that follow it. The crate gives the name from a
/// Unicode Path field in place of that name, which could hide a bad one.
fn raw_header(
    reader: &mut Buffered,
    entry: &ZipFileEntry,
) -> Result<(ZipCentralEntryBlock, Vec<u8>), ZipError> {
    reader.seek(SeekFrom::Start(entry.central_header_start()))?;
    let header = ZipCentralEntryBlock::parse(reader)?;
    let lengths = [header.file_name_length, header.extra_field_length, header.file_comment_length];
    let mut rest = vec![0; lengths.into_iter().map(usize::from).sum()];
    reader.read_exact(&mut rest)?;
    Ok((header, rest))
}

fn unreadable(error: ZipError) -> Cause {
    match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => Cause::Io(error),
        ZipError::InvalidArchive(cause) => damaged(cause),
        other => damaged(other),
    }
}

fn damaged(cause: impl Display) -> Cause {
    Cause::Damaged(format!("its zip directory is damaged: {cause}"))
}

/// The crate seeks to each entry, and a plain `BufReader` would drop its buffer each time.
struct Buffered(BufReader<Reader>);

impl Buffered {
    fn new(blob: &Blob) -> Buffered {
        Buffered(BufReader::with_capacity(blob.size().min(64 << 10) as usize, blob.reader()))
    }
}

impl Read for Buffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::Start(offset) = to
            && let Some(step) = offset.checked_signed_diff(self.0.stream_position()?)
        {
            self.0.seek_relative(step)?;
            return Ok(offset);
        }
        self.0.seek(to)
    }
}
