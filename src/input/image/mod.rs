//! A saved container image as a tree in memory, read without unpacking it.

mod archive;
mod compressed;
mod layer;
mod manifest;
mod store;
#[cfg(any(test, fuzzing))]
pub mod testing;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use archive::{Member, each_member};
pub use compressed::unpacked;
use layer::Layer;
use rayon::prelude::*;
use store::Store;

use super::MemoryTree;
use super::blob::Blob;
use crate::binary::Budget;

/// For paths and kept text. It is room for about two million files.
const MOST_HELD_BYTES: usize = 1 << 30;
const BYTES_PER_PATH: usize = 200;

/// What to hold on to as a file goes by.
#[derive(Clone, Copy)]
pub enum Keep {
    /// It is known to be no native code.
    Nothing,
    /// What [`super::Tree::content`] gives.
    Content,
    /// Its bytes as well, for [`super::Tree::read`].
    Bytes,
    /// Only what this makes of its bytes.
    Excerpt(fn(&[u8]) -> Vec<u8>),
}

/// Decides by a file's absolute path.
pub type Policy = dyn Fn(&str) -> Keep + Sync;

pub struct Image {
    pub tree: MemoryTree,
    /// `NAME=value`, from its configuration.
    pub variables: Vec<String>,
}

impl Image {
    /// Whether a directory is an OCI layout, or an unpacked `docker save` archive.
    pub fn is_layout(directory: &Path) -> bool {
        let has_manifest =
            ["oci-layout", "manifest.json"].iter().any(|name| directory.join(name).is_file());
        has_manifest && !directory.join("etc").exists()
    }

    /// Reads a layout directory, or a tar of one or of a root file system, compressed or not.
    pub fn open(path: &Path, choice: Option<&str>, keep: &Policy) -> io::Result<Image> {
        match path.is_dir() {
            true => Image::from_store(&Store::Directory(path), choice, &Reading::new(keep)),
            false => Image::from_archive(&Blob::open(path)?, choice, &Reading::new(keep)),
        }
    }

    #[cfg(any(test, fuzzing))]
    pub fn from_bytes(bytes: &[u8], choice: Option<&str>, keep: &Policy) -> io::Result<Image> {
        Image::from_archive(&Blob::from(bytes.to_vec()), choice, &Reading::new(keep))
    }

    fn from_archive(file: &Blob, choice: Option<&str>, reading: &Reading) -> io::Result<Image> {
        let tar = unpacked(file)?;
        if !archive::is_tar(&tar)? {
            return Err(io::Error::other("it is neither a tar archive nor a snapshot"));
        }
        if let Some(store) = Store::list(&tar, reading)? {
            return Image::from_store(&store, choice, reading);
        }
        let mut tree = MemoryTree::default();
        layer::apply(&mut tree, layer::read(&tar, reading)?, reading)?;
        Ok(Image { tree, variables: Vec::new() })
    }

    fn from_store(store: &Store, choice: Option<&str>, reading: &Reading) -> io::Result<Image> {
        let manifest = manifest::choose(store, choice)?;
        let mut tree = MemoryTree::default();
        for changes in read_layers(store, &manifest.layers, reading)? {
            layer::apply(&mut tree, Arc::unwrap_or_clone(changes), reading)?;
        }
        let variables = manifest.config.config.and_then(|process| process.variables);
        Ok(Image { tree, variables: variables.unwrap_or_default() })
    }
}

/// Reads each distinct layer once, and gives them all in the manifest's order.
fn read_layers(store: &Store, names: &[String], reading: &Reading) -> io::Result<Vec<Arc<Layer>>> {
    let (mut distinct, mut order) = (BTreeMap::new(), Vec::new());
    for name in names {
        let blob = store.blob(name)?;
        let blob = blob.ok_or_else(|| io::Error::other(format!("its layer {name} is missing")))?;
        // In an archive, several names may lead to one member.
        let place = (blob.start(), matches!(store, Store::Directory(_)).then_some(name));
        distinct.entry(place).or_insert((name, blob));
        order.push(place);
    }
    let read = |(place, (name, blob)): (_, &(&String, Blob))| {
        let layer = unpacked(blob).and_then(|tar| layer::read(&tar, reading));
        let named = |error| io::Error::other(format!("layer {name}: {error}"));
        (place, layer.map(Arc::new).map_err(named))
    };
    // Inside a compressed archive, the order of storage is the only cheap one.
    let mut layers: BTreeMap<_, _> = match distinct.values().all(|(_, blob)| blob.is_seekable) {
        true => distinct.iter().par_bridge().map(read).collect(),
        false => distinct.iter().map(read).collect(),
    };
    // The lowest layer that failed is the one reported, whichever thread came first.
    if let Some(failed) = order.iter().find(|place| layers[place].is_err()) {
        layers.remove(failed).transpose()?;
    }
    Ok(order.iter().flat_map(|place| &layers[place]).cloned().collect())
}

/// What the layers of one image share while they are read.
struct Reading<'a> {
    keep: &'a Policy,
    budget: Budget,
    held: AtomicUsize,
}

impl Reading<'_> {
    fn new(keep: &Policy) -> Reading<'_> {
        Reading { keep, budget: Budget::for_machine(), held: AtomicUsize::new(0) }
    }

    /// Counts memory that is about to be kept against the limit.
    fn hold(&self, bytes: usize) -> io::Result<()> {
        if self.held.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_HELD_BYTES {
            let limit = MOST_HELD_BYTES >> 20;
            return Err(io::Error::other(format!(
                "its paths, metadata and source exceed {limit} MiB"
            )));
        }
        Ok(())
    }

    fn hold_path(&self, path: &str) -> io::Result<()> {
        self.hold(path.len() + BYTES_PER_PATH)
    }
}
