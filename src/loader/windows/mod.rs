//! The loader of Windows, as CPython 3.8 and later use it.
//!
//! `docs/loading.md` lists the behaviour modelled, and how it was confirmed.

mod bind;
mod search;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Assumption, Failure, Fault, Files, Loaded, Model, Object, Opening, Process, Via};
use crate::system::windows::Windows;
use crate::text;

/// These bound the model's work on a hostile graph, far above what real environments take.
const MOST_OBJECTS: usize = 2048;
const MOST_STEPS: usize = 50_000_000;
const MOST_DIRECTORIES: usize = 64;

pub struct Loader<'a> {
    target: &'a Windows,
    files: &'a dyn Files,
    /// Those of `os.add_dll_directory`.
    added: Vec<String>,
    /// The paths of the DLLs that Python code has loaded, by their names in lower case.
    preloaded: FxHashMap<String, String>,
    bound: bind::Cache,
    /// Directories searched and names looked up so far.
    steps: usize,
}

impl<'a> Loader<'a> {
    pub fn new(target: &'a Windows, files: &'a dyn Files) -> Loader<'a> {
        let (added, preloaded, bound) = Default::default();
        Loader { target, files, added, preloaded, bound, steps: 0 }
    }

    fn load(
        &mut self,
        mut process: Process,
        object: Arc<Object>,
        parent: Option<usize>,
    ) -> Process {
        let (name, origin) = (object.path.as_str().into(), text::parent(&object.path).into());
        let known_as = text::file_name(&object.path).to_ascii_lowercase();
        process.names.entry(known_as.into()).or_insert(process.root);
        process.loaded.push(Loaded { object, name, origin, parent, via: Via::Root });
        // Each DLL is sought in the same places whoever needs it, so the order plays no part.
        let mut next = process.root;
        while next < process.loaded.len() && !self.is_exhausted(&process) {
            self.bind(&mut process, next);
            next += 1;
        }
        if self.is_exhausted(&process) {
            process.failures = vec![Failure { object: process.root, fault: Fault::OverLimit }];
            process.absent.clear();
            process.undefined.clear();
        }
        process
    }

    fn is_exhausted(&self, process: &Process) -> bool {
        process.loaded.len() > MOST_OBJECTS || self.steps > MOST_STEPS
    }

    /// The position of the DLL of this name, which is loaded unless it is already.
    fn need(&mut self, process: &mut Process, requester: usize, name: &str) -> Option<usize> {
        let folded = name.to_ascii_lowercase();
        let position = match process.find(&folded) {
            Some(position) => position,
            None if self.is_exhausted(process) => return None,
            None => self.add(process, requester, name)?,
        };
        // The rules ask for it as each file spells it.
        process.names.insert(name.into(), position);
        process.names.insert(folded.into(), position);
        Some(position)
    }

    fn add(&mut self, process: &mut Process, requester: usize, name: &str) -> Option<usize> {
        // Opening a path costs many times what looking a name up does.
        self.steps += 16 * (self.added.len() + 4) + process.loaded.len();
        let (object, via) = match self.search(process, requester, name) {
            Ok(found) => found,
            Err(fault) => {
                process.fail(requester, fault);
                return None;
            }
        };
        if let Some(known) = process.loaded.iter().position(|one| one.object.id == object.id) {
            return Some(known);
        }
        let (name, copy): (Arc<str>, _) = (name.into(), process.loaded.len());
        let origin: Arc<str> = text::parent(&object.path).into();
        // Whatever brought a DLL from elsewhere also brought those that lie beside it.
        let asking = &process.loaded[requester];
        if via == Via::Assumed && !(asking.via == Via::Assumed && asking.origin == origin) {
            process.assumed.push(Assumption { requester, name: name.clone(), copy });
        }
        process.loaded.push(Loaded { object, name, origin, parent: Some(requester), via });
        Some(copy)
    }
}

impl Model for Loader<'_> {
    fn start(&mut self, program: Arc<Object>) -> Process {
        self.load(Process::default(), program, None)
    }

    fn dlopen(&mut self, interpreter: &Process, library: Arc<Object>) -> Process {
        let (loaded, names) = (interpreter.loaded.clone(), interpreter.names.clone());
        let (root, opening) = (loaded.len(), Opening::Dlopen);
        let mut process = Process { root, opening, loaded, names, ..Process::default() };
        if let Some(refusal) = self.refusal(&library) {
            let (name, file) = (text::file_name(&library.path).to_owned(), library.clone());
            process.fail(root, Fault::Refused { name, file, refusal });
        }
        self.load(process, library, Some(0))
    }

    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>> {
        let ending = if name.contains('.') { "" } else { ".dll" };
        let name = name.to_ascii_lowercase() + ending;
        let loaded = interpreter.find(&name).map(|at| interpreter.loaded[at].object.clone());
        loaded.or_else(|| self.in_system(&name))
    }

    fn search_directories(&self, process: &Process, _: usize) -> Vec<String> {
        self.directories(process).map(str::to_owned).collect()
    }

    fn set_loaded_dlls(&mut self, paths: &[&str]) {
        // Of two with one name, the first serves.
        let named = |path: &&str| (text::file_name(path).to_ascii_lowercase(), (*path).to_owned());
        self.preloaded = paths.iter().rev().map(named).collect();
    }

    fn set_dll_directories(&mut self, directories: &[String]) {
        self.added.clear();
        for directory in directories.iter().map(|directory| directory.replace('\\', "/")) {
            let is_absolute = directory.starts_with('/');
            let directory = text::join("", &directory);
            if is_absolute
                && self.added.len() < MOST_DIRECTORIES
                && !self.added.contains(&directory)
            {
                self.added.push(directory);
            }
        }
    }
}
