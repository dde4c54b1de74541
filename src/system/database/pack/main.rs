//! Packs the text in `data/` into tables, so that the program parses nothing at start-up.

mod exports;
mod index;
#[path = "../layout.rs"]
mod layout;
mod tables;

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::{env, fs};

use indexmap::IndexSet;

const DATA: &str = "src/system/database/data";

// The files of `exports`. Linux's come first, which `symbol_names` relies on.
const LINUX_PACKAGES: &[&str] =
    &["glibc", "libstdc++", "libgcc", "libatomic", "zlib", "desktop", "musl", "python"];
const MACOS_PACKAGES: &[&str] = &["macos", "macos-frameworks"];
const WINDOWS_PACKAGES: &[&str] = &["windows", "windows-python", "windows-runtime"];

fn main() {
    println!("cargo::rerun-if-changed={DATA}");
    let packages = [LINUX_PACKAGES, MACOS_PACKAGES, WINDOWS_PACKAGES].concat();
    let texts = Vec::from_iter(packages.iter().map(|name| read(&format!("exports/{name}.txt"))));
    let mut exports = exports::Exports::default();
    for (package, text) in packages.iter().zip(&texts) {
        exports.add_package(package, text);
    }
    index::write(&exports);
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

/// A value's position in a table, to which it is added if it is new.
fn intern<T: Eq + Hash>(table: &mut IndexSet<T>, value: T) -> u16 {
    narrow(table.insert_full(value).0)
}

fn narrow<T: TryFrom<usize>>(value: usize) -> T {
    T::try_from(value).unwrap_or_else(|_| panic!("{value} outgrew its field"))
}
