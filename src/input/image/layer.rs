//! Reads one layer into a list of changes, and lays it over the layers below.

use std::io;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::archive::{Member, each_member};
use super::{Keep, Reading};
use crate::binary::Content;
use crate::binary::contents::{self, MOST_SCANNED_BYTES};
use crate::input::blob::Blob;
use crate::input::{Entry, MemoryTree, Node, Stream, Tree, resolve};
use crate::text::{file_name, parent};

/// Larger files are never configuration, metadata or a C library.
const MOST_KEPT_BYTES: u64 = 64 << 20;

pub(super) type Layer = Vec<(String, Change)>;

#[derive(Clone)]
pub(super) enum Change {
    Put(Node),
    HardLink(String),
    /// A device or a pipe takes the place of what was there.
    Remove,
}

pub(super) fn read(tar: &Blob, reading: &Reading) -> io::Result<Layer> {
    let mut changes = Vec::new();
    each_member(tar, |path, member| {
        reading.hold_path(&path)?;
        if let Member::Link(target) | Member::HardLink(target) = &member {
            reading.hold_path(target)?;
        }
        let change = match member {
            Member::Directory => Change::Put(Node::Directory),
            Member::Link(target) => Change::Put(Node::Link(target)),
            Member::HardLink(target) => Change::HardLink(target),
            Member::File { bytes, size } => Change::Put(read_file(&path, &bytes, size, reading)?),
            Member::Sparse => {
                Change::Put(Node::file(Content::Unreadable("it is stored as a sparse file".into())))
            }
            Member::Special => Change::Remove,
        };
        changes.push((path, change));
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(changes)
}

fn read_file(path: &str, blob: &Blob, size: u64, reading: &Reading) -> io::Result<Node> {
    let budget = &reading.budget;
    let (content, bytes) = match (reading.keep)(path) {
        Keep::Nothing => return Ok(Node::file(Content::Other)),
        Keep::Bytes if size <= MOST_KEPT_BYTES => {
            let bytes = blob.head(size)?;
            (Content::read(&mut &bytes[..], budget), bytes)
        }
        Keep::Excerpt(excerpt) => (Content::Other, excerpt(&blob.head(size.min(MOST_KEPT_BYTES))?)),
        _ if blob.is_seekable => {
            return Ok(Node::file(contents::read_installed(&mut blob.clone(), budget)));
        }
        _ => {
            let mut stream = Stream::new(size, || blob.reader());
            return Ok(Node::file(match size < MOST_SCANNED_BYTES {
                true => contents::read_whole(&mut stream, budget),
                false => Content::read(&mut stream, budget).read_in_part(),
            }));
        }
    };
    reading.hold(bytes.len())?;
    Ok(Node::File { content, bytes: Some(bytes.into()) })
}

/// Follows the OCI image specification: a whiteout hides only what lower layers hold.
pub(super) fn apply(tree: &mut MemoryTree, changes: Layer, reading: &Reading) -> io::Result<()> {
    let mut own = FxHashSet::<String>::default();
    let mut opaque = FxHashSet::default();
    for (written, change) in changes {
        let name = file_name(&written);
        let Some(directory) = real_directory(tree, parent(&written)).filter(|_| !name.is_empty())
        else {
            continue;
        };
        let path = format!("{directory}/{name}");
        reading.hold_path(&path)?;
        let mut above = directory.as_str();
        while !above.is_empty() && own.insert(above.to_owned()) {
            reading.hold_path(above)?;
            above = parent(above);
        }
        match (name.strip_prefix(".wh."), change) {
            (Some(hidden), _) => {
                let target =
                    if hidden == ".wh..opq" { directory } else { format!("{directory}/{hidden}") };
                if !target.is_empty() && !own.contains(&target) {
                    tree.remove(&target);
                } else if opaque.insert(target.clone()) {
                    tree.remove_below(&target, |path| !own.contains(path));
                }
            }
            (None, change) => {
                put(tree, &path, change);
                own.insert(path);
            }
        }
    }
    Ok(())
}

fn put(tree: &mut MemoryTree, path: &str, change: Change) {
    let node = match change {
        Change::Put(Node::Directory) if tree.is_directory(path) => return,
        Change::Put(node) => node,
        Change::HardLink(target) => linked_node(tree, &target).unwrap_or_else(|| {
            Node::file(Content::Unreadable(format!(
                "it is a hard link to {target}, which is absent"
            )))
        }),
        Change::Remove => return tree.remove(path),
    };
    tree.remove(path);
    tree.insert(path, node);
}

fn linked_node(tree: &MemoryTree, target: &str) -> Option<Node> {
    let path = format!("{}/{}", real_directory(tree, parent(target))?, file_name(target));
    tree.get(&path).filter(|node| !matches!(node, Node::Directory)).cloned()
}

/// Where a member's directory is once links are followed; its last parts need not exist yet.
/// `None` below a file or a broken link, where no runtime could unpack it either.
fn real_directory(tree: &MemoryTree, directory: &str) -> Option<String> {
    if tree.is_directory(directory) {
        return Some(directory.to_owned());
    }
    let mut real = String::new();
    for part in directory.split('/').skip(1) {
        real.extend(["/", part]);
        if !matches!(tree.entry(&real), Ok(None | Some(Entry::Directory))) {
            real = resolve(tree, &real).ok().filter(|(_, entry)| *entry == Entry::Directory)?.0;
        }
    }
    Some(real)
}
