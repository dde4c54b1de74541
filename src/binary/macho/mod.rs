//! Byte ranges of a Mach-O file in, an owned summary of each slice out.
//!
//! Only what dyld reads is parsed: the load commands, and the tables that they point to. All of
//! those lie in file order, so a stream is read once.

mod commands;
mod names;
mod signature;
mod slice;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use goblin::mach::fat;
use object::{BigEndian, macho};
pub use signature::Signature;

use super::contents::{Contents, Layout};
use super::source::{records, span};
use super::{Source, Symbols};
use crate::error::{Cause, damaged};
use crate::platform::{Arch, OsKind, Release};

/// Java class files share the fat magic; their version stands where this count does.
const MOST_SLICES: usize = 20;

#[derive(Clone, Debug)]
pub struct MachO {
    /// Never empty, and more than one for a universal file. The first is the one that is looked at.
    pub slices: Vec<Arc<Slice>>,
    pub contents: Contents,
}

/// The code for one architecture.
#[derive(Debug, Default)]
pub struct Slice {
    /// As Apple spells it.
    pub arch_name: &'static str,
    pub needed: Vec<String>,
    /// The name under which it satisfies a need once it is loaded.
    pub install_name: Option<String>,
    pub symbols: Symbols,
    pub kind: Kind,
    /// The `PLATFORM_*` that it was built for. macOS wins, if it names several.
    pub platform: Option<u32>,
    /// The oldest release of that platform that it was built for.
    pub minimum: Option<Release>,
    /// The release of the SDK that it was linked with, on which dyld's strictness depends.
    pub sdk: Option<Release>,
    /// One for each of [`Slice::needed`].
    pub links: Vec<Link>,
    pub run_paths: Vec<String>,
    /// It was linked with `-flat_namespace`, so none of its imports names a library.
    pub is_flat: bool,
    pub signature: Signature,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Dylib,
    /// It can be opened, but not linked.
    Bundle,
    Program,
}

/// How a library is needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// The load goes on without it.
    pub is_weak: bool,
    /// Its exports count as the file's own.
    pub is_reexported: bool,
}

impl MachO {
    pub fn slice(&self) -> &Slice {
        &self.slices[0]
    }
}

impl Slice {
    pub fn arch(&self) -> Option<Arch> {
        OsKind::Macos.arch_named(self.arch_name)
    }

    /// A file that names no platform predates all the others.
    pub fn is_for_macos(&self) -> bool {
        self.platform.is_none_or(|platform| platform == macho::PLATFORM_MACOS.0)
    }
}

/// `None` for another format, and for Mach-O that dyld never loads, such as objects and archives.
pub(super) fn read(source: &mut dyn Source, head: &[u8]) -> Result<Option<MachO>, Cause> {
    let Some(&magic) = head.first_chunk::<4>() else { return Ok(None) };
    let ranges = match u32::from_be_bytes(magic) {
        macho::FAT_MAGIC | macho::FAT_MAGIC_64 => universal_slices(source, head)?,
        macho::MH_MAGIC | macho::MH_CIGAM | macho::MH_MAGIC_64 | macho::MH_CIGAM_64 => {
            Vec::from_iter(Some(0..source.size()))
        }
        _ => return Ok(None),
    };
    let (mut slices, mut room) = (Vec::new(), names::Room::new(source.size()));
    for range in ranges {
        let part = slice::Part { source, range, is_first: slices.is_empty() };
        let Some(slice) = part.read_slice(&mut room)? else { return Ok(None) };
        slices.push(Arc::new(slice));
    }
    Ok((!slices.is_empty()).then(|| MachO { slices, contents: Contents::default() }))
}

/// In file order; none if the file only shares the magic.
fn universal_slices(source: &mut dyn Source, head: &[u8]) -> Result<Vec<Range<u64>>, Cause> {
    let Ok(header) = fat::FatHeader::parse(head) else { return Ok(Vec::new()) };
    let is_wide = header.magic == macho::FAT_MAGIC_64;
    let entry_bytes = if is_wide { size_of::<macho::FatArch64>() } else { fat::SIZEOF_FAT_ARCH };
    let count = header.nfat_arch as usize;
    if count > MOST_SLICES {
        return Ok(Vec::new());
    }
    let start = fat::SIZEOF_FAT_HEADER as u64;
    let Ok(table) = span(source, "", start, (count * entry_bytes) as u64) else {
        return Ok(Vec::new());
    };
    let mut ranges = Vec::new();
    for entry in source.read(table)?.chunks_exact(entry_bytes) {
        // goblin reads only the narrow form.
        let (offset, size) =
            match (records::<macho::FatArch64>(entry), fat::FatArch::parse(entry, 0)) {
                ([wide], _) => (wide.offset.get(BigEndian), wide.size.get(BigEndian)),
                (_, Ok(narrow)) => (narrow.offset.into(), narrow.size.into()),
                _ => return Ok(Vec::new()),
            };
        ranges.push(span(source, "a slice", offset, size)?);
    }
    ranges.sort_unstable_by_key(|range| range.start);
    if ranges.windows(2).any(|pair| pair[0].end > pair[1].start) {
        return damaged("its slices overlap");
    }
    Ok(ranges)
}

fn invalid(error: object::Error) -> Cause {
    let text = error.to_string();
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    Cause::Damaged(first.chain(letters).collect())
}
