//! Expands a pattern as a shell would have: Windows' do not, and CI files often quote it.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::discover::{Input, MOST_DEPTH, children, is_hidden, too_deep};
use crate::text;

pub(super) fn is_pattern(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
}

/// The directories that could not be searched go to `unread`.
pub(super) fn expand(pattern: &Path, unread: &mut Vec<Input>) -> Vec<PathBuf> {
    // A directory is searched to the bottom anyway.
    let pattern = pattern.parent().filter(|_| pattern.ends_with("**")).unwrap_or(pattern);
    let mut paths = vec![PathBuf::from(if pattern == Path::new("") { "." } else { "" })];
    for part in pattern.components().map(|part| Path::new(part.as_os_str())) {
        paths =
            paths.into_iter().flat_map(|directory| matches_in(directory, part, unread)).collect();
    }
    paths.retain(|path| path.exists());
    paths
}

fn matches_in(directory: PathBuf, part: &Path, unread: &mut Vec<Input>) -> Vec<PathBuf> {
    if part == Path::new("**") {
        return directories_below(directory, 0, unread);
    }
    let literal = directory.join(part);
    let glob = part.to_str().filter(|_| is_pattern(part) && !literal.exists());
    let Some(Ok(glob)) = glob.map(|text| GlobBuilder::new(text).build()) else {
        return vec![literal];
    };
    let matcher = glob.compile_matcher();
    let mut children = listed(&directory, unread);
    children.retain(|child| is_hidden(part) || !is_hidden(child));
    children.retain(|child| child.file_name().is_some_and(|name| matcher.is_match(name)));
    children
}

fn directories_below(directory: PathBuf, depth: usize, unread: &mut Vec<Input>) -> Vec<PathBuf> {
    let mut below = listed(&directory, unread);
    below.retain(|child| !is_hidden(child) && child.is_dir() && !child.is_symlink());
    let mut found = vec![directory];
    for child in below {
        if depth < MOST_DEPTH {
            found.extend(directories_below(child, depth + 1, unread));
        } else {
            unread.push(too_deep(child));
        }
    }
    found
}

fn listed(directory: &Path, unread: &mut Vec<Input>) -> Vec<PathBuf> {
    children(directory).unwrap_or_else(|error| {
        // `**/*.whl` lists each directory twice.
        let is_known = |input: &Input| matches!(input, Input::Unreadable(at, _) if at == directory);
        if directory.is_dir() && !unread.iter().any(is_known) {
            unread.push(Input::Unreadable(directory.to_owned(), text::cause(&error)));
        }
        Vec::new()
    })
}
