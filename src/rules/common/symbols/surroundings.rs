//! What the search for causes knows of a whole process. It is worked out once for all its files.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::diagnostic::Doubt;
use crate::diagnostic::symbol::is_cxx;
use crate::load::LoadedFile;
use crate::text;

pub struct Surroundings {
    /// The libraries whose exports could not be looked at.
    pub unseen: BTreeSet<String>,
    /// The doubt for a symbol that one of those could define.
    pub(super) doubt: Doubt,
    /// For each family of names, the positions of the packages' libraries that export one.
    families: OnceCell<FxHashMap<Vec<u8>, Vec<usize>>>,
}

impl Surroundings {
    pub fn of(file: LoadedFile<'_>) -> Surroundings {
        let mut unseen = file.process.absent.clone();
        if file.process.is_dlopen() {
            unseen.extend(file.load.interpreter.process.absent.iter().cloned());
        }
        let doubt = Doubt::UnseenLibraries { names: text::list(&Vec::from_iter(&unseen), 2) };
        Surroundings { unseen, doubt, families: OnceCell::new() }
    }

    /// In load order, the libraries of packages that export names of a family.
    pub fn exporters_of(&self, file: LoadedFile<'_>, family: Option<&[u8]>) -> &[usize] {
        let Some(family) = family else { return &[] };
        self.families.get_or_init(|| families(file)).get(family).map_or(&[], Vec::as_slice)
    }
}

fn families(file: LoadedFile<'_>) -> FxHashMap<Vec<u8>, Vec<usize>> {
    let mut families: FxHashMap<&[u8], Vec<usize>> = FxHashMap::default();
    for (position, loaded) in file.process.loaded.iter().enumerate() {
        let Some(symbols) = loaded.object.content().symbols() else { continue };
        if file.load.package_of(&loaded.object).is_none() {
            continue;
        }
        for family in symbols.exports(b"").filter_map(|(name, _)| family(name)) {
            let exporters = families.entry(family).or_default();
            if exporters.last() != Some(&position) {
                exporters.push(position);
            }
        }
    }
    families.into_iter().map(|(family, exporters)| (family.to_vec(), exporters)).collect()
}

/// The start of a name that the rest of its library shares: a namespace, or a C prefix.
pub fn family(name: &[u8]) -> Option<&[u8]> {
    let prefix = || Some(name.iter().skip(2).position(|&byte| byte == b'_')? + 3);
    name.get(..if is_cxx(name) { 6 } else { prefix()? })
}
