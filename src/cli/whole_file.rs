//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};

use crate::input::open_pipe;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;
/// These stand for a file that is open already, which a new file of its name would not reach.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// Collects what is written in a file without a name, so that a run which is killed leaves nothing.
/// A pipe or a device cannot be replaced, and gets the bytes as they come.
pub struct WholeFile {
    pub writer: BufWriter<File>,
    /// `None` for a pipe or a device.
    destination: Option<PathBuf>,
}

impl WholeFile {
    /// Fails at once where the file could not be written later.
    pub fn create(path: &Path) -> io::Result<WholeFile> {
        let destination = destination(path);
        let file = match &destination {
            None => open_pipe(path, File::options().append(true))?,
            Some(destination) => {
                // Renaming would get round a file's own permissions.
                if destination.exists() {
                    File::options().append(true).open(destination)?;
                }
                fs::create_dir_all(directory_of(destination))?;
                tempfile::tempfile_in(directory_of(destination))?
            }
        };
        Ok(WholeFile { writer: BufWriter::new(file), destination })
    }

    /// Puts it in place of what was there.
    pub fn finish(self) -> io::Result<()> {
        let mut content = self.writer.into_inner()?;
        let Some(destination) = self.destination else { return Ok(()) };
        // The default for a temporary file is that only its owner can read it.
        let create = |path: &Path| File::create_new(path);
        let directory = directory_of(&destination);
        let mut named = tempfile::Builder::new().prefix(".wheelabi-").make_in(directory, create)?;
        if let Ok(old) = fs::metadata(&destination) {
            named.as_file().set_permissions(old.permissions())?;
        }
        content.rewind()?;
        io::copy(&mut content, named.as_file_mut())?;
        named.as_file().sync_all()?;
        named.persist(destination)?;
        Ok(())
    }
}

/// The regular file that a path leads to, whether or not it exists yet. `None` for anything else.
pub fn destination(path: &Path) -> Option<PathBuf> {
    if fs::metadata(path).is_ok_and(|kind| !kind.is_file()) {
        return None;
    }
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if DESCRIPTORS.iter().any(|start| path.starts_with(start)) {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = directory_of(&path).join(target),
            Err(_) => return Some(real_path(&path)),
        }
    }
    None
}

/// One spelling for each file, even where its directory is yet to be made.
fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == std::path::Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = fs::canonicalize(&real).unwrap_or(real);
        }
    }
    real
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}
