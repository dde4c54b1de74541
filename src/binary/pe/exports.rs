//! What a PE file exports, by name and by ordinal, and which of those it forwards.

use object::{LittleEndian as LE, U16, U32, pe};

use super::imports::library_name;
use super::{Forwarder, Headers, Image, Pe, ordinal_name};
use crate::binary::SymbolsBuilder;
use crate::error::Cause;

pub(super) fn read(
    image: &mut Image<'_>,
    headers: &Headers<'_>,
    symbols: &mut SymbolsBuilder,
    file: &mut Pe,
) -> Result<(), Cause> {
    let Some((start, size)) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) else {
        return Ok(());
    };
    let what = "the export table";
    let table: pe::ImageExportDirectory = image.record(what, start, 0)?;
    // An index has 16 bits, so nothing reaches a later entry.
    let count = table.number_of_functions.get(LE).min(1 << 16);
    let addresses: Vec<U32<LE>> = image.table(what, table.address_of_functions.get(LE), count)?;
    let count = table.number_of_names.get(LE);
    let names: Vec<U32<LE>> = image.table(what, table.address_of_names.get(LE), count)?;
    let indices: Vec<U16<LE>> = image.table(what, table.address_of_name_ordinals.get(LE), count)?;

    // An address within the table is that of a forwarder's text.
    let mut note_forwarder = |image: &mut Image<'_>, name: &[u8], address: u32| {
        if address.checked_sub(start).is_some_and(|within| within < size) {
            file.forwarders.insert(name.to_vec(), forwarder(&image.name(address.into())?)?);
        }
        Ok::<(), Cause>(())
    };
    for (name, index) in names.iter().zip(&indices) {
        let address = addresses.get(usize::from(index.get(LE))).map(|address| address.get(LE));
        let Some(address) = address.filter(|&address| address != 0) else { continue };
        let name = image.name(name.get(LE).into())?;
        note_forwarder(image, &name, address)?;
        symbols.export(&name, None, false);
    }
    let ordinals = (u64::from(table.base.get(LE))..).map_while(|one| u16::try_from(one).ok());
    for (address, ordinal) in addresses.iter().map(|address| address.get(LE)).zip(ordinals) {
        if address != 0 {
            note_forwarder(image, &ordinal_name(ordinal), address)?;
            file.ordinals.push(ordinal);
        }
    }
    Ok(())
}

/// Reads `DLL.NAME` or `DLL.#7`. Text without a dot leads to no DLL, which only an import shows.
fn forwarder(text: &[u8]) -> Result<Forwarder, Cause> {
    let (library, name) = match memchr::memrchr(b'.', text) {
        Some(dot) if dot > 0 => (&text[..dot], &text[dot + 1..]),
        _ => (&b"?"[..], text),
    };
    Ok(Forwarder { library: library_name(library)?, name: name.to_vec() })
}
