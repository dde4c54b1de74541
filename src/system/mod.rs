//! The systems that code is checked against: described by the database, or real.

pub mod database;
pub mod ecosystem;
pub mod linux;
pub mod machine;
pub mod macos;
pub mod target;
pub mod windows;

use self::database::Library;
use self::database::python::Presence;
use self::ecosystem::system_packages::Manager;
use self::machine::Machine;
use crate::binary::Import;
use crate::platform::{Cpython, InstructionSet, Os};

/// What a system has. The defaults say that nothing is known beyond the database.
pub trait System {
    /// What an installer knows of it.
    fn os(&self) -> Os;

    /// The database's description of the library that it has under a name.
    fn library(&self, name: &str) -> Option<Library>;

    /// Whether a CPython exports one of Python's own names here.
    fn python_exports(&self, python: Cpython, import: &Import<'_>) -> Presence;

    /// Whether PyPy may have a name here that it lacks on Linux, where it was measured.
    fn may_be_in_pypy(&self, _name: &[u8]) -> bool {
        false
    }

    /// Whether a library that is not found is certainly absent.
    fn knows_its_libraries(&self) -> bool {
        false
    }

    /// Whether it has a library of which nothing but the name is known.
    fn has_undescribed(&self, _name: &str) -> bool {
        false
    }

    /// `None` if only some of its processors may have them.
    fn has_instructions(&self, _set: InstructionSet) -> Option<bool> {
        None
    }

    /// Its real files, if they are at hand.
    fn machine(&self) -> Option<&Machine> {
        None
    }

    fn package_manager(&self) -> Option<Manager> {
        None
    }

    /// The tags to give to `pip install --platform` for it.
    fn usual_tags(&self) -> Vec<String> {
        self.os().platform_tags().into_iter().take(1).collect()
    }

    /// The Python that its name implies.
    fn python(&self) -> Option<Cpython> {
        None
    }
}

/// One variant for each system. Each layer above turns it into its own trait, in one `match`.
#[derive(Clone)]
pub enum AnySystem {
    Linux(linux::Linux),
    Macos(macos::Macos),
    Windows(windows::Windows),
}
