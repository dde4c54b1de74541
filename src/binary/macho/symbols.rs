//! What a slice imports and exports.
//!
//! Imports come as chained fixups, as bind opcodes or only in the symbol table; exports in a trie
//! or only in the symbol table. That table also lists names that nothing binds, so it comes last.

use std::ops::Range;

use object::Endianness;
use object::macho::{self, BindDylib};
use object::read::macho::{BindOperation, BindOperationIterator, MachHeader, Nlist};
use rustc_hash::FxHashSet;

use super::header::{Commands, data_range, range};
use super::invalid;
use crate::binary::source::{Allowance, Pieces};
use crate::binary::{ImportFlags, Symbols, SymbolsBuilder};
use crate::error::{Cause, damaged};

/// The ranges that [`read`] looks at.
pub(super) fn tables<Mach: MachHeader>(commands: &Commands, endian: Endianness) -> Vec<Range<u64>> {
    let linked = commands.chained_fixups.iter().chain(&commands.exports_trie);
    let mut tables = Vec::from_iter(linked.map(|data| data_range(endian, data)));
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
    tables.retain(|table| !table.is_empty());
    tables
}

pub(super) fn read<Mach: MachHeader<Endian = Endianness>>(
    commands: &Commands,
    endian: Endianness,
    pieces: &Pieces,
    allowance: &mut Allowance,
) -> Result<Symbols, Cause> {
    let builder = SymbolsBuilder::without_versions(commands.slice.needed.clone());
    let mut names = Names { commands, allowance, builder, imports: Vec::new() };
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
    if let Some(table) = &commands.symbol_table
        && !(has_binds && has_trie)
    {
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
                _ => names.pay_for(name)?,
            }
        }
    }

    // A weak definition is looked up like an import, and nearly always found in the file itself.
    let is_shared = |import: &&Pending<'_>| import.library == macho::BIND_SPECIAL_DYLIB_WEAK_LOOKUP;
    let mut shared: FxHashSet<_> =
        names.imports.iter().filter(is_shared).map(|it| it.name).collect();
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
    allowance: &'a mut Allowance,
    builder: SymbolsBuilder,
    imports: Vec<Pending<'a>>,
}

/// The compiler puts an underscore before every name of C and C++.
fn in_source(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"_").unwrap_or(name)
}

impl<'a> Names<'a> {
    fn pay_for(&mut self, name: &[u8]) -> Result<(), Cause> {
        self.allowance.spend(name.len() as u64 + Allowance::ENTRY_BYTES)
    }

    fn export(&mut self, name: &[u8]) -> Result<(), Cause> {
        self.pay_for(name)?;
        self.builder.export(in_source(name), None, false);
        Ok(())
    }

    fn import(
        &mut self,
        name: &'a [u8],
        library: BindDylib,
        flags: ImportFlags,
    ) -> Result<(), Cause> {
        self.pay_for(name)?;
        let BindDylib(number) = library;
        if number > self.commands.slice.needed.len() as i32 {
            return damaged(format!("an import names library {number}, which it does not link"));
        }
        if library != macho::BIND_SPECIAL_DYLIB_SELF {
            self.imports.push(Pending { name, library, flags });
        }
        Ok(())
    }

    fn import_listed(&mut self, name: &'a [u8], about: macho::SymbolDesc) -> Result<(), Cause> {
        let library = match about.library().index() {
            Some(number) if !self.commands.slice.is_flat => BindDylib(number as i32),
            _ => macho::BIND_SPECIAL_DYLIB_FLAT_LOOKUP,
        };
        let weak = about.contains(macho::N_WEAK_REF);
        self.import(name, library, ImportFlags { weak, ..ImportFlags::default() })
    }

    fn bind(
        &mut self,
        mut operations: BindOperationIterator<'a>,
        is_lazy: bool,
    ) -> Result<(), Cause> {
        let mut library = macho::BIND_SPECIAL_DYLIB_SELF;
        let mut symbol = None;
        // A symbol is bound at each address that refers to it, but is imported once.
        let mut is_new = false;
        while let Some((_, operation)) = operations.next().map_err(invalid)? {
            match operation {
                // Each lazy symbol has a program of its own.
                BindOperation::Done if !is_lazy => break,
                BindOperation::SetDylibOrdinal { ordinal } => {
                    library = BindDylib(ordinal.try_into().unwrap_or(i32::MAX));
                }
                BindOperation::SetDylibSpecial { ordinal } => library = ordinal,
                BindOperation::SetSymbol { flags, name } => {
                    symbol = Some((name, flags.contains(macho::BIND_SYMBOL_FLAGS_WEAK_IMPORT)));
                }
                BindOperation::DoBind
                | BindOperation::DoBindAddAddr { .. }
                | BindOperation::DoBindAddAddrScaled { .. }
                | BindOperation::DoBindTimesSkipping { count: 1.., .. } => {
                    if is_new && let Some((name, weak)) = symbol {
                        let flags = ImportFlags { weak, call_only: is_lazy, ..Default::default() };
                        self.import(name, library, flags)?;
                    }
                    is_new = false;
                    continue;
                }
                _ => continue,
            }
            is_new = true;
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
