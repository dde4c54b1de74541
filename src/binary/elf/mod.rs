//! Byte ranges of an ELF file in, an owned summary out.
//!
//! Only what the loader reads is parsed: program headers, the dynamic table and the tables it
//! points to. Section headers may be absent or wrong.

mod dynamic;
mod hash;
mod header;
mod parse;
mod relocations;
mod segments;

mod versions;

pub use header::Header;
pub use parse::parse;

use super::Symbols;
use super::contents::{Contents, Layout};
use crate::platform::Libc;

pub const MAGIC: &[u8] = b"\x7fELF";

/// What the loader looks at in one shared object or executable.
#[derive(Debug, Default)]
pub struct Elf {
    pub header: Header,
    /// `PT_INTERP`. Some libraries have one too.
    pub interpreter: Option<String>,
    pub segments: Vec<Segment>,
    pub stack: Stack,
    pub tls: Option<Tls>,
    /// The x86-64 level (1 to 4) that a note demands; 0 without one.
    pub isa_level: u8,
    /// The API level that Android's NDK built it for.
    pub android_api: Option<u32>,
    pub dynamic: Dynamic,
    pub symbols: Symbols,
    /// Its own thread-local data is addressed in the initial-exec model.
    pub initial_exec_tls: bool,
    /// It needs ifunc support: an `IRELATIVE` relocation, or one that names its own ifunc.
    pub has_irelative: bool,
    /// It has a relocation of a type that no loader applies on its architecture.
    pub has_unknown_relocation: bool,
    /// Damage that glibc refuses, or crashes on. musl reads fewer fields, and tests none.
    pub refused_by_glibc: Option<&'static str>,
    /// It defines libstdc++'s locale facets as symbols that glibc shares across the process.
    pub has_unique_facets: bool,
    pub layout: Layout,
    pub contents: Contents,
}

/// The placement of one `PT_LOAD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub offset: u64,
    pub address: u64,
    pub align: u64,
}

/// What `PT_GNU_STACK` asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stack {
    #[default]
    Plain,
    Executable,
    Unmarked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tls {
    pub size: u64,
    pub align: u64,
}

/// The names and flags of the dynamic table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dynamic {
    /// False for a statically linked executable.
    pub present: bool,
    pub soname: Option<String>,
    /// `DT_NEEDED` and `DT_FILTER`, which glibc must both find.
    pub needed: Vec<String>,
    /// Those of `needed` that only `DT_FILTER` names.
    pub filters: Vec<String>,
    /// `DT_AUXILIARY`: loaded if found.
    pub auxiliary: Vec<String>,
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    pub bind_now: bool,
    pub no_open: bool,
    pub no_default_directories: bool,
    pub pie: bool,
    /// `DT_DEBUG`, which linkers give to programs alone.
    pub debug: bool,
    pub relr: bool,
}

impl Elf {
    pub fn is_executable(&self) -> bool {
        let program = self.interpreter.is_some() && self.dynamic.debug;
        self.header.fixed_address || self.dynamic.pie || (program && self.dynamic.soname.is_none())
    }

    /// The C library it was linked against, where the file tells.
    pub fn libc(&self) -> Option<Libc> {
        let interpreter = self.interpreter.iter().map(|path| crate::text::file_name(path));
        let mut names = interpreter.chain(self.dynamic.needed.iter().map(String::as_str));
        names.find_map(|name| match name {
            "libc.so.6" | "ld64.so.1" | "ld64.so.2" => Some(Libc::Glibc),
            _ if name.starts_with("ld-linux") => Some(Libc::Glibc),
            _ if name.starts_with("ld-musl-") || name.starts_with("libc.musl-") => Some(Libc::Musl),
            "libc.so" => Some(Libc::Musl),
            _ => None,
        })
    }

    /// The entries of its search path, as written. `DT_RUNPATH` overrides `DT_RPATH`.
    pub fn search_path(&self) -> impl Iterator<Item = &str> {
        let path = self.dynamic.runpath.as_deref().or(self.dynamic.rpath.as_deref());
        path.filter(|path| !path.is_empty()).into_iter().flat_map(|path| path.split(':'))
    }
}
