//! The DLLs that a PE file names, and what it takes from each.

use object::read::pe::ImageThunkData;
use object::{LittleEndian as LE, pe};

use super::{Headers, Image, ordinal_name};
use crate::error::{Cause, damaged};
use crate::text;

/// A program of Windows itself names a few hundred.
const MOST_LIBRARIES: u64 = 4096;
const LONGEST_LIBRARY_NAME: usize = 1024;

pub(super) struct Library {
    pub name: String,
    pub imports: Vec<Vec<u8>>,
}

/// The DLLs that are loaded with it. The loader passes over one from which nothing is taken.
pub(super) fn read(image: &mut Image<'_>, headers: &Headers<'_>) -> Result<Vec<Library>, Cause> {
    let mut libraries = Vec::new();
    let Some((table, _)) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) else {
        return Ok(libraries);
    };
    for index in 0..=MOST_LIBRARIES {
        let entry: pe::ImageImportDescriptor = image.record("the import table", table, index)?;
        if entry.name.get(LE) == 0 || entry.first_thunk.get(LE) == 0 {
            return Ok(libraries);
        }
        let name = library_name(&image.name(entry.name.get(LE).into())?)?;
        // Some linkers write only the list that the loader overwrites.
        let list = match entry.original_first_thunk.get(LE) {
            0 => entry.first_thunk.get(LE),
            list => list,
        };
        let imports = match headers.is_64_bit {
            true => names::<pe::ImageThunkData64>(image, list)?,
            false => names::<pe::ImageThunkData32>(image, list)?,
        };
        if !imports.is_empty() {
            libraries.push(Library { name, imports });
        }
    }
    Err(Cause::OverLimit(format!("it names over {MOST_LIBRARIES} DLLs")))
}

fn names<Thunk: ImageThunkData>(image: &mut Image<'_>, list: u32) -> Result<Vec<Vec<u8>>, Cause> {
    /// A hint comes before each name.
    const HINT_BYTES: u64 = 2;
    /// What a name takes in memory beyond its bytes.
    const ENTRY_BYTES: u64 = 32;
    let mut names = Vec::new();
    loop {
        let thunk: Thunk = image.record("a list of imports", list, names.len() as u64)?;
        if thunk.raw() == 0 {
            return Ok(names);
        }
        image.spend(ENTRY_BYTES)?;
        names.push(match thunk.is_ordinal() {
            true => ordinal_name(thunk.ordinal()),
            false => image.name(u64::from(thunk.address()) + HINT_BYTES)?,
        });
    }
}

/// The loader never reads this table, so one that is broken does not make the file so.
pub(super) fn delayed(image: &mut Image<'_>, headers: &Headers<'_>) -> Result<Vec<String>, Cause> {
    let mut names = Vec::new();
    let Some((table, _)) = headers.table(pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT) else {
        return Ok(names);
    };
    for index in 0..MOST_LIBRARIES {
        match delayed_name(image, table, index) {
            Ok(Some(name)) => names.push(name),
            Ok(None) | Err(Cause::Damaged(_)) => break,
            Err(cause) => return Err(cause),
        }
    }
    Ok(names)
}

fn delayed_name(image: &mut Image<'_>, table: u32, index: u64) -> Result<Option<String>, Cause> {
    let entry: pe::ImageDelayloadDescriptor = image.record("the delay table", table, index)?;
    match entry.dll_name_rva.get(LE) {
        0 => Ok(None),
        address => library_name(&image.name(address.into())?).map(Some),
    }
}

/// The loader adds the usual ending to a name without one.
pub(super) fn library_name(name: &[u8]) -> Result<String, Cause> {
    if name.is_empty() || name.len() > LONGEST_LIBRARY_NAME {
        return damaged(format!("the name of a DLL has {} bytes", name.len()));
    }
    let ending = if name.contains(&b'.') { "" } else { ".dll" };
    Ok(format!("{}{ending}", text::decode(name)))
}
