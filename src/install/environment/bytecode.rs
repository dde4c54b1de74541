//! Bytecode that is up to date shows that a module compiles, as Python will not compile it again.

use std::sync::Arc;

use crate::input::Tree;
use crate::platform::Cpython;
use crate::python::{Obstacle, PythonCode, SourceFile};

/// `python` is the one that imports these files, if that is known.
pub(super) fn code_in(
    tree: &Arc<dyn Tree>,
    files: Vec<SourceFile>,
    python: Option<Cpython>,
) -> PythonCode {
    let (reader, tree) = (tree.clone(), tree.clone());
    let read = move |path: &str| reader.read(path).map_err(|_| Obstacle::Unreadable);
    let compiles =
        move |path: &str| python.and_then(|it| is_compiled(&*tree, path, it)) == Some(true);
    PythonCode::trusting(files, read, compiles)
}

/// By the header of PEP 552: a magic number, flags of 0, and the source's time and size.
fn is_compiled(tree: &dyn Tree, source: &str, python: Cpython) -> Option<bool> {
    let (directory, stem) = source.strip_suffix(".py")?.rsplit_once('/')?;
    let (major, minor) = (python.version.major, python.version.minor);
    let cached = format!("{directory}/__pycache__/{stem}.cpython-{major}{minor}.pyc");
    let (stamp, mut header) = (tree.stamp(source)?, [0; 16]);
    // Opening a pipe would never end.
    tree.stamp(&cached)?;
    tree.reader(&cached).ok()?.read_exact(&mut header).ok()?;
    let expected = [0, stamp.seconds as u32, stamp.size as u32].map(u32::to_le_bytes);
    Some(header[4..] == *expected.as_flattened())
}
