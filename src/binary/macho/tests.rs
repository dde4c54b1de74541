//! The seeds are one library in several forms, from `tools/fuzz/macho_seeds.py`.

use std::collections::BTreeSet;
use std::io::Write;

use goblin::mach::MachO;
use serde_json::json;

use super::*;
use crate::binary::contents::read_whole;
use crate::binary::{Budget, Content};
use crate::text;

const OPCODES: &[u8] = include_bytes!("../../../testdata/seeds/opcodes.macho");
const SYMBOLS: &[u8] = include_bytes!("../../../testdata/seeds/symbols.macho");
const CHAINED: &[u8] = include_bytes!("../../../testdata/seeds/chained.macho");
const UNIVERSAL: &[u8] = include_bytes!("../../../testdata/seeds/universal.macho");

fn content(mut bytes: &[u8]) -> Content {
    Content::read(&mut bytes, &Budget::for_wheel())
}

fn signature(content: Content) -> Signature {
    content.for_arch(Arch::Aarch64).macho().unwrap().signature
}

/// Name, library and weakness.
fn imports(slice: &Slice) -> BTreeSet<(String, Option<&str>, bool)> {
    let imports = slice.symbols.imports();
    imports.map(|it| (text::decode(it.name).into_owned(), it.library, it.flags.weak)).collect()
}

fn exports(slice: &Slice) -> BTreeSet<String> {
    let exports = slice.symbols.exports(b"");
    exports.map(|(name, _)| text::decode(name).into_owned()).collect()
}

fn arm64_slice() -> &'static [u8] {
    let file = goblin::mach::MultiArch::new(UNIVERSAL).unwrap();
    file.find_cputype(macho::CPU_TYPE_ARM64.0).unwrap().unwrap().slice(UNIVERSAL)
}

/// The offset of the first load command of a kind.
fn command(image: &[u8], kind: u32) -> usize {
    let commands = MachO::parse(image, 0).unwrap().load_commands;
    commands.iter().find(|found| found.command.cmd() == kind).unwrap().offset
}

fn word(image: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(*image[at..].first_chunk().unwrap())
}

fn with_word(image: &[u8], at: usize, bytes: [u8; 4]) -> Vec<u8> {
    let mut image = image.to_vec();
    image[at..at + 4].copy_from_slice(&bytes);
    image
}

#[test]
fn every_form_of_the_tables_gives_the_same_names() {
    let expected = [
        ("anywhere", None, false),
        ("called", Some("@rpath/libfoo.dylib"), false),
        ("optional", Some("@rpath/libweak.dylib"), true),
        ("read", Some("@rpath/libfoo.dylib"), false),
    ];
    let expected = expected.map(|(name, library, is_weak)| (name.to_owned(), library, is_weak));
    for bytes in [OPCODES, SYMBOLS, CHAINED, arm64_slice()] {
        let content = content(bytes);
        let slice = content.macho().unwrap();
        let mut imports = imports(slice);
        imports.retain(|(name, ..)| name != "dyld_stub_binder");
        assert_eq!(imports, BTreeSet::from(expected.clone()));
        let exports = exports(slice);
        assert!(["first", "first_more", "second"].iter().all(|&name| exports.contains(name)));
        assert!(!exports.contains("called"));
    }
}

#[test]
fn goblin_reads_the_same_libraries_and_names() {
    let bare = |name: &str| name.strip_prefix('_').unwrap_or(name).to_owned();
    for bytes in [OPCODES, arm64_slice()] {
        let (theirs, ours) = (MachO::parse(bytes, 0).unwrap(), content(bytes));
        let slice = ours.macho().unwrap();
        // Its first library stands for the file itself.
        assert_eq!(slice.needed, theirs.libs[1..]);
        assert_eq!(slice.install_name.as_deref(), theirs.name);
        assert_eq!(slice.run_paths, theirs.rpaths);
        assert_eq!(
            exports(slice),
            theirs.exports().unwrap().iter().map(|it| bare(&it.name)).collect()
        );
        let named =
            |library| Some(library).filter(|library| slice.needed.iter().any(|it| it == library));
        let listed = theirs.imports().unwrap();
        assert_eq!(
            imports(slice),
            listed.iter().map(|it| (bare(it.name), named(it.dylib), it.is_weak)).collect()
        );
    }
}

#[test]
fn each_slice_has_its_own_facts() {
    for (arch, minimum, signature) in [
        (Arch::X86_64, Release::new(10, 13), Signature::Absent),
        (Arch::Aarch64, Release::new(12, 0), Signature::Valid),
    ] {
        let content = content(UNIVERSAL).for_arch(arch);
        let details = content.macho().unwrap();
        assert_eq!((details.minimum, details.signature), (Some(minimum), signature));
        let links: Vec<_> = details.links.iter().map(|it| (it.is_weak, it.is_reexported)).collect();
        assert_eq!(links[..3], [(false, false), (true, false), (false, true)]);
    }
}

#[test]
fn a_change_to_any_page_breaks_the_signature() {
    let image = arm64_slice();
    let start = word(image, command(image, macho::LC_CODE_SIGNATURE.0) + 8) as usize;
    for at in (4095..start).step_by(4096).chain([start - 1]) {
        let mut changed = image.to_vec();
        changed[at] ^= 1;
        assert_eq!(signature(content(&changed)), Signature::Stale, "byte {at}");
    }
    assert_eq!(signature(content(&with_word(image, start, [0; 4]))), Signature::Malformed);
}

#[test]
fn of_a_large_slice_only_the_commands_are_hashed_unless_all_is_read() {
    let mut image = arm64_slice().to_vec();
    image.resize(32 << 20, 0);
    assert_eq!(signature(content(&image)), Signature::Unchecked);
    let uuid = command(&image, macho::LC_UUID.0);
    assert_eq!(signature(content(&with_word(&image, uuid + 8, [7; 4]))), Signature::Stale);
    image[20_000] ^= 1;
    assert_eq!(signature(content(&image)), Signature::Unchecked);
    assert_eq!(signature(read_whole(&mut &image[..], &Budget::for_wheel())), Signature::Stale);
}

#[test]
fn a_file_that_is_cut_short_is_damaged() {
    for bytes in [OPCODES, SYMBOLS, CHAINED] {
        for length in (4..bytes.len()).step_by(7).chain([bytes.len() - 1]) {
            assert!(matches!(content(&bytes[..length]), Content::Damaged(_)), "{length} bytes");
        }
    }
    assert!(matches!(content(&UNIVERSAL[..UNIVERSAL.len() / 2]), Content::Damaged(_)));
}

#[test]
fn false_tables_are_refused_with_their_cause() {
    let info = command(OPCODES, macho::LC_DYLD_INFO_ONLY.0);
    let fixups = word(CHAINED, command(CHAINED, macho::LC_DYLD_CHAINED_FIXUPS.0) + 8) as usize;
    for (image, cause) in [
        (with_word(OPCODES, info + 20, [0xff; 4]), "its tables need"),
        (with_word(OPCODES, 20, [0xff; 4]), "its load commands need"),
        (with_word(CHAINED, fixups + 36, [99, 0, 0, 0]), "names library 99"),
        (with_word(UNIVERSAL, 36, 0x4000u32.to_be_bytes()), "its slices overlap"),
    ] {
        let content = content(&image);
        assert!(content.failure().is_some_and(|text| text.contains(cause)), "{cause}: {content:?}");
    }
}

#[test]
fn a_trie_that_leads_back_to_its_root_ends() {
    let trie = word(OPCODES, command(OPCODES, macho::LC_DYLD_INFO_ONLY.0) + 40) as usize;
    let mut image = OPCODES.to_vec();
    image[trie..trie + 5].copy_from_slice(b"\0\x01a\0\0");
    assert!(content(&image).failure().is_some());
}

#[test]
fn java_classes_and_object_files_are_no_libraries() {
    let class = [b"\xca\xfe\xba\xbe\0\0\0\x34".as_slice(), &[0; 2000]].concat();
    assert!(matches!(content(&class), Content::Other));
    let object = with_word(OPCODES, 12, macho::MH_OBJECT.0.to_le_bytes());
    assert!(matches!(content(&object), Content::Other));
}

/// Beside each file of a directory it writes what was read, for `tools/oracle/objdump.py` to judge.
#[test]
#[ignore = "the `macos` step of .ci/run gives it its files"]
fn summarise_for_objdump() {
    let directory = std::env::var_os("MACHO_FILES").expect("MACHO_FILES names a directory");
    let entries = std::fs::read_dir(directory).unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    for path in paths {
        let content = content(&std::fs::read(&path).unwrap());
        assert_eq!(content.failure(), None, "{}", path.display());
        let mut output = std::fs::File::create(path.with_extension("jsonl")).unwrap();
        for slice in content.slices() {
            let links = slice.needed.iter().zip(&slice.links);
            let libraries = links.map(|(name, link)| (name, link.is_weak, link.is_reexported));
            let summary = json!({
                "arch": slice.arch_name,
                "install name": Vec::from_iter(&slice.install_name),
                "libraries": Vec::from_iter(libraries),
                "run paths": slice.run_paths,
                "imports": imports(slice),
                "exports": exports(slice),
            });
            output.write_all(format!("{summary}\n").as_bytes()).unwrap();
        }
    }
}
