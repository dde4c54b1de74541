//! A tree held in memory: an installed wheel, a container image or a snapshot.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::{Entry, Tree};
use crate::binary::Content;
use crate::text::parent;

#[derive(Clone, Debug)]
pub enum Node {
    Directory,
    Link(String),
    /// `bytes` is kept only for the files that [`Tree::read`] will be asked for.
    File {
        content: Content,
        bytes: Option<Arc<[u8]>>,
    },
}

impl Node {
    pub fn file(content: Content) -> Node {
        Node::File { content, bytes: None }
    }

    fn entry(&self) -> Entry {
        match self {
            Node::Directory => Entry::Directory,
            Node::Link(target) => Entry::Link(target.clone()),
            Node::File { .. } => Entry::File,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct MemoryTree {
    nodes: BTreeMap<String, Node>,
}

impl MemoryTree {
    /// Replaces what is at the path, and makes the directories above it where nothing is yet.
    pub fn insert(&mut self, path: &str, node: Node) {
        let mut directory = parent(path);
        while !directory.is_empty() && !self.nodes.contains_key(directory) {
            self.nodes.insert(directory.to_owned(), Node::Directory);
            directory = parent(directory);
        }
        self.nodes.insert(path.to_owned(), node);
    }

    /// Removes what is at the path, with everything below it.
    pub fn remove(&mut self, path: &str) {
        if let Some(Node::Directory) = self.nodes.remove(path) {
            self.remove_below(path, |_| true);
        }
    }

    pub fn remove_below(&mut self, directory: &str, is_removed: impl Fn(&str) -> bool) {
        self.nodes.extract_if(paths_below(directory), |path, _| is_removed(path)).for_each(drop);
    }

    pub fn get(&self, path: &str) -> Option<&Node> {
        self.nodes.get(path)
    }

    pub fn is_directory(&self, path: &str) -> bool {
        path.is_empty() || matches!(self.get(path), Some(Node::Directory))
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Everything below a directory, sorted by path.
    #[cfg(any(test, fuzzing))]
    pub fn below(&self, directory: &str) -> impl Iterator<Item = (&String, &Node)> {
        self.nodes.range(paths_below(directory))
    }
}

/// `0` is the character after `/`.
fn paths_below(directory: &str) -> std::ops::Range<String> {
    format!("{directory}/")..format!("{directory}0")
}

impl Tree for MemoryTree {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        Ok(self.nodes.get(path).map(Node::entry))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<(String, Entry)>> {
        let (mut children, end) = (Vec::new(), format!("{directory}0"));
        let mut ahead = self.nodes.range(format!("{directory}/")..end.clone());
        while let Some((path, node)) = ahead.next() {
            let name = &path[directory.len() + 1..];
            match name.split_once('/') {
                // Skips what lies deeper.
                Some((child, _)) => {
                    ahead = self.nodes.range(format!("{directory}/{child}0")..end.clone())
                }
                None => children.push((name.to_owned(), node.entry())),
            }
        }
        Ok(children)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.nodes.get(path) {
            Some(Node::File { bytes: Some(bytes), .. }) => Ok(bytes.to_vec()),
            Some(_) => Err(io::Error::other("its text was not kept")),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn content(&self, path: &str) -> Content {
        match self.nodes.get(path) {
            Some(Node::File { content, .. }) => content.clone(),
            _ => Content::Other,
        }
    }
}
