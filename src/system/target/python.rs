//! Which CPythons export a name.

use std::sync::LazyLock;

use crate::platform::Cpython;
use crate::system::database::python::{self, Presence};

pub static KNOWN_CPYTHONS: LazyLock<Vec<Cpython>> = LazyLock::new(python::known);

pub fn any_cpython_has(name: &[u8], hash: u32) -> bool {
    KNOWN_CPYTHONS
        .iter()
        .rev()
        .any(|&known| !matches!(python::presence(known, name, hash), Presence::Never))
}
