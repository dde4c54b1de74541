//! Every guess: why a fault may not show, and which cause is the likeliest.

pub(super) mod instructions;
mod libraries;
pub(super) mod macos;
mod overloads;
mod shadow;
mod suppliers;
mod surroundings;
mod symbols;
pub(super) mod windows;

pub(super) use libraries::{Extensions, declared, on_borrowed, on_missing, on_unreachable};
pub(super) use shadow::shadow;
pub(super) use surroundings::Surroundings;
pub(super) use symbols::{Explained, explain};

use crate::binary::Content;
use crate::install::Suffix;
use crate::rules::RootKind;
use crate::rules::loaded_file::LoadedFile;

/// A replacement for `malloc` that nothing links works only through `LD_PRELOAD`, and what is
/// loaded at start-up may have any amount of static TLS.
pub(super) fn is_allocator(file: LoadedFile<'_>) -> bool {
    let Some(symbols) = file.content().symbols() else { return false };
    let is_standalone = file.root.kind == RootKind::Library && file.position == file.process.root;
    is_standalone && symbols.defines(b"malloc") && symbols.defines(b"free")
}

/// The two builds of CPython inline different reference counting, which shows in what is called.
pub(super) fn is_built_for_gil(content: &Content, suffix: Suffix<'_>) -> bool {
    let calls = |name: &[u8]| content.imports().any(|import| import.name == name);
    let is_abi3 = matches!(suffix, Suffix::Stable { free_threaded: false, .. });
    let counts_without_gil = calls(b"_Py_DecRefShared") || calls(b"_Py_MergeZeroLocalRefcount");
    !counts_without_gil && (calls(b"_Py_Dealloc") || is_abi3)
}
