//! An installed Python environment as packages of native files. Its interpreter is never run.

mod assemble;
mod conda;
mod discover;
mod editable;
mod files;
mod layout;
mod records;
mod sources;
#[cfg(test)]
mod tests;
mod walk;

use std::path::Path;
use std::sync::Arc;

pub(super) use editable::path_line;
pub(super) use files::is_named_like_library;
pub use files::keep;
use layout::Layout;

use super::Package;
use crate::error::{Cause, invalid};
use crate::input::{Disk, Entry, Tree, Unresolved, resolve};
use crate::install::PackageId;
use crate::platform::{Cpython, Tags};
use crate::text;

pub struct Environment {
    pub tree: Arc<dyn Tree>,
    /// A real path in the tree, like all paths here.
    pub prefix: String,
    /// The environment's own site-packages comes first.
    pub import_roots: Vec<String>,
    pub python: Option<Cpython>,
    /// Such as `pypy`; `None` for CPython.
    pub implementation: Option<String>,
    pub interpreter: Option<String>,
    /// A venv runs through its own `bin/python` alone; other prefixes may be served from elsewhere.
    pub is_venv: bool,
    /// Sorted by name. Where a file is only a link to a store outside the environment, its path
    /// is the link's, since the loader takes `$ORIGIN` from there.
    pub packages: Vec<Installed>,
    pub troubles: Vec<Trouble>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// Made by venv, virtualenv or uv.
    Venv,
    Conda,
    /// A plain Python installation, such as `/usr/local`.
    Prefix,
    /// Made by `pip install --target`.
    TargetDirectory,
}

pub struct Installed {
    pub package: Package,
    /// From `WHEEL`.
    pub tags: Option<Tags>,
}

/// Something amiss that does not stop the rest from being read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// As shown: from site-packages, or else from the prefix.
    pub path: String,
    pub package: Option<PackageId>,
    pub kind: TroubleKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TroubleKind {
    /// With the cause, such as `it is a link to /usr/bin/python3.9, which does not exist`.
    MissingInterpreter(String),
    BrokenLink(Unresolved),
    Unreadable(String),
    DamagedRecord(String),
    /// A file that is recorded as installed, and named like a library, is gone.
    MissingFile,
    /// The site-packages of another Python than this one, which the environment runs.
    LeftBehind(Cpython),
}

impl TroubleKind {
    fn unreadable(cause: Cause) -> TroubleKind {
        TroubleKind::Unreadable(cause.to_string())
    }
}

impl Environment {
    /// A site-packages or `--target` directory counts; an unpacked wheel or a directory of wheels does not.
    pub fn recognise(tree: &dyn Tree, path: &str) -> bool {
        directory_at(tree, path)
            .is_some_and(|directory| discover::kind_of(tree, &directory).is_some())
    }

    pub fn is_at(path: &Path) -> bool {
        Disk::holding(path).is_ok_and(|(disk, path)| Environment::recognise(&disk, &path))
    }

    /// Also takes an environment's site-packages, or its `bin/python` with that link not followed.
    pub fn read(tree: Arc<dyn Tree>, path: &str) -> Result<Environment, Cause> {
        let layout = Layout::read(&*tree, path)?;
        Ok(assemble::environment(tree, layout))
    }

    /// The environments inside an image or a sysroot, likeliest first.
    pub fn find_in(tree: &dyn Tree) -> Vec<String> {
        discover::find_in(tree)
    }
}

/// The real path of a directory.
fn directory_at(tree: &dyn Tree, path: &str) -> Option<String> {
    resolve(tree, path).ok().filter(|(_, entry)| *entry == Entry::Directory).map(|(real, _)| real)
}

/// A file's bytes, through any links; `Ok(None)` if it is absent.
fn read_file(tree: &dyn Tree, path: &str) -> Result<Option<Vec<u8>>, Cause> {
    match resolve(tree, path) {
        Ok((real, Entry::File)) => Ok(Some(tree.read(&real)?)),
        Ok(_) => Err(invalid!("it is a directory")),
        Err(Unresolved::Absent) => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}

/// The text of a file that may well be absent; empty then.
fn optional_text(tree: &dyn Tree, path: &str) -> String {
    let bytes = read_file(tree, path).ok().flatten().unwrap_or_default();
    text::of_file(&bytes)
}
