//! What a slice imports and exports.
//!
//! Imports come as chained fixups, as bind opcodes or only in the symbol table; exports in a trie
//! or only in the symbol table. That table also lists names that nothing binds, so it comes last.

use std::ops::Range;

use object::Endianness;
use object::macho::{self, BindDylib};
use object::read::macho::{BindOperation, BindOperationIterator, MachHeader, Nlist};
use rustc_hash::FxHashSet;

use super::commands::{Commands, data_range, range};
use super::invalid;
use crate::binary::Symbols;
use crate::binary::source::{MOST_TABLE_BYTES, Pieces};
use crate::binary::{ImportFlags, SymbolsBuilder};
use crate::error::{Cause, damaged};

/// What the names of one file may take. Tries share prefixes, and other tables can share suffixes.
pub(super) struct Room(u64);

impl Room {
    pub fn new(file_bytes: u64) -> Room {
        Room(file_bytes.saturating_mul(16).saturating_add(1 << 20).min(MOST_TABLE_BYTES))
    }

    fn take(&mut self, name: &[u8]) -> Result<(), Cause> {
        /// What an entry takes besides its name.
        const ENTRY_BYTES: u64 = 32;
        let over =
            || Cause::OverLimit("its names are longer, in sum, than any linker writes".into());
        self.0 = self.0.checked_sub(name.len() as u64 + ENTRY_BYTES).ok_or_else(over)?;
        Ok(())
    }
}

/// The ranges that [`read`] looks at.
pub(super) fn tables<Mach: MachHeader>(commands: &Commands, endian: Endianness) -> Vec<Range<u64>> {
    let mut tables = Vec::new();
    for data in commands.chained_fixups.iter().chain(&commands.exports_trie) {
        tables.push(data_range(endian, data));
    }
    if let Some(info) = &commands.dyld_info {
        tables.push(range(info.bind_off.get(endian), info.bind_size.get(endian)));
        tables.push(range(info.lazy_bind_off.get(endian), info.lazy_bind_size.get(endian)));
        tables.push(range(info.export_off.get(endian), info.export_size.get(endian)));
    } else if let Some(table) = &commands.symbol_table
        && (commands.chained_fixups.is_none() || commands.exports_trie.is_none())
    {
        let bytes = u64::from(table.nsyms.get(endian)) * size_of::<Mach::Nlist>() as u64;
        tables.push(range(table.symoff.get(endian), bytes));
        tables.push(range(table.stroff.get(endian), table.strsize.get(endian)));
    }
    tables
}

pub(super) fn read<Mach: MachHeader<Endian = Endianness>>(
    commands: &Commands,
    endian: Endianness,
    pieces: &Pieces,
    room: &mut Room,
) -> Result<Symbols, Cause> {
    let builder = SymbolsBuilder::without_versions(commands.slice.needed.clone());
    let mut names = Names { commands, room, builder, imports: Vec::new() };
    let trie = match (&commands.exports_trie, &commands.dyld_info) {
        (Some(trie), _) => Some(trie.exports_trie(endian, pieces).map_err(invalid)?),
        (None, Some(info)) => Some(info.exports_trie(endian, pieces).map_err(invalid)?),
        (None, None) => None,
    };
    let has_trie = trie.is_some();
    if let Some(fixups) = &commands.chained_fixups {
        let fixups = fixups.chained_fixups(endian, pieces).map_err(invalid)?;
        for import in fixups.imports(endian).map_err(invalid)? {
            let import = import.map_err(invalid)?;
            let flags = ImportFlags { weak: import.weak_import, ..ImportFlags::default() };
            names.import(import.name, import.dylib, flags)?;
        }
    } else if let Some(info) = &commands.dyld_info {
        // The third list, of weak definitions to share, never fails a load.
        names.bind(info.bind_operations(endian, pieces).map_err(invalid)?, false)?;
        names.bind(info.lazy_bind_operations(endian, pieces).map_err(invalid)?, true)?;
    }
    let has_binds = commands.chained_fixups.is_some() || commands.dyld_info.is_some();
    if let Some(table) = commands.symbol_table.as_ref().filter(|_| !(has_binds && has_trie)) {
        let table = table.symbols::<Mach, _>(endian, pieces).map_err(invalid)?;
        for symbol in table.iter() {
            let kind = symbol.n_type();
            if kind.is_stab() || !kind.is_ext() || kind.is_pext() {
                continue;
            }
            let name = symbol.name(endian, table.strings()).map_err(invalid)?;
            match matches!(kind.typ(), macho::N_UNDF | macho::N_PBUD) {
                true if !has_binds => names.import_listed(name, symbol.n_desc(endian))?,
                false if !has_trie => names.export(name)?,
                _ => names.room.take(name)?,
            }
        }
    }

    // A weak definition is looked up like an import, and nearly always found in the file itself.
    let mut shared = FxHashSet::default();
    let is_shared = |import: &&Pending<'_>| import.library == macho::BIND_SPECIAL_DYLIB_WEAK_LOOKUP;
    shared.extend(names.imports.iter().filter(is_shared).map(|import| import.name));
    for export in trie.into_iter().flatten() {
        let export = export.map_err(invalid)?;
        names.export(export.name())?;
        shared.remove(export.name());
    }
    names.imports.retain(|import| !is_shared(&import) || shared.contains(import.name));
    names.finish()
}

struct Pending<'a> {
    name: &'a [u8],
    library: BindDylib,
    flags: ImportFlags,
}

struct Names<'a> {
    commands: &'a Commands,
    room: &'a mut Room,
    builder: SymbolsBuilder,
    imports: Vec<Pending<'a>>,
}

/// The compiler puts an underscore before every name of C and C++.
fn in_source(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"_").unwrap_or(name)
}

impl<'a> Names<'a> {
    fn export(&mut self, name: &[u8]) -> Result<(), Cause> {
        self.room.take(name)?;
        self.builder.export(in_source(name), None, false);
        Ok(())
    }

    fn import(
        &mut self,
        name: &'a [u8],
        library: BindDylib,
        flags: ImportFlags,
    ) -> Result<(), Cause> {
        self.room.take(name)?;
        if usize::try_from(library.0).is_ok_and(|number| number > self.commands.slice.needed.len())
        {
            return damaged(format!(
                "an import names library {}, which it does not link",
                library.0
            ));
        }
        if library != macho::BIND_SPECIAL_DYLIB_SELF {
            self.imports.push(Pending { name, library, flags });
        }
        Ok(())
    }

    fn import_listed(&mut self, name: &'a [u8], about: macho::SymbolDesc) -> Result<(), Cause> {
        let number = about.library().index().filter(|_| !self.commands.slice.is_flat);
        let library =
            number.map_or(macho::BIND_SPECIAL_DYLIB_FLAT_LOOKUP, |at| BindDylib(at as i32));
        let weak = about.contains(macho::N_WEAK_REF);
        self.import(name, library, ImportFlags { weak, ..ImportFlags::default() })
    }

    fn bind(
        &mut self,
        mut operations: BindOperationIterator<'a>,
        is_lazy: bool,
    ) -> Result<(), Cause> {
        let (mut library, mut symbol, mut is_new) = (macho::BIND_SPECIAL_DYLIB_SELF, None, false);
        while let Some((_, operation)) = operations.next().map_err(invalid)? {
            match operation {
                // Each lazy symbol has a program of its own.
                BindOperation::Done if !is_lazy => break,
                BindOperation::SetDylibOrdinal { ordinal } => {
                    (library, is_new) = (BindDylib(ordinal.try_into().unwrap_or(i32::MAX)), true);
                }
                BindOperation::SetDylibSpecial { ordinal } => (library, is_new) = (ordinal, true),
                BindOperation::SetSymbol { flags, name } => {
                    let weak = flags.contains(macho::BIND_SYMBOL_FLAGS_WEAK_IMPORT);
                    (symbol, is_new) = (Some((name, weak)), true);
                }
                BindOperation::DoBind
                | BindOperation::DoBindAddAddr { .. }
                | BindOperation::DoBindAddAddrScaled { .. }
                | BindOperation::DoBindTimesSkipping { count: 1.., .. } => {
                    if let Some((name, weak)) = symbol.filter(|_| std::mem::take(&mut is_new)) {
                        let flags = ImportFlags { weak, call_only: is_lazy, ..Default::default() };
                        self.import(name, library, flags)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Symbols, Cause> {
        // Of several references to one symbol, the most demanding is kept.
        let position = |import: &Pending<'_>| u16::try_from(import.library.0.checked_sub(1)?).ok();
        self.imports.sort_unstable_by_key(|import| {
            (import.name, position(import), import.flags.weak, import.flags.call_only)
        });
        self.imports.dedup_by_key(|import| (import.name, position(import)));
        for import in &self.imports {
            self.builder.import(in_source(import.name), position(import), import.flags);
        }
        self.builder.finish()
    }
}
