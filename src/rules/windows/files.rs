//! An installation's files as Windows sees them: without regard to case.

use std::sync::Arc;

use crate::install::{FileId, Installation};
use crate::loader::Object;
use crate::rules::filesystem::Filesystem;
use crate::text;

/// The files of every package that have this name.
pub fn named<'a>(installation: &'a Installation, name: &str) -> &'a [FileId] {
    installation.files_named(&name.to_ascii_lowercase())
}

/// The binary that a path leads to, however it is spelled.
pub fn open(filesystem: &Filesystem<'_>, path: &str) -> Option<Arc<Object>> {
    let (installation, path) = (filesystem.installation, text::join("", path));
    let mut files = named(installation, text::file_name(&path)).iter();
    let found = files.find(|&&id| installation.file(id).path.eq_ignore_ascii_case(&path))?;
    Some(filesystem.file(*found))
}

/// What `LoadLibrary` is given, in the form that the model takes. `None` for a path on a drive.
pub fn as_opened(name: &str) -> Option<String> {
    let name = name.replace('\\', "/");
    let ending = if text::file_name(&name).contains('.') { "" } else { ".dll" };
    match name.contains('/') {
        _ if name.contains(':') => None,
        true => Some(name + ending),
        false => Some(name.to_ascii_lowercase() + ending),
    }
}
