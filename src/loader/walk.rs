//! How every load begins and ends, and the limits on the work in between.

use std::cell::Cell;
use std::sync::Arc;

use super::{Fault, Object, Process, Refusal};
use crate::system::windows::SearchFlags;
use crate::text;

/// These bound a model's work on a hostile graph, far above what real environments take.
const MOST_OBJECTS: usize = 2048;
const MOST_STEPS: usize = 40_000_000;

/// Trying a path takes this many steps. Comparing two objects or looking a name up takes one.
pub(super) const PATH_STEPS: usize = 16;

/// The work that a model has done, over all its loads.
#[derive(Default)]
pub struct Steps(Cell<usize>);

impl Steps {
    pub(super) fn take(&self, count: usize) {
        self.0.update(|steps| steps + count);
    }

    pub(super) fn are_spent(&self, process: &Process) -> bool {
        process.loaded.len() > MOST_OBJECTS || self.0.get() > MOST_STEPS
    }
}

pub trait Model {
    fn steps(&self) -> &Steps;

    /// Why `dlopen` or `LoadLibrary` refuses the very file that it is given.
    fn refuses_to_open(&self, process: &Process, library: &Object) -> Option<Refusal>;

    /// Loads all that the process's root needs, and binds their symbols.
    fn link(&mut self, process: &mut Process);

    /// What `dlopen` or `LoadLibrary` finds for a bare name.
    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>>;

    /// The directories that are searched for an object's libraries before the system's.
    fn search_directories(&self, process: &Process, requester: usize) -> Vec<String>;

    /// Tells what Python code has done before the loads that follow: the paths of the libraries
    /// that it opened, in order.
    fn prepare(&mut self, _opened: &[&str]) {}

    /// Tells where Python code has the loader search in the loads that follow.
    fn direct_search(&mut self, _flags: SearchFlags, _added_directories: &[&str]) {}

    /// Starts a program: an executable of the input, or the interpreter.
    fn start(&mut self, program: Arc<Object>) -> Process {
        self.walk(Process::default(), program)
    }

    /// Opens a library as `import` and `ctypes` do, binding every symbol at once.
    fn dlopen(&mut self, interpreter: &Process, library: Arc<Object>) -> Process {
        let mut process = Process::continuing(interpreter);
        if let Some(refusal) = self.refuses_to_open(&process, &library) {
            let (name, file) = (text::file_name(&library.path).to_owned(), library.clone());
            process.fail(process.root, Fault::Refused { name, file, refusal });
        }
        self.walk(process, library)
    }

    fn walk(&mut self, mut process: Process, root: Arc<Object>) -> Process {
        process.add_root(root);
        self.link(&mut process);
        if self.steps().are_spent(&process) {
            process.give_up();
        }
        process
    }
}
