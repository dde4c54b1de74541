//! The dynamic table: its names and flags, and where the tables it points to lie.

use std::ops::Range;

use object::elf::{self, DynamicTag};
use object::read::elf::{Dyn, FileHeader};

use super::Dynamic;
use super::segments::Segments;
use crate::binary::contents::Initialisers;
use crate::binary::source::joined;
use crate::binary::symbols::Strings;
use crate::error::{Cause, damaged};

const MOST_NEEDED: usize = 4096;
/// Version chains state no size; real ones take a few kilobytes.
const MOST_VERSION_BYTES: u64 = 4 << 20;
/// Where nothing follows a table to bound it. Room for two million symbols.
const MOST_UNSIZED_BYTES: u64 = 48 << 20;

/// Compilers link their start-up code last, so only the end of the list is of interest.
const MOST_INITIALISERS: u64 = 32;

const TABLE_TAGS: [DynamicTag; 10] = [
    elf::DT_STRTAB,
    elf::DT_SYMTAB,
    elf::DT_GNU_HASH,
    elf::DT_HASH,
    elf::DT_VERSYM,
    elf::DT_VERDEF,
    elf::DT_VERNEED,
    elf::DT_RELA,
    elf::DT_REL,
    elf::DT_JMPREL,
];

/// glibc reads the second of each without asking whether it is there.
const PAIRED_TAGS: [(DynamicTag, DynamicTag); 6] = [
    (elf::DT_RELA, elf::DT_RELASZ),
    (elf::DT_REL, elf::DT_RELSZ),
    (elf::DT_PLTREL, elf::DT_JMPREL),
    (elf::DT_PLTREL, elf::DT_PLTRELSZ),
    (elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
    (elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
];
const STARTUP_TAGS: [DynamicTag; 3] = [elf::DT_INIT, elf::DT_FINI, elf::DT_INIT_ARRAY];

pub(super) struct Entries(Vec<(DynamicTag, u64)>);

impl Entries {
    pub fn new<D: Dyn>(entries: &[D], endian: D::Endian) -> Entries {
        let pairs = entries.iter().map(|entry| (entry.d_tag(endian), entry.d_val(endian).into()));
        Entries(pairs.take_while(|&(tag, _)| tag != elf::DT_NULL).collect())
    }

    /// Where a tag occurs twice, the loader keeps the last.
    pub fn get(&self, wanted: DynamicTag) -> Option<u64> {
        self.0.iter().rfind(|&&(tag, _)| tag == wanted).map(|&(_, value)| value)
    }

    /// A table whose size another entry states.
    pub fn sized_table(
        &self,
        segments: &Segments,
        what: &str,
        (start, size): (DynamicTag, DynamicTag),
    ) -> Result<Range<u64>, Cause> {
        let (Some(address), Some(size @ 1..)) = (self.get(start), self.get(size)) else {
            return Ok(0..0);
        };
        let room = segments.bytes_at(what, address)?;
        if size > room.end - room.start {
            return damaged(format!("{what} ({size} bytes at {address:#x}) overruns its segment"));
        }
        Ok(room.start..room.start + size)
    }

    /// A table of unstated size: it ends, at the latest, where the next one or its segment does.
    pub fn unsized_table(
        &self,
        segments: &Segments,
        what: &str,
        tag: DynamicTag,
    ) -> Result<Range<u64>, Cause> {
        let Some(address) = self.get(tag) else { return Ok(0..0) };
        let room = segments.bytes_at(what, address)?;
        let is_chain = tag == elf::DT_VERDEF || tag == elf::DT_VERNEED;
        let limit = if is_chain { MOST_VERSION_BYTES } else { MOST_UNSIZED_BYTES };
        let later = TABLE_TAGS.iter().filter_map(|&tag| self.get(tag)).filter(|&at| at > address);
        let size = later.map(|at| at - address).fold(limit.min(room.end - room.start), u64::min);
        Ok(room.start..room.start + size)
    }

    /// What glibc asserts of these entries. `relative` is how many relocations at the start of
    /// `DT_RELA` are relative ones.
    pub fn fault<H: FileHeader>(&self, segments: &Segments, relative: u64) -> Option<&'static str> {
        let has = |tag| self.get(tag).is_some_and(|value| value != 0);
        let has_size =
            |table, entry, size: usize| !has(table) || self.get(entry) == Some(size as u64);
        let is_mapped = |tag| {
            let holds =
                |address| segments.of(elf::PT_LOAD).any(|it| it.memory().contains(&address));
            !has(tag) || self.get(tag).is_some_and(holds)
        };
        let is_format = |tag: u64| [elf::DT_REL, elf::DT_RELA].iter().any(|it| it.0 as u64 == tag);
        if !has_size(elf::DT_RELA, elf::DT_RELAENT, size_of::<H::Rela>())
            || !has_size(elf::DT_REL, elf::DT_RELENT, size_of::<H::Rel>())
            || !has_size(elf::DT_RELR, elf::DT_RELRENT, size_of::<H::Word>())
            || !self.get(elf::DT_PLTREL).is_none_or(is_format)
        {
            Some("its dynamic table gives its relocations a wrong size or format")
        } else if self.get(elf::DT_RELACOUNT).is_some_and(|count| count > relative) {
            Some("its dynamic table counts more relative relocations than it has")
        } else if PAIRED_TAGS.iter().any(|&(tag, other)| has(tag) && self.get(other).is_none()) {
            Some("its dynamic table has an entry without the one that belongs to it")
        } else if !STARTUP_TAGS.into_iter().all(is_mapped) {
            Some("the code that starts or ends it lies outside every segment")
        } else {
            None
        }
    }

    /// The addresses that relocations may write to.
    pub fn relocatable(&self, segments: &Segments) -> Vec<Range<u64>> {
        let flags = self.get(elf::DT_FLAGS).unwrap_or(0);
        let writes_code = self.get(elf::DT_TEXTREL).is_some() || flags & elf::DF_TEXTREL.0 != 0;
        let loads = segments.of(elf::PT_LOAD).filter(|load| load.writable || writes_code);
        joined(loads.map(|load| load.memory()).collect())
    }

    /// For a 64-bit file. `relocations` gives the place and the addend of each.
    pub fn initialisers(
        &self,
        segments: &Segments,
        relocations: impl Iterator<Item = (u64, u64)>,
    ) -> Initialisers {
        let tags = (elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ);
        let (Some(address), Ok(table)) = (self.get(tags.0), self.sized_table(segments, "", tags))
        else {
            return Initialisers::default();
        };
        let size = table.end - table.start;
        let skipped = 8 * (size / 8).saturating_sub(MOST_INITIALISERS);
        let places = address.saturating_add(skipped)..address.saturating_add(size);
        let filled = relocations.filter(|(place, _)| places.contains(place));
        let addresses: Vec<u64> =
            filled.map(|(_, addend)| addend).take(MOST_INITIALISERS as usize).collect();
        // Packed relocations, and programs at a fixed address, leave them in the table itself.
        match addresses.is_empty() {
            true => Initialisers::Table(table.start + skipped..table.end),
            false => Initialisers::Addresses(addresses),
        }
    }

    pub fn summary(&self, strings: &mut Strings) -> Result<Dynamic, Cause> {
        let mut names = |tags: &[DynamicTag]| {
            let offsets = self.0.iter().filter(|(tag, _)| tags.contains(tag));
            if offsets.clone().count() > MOST_NEEDED {
                return Err(Cause::OverLimit(format!("it names over {MOST_NEEDED} libraries")));
            }
            offsets.map(|&(_, offset)| strings.text(offset)).collect::<Result<Vec<_>, _>>()
        };
        let flag = |tag, bit: u64| self.get(tag).is_some_and(|flags| flags & bit != 0);
        let mut filters = names(&[elf::DT_FILTER])?;
        if !filters.is_empty() {
            let linked = names(&[elf::DT_NEEDED])?;
            filters.retain(|name| !linked.contains(name));
        }
        Ok(Dynamic {
            present: true,
            soname: names(&[elf::DT_SONAME])?.pop(),
            needed: names(&[elf::DT_NEEDED, elf::DT_FILTER])?,
            filters,
            auxiliary: names(&[elf::DT_AUXILIARY])?,
            rpath: names(&[elf::DT_RPATH])?.pop(),
            runpath: names(&[elf::DT_RUNPATH])?.pop(),
            bind_now: self.get(elf::DT_BIND_NOW).is_some()
                || flag(elf::DT_FLAGS, elf::DF_BIND_NOW.0)
                || flag(elf::DT_FLAGS_1, elf::DF_1_NOW.0),
            no_open: flag(elf::DT_FLAGS_1, elf::DF_1_NOOPEN.0),
            no_default_directories: flag(elf::DT_FLAGS_1, elf::DF_1_NODEFLIB.0),
            pie: flag(elf::DT_FLAGS_1, elf::DF_1_PIE.0),
            debug: self.get(elf::DT_DEBUG).is_some(),
            relr: self.get(elf::DT_RELRSZ).is_some_and(|size| size > 0),
        })
    }
}
