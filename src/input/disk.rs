//! A directory of this machine as a tree: the host's own root, or a sysroot.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::UNIX_EPOCH;

use rustc_hash::FxHashMap;

use super::blob::Blob;
use super::tree::Stamp;
use super::{Entry, Tree, locked};
use crate::binary::{Budget, Content, contents};
use crate::text;

/// The largest metadata file read. TensorFlow's `RECORD` has 2 MB.
pub const MOST_TEXT_BYTES: u64 = 128 << 20;

pub struct Disk {
    root: PathBuf,
    budget: Budget,
    entries: Mutex<FxHashMap<String, Option<Entry>>>,
    contents: Mutex<FxHashMap<String, Arc<OnceLock<Content>>>>,
}

impl Disk {
    pub fn new(root: impl Into<PathBuf>) -> Disk {
        let (entries, contents) = Default::default();
        Disk { root: root.into(), budget: Budget::for_machine(), entries, contents }
    }

    /// The whole file system that holds a path, and the path's real place in it.
    pub fn holding(path: &Path) -> io::Result<(Disk, String)> {
        let (mut root, mut inside) = (PathBuf::new(), String::new());
        for part in fs::canonicalize(path)?.components() {
            match part {
                Component::Normal(name) => {
                    inside += &format!("/{}", text::from_path(name.as_ref()))
                }
                other => root.push(other),
            }
        }
        Ok((Disk::new(root), inside))
    }

    pub(super) fn on_disk(&self, path: &str) -> PathBuf {
        self.root.join(text::to_path(path.trim_start_matches('/')))
    }
}

fn entry_of(kind: FileType, path: impl FnOnce() -> PathBuf) -> io::Result<Option<Entry>> {
    Ok(match kind {
        _ if kind.is_symlink() => Some(Entry::Link(text::from_path(&fs::read_link(path())?))),
        _ if kind.is_dir() => Some(Entry::Directory),
        _ => kind.is_file().then_some(Entry::File),
    })
}

impl Tree for Disk {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
        if let Some(known) = locked(&self.entries).get(path) {
            return Ok(known.clone());
        }
        let on_disk = self.on_disk(path);
        let absent = [NotFound, NotADirectory, InvalidFilename, InvalidInput];
        let entry = match fs::symlink_metadata(&on_disk) {
            Ok(metadata) => entry_of(metadata.file_type(), || on_disk)?,
            Err(error) if absent.contains(&error.kind()) => None,
            Err(error) => return Err(error),
        };
        locked(&self.entries).insert(path.to_owned(), entry.clone());
        Ok(entry)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<(String, Entry)>> {
        let mut names = Vec::new();
        for child in fs::read_dir(self.on_disk(directory))? {
            let child = child?;
            if let Some(entry) = entry_of(child.file_type()?, || child.path())? {
                names.push((text::from_path(child.file_name().as_ref()), entry));
            }
        }
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(names)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        read_bounded(File::open(self.on_disk(path))?)
    }

    fn reader(&self, path: &str) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(File::open(self.on_disk(path))?))
    }

    fn stamp(&self, path: &str) -> Option<Stamp> {
        let file = fs::symlink_metadata(self.on_disk(path)).ok().filter(fs::Metadata::is_file)?;
        let seconds = file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_secs();
        Some(Stamp { seconds, size: file.len() })
    }

    fn content(&self, path: &str) -> Content {
        let cell = locked(&self.contents).entry(path.to_owned()).or_default().clone();
        cell.get_or_init(|| read_file(&self.on_disk(path), &self.budget)).clone()
    }
}

/// The paths in a directory, sorted.
pub fn children(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let children = fs::read_dir(directory)?.map(|child| Ok(child?.path()));
    let mut children = children.collect::<io::Result<Vec<_>>>()?;
    children.sort_unstable();
    Ok(children)
}

/// Reads a metadata or source file whole, up to [`MOST_TEXT_BYTES`].
pub fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    // Most files then take one read.
    let mut bytes = Vec::with_capacity(64 << 10);
    if reader.take(MOST_TEXT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_TEXT_BYTES {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB",
            MOST_TEXT_BYTES >> 20
        )));
    }
    Ok(bytes)
}

pub fn read_file(path: &Path, budget: &Budget) -> Content {
    match Blob::open(path) {
        Ok(mut file) => contents::read_installed(&mut file, budget),
        Err(error) => Content::from_io_error(&error),
    }
}
