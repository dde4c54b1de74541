//! macOS's loader, dyld, as its source reads. It was never run against this model.
//!
//! `docs/loading.md` lists the behaviour modelled.

mod bind;
mod search;

use std::cell::Cell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Assumption, Failure, Loaded, Model, Opening};
use crate::loader::{Fault, Files, Object, Process, Via};
use crate::system::macos::{ALWAYS_LOADED, Macos};
use crate::text;

/// These bound the model's work on a hostile graph, far above what real environments take.
const MOST_OBJECTS: usize = 2048;
const MOST_STEPS: usize = 20_000_000;

pub struct Loader<'a> {
    target: &'a Macos,
    files: &'a dyn Files,
    bindings: bind::Cache,
    /// Paths tried and objects compared so far.
    steps: Cell<usize>,
}

/// By an object's position: where each library that it needs was loaded, if it was. A name with
/// `@loader_path` means another file to each object, so [`Process::find`] cannot tell.
type Dependents = FxHashMap<usize, Vec<Option<usize>>>;

impl<'a> Loader<'a> {
    pub fn new(target: &'a Macos, files: &'a dyn Files) -> Loader<'a> {
        Loader { target, files, bindings: Default::default(), steps: Cell::new(0) }
    }

    /// dyld loads all that an object needs, and then descends into each of those in turn.
    fn load(&mut self, process: &mut Process, root: Arc<Object>, parent: Option<usize>) {
        let name = root.path.as_str().into();
        let mut pending = vec![push(process, root, name, parent, Via::Root)];
        let mut dependents = Dependents::default();
        while let Some(position) = pending.pop() {
            if dependents.contains_key(&position) {
                continue;
            }
            let object = process.loaded[position].object.clone();
            let links = object.content().macho().map_or(&[][..], |details| &details.links);
            let mut found = Vec::new();
            for (name, link) in object.content().needed().iter().zip(links) {
                found.push(self.need(process, position, name, link.is_weak));
            }
            pending.extend(found.iter().rev().flatten());
            dependents.insert(position, found);
        }
        if !process.is_dlopen() {
            for name in ALWAYS_LOADED {
                self.need(process, process.root, name, true);
            }
        }
        if self.is_exhausted(process) {
            process.failures = vec![Failure { object: process.root, fault: Fault::OverLimit }];
            process.absent.clear();
            return;
        }
        self.bind(process, &dependents);
    }

    fn is_exhausted(&self, process: &Process) -> bool {
        process.loaded.len() > MOST_OBJECTS || self.steps.get() > MOST_STEPS
    }

    fn step(&self, count: usize) {
        self.steps.update(|steps| steps + count);
    }

    fn need(
        &self,
        process: &mut Process,
        requester: usize,
        name: &str,
        is_weak: bool,
    ) -> Option<usize> {
        if self.is_exhausted(process) {
            return None;
        }
        self.step(process.loaded.len());
        // Before any search, a loaded file answers to its install name.
        let answers = |loaded: &Loaded| {
            is_install_name(name) && loaded.object.content().soname() == Some(name)
        };
        let position = match process.loaded.iter().position(answers) {
            Some(position) => position,
            None => match self.locate(process, requester, name, is_weak) {
                Ok((object, via)) => add(process, object, name, requester, via),
                Err(_) if is_weak => return None,
                Err(fault) => {
                    process.fail(requester, fault);
                    return None;
                }
            },
        };
        process.names.entry(name.into()).or_insert(position);
        Some(position)
    }

    fn locate(
        &self,
        process: &Process,
        requester: usize,
        name: &str,
        is_weak: bool,
    ) -> Result<(Arc<Object>, Via), Fault> {
        self.search(process, requester, name).or_else(|fault| {
            let may_be_loaded = !is_weak && is_install_name(name);
            let copy = may_be_loaded.then(|| self.files.loaded_earlier(process, requester, name));
            let copy = copy.flatten().filter(|copy| copy.content().soname() == Some(name));
            Ok((copy.ok_or(fault)?, Via::Assumed))
        })
    }
}

/// Whether it is compared with install names as it stands. dyld expands the other `@` names first.
fn is_install_name(name: &str) -> bool {
    name.starts_with("@rpath/") || !name.starts_with('@')
}

fn add(
    process: &mut Process,
    object: Arc<Object>,
    name: &str,
    requester: usize,
    via: Via,
) -> usize {
    // The same file under another name is not loaded again.
    let known = process.loaded.iter().position(|loaded| loaded.object.id == object.id);
    let position =
        known.unwrap_or_else(|| push(process, object, name.into(), Some(requester), via));
    if via == Via::Assumed {
        process.assumed.push(Assumption { requester, name: name.into(), copy: position });
    }
    position
}

fn push(
    process: &mut Process,
    object: Arc<Object>,
    name: Arc<str>,
    parent: Option<usize>,
    via: Via,
) -> usize {
    let origin = text::parent(&object.path).into();
    process.loaded.push(Loaded { object, name, origin, parent, via });
    process.exporters = Arc::default();
    process.loaded.len() - 1
}

impl Model for Loader<'_> {
    fn start(&mut self, program: Arc<Object>) -> Process {
        let mut process = Process::default();
        self.load(&mut process, program, None);
        process
    }

    fn dlopen(&mut self, interpreter: &Process, library: Arc<Object>) -> Process {
        let (loaded, names) = (interpreter.loaded.clone(), interpreter.names.clone());
        let (root, opening) = (loaded.len(), Opening::Dlopen);
        let mut process = Process { root, opening, loaded, names, ..Process::default() };
        self.load(&mut process, library, Some(0));
        process
    }

    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>> {
        let paths = match name.contains('/') {
            true => vec![name.to_owned()],
            false => vec![format!("@rpath/{name}"), format!("/usr/lib/{name}")],
        };
        let mut paths = paths.iter().flat_map(|path| self.paths(interpreter, 0, path));
        paths.find_map(|path| self.at(&path, false))
    }

    fn search_directories(&self, process: &Process, requester: usize) -> Vec<String> {
        let needed = process.loaded[requester].object.content().needed();
        let beside = needed.iter().filter(|name| name.starts_with("@loader_path/"));
        let beside =
            beside.filter_map(|name| search::expand(process, requester, text::parent(name)));
        self.run_paths(process, requester).into_iter().chain(beside).collect()
    }
}
