//! The dynamic loaders of glibc and musl.
//!
//! `docs/loading.md` lists the behaviour modelled, and `docs/testing.md` how it is confirmed.

mod bind;
mod mapping;
mod search;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use bind::binds;
pub use mapping::{other_build, smallest_failing_page};

use super::process::Found;
use super::walk::Steps;
use super::{Behavior, Fault, Files, Loader, Model, Need, Object, Process, Refusal, Via};
use crate::binary::{Content, Import};
use crate::platform::Libc;
use crate::system::linux::Linux;

impl Loader for Linux {
    fn model<'a>(&'a self, files: &'a dyn Files) -> Box<dyn Model + 'a> {
        let (bindings, steps) = Default::default();
        Box::new(LinuxModel { target: self, files, bindings, steps })
    }

    fn behavior(&self) -> Behavior {
        // musl ignores sonames and symbol versions.
        let is_glibc = self.libc == Libc::Glibc;
        Behavior {
            heeds_named_library: is_glibc,
            looks_in_one_library: false,
            checks_versions: is_glibc,
            answers_to_soname: is_glibc,
            needs_stated_name: false,
            links_by_soname: true,
            reuses_opened: is_glibc,
            ignores_case: false,
            needs_run_permission: true,
        }
    }

    fn fits(&self, content: &Content) -> bool {
        content.elf().is_some_and(|elf| other_build(elf, self).is_none())
    }

    fn binds(&self, import: &Import<'_>, object: &Object) -> bool {
        object.satisfies(import, self.libc)
    }
}

struct LinuxModel<'a> {
    target: &'a Linux,
    files: &'a dyn Files,
    bindings: bind::Cache,
    steps: Steps,
}

impl LinuxModel<'_> {
    /// What a program gets before the libraries that it names.
    fn preload(&self, process: &mut Process) {
        let configured = self.target.runtime().map_or(&[][..], |runtime| &runtime.preload);
        for name in self.target.preload.iter().chain(configured) {
            // One that cannot be preloaded is skipped, with a warning at most.
            if let Ok(found) = self.search(process, 0, name) {
                self.add(process, Found { via: Via::Preload, ..found }, name, 0);
            }
        }
        if self.target.libc == Libc::Musl {
            self.need(process, 0, "libc.so", true);
        }
    }

    fn load_breadth_first(&self, process: &mut Process) {
        let mut next = process.root;
        while let Some(object) = process.loaded.get(next).map(|loaded| loaded.object.clone()) {
            let (filters, auxiliary) = match object.elf() {
                Some(elf) => (&elf.dynamic.filters[..], &elf.dynamic.auxiliary[..]),
                None => Default::default(),
            };
            // musl reads neither DT_FILTER nor DT_AUXILIARY.
            let reads_filters = self.target.libc == Libc::Glibc;
            for name in object.needed() {
                if reads_filters || !filters.iter().any(|filter| filter == name) {
                    self.need(process, next, name, true);
                }
            }
            if reads_filters {
                auxiliary.iter().for_each(|name| self.need(process, next, name, false));
            }
            next += 1;
        }
    }

    fn need(&self, process: &mut Process, requester: usize, name: &str, is_required: bool) {
        if process.find(name).is_some() || self.steps.are_spent(process) {
            return;
        }
        self.steps.take(process.loaded.len());
        match self.search(process, requester, name) {
            Ok(found) => drop(self.add(process, found, name, requester)),
            Err(_) if !is_required => {}
            Err(Fault::MissingLibrary { .. })
                if let Some(copy) =
                    self.files.loaded_earlier(Need { process, requester, name }) =>
            {
                let position = self.add(process, Found::new(copy, Via::Assumed), name, requester);
                process.assume(requester, name, position);
            }
            Err(fault) => process.fail(requester, fault),
        }
    }

    fn add(&self, process: &mut Process, found: Found, name: &str, requester: usize) -> usize {
        let position = process.add(found, name, requester);
        self.enter_sonames(process, position);
        // What a name with `$ORIGIN` means depends on who needs it.
        if !name.contains('$') {
            process.names.insert(name.into(), position);
        }
        position
    }

    fn enter_sonames(&self, process: &mut Process, position: usize) {
        if self.target.behavior().answers_to_soname {
            let sonames = process.loaded[position].object.sonames();
            for soname in sonames.filter(|soname| !soname.contains('$')) {
                process.names.entry(soname.into()).or_insert(position);
            }
        }
    }
}

impl Model for LinuxModel<'_> {
    fn steps(&self) -> &Steps {
        &self.steps
    }

    fn refuses_to_open(&self, process: &Process, library: &Object) -> Option<Refusal> {
        self.refusal(process, library)
    }

    fn link(&mut self, process: &mut Process) {
        self.enter_sonames(process, process.root);
        if !process.is_dlopen() {
            let is_static =
                process.loaded[0].object.elf().is_some_and(|it| it.interpreter.is_none());
            if is_static {
                return self.check_mapping(process);
            }
            self.preload(process);
        }
        self.load_breadth_first(process);
        if !self.steps.are_spent(process) {
            self.check_versions(process);
            self.bind(process);
            self.check_mapping(process);
        }
    }

    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>> {
        let loaded = interpreter.find(name).map(|at| interpreter.loaded[at].object.clone());
        loaded.or_else(|| Some(self.search(interpreter, 0, name).ok()?.object))
    }

    fn search_directories(&self, process: &Process, requester: usize) -> Vec<String> {
        self.directories(process, requester).into_iter().map(|(directory, _)| directory).collect()
    }
}
