//! A file system as the loader would walk it, wherever its bytes really are.

use std::io;

use crate::binary::Content;
use crate::error::{Cause, invalid};

/// Linux gives up after this many links.
const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Directory,
    File,
    Link(String),
}

/// What tells one state of a file from another.
pub struct Stamp {
    /// When it was last written, since 1970.
    pub seconds: u64,
    pub size: u64,
}

/// Paths are absolute and `/`-separated, with no link, `.` or `..` among their directories:
/// [`resolve`] makes them so. The top directory is the empty path.
pub trait Tree: Send + Sync {
    /// `None` if nothing is there, or only a device or a pipe. A link is not followed.
    fn entry(&self, path: &str) -> io::Result<Option<Entry>>;

    /// The names in a directory, sorted.
    fn list(&self, directory: &str) -> io::Result<Vec<(String, Entry)>>;

    /// The same names alone; none if it cannot be listed.
    fn names(&self, directory: &str) -> Vec<String> {
        self.list(directory).unwrap_or_default().into_iter().map(|(name, _)| name).collect()
    }

    /// A metadata, configuration or Python source file, whole.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// A file of any size.
    fn reader(&self, path: &str) -> io::Result<Box<dyn io::Read + '_>> {
        Ok(Box::new(io::Cursor::new(self.read(path)?)))
    }

    /// Only of a regular file, and only where the tree knows its time.
    fn stamp(&self, _path: &str) -> Option<Stamp> {
        None
    }

    /// Cheap when asked again.
    fn content(&self, path: &str) -> Content;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unresolved {
    #[error("it does not exist")]
    Absent,
    #[error("it is a link to {0}, which does not exist")]
    Dangling(String),
    #[error("it is a link in a loop")]
    Loop,
    #[error("{0}")]
    Unreadable(String),
}

/// Follows a path part by part as the kernel does, so that `absent/../lib` fails, and no link
/// leads out of the tree. Gives the real path, and whether it is a directory or a file.
pub fn resolve(tree: &dyn Tree, path: &str) -> Result<(String, Entry), Unresolved> {
    let parts_of = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
    let mut ahead = parts_of(path);
    let (mut real, mut kind) = (String::new(), Entry::Directory);
    let (mut links, mut last_link) = (0, None);
    while let Some(part) = ahead.pop() {
        if kind != Entry::Directory {
            return Err(Unresolved::Absent);
        }
        match part.as_str() {
            "" | "." => {}
            ".." => real.truncate(crate::text::parent(&real).len()),
            name => {
                let next = format!("{real}/{name}");
                match tree
                    .entry(&next)
                    .map_err(|error| Unresolved::Unreadable(error.to_string()))?
                {
                    None => return Err(last_link.map_or(Unresolved::Absent, Unresolved::Dangling)),
                    Some(Entry::Link(_)) if links == MOST_LINKS => return Err(Unresolved::Loop),
                    Some(Entry::Link(target)) => {
                        if target.starts_with('/') {
                            real.clear();
                        }
                        let is_last = ahead.is_empty();
                        ahead.extend(parts_of(&target));
                        last_link = if is_last { Some(target) } else { last_link };
                        links += 1;
                    }
                    Some(entry) => (real, kind) = (next, entry),
                }
            }
        }
    }
    Ok((real, kind))
}

/// The real path of a directory.
pub fn directory_at(tree: &dyn Tree, path: &str) -> Option<String> {
    resolve(tree, path).ok().filter(|(_, entry)| *entry == Entry::Directory).map(|(real, _)| real)
}

impl From<Unresolved> for Cause {
    fn from(unresolved: Unresolved) -> Cause {
        invalid!("{unresolved}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{MemoryTree, Node};

    fn tree() -> MemoryTree {
        let mut tree = MemoryTree::default();
        tree.insert("/usr/lib/libz.so.1.3", Node::file(Content::Other));
        let links = [
            ("/usr/lib/libz.so.1", "libz.so.1.3"),
            ("/lib", "../../usr/lib"),
            ("/gone", "/nowhere"),
            ("/loop", "loop"),
        ];
        for (path, target) in links {
            tree.insert(path, Node::Link(target.into()));
        }
        tree
    }

    #[test]
    fn links_are_followed_and_cannot_climb_out() {
        let found = resolve(&tree(), "/lib/../lib/./libz.so.1");
        assert_eq!(found, Ok(("/usr/lib/libz.so.1.3".into(), Entry::File)));
    }

    #[test]
    fn each_failure_is_told_apart() {
        assert_eq!(resolve(&tree(), "/usr/absent/../lib"), Err(Unresolved::Absent));
        assert_eq!(resolve(&tree(), "/lib/absent"), Err(Unresolved::Absent));
        assert_eq!(resolve(&tree(), "/gone"), Err(Unresolved::Dangling("/nowhere".into())));
        assert_eq!(resolve(&tree(), "/loop"), Err(Unresolved::Loop));
    }
}
