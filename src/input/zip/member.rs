//! Decides how much of a member is read, and reads that much.

use std::io::{self, Read};
use std::ops::Range;

use super::{Deflated, Member, Watched, Watcher, inflate, inflate_at_once};
use crate::binary::contents::{self, MOST_SCANNED_BYTES};
use crate::binary::{self, Budget, Content, Placeholder, Source};
use crate::input::Stream;
use crate::input::blob::Blob;
use crate::text::{self, is_dll_name};

/// Every binary under this size is read to its end.
const SMALL_BYTES: u64 = 32 << 20;

/// What is read of a member, with its header, to tell that it is no binary.
const FIRST_PACKED_BYTES: u64 = 68 << 10;

type Inflating = Box<dyn Read>;

pub(super) fn content(member: &Member, packed: Blob, budget: &Budget) -> Content {
    if member.size == 0 {
        return Content::Placeholder(Placeholder::Empty);
    }
    if is_worth_reading_whole(member, &packed) {
        return match member.deflated {
            true => whole_deflated(member, &packed, budget),
            false => whole(member, &mut packed.clone(), budget),
        };
    }
    let tables = match member.deflated {
        true => tables(&Deflated::new(packed, member.size), budget),
        false => Content::read(&mut packed.clone(), budget),
    };
    tables.read_in_part()
}

pub(super) fn watch(
    member: &Member,
    packed: &Blob,
    budget: &Budget,
    watcher: Watcher<'_>,
) -> (Content, io::Result<()>) {
    let open = || -> Inflating {
        if member.deflated { inflate(packed) } else { Box::new(packed.reader()) }
    };
    let mut watched = Watched::new(open(), watcher);
    let rewind = |watched: &mut &mut Watched<'_, Inflating>| {
        watched.start_again(open());
        Ok(())
    };
    let content = match member.size {
        0 => Content::Placeholder(Placeholder::Empty),
        size => whole(member, &mut Stream::new(&mut watched, size, rewind), budget),
    };
    (content, watched.finish(member.size))
}

/// Going by its name alone. Python source is read later, when no failure of a server would be told.
pub(super) fn range_to_read(member: &Member) -> Range<u64> {
    let name = member.name.as_str();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_binary = text::is_library_name(name) || ends_with(&[".pyd", ".dll", ".dylib", ".exe"]);
    let is_whole = ends_with(&[".py", ".pth"]) || (is_binary && member.size < SMALL_BYTES);
    let length =
        if is_whole { member.packed_size } else { member.packed_size.min(FIRST_PACKED_BYTES) };
    // Only the header itself knows the length of its extra fields, which are short in practice.
    member.header_start..member.header_start + name.len() as u64 + 256 + length
}

/// Larger files are worth their time where faults are common: NumPy's ABI in modules, and atomics
/// and jemalloc's page size on aarch64.
fn is_worth_reading_whole(member: &Member, packed: &Blob) -> bool {
    if !(SMALL_BYTES..MOST_SCANNED_BYTES).contains(&member.size) {
        return member.size < SMALL_BYTES;
    }
    let name = text::file_name(&member.name);
    if name.ends_with(".pyd") || (name.ends_with(".so") && !name.starts_with("lib")) {
        return true;
    }
    let mut head = [0; 20];
    let read = match member.deflated {
        true => inflate(packed).read_exact(&mut head),
        false => packed.read_exact_at(&mut head, 0),
    };
    read.is_ok() && head.ends_with(&object::elf::EM_AARCH64.0.to_le_bytes())
}

fn whole_deflated(member: &Member, packed: &Blob, budget: &Budget) -> Content {
    let mut stream = stream(packed, member.size);
    let head = match stream.read(0..member.size.min(binary::HEAD_BYTES)) {
        Ok(head) => head,
        Err(error) => return Content::from_io_error(&error),
    };
    if binary::has_magic(&head)
        && let Some(bytes) = inflate_at_once(packed, member.size)
    {
        return whole(member, &mut &bytes[..], budget);
    }
    whole(member, &mut stream, budget)
}

fn whole(member: &Member, source: &mut dyn Source, budget: &Budget) -> Content {
    match contents::read_whole(source, budget) {
        (_, Some(crc)) if crc != member.crc => {
            Content::Damaged("its CRC-32 does not match its data".to_owned())
        }
        (content, _) => content,
    }
}

fn stream<'a>(
    packed: &Blob,
    size: u64,
) -> Stream<'a, Inflating, impl FnMut(&mut Inflating) -> io::Result<()>> {
    Stream::new(inflate(packed), size, |reader: &mut Inflating| {
        *reader = inflate(packed);
        Ok(())
    })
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
