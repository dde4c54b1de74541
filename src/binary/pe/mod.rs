//! Byte ranges of a PE file in, an owned summary out: what it imports from which DLL, and what it
//! exports.

mod header;
mod image;
mod parse;
mod symbols;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub(super) use parse::parse;

use super::Symbols;
use super::contents::{Contents, Layout};
use crate::platform::{Arch, OsKind, Release};

#[derive(Debug, Default)]
pub struct Pe {
    /// `None` for a processor that no wheel tag covers.
    pub arch: Option<Arch>,
    pub is_library: bool,
    pub needed: Vec<String>,
    pub symbols: Symbols,
    /// Microsoft's linker has the version of its toolset, such as 14.40.
    pub linker: (u8, u8),
    /// `DependentLoadFlags`: where the DLLs that it names are sought, unless it is 0.
    pub dependent_load_flags: u16,
    /// The DLLs that are loaded only when one of their functions is first called.
    pub delayed: Vec<String>,
    /// The ordinals that it exports, sorted.
    ordinals: Vec<u16>,
    /// By exported name, and by ordinal as [`ordinal_name`] spells it.
    forwarders: BTreeMap<Vec<u8>, Forwarder>,
    pub layout: Layout,
    pub contents: Contents,
}

/// An export that stands for one of another DLL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forwarder {
    pub library: String,
    pub name: Vec<u8>,
}

impl Pe {
    pub fn arch_name(&self) -> &'static str {
        self.arch.map_or("an unknown processor", |arch| OsKind::Windows.arch_name(arch))
    }

    pub fn has_ordinal(&self, ordinal: u16) -> bool {
        self.ordinals.binary_search(&ordinal).is_ok()
    }

    pub fn forwarder(&self, name: &[u8]) -> Option<&Forwarder> {
        self.forwarders.get(name)
    }

    /// The release of Visual C++ that linked it, if that is 2015 or later.
    pub fn toolset(&self) -> Option<Release> {
        let (major, minor) = self.linker;
        (major == 14).then(|| Release::new(major.into(), minor.into()))
    }
}

/// An import by number goes by the name `#7`, as it does in a forwarder.
fn ordinal_name(ordinal: u16) -> Vec<u8> {
    format!("#{ordinal}").into_bytes()
}

pub fn ordinal_of(name: &[u8]) -> Option<u16> {
    str::from_utf8(name.strip_prefix(b"#")?).ok()?.parse().ok()
}
