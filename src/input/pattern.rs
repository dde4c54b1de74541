//! Expands a pattern as a shell would have: Windows' do not, and CI files often quote it.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::discover::{MOST_DEPTH, children, is_hidden};

pub(super) fn is_pattern(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().iter().any(|byte| b"*?[".contains(byte))
}

pub(super) fn expand(pattern: &Path) -> Vec<PathBuf> {
    // A directory is searched to the bottom anyway.
    let pattern = pattern.parent().filter(|_| pattern.ends_with("**")).unwrap_or(pattern);
    let mut paths = vec![PathBuf::from(if pattern == Path::new("") { "." } else { "" })];
    for part in pattern.components().map(|part| Path::new(part.as_os_str())) {
        paths = paths.into_iter().flat_map(|directory| matches_in(directory, part)).collect();
    }
    paths.retain(|path| path.exists());
    paths
}

fn matches_in(directory: PathBuf, part: &Path) -> Vec<PathBuf> {
    if part == Path::new("**") {
        return directories_below(directory, 0);
    }
    let literal = directory.join(part);
    let glob = part.to_str().filter(|_| is_pattern(part) && !literal.exists());
    let Some(Ok(glob)) = glob.map(|text| GlobBuilder::new(text).build()) else {
        return vec![literal];
    };
    let matcher = glob.compile_matcher();
    let mut children = children(&directory).unwrap_or_default();
    children.retain(|child| is_hidden(part) || !is_hidden(child));
    children.retain(|child| child.file_name().is_some_and(|name| matcher.is_match(name)));
    children
}

fn directories_below(directory: PathBuf, depth: usize) -> Vec<PathBuf> {
    let below = children(&directory).unwrap_or_default().into_iter();
    let below = below.filter(|child| {
        depth < MOST_DEPTH && !is_hidden(child) && child.is_dir() && !child.is_symlink()
    });
    [directory]
        .into_iter()
        .chain(below.flat_map(|child| directories_below(child, depth + 1)))
        .collect()
}
