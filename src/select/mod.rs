//! Which file an installer would take, on one system and for one Python.

mod candidate;
mod installer;
mod python;

pub use candidate::{Candidate, published_wheels};
pub use installer::Installer;
pub use python::Python;
