//! Zip archives, with their members read in place.

mod directory;
mod end;
mod entries;
mod inflate;
mod member;
mod not_zip;
mod skip;
mod structure;
#[cfg(test)]
mod tests;

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use directory::LOCAL_HEADER_BYTES;
pub use directory::{MOST_MEMBERS, Member};
pub use inflate::MOST_BYTES_AT_ONCE;
use inflate::{inflate, inflate_at_once};
pub use member::Damage;
pub use skip::Deflated;
use structure::Oddity;
use zip::unstable::format::blocks::ZipLocalEntryBlock;

use super::blob::Blob;
use super::{Watcher, read_bounded};
use crate::binary::{Budget, Content};
use crate::error::{Cause, invalid};
use crate::platform::Refuser;

/// A deflated wheel inside an artifact cannot be read in place, so it is held in memory.
const MOST_NESTED_BYTES: u64 = 2 << 30;

pub struct Archive {
    bytes: Blob,
    /// Files only, sorted by name.
    pub members: Vec<Member>,
    /// Entries for directories, and files that a later entry repeats.
    others: Vec<Member>,
    directory_start: u64,
    /// Of its end records.
    oddity: Option<Oddity>,
}

impl Archive {
    pub fn new(bytes: Blob) -> Result<Archive, Cause> {
        directory::read(bytes)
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

    /// Lets go of its file. The members that are kept move into memory, still packed, and the
    /// others can no longer be read.
    pub fn close(&mut self, is_kept: impl Fn(&str) -> bool) {
        const NOWHERE: u64 = u64::MAX / 2;
        let mut kept = Vec::new();
        for position in 0..self.members.len() {
            let (member, mut start) = (&self.members[position], NOWHERE);
            if is_kept(&member.name)
                && let Ok(packed) = self.packed(member)
            {
                let (end, length) =
                    (packed.start() - self.bytes.start() + packed.size(), kept.len());
                let whole = self.bytes.part(member.header_start, end - member.header_start);
                if whole.reader().read_to_end(&mut kept).is_ok() {
                    start = length as u64;
                }
            }
            self.members[position].header_start = start;
        }
        kept.shrink_to_fit();
        self.bytes = kept.into();
    }

    pub fn reader(&self, member: &Member) -> io::Result<Box<dyn Read + '_>> {
        let packed = self.packed(member)?;
        Ok(if member.deflated { inflate(&packed) } else { Box::new(packed.reader()) })
    }

    /// A metadata or source file, whole.
    pub fn text(&self, member: &Member) -> io::Result<Vec<u8>> {
        if member.deflated
            && let Some(bytes) = inflate_at_once(&self.packed(member)?, member.size, member.crc)
        {
            return Ok(bytes);
        }
        let bytes = read_bounded(self.reader(member)?.take(member.size))?;
        if crc32fast::hash(&bytes) != member.crc {
            return Err(io::Error::other(member::WRONG_CRC));
        }
        Ok(bytes)
    }

    /// The bytes that a check is known to read, for fetching them ahead. It may read more.
    pub fn ranges_to_read(&self) -> Vec<Range<u64>> {
        self.members.iter().map(member::range_to_read).collect()
    }

    /// The `METADATA` of a wheel.
    pub fn metadata(&self) -> Result<Vec<u8>, Cause> {
        let is_metadata = |name: &str| {
            name.split_once('/')
                .is_some_and(|(top, rest)| top.ends_with(".dist-info") && rest == "METADATA")
        };
        let member = self.members.iter().find(|member| is_metadata(&member.name));
        let member = member.ok_or_else(|| invalid!("it has no .dist-info/METADATA"))?;
        let bytes = self.reader(member).and_then(read_bounded);
        bytes.map_err(|error| invalid!("{} cannot be read: {error}", member.name))
    }

    /// Of a large binary only the tables are read, skipping its middle where that can be done.
    pub fn content(&self, member: &Member, budget: &Budget) -> Content {
        let content =
            self.packed(member).map(|packed| member::read_quickly(member, &packed, budget));
        with_run_bit(content.unwrap_or_else(|error| Content::from_io_error(&error)), member)
    }

    /// Reads it from its first byte to its last, and shows the watcher each byte once.
    pub fn read_whole(
        &self,
        member: &Member,
        budget: &Budget,
        watcher: Watcher<'_>,
    ) -> Result<Content, Damage> {
        let content = match self.packed(member).map_err(|error| Content::from_io_error(&error)) {
            Ok(packed) => member::read_whole(member, &packed, budget, watcher)?,
            Err(Content::Damaged(cause)) => return Err(Damage { cause, by: Refuser::PipAndUv }),
            Err(unreadable) => unreadable,
        };
        Ok(with_run_bit(content, member))
    }

    /// Files and directories, with every repetition.
    pub fn entries(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(&self.others)
    }

    pub fn size(&self) -> u64 {
        self.bytes.size()
    }

    /// The header before the data. Python's `zipfile` refuses one that spells the name differently.
    fn local_header(&self, member: &Member) -> io::Result<ZipLocalEntryBlock> {
        let name = member.raw_name();
        let mut bytes = vec![0; LOCAL_HEADER_BYTES as usize + name.len()];
        self.bytes.read_exact_at(&mut bytes, member.header_start)?;
        let header = ZipLocalEntryBlock::parse(&mut &bytes[..]).map_err(damaged_header)?;
        if usize::from(header.file_name_length) != name.len() || !bytes.ends_with(name) {
            let cause = "its zip header gives it another name than the zip directory does";
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(header)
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

fn with_run_bit(mut content: Content, member: &Member) -> Content {
    if let Some(contents) = content.contents_mut() {
        contents.lacks_run_bit = !member.is_executable();
    }
    content
}

fn damaged_header(cause: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("its zip header is damaged: {cause}"))
}
