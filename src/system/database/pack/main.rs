//! Packs the text in `src/system/database/data` into tables, so that the program parses nothing at start-up.

mod exports;
mod index;
mod interner;
#[path = "../layout.rs"]
#[allow(dead_code, reason = "the program uses the reading half")]
mod layout;
mod tables;

use std::path::{Path, PathBuf};
use std::{env, fs};

const DATA: &str = "src/system/database/data";
const PACKAGES: [&str; 8] =
    ["glibc", "libstdc++", "libgcc", "libatomic", "zlib", "desktop", "musl", "python"];

fn main() {
    println!("cargo::rerun-if-changed={DATA}");
    let texts = PACKAGES.map(|package| read(&format!("exports/{package}.txt")));
    let mut exports = exports::Exports::default();
    for (package, text) in PACKAGES.iter().zip(&texts) {
        exports.add_package(package, text);
    }

    let index = index::pack(&exports);
    write("slots.bin", &index.slots);
    write("records.bin", &index.records);
    write("names.bin", &index.names);

    let source = [
        tables::systems(&exports, &read("systems.tsv"), &read("policies.txt")),
        tables::stable_abi(&read("stable-abi.tsv")),
    ];
    write("tables.rs", source.concat().as_bytes());
}

fn read(name: &str) -> String {
    let path = Path::new(DATA).join(name);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn write(name: &str, content: &[u8]) {
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join(name);
    fs::write(&path, content).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
}

/// The lines of a data file, less comments and blank ones.
fn content_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
