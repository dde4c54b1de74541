//! A zip as the tree that unpacking it would give. A member is read when it is asked for.

use std::io;
use std::sync::OnceLock;

use super::{Archive, Bundle, Entry, MemoryTree, Node, Tree};
use crate::binary::{Budget, Content};
use crate::error::Cause;
use crate::text;

pub struct Zipped {
    bundle: Bundle,
    /// Where it is unpacked.
    directory: String,
    paths: MemoryTree,
    /// For each member.
    contents: Vec<OnceLock<Content>>,
    budget: Budget,
}

impl Zipped {
    pub fn new(archive: Archive, directory: &str) -> Result<Zipped, Cause> {
        let are_links = Vec::from_iter(archive.members.iter().map(|member| member.is_link()));
        let (bundle, mut paths) = (Bundle::Zipped(archive), MemoryTree::default());
        paths.insert(directory, Node::Directory);
        for index in bundle.indices() {
            let name = bundle.name(index);
            let node = match are_links[index] && bundle.size(index) <= MOST_LINK_BYTES {
                true => {
                    let bytes = bundle.text(index).map_err(|error| Cause::from(error).within(name));
                    Node::Link(text::decode(&bytes?).into_owned())
                }
                false => Node::file(Content::Other),
            };
            paths.insert(&format!("{directory}/{name}"), node);
        }
        let contents = bundle.indices().map(|_| OnceLock::new()).collect();
        let (directory, budget) = (directory.to_owned(), Budget::for_machine());
        Ok(Zipped { bundle, directory, paths, contents, budget })
    }

    fn index(&self, path: &str) -> Option<usize> {
        self.bundle.find(path.strip_prefix(&self.directory)?.strip_prefix('/')?)
    }
}

/// Linux makes no longer link.
const MOST_LINK_BYTES: u64 = 4095;

impl Tree for Zipped {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        self.paths.entry(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<(String, Entry)>> {
        self.paths.list(directory)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.bundle.text(self.index(path).ok_or(io::ErrorKind::NotFound)?)
    }

    fn reader(&self, path: &str) -> io::Result<Box<dyn io::Read + '_>> {
        match (&self.bundle, self.index(path)) {
            (Bundle::Zipped(archive), Some(index)) => archive.reader(&archive.members[index]),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn content(&self, path: &str) -> Content {
        let Some(index) = self.index(path) else { return Content::Other };
        // Not `get_or_init`: reading may wait on other threads, which may ask for the same member.
        if let Some(known) = self.contents[index].get() {
            return known.clone();
        }
        let content = match self.bundle.node(index, &self.budget) {
            Node::File { content, .. } => content,
            _ => Content::Other,
        };
        self.contents[index].get_or_init(|| content).clone()
    }
}
