//! `/etc/ld.so.cache`, in its old, new and combined formats (glibc's `dl-cache.h`).

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;

use crate::platform::Arch;

const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const OLD_HEADER: usize = 16;
const OLD_COUNT_AT: usize = 12;
const OLD_ENTRY: usize = 12;
const NEW_MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const NEW_HEADER: usize = 48;
const NEW_COUNT_AT: usize = 20;
const NEW_FLAGS_AT: usize = 28;
const NEW_EXTENSION_AT: usize = 32;
const NEW_ENTRY: usize = 24;
const EXTENSION_MAGIC: usize = 0xeaa4_2174;
const HWCAPS_SECTION: usize = 1;
/// A large desktop has 5,000. Entries may share strings, so the file's size bounds nothing.
const MOST_ENTRIES: usize = 200_000;
const LONGEST_STRING: usize = 4096;

#[derive(Debug, PartialEq, Eq)]
pub struct CacheEntry<'a> {
    pub flags: usize,
    pub soname: Cow<'a, str>,
    pub path: Cow<'a, str>,
    pub needs: Needs<'a>,
}

/// What the CPU must offer for the loader to take an entry.
#[derive(Debug, PartialEq, Eq)]
pub enum Needs<'a> {
    Nothing,
    /// A subdirectory of `glibc-hwcaps`.
    Subdirectory(Cow<'a, str>),
    /// Capability bits from before glibc 2.33, or a subdirectory whose name is lost.
    Unknown,
}

#[derive(Clone, Copy)]
struct Table<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

/// Best first.
pub type PathsBySoname = HashMap<String, Vec<String>>;
type Parsed<T> = Result<T, &'static str>;

impl<'a> Table<'a> {
    fn from(self, offset: usize) -> Parsed<Table<'a>> {
        Ok(Table { bytes: self.bytes.get(offset..).ok_or("it is cut short")?, ..self })
    }

    fn word(self, offset: usize) -> Parsed<usize> {
        let word = *self.from(offset)?.bytes.first_chunk().ok_or("it is cut short")?;
        let decode = if self.big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        Ok(decode(word) as usize)
    }

    fn count(self, offset: usize) -> Parsed<usize> {
        let count = self.word(offset)?;
        if count <= MOST_ENTRIES { Ok(count) } else { Err("it claims too many entries") }
    }

    fn string(self, offset: usize) -> Parsed<Cow<'a, str>> {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        let length = memchr::memchr(0, &rest[..rest.len().min(LONGEST_STRING)]);
        Ok(crate::text::decode(&rest[..length.ok_or("a name lies outside the file")?]))
    }
}

/// The entries in the file's order. A cache is written in its machine's byte order.
pub fn parse(bytes: &[u8], big_endian: bool) -> Parsed<Vec<CacheEntry<'_>>> {
    let file = Table { bytes, big_endian };
    if bytes.starts_with(NEW_MAGIC) {
        return parse_new(file, file);
    }
    if !bytes.starts_with(OLD_MAGIC) {
        return Err("it is not a loader cache");
    }
    let count = file.count(OLD_COUNT_AT)?;
    let end = OLD_HEADER + count * OLD_ENTRY;
    let mut new = [end.next_multiple_of(8), end].into_iter().filter_map(|at| file.from(at).ok());
    if let Some(new) = new.find(|new| new.bytes.starts_with(NEW_MAGIC)) {
        return parse_new(file, new);
    }
    let strings = file.from(end)?;
    (0..count).map(|index| entry(file.from(OLD_HEADER + index * OLD_ENTRY)?, strings)).collect()
}

fn entry<'a>(record: Table<'a>, strings: Table<'a>) -> Parsed<CacheEntry<'a>> {
    Ok(CacheEntry {
        flags: record.word(0)?,
        soname: strings.string(record.word(4)?)?,
        path: strings.string(record.word(8)?)?,
        needs: Needs::Nothing,
    })
}

fn parse_new<'a>(file: Table<'a>, new: Table<'a>) -> Parsed<Vec<CacheEntry<'a>>> {
    let stated_order = new.bytes.get(NEW_FLAGS_AT).ok_or("it is cut short")? & 3;
    if stated_order != 0 && stated_order != 2 + u8::from(new.big_endian) {
        return Err("it was written for the other byte order");
    }
    let subdirectories = subdirectory_names(file, new);
    let read = |index| {
        let record = new.from(NEW_HEADER + index * NEW_ENTRY)?;
        let (first, second) = (record.word(16)?, record.word(20)?);
        let (high, low) = if new.big_endian { (first, second) } else { (second, first) };
        const ISA_LEVEL_BITS: usize = 0x3ff;
        const NAMES_SUBDIRECTORY: usize = 1 << 30;
        const IN_TLS_DIRECTORY: usize = 1 << 31;
        let needs = match (high & !ISA_LEVEL_BITS, low) {
            // glibc counts from the file's start here, and so loses the names in a combined cache.
            (NAMES_SUBDIRECTORY, _) => subdirectories
                .and_then(|names| file.string(names.word(low.checked_mul(4)?).ok()?).ok())
                .map_or(Needs::Unknown, Needs::Subdirectory),
            (0 | IN_TLS_DIRECTORY, 0) => Needs::Nothing,
            _ => Needs::Unknown,
        };
        Ok(CacheEntry { needs, ..entry(record, new)? })
    };
    (0..new.count(NEW_COUNT_AT)?).map(read).collect()
}

/// The string offsets of the `glibc-hwcaps` names. The loader does without a damaged list.
fn subdirectory_names<'a>(file: Table<'a>, new: Table<'a>) -> Option<Table<'a>> {
    let extension = file.from(new.word(NEW_EXTENSION_AT).ok()?).ok()?;
    if extension.word(0) != Ok(EXTENSION_MAGIC) {
        return None;
    }
    let count = extension.count(4).ok()?;
    let mut sections = (0..count).map_while(|index| extension.from(8 + index * 16).ok());
    let section = sections.find(|section| section.word(0) == Ok(HWCAPS_SECTION))?;
    let names = file.from(section.word(8).ok()?).ok()?;
    Some(Table { bytes: names.bytes.get(..section.word(12).ok()?)?, ..names })
}

/// The flags of the entries that an architecture's loader takes.
fn flags_of(arch: Arch) -> &'static [usize] {
    match arch {
        Arch::X86_64 => &[0x303],
        Arch::I686 => &[0x3, 0x1],
        Arch::Aarch64 => &[0xa03],
        Arch::Armv7l => &[0x903, 0x3],
        Arch::Ppc64le | Arch::Ppc64 => &[0x503],
        Arch::S390x => &[0x403],
        Arch::Riscv64 => &[0x1003],
        Arch::Loongarch64 => &[0x1203],
    }
}

/// `hwcaps` are the subdirectories that the CPU supports, best first.
pub fn select(entries: &[CacheEntry], arch: Arch, hwcaps: &[String]) -> PathsBySoname {
    let rank = |entry: &CacheEntry| match &entry.needs {
        Needs::Nothing => Some(hwcaps.len()),
        Needs::Subdirectory(name) => {
            hwcaps.iter().position(|known| crate::text::file_name(known) == name)
        }
        Needs::Unknown => None,
    };
    let mut usable: Vec<_> = (entries.iter())
        .filter(|entry| flags_of(arch).contains(&entry.flags))
        .filter_map(|entry| Some((rank(entry)?, entry)))
        .collect();
    usable.sort_by_key(|(rank, _)| *rank);
    usable.iter().map(|(_, it)| (it.soname.to_string(), it.path.to_string())).into_group_map()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::machine::tests::fixture;

    /// As `ldconfig -p` prints it.
    fn listing(entries: &[CacheEntry]) -> String {
        let line = |entry: &CacheEntry| {
            let kind = if entry.flags == 0x303 { "libc6,x86-64" } else { "ELF" };
            let needs = match &entry.needs {
                Needs::Subdirectory(name) => format!(", hwcap: \"{name}\""),
                _ => String::new(),
            };
            format!("\t{} ({kind}{needs}) => {}\n", entry.soname, entry.path)
        };
        entries.iter().map(line).collect()
    }

    #[test]
    fn every_format_reads_as_ldconfig_prints_it() {
        for format in ["old", "new", "compat"] {
            let printed = String::from_utf8(fixture(&format!("{format}.txt"))).unwrap();
            let bytes = fixture(&format!("{format}.cache"));
            assert_eq!(listing(&parse(&bytes, false).unwrap()), printed, "{format}");
        }
    }

    #[test]
    fn entries_are_chosen_by_architecture_and_cpu() {
        let bytes = fixture("new.cache");
        let entries = parse(&bytes, false).unwrap();
        let paths =
            |arch, hwcaps: &[String]| select(&entries, arch, hwcaps)["libplain.so.2"].clone();
        assert_eq!(paths(Arch::I686, &[]), ["/opt/demo32/libplain.so.2"]);
        assert_eq!(paths(Arch::X86_64, &[]), ["/opt/demo/libplain.so.2", "/lib64/libplain.so.2"]);
        let tuned = paths(Arch::X86_64, &["glibc-hwcaps/x86-64-v3".into()]);
        assert_eq!(tuned[0], "/lib64/glibc-hwcaps/x86-64-v3/libplain.so.2");
    }

    #[test]
    fn a_big_endian_cache_suits_a_big_endian_machine_only() {
        let words: [u32; 13] = [1, 13, 3 << 24, 0, 0, 0, 0, 0x403, 77, 72, 0, 0, 0];
        let bytes = [NEW_MAGIC, &words.map(u32::to_be_bytes).concat(), b"/lib/libz.so\0"].concat();
        let paths = select(&parse(&bytes, true).unwrap(), Arch::S390x, &[]);
        assert_eq!(paths["libz.so"], ["/lib/libz.so"]);
        assert_eq!(parse(&bytes, false), Err("it was written for the other byte order"));
    }
}
