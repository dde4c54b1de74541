//! What the extensions of each package show when taken together.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{LoadedRoot, RootKind};
use crate::install::PackageId;
use crate::loader::{Behavior, Fault, Via};

#[derive(Default)]
pub struct Extensions {
    /// By package: the names of the libraries that some extension finds by itself.
    found: FxHashMap<PackageId, FxHashSet<String>>,
    /// By package: extensions that lack no library, less those that do.
    balance: FxHashMap<PackageId, i64>,
}

impl Extensions {
    pub(super) fn of(roots: &[LoadedRoot], behavior: Behavior) -> Extensions {
        let mut extensions = Extensions::default();
        for LoadedRoot { root, process } in roots {
            let (RootKind::Extension, Some(package)) = (root.kind, root.package()) else {
                continue;
            };
            let found = extensions.found.entry(package).or_default();
            for (position, loaded) in process.loaded.iter().enumerate().skip(process.root) {
                let is_assumed = |&link: &usize| process.loaded[link].via == Via::Assumed;
                if !process.chain(position).iter().any(is_assumed) {
                    found.insert(loaded.name.to_string());
                    if behavior.answers_to_soname {
                        found.extend(loaded.object.content().soname().map(str::to_owned));
                    }
                }
            }
            let mut faults = process.failures.iter().map(|failure| &failure.fault);
            let lacks_one = faults.any(|fault| matches!(fault, Fault::MissingLibrary { .. }));
            *extensions.balance.entry(package).or_default() += if lacks_one { -1 } else { 1 };
        }
        extensions
    }

    /// The names of the libraries that one of a package's extensions finds by itself.
    pub fn found(&self, package: PackageId) -> impl Iterator<Item = &String> {
        self.found.get(&package).into_iter().flatten()
    }

    pub fn mostly_load(&self, package: PackageId) -> bool {
        self.balance.get(&package).is_some_and(|&balance| balance > 0)
    }
}
