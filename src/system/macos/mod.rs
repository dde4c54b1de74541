//! What Macos and its CPythons export.

use crate::platform::{Cpython, Release};
use crate::system::database::Library;
use crate::system::database::python::{self, Presence};

#[derive(Clone)]
pub struct Macos {
    pub release: Release,
    /// As wheel tags spell it.
    pub arch: String,
}

impl Macos {
    /// A library that every such system has.
    pub fn library(&self, _name: &str) -> Option<Library> {
        None
    }

    pub fn python_exports(&self, python: Cpython, name: &[u8], hash: u32) -> Presence {
        python::presence(python, name, hash)
    }
}
