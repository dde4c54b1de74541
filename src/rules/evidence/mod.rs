//! The guesses that several rules share: why a fault may not show.

pub mod instructions;
mod libraries;
mod shadow;
pub mod suppliers;

pub use libraries::{declared, on_borrowed, on_missing, on_unreachable};
pub use shadow::shadow;

use crate::binary::Content;
use crate::install::Suffix;

/// The two builds of CPython inline different reference counting, which shows in what is called.
pub fn is_built_for_gil(content: &Content, suffix: Suffix<'_>) -> bool {
    let calls = |name: &[u8]| content.imports().any(|import| import.name == name);
    let is_abi3 = matches!(suffix, Suffix::Stable { free_threaded: false, .. });
    let counts_without_gil = calls(b"_Py_DecRefShared") || calls(b"_Py_MergeZeroLocalRefcount");
    !counts_without_gil && (calls(b"_Py_Dealloc") || is_abi3)
}
