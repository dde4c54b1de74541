//! What Python's `zipfile` overlooks in a zip, and uv or PyPI refuses.
//!
//! uv unpacks a download as it arrives, by the header before each member, and then holds the zip
//! directory to what it saw (`uv-extract/src/stream.rs`). PyPI refuses whatever those two readings
//! could differ on (`warehouse/utils/zipfiles.py`).

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use regex::bytes::Regex;
use zip::unstable::format::blocks::{Zip32CentralDirectoryEnd, ZipCentralEntryBlock};

use super::directory::LOCAL_HEADER_BYTES;
use super::end::{End, ZIP64_LOCATOR_BYTES, ZIP64_RECORD_BYTES};
use super::{Archive, Member};
use crate::binary::Budget;
use crate::platform::Refuser::{self, PipAndUv, Pypi, Uv};

const HAS_DESCRIPTOR: u16 = 0x8;
const IS_UTF8: u16 = 0x800;
const IS_ENCRYPTED_OR_PATCHED: u16 = 0x61;
const LATEST_ZIP_VERSION: u16 = 63;
const DEFLATED: u16 = 8;
const ZIP64_FIELD: u16 = 1;
const UNICODE_PATH_FIELD: u16 = 0x7075;
/// A size or an offset that stands in the ZIP64 field.
const SEE_ZIP64: u32 = u32::MAX;
/// uv looks no further past the end record for the end of the file.
const MOST_TRAILING_ZEROS: usize = 4096;

#[derive(Clone, Copy)]
pub struct Oddity {
    pub by: Refuser,
    pub cause: &'static str,
}

fn odd(by: Refuser, cause: &'static str) -> Option<Oddity> {
    Some(Oddity { by, cause })
}

impl Archive {
    /// Those of the zip directory, each with the member that it is about.
    pub fn oddities(&self) -> impl Iterator<Item = (Option<&Member>, Oddity)> {
        let of_entries = self.entries().filter_map(|entry| Some((Some(entry), entry.oddity?)));
        self.oddity.map(|oddity| (None, oddity)).into_iter().chain(of_entries)
    }

    /// Those of the headers among the members, which takes a read of each.
    pub fn oddities_as_stream(&self) -> Vec<(Option<&Member>, Oddity)> {
        let mut entries = Vec::from_iter(self.entries());
        entries.sort_unstable_by_key(|entry| entry.header_start);
        let mut found = Vec::new();
        if entries.first().is_some_and(|first| first.header_start > 0) {
            found.push((None, Oddity { by: Uv, cause: "other data comes before its members" }));
        }
        for (position, &entry) in entries.iter().enumerate() {
            let next = entries.get(position + 1);
            let end = next.map_or(self.directory_start, |next| next.header_start);
            // A header that cannot be read is told when its member is read.
            if let Ok(Some(oddity)) = self.of_header(entry, end) {
                found.push((Some(entry), oddity));
            }
        }
        for entry in &self.others {
            let is_sound = self.read_whole(entry, &Budget::for_wheel(), &mut |_| {}).is_ok();
            if !is_sound || (entry.is_directory() && entry.size > 0) {
                found.push((Some(entry), Oddity { by: Uv, cause: "its zip entry is damaged" }));
            }
        }
        found
    }

    /// `end` is where the next entry begins.
    fn of_header(&self, entry: &Member, end: u64) -> io::Result<Option<Oddity>> {
        let header = self.local_header(entry)?;
        let start = entry.header_start + LOCAL_HEADER_BYTES + u64::from(header.file_name_length);
        let mut extra = vec![0; header.extra_field_length.into()];
        self.bytes.read_exact_at(&mut extra, start)?;
        let data_end = start + extra.len() as u64 + entry.packed_size;
        let sizes = [header.uncompressed_size, header.compressed_size];
        // The crate's name for the version that extracting needs.
        let version = header.version_made_by;
        let zip64 = match check_header(version, header.flags, entry.raw_name(), &extra, &sizes) {
            Ok(field) => field,
            Err(oddity) => return Ok(odd(Uv, oddity.cause)),
        };
        let mut wide = zip64.unwrap_or_default().as_chunks().0.iter().copied();
        let sizes = sizes.map(|size| match size {
            SEE_ZIP64 => wide.next().map_or(0, u64::from_le_bytes),
            _ => size.into(),
        });
        let has_sums = match entry.has_descriptor {
            true => header.crc32 == 0 || header.crc32 == entry.crc,
            false => header.crc32 == entry.crc,
        };
        let leaves_sizes_out = entry.has_descriptor && (sizes[1] == 0 || !entry.deflated);
        if !has_sums
            || (sizes != [entry.size, entry.packed_size] && !leaves_sizes_out)
            || header.compression_method != if entry.deflated { DEFLATED } else { 0 }
            || (header.flags & HAS_DESCRIPTOR != 0) != entry.has_descriptor
        {
            return Ok(odd(Uv, "its zip header and the zip directory disagree"));
        }
        if !entry.has_descriptor && data_end == end {
            return Ok(None);
        }
        if !entry.has_descriptor {
            return Ok(odd(Uv, "its data does not end where the next zip header begins"));
        }
        let width = if zip64.is_some() { 8 } else { 4 };
        let [packed_size, size] = [entry.packed_size, entry.size].map(u64::to_le_bytes);
        let sums = [&entry.crc.to_le_bytes(), &packed_size[..width], &size[..width]].concat();
        let descriptor = self.bytes.part(data_end, end.saturating_sub(data_end)).head(32)?;
        if descriptor.strip_prefix(b"PK\x07\x08").unwrap_or(&descriptor) != sums {
            return Ok(odd(Uv, "its data descriptor and the zip directory disagree"));
        }
        Ok(odd(Pypi, "it has a data descriptor, as in a zip that was written to a pipe"))
    }
}

/// `rest` is the extra fields and the comment.
pub(super) fn of_entry(header: &ZipCentralEntryBlock, name: &[u8], rest: &[u8]) -> Option<Oddity> {
    let (extra, comment) = rest.split_at(header.extra_field_length.into());
    let numbers = [header.uncompressed_size, header.compressed_size, header.offset];
    check_header(header.version_to_extract, header.flags, name, extra, &numbers)
        .err()
        .or(of_name(name))
        .or(of_comment(comment))
        .or(if comment.is_empty() { None } else { odd(Pypi, "its zip entry has a comment") })
}

/// `record` lies at `start`, and `rest` follows it in the file.
pub(super) fn of_end(
    end: &End,
    record: &Zip32CentralDirectoryEnd,
    start: u64,
    rest: &[u8],
) -> Option<Oddity> {
    let zip64_bytes = ZIP64_RECORD_BYTES as u64 + ZIP64_LOCATOR_BYTES;
    if ![0, zip64_bytes].contains(&start.wrapping_sub(end.directory.end)) {
        odd(Uv, "its ZIP64 end record has an extension")
    } else if end.prefix > 0 {
        odd(Uv, "other data comes before its members")
    } else if record.number_of_files_on_this_disk != record.number_of_files {
        odd(Uv, "its zip is marked as one part of several")
    } else if rest.len() > MOST_TRAILING_ZEROS || rest.iter().any(|&byte| byte != 0) {
        odd(Uv, "other data follows the end of its zip")
    } else if rest.is_empty() {
        of_comment(&record.zip_file_comment)
    } else {
        of_comment(&record.zip_file_comment).or(odd(Pypi, "zeros follow the end of its zip"))
    }
}

fn of_name(name: &[u8]) -> Option<Oddity> {
    static UNPRINTABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{C}").unwrap());
    if name.is_empty() {
        odd(PipAndUv, "a member has no name")
    } else if !name.iter().all(|byte| matches!(byte, b' '..=b'~')) && UNPRINTABLE.is_match(name) {
        odd(Uv, "its name has a character that cannot be printed")
    } else {
        None
    }
}

/// The signatures of a zip's records have such bytes.
fn of_comment(comment: &[u8]) -> Option<Oddity> {
    let may_hide_a_zip = comment.iter().any(|byte| (1..=8).contains(byte));
    if may_hide_a_zip { odd(Uv, "its zip comment has control characters") } else { None }
}

/// What the two headers of a member have in common. `numbers` are those that the ZIP64 field may
/// stand for, and that field is given back.
fn check_header<'a>(
    version: u16,
    flags: u16,
    name: &[u8],
    mut extra: &'a [u8],
    numbers: &[u32],
) -> Result<Option<&'a [u8]>, Oddity> {
    let refuse = |by, cause| Err(Oddity { by, cause });
    if version & 0xff > LATEST_ZIP_VERSION || flags & IS_ENCRYPTED_OR_PATCHED != 0 {
        return refuse(PipAndUv, "its zip header asks for encryption or a later zip format");
    }
    let mut fields = BTreeMap::new();
    while let Some((&[a, b, c, d], rest)) = extra.split_first_chunk() {
        let (kind, length) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        let Some((field, rest)) = rest.split_at_checked(length.into()) else {
            return refuse(PipAndUv, "its zip header has a field that is cut short");
        };
        if fields.insert(kind, field).is_some() {
            return refuse(Uv, "its zip header has a field twice");
        }
        extra = rest;
    }
    let is_utf8 = name.is_ascii() || (flags & IS_UTF8 != 0 && str::from_utf8(name).is_ok());
    if !is_utf8 && !fields.contains_key(&UNICODE_PATH_FIELD) {
        return refuse(Uv, "its name is not in UTF-8, or is not marked so");
    }
    let Some(&field) = fields.get(&ZIP64_FIELD) else { return Ok(None) };
    let needed = 8 * numbers.iter().filter(|&&number| number == SEE_ZIP64).count();
    // Some versions of Python repeat both sizes in the header before the data.
    let repeated = numbers.iter().flat_map(|&number| u64::from(number).to_le_bytes());
    if field.len() != needed && !(numbers.len() == 2 && repeated.eq(field.iter().copied())) {
        return refuse(Uv, "its zip header has a ZIP64 field of the wrong size");
    }
    Ok(Some(field))
}
