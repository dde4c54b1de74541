//! The flags of `LoadLibraryEx`, which choose the directories that a DLL is sought in.

use crate::platform::{Cpython, Release};

const ALTERED_SEARCH_PATH: u32 = 0x8;
const DLL_LOAD_DIR: u32 = 0x100;
const APPLICATION_DIR: u32 = 0x200;
const USER_DIRS: u32 = 0x400;
const SYSTEM32: u32 = 0x800;
const DEFAULT_DIRS: u32 = 0x1000;
/// With none of these, the search is the old one, which ends with PATH.
const ANY_DIRS: u32 = DLL_LOAD_DIR | APPLICATION_DIR | USER_DIRS | SYSTEM32 | DEFAULT_DIRS;

/// As ctypes takes them in `winmode`, and as a linker stores them in `DependentLoadFlags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SearchFlags(pub u32);

/// Those that `import` uses, and ctypes unless it is given others.
impl Default for SearchFlags {
    fn default() -> SearchFlags {
        SearchFlags(DLL_LOAD_DIR | DEFAULT_DIRS)
    }
}

impl SearchFlags {
    /// `None` if a file's `DependentLoadFlags` name no directory, and so change nothing.
    pub fn of_file(flags: u16) -> Option<SearchFlags> {
        let flags = SearchFlags(flags.into());
        (!flags.searches_path()).then_some(flags)
    }

    pub fn searches_path(self) -> bool {
        self.0 & ANY_DIRS == 0
    }

    /// That of the file which is loaded, for the DLLs that it needs.
    pub fn searches_own_directory(self) -> bool {
        self.0 & (DLL_LOAD_DIR | ALTERED_SEARCH_PATH) != 0
    }

    /// That of the program, such as `python.exe`.
    pub fn searches_application(self) -> bool {
        self.0 & (APPLICATION_DIR | DEFAULT_DIRS) != 0
            || (self.searches_path() && !self.searches_own_directory())
    }

    /// Those of `os.add_dll_directory`.
    pub fn searches_added(self) -> bool {
        self.0 & (USER_DIRS | DEFAULT_DIRS) != 0
    }
}

/// Whether they are all older than 3.8, from which on CPython tells the loader where to search.
pub fn always_search_path(pythons: &[Cpython]) -> bool {
    pythons.last().is_some_and(|python| python.version < Release::new(3, 8))
}
