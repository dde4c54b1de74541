//! What Windows and its CPythons export.

use crate::platform::Cpython;
use crate::system::database::Library;
use crate::system::database::python::{self, Presence};

#[derive(Clone)]
pub struct Windows {
    /// As wheel tags spell it.
    pub arch: String,
}

impl Windows {
    /// A library that every such system has.
    pub fn library(&self, _name: &str) -> Option<Library> {
        None
    }

    pub fn python_exports(&self, python: Cpython, name: &[u8], hash: u32) -> Presence {
        python::presence(python, name, hash)
    }
}
