//! Reads the tables of the symbol versions that a file defines and needs.

use object::{Endianness, Pod, elf};

use crate::binary::symbols::{Strings, VersionNeed, Versions};
use crate::error::{Cause, damaged};

/// An index has 15 bits, so a longer chain repeats itself.
const MOST_VERSIONS: usize = 0x8000;

impl Versions {
    pub fn read_definitions(
        &mut self,
        table: &[u8],
        strings: &mut Strings,
        endian: Endianness,
    ) -> Result<(), Cause> {
        let next = |entry: &elf::Verdef<_>| entry.vd_next.get(endian);
        for (offset, entry) in chain(table, 0, next)? {
            self.has_definitions = true;
            let aux: &elf::Verdaux<_> =
                record(table, offset + u64::from(entry.vd_aux.get(endian)))?;
            // The base entry is the name of the file.
            let is_base = entry.vd_flags.get(endian).0 & elf::VER_FLG_BASE.0 != 0;
            if !is_base {
                let name =
                    version_name(strings, aux.vda_name.get(endian), entry.vd_hash.get(endian))?;
                self.define(entry.vd_ndx.get(endian).0, name);
            }
        }
        Ok(())
    }

    pub fn read_needs(
        &mut self,
        table: &[u8],
        strings: &mut Strings,
        endian: Endianness,
    ) -> Result<(), Cause> {
        let next_file = |entry: &elf::Verneed<_>| entry.vn_next.get(endian);
        let next_version = |entry: &elf::Vernaux<_>| entry.vna_next.get(endian);
        for (offset, file) in chain(table, 0, next_file)? {
            let first = offset + u64::from(file.vn_aux.get(endian));
            for (_, version) in chain(table, first, next_version)? {
                if self.needs.len() == MOST_VERSIONS {
                    return damaged("its version needs repeat without end");
                }
                let need = VersionNeed {
                    library: strings.text(file.vn_file.get(endian).into())?,
                    name: version_name(
                        strings,
                        version.vna_name.get(endian),
                        version.vna_hash.get(endian),
                    )?,
                    weak: version.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 != 0,
                };
                self.need(version.vna_other.get(endian).0, need);
            }
        }
        Ok(())
    }
}

/// glibc compares the hashes first, so a version with a wrong one matches no other.
fn version_name(strings: &mut Strings, offset: u32, hash: u32) -> Result<String, Cause> {
    let mut name = strings.text(offset.into())?;
    if hash != elf::hash(name.as_bytes()) && name.is_ascii() {
        name.push_str(" (with a wrong hash)");
    }
    Ok(name)
}

/// glibc tests the format of the first need, and of each definition that it passes in a search.
pub(super) fn fault(definitions: &[u8], needs: &[u8], endian: Endianness) -> Option<&'static str> {
    let need = record::<elf::Verneed<_>>(needs, 0);
    let next = |entry: &elf::Verdef<_>| entry.vd_next.get(endian);
    let definitions = chain(definitions, 0, next).unwrap_or_default();
    let is_unknown = need.is_ok_and(|need| need.vn_version.get(endian) != 1)
        || definitions.iter().any(|(_, entry)| entry.vd_version.get(endian) != 1);
    is_unknown.then_some("a record of its symbol versions has an unknown format")
}

fn record<T: Pod>(table: &[u8], offset: u64) -> Result<&T, Cause> {
    let rest = usize::try_from(offset).ok().and_then(|offset| table.get(offset..));
    match rest.and_then(|rest| object::pod::from_bytes(rest).ok()) {
        Some((record, _)) => Ok(record),
        None => damaged(format!("a version chain loops or leaves its table at offset {offset:#x}")),
    }
}

/// Follows relative links until a zero one, as the loader does; it ignores the stated counts.
fn chain<T: Pod>(
    table: &[u8],
    mut offset: u64,
    next: impl Fn(&T) -> u32,
) -> Result<Vec<(u64, &T)>, Cause> {
    let mut entries = Vec::new();
    while !table.is_empty() {
        if entries.len() == MOST_VERSIONS {
            return damaged("a version chain does not end");
        }
        let entry = record(table, offset)?;
        entries.push((offset, entry));
        match next(entry) {
            0 => break,
            step => offset += u64::from(step),
        }
    }
    Ok(entries)
}
