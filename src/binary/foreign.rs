//! What Mach-O and PE files have in common, as far as the rules are concerned.

use std::sync::Arc;

use super::contents::Contents;
use super::{Source, Symbols, macho, pe};
use crate::error::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    MachO,
    Pe,
}

impl Format {
    pub fn system(self) -> &'static str {
        match self {
            Format::MachO => "macOS",
            Format::Pe => "Windows",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Foreign {
    pub format: Format,
    pub is_library: bool,
    /// More than one for a universal Mach-O file. The first is the one that is looked at.
    pub slices: Vec<Arc<Slice>>,
    pub contents: Contents,
}

/// The code for one architecture.
#[derive(Debug)]
pub struct Slice {
    /// As wheel tags spell it: `x86_64`, `arm64`, `amd64`, `x86`.
    pub arch: &'static str,
    /// The libraries that it names, as it spells them.
    pub needed: Vec<String>,
    /// The name under which it satisfies a need once it is loaded, if it states one.
    pub own_name: Option<String>,
    pub symbols: Option<Symbols>,
    pub details: Details,
}

/// What only its own loader looks at.
#[derive(Debug)]
pub enum Details {
    MachO(macho::Details),
    Pe(pe::Details),
}

impl Foreign {
    pub fn has_slice(&self, arch: &str) -> bool {
        self.slices.iter().any(|slice| slice.arch == arch)
    }
}

pub(super) fn read(source: &mut dyn Source, head: &[u8]) -> Result<Option<Foreign>, Cause> {
    if head.starts_with(b"MZ") { pe::read(source) } else { macho::read(source, head) }
}
