//! Text: escaping what an input holds, paths, sonames and the small parts of sentences.

mod escape;
mod hash;
mod path;
mod prose;
mod secrets;
mod soname;

pub use escape::{Text, decode, encode, from_path, name_of, of_file, shell_word, to_path, utf8};
pub use hash::{Show, digest, digest_of, hex, sha256};
pub use path::{file_name, has_ending, is_within, join, parent};
pub use prose::{by_family, cause, closest, count, grouped, joined, list, naming, runs};
pub use secrets::without_secrets;
pub use soname::{
    is_dll_name, is_library_name, is_native_name, stem, unversioned_stem, version_numbers,
    without_hash,
};

/// A data file that is searched often, and so is split only once.
pub type Table = std::sync::LazyLock<Vec<Vec<&'static str>>>;

/// The tab-separated rows of a data file, without comments and blank lines.
pub fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split('\t').collect())
}

pub fn words(text: &str, separators: &[char]) -> Vec<String> {
    text.split(separators).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
