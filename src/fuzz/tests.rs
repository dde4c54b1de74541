//! Runs each check on seeded mutations of its seeds.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// The files that `tools/fuzz/run` starts a target from.
fn seeds(directory: &str, suffix: &str) -> Vec<Vec<u8>> {
    let entries = std::fs::read_dir(format!("{}/{directory}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == suffix));
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// Some bytes are overwritten, by any value or by another of the file's, and the end may be cut.
fn mutated(seeds: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let edits = prop::collection::vec(any::<(Index, Index, Option<u8>)>(), 0..6);
    let cut = prop::option::weighted(0.1, any::<Index>());
    (select(seeds), edits, cut).prop_map(|(mut bytes, edits, cut)| {
        let length = bytes.len();
        for (at, from, value) in edits {
            bytes[at.index(length)] = value.unwrap_or(bytes[from.index(length)]);
        }
        bytes.truncate(cut.map_or(length, |cut| cut.index(length)));
        bytes
    })
}

#[test]
fn skipping_ahead_gives_the_bytes_that_reading_in_order_does() {
    let streams = mutated(seeds("testdata/seeds", "deflate"));
    let mut runner = TestRunner::deterministic();
    let (mut as_given, mut packed) = (0, 0);
    for _ in 0..256 {
        let entered = super::skip(&streams.new_tree(&mut runner).unwrap().current());
        as_given += u32::from(entered[0]);
        packed += u32::from(entered[1]);
    }
    // Without a skip there is nothing to compare.
    assert!(as_given >= 32 && packed >= 32, "only {as_given} and {packed} streams were entered");
}

#[test]
fn the_zip_seeds_open() {
    for bytes in seeds("testdata/seeds", "zip") {
        assert!(!crate::input::Archive::new(bytes.into()).unwrap().members.is_empty());
    }
}

#[test]
fn no_changed_byte_of_a_dll_makes_a_slice_and_a_stream_disagree() {
    let bytes = include_bytes!("../../testdata/seeds/x86_64.pe");
    for at in (0..bytes.len()).filter(|&at| bytes[at] != 0) {
        let mut changed = bytes.to_vec();
        changed[at] = !changed[at];
        super::pe(&changed);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn elf_files(bytes in mutated(seeds("testdata/machine", "elf"))) {
        super::elf(&bytes);
    }

    #[test]
    fn macho_files(bytes in mutated(seeds("testdata/seeds", "macho"))) {
        super::macho(&bytes);
    }

    #[test]
    fn pe_files(bytes in mutated(seeds("testdata/seeds", "pe"))) {
        super::pe(&bytes);
    }

    #[test]
    fn tags(bytes in mutated(seeds("testdata/seeds", "tags"))) {
        super::tags(&bytes);
    }

    #[test]
    fn loader_caches(bytes in mutated(seeds("testdata/machine", "cache"))) {
        super::loader_cache(&bytes);
    }

    #[test]
    fn snapshots(bytes in mutated(seeds("testdata/seeds", "records"))) {
        super::snapshot(&bytes);
    }

    #[test]
    fn images(bytes in mutated(seeds("testdata/seeds", "image"))) {
        super::image(&bytes);
    }

    #[test]
    fn zips(bytes in mutated([seeds("testdata/seeds", "zip"), seeds("testdata", "whl")].concat())) {
        super::zip(&bytes);
    }

    #[test]
    fn python_source(bytes in mutated(seeds("testdata/seeds", "python"))) {
        super::python(&bytes);
    }

    #[test]
    fn logs(bytes in mutated(seeds("testdata/logs", "log"))) {
        super::log(&bytes);
    }
}
