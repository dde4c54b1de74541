//! For missing C++ functions, exports of the same name with other parameters.

use rustc_hash::FxHashMap;

use crate::diagnostic::symbol::{function_stem, uses_cxx11_abi};
use crate::loader::Process;

pub(super) struct Twin<'a> {
    pub name: &'a [u8],
    /// Its library's position in the process.
    pub provider: usize,
    /// It differs in which of libstdc++'s two ABIs it was compiled for.
    pub other_abi: bool,
}

/// One pass over the exports of the libraries that a file links, for all its missing names.
pub(super) fn find<'a>(
    process: &'a Process,
    providers: &[usize],
    missing: &[&'a [u8]],
) -> FxHashMap<&'a [u8], Twin<'a>> {
    let mut by_stem: FxHashMap<&[u8], Vec<&[u8]>> = FxHashMap::default();
    for (stem, name) in missing.iter().filter_map(|&name| Some((function_stem(name)?, name))) {
        // A real function has a few overloads; the bound keeps this pass linear.
        Some(by_stem.entry(stem).or_default())
            .filter(|names| names.len() < 64)
            .into_iter()
            .for_each(|names| names.push(name));
    }
    let mut overloads: FxHashMap<&[u8], Twin> = FxHashMap::default();
    for &provider in providers.iter().filter(|_| !by_stem.is_empty()) {
        let exports = process.loaded[provider]
            .object
            .elf()
            .into_iter()
            .flat_map(|elf| elf.symbols.exports(b"_Z"));
        for (name, _) in exports {
            for &wanted in
                function_stem(name).and_then(|stem| by_stem.get(stem)).into_iter().flatten()
            {
                let twin = Twin { name, provider, other_abi: differ_in_abi(wanted, name) };
                let closeness =
                    |twin: &Twin<'a>| (twin.other_abi, shared_ends(wanted, twin.name), twin.name);
                if name != wanted
                    && overloads.get(wanted).is_none_or(|known| closeness(&twin) > closeness(known))
                {
                    overloads.insert(wanted, twin);
                }
            }
        }
    }
    overloads
}

/// One name has the C++11 mark, and the other an old string or list, or nothing in its place.
fn differ_in_abi(a: &[u8], b: &[u8]) -> bool {
    let (new, old) = if uses_cxx11_abi(a) { (a, b) } else { (b, a) };
    let holds = |name, mark: &[u8]| memchr::memmem::find(name, mark).is_some();
    let has_old_type = [&b"Ss"[..], b"Sb", b"St4list", b"St19basic_", b"St18basic_"]
        .iter()
        .any(|mark| holds(old, mark));
    uses_cxx11_abi(new) && !uses_cxx11_abi(old) && (has_old_type || holds(new, b"B5cxx11"))
}

fn shared_ends(a: &[u8], b: &[u8]) -> usize {
    let same = |(a, b): &(&u8, &u8)| a == b;
    a.iter().zip(b).take_while(same).count()
        + a.iter().rev().zip(b.iter().rev()).take_while(same).count()
}
