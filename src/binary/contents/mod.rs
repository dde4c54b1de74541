//! What the code and constants of a binary tell, beyond the tables that a loader reads.
//!
//! This module only counts and notes. What that means for an import is for `rules` to say.

mod aarch64;
mod installed;
mod pass;
mod scanner;
mod strings;
#[cfg(test)]
mod tests;
mod x86;

use std::ops::Range;
use std::sync::Arc;

pub use installed::read_installed;
pub use pass::read_whole;

use super::Content;
use crate::platform::Arch;

/// No more of one file is scanned, unless every byte was asked for.
pub const MOST_SCANNED_BYTES: u64 = 128 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// It was not read to its end, so a fault may have gone unseen.
    pub is_partial: bool,
    /// Its zip entry lacks the permission to run it.
    pub lacks_run_bit: bool,
    pub numpy: Option<NumpyBuild>,
    /// cffi generated it, so it imports `_cffi_backend`.
    pub imports_cffi: bool,
    /// It holds the start-up test of Red Hat's OpenSSL.
    pub has_fips_self_test: bool,
    /// The largest page size that the jemalloc within it accepts.
    pub jemalloc_page: Option<u64>,
    /// An initialiser sets the processor to treat subnormal numbers as zero.
    pub flushes_subnormals: bool,
    pub zeroing: Zeroing,
    pub vectors: Vectors,
    /// Atomic instructions of ARMv8.1 that no test of the processor comes before.
    pub unguarded_lse: u32,
    /// Others do follow such a test, so part of the file was compiled for any processor.
    pub has_guarded_lse: bool,
    /// In the file, from the first of the unguarded ones to the last.
    pub lse_span: Span,
    /// The same for code that uses SVE, which only processors with LSE have.
    pub sve_span: Span,
    pub code_bytes: u64,
}

/// The offsets of the first and the last of something, if there is any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span(pub Option<(u64, u64)>);

impl Span {
    fn add(&mut self, offset: u64) {
        let (first, last) = self.0.unwrap_or((offset, offset));
        self.0 = Some((first.min(offset), last.max(offset)));
    }
}

/// The NumPy headers that a file was compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumpyBuild {
    pub is_for_numpy_1: bool,
    /// The oldest version of the C API that it accepts, where the comparison was found.
    pub api: Option<u8>,
}

/// How often x86 code clears a vector register in each encoding. Compilers do so everywhere, in the
/// newest encoding that they are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Zeroing {
    pub avx: u32,
    pub sse: u32,
}

impl Zeroing {
    /// Fewer than these may come from a compiler's start-up code, or from constants.
    pub const STRAY_SSE: u32 = 4;
    /// With so many, zeroing tells enough by itself.
    pub const TELLING_AVX: u32 = 256;
}

/// The vector instructions of x86 code. Once its zeroing shows a clear lead, only that counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vectors {
    /// Those that move or clear a register, in each encoding.
    pub avx: u32,
    pub sse: u32,
    /// The AVX instructions of other kinds that follow right after those.
    pub other_avx: u32,
    pub avx_span: Span,
    /// Where it asks the processor what it has.
    pub cpuid_span: Span,
}

/// Where a file's code and constants lie. Without one, only byte strings are looked for.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub arch: Option<Arch>,
    /// Each range of the file with the address of its start.
    pub code: Vec<(Range<u64>, u64)>,
    pub constants: Vec<Range<u64>>,
    pub initialisers: Initialisers,
}

/// The last of the functions that run when a file is loaded.
#[derive(Clone, Debug)]
pub enum Initialisers {
    Addresses(Vec<u64>),
    /// The range of the file that holds their addresses, as 64-bit little-endian words.
    Table(Range<u64>),
}

impl Default for Initialisers {
    fn default() -> Initialisers {
        Initialisers::Addresses(Vec::new())
    }
}

impl Layout {
    /// The offsets of the initialisers in the file.
    fn initialisers(&self, source: &mut dyn super::Source) -> std::io::Result<Vec<u64>> {
        let addresses = match &self.initialisers {
            Initialisers::Addresses(addresses) => addresses.clone(),
            Initialisers::Table(range) => {
                let table = source.read(range.clone())?;
                table.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
            }
        };
        Ok(addresses.into_iter().filter_map(|address| self.offset_of(address)).collect())
    }

    fn offset_of(&self, address: u64) -> Option<u64> {
        self.code.iter().find_map(|(range, start)| {
            let offset = range.start.checked_add(address.checked_sub(*start)?)?;
            range.contains(&offset).then_some(offset)
        })
    }
}

impl Content {
    /// `None` for what is no binary.
    pub fn contents(&self) -> Option<&Contents> {
        match self {
            Content::Elf(elf) => Some(&elf.contents),
            Content::MachO(file) => Some(&file.contents),
            Content::Pe(pe) => Some(&pe.contents),
            _ => None,
        }
    }

    fn layout(&self) -> Option<&Layout> {
        match self {
            Content::Elf(elf) => Some(&elf.layout),
            Content::MachO(file) => Some(&file.slice().layout),
            Content::Pe(pe) => Some(&pe.layout),
            _ => None,
        }
    }

    /// For whoever has just read the file, and not yet shared it.
    pub fn contents_mut(&mut self) -> Option<&mut Contents> {
        match self {
            Content::Elf(elf) => Arc::get_mut(elf).map(|elf| &mut elf.contents),
            Content::MachO(file) => Some(&mut file.contents),
            Content::Pe(pe) => Arc::get_mut(pe).map(|pe| &mut pe.contents),
            _ => None,
        }
    }

    pub fn read_in_part(mut self) -> Content {
        if let Some(contents) = self.contents_mut() {
            contents.is_partial = true;
        }
        self
    }

    fn with_contents(mut self, found: Contents) -> Content {
        if let Some(contents) = self.contents_mut() {
            *contents = found;
        }
        self
    }
}
