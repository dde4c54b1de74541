//! Expands a pattern as a shell would have: Windows' do not, and CI files often quote it.
//!
//! The `glob` crate would pass over names that are not UTF-8, and follow looping links in `**`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::Glob;
use walkdir::{DirEntry, WalkDir};

use super::discover::{Input, discover, is_hidden};
use crate::text;

type Unreadable = BTreeMap<PathBuf, String>;

pub(super) fn is_pattern(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
}

/// The directories that could not be searched, and then what the matches hold.
pub(super) fn expand(pattern: &Path) -> Vec<Input> {
    let mut parts: Vec<&Path> = pattern.iter().map(Path::new).collect();
    // A directory is searched to the bottom anyway.
    parts.pop_if(|last| *last == "**");
    let mut paths = vec![PathBuf::from(if parts.is_empty() { "." } else { "" })];
    let mut unreadable = BTreeMap::new();
    for part in parts {
        paths = paths.iter().flat_map(|path| matches(path, part, &mut unreadable)).collect();
    }
    let unreadable = unreadable.into_iter().map(|(path, cause)| Input::Unreadable(path, cause));
    unreadable.chain(paths.iter().filter(|it| it.exists()).flat_map(|it| discover(it))).collect()
}

fn matches(directory: &Path, part: &Path, unreadable: &mut Unreadable) -> Vec<PathBuf> {
    let literal = directory.join(part);
    let is_recursive = part == "**";
    let glob = match part.to_str().map(Glob::new) {
        Some(Ok(glob)) if is_recursive || (is_pattern(part) && !literal.exists()) => {
            glob.compile_matcher()
        }
        _ => return vec![literal],
    };
    let is_match = |entry: &DirEntry| {
        let fits = if is_recursive {
            entry.file_type().is_dir()
        } else {
            glob.is_match(entry.file_name())
        };
        fits && (is_hidden(part) || !is_hidden(entry.path()))
    };
    // The empty path cannot be listed, and the `./` that stands in for it is not shown.
    let start = Path::new(".").join(directory);
    let shown = |path: &Path| {
        PathBuf::from_iter(&directory.join(path.strip_prefix(&start).unwrap_or(path)))
    };
    let (mut found, depth) =
        if is_recursive { (vec![directory.into()], usize::MAX) } else { (Vec::new(), 1) };
    let walk = WalkDir::new(&start).min_depth(1).max_depth(depth).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_match) {
        match entry {
            Ok(entry) => found.push(shown(entry.path())),
            Err(error) if start.is_dir() => {
                let cause = error.io_error().map(text::cause).unwrap_or_default();
                unreadable.insert(shown(error.path().unwrap_or(&start)), cause);
            }
            Err(_) => {}
        }
    }
    found
}
