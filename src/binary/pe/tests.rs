use std::collections::BTreeSet;
use std::fs;

use crate::binary::contents::read_installed;
use crate::binary::{Budget, Content};
use crate::text;

fn seed(name: &str) -> Vec<u8> {
    fs::read(format!("{}/testdata/seeds/{name}.pe", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(bytes: &[u8]) -> Content {
    read_installed(&mut &bytes[..], &Budget::for_wheel())
}

fn imports(content: &Content) -> BTreeSet<String> {
    let names = content.imports().map(|one| (one.library.unwrap(), text::decode(one.name)));
    names.map(|(library, name)| format!("{library} {name}")).collect()
}

fn exports(content: &Content) -> BTreeSet<String> {
    let names = content.symbols().unwrap().exports(b"");
    names.map(|(name, _)| text::decode(name).into_owned()).collect()
}

/// Where the entry for one of the tables is, in the header of a 64-bit file.
fn directory(bytes: &[u8], index: usize) -> usize {
    usize::from(bytes[0x3c]) + 24 + 112 + 8 * index
}

fn put(bytes: &mut [u8], at: usize, value: u32) {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
}

#[test]
fn goblin_reads_the_same_imports_and_exports() {
    for name in ["x86_64", "i686", "aarch64"] {
        let bytes = seed(name);
        let (ours, theirs) = (read(&bytes), goblin::pe::PE::parse(&bytes).unwrap());
        let spelled = |import: &goblin::pe::import::Import<'_>| {
            format!("{} {}", import.dll, import.name.replace("ORDINAL ", "#"))
        };
        assert_eq!(imports(&ours), theirs.imports.iter().map(spelled).collect(), "{name}");
        assert_eq!(ours.needed(), theirs.libraries, "{name}");
        let names = theirs.exports.iter().filter_map(|export| export.name.map(str::to_owned));
        assert_eq!(exports(&ours), names.collect(), "{name}");
        assert_eq!((imports(&ours).len(), exports(&ours).len()), (4, 4), "{name}");
    }
}

#[test]
fn ordinals_forwarders_and_delay_loads_are_read() {
    let content = read(&seed("x86_64"));
    let details = content.pe().unwrap();
    assert_eq!(details.ordinals, [2, 3, 5, 6, 9]);
    assert_eq!(details.delayed, ["late.dll"]);
    assert_eq!(details.toolset().unwrap().to_string(), "14.40");
    let target = |name: &[u8]| {
        let found = details.forwarder(name)?;
        Some(format!("{} {}", found.library, text::decode(&found.name)))
    };
    assert_eq!(target(b"by_name").as_deref(), Some("other.dll work"));
    assert_eq!(target(b"#5"), target(b"by_name"));
    assert_eq!(target(b"by_number").as_deref(), Some("other.dll #7"));
    assert_eq!(target(b"plain"), None);
}

#[test]
fn a_file_that_is_cut_short_is_damaged_or_reads_as_the_whole_does() {
    let bytes = seed("x86_64");
    let (whole, mut damaged) = (read(&bytes), 0);
    for length in 1024..bytes.len() {
        match read(&bytes[..length]) {
            Content::Damaged(_) => damaged += 1,
            cut => assert_eq!((imports(&cut), exports(&cut)), (imports(&whole), exports(&whole))),
        }
    }
    // Only the padding of the last section can go unnoticed.
    assert!(damaged > bytes.len() - 1024 - 512, "{damaged}");
}

#[test]
fn a_table_outside_the_sections_is_damage_unless_the_loader_never_reads_it() {
    let moved = |index| {
        let mut bytes = seed("x86_64");
        let at = directory(&bytes, index);
        put(&mut bytes, at, 0x7000_0000);
        read(&bytes)
    };
    for (index, table) in [(0, "the export table"), (1, "the import table")] {
        let content = moved(index);
        assert!(matches!(&content, Content::Damaged(why) if why.contains(table)), "{content:?}");
    }
    assert_eq!(moved(13).pe().unwrap().delayed, [""; 0]);
}

#[test]
fn a_count_beyond_the_file_is_refused_before_anything_is_reserved() {
    let mut bytes = seed("x86_64");
    let parsed = goblin::pe::PE::parse(&bytes).unwrap();
    let address = u32::from_le_bytes(*bytes[directory(&bytes, 0)..].first_chunk().unwrap());
    let section = parsed.sections.iter().rfind(|one| one.virtual_address <= address).unwrap();
    let table = (address - section.virtual_address + section.pointer_to_raw_data) as usize;
    put(&mut bytes, table + 24, u32::MAX);
    assert!(matches!(read(&bytes), Content::Damaged(why) if why.contains("4294967295 entries")));
}

#[test]
fn text_that_begins_as_a_dll_does_is_no_binary() {
    assert!(matches!(read("MZ is a country code.\n".repeat(40).as_bytes()), Content::Other));
}

#[test]
fn a_count_of_more_tables_than_exist_changes_nothing() {
    let mut bytes = seed("x86_64");
    let (expected, count) = (imports(&read(&bytes)), directory(&bytes, 0) - 4);
    put(&mut bytes, count, 17);
    assert_eq!(imports(&read(&bytes)), expected);
}
