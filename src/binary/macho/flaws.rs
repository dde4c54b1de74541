//! What dyld's validation objects to in load commands, after its `mach_o/UnsafeHeader.cpp`.
//! Whether it refuses the file for that depends on the SDK, and is for the rules to say.

use std::ops::Range;

use itertools::Itertools;
use object::Endianness;
use object::macho::{self, VmProt};
use object::read::macho::{Section, Segment};
use rustc_hash::FxHashSet;

use super::{Kind, Slice};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Flaw {
    NoUuid,
    /// A second `LC_UUID` or `LC_ID_DYLIB`.
    SecondCommand,
    NoInstallName,
    /// Only a library may have one.
    StrayInstallName,
    NoLibraries,
    /// `__DATA_CONST` lacks `SG_READ_ONLY`.
    NotReadOnly,
    Permissions,
    /// A segment overlaps another, is larger on disk than in memory, or begins after its section.
    Bounds,
    SectionPastEnd,
    SegmentOrder,
    SecondSegment,
}

/// A flaw, with the name of the segment or the load command that it is about.
pub type NamedFlaw = (Flaw, String);

/// What the load commands have shown so far.
#[derive(Default)]
pub(super) struct Validation {
    pub uuids: usize,
    pub install_names: usize,
    /// Such a library is meant for the system's shared cache, where the flag is not needed.
    pub has_split_info: bool,
    segments: Vec<Extent>,
    flaws: Vec<NamedFlaw>,
}

struct Extent {
    name: String,
    in_memory: Range<u64>,
    in_file: Range<u64>,
}

fn span(start: impl Into<u64>, size: impl Into<u64>) -> Range<u64> {
    let start = start.into();
    start..start.saturating_add(size.into())
}

fn required_permissions(segment: &str) -> Option<VmProt> {
    match segment {
        "__TEXT" => Some(macho::VM_PROT_READ | macho::VM_PROT_EXECUTE),
        "__DATA" | "__DATA_CONST" => Some(macho::VM_PROT_READ | macho::VM_PROT_WRITE),
        "__LINKEDIT" => Some(macho::VM_PROT_READ),
        _ => None,
    }
}

impl Validation {
    pub fn add_segment(
        &mut self,
        endian: Endianness,
        segment: &impl Segment<Endian = Endianness>,
        sections: &[u8],
    ) -> object::Result<()> {
        let name = text::decode(segment.name()).into_owned();
        let in_memory = span(segment.vmaddr(endian), segment.vmsize(endian));
        let in_file = span(segment.fileoff(endian), segment.filesize(endian));
        let permissions = segment.initprot(endian);
        let mut add = |flaw, holds: bool| {
            if holds {
                self.flaws.push((flaw, name.clone()));
            }
        };
        if in_file.end - in_file.start > in_memory.end - in_memory.start {
            // Go's debug information lies in a segment that is never mapped.
            let is_unmapped = in_memory.is_empty() && permissions == VmProt(0);
            add(Flaw::Bounds, !is_unmapped);
        } else {
            add(Flaw::Permissions, required_permissions(&name).is_some_and(|it| it != permissions));
            let is_read_only = segment.flags(endian).contains(macho::SG_READ_ONLY);
            add(Flaw::NotReadOnly, name == "__DATA_CONST" && !is_read_only);
            let sections = segment.sections(endian, sections)?.iter();
            let mut sections = sections.map(|it| span(it.addr(endian), it.size(endian)));
            add(Flaw::Bounds, sections.clone().any(|section| section.start < in_memory.start));
            add(Flaw::SectionPastEnd, sections.any(|section| section.end > in_memory.end));
        }
        self.segments.push(Extent { name, in_memory, in_file });
        Ok(())
    }

    /// `is_fixed`: it is an old program that must lie at one address.
    pub fn finish(mut self, slice: &Slice, is_fixed: bool) -> Vec<NamedFlaw> {
        let is_library = slice.kind == Kind::Dylib;
        if is_library && self.has_split_info {
            self.flaws.retain(|(flaw, _)| *flaw != Flaw::NotReadOnly);
        }
        let of_commands = [
            (self.uuids == 0, Flaw::NoUuid, "LC_UUID"),
            (self.uuids > 1, Flaw::SecondCommand, "LC_UUID"),
            (self.install_names > 1, Flaw::SecondCommand, "LC_ID_DYLIB"),
            (self.install_names == 0 && is_library, Flaw::NoInstallName, "LC_ID_DYLIB"),
            (self.install_names == 1 && !is_library, Flaw::StrayInstallName, "LC_ID_DYLIB"),
            (slice.needed.is_empty(), Flaw::NoLibraries, "LC_LOAD_DYLIB"),
        ];
        let mut names = FxHashSet::default();
        let of_segments = [
            (Flaw::Bounds, self.overlapping(|segment| &segment.in_memory)),
            (Flaw::Bounds, self.overlapping(|segment| &segment.in_file)),
            (Flaw::SecondSegment, self.segments.iter().find(|it| !names.insert(&it.name))),
            (Flaw::SegmentOrder, self.out_of_order(is_fixed)),
        ];
        let mut flaws = self.flaws.clone();
        for (holds, flaw, command) in of_commands {
            if holds {
                flaws.push((flaw, command.to_owned()));
            }
        }
        for (flaw, segment) in of_segments {
            flaws.extend(segment.map(|segment| (flaw, segment.name.clone())));
        }
        // One of each kind will do, but the permissions of each segment have a rule of their own.
        let key =
            |(flaw, name): &NamedFlaw| (*flaw, (*flaw == Flaw::Permissions).then(|| name.clone()));
        flaws.into_iter().unique_by(key).collect()
    }

    fn overlapping(&self, range: fn(&Extent) -> &Range<u64>) -> Option<&Extent> {
        let mut sorted = Vec::from_iter(&self.segments);
        sorted.sort_by_key(|segment| (range(segment).start, range(segment).end));
        let pair = sorted.windows(2).find(|pair| range(pair[0]).end > range(pair[1]).start)?;
        Some(pair[1])
    }

    /// dyld does not look at the place of the last segment.
    fn out_of_order(&self, is_fixed: bool) -> Option<&Extent> {
        let (_, segments) = self.segments.split_last()?;
        let pair = segments.iter().tuple_windows().find(|(earlier, later)| {
            (later.in_file.start < earlier.in_file.start && !later.in_file.is_empty())
                || (later.in_memory.start < earlier.in_memory.start && !is_fixed)
        });
        pair.map(|(_, later)| later)
    }
}
