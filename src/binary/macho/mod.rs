//! The architecture and minimum system of a Mach-O file. Its symbols are not read.

use std::sync::Arc;

use goblin::mach::constants::cputype;
use goblin::mach::load_command::{CommandVariant, LoadCommand};
use goblin::mach::{fat, header as mach};

use super::foreign::read_header;
use super::{Foreign, Format, Slice};
use crate::binary::Source;
use crate::error::Cause;
use crate::platform::Release;

/// Java class files share the fat magic; their version stands where this count does.
const MOST_SLICES: usize = 20;

#[derive(Debug)]
pub struct Details {
    pub platform: Option<u32>,
    pub minimum: Option<Release>,
}

pub(super) fn read(source: &mut dyn Source, head: &[u8]) -> Result<Option<Foreign>, Cause> {
    let Some(&magic) = head.first_chunk::<4>() else { return Ok(None) };
    match u32::from_be_bytes(magic) {
        fat::FAT_MAGIC => read_universal(source, head),
        mach::MH_MAGIC | mach::MH_CIGAM | mach::MH_MAGIC_64 | mach::MH_CIGAM_64 => {
            read_slices(source, &[0])
        }
        _ => Ok(None),
    }
}

fn read_universal(source: &mut dyn Source, head: &[u8]) -> Result<Option<Foreign>, Cause> {
    let count = fat::FatHeader::parse(head).map_or(0, |header| header.nfat_arch as usize);
    if count == 0 || count > MOST_SLICES {
        return Ok(None);
    }
    let table = read_header(source, 0)?;
    let entry = |index| fat::SIZEOF_FAT_HEADER + index * fat::SIZEOF_FAT_ARCH;
    let offsets =
        (0..count).map(|index| fat::FatArch::parse(&table, entry(index)).map(|arch| arch.offset));
    let Ok(mut offsets) = offsets.collect::<Result<Vec<_>, _>>() else { return Ok(None) };
    offsets.sort_unstable();
    read_slices(source, &offsets)
}

fn read_slices(source: &mut dyn Source, offsets: &[u32]) -> Result<Option<Foreign>, Cause> {
    let mut file = Foreign {
        format: Format::MachO,
        is_library: false,
        slices: Vec::new(),
        contents: Default::default(),
    };
    for &offset in offsets {
        let bytes = read_header(source, offset.into())?;
        if bytes.starts_with(b"!<arch>") {
            return Ok(None);
        }
        let Some((kind, slice)) = read_slice(&bytes) else {
            return Err(Cause::Damaged(format!(
                "its Mach-O header at offset {offset:#x} is invalid"
            )));
        };
        match kind {
            mach::MH_DYLIB | mach::MH_BUNDLE => file.is_library = true,
            mach::MH_EXECUTE => {}
            _ => return Ok(None),
        }
        file.slices.push(Arc::new(slice));
    }
    Ok(Some(file))
}

fn read_slice(bytes: &[u8]) -> Option<(u32, Slice)> {
    let context = goblin::mach::parse_magic_and_ctx(bytes, 0).ok()?.1?;
    let word = |at: usize| {
        let word = *bytes.get(at..)?.first_chunk()?;
        Some(if context.is_little_endian() {
            u32::from_le_bytes(word)
        } else {
            u32::from_be_bytes(word)
        })
    };
    let (cpu, kind, commands) = (word(4)?, word(12)?, word(16)?);
    let mut offset = if context.is_big() { mach::SIZEOF_HEADER_64 } else { mach::SIZEOF_HEADER_32 };
    let (mut platform, mut minimum) = (None, None);
    for _ in 0..commands.min(4096) {
        match LoadCommand::parse(bytes, &mut offset, context.le).ok()?.command {
            CommandVariant::VersionMinMacosx(command) => minimum = Some(command.version),
            CommandVariant::BuildVersion(command) => {
                (platform, minimum) = (Some(command.platform), Some(command.minos));
            }
            _ => {}
        }
    }
    let arch = match cpu {
        cputype::CPU_TYPE_X86_64 => "x86_64",
        cputype::CPU_TYPE_ARM64 => "arm64",
        cputype::CPU_TYPE_I386 => "i386",
        cputype::CPU_TYPE_POWERPC => "ppc",
        cputype::CPU_TYPE_POWERPC64 => "ppc64",
        _ => "an unknown processor",
    };
    let release = |packed: u32| Release::new((packed >> 16) as u16, (packed >> 8) as u16 & 0xff);
    let details = super::Details::MachO(Details { platform, minimum: minimum.map(release) });
    Some((kind, Slice { arch, needed: Vec::new(), own_name: None, symbols: None, details }))
}
