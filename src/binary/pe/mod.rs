//! The architecture of a PE file. Its symbols are not read.

use std::sync::Arc;

use goblin::pe::{characteristic, header as pe};

use super::foreign::read_header;
use super::{Foreign, Format, Slice};
use crate::binary::Source;
use crate::error::Cause;

#[derive(Debug)]
pub struct Details {}

pub(super) fn read(source: &mut dyn Source) -> Result<Option<Foreign>, Cause> {
    Ok(parse(&read_header(source, 0)?))
}

/// Text may begin with `MZ` too, so a header that does not parse is no damage.
fn parse(bytes: &[u8]) -> Option<Foreign> {
    let header = pe::Header::parse(bytes).ok()?;
    let directories = header.optional_header.map(|optional| optional.data_directories);
    // .NET assemblies say x86 and run anywhere.
    if directories.is_some_and(|directories| directories.get_clr_runtime_header().is_some()) {
        return None;
    }
    let arch = match header.coff_header.machine {
        pe::COFF_MACHINE_X86_64 => "amd64",
        pe::COFF_MACHINE_X86 => "x86",
        pe::COFF_MACHINE_ARM64 => "arm64",
        _ => "an unknown processor",
    };
    Some(Foreign {
        contents: Default::default(),
        format: Format::Pe,
        is_library: characteristic::is_dll(header.coff_header.characteristics),
        slices: vec![Arc::new(Slice {
            arch,
            needed: Vec::new(),
            own_name: None,
            symbols: None,
            details: super::Details::Pe(Details {}),
        })],
    })
}
