//! What the tests share: the fixtures, ways to derive inputs from them, and the way to run the tool.

pub mod elf;
pub mod machine;
pub mod recipe;
mod run;
mod scratch;
pub mod server;
pub mod zip;

use std::fs;

use serde_json::Value;

pub use run::{Run, command_in, run_in};
pub use scratch::Scratch;
use zip::Zip;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// A wheel with one error, `undefined-symbol`, and its members.
pub const DEMO: &str = "demo-1.0-cp38-cp38-manylinux_2_17_aarch64.whl";
pub const DEMO_EXTENSION: &str = "demo/_core.cpython-38-aarch64-linux-gnu.so";

/// A wheel without findings, and its members: the extension needs `foo@FOO_1` of the library.
pub const HEALTHY: &str = "version_of_bundled_library-1.0-cp311-cp311-manylinux_2_17_x86_64.whl";
pub const EXTENSION: &str = "pkg/ext.so";
pub const LIBRARY: &str = "pkg.libs/libfoo.so.1";

pub const FORMATS: [&str; 7] = ["human", "json", "jsonl", "sarif", "junit", "github", "markdown"];

/// How the host says that a file does not exist.
pub const NOT_FOUND: &str = if cfg!(windows) { "cannot find the file" } else { "no such file" };

/// Every finding code. A unit test ties these headings to the catalogue.
pub fn codes() -> Vec<&'static str> {
    let lines = include_str!("../../../docs/findings.md").lines();
    let codes: Vec<&str> = lines.filter_map(|line| line.strip_prefix("## ")).collect();
    assert!(codes.contains(&"missing-library"), "the headings are no longer codes: {codes:?}");
    codes
}

/// An absolute path. It is a string because most go into a list of arguments.
pub fn testdata(path: &str) -> String {
    format!("{REPOSITORY}/testdata/{path}")
}

/// The names in a directory of `testdata`, sorted.
pub fn names_in(directory: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(testdata(directory)).unwrap() {
        names.push(entry.unwrap().file_name().into_string().unwrap());
    }
    names.sort();
    names
}

/// The path of a fixture's wheel; `name` is like `broken/dual_abi`.
pub fn fixture(name: &str) -> String {
    let (variant, project) = name.split_once('/').unwrap();
    let mut wheels = names_in(&format!("fixtures/{variant}"));
    wheels.retain(|wheel| wheel.starts_with(&format!("{project}-")));
    let [wheel] = &wheels[..] else { panic!("{name} names {wheels:?}") };
    testdata(&format!("fixtures/{variant}/{wheel}"))
}

/// Checks a fixture's wheel after a change.
pub fn edited(name: &str, edit: impl FnOnce(Zip) -> Zip) -> Run {
    let path = fixture(name);
    let (_, file_name) = path.rsplit_once('/').unwrap();
    check(file_name, edit(Zip::read(&path)).recorded().bytes())
}

/// A file from a fixture's wheel.
pub fn member(fixture_name: &str, name: &str) -> Vec<u8> {
    Zip::read(&fixture(fixture_name)).data(name)
}

pub fn demo() -> Zip {
    Zip::read(&testdata(DEMO))
}

pub fn healthy() -> Zip {
    Zip::read(&fixture("mended/version_of_bundled_library"))
}

/// Checks one file of this name and content, with JSON output.
pub fn check(name: &str, bytes: impl AsRef<[u8]>) -> Run {
    Scratch::new().write(name, bytes).check(&[name])
}

/// As [`check`], with `--verify`.
pub fn verify(name: &str, bytes: impl AsRef<[u8]>) -> Run {
    Scratch::new().write(name, bytes).check(&["--verify", name])
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
