//! The loader of Windows, as CPython 3.8 and later use it.
//!
//! `docs/loading.md` lists the behaviour modelled, and how it was confirmed.

mod bind;
mod search;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::walk::{PATH_STEPS, Steps};
use super::{Behavior, Files, Loader, Model, Object, Process, Refusal, Via};
use crate::binary::Content;
use crate::platform::OsKind;
use crate::system::windows::{SearchFlags, Windows};
use crate::text;

const MOST_ADDED_DIRECTORIES: usize = 64;
/// Besides the added directories: the root's, Python's, the system's, and other packages'.
const USUAL_PLACES: usize = 4;

impl Loader for Windows {
    fn model<'a>(&'a self, files: &'a dyn Files) -> Box<dyn Model + 'a> {
        let (flags, added, preloaded, bindings, steps) = Default::default();
        Box::new(WindowsModel { target: self, files, flags, added, preloaded, bindings, steps })
    }

    fn behavior(&self) -> Behavior {
        Behavior {
            heeds_named_library: true,
            looks_in_one_library: true,
            checks_versions: false,
            answers_to_soname: false,
            needs_stated_name: false,
            links_by_soname: false,
            reuses_opened: true,
            ignores_case: true,
            needs_run_permission: false,
        }
    }

    fn fits(&self, content: &Content) -> bool {
        content.is_for(OsKind::Windows, self.arch)
    }
}

struct WindowsModel<'a> {
    target: &'a Windows,
    files: &'a dyn Files,
    flags: SearchFlags,
    /// The directories of `os.add_dll_directory`.
    added: Vec<String>,
    /// The paths of the DLLs that Python code has loaded, by their names in lower case.
    preloaded: FxHashMap<String, String>,
    bindings: bind::Cache,
    steps: Steps,
}

impl WindowsModel<'_> {
    /// The position of the DLL of this name, which is loaded unless it is already.
    fn need(&self, process: &mut Process, requester: usize, name: &str) -> Option<usize> {
        let folded = name.to_ascii_lowercase();
        let position = match process.find(&folded) {
            Some(position) => position,
            None if self.steps.are_spent(process) => return None,
            None => self.add(process, requester, name)?,
        };
        // The rules ask for it as each file spells it.
        process.names.insert(name.into(), position);
        process.names.insert(folded.into(), position);
        Some(position)
    }

    fn add(&self, process: &mut Process, requester: usize, name: &str) -> Option<usize> {
        let count = process.loaded.len();
        self.steps.take(PATH_STEPS * (self.added.len() + USUAL_PLACES) + count);
        let found = match self.search(process, requester, name) {
            Ok(found) => found,
            Err(fault) => {
                process.fail(requester, fault);
                return None;
            }
        };
        // Whatever brought a DLL from elsewhere also brought those that lie beside it.
        let asking = &process.loaded[requester];
        let came_along = asking.via == Via::Assumed && asking.origin == found.origin;
        let is_assumed = found.via == Via::Assumed && !came_along;
        let position = process.add(found, name, requester);
        if is_assumed && position == count {
            process.assume(requester, name, position);
        }
        Some(position)
    }
}

impl Model for WindowsModel<'_> {
    fn steps(&self) -> &Steps {
        &self.steps
    }

    fn refuses_to_open(&self, _: &Process, library: &Object) -> Option<Refusal> {
        self.refusal(library)
    }

    fn link(&mut self, process: &mut Process) {
        let mut next = process.root;
        let name = text::file_name(&process.loaded[next].object.path).to_ascii_lowercase();
        process.names.entry(name.into()).or_insert(next);
        while next < process.loaded.len() && !self.steps.are_spent(process) {
            self.bind(process, next);
            next += 1;
        }
    }

    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>> {
        let ending = if name.contains('.') { "" } else { ".dll" };
        let name = name.to_ascii_lowercase() + ending;
        let loaded = interpreter.find(&name).map(|at| interpreter.loaded[at].object.clone());
        loaded.or_else(|| self.in_system(&name))
    }

    fn search_directories(&self, process: &Process, requester: usize) -> Vec<String> {
        self.directories(process, requester).map(str::to_owned).collect()
    }

    fn prepare(&mut self, opened: &[&str]) {
        // Of two with one name, the first serves.
        let named = |path: &&str| (text::file_name(path).to_ascii_lowercase(), (*path).to_owned());
        self.preloaded = opened.iter().rev().map(named).collect();
    }

    fn direct_search(&mut self, flags: SearchFlags, added_directories: &[&str]) {
        let absolute = added_directories.iter().filter(|directory| directory.starts_with('/'));
        let added = absolute.unique().take(MOST_ADDED_DIRECTORIES);
        self.added = added.map(|&directory| directory.to_owned()).collect();
        self.flags = flags;
    }
}
