//! For missing C++ functions, exports of the same name with other parameters.

use rustc_hash::FxHashMap;

use crate::binary::Import;
use crate::diagnostic::symbol::{function_stem, uses_cxx11_abi};
use crate::loader::Process;

pub struct Overload<'a> {
    pub name: &'a [u8],
    /// Its library's position in the process.
    pub provider: usize,
    /// It differs in which of libstdc++'s two ABIs it was compiled for.
    pub other_abi: bool,
}

/// A real function has a few overloads; the bound keeps the search linear.
const MOST_OVERLOADS: usize = 64;

/// One pass over the exports of the libraries that a file links, for all its missing names.
pub fn find<'a>(
    process: &'a Process,
    providers: &[usize],
    missing: &[Import<'a>],
) -> FxHashMap<&'a [u8], Overload<'a>> {
    if providers.is_empty() {
        return FxHashMap::default();
    }
    let mut by_stem: FxHashMap<&[u8], Vec<&[u8]>> = FxHashMap::default();
    for import in missing {
        let Some(stem) = function_stem(import.name) else { continue };
        let names = by_stem.entry(stem).or_default();
        if names.len() < MOST_OVERLOADS {
            names.push(import.name);
        }
    }
    let mut closest: FxHashMap<&[u8], Overload> = FxHashMap::default();
    if by_stem.is_empty() {
        return closest;
    }
    for &provider in providers {
        let Some(symbols) = process.loaded[provider].object.content().symbols() else { continue };
        for (name, _) in symbols.exports(b"_Z").chain(symbols.exports(b"?")) {
            let Some(names) = function_stem(name).and_then(|stem| by_stem.get(stem)) else {
                continue;
            };
            for &wanted in names.iter().filter(|&&wanted| wanted != name) {
                let found = Overload { name, provider, other_abi: differ_in_abi(wanted, name) };
                let closeness =
                    |one: &Overload<'a>| (one.other_abi, shared_ends(wanted, one.name), one.name);
                if closest.get(wanted).is_none_or(|known| closeness(&found) > closeness(known)) {
                    closest.insert(wanted, found);
                }
            }
        }
    }
    closest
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
