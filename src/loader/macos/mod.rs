//! macOS's loader, dyld, as its source reads. It was never run against this model.
//!
//! `docs/loading.md` lists the behaviour modelled.

mod bind;
mod search;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::process::Found;
use super::walk::Steps;
use super::{Behavior, Files, Loaded, Loader, Model, Need, Object, Process, Refusal, Via};
use crate::binary::Content;
use crate::platform::OsKind;
use crate::system::macos::{ALWAYS_LOADED, Macos};
use crate::text;

impl Loader for Macos {
    fn model<'a>(&'a self, files: &'a dyn Files) -> Box<dyn Model + 'a> {
        let (bindings, steps) = Default::default();
        Box::new(MacosModel { target: self, files, bindings, steps })
    }

    fn behavior(&self) -> Behavior {
        Behavior {
            heeds_named_library: true,
            looks_in_one_library: false,
            checks_versions: false,
            answers_to_soname: false,
            needs_stated_name: true,
            links_by_soname: false,
            reuses_opened: true,
            // So does the volume that macOS is installed on, unless its user chose otherwise.
            ignores_case: true,
            needs_run_permission: true,
        }
    }

    fn fits(&self, content: &Content) -> bool {
        content.is_for(OsKind::Macos, self.arch)
    }
}

struct MacosModel<'a> {
    target: &'a Macos,
    files: &'a dyn Files,
    bindings: bind::Cache,
    steps: Steps,
}

/// By an object's position: where each library that it needs was loaded, if it was. A name with
/// `@loader_path` means another file to each object, so [`Process::find`] cannot tell.
type Dependents = FxHashMap<usize, Vec<Option<usize>>>;

impl MacosModel<'_> {
    /// dyld loads all that an object needs, and then descends into each of those in turn.
    fn load_depth_first(&self, process: &mut Process) -> Dependents {
        let mut pending = vec![process.root];
        let mut dependents = Dependents::default();
        while let Some(position) = pending.pop() {
            if dependents.contains_key(&position) {
                continue;
            }
            let object = process.loaded[position].object.clone();
            let links = object.content().macho().map_or(&[][..], |slice| &slice.links);
            let mut found = Vec::new();
            for (name, link) in object.content().needed().iter().zip(links) {
                found.push(self.need(process, position, name, link.is_weak));
            }
            pending.extend(found.iter().rev().flatten());
            dependents.insert(position, found);
        }
        dependents
    }

    fn need(
        &self,
        process: &mut Process,
        requester: usize,
        name: &str,
        is_weak: bool,
    ) -> Option<usize> {
        if self.steps.are_spent(process) {
            return None;
        }
        self.steps.take(process.loaded.len());
        let answers =
            |object: &Object| is_install_name(name) && object.content().soname() == Some(name);
        // Before any search, a loaded file answers to its install name.
        let known = process.loaded.iter().position(|Loaded { object, .. }| answers(object));
        let position = match known {
            Some(position) => position,
            None => match self.search(process, requester, name) {
                Ok(found) => process.add(found, name, requester),
                Err(_) if is_weak => return None,
                Err(_)
                    if let Some(copy) =
                        self.files.loaded_earlier(Need { process, requester, name })
                        && answers(&copy) =>
                {
                    let position = process.add(Found::new(copy, Via::Assumed), name, requester);
                    process.assume(requester, name, position);
                    position
                }
                Err(fault) => {
                    process.fail(requester, fault);
                    return None;
                }
            },
        };
        process.names.entry(name.into()).or_insert(position);
        Some(position)
    }
}

/// Whether it is compared with install names as it stands. dyld expands the other `@` names first.
fn is_install_name(name: &str) -> bool {
    name.starts_with("@rpath/") || !name.starts_with('@')
}

impl Model for MacosModel<'_> {
    fn steps(&self) -> &Steps {
        &self.steps
    }

    /// It opens a bundle as well as a library.
    fn refuses_to_open(&self, _: &Process, _: &Object) -> Option<Refusal> {
        None
    }

    fn link(&mut self, process: &mut Process) {
        let dependents = self.load_depth_first(process);
        if !process.is_dlopen() {
            for name in ALWAYS_LOADED {
                self.need(process, process.root, name, true);
            }
        }
        if !self.steps.are_spent(process) {
            self.bind(process, &dependents);
        }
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
