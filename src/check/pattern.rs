//! Expands a pattern as a shell would have: Windows' do not, and CI files often quote it.
//!
//! The `glob` crate would pass over names that are not UTF-8, and follow links in `**`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::Glob;
use walkdir::{DirEntry, WalkDir};

use super::discover::is_hidden;
use crate::text;

#[derive(Default)]
pub(super) struct Expansion {
    pub matches: Vec<PathBuf>,
    /// The directories that could not be searched, each with the cause.
    pub unreadable: BTreeMap<PathBuf, String>,
}

pub(super) fn is_pattern(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
}

pub(super) fn expand(pattern: &Path) -> Expansion {
    let mut found = Expansion { matches: vec![PathBuf::new()], ..Expansion::default() };
    let mut parts: Vec<&Path> = pattern.iter().map(Path::new).collect();
    // A directory is searched to the bottom anyway.
    parts.pop_if(|last| *last == "**");
    if parts.is_empty() {
        parts.push(Path::new("."));
    }
    for part in parts {
        for directory in std::mem::take(&mut found.matches) {
            found.add(&directory, part);
        }
    }
    found.matches.retain(|path| path.exists());
    found
}

impl Expansion {
    fn add(&mut self, directory: &Path, part: &Path) {
        let literal = directory.join(part);
        if part == "**" {
            self.matches.push(directory.to_owned());
            self.walk(directory, usize::MAX, |it| it.file_type().is_dir() && !is_hidden(it.path()));
        } else if is_pattern(part)
            && !literal.exists()
            && let Some(Ok(glob)) = part.to_str().map(Glob::new)
        {
            let glob = glob.compile_matcher();
            let is_visible = |entry: &DirEntry| is_hidden(part) || !is_hidden(entry.path());
            self.walk(directory, 1, |entry| is_visible(entry) && glob.is_match(entry.file_name()));
        } else {
            self.matches.push(literal);
        }
    }

    fn walk(&mut self, directory: &Path, depth: usize, keep: impl FnMut(&DirEntry) -> bool) {
        // The empty path cannot be listed, and the `./` that stands in for it is not shown.
        let start = Path::new(".").join(directory);
        let shown = |path: &Path| {
            directory.join(path.strip_prefix(&start).unwrap_or(path)).iter().collect()
        };
        let walk = WalkDir::new(&start).min_depth(1).max_depth(depth).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(keep) {
            match entry {
                Ok(entry) => self.matches.push(shown(entry.path())),
                Err(error) if start.is_dir() => {
                    let cause = error.io_error().map(text::cause).unwrap_or_default();
                    self.unreadable.insert(shown(error.path().unwrap_or(&start)), cause);
                }
                Err(_) => {}
            }
        }
    }
}
