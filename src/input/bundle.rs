//! The files of one wheel, whether it is zipped or unpacked in a directory.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::blob::Blob;
use super::disk::MOST_TEXT_BYTES;
use super::{Archive, Damage, Node, Stream, Watcher, largest_first, read_bounded, read_file};
use crate::binary::{Budget, Content, contents};
use crate::text;

pub enum Bundle {
    Zipped(Archive),
    /// Sorted by name.
    Unpacked(Vec<LooseFile>),
}

pub struct LooseFile {
    name: String,
    size: u64,
    path: PathBuf,
    link: Option<String>,
}

impl Bundle {
    pub fn unpacked(directory: &Path) -> io::Result<Bundle> {
        let mut files = Vec::new();
        let mut directories = vec![(directory.to_owned(), String::new())];
        while let Some((directory, prefix)) = directories.pop() {
            for child in fs::read_dir(directory)? {
                let child = child?;
                let (path, metadata) = (child.path(), child.metadata()?);
                let name = format!("{prefix}{}", text::from_path(child.file_name().as_ref()));
                if metadata.is_dir() {
                    directories.push((path, name + "/"));
                } else {
                    let link = fs::read_link(&path).ok().map(|target| text::from_path(&target));
                    files.push(LooseFile { name, size: metadata.len(), path, link });
                }
            }
        }
        files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(Bundle::Unpacked(files))
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        match self {
            Bundle::Zipped(archive) => 0..archive.members.len(),
            Bundle::Unpacked(files) => 0..files.len(),
        }
    }

    /// Runs a job on every member in parallel.
    pub fn each<T: Send>(&self, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        largest_first(self.indices(), |&index| self.size(index), job)
    }

    pub fn name(&self, index: usize) -> &str {
        match self {
            Bundle::Zipped(archive) => &archive.members[index].name,
            Bundle::Unpacked(files) => &files[index].name,
        }
    }

    pub fn size(&self, index: usize) -> u64 {
        match self {
            Bundle::Zipped(archive) => archive.members[index].size,
            Bundle::Unpacked(files) => files[index].size,
        }
    }

    /// The bytes that it takes in the wheel.
    pub fn packed_size(&self, index: usize) -> u64 {
        match self {
            Bundle::Zipped(archive) => archive.members[index].packed_size,
            Bundle::Unpacked(files) => files[index].size,
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        match self {
            Bundle::Zipped(archive) => {
                archive.members.binary_search_by_key(&name, |member| &member.name).ok()
            }
            Bundle::Unpacked(files) => files.binary_search_by_key(&name, |file| &file.name).ok(),
        }
    }

    /// Whether some file lies below a path.
    pub fn has_directory(&self, path: &str) -> bool {
        let start = format!("{path}/");
        let next = match self {
            Bundle::Zipped(archive) => archive.members.partition_point(|it| it.name < start),
            Bundle::Unpacked(files) => files.partition_point(|it| it.name < start),
        };
        self.indices().contains(&next) && self.name(next).starts_with(&start)
    }

    pub fn text(&self, index: usize) -> io::Result<Vec<u8>> {
        let size = self.size(index);
        if size > MOST_TEXT_BYTES {
            let limit = MOST_TEXT_BYTES >> 20;
            return Err(io::Error::other(format!("it is over the limit of {limit} MiB")));
        }
        match self {
            Bundle::Zipped(archive) => archive.text(&archive.members[index]),
            Bundle::Unpacked(files) => read_bounded(files[index].open()?),
        }
    }

    /// Reads as little as will tell what the member is, and what a binary needs.
    pub fn node(&self, index: usize, budget: &Budget) -> Node {
        match self {
            Bundle::Zipped(archive) => Node::file(archive.content(&archive.members[index], budget)),
            Bundle::Unpacked(files) => files[index].node(|path| read_file(path, budget)),
        }
    }

    /// As [`Archive::read_whole`]. Of an unpacked file, only what is needed is read.
    pub fn read_whole(
        &self,
        index: usize,
        budget: &Budget,
        watcher: Option<Watcher<'_>>,
    ) -> Result<Node, Damage> {
        let file = match self {
            Bundle::Unpacked(files) => &files[index],
            Bundle::Zipped(archive) => {
                let member = &archive.members[index];
                let content = archive.read_whole(member, budget, watcher.unwrap_or(&mut |_| {}));
                return content.map(Node::file);
            }
        };
        if let Some(watcher) = watcher
            && file.path.is_file()
            && let Err(error) = Blob::open(&file.path).and_then(|blob| {
                Stream::new(blob.size(), || blob.reader()).watched(watcher).finish()
            })
        {
            return Ok(Node::file(Content::from_io_error(&error)));
        }
        Ok(file.node(|path| match Blob::open(path) {
            Ok(mut file) => contents::read_whole(&mut file, budget),
            Err(error) => Content::from_io_error(&error),
        }))
    }
}

impl LooseFile {
    fn open(&self) -> io::Result<File> {
        // A link may lead to a pipe or a device, where reading would never end.
        if self.path.is_file() {
            File::open(&self.path)
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn node(&self, read: impl FnOnce(&Path) -> Content) -> Node {
        match &self.link {
            Some(target) => Node::Link(target.clone()),
            None if self.path.is_file() => Node::file(read(&self.path)),
            None => {
                Node::file(Content::Unreadable("it is a pipe, a socket or a device".to_owned()))
            }
        }
    }
}
