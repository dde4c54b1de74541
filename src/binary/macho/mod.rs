//! Byte ranges of a Mach-O file in, an owned summary of each slice out.
//!
//! Only what dyld reads is parsed: the load commands, and the tables that they point to. All of
//! those lie in file order, so a stream is read once.

mod flaws;
mod header;
mod parse;
mod signature;
mod symbols;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use flaws::{Flaw, NamedFlaw};
use object::macho;
pub(super) use parse::parse;
pub use signature::Signature;

use super::Symbols;
use super::contents::{Contents, Layout};
use crate::error::Cause;
use crate::platform::{Arch, OsKind, Release};

#[derive(Clone, Debug)]
pub struct MachO {
    /// Never empty, and more than one for a universal file. Questions go to the first.
    pub slices: Vec<Arc<Slice>>,
    pub contents: Contents,
}

/// The code for one architecture.
#[derive(Debug, Default)]
pub struct Slice {
    /// As Apple spells it.
    pub arch_name: &'static str,
    pub needed: Vec<String>,
    /// The name under which it satisfies a need once it is loaded.
    pub install_name: Option<String>,
    pub symbols: Symbols,
    pub kind: Kind,
    /// The `PLATFORM_*` that it was built for. macOS wins, if it names several.
    pub platform: Option<u32>,
    /// The oldest release of that platform that it was built for.
    pub minimum: Option<Release>,
    /// The release of the SDK that it was linked with, on which dyld's strictness depends. It is
    /// as the file states it, which may be 0.
    pub sdk: Option<Release>,
    /// One for each of [`Slice::needed`].
    pub links: Vec<Link>,
    pub run_paths: Vec<String>,
    /// It was linked with `-flat_namespace`, so none of its imports names a library.
    pub is_flat: bool,
    /// It has chained fixups, or the table of exports that came with them.
    pub is_chained: bool,
    pub flaws: Vec<NamedFlaw>,
    pub signature: Signature,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Dylib,
    /// It can be opened, but not linked.
    Bundle,
    Program,
}

/// How a library is needed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// The load goes on without it.
    pub is_weak: bool,
    /// Its exports count as the file's own.
    pub is_reexported: bool,
}

impl MachO {
    pub fn slice(&self) -> &Slice {
        &self.slices[0]
    }
}

impl Slice {
    pub fn arch(&self) -> Option<Arch> {
        OsKind::Macos.arch_named(self.arch_name)
    }

    /// A file that names no platform predates all the others.
    pub fn is_for_macos(&self) -> bool {
        self.platform.is_none_or(|platform| platform == macho::PLATFORM_MACOS.0)
    }
}

/// `object` begins its messages with a capital, and ours continue a sentence.
fn invalid(error: object::Error) -> Cause {
    let text = error.to_string();
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    Cause::Damaged(first.chain(letters).collect())
}
