//! Models of dynamic loaders. They do no I/O, make no guesses and word nothing.
//!
//! Each fills in the same [`Process`]. Where a real loader stops at the first fault, a model goes
//! on and records them all.

pub mod linux;
mod macos;
mod object;
mod process;
mod walk;
mod windows;

pub use object::{Body, Files, Need, Object, Offer, PythonExports, is_python_name};
pub use process::{Assumption, Fault, LinuxFault, Loaded, OtherBuild, Process, Refusal, Via};
pub use walk::Model;

use crate::binary::{Content, Import};
use crate::system::AnySystem;
use crate::system::target::Target;

/// A system's dynamic loader.
pub trait Loader {
    /// A model remembers its work, so one serves all the roots of a package.
    fn model<'a>(&'a self, files: &'a dyn Files) -> Box<dyn Model + 'a>;

    fn behavior(&self) -> Behavior;

    /// Whether a file was built for this system.
    fn fits(&self, content: &Content) -> bool;

    /// Whether a reference binds to an object, if the lookup gets that far.
    fn binds(&self, import: &Import<'_>, object: &Object) -> bool {
        object.defines(import)
    }
}

/// How loaders differ, as far as common code must know.
#[derive(Clone, Copy)]
pub struct Behavior {
    /// It heeds the library that a reference names.
    pub heeds_named_library: bool,
    /// It looks for a symbol in that library alone, and so does `dlsym` in the one it is given.
    pub looks_in_one_library: bool,
    pub checks_versions: bool,
    /// A loaded library answers to its soname, whichever name it was loaded by.
    pub answers_to_soname: bool,
    /// A loaded library answers to no other name than the one that it states.
    pub needs_stated_name: bool,
    /// A library is linked by its soname, which is the name of a file or link beside it.
    pub links_by_soname: bool,
    /// A library that was opened by its path then serves those who need it by name.
    pub reuses_opened: bool,
    pub ignores_case: bool,
    /// A program starts only if its file has the permission to be run.
    pub needs_run_permission: bool,
}

pub fn of(target: &Target) -> &dyn Loader {
    match &target.system {
        AnySystem::Linux(linux) => linux,
        AnySystem::Macos(macos) => macos,
        AnySystem::Windows(windows) => windows,
    }
}
