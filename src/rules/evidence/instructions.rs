//! Whether code takes an instruction set for granted, or is only chosen where the processor has it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::Content;
use crate::binary::contents::{Contents, Vectors, Zeroing};
use crate::install::{Installation, PackageId};
use crate::load::LoadedFile;
use crate::platform::InstructionSet;
use crate::text;

/// Code that chooses its kernels at run time keeps SSE everywhere else.
const AVX_PER_SSE_ZEROING: u32 = 10;
/// Of real libraries that choose, libgfortran has most, with 2.4.
const AVX_PER_SSE_MOVE: u32 = 5;
/// Fewer than these could be constants that read as code, or for LSE one guarded function.
const FEWEST_AVX: u32 = 4;
const FEWEST_LSE: u32 = 8;
/// In a file that asks what the processor has, fewer than these are taken for guarded kernels.
const FEWEST_AVX_DESPITE_ASKING: u32 = 1000;
/// Compilers for Windows link start-up code into every file. It has a few SSE instructions, and
/// Microsoft's has one function that asks the processor.
const START_UP_SSE: u32 = 8;
const START_UP_CPUID_BYTES: u64 = 1024;
/// The functions and variables by which a system or a compiler's runtime tells what it has.
const PROCESSOR_QUERIES: [&[u8]; 5] = [
    b"__cpu_model",
    b"__cpu_features2",
    b"__x86_get_cpu_features",
    b"__x86_get_cpuid_leaf",
    b"sysctlbyname",
];

/// How the words of a path begin that name what a build needs: `_swigfaiss_avx2`, `cpu-haswell`.
const PROCESSOR_WORDS: [&str; 17] = [
    "avx",
    "fma",
    "haswell",
    "sandybridge",
    "ivybridge",
    "skylake",
    "cascadelake",
    "icelake",
    "cooperlake",
    "alderlake",
    "sapphirerapids",
    "piledriver",
    "zen",
    "v3",
    "v4",
    "armv",
    "sve",
];

/// The instruction set that a file uses without asking for it.
pub fn assumed(content: &Content) -> Option<InstructionSet> {
    let contents = content.contents()?;
    if assumes_avx(content, contents) {
        return Some(InstructionSet::Avx);
    }
    (contents.unguarded_lse >= FEWEST_LSE).then_some(InstructionSet::Lse)
}

fn assumes_avx(content: &Content, contents: &Contents) -> bool {
    let Contents { zeroing, vectors: Vectors { avx, sse, other_avx, .. }, .. } = *contents;
    let start_up = if content.pe().is_some() { START_UP_SSE } else { 0 };
    let count = avx.saturating_add(other_avx);
    let clears_with_avx =
        zeroing.sse < Zeroing::STRAY_SSE || zeroing.avx / AVX_PER_SSE_ZEROING >= zeroing.sse;
    let moves_with_avx = zeroing.avx >= Zeroing::TELLING_AVX
        || avx / AVX_PER_SSE_MOVE >= sse.saturating_sub(start_up);
    clears_with_avx && moves_with_avx
        // What follows a single chance match is no further evidence.
        && avx > 1
        && count >= FEWEST_AVX + start_up
        && (count >= FEWEST_AVX_DESPITE_ASKING || !asks_processor(content, contents))
}

fn asks_processor(content: &Content, contents: &Contents) -> bool {
    let is_from_microsoft = content.pe().is_some_and(|pe| pe.toolset().is_some());
    let is_own = |(first, last)| !is_from_microsoft || last - first > START_UP_CPUID_BYTES;
    contents.vectors.cpuid_span.0.is_some_and(is_own)
        || content.elf().is_some_and(|elf| elf.has_irelative)
        || content.imports().any(|import| PROCESSOR_QUERIES.contains(&import.name))
}

/// Whether the atomics lie among kernels for newer processors, which the file chooses at run time.
///
/// A linker keeps the objects that were compiled alike together. Where a file for any processor has
/// one small stretch with SVE, it must test the processor before it enters that stretch. Objects
/// without vector loops lie beside those with them, so the stretch is widened by its own length.
pub fn is_in_kernels(contents: &Contents) -> bool {
    let (Some(sve), Some(lse)) = (contents.sve_span.0, contents.lse_span.0) else { return false };
    let length = sve.1 - sve.0;
    contents.has_guarded_lse
        && length <= contents.code_bytes / 4
        && sve.0.saturating_sub(length) <= lse.0
        && lse.1 <= sve.1.saturating_add(length)
}

/// For each package, the stems of its files that run on any processor.
#[derive(Default)]
pub struct Variants<'a>(FxHashMap<PackageId, FxHashSet<&'a str>>);

impl<'a> Variants<'a> {
    /// Whether the file's root looks like one of several builds, of which the package picks one.
    pub fn has_alternative(&mut self, file: LoadedFile<'a>) -> bool {
        let (installation, Some(root)) = (file.load.installation, file.root.file) else {
            return false;
        };
        let portable =
            self.0.entry(root.package).or_insert_with(|| portable(installation, root.package));
        let root = installation.file(root);
        let is_itself_portable = assumed(&root.content).is_none();
        let has_namesake = !is_itself_portable && portable.contains(text::stem(&root.path));
        has_namesake || (!portable.is_empty() && names_a_processor(&root.name))
    }
}

fn portable(installation: &Installation, package: PackageId) -> FxHashSet<&str> {
    let mut files = Vec::from_iter(installation.files_of(package).map(|(_, file)| file));
    files.retain(|file| file.content.contents().is_some() && assumed(&file.content).is_none());
    files.iter().map(|file| text::stem(&file.path)).collect()
}

fn names_a_processor(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let mut words = path.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| {
        let mut rests = PROCESSOR_WORDS.iter().filter_map(|known| word.strip_prefix(known));
        rests.any(|rest| matches!(rest.as_bytes(), [] | [b'x'] | [b'0'..=b'9', ..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::contents::Span;

    #[test]
    fn only_atomics_beside_a_small_stretch_of_sve_are_in_kernels() {
        let judge = |lse, sve, has_guarded_lse| {
            let (lse_span, sve_span) = (Span(Some(lse)), Span(sve));
            let plain = Contents { code_bytes: 1000, ..Contents::default() };
            is_in_kernels(&Contents { lse_span, sve_span, has_guarded_lse, ..plain })
        };
        assert!(judge((750, 850), Some((800, 900)), true));
        assert!(!judge((750, 850), Some((800, 900)), false));
        assert!(!judge((100, 850), Some((800, 900)), true));
        assert!(!judge((750, 850), Some((100, 900)), true));
        assert!(!judge((750, 850), None, true));
    }
}
