//! Edits to the fixtures' ELF files: 64-bit, little-endian, with their tables at their addresses.

use super::zip::Zip;

pub const NEEDED: u64 = 1;
pub const HASH: u64 = 4;
pub const STRTAB: u64 = 5;
pub const SYMTAB: u64 = 6;
pub const STRSZ: u64 = 10;
pub const SYMENT: u64 = 11;
pub const SONAME: u64 = 14;
pub const RPATH: u64 = 15;
pub const JMPREL: u64 = 23;
pub const RUNPATH: u64 = 29;
pub const GNU_HASH: u64 = 0x6fff_fef5;
pub const VERSYM: u64 = 0x6fff_fff0;
pub const VERDEF: u64 = 0x6fff_fffc;
pub const VERNEED: u64 = 0x6fff_fffe;

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;
/// Where the added strings lie, in the file and in memory: past the end of any fixture.
const ADDED: usize = 0x1_0000;

pub struct Elf(pub Vec<u8>);

impl Zip {
    pub fn edit_elf(self, name: &str, edit: impl FnOnce(&mut Elf)) -> Zip {
        let mut elf = Elf(self.data(name));
        edit(&mut elf);
        self.edit(name, |member| member.data = elf.0)
    }
}

impl Elf {
    fn word(&self, at: usize) -> u64 {
        u64::from_le_bytes(self.0[at..at + 8].try_into().unwrap())
    }

    pub fn put(&mut self, at: usize, bytes: &[u8]) {
        self.0[at..at + bytes.len()].copy_from_slice(bytes);
    }

    fn program_header(&self, kind: u32, offset: Option<usize>) -> usize {
        let mut headers = (0..usize::from(self.0[56])).map(|index| 64 + 56 * index);
        let is_wanted = |&at: &usize| {
            self.word(at) as u32 == kind && offset.is_none_or(|o| self.word(at + 8) == o as u64)
        };
        headers.find(is_wanted).unwrap()
    }

    fn entry(&self, tag: u64) -> usize {
        let table = self.word(self.program_header(PT_DYNAMIC, None) + 8) as usize;
        (table..).step_by(16).find(|&at| self.word(at) == tag).unwrap()
    }

    pub fn get(&self, tag: u64) -> usize {
        self.word(self.entry(tag) + 8) as usize
    }

    pub fn set(&mut self, tag: u64, value: u64) {
        self.put(self.entry(tag) + 8, &value.to_le_bytes());
    }

    /// Turns a dynamic entry into another kind.
    pub fn retag(&mut self, old: u64, new: u64) {
        self.put(self.entry(old), &new.to_le_bytes());
    }

    pub fn set_text(&mut self, tag: u64, text: &str) {
        let offset = self.add_string(text);
        self.set(tag, offset.into());
    }

    /// Points the 32-bit string offset at this place to a new text.
    pub fn put_text(&mut self, at: usize, text: &str) {
        let offset = self.add_string(text);
        self.put(at, &offset.to_le_bytes());
    }

    /// The fixtures' first symbol is an import.
    pub fn rename_import(&mut self, name: &str) {
        self.put_text(self.get(SYMTAB) + 24, name);
    }

    /// Moves the string table to a new last segment, as patchelf does, and appends to it.
    fn add_string(&mut self, text: &str) -> u32 {
        if self.get(STRTAB) != ADDED {
            let strings = self.0[self.get(STRTAB)..][..self.get(STRSZ)].to_vec();
            self.0.resize(ADDED, 0);
            self.0.extend(strings);
            self.set(STRTAB, ADDED as u64);
            let header = [u64::from(PT_LOAD) | 4 << 32, ADDED as u64, ADDED as u64, 0, 0, 0, 4096];
            let at = self.program_header(PT_GNU_RELRO, None);
            self.put(at, header.map(u64::to_le_bytes).as_flattened());
        }
        let offset = self.0.len() - ADDED;
        self.0.extend(text.bytes().chain([0]));
        self.claim_strings((self.0.len() - ADDED) as u64);
        offset as u32
    }

    /// Moves the string table behind a filler of whole pages.
    pub fn put_strings_behind(&mut self, filler: &[u8]) {
        self.add_string("");
        let at = self.program_header(PT_LOAD, Some(ADDED));
        self.put(at + 8, &((ADDED + filler.len()) as u64).to_le_bytes());
        let strings = self.0.split_off(ADDED);
        self.0.extend([filler, &strings].concat());
    }

    /// States the size of the moved string table and of its segment.
    pub fn claim_strings(&mut self, size: u64) {
        self.set(STRSZ, size);
        let at = self.program_header(PT_LOAD, Some(ADDED));
        self.put(at + 32, [size.to_le_bytes(); 2].as_flattened());
    }
}

/// Overwrites a name in a binary's string table with one that is no longer.
pub fn renamed(mut binary: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let places: Vec<usize> = memchr::memmem::find_iter(&binary, old).collect();
    assert!(!places.is_empty() && new.len() <= old.len());
    for at in places {
        binary[at..at + old.len()].fill(0);
        binary[at..at + new.len()].copy_from_slice(new.as_bytes());
    }
    binary
}
