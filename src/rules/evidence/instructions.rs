//! Whether code takes an instruction set for granted, or is only chosen where the processor has it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::binary::contents::{Contents, Zeroing};
use crate::install::{Installation, PackageId};
use crate::load::LoadedFile;
use crate::platform::InstructionSet;
use crate::text;

/// Code that chooses its kernels at run time keeps SSE everywhere else.
const AVX_PER_SSE: u32 = 10;
/// Fewer than these could be one guarded function, or constants that read as code.
const FEWEST_AVX: u32 = 8;
const FEWEST_LSE: u32 = 8;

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
pub fn assumed(contents: &Contents) -> Option<InstructionSet> {
    let Zeroing { avx, sse } = contents.zeroing;
    if avx >= FEWEST_AVX && avx / AVX_PER_SSE >= sse {
        return Some(InstructionSet::Avx);
    }
    (contents.unguarded_lse >= FEWEST_LSE).then_some(InstructionSet::Lse)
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
        let is_itself_portable = root.content.contents().and_then(assumed).is_none();
        let has_namesake = !is_itself_portable && portable.contains(text::stem(&root.path));
        has_namesake || (!portable.is_empty() && names_a_processor(&root.name))
    }
}

fn portable(installation: &Installation, package: PackageId) -> FxHashSet<&str> {
    let mut files = Vec::from_iter(installation.files_of(package).map(|(_, file)| file));
    files.retain(|file| file.content.contents().is_some_and(|it| assumed(it).is_none()));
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
