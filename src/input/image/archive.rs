//! The members of a tar archive, each with its bytes still in place.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use tar::EntryType;

use crate::input::blob::{Blob, ReadAt, Reader};
use crate::text;

/// Long names and extended attributes are read whole, so they are bounded.
const MOST_HEADER_BYTES: u64 = 1 << 20;
/// `PATH_MAX` on Linux.
const LONGEST_PATH: usize = 4096;

pub enum Member {
    Directory,
    File {
        bytes: Blob,
        size: u64,
    },
    Link(String),
    HardLink(String),
    /// Its holes are left out of the archive.
    Sparse,
    /// A device or a pipe.
    Special,
}

/// Visits each member with its absolute path, until the visitor breaks off.
pub fn each_member(
    tar: &Blob,
    mut visit: impl FnMut(String, Member) -> io::Result<ControlFlow<()>>,
) -> io::Result<()> {
    let allowance = Cell::new(MOST_HEADER_BYTES);
    let mut archive = tar::Archive::new(Headers { reader: tar.reader(), allowance: &allowance });
    for entry in archive.entries_with_seek()? {
        let entry = entry?;
        allowance.set(MOST_HEADER_BYTES);
        // Names are cleaned as text, as container runtimes do, so `..` never leaves the archive.
        let path = text::join("", &name(&entry.path_bytes())?);
        let target = || name(&entry.link_name_bytes().unwrap_or_default());
        let (start, size) = (entry.raw_file_position(), entry.size());
        let member = match entry.header().entry_type() {
            EntryType::XGlobalHeader => continue,
            EntryType::Directory => Member::Directory,
            EntryType::Symlink => Member::Link(target()?),
            EntryType::Link => Member::HardLink(text::join("", &target()?)),
            EntryType::GNUSparse => Member::Sparse,
            EntryType::Regular | EntryType::Continuous => {
                Member::File { bytes: tar.part(start, size), size }
            }
            _ => Member::Special,
        };
        let has_bytes = matches!(member, Member::File { size: 1.., .. });
        if visit(path.clone(), member)?.is_break() {
            return Ok(());
        }
        // Seeking past the end is no error, so a cut archive would otherwise just seem short.
        if has_bytes && tar.read_at(&mut [0], start.saturating_add(size - 1))? == 0 {
            return Err(io::Error::other(format!("it is cut short within {path}")));
        }
    }
    // A decoder compares its checksum only at the very end.
    tar.read_at(&mut [0], 1 << 60).map(drop)
}

/// Whether the first block is a tar header, or the zeros that end an empty archive.
pub(super) fn is_tar(blob: &Blob) -> io::Result<bool> {
    let block = blob.head(512)?;
    Ok(block.len() == 512 && (block[257..].starts_with(b"ustar") || block == [0; 512]))
}

fn name(bytes: &[u8]) -> io::Result<String> {
    if bytes.len() > LONGEST_PATH {
        return Err(io::Error::other(format!("a name is longer than {LONGEST_PATH} bytes")));
    }
    Ok(text::decode(bytes).into_owned())
}

struct Headers<'a> {
    reader: Reader,
    allowance: &'a Cell<u64>,
}

impl Read for Headers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance
            .set(left.ok_or_else(|| io::Error::other("a member's header is over 1 MiB"))?);
        Ok(length)
    }
}

impl Seek for Headers<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}
