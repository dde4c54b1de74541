//! What a file imports and exports, over one copy of its string table.

mod exporters;
mod exports;
mod versions;

use std::ops::Range;

pub use exporters::Exporters;
pub use exports::Definition;
pub(super) use exports::{Export, Exports};
use versions::INDEX_MASK;
pub use versions::VersionNeed;
pub(super) use versions::{HIDDEN, Versions};

use crate::error::{Cause, damaged};
use crate::platform::gnu_hash;

/// A string table being read. Names may overlap, so the work spent on them is bounded.
pub(super) struct Strings {
    bytes: Vec<u8>,
    budget: usize,
    text_budget: usize,
}

impl Strings {
    pub fn new(bytes: Vec<u8>) -> Strings {
        Strings { budget: bytes.len() * 8 + (1 << 20), text_budget: 4 << 20, bytes }
    }

    pub fn range(&mut self, offset: u64) -> Result<Range<u32>, Cause> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.bytes.get(offset..));
        let Some(length) = rest.and_then(|rest| memchr::memchr(0, rest)) else {
            return damaged(format!("a name (offset {offset:#x}) lies outside the string table"));
        };
        spend(&mut self.budget, length)?;
        Ok(offset as u32..offset as u32 + length as u32)
    }

    pub fn get(&self, range: &Range<u32>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    /// The name of a library or a version, or a search path.
    pub fn text(&mut self, offset: u64) -> Result<String, Cause> {
        let range = self.range(offset)?;
        spend(&mut self.text_budget, range.len())?;
        Ok(crate::text::decode(self.get(&range)).into_owned())
    }

    pub fn holds(&self, offset: u32) -> bool {
        (offset as usize) < self.bytes.len()
    }
}

fn spend(budget: &mut usize, amount: usize) -> Result<(), Cause> {
    let over = || Cause::OverLimit("its names are longer, in sum, than any linker writes".into());
    *budget = budget.checked_sub(amount).ok_or_else(over)?;
    Ok(())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImportFlags {
    pub weak: bool,
    /// Only called, so lazy binding puts the lookup off until the first call.
    pub call_only: bool,
    /// A copy relocation: the executable's own definition does not count.
    pub copy: bool,
    pub initial_exec: bool,
}

/// A symbol that a relocation names and another file must define.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    pub name: &'a [u8],
    pub hash: u32,
    pub version: Option<&'a str>,
    /// The library that it is sought in: in ELF, the one that its version is needed from.
    pub library: Option<&'a str>,
    pub flags: ImportFlags,
}

impl Import<'_> {
    pub fn asks_for(&self, need: &VersionNeed) -> bool {
        self.version == Some(&need.name) && self.library == Some(&need.library)
    }
}

#[derive(Debug)]
pub(super) struct StoredImport {
    pub name: Range<u32>,
    pub hash: u32,
    /// An index among the versions, or among the libraries if the format has no versions.
    pub version: u16,
    pub flags: ImportFlags,
}

#[derive(Debug, Default)]
pub struct Symbols {
    strings: Vec<u8>,
    libraries: Vec<String>,
    versions: Versions,
    imports: Vec<StoredImport>,
    exports: Exports,
}

impl Symbols {
    pub(super) fn new(
        strings: Strings,
        versions: Versions,
        imports: Vec<StoredImport>,
        exports: &[Export],
    ) -> Result<Symbols, Cause> {
        const MOST_PER_HASH: u32 = 1024;
        let exports = Exports::new(exports);
        if exports.longest_run() > MOST_PER_HASH {
            return Err(Cause::OverLimit(format!("over {MOST_PER_HASH} symbols share a hash")));
        }
        Ok(Symbols { strings: strings.bytes, libraries: Vec::new(), versions, imports, exports })
    }

    pub fn imports(&self) -> impl ExactSizeIterator<Item = Import<'_>> {
        (0..self.imports.len()).map(|position| self.import(position))
    }

    pub fn import(&self, position: usize) -> Import<'_> {
        let import = &self.imports[position];
        let (version, mut library) = self.versions.get(import.version);
        if let Some(position) = usize::from(import.version).checked_sub(2) {
            library = library.or(self.libraries.get(position).map(String::as_str));
        }
        let name = &self.strings[import.name.start as usize..import.name.end as usize];
        Import { name, hash: import.hash, version, library, flags: import.flags }
    }

    pub fn definitions(&self, name: &[u8], hash: u32) -> impl Iterator<Item = Definition<'_>> {
        let is_named = move |export: &&Export| {
            let rest = &self.strings[export.name as usize..];
            rest.get(name.len()) == Some(&0) && rest.starts_with(name)
        };
        self.exports.with_hash(hash).filter(is_named).map(|export| self.definition(export))
    }

    pub fn defines(&self, name: &[u8]) -> bool {
        self.definitions(name, gnu_hash(name)).next().is_some()
    }

    pub(super) fn export_hashes(&self) -> impl ExactSizeIterator<Item = u32> {
        self.exports.all().iter().map(|export| export.hash)
    }

    /// The exports whose names begin so, in no useful order.
    pub fn exports(&self, prefix: &[u8]) -> impl Iterator<Item = (&[u8], Definition<'_>)> {
        // Real names stay far below this; a table without terminators must not cost its square.
        const LONGEST_NAME: usize = 1 << 16;
        const LONGEST_HASHED: usize = 256;
        self.exports.all().iter().filter_map(move |export| {
            let rest = &self.strings[export.name as usize..];
            let rest = rest.starts_with(prefix).then(|| &rest[..rest.len().min(LONGEST_NAME)])?;
            let name = &rest[..memchr::memchr(0, rest)?];
            // A loader finds no name that is filed under another's hash.
            let is_found = name.len() > LONGEST_HASHED || gnu_hash(name) == export.hash;
            is_found.then(|| (name, self.definition(export)))
        })
    }

    fn definition(&self, export: &Export) -> Definition<'_> {
        Definition {
            version: self.versions.get(export.version).0,
            hidden: export.version & HIDDEN != 0,
            first_version: export.version & INDEX_MASK == 2,
        }
    }

    /// The versions it defines, the first one first. `None` without a definition table.
    pub fn defined_versions(&self) -> Option<&[String]> {
        self.versions.has_definitions.then_some(&self.versions.defined)
    }

    pub fn version_needs(&self) -> &[VersionNeed] {
        &self.versions.needs
    }

    /// Roughly what it holds in memory, and what reporting every import would add.
    pub fn bytes_held(&self) -> usize {
        self.strings.len() + self.imports.len() * 1024 + self.exports.all().len() * 20
    }
}

/// Builds [`Symbols`] from names: those of a snapshot, or of a format other than ELF.
#[derive(Default)]
pub struct SymbolsBuilder {
    strings: Vec<u8>,
    libraries: Vec<String>,
    versions: Versions,
    imports: Vec<StoredImport>,
    exports: Vec<Export>,
}

impl SymbolsBuilder {
    /// Versions are then named by position: the defined ones, followed by the needs.
    pub fn new(defined: Option<Vec<String>>, needs: Vec<VersionNeed>) -> SymbolsBuilder {
        let mut versions = Versions::default();
        versions.has_definitions = defined.is_some();
        let mut indices = 2..=INDEX_MASK;
        for (name, index) in defined.into_iter().flatten().zip(&mut indices) {
            versions.define(index, name);
        }
        for (need, index) in needs.into_iter().zip(indices) {
            versions.need(index, need);
        }
        SymbolsBuilder { versions, ..SymbolsBuilder::default() }
    }

    /// For Mach-O and PE, whose imports name a library in place of a version: `version` is then a
    /// position among these.
    pub fn without_versions(libraries: Vec<String>) -> SymbolsBuilder {
        SymbolsBuilder { libraries, ..SymbolsBuilder::default() }
    }

    pub fn import(&mut self, name: &[u8], version: Option<u16>, flags: ImportFlags) {
        let (hash, version) = (gnu_hash(name), version_index(version));
        let name = self.intern(name);
        self.imports.push(StoredImport { name, hash, version, flags });
    }

    pub fn export(&mut self, name: &[u8], version: Option<u16>, hidden: bool) {
        let version = version_index(version) | if hidden { HIDDEN } else { 0 };
        let export = Export { hash: gnu_hash(name), name: self.intern(name).start, version };
        self.exports.push(export);
    }

    fn intern(&mut self, name: &[u8]) -> Range<u32> {
        let start = self.strings.len() as u32;
        self.strings.extend_from_slice(name);
        self.strings.push(0);
        start..self.strings.len() as u32 - 1
    }

    pub fn finish(self) -> Result<Symbols, Cause> {
        let symbols =
            Symbols::new(Strings::new(self.strings), self.versions, self.imports, &self.exports)?;
        Ok(Symbols { libraries: self.libraries, ..symbols })
    }
}

fn version_index(position: Option<u16>) -> u16 {
    position.map_or(1, |position| position.saturating_add(2) & INDEX_MASK)
}
