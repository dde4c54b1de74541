//! The named blobs of a saved image, in a directory or in a tar archive.

use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::Reading;
use super::archive::{Member, each_member};
use crate::binary::Content;
use crate::input::blob::Blob;
use crate::input::{Disk, Entry, MemoryTree, Node, resolve};
use crate::text;

/// Registries refuse a manifest past 4 MiB.
const MOST_DOCUMENT_BYTES: u64 = 8 << 20;
/// An archive with one of these is a file system, not a saved image.
const SYSTEM_DIRECTORIES: [&str; 6] = ["/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr"];

pub(super) enum Store<'a> {
    Directory(&'a Path),
    /// `names` holds the links too: `docker save` writes a repeated layer as one.
    Archive {
        names: MemoryTree,
        blobs: FxHashMap<String, Blob>,
    },
}

impl Store<'_> {
    /// `None` if the archive is a plain file system.
    pub fn list(tar: &Blob, reading: &Reading) -> io::Result<Option<Store<'static>>> {
        let (mut names, mut blobs) = (MemoryTree::default(), FxHashMap::default());
        let mut is_system = false;
        each_member(tar, |path, member| {
            is_system =
                SYSTEM_DIRECTORIES.iter().any(|directory| text::is_within(&path, directory));
            // No layout nests deeper than `blobs/sha256/DIGEST`.
            if path.matches('/').count() <= 3 {
                reading.hold_path(&path)?;
                match member {
                    Member::File { bytes, size } => {
                        names.insert(&path, Node::file(Content::Other));
                        blobs.insert(path, buffered_if_json(bytes, size, reading)?);
                    }
                    Member::Link(target) | Member::HardLink(target) => {
                        reading.hold_path(&target)?;
                        names.insert(&path, Node::Link(target));
                    }
                    _ => {}
                }
            }
            Ok(if is_system { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok((!is_system).then_some(Store::Archive { names, blobs }))
    }

    /// `None` if it is absent, or leads out of the image.
    pub fn blob(&self, name: &str) -> io::Result<Option<Blob>> {
        match self {
            Store::Directory(root) => {
                let disk = Disk::new(root);
                match resolve(&disk, &text::join("", name)) {
                    Ok((real, Entry::File)) => Blob::open(&disk.on_disk(&real)).map(Some),
                    _ => Ok(None),
                }
            }
            Store::Archive { names, blobs } => {
                Ok(resolve(names, name).ok().and_then(|(real, _)| blobs.get(&real).cloned()))
            }
        }
    }

    pub fn document<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        let Some(blob) = self.blob(name)? else { return Ok(None) };
        serde_json::from_slice(&blob.head(MOST_DOCUMENT_BYTES)?)
            .map_err(|error| io::Error::other(format!("{name} is damaged: {error}")))
    }
}

/// Keeps a JSON document in memory where fetching it later would cost another pass.
fn buffered_if_json(blob: Blob, size: u64, reading: &Reading) -> io::Result<Blob> {
    let is_small = size <= MOST_DOCUMENT_BYTES;
    if blob.is_seekable || !is_small || !matches!(blob.head(64)?.trim_ascii(), [b'{' | b'[', ..]) {
        return Ok(blob);
    }
    reading.hold(size as usize)?;
    blob.head(size).map(Blob::from)
}
