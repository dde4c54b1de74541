//! Decides how much of a member is read, and reads that much.

use std::io::Read;
use std::ops::Range;

use super::inflate::{inflate, inflate_at_once};
use super::{Deflated, Member};
use crate::binary::contents::{self, MOST_SCANNED_BYTES};
use crate::binary::{self, Budget, Content, Placeholder, Source};
use crate::input::{Blob, Stream, Watcher};
use crate::platform::Refuser;
use crate::text::{self, is_dll_name};

/// Even a quick check reads every binary under this size to its end.
const SMALL_BYTES: u64 = 32 << 20;

/// What is read of a member, with its header, to tell that it is no binary.
const FIRST_PACKED_BYTES: u64 = 68 << 10;

pub(super) const WRONG_CRC: &str = "its CRC-32 does not match its data";

type Inflating = Box<dyn Read>;

/// Why a member cannot be unpacked.
pub struct Damage {
    pub cause: String,
    pub by: Refuser,
}

/// Reads no more than the start of what is no binary, and only the tables of a large binary.
pub(super) fn read_quickly(member: &Member, packed: &Blob, budget: &Budget) -> Content {
    if member.size == 0 {
        return Content::Placeholder(Placeholder::Empty);
    }
    let mut source: Box<dyn Source> = match member.deflated {
        true => Box::new(stream(packed, member.size)),
        false => Box::new(packed.clone()),
    };
    let head = match source.read(0..member.size.min(binary::HEAD_BYTES)) {
        Ok(head) => head,
        Err(error) => return Content::from_io_error(&error),
    };
    if !binary::has_magic(&head) {
        return Content::read(&mut *source, budget);
    }
    if is_worth_reading_whole(member, &head) {
        let content = read_whole(member, packed, budget, &mut |_| {});
        return content.unwrap_or_else(|damage| Content::Damaged(damage.cause));
    }
    match member.deflated {
        true => tables(&Deflated::new(packed.clone(), member.size), budget).read_in_part(),
        false => Content::read(&mut *source, budget).read_in_part(),
    }
}

/// Reads it from its first byte to its last, as an installer does. The parser, the CRC and the
/// watcher share one pass.
pub(super) fn read_whole(
    member: &Member,
    packed: &Blob,
    budget: &Budget,
    watcher: Watcher<'_>,
) -> Result<Content, Damage> {
    if member.deflated
        && let Some(bytes) = inflate_at_once(packed, member.size, member.crc)
    {
        watcher(&bytes);
        return Ok(contents::read_whole(&mut &bytes[..], budget));
    }
    let (mut size, mut crc) = (0, crc32fast::Hasher::new());
    let mut sum = |bytes: &[u8]| {
        size += bytes.len() as u64;
        crc.update(bytes);
        watcher(bytes);
    };
    let open = || -> Inflating {
        if member.deflated { inflate(packed) } else { Box::new(packed.reader()) }
    };
    let mut stream = Stream::new(member.size, open).watched(&mut sum);
    let content = contents::read_whole(&mut stream, budget);
    if matches!(content, Content::OverLimit(_) | Content::Unreadable(_)) {
        return Ok(content);
    }
    let end = stream.finish().map_err(|error| Content::from_io_error(&error));
    let has_its_crc = crc.finalize() == member.crc;
    let cause = match end {
        Err(Content::Damaged(cause)) => cause,
        Err(unreadable) => return Ok(unreadable),
        Ok(()) if size != member.size => {
            format!("its data does not have the stated {} bytes", member.size)
        }
        Ok(()) if !has_its_crc => WRONG_CRC.to_owned(),
        Ok(()) => return Ok(content),
    };
    // pip does not open an empty member, and asks only that the bytes of another have their CRC.
    let suits_pip = member.size == 0 || (has_its_crc && size <= member.size);
    Err(Damage { cause, by: if suits_pip { Refuser::Uv } else { Refuser::PipAndUv } })
}

/// Going by its name alone. Python source is read later, when no failure of a server would be told.
pub(super) fn range_to_read(member: &Member) -> Range<u64> {
    let name = member.name.as_str();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_binary = text::is_library_name(name) || ends_with(&[".pyd", ".dll", ".dylib", ".exe"]);
    let is_whole = ends_with(&[".py", ".pth", "/METADATA", "/entry_points.txt"])
        || (is_binary && member.size < SMALL_BYTES);
    let length =
        if is_whole { member.packed_size } else { member.packed_size.min(FIRST_PACKED_BYTES) };
    // Only the header itself knows the length of its extra fields, which are short in practice.
    member.header_start..member.header_start + name.len() as u64 + 256 + length
}

/// Larger files are worth their time where faults are common: NumPy's ABI in modules, and atomics
/// and jemalloc's page size on aarch64.
fn is_worth_reading_whole(member: &Member, head: &[u8]) -> bool {
    let name = text::file_name(&member.name);
    let is_module = name.ends_with(".pyd") || (name.ends_with(".so") && !name.starts_with("lib"));
    let is_aarch64 = head.get(18..20) == Some(&object::elf::EM_AARCH64.0.to_le_bytes());
    member.size < if is_module || is_aarch64 { MOST_SCANNED_BYTES } else { SMALL_BYTES }
}

fn stream<'a>(packed: &Blob, size: u64) -> Stream<'a, Inflating, impl Fn() -> Inflating> {
    Stream::new(size, || inflate(packed))
}

fn tables(member: &Deflated, budget: &Budget) -> Content {
    let skip = |unwanted| member.skip(unwanted);
    let mut skipping = stream(&member.packed, member.size).skipping(&skip);
    let content = Content::read(&mut skipping, budget);
    // A false size would shift all that follows a skip, so only a sound result is believed.
    if skipping.has_skipped && !names_its_libraries(&content) {
        drop(skipping);
        return Content::read(&mut stream(&member.packed, member.size), budget);
    }
    content
}

/// True only if the dynamic table and the strings were both read from their right places.
fn names_its_libraries(content: &Content) -> bool {
    // Mach-O's tables are programs and tries, which do not parse once shifted.
    if content.macho().is_some() {
        return content.imports().next().is_some();
    }
    if content.pe().is_some() {
        let needed = content.needed();
        return !needed.is_empty() && needed.iter().all(|name| is_dll_name(name));
    }
    let needed = content.elf().map_or(&[][..], |elf| &elf.dynamic.needed);
    !needed.is_empty() && needed.iter().all(|name| name.contains(".so"))
}
