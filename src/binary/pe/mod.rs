//! Byte ranges of a PE file in, an owned summary out: what it imports from which DLL, and what it
//! exports.

mod exports;
mod image;
mod imports;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, optional_header_magic};
use object::{LittleEndian as LE, pe};

use self::image::Image;
use super::Symbols;
use super::contents::{Contents, Layout};
use super::source::Pieces;
use crate::binary::Source;
use crate::binary::{ImportFlags, SymbolsBuilder};
use crate::error::Cause;
use crate::platform::{Arch, OsKind, Release};

#[derive(Debug, Default)]
pub struct Pe {
    /// `None` for a processor that no wheel tag covers.
    pub arch: Option<Arch>,
    pub is_library: bool,
    pub needed: Vec<String>,
    pub symbols: Symbols,
    /// Microsoft's linker has the version of its toolset, such as 14.40.
    pub linker: (u8, u8),
    /// The DLLs that are loaded only when one of their functions is first called.
    pub delayed: Vec<String>,
    /// The ordinals that it exports, sorted.
    ordinals: Vec<u16>,
    /// By exported name, and by ordinal as [`ordinal_name`] spells it.
    forwarders: BTreeMap<Vec<u8>, Forwarder>,
    pub layout: Layout,
    pub contents: Contents,
}

/// An export that stands for one of another DLL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forwarder {
    pub library: String,
    pub name: Vec<u8>,
}

impl Pe {
    pub fn arch_name(&self) -> &'static str {
        self.arch.map_or("an unknown processor", |arch| OsKind::Windows.arch_name(arch))
    }

    pub fn has_ordinal(&self, ordinal: u16) -> bool {
        self.ordinals.binary_search(&ordinal).is_ok()
    }

    pub fn forwarder(&self, name: &[u8]) -> Option<&Forwarder> {
        self.forwarders.get(name)
    }

    /// The release of Visual C++ that linked it, if that is 2015 or later.
    pub fn toolset(&self) -> Option<Release> {
        let (major, minor) = self.linker;
        (major == 14).then(|| Release::new(major.into(), minor.into()))
    }
}

/// An import by number goes by the name `#7`, as it does in a forwarder.
fn ordinal_name(ordinal: u16) -> Vec<u8> {
    format!("#{ordinal}").into_bytes()
}

pub fn ordinal_of(name: &[u8]) -> Option<u16> {
    str::from_utf8(name.strip_prefix(b"#")?).ok()?.parse().ok()
}

/// Text may begin with `MZ` too, so a header that does not parse is no damage.
pub(super) fn read(source: &mut dyn Source, head: &[u8]) -> Result<Option<Pe>, Cause> {
    /// Linkers put the headers and the section table into the first page.
    const USUAL_BYTES: u64 = 4096;
    const MOST_BYTES: u64 = 256 << 10;
    if !head.starts_with(b"MZ") {
        return Ok(None);
    }
    for length in [USUAL_BYTES, MOST_BYTES] {
        let mut head = Pieces::new(source.size());
        head.add(0, source.read(0..source.size().min(length))?);
        let headers = match optional_header_magic(&head) {
            Ok(pe::IMAGE_NT_OPTIONAL_HDR32_MAGIC) => Headers::parse::<pe::ImageNtHeaders32>(&head),
            _ => Headers::parse::<pe::ImageNtHeaders64>(&head),
        };
        if let Some(headers) = headers {
            return summarize(source, &headers);
        }
    }
    Ok(None)
}

/// What the 32-bit and the 64-bit form have in common.
struct Headers<'a> {
    file: &'a pe::ImageFileHeader,
    is_64_bit: bool,
    linker: (u8, u8),
    size: u32,
    directories: object::read::pe::DataDirectories<'a>,
    sections: object::read::pe::SectionTable<'a>,
}

impl<'a> Headers<'a> {
    fn parse<Nt: ImageNtHeaders>(head: &'a Pieces) -> Option<Headers<'a>> {
        let mut offset = pe::ImageDosHeader::parse(head).ok()?.nt_headers_offset().into();
        let (headers, directories) = Nt::parse(head, &mut offset).ok()?;
        let optional = headers.optional_header();
        Some(Headers {
            file: headers.file_header(),
            is_64_bit: headers.is_type_64(),
            linker: (optional.major_linker_version(), optional.minor_linker_version()),
            size: optional.size_of_headers(),
            directories,
            sections: headers.sections(head, offset).ok()?,
        })
    }

    /// The address and size of one of the tables, if the file has it.
    fn table(&self, index: usize) -> Option<(u32, u32)> {
        self.directories.get(index).map(pe::ImageDataDirectory::address_range)
    }
}

fn summarize(source: &mut dyn Source, headers: &Headers<'_>) -> Result<Option<Pe>, Cause> {
    let arch = match headers.file.machine.get(LE) {
        pe::IMAGE_FILE_MACHINE_AMD64 => Some(Arch::X86_64),
        pe::IMAGE_FILE_MACHINE_I386 => Some(Arch::I686),
        pe::IMAGE_FILE_MACHINE_ARM64 => Some(Arch::Aarch64),
        _ => None,
    };
    let mut image = Image::new(source, headers)?;
    let layout = image.lay_out(arch.filter(|arch| arch.is_64_bit()));
    if is_managed(&mut image, headers)? {
        return Ok(None);
    }
    let is_library = headers.file.characteristics.get(LE).contains(pe::IMAGE_FILE_DLL);
    let mut file = Pe { arch, is_library, linker: headers.linker, layout, ..Pe::default() };
    let libraries = imports::read(&mut image, headers)?;
    let needed: Vec<String> = libraries.iter().map(|library| library.name.clone()).collect();
    let mut symbols = SymbolsBuilder::without_versions(needed.clone());
    for (library, position) in libraries.iter().zip(0..) {
        for name in &library.imports {
            symbols.import(name, Some(position), ImportFlags::default());
        }
    }
    file.delayed = imports::delayed(&mut image, headers)?;
    exports::read(&mut image, headers, &mut symbols, &mut file)?;
    source.keep(Vec::new());
    Ok(Some(Pe { needed, symbols: symbols.finish()?, ..file }))
}

/// .NET loads its assemblies itself, and most say x86 and run anywhere. C++/CLI is native code too.
fn is_managed(image: &mut Image<'_>, headers: &Headers<'_>) -> Result<bool, Cause> {
    let Some((address, _)) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR) else {
        return Ok(false);
    };
    let flags = image.record::<pe::ImageCor20Header>("the .NET header", address, 0)?.flags.get(LE);
    Ok(flags.contains(pe::COMIMAGE_FLAGS_ILONLY) || flags.contains(pe::COMIMAGE_FLAGS_IL_LIBRARY))
}
