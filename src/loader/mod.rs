//! Models of dynamic loaders. They do no I/O, make no guesses and word nothing.
//!
//! Each fills in the same [`Process`]. Where a real loader stops at the first fault, a model goes
//! on and records them all.

mod linux;
mod macos;
mod object;
mod process;
mod windows;

use std::sync::Arc;

pub use linux::{binds, entry_to, misfit, smallest_failing_page};
pub use object::{Body, Files, Object, PythonExports, is_python_name};
pub use process::{Assumption, Failure, Fault, Loaded, Misfit, Opening, Process, Refusal, Via};

use crate::system::target::{System, Target};

pub trait Model {
    /// Starts a program: an executable of the input, or the interpreter.
    fn start(&mut self, program: Arc<Object>) -> Process;

    /// Opens a library as `import` and `ctypes` do, binding every symbol at once.
    fn dlopen(&mut self, interpreter: &Process, library: Arc<Object>) -> Process;

    /// What `dlopen` or `LoadLibrary` finds for a bare name.
    fn find(&self, interpreter: &Process, name: &str) -> Option<Arc<Object>>;

    /// The directories that are searched for an object's libraries before the system's.
    fn search_directories(&self, process: &Process, requester: usize) -> Vec<String>;

    /// What `os.add_dll_directory` has been given, for the loads that follow.
    fn set_dll_directories(&mut self, _directories: &[String]) {}

    /// The paths of the DLLs that Python code has loaded, in order, for the loads that follow.
    fn set_loaded_dlls(&mut self, _paths: &[&str]) {}
}

pub fn model<'a>(target: &'a Target, files: &'a dyn Files) -> Box<dyn Model + 'a> {
    match &target.system {
        System::Linux(linux) => Box::new(linux::Loader::new(linux, files)),
        System::Macos(macos) => Box::new(macos::Loader::new(macos, files)),
        System::Windows(windows) => Box::new(windows::Loader::new(windows, files)),
    }
}
