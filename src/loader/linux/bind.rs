//! Version needs and symbol lookup.
//!
//! On glibc, `f@V` matches `f@V`, hidden or default, or an unversioned `f`. A reference without a
//! version takes the default one, or a hidden one if that is the library's first. A weak version
//! need passes, as does any need on a library without version definitions. musl ignores versions,
//! and never matches a hidden definition. A copy relocation needs a definition outside the program.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::LinuxModel;
use crate::binary::elf::Elf;
use crate::binary::{Definition, Import};
use crate::loader::{Fault, Object, Process};
use crate::platform::Libc;
use crate::system::database;

/// What binding each object showed, by object id. A shared library is in the closure of many
/// roots, and most of its imports need not be looked up for each.
pub(super) type Cache = FxHashMap<usize, Binding>;

#[derive(Default)]
pub(super) struct Binding {
    /// While all of these are loaded, the imports not listed below resolve.
    providers: Vec<usize>,
    /// Imports that found nothing, or whose fate depends on the order of the scope.
    unsettled: Vec<usize>,
}

enum Lookup {
    Found(usize),
    Absent,
    /// Fatal even for a weak reference.
    Stopped,
}

/// Whether a reference that asks for this version takes a definition of its name.
pub fn binds(wanted: Option<&str>, definition: Definition<'_>, libc: Libc) -> bool {
    let Definition { version, hidden, first_version } = definition;
    match (libc, wanted, version) {
        (Libc::Glibc, Some(wanted), Some(defined)) => wanted == defined,
        (Libc::Glibc, None, _) => !hidden || first_version || version.is_none(),
        _ => !hidden,
    }
}

impl Object {
    /// Whether a reference binds to this object, if the lookup gets this far.
    pub(super) fn satisfies(&self, import: &Import<'_>, libc: Libc) -> bool {
        self.any_definition(import.name, import.hash, |found| binds(import.version, found, libc))
    }

    fn has_no_version_table(&self) -> bool {
        self.elf().is_some_and(|elf| {
            elf.symbols.defined_versions().is_none() && elf.symbols.version_needs().is_empty()
        })
    }
}

impl LinuxModel<'_> {
    /// glibc checks each need against the library it names, apart from any symbol.
    pub(super) fn check_versions(&self, process: &mut Process) {
        if self.target.libc == Libc::Musl {
            return;
        }
        for index in process.root..process.loaded.len() {
            let Some(elf) = process.loaded[index].object.elf().cloned() else { continue };
            for need in elf.symbols.version_needs() {
                let provider = process.find(&need.library);
                let missing = match provider {
                    Some(at) => {
                        !need.weak
                            && process.loaded[at].object.defines_version(&need.name) == Some(false)
                    }
                    // A DT_NEEDED entry was removed, or holds `$ORIGIN`; the loader aborts.
                    None => !process.absent.contains(&need.library),
                };
                if missing {
                    process.fail(index, Fault::MissingVersion { need: need.clone(), provider });
                }
            }
        }
    }

    pub(super) fn bind(&mut self, process: &mut Process) {
        let mut loaded_ids: Vec<usize> =
            process.loaded.iter().map(|loaded| loaded.object.id).collect();
        loaded_ids.sort_unstable();
        for index in process.root..process.loaded.len() {
            let object = process.loaded[index].object.clone();
            let Some(elf) = object.elf() else { continue };
            if elf.initial_exec_tls {
                process.static_tls.push(index);
            }
            let still_holds = |binding: &&Binding| {
                binding.providers.iter().all(|id| loaded_ids.binary_search(id).is_ok())
            };
            if let Some(binding) = self.bindings.get(&object.id).filter(still_holds) {
                self.bind_imports(process, index, elf, binding.unsettled.iter().copied());
            } else {
                let binding =
                    self.bind_imports(process, index, elf, 0..elf.symbols.imports().len());
                self.bindings.insert(object.id, binding);
            }
        }
        let (root, is_dlopen) = (process.root, process.is_dlopen());
        // What is loaded at start-up has its TLS laid out with the program's.
        process.static_tls.retain(|&at| is_dlopen && at >= root);
        process.static_tls.sort_unstable();
        process.static_tls.dedup();
    }

    fn bind_imports(
        &self,
        process: &mut Process,
        index: usize,
        elf: &Elf,
        positions: impl Iterator<Item = usize>,
    ) -> Binding {
        let mut binding = Binding::default();
        let (mut provides, mut latest) = (vec![false; process.loaded.len()], None);
        for position in positions {
            let import = elf.symbols.import(position);
            let named = import.library.and_then(|library| process.find(library));
            let lookup = self.look_up(process, index, &import, named, latest);
            match lookup {
                Lookup::Found(at) if import.flags.initial_exec => process.static_tls.push(at),
                Lookup::Found(at) if named.is_none_or(|named| named == at) => {
                    provides[at] = true;
                    latest = if named.is_none() { Some(at) } else { latest };
                    continue;
                }
                Lookup::Found(_) => {}
                Lookup::Absent if import.flags.weak => {}
                Lookup::Absent | Lookup::Stopped => {
                    process.undefined.entry(index).or_default().push(position)
                }
            }
            binding.unsettled.push(position);
        }
        let providers = process.loaded.iter().zip(provides).filter(|(_, provides)| *provides);
        binding.providers = providers.map(|(loaded, _)| loaded.object.id).collect();
        binding
    }

    fn look_up(
        &self,
        process: &Process,
        index: usize,
        import: &Import<'_>,
        named: Option<usize>,
        latest: Option<usize>,
    ) -> Lookup {
        let target = self.target;
        // Mostly the named library has it, and then an earlier definition would change nothing.
        let has_it = |&at: &usize| {
            let library = &process.loaded[at].object;
            !library.has_no_version_table() && library.satisfies(import, target.libc)
        };
        if !import.flags.initial_exec
            && let Some(at) = named.filter(has_it)
        {
            return Lookup::Found(at);
        }
        // Any definition serves a plain reference, and the latest provider is the likeliest.
        let is_plain = named.is_none() && !import.flags.initial_exec && !import.flags.copy;
        let serves = |&at: &usize| process.loaded[at].object.satisfies(import, target.libc);
        if is_plain && let Some(at) = latest.filter(serves) {
            return Lookup::Found(at);
        }
        let is_in_database = LazyCell::new(|| database::has_name(import.name, import.hash));
        for (at, loaded) in process.may_define(import.hash, named) {
            let is_named = named == Some(at);
            let may_have_it = loaded.object.described().is_none() || *is_in_database;
            if may_have_it
                && !(import.flags.copy && at == index)
                && loaded.object.satisfies(import, target.libc)
            {
                // An assertion in these releases aborts the process.
                let aborts = is_named
                    && target.is_glibc_since(18)
                    && target.is_glibc_before(41)
                    && loaded.object.has_no_version_table();
                return if aborts { Lookup::Stopped } else { Lookup::Found(at) };
            }
            if is_named && target.stops_at_named_library() {
                return Lookup::Stopped;
            }
        }
        Lookup::Absent
    }
}
