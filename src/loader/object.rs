//! What can be in a process: a real file, a library that the database describes, or Python.

use std::sync::Arc;

use super::Process;
use crate::binary::elf::Elf;
use crate::binary::{Content, Definition, Import};
use crate::system::database;

/// A library of the system, with the directory that it was found in.
pub type Offer = (Arc<Object>, Arc<str>);

/// A library that the object at `requester` asks for.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub process: &'a Process,
    pub requester: usize,
    pub name: &'a str,
}

/// The loader's whole view of the outside.
pub trait Files {
    /// The file at an absolute path. The same file always gives the same object.
    fn open(&self, path: &str) -> Option<Arc<Object>>;

    /// False if nothing can be opened in it.
    fn has_directory(&self, _path: &str) -> bool {
        true
    }

    /// What the cache and the default directories offer under a name.
    fn system(&self, name: &str) -> Vec<Offer>;

    /// A copy that no search finds but that the process may hold already.
    fn loaded_earlier(&self, need: Need) -> Option<Arc<Object>>;
}

pub struct Object {
    /// Unique among the objects of one [`Files`].
    pub id: usize,
    /// The real path of a file; the soname of a described library.
    pub path: String,
    pub body: Body,
}

pub enum Body {
    File(Content),
    Described(database::Library),
    /// An interpreter that is not at hand, with the libraries that every build links.
    Python {
        exports: PythonExports,
        needed: &'static [&'static str],
    },
}

#[derive(Clone)]
pub enum PythonExports {
    /// Whatever any known CPython exports. Whether each admitted one does is a rule of its own.
    AnyKnown,
    /// An implementation or version that the database lacks: every name that looks like Python's.
    ByPrefix,
    /// Those of a real interpreter and its libpython.
    Real(Vec<Arc<Elf>>),
}

pub fn is_python_name(name: &[u8]) -> bool {
    let name = name.strip_prefix(b"_").unwrap_or(name);
    name.starts_with(b"Py") || name.starts_with(b"PY_")
}

impl PythonExports {
    fn has(&self, name: &[u8], hash: u32) -> bool {
        match self {
            PythonExports::AnyKnown => {
                is_python_name(name) && crate::system::target::any_cpython_has(name, hash)
            }
            PythonExports::ByPrefix => {
                let others: [&[u8]; 5] = [b"pypy_", b"_pypy", b"GraalPy", b"_GraalPy", b"truffle"];
                is_python_name(name) || others.iter().any(|prefix| name.starts_with(prefix))
            }
            PythonExports::Real(files) => {
                is_python_name(name)
                    && files.iter().any(|elf| elf.symbols.definitions(name, hash).next().is_some())
            }
        }
    }
}

const UNVERSIONED: Definition<'_> =
    Definition { version: None, hidden: false, first_version: false };

impl Object {
    /// [`Content::Other`] for what is no file.
    pub fn content(&self) -> &Content {
        match &self.body {
            Body::File(content) => content,
            _ => &Content::Other,
        }
    }

    pub fn elf(&self) -> Option<&Arc<Elf>> {
        self.content().elf()
    }

    pub fn described(&self) -> Option<database::Library> {
        match self.body {
            Body::Described(library) => Some(library),
            _ => None,
        }
    }

    pub fn needed(&self) -> Vec<&str> {
        match &self.body {
            Body::File(content) => content.needed().iter().map(String::as_str).collect(),
            Body::Described(library) => library.needed(),
            Body::Python { needed, .. } => needed.to_vec(),
        }
    }

    pub(super) fn sonames(&self) -> impl Iterator<Item = &str> {
        let files = match &self.body {
            Body::File(Content::Elf(elf)) => std::slice::from_ref(elf),
            Body::Python { exports: PythonExports::Real(files), .. } => files,
            _ => &[],
        };
        files.iter().filter_map(|elf| elf.dynamic.soname.as_deref())
    }

    /// Whether some definition of the name passes the test.
    pub fn any_definition(
        &self,
        name: &[u8],
        hash: u32,
        mut test: impl FnMut(Definition<'_>) -> bool,
    ) -> bool {
        match &self.body {
            Body::File(content) => {
                content.symbols().is_some_and(|symbols| symbols.definitions(name, hash).any(test))
            }
            Body::Described(library) => library.definitions(name, hash).any(test),
            Body::Python { exports, .. } => exports.has(name, hash) && test(UNVERSIONED),
        }
    }

    /// Whether it has the name, in whichever version.
    pub(super) fn defines(&self, import: &Import<'_>) -> bool {
        self.any_definition(import.name, import.hash, |_| true)
    }

    /// `None` for an object without version definitions, or with ones that are not known.
    pub fn defines_version(&self, version: &str) -> Option<bool> {
        match &self.body {
            Body::Described(library) if library.defines_version(version) => Some(true),
            Body::Described(library) => library.is_versioned().then_some(false),
            _ => Some(
                self.elf()?.symbols.defined_versions()?.iter().any(|defined| defined == version),
            ),
        }
    }
}
