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
const LINUX_PACKAGES: [&str; 8] =
    ["glibc", "libstdc++", "libgcc", "libatomic", "zlib", "desktop", "musl", "python"];

fn main() {
    println!("cargo::rerun-if-changed={DATA}");
    let packages = packages();
    let texts = packages.iter().map(|package| read(&format!("exports/{package}.txt")));
    let texts: Vec<String> = texts.collect();
    let mut exports = exports::Exports::default();
    for (package, text) in packages.iter().zip(&texts) {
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

/// Every file of `exports`: those of Linux, then those of macOS and Windows.
fn packages() -> Vec<String> {
    let files = fs::read_dir(Path::new(DATA).join("exports")).expect("the data has exports");
    let names = files.filter_map(|file| file.ok()?.file_name().into_string().ok());
    let mut others: Vec<String> =
        names.filter_map(|name| Some(name.strip_suffix(".txt")?.to_owned())).collect();
    others.retain(|name| !LINUX_PACKAGES.contains(&name.as_str()));
    others.sort_unstable();
    LINUX_PACKAGES.map(str::to_owned).into_iter().chain(others).collect()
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
