//! What a diagnostic is about, and the values that problems carry.

use serde::{Deserialize, Serialize};

use crate::platform::Libc;
use crate::text;

/// How an empty entry of a search path is named.
pub const EMPTY_ENTRY: &str = "(empty)";

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Subject {
    Symbol(Symbol),
    /// `copy` is a file that would serve, where one is known.
    Library {
        name: String,
        copy: Option<String>,
    },
    /// `newest` is the latest version of that family that the library has.
    Version {
        library: String,
        name: String,
        symbols: Vec<String>,
        newest: Option<String>,
    },
    /// A tag, a search path entry or the like.
    Item(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    /// The version that the reference asks for.
    pub version: Option<String>,
    /// The library that has it, or should.
    pub library: Option<String>,
    /// The symbol version under which that library first had it.
    pub first_version: Option<String>,
    /// The release that first had it: `GCC 5`, `glibc 2.38`, `Python 3.10`.
    pub since: Option<String>,
    /// The export that is there in its place.
    pub instead: Option<String>,
}

impl Symbol {
    pub fn named(name: &[u8]) -> Symbol {
        Symbol { name: text::decode(name).into_owned(), ..Symbol::default() }
    }
}

impl Subject {
    pub fn library(name: &str) -> Subject {
        Subject::Library { name: name.to_owned(), copy: None }
    }

    /// The library that it is, or that it belongs to.
    pub fn library_name(&self) -> Option<&str> {
        match self {
            Subject::Symbol(symbol) => symbol.library.as_deref(),
            Subject::Library { name, .. } | Subject::Version { library: name, .. } => Some(name),
            Subject::Item(_) => None,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Subject::Symbol(Symbol { name, .. })
            | Subject::Library { name, .. }
            | Subject::Version { name, .. }
            | Subject::Item(name) => name,
        }
    }
}

/// Another copy of a library that has what the loaded one lacks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shadow {
    pub library: String,
    pub loaded: String,
    /// `None` for the system's own.
    pub hidden: Option<String>,
    pub through_variable: bool,
}

/// What a reference to a system symbol tells of how it came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reference {
    Versioned,
    /// The linker did not find it either.
    Unversioned,
    /// musl has no versions, so their absence tells nothing.
    ToMusl,
    /// It asks for `GLIBC_PRIVATE`, which any release may drop, so age is not the cause.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BinaryKind {
    Extension,
    Library,
    Executable,
}

impl Reference {
    pub fn to(libc: Libc, version: Option<&str>) -> Reference {
        match (libc, version) {
            (Libc::Musl, _) => Reference::ToMusl,
            (Libc::Glibc, Some("GLIBC_PRIVATE")) => Reference::Private,
            (Libc::Glibc, Some(_)) => Reference::Versioned,
            (Libc::Glibc, None) => Reference::Unversioned,
        }
    }
}

/// How an import gets to a fault in Python code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Trail {
    /// A module, a script or a program.
    pub start: Option<String>,
    pub is_script: bool,
    /// Each `file:line`, down to the statement at fault.
    pub places: Vec<String>,
    /// Where it fails. Each is empty if it fails on all that were checked.
    pub pythons: Vec<String>,
    pub systems: Vec<&'static str>,
}

/// How many instructions of a set were found in a file, and the offsets of the first and the last.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sighting {
    pub file: String,
    pub count: u32,
    pub first: u64,
    pub last: u64,
}

/// Why Windows does not search the directory in which a package has a DLL. Each `place` is a file
/// and line of Python code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unsearched {
    AddedLater {
        place: String,
    },
    Closed {
        place: String,
    },
    /// ctypes is given its bare name.
    ByName {
        place: String,
    },
    Winmode {
        place: String,
        flags: u32,
    },
    DependentLoadFlags {
        flags: u32,
    },
}
