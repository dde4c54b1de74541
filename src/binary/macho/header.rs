//! Where the slices of a file lie, and the header and load commands of each.

use std::ops::Range;

use goblin::mach::fat::{FatArch, FatHeader, SIZEOF_FAT_ARCH, SIZEOF_FAT_HEADER};
use object::macho::{self, DyldInfoCommand, LinkeditDataCommand, Platform, SymtabCommand, Version};
use object::read::macho::{LoadCommandData, LoadCommandVariant, MachHeader, Segment};
use object::{BigEndian, Endianness};

use super::flaws::Validation;
use super::{Kind, Link, Slice, invalid};
use crate::binary::source::{Source, records, span};
use crate::error::{Cause, damaged};
use crate::platform::Release;
use crate::text;

/// Java class files share the fat magic; their version stands where this count does.
const MOST_SLICES: usize = 20;
/// dyld's own limit.
const MOST_LIBRARIES: usize = 4096;

/// Offsets count from the start of the slice.
#[derive(Default)]
pub(super) struct Commands {
    pub slice: Slice,
    pub dyld_info: Option<DyldInfoCommand<Endianness>>,
    pub chained_fixups: Option<LinkeditDataCommand<Endianness>>,
    pub exports_trie: Option<LinkeditDataCommand<Endianness>>,
    pub symbol_table: Option<SymtabCommand<Endianness>>,
    pub signature: Option<Range<u64>>,
    /// Where the last segment ends.
    pub end: u64,
    /// The segment of code, which holds the strings too, and its address.
    pub text: Option<(Range<u64>, u64)>,
    validation: Validation,
}

/// In file order. There are none in another format, even one that shares the magic number.
pub(super) fn slices(source: &mut dyn Source, head: &[u8]) -> Result<Vec<Range<u64>>, Cause> {
    let Some(&magic) = head.first_chunk() else { return Ok(Vec::new()) };
    let entry_bytes = match u32::from_be_bytes(magic) {
        macho::FAT_MAGIC => SIZEOF_FAT_ARCH,
        macho::FAT_MAGIC_64 => size_of::<macho::FatArch64>(),
        macho::MH_MAGIC | macho::MH_CIGAM | macho::MH_MAGIC_64 | macho::MH_CIGAM_64 => {
            return Ok(Vec::from_iter(Some(0..source.size())));
        }
        _ => return Ok(Vec::new()),
    };
    let count = FatHeader::parse(head).map_or(0, |header| header.nfat_arch as usize);
    let table_end = (SIZEOF_FAT_HEADER + count.min(MOST_SLICES) * entry_bytes) as u64;
    if count > MOST_SLICES || table_end > source.size() {
        return Ok(Vec::new());
    }
    let mut ranges = Vec::new();
    for entry in source.read(SIZEOF_FAT_HEADER as u64..table_end)?.chunks_exact(entry_bytes) {
        // goblin reads only the 32-bit form.
        if let [wide] = records::<macho::FatArch64>(entry) {
            let (offset, size) = (wide.offset.get(BigEndian), wide.size.get(BigEndian));
            ranges.push(span(source, "a slice", offset, size)?);
        } else if let Ok(FatArch { offset, size, .. }) = FatArch::parse(entry, 0) {
            ranges.push(span(source, "a slice", offset.into(), size.into())?);
        }
    }
    ranges.sort_unstable_by_key(|range| range.start);
    if ranges.windows(2).any(|pair| pair[0].end > pair[1].start) {
        return damaged("its slices overlap");
    }
    Ok(ranges)
}

pub(super) fn kind(filetype: macho::FileType) -> Option<Kind> {
    match filetype {
        macho::MH_DYLIB => Some(Kind::Dylib),
        macho::MH_BUNDLE => Some(Kind::Bundle),
        macho::MH_EXECUTE => Some(Kind::Program),
        _ => None,
    }
}

pub(super) fn arch(cpu: macho::CpuType, subtype: macho::CpuSubtype) -> &'static str {
    match cpu {
        macho::CPU_TYPE_X86_64 => "x86_64",
        // An ordinary process cannot load code that signs its pointers.
        macho::CPU_TYPE_ARM64 if subtype.id() == macho::CPU_SUBTYPE_ARM64E => "arm64e",
        macho::CPU_TYPE_ARM64 => "arm64",
        macho::CPU_TYPE_X86 => "i386",
        macho::CPU_TYPE_POWERPC => "ppc",
        macho::CPU_TYPE_POWERPC64 => "ppc64",
        _ => "an unknown processor",
    }
}

impl Commands {
    /// `bytes` are the header and all commands.
    pub fn parse<Mach: MachHeader<Endian = Endianness>>(
        header: &Mach,
        endian: Endianness,
        kind: Kind,
        bytes: &[u8],
    ) -> Result<Commands, Cause> {
        let mut commands = Commands::default();
        let flags = header.flags(endian);
        commands.slice.kind = kind;
        commands.slice.is_flat = !flags.contains(macho::MH_TWOLEVEL);
        for command in header.load_commands(endian, bytes, 0).map_err(invalid)? {
            commands.add(endian, command.map_err(invalid)?).map_err(invalid)?;
        }
        if commands.slice.needed.len() > MOST_LIBRARIES {
            return damaged(format!("it links over {MOST_LIBRARIES} libraries"));
        }
        commands.slice.is_chained =
            commands.chained_fixups.is_some() || commands.exports_trie.is_some();
        // dyld never sees a static program.
        if kind != Kind::Program || flags.contains(macho::MH_DYLDLINK) {
            let is_fixed = kind == Kind::Program && !flags.contains(macho::MH_PIE);
            let validation = std::mem::take(&mut commands.validation);
            commands.slice.flaws = validation.finish(&commands.slice, is_fixed);
        }
        Ok(commands)
    }

    fn add(
        &mut self,
        endian: Endianness,
        command: LoadCommandData<'_, Endianness>,
    ) -> object::Result<()> {
        let string = |at| command.string(endian, at).map(|name| text::decode(name).into_owned());
        match command.variant()? {
            LoadCommandVariant::Segment32(segment, sections) => {
                self.add_segment(endian, segment, sections)?
            }
            LoadCommandVariant::Segment64(segment, sections) => {
                self.add_segment(endian, segment, sections)?
            }
            LoadCommandVariant::Dylib(library) => {
                let flags = command.dylib_use_flags(endian, library)?;
                let has = |flag| flags.is_some_and(|flags| flags.contains(flag));
                let is_reexported =
                    command.cmd() == macho::LC_REEXPORT_DYLIB || has(macho::DYLIB_USE_REEXPORT);
                // A lazy library is opened by the code that first calls into it.
                let is_weak =
                    matches!(command.cmd(), macho::LC_LOAD_WEAK_DYLIB | macho::LC_LAZY_LOAD_DYLIB)
                        || has(macho::DYLIB_USE_WEAK_LINK);
                self.slice.needed.push(string(library.dylib.name)?);
                self.slice.links.push(Link { is_weak: is_weak && !is_reexported, is_reexported });
            }
            LoadCommandVariant::IdDylib(own) => {
                self.slice.install_name = Some(string(own.dylib.name)?);
                self.validation.install_names += 1;
            }
            LoadCommandVariant::Uuid(_) => self.validation.uuids += 1,
            LoadCommandVariant::Rpath(entry) => self.slice.run_paths.push(string(entry.path)?),
            LoadCommandVariant::DyldInfo(info) => self.dyld_info = Some(*info),
            LoadCommandVariant::Symtab(table) => self.symbol_table = Some(*table),
            LoadCommandVariant::LinkeditData(data) => match command.cmd() {
                macho::LC_DYLD_CHAINED_FIXUPS => self.chained_fixups = Some(*data),
                macho::LC_DYLD_EXPORTS_TRIE => self.exports_trie = Some(*data),
                macho::LC_CODE_SIGNATURE => self.signature = Some(data_range(endian, data)),
                macho::LC_SEGMENT_SPLIT_INFO => {
                    self.validation.has_split_info = data.datasize.get(endian) > 0;
                }
                _ => {}
            },
            LoadCommandVariant::BuildVersion(build, _) => {
                let platform = build.platform.get(endian);
                self.add_platform(platform, build.minos.get(endian), build.sdk.get(endian));
            }
            LoadCommandVariant::VersionMin(build) => {
                let platform = match command.cmd() {
                    macho::LC_VERSION_MIN_IPHONEOS => macho::PLATFORM_IOS,
                    macho::LC_VERSION_MIN_TVOS => macho::PLATFORM_TVOS,
                    macho::LC_VERSION_MIN_WATCHOS => macho::PLATFORM_WATCHOS,
                    _ => macho::PLATFORM_MACOS,
                };
                let (minimum, sdk) = (build.version.get(endian), build.sdk.get(endian));
                // This command once had no field for the SDK.
                self.add_platform(platform, minimum, if sdk == Version(0) { minimum } else { sdk });
            }
            _ => {}
        }
        Ok(())
    }

    fn add_segment(
        &mut self,
        endian: Endianness,
        segment: &impl Segment<Endian = Endianness>,
        sections: &[u8],
    ) -> object::Result<()> {
        let (offset, size) = segment.file_range(endian);
        if size > 0 {
            let range = offset..offset.saturating_add(size);
            self.end = self.end.max(range.end);
            if segment.name() == b"__TEXT" {
                self.text.get_or_insert((range, segment.vmaddr(endian).into()));
            }
        }
        self.validation.add_segment(endian, segment, sections)
    }

    fn add_platform(&mut self, platform: Platform, minimum: Version, sdk: Version) {
        let release = |packed: Version| Release::new(packed.major(), packed.minor().into());
        // A library that also serves Mac Catalyst has a command for each.
        if self.slice.platform.is_none() || platform == macho::PLATFORM_MACOS {
            self.slice.platform = Some(platform.0);
            self.slice.minimum = Some(release(minimum));
            self.slice.sdk = Some(Release { patch: sdk.update().into(), ..release(sdk) });
        }
    }
}

/// Before `LC_BUILD_VERSION`, only the processor told a simulator from a device.
pub(super) fn platform_on(arch: &str, platform: u32) -> u32 {
    let simulator = match Platform(platform) {
        macho::PLATFORM_IOS => macho::PLATFORM_IOSSIMULATOR,
        macho::PLATFORM_TVOS => macho::PLATFORM_TVOSSIMULATOR,
        macho::PLATFORM_WATCHOS => macho::PLATFORM_WATCHOSSIMULATOR,
        other => other,
    };
    if matches!(arch, "x86_64" | "i386") { simulator.0 } else { platform }
}

pub(super) fn range(offset: u32, size: impl Into<u64>) -> Range<u64> {
    offset.into()..u64::from(offset) + size.into()
}

pub(super) fn data_range(endian: Endianness, data: &LinkeditDataCommand<Endianness>) -> Range<u64> {
    range(data.dataoff.get(endian), data.datasize.get(endian))
}
