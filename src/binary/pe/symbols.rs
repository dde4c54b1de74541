//! What a PE file imports from which DLL, and what it exports or forwards.

use goblin::pe::data_directories::DataDirectory;
use goblin::pe::optional_header::MAGIC_64;
use object::read::pe::ImageThunkData;
use object::{LittleEndian as LE, U16, U32, pe};

use super::header::Headers;
use super::image::Image;
use super::{Forwarder, Pe, ordinal_name};
use crate::binary::source::Allowance;
use crate::binary::{ImportFlags, SymbolsBuilder};
use crate::error::{Cause, damaged};
use crate::text;

/// A program of Windows itself names a few hundred.
const MOST_LIBRARIES: u64 = 4096;
const LONGEST_LIBRARY_NAME: usize = 1024;
/// A hint comes before each imported name.
const HINT_BYTES: u64 = 2;

struct Library {
    name: String,
    imports: Vec<Vec<u8>>,
}

pub(super) fn read(image: &mut Image, headers: &Headers, file: &mut Pe) -> Result<(), Cause> {
    let libraries = imports(image, headers)?;
    file.needed = libraries.iter().map(|library| library.name.clone()).collect();
    let mut symbols = SymbolsBuilder::without_versions(file.needed.clone());
    for (library, position) in libraries.iter().zip(0..) {
        for name in &library.imports {
            symbols.import(name, Some(position), ImportFlags::default());
        }
    }
    if let Some(table) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT) {
        match delayed(image, table.virtual_address, &mut file.delayed) {
            // The loader never reads this table, so the file loads even if it is broken.
            Ok(()) | Err(Cause::Damaged(_)) => {}
            Err(cause) => return Err(cause),
        }
    }
    if let Some(table) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) {
        exports(image, table, &mut symbols, file)?;
    }
    file.symbols = symbols.finish()?;
    Ok(())
}

/// The DLLs that are loaded with it. The loader passes over one from which nothing is taken.
fn imports(image: &mut Image, headers: &Headers) -> Result<Vec<Library>, Cause> {
    let mut libraries = Vec::new();
    let Some(table) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) else { return Ok(libraries) };
    for index in 0..=MOST_LIBRARIES {
        let entry: pe::ImageImportDescriptor =
            image.record("the import table", table.virtual_address, index)?;
        if entry.name.get(LE) == 0 || entry.first_thunk.get(LE) == 0 {
            return Ok(libraries);
        }
        let name = library_name(&image.name(entry.name.get(LE).into())?)?;
        // Some linkers write only the list that the loader overwrites.
        let list = match entry.original_first_thunk.get(LE) {
            0 => entry.first_thunk.get(LE),
            list => list,
        };
        let imports = match headers.optional.standard_fields.magic {
            MAGIC_64 => imported_names::<pe::ImageThunkData64>(image, list)?,
            _ => imported_names::<pe::ImageThunkData32>(image, list)?,
        };
        if !imports.is_empty() {
            libraries.push(Library { name, imports });
        }
    }
    Err(Cause::OverLimit(format!("it names over {MOST_LIBRARIES} DLLs")))
}

fn imported_names<T: ImageThunkData>(image: &mut Image, list: u32) -> Result<Vec<Vec<u8>>, Cause> {
    let mut names = Vec::new();
    loop {
        let thunk: T = image.record("a list of imports", list, names.len() as u64)?;
        if thunk.raw() == 0 {
            return Ok(names);
        }
        image.allowance.spend(Allowance::ENTRY_BYTES)?;
        if thunk.is_ordinal() {
            names.push(ordinal_name(thunk.ordinal()));
        } else {
            names.push(image.name(u64::from(thunk.address()) + HINT_BYTES)?);
        }
    }
}

fn delayed(image: &mut Image, table: u32, libraries: &mut Vec<String>) -> Result<(), Cause> {
    for index in 0..MOST_LIBRARIES {
        let entry: pe::ImageDelayloadDescriptor = image.record("the delay table", table, index)?;
        match entry.dll_name_rva.get(LE) {
            0 => break,
            address => libraries.push(library_name(&image.name(address.into())?)?),
        }
    }
    Ok(())
}

fn exports(
    image: &mut Image,
    DataDirectory { virtual_address: start, size }: DataDirectory,
    symbols: &mut SymbolsBuilder,
    file: &mut Pe,
) -> Result<(), Cause> {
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

/// The loader adds the usual ending to a name without one.
fn library_name(name: &[u8]) -> Result<String, Cause> {
    if name.is_empty() || name.len() > LONGEST_LIBRARY_NAME {
        return damaged(format!("the name of a DLL has {} bytes", name.len()));
    }
    let ending = if name.contains(&b'.') { "" } else { ".dll" };
    Ok(format!("{}{ending}", text::decode(name)))
}
