//! Wheels and environments as packages of native files. Knows no target.

pub mod environment;
pub mod imports;
mod installation;
mod metadata;
mod module;
mod named;
mod record;
pub mod refusals;
mod suffix;
mod verify;
pub mod wheel;

use std::sync::Arc;

pub use installation::{FileId, Installation, Interpreter, Kind, PackageId, Promise, Pythons};
pub use metadata::{Headers, Metadata, Script};
pub use module::ModuleName;
pub use named::{Location, Named};
pub use suffix::Suffix;

use crate::binary::Content;
use crate::binary::elf::Elf;
use crate::python::PythonCode;

/// One package: a wheel, an installed package, or files that belong to none.
pub struct Package {
    pub metadata: Metadata,
    /// Every file that [is native code](Content::is_native_code), sorted by name.
    pub files: Vec<NativeFile>,
    pub code: PythonCode,
    /// The files of modules that it was installed with and that are gone, from site-packages.
    pub lost: Vec<String>,
}

pub struct NativeFile {
    /// As reports show it: the name in the wheel, or the path from site-packages.
    pub name: String,
    /// Where it is once installed: a real path in the tree, which `$ORIGIN` is taken from.
    pub path: String,
    pub place: Place,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Below a directory that Python imports from.
    Importable,
    /// In the environment's `bin`.
    Script,
    Elsewhere,
}

impl NativeFile {
    pub fn elf(&self) -> Option<&Arc<Elf>> {
        self.content.elf()
    }
}
