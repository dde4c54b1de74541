//! The dynamic loaders of glibc and musl.
//!
//! `docs/loading.md` lists the behaviour modelled, and the releases it was confirmed on.

mod bind;
mod mapping;
mod search;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::sync::Arc;

pub use bind::binds;
pub use mapping::{misfit, smallest_failing_page};
pub use search::entry_to;

use super::{Assumption, Failure, Loaded, Model, Opening};
use crate::loader::{Fault, Files, Object, Process, Via};
use crate::platform::Libc;
use crate::system::target::Linux;
use crate::text;

/// These bound the model's work on a hostile graph, far above what real environments take.
const MOST_OBJECTS: usize = 2048;
const MOST_STEPS: usize = 20_000_000;

pub struct Loader<'a> {
    target: &'a Linux,
    files: &'a dyn Files,
    bindings: bind::Cache,
    /// Directories searched and objects compared so far.
    steps: Cell<usize>,
}

impl<'a> Loader<'a> {
    pub fn new(target: &'a Linux, files: &'a dyn Files) -> Loader<'a> {
        Loader { target, files, bindings: Default::default(), steps: Cell::new(0) }
    }

    fn add_root(&self, process: &mut Process, object: Arc<Object>, parent: Option<usize>) {
        let (name, origin) = (object.path.as_str().into(), text::parent(&object.path).into());
        self.push(process, Loaded { object, name, origin, parent, via: Via::Root });
    }

    fn finish(&mut self, process: &mut Process) {
        let mut next = process.root;
        while let Some(object) = process.loaded.get(next).map(|loaded| loaded.object.clone()) {
            // musl reads neither DT_FILTER nor DT_AUXILIARY.
            let is_musl = self.target.libc == Libc::Musl;
            let filters = object.elf().map_or(&[][..], |elf| &elf.dynamic.filters);
            for name in object.needed() {
                if !(is_musl && filters.iter().any(|filter| filter == name)) {
                    self.need(process, next, name, true);
                }
            }
            for name in
                object.elf().iter().filter(|_| !is_musl).flat_map(|elf| &elf.dynamic.auxiliary)
            {
                self.need(process, next, name, false);
            }
            next += 1;
        }
        if self.is_exhausted(process) {
            process.failures = vec![Failure { object: process.root, fault: Fault::OverLimit }];
            process.absent.clear();
            return;
        }
        self.check_versions(process);
        self.bind(process);
        self.check_mapping(process);
    }

    fn is_exhausted(&self, process: &Process) -> bool {
        process.loaded.len() > MOST_OBJECTS || self.steps.get() > MOST_STEPS
    }

    fn need(&self, process: &mut Process, requester: usize, name: &str, required: bool) {
        if process.find(name).is_some() || self.is_exhausted(process) {
            return;
        }
        self.steps.update(|steps| steps + process.loaded.len());
        let found = self.search(process, requester, name).or_else(|fault| {
            let may_be_loaded = required && matches!(fault, Fault::MissingLibrary { .. });
            let object = may_be_loaded.then(|| self.files.loaded_earlier(process, requester, name));
            let object = object.flatten().ok_or(fault)?;
            Ok(search::Found {
                origin: text::parent(&object.path).into(),
                object,
                via: Via::Assumed,
            })
        });
        match found {
            Ok(found) => self.add(process, found, name, Some(requester)),
            Err(fault) if required => process.fail(requester, fault),
            Err(_) => {}
        }
    }

    fn add(&self, process: &mut Process, found: search::Found, name: &str, parent: Option<usize>) {
        let search::Found { object, origin, via } = found;
        // The same file under another name is not loaded again.
        let known = process.loaded.iter().position(|loaded| loaded.object.id == object.id);
        let name: Arc<str> = name.into();
        let index = known.unwrap_or_else(|| {
            self.push(process, Loaded { object, name: name.clone(), origin, parent, via })
        });
        if let (Via::Assumed, Some(requester)) = (via, parent) {
            process.assumed.push(Assumption { requester, name: name.clone(), copy: index });
        }
        // What a name with `$ORIGIN` means depends on who needs it.
        if !name.contains('$') {
            process.names.insert(name, index);
        }
    }

    fn push(&self, process: &mut Process, loaded: Loaded) -> usize {
        let index = process.loaded.len();
        // musl ignores sonames.
        if self.target.libc == Libc::Glibc {
            for soname in loaded.object.sonames().filter(|soname| !soname.contains('$')) {
                process.names.entry(soname.into()).or_insert(index);
            }
        }
        process.loaded.push(loaded);
        process.exporters = Arc::default();
        index
    }
}

impl Model for Loader<'_> {
    fn start(&mut self, program: Arc<Object>) -> Process {
        let mut process = Process::default();
        self.add_root(&mut process, program.clone(), None);
        if program.elf().is_some_and(|elf| elf.interpreter.is_none()) {
            self.check_mapping(&mut process);
            return process;
        }
        let configured = self.target.runtime().map_or(&[][..], |runtime| &runtime.preload);
        for name in self.target.preload.iter().chain(configured) {
            // One that cannot be preloaded is skipped, with a warning at most.
            if let Ok(found) = self.search(&process, 0, name) {
                self.add(&mut process, search::Found { via: Via::Preload, ..found }, name, Some(0));
            }
        }
        if self.target.libc == Libc::Musl {
            self.need(&mut process, 0, "libc.so", true);
        }
        self.finish(&mut process);
        process
    }

    fn dlopen(&mut self, interpreter: &Process, library: Arc<Object>) -> Process {
        let (loaded, names) = (interpreter.loaded.clone(), interpreter.names.clone());
        let (root, opening) = (loaded.len(), Opening::Dlopen);
        let mut process = Process { root, opening, loaded, names, ..Process::default() };
        if let Some(refusal) = self.refusal(&process, &library) {
            let (name, file) = (text::file_name(&library.path).to_owned(), library.clone());
            process.fail(process.root, Fault::Refused { name, file, refusal });
        }
        self.add_root(&mut process, library, Some(0));
        self.finish(&mut process);
        process
    }

    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>> {
        let loaded = interpreter.find(name).map(|at| interpreter.loaded[at].object.clone());
        loaded.or_else(|| Some(self.search(interpreter, 0, name).ok()?.object))
    }

    fn search_directories(&self, process: &Process, requester: usize) -> Vec<String> {
        self.directories(process, requester).into_iter().map(|(directory, _)| directory).collect()
    }
}
