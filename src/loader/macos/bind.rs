//! Symbol lookup: in the library that an import names, or else in every loaded file.

use rustc_hash::FxHashMap;

use super::{Dependents, MacosModel};
use crate::binary::macho::Slice;
use crate::binary::{Import, Symbols};
use crate::loader::{Body, Object, Process, is_python_name};
use crate::system::database::Provenance;
use crate::system::macos::{self, Owner, Since};

/// The imports that an object's own libraries leave open, by the ids of that object and of those.
/// A shared library is in the closure of many roots, and nearly always with the same libraries.
pub(super) type Cache = FxHashMap<Vec<Option<usize>>, Vec<usize>>;

impl MacosModel<'_> {
    pub(super) fn bind(&mut self, process: &mut Process, dependents: &Dependents) {
        for position in process.root..process.loaded.len() {
            let object = process.loaded[position].object.clone();
            let (Some(symbols), Some(slice)) =
                (object.content().symbols(), object.content().macho())
            else {
                continue;
            };
            let mut undefined = self.left_open(process, dependents, position, symbols);
            undefined.retain(|&at| {
                let import = symbols.import(at);
                import.library.is_some() || !self.is_anywhere(process, &import, slice)
            });
            if !undefined.is_empty() {
                process.undefined.insert(position, undefined);
            }
        }
    }

    /// The imports that name no library, or one that lacks them. Weak ones never fail.
    fn left_open(
        &mut self,
        process: &Process,
        dependents: &Dependents,
        position: usize,
        symbols: &Symbols,
    ) -> Vec<usize> {
        let object = &process.loaded[position].object;
        let mut key = vec![Some(object.id)];
        let mut scopes = FxHashMap::default();
        let found = dependents.get(&position).into_iter().flatten();
        for (name, &library) in object.content().needed().iter().zip(found) {
            let scope = self.with_reexports(process, dependents, library);
            key.extend(scope.iter().map(|object| object.map(|object| object.id)).chain([None]));
            scopes.entry(name.as_str()).or_insert(scope);
        }
        if let Some(known) = self.bindings.get(&key) {
            return known.clone();
        }
        let is_bound = |import: Import<'_>| {
            let scope = import.library.and_then(|name| scopes.get(name));
            let mut scope = scope.into_iter().flatten();
            import.flags.weak || scope.any(|library| self.has_linked(*library, &import))
        };
        let open = (0..symbols.imports().len()).filter(|&at| !is_bound(symbols.import(at)));
        let open: Vec<usize> = open.collect();
        self.bindings.insert(key, open.clone());
        open
    }

    /// A library and all that it re-exports. `None` stands for one of the latter that is missing.
    fn with_reexports<'p>(
        &self,
        process: &'p Process,
        dependents: &Dependents,
        library: Option<usize>,
    ) -> Vec<Option<&'p Object>> {
        let (mut scope, mut next) = (Vec::from_iter(library.map(Some)), 0);
        while !self.steps.are_spent(process)
            && let Some(&member) = scope.get(next)
        {
            next += 1;
            let slice = member.and_then(|at| process.loaded[at].object.content().macho());
            let links = slice.into_iter().flat_map(|slice| &slice.links);
            let found = member.and_then(|at| dependents.get(&at)).into_iter().flatten();
            for (_, &found) in links.zip(found).filter(|(link, _)| link.is_reexported) {
                self.steps.take(scope.len());
                if !scope.contains(&found) {
                    scope.push(found);
                }
            }
        }
        scope.into_iter().map(|at| Some(&*process.loaded[at?].object)).collect()
    }

    /// The linker saw the name in this library. So one of the system has it, unless it is known to
    /// be too new, and a missing one has a fault of its own.
    fn has_linked(&self, library: Option<&Object>, import: &Import<'_>) -> bool {
        let Some(library) = library else { return true };
        match library.described() {
            Some(system) if system.provenance() == Provenance::Approximate => {
                self.is_in_time(import)
            }
            Some(system) => {
                self.is_old_enough(Since::of(system, import.name, import.hash).flatten())
            }
            None => library.defines(import),
        }
    }

    fn is_old_enough(&self, since: Option<Since>) -> bool {
        since.is_none_or(|since| !since.is_after(self.target.release))
    }

    /// False for a framework's name that is known to be too new.
    fn is_in_time(&self, import: &Import<'_>) -> bool {
        let known = macos::framework_with(import.name, import.hash);
        known.is_none_or(|(_, since)| self.is_old_enough(since))
    }

    /// Under `-flat_namespace` the linker may have seen the name in any library. Otherwise it looked
    /// in those that the file links, and found none.
    fn is_anywhere(&self, process: &Process, import: &Import<'_>, slice: &Slice) -> bool {
        let Import { name, hash, .. } = *import;
        let mut unlisted = Vec::new();
        for (_, loaded) in process.may_define(hash, None) {
            let object = &loaded.object;
            let has_it = match &object.body {
                Body::Described(library) if library.provenance() == Provenance::Approximate => {
                    unlisted.push(object.path.as_str());
                    false
                }
                &Body::Described(library) => {
                    Since::of(library, name, hash).is_some_and(|since| self.is_old_enough(since))
                }
                Body::Python { .. } if macos::is_pythons_only_here(name, hash) => true,
                _ => object.defines(import),
            };
            if has_it {
                return true;
            }
        }
        if is_python_name(name)
            || macos::in_every_process(name, hash).is_some()
            || !self.is_in_time(import)
        {
            return false;
        }
        let is_beyond_default = |path: &&str| !macos::ALWAYS_LOADED.contains(path);
        match Owner::of(name, hash) {
            None => slice.is_flat && unlisted.iter().any(is_beyond_default),
            Some(_) if slice.is_flat && unlisted.iter().any(|it| macos::is_framework(it)) => true,
            Some(owner) if owner.was_searched(slice) => false,
            Some(owner) => unlisted.iter().any(|path| owner.comes_with(path)),
        }
    }
}
