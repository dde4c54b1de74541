//! Reads one PE file: its headers, and then the tables that they point to.

use std::mem::offset_of;

use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86, COFF_MACHINE_X86_64};
use goblin::pe::optional_header::MAGIC_64;
use object::{LittleEndian as LE, pe};

use super::header::Headers;
use super::image::Image;
use super::{Pe, symbols};
use crate::binary::Source;
use crate::error::Cause;
use crate::platform::Arch;

/// Linkers put the headers and the section table into the first page.
const USUAL_HEADER_BYTES: u64 = 4096;
const MOST_HEADER_BYTES: u64 = 256 << 10;

/// Text may begin with `MZ` too, so a header that does not parse is no damage.
pub fn parse(source: &mut dyn Source, head: &[u8]) -> Result<Option<Pe>, Cause> {
    if !head.starts_with(b"MZ") {
        return Ok(None);
    }
    for length in [USUAL_HEADER_BYTES, MOST_HEADER_BYTES] {
        if let Some(headers) = Headers::parse(&source.read(0..source.size().min(length))?) {
            return summarise(source, &headers);
        }
    }
    Ok(None)
}

fn summarise(source: &mut dyn Source, headers: &Headers<'_>) -> Result<Option<Pe>, Cause> {
    let arch = match headers.file.machine {
        COFF_MACHINE_X86_64 => Some(Arch::X86_64),
        COFF_MACHINE_X86 => Some(Arch::I686),
        COFF_MACHINE_ARM64 => Some(Arch::Aarch64),
        _ => None,
    };
    let mut image = Image::new(source, headers)?;
    let layout = image.lay_out(arch.filter(|arch| arch.is_64_bit()));
    if is_managed(&mut image, headers)? {
        return Ok(None);
    }
    let is_library = goblin::pe::characteristic::is_dll(headers.file.characteristics);
    let fields = &headers.optional.standard_fields;
    let linker = (fields.major_linker_version, fields.minor_linker_version);
    let mut file = Pe { arch, is_library, linker, layout, ..Pe::default() };
    file.dependent_load_flags = dependent_load_flags(&mut image, headers).unwrap_or(0);
    symbols::read(&mut image, headers, &mut file)?;
    source.keep(Vec::new());
    Ok(Some(file))
}

/// `None` if the table of settings is absent, damaged, or older than the field.
fn dependent_load_flags(image: &mut Image<'_>, headers: &Headers<'_>) -> Option<u16> {
    let table = headers.table(pe::IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG)?.virtual_address;
    let offset = match headers.optional.standard_fields.magic {
        MAGIC_64 => offset_of!(pe::ImageLoadConfigDirectory64, dependent_load_flags),
        _ => offset_of!(pe::ImageLoadConfigDirectory32, dependent_load_flags),
    };
    let start = image.peek(table, offset + size_of::<u16>())?;
    let size = u32::from_le_bytes(*start.first_chunk()?);
    (size as usize >= start.len()).then_some(u16::from_le_bytes(*start.last_chunk()?))
}

/// .NET loads its assemblies itself, and most say x86 and run anywhere. C++/CLI is native code too.
fn is_managed(image: &mut Image<'_>, headers: &Headers<'_>) -> Result<bool, Cause> {
    let Some(table) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR) else {
        return Ok(false);
    };
    let header: pe::ImageCor20Header = image.record("the .NET header", table.virtual_address, 0)?;
    let flags = header.flags.get(LE);
    Ok(flags.contains(pe::COMIMAGE_FLAGS_ILONLY) || flags.contains(pe::COMIMAGE_FLAGS_IL_LIBRARY))
}
