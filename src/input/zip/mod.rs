//! Zip archives, with their members read in place.

mod directory;
mod end;
mod entries;
mod not_zip;
mod skip;
#[cfg(test)]
mod tests;

use std::io::{self, BufReader, Read};
use std::path::Path;

use directory::LOCAL_HEADER_BYTES;
pub use directory::{MOST_MEMBERS, Member};
use flate2::bufread::DeflateDecoder;
pub use skip::Deflated;
use zip::unstable::format::blocks::ZipLocalEntryBlock;

use super::Stream;
use super::blob::Blob;
use crate::binary::{Budget, Content};
use crate::error::Cause;

/// A deflated wheel inside an artifact cannot be read in place, so it is held in memory.
const MOST_NESTED_BYTES: u64 = 2 << 30;

pub struct Archive {
    bytes: Blob,
    /// Files only, sorted by name.
    pub members: Vec<Member>,
}

/// How the tables of a large deflated member are reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Skipping its middle, where that can be done.
    Quick,
    /// From its first byte, as an installer reads it.
    InOrder,
}

impl Archive {
    pub fn new(bytes: Blob) -> Result<Archive, Cause> {
        let members = directory::read(&bytes)?;
        Ok(Archive { bytes, members })
    }

    pub fn open(path: &Path) -> Result<Archive, Cause> {
        Archive::new(Blob::open(path)?)
    }

    /// An archive that is itself a member, such as a wheel in a CI artifact.
    pub fn nested(&self, member: &Member) -> Result<Archive, Cause> {
        if !member.deflated {
            return Archive::new(self.packed(member)?);
        }
        if member.size > MOST_NESTED_BYTES {
            let limit = MOST_NESTED_BYTES >> 30;
            return Err(Cause::OverLimit(format!(
                "it is compressed inside a zip and over the limit of {limit} GiB; unzip it first"
            )));
        }
        let mut reader = self.reader(member)?.take(member.size);
        let mut bytes = Vec::new();
        reader.by_ref().take(not_zip::HEAD_BYTES).read_to_end(&mut bytes)?;
        if !bytes.starts_with(b"PK") {
            return Err(not_zip::cause(&bytes));
        }
        bytes.try_reserve_exact(member.size as usize).map_err(io::Error::from)?;
        reader.read_to_end(&mut bytes)?;
        Archive::new(bytes.into())
    }

    /// Whether the header before the data names the same file. Installers refuse it otherwise.
    pub fn is_named_alike(&self, member: &Member) -> io::Result<bool> {
        let mut name = vec![0; self.local_header(member)?.file_name_length.into()];
        self.bytes.read_exact_at(&mut name, member.header_start + LOCAL_HEADER_BYTES)?;
        Ok(member.is_named(&name))
    }

    pub fn reader(&self, member: &Member) -> io::Result<Box<dyn Read + '_>> {
        let packed = self.packed(member)?;
        Ok(if member.deflated { inflate(&packed) } else { Box::new(packed.reader()) })
    }

    pub fn content(&self, member: &Member, budget: &Budget, reading: Reading) -> Content {
        let mut packed = match self.packed(member) {
            Ok(packed) => packed,
            Err(error) => return Content::from_io_error(&error),
        };
        if !member.deflated {
            return Content::read(&mut packed, budget);
        }
        deflated_content(&Deflated::new(packed, member.size), budget, reading)
    }

    fn local_header(&self, member: &Member) -> io::Result<ZipLocalEntryBlock> {
        let mut header = [0; LOCAL_HEADER_BYTES as usize];
        self.bytes.read_exact_at(&mut header, member.header_start)?;
        ZipLocalEntryBlock::parse(&mut &header[..]).map_err(damaged_header)
    }

    /// A member's data as it lies in the archive.
    fn packed(&self, member: &Member) -> io::Result<Blob> {
        let header = self.local_header(member)?;
        let rest = u64::from(header.file_name_length) + u64::from(header.extra_field_length);
        let start = member.header_start + LOCAL_HEADER_BYTES + rest;
        let packed = self.bytes.part(start, member.packed_size);
        if packed.size() < member.packed_size {
            return Err(damaged_header("it puts the data past the end of the file"));
        }
        Ok(packed)
    }
}

fn damaged_header(cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("its zip header is damaged: {cause}"))
}

fn inflate(packed: &Blob) -> Box<dyn Read> {
    let capacity = packed.size().clamp(1, 64 << 10) as usize;
    Box::new(DeflateDecoder::new(BufReader::with_capacity(capacity, packed.reader())))
}

fn deflated_content(member: &Deflated, budget: &Budget, reading: Reading) -> Content {
    let skip = |unwanted| member.skip(unwanted);
    let rewind = |reader: &mut _| {
        *reader = inflate(&member.packed);
        Ok(())
    };
    let mut stream = Stream::new(inflate(&member.packed), member.size, rewind);
    if reading == Reading::Quick {
        stream = stream.skipping(&skip);
    }
    let content = Content::read(&mut stream, budget);
    // A false size would shift all that follows a skip, so only a sound result is believed.
    if stream.has_skipped && !names_its_libraries(&content) {
        drop(stream);
        return deflated_content(member, budget, Reading::InOrder);
    }
    content
}

/// True only if the dynamic table and the strings were both read from their right places.
fn names_its_libraries(content: &Content) -> bool {
    let needed = content.elf().map_or(&[][..], |elf| &elf.dynamic.needed);
    !needed.is_empty() && needed.iter().all(|name| name.contains(".so"))
}
