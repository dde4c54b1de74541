//! Evidence that a package may load libraries by hand, in code that could not be followed.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Where source may open a library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loads {
    #[default]
    Nowhere,
    OnWindows,
    Anywhere,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preloads {
    /// It opens libraries itself, which then satisfy later needs by soname.
    pub libraries: bool,
    /// It puts symbols into the global scope.
    pub global_symbols: bool,
    /// On Windows, it loads DLLs or adds their directories by other means than the calls below.
    pub dlls: bool,
    /// It names one of Windows's own functions for that, whose calls are never followed.
    pub steers_dlls: bool,
    /// How many calls of `os.add_dll_directory` it has.
    pub dll_directory_calls: usize,
    pub(super) loads: Loads,
}

impl Preloads {
    /// Takes in a name that the parser found in code.
    pub(super) fn note(&mut self, name: &str, is_called: bool) {
        let loads = match name {
            "RTLD_GLOBAL" | "setdlopenflags" => {
                if is_called || name == "RTLD_GLOBAL" {
                    (self.global_symbols, self.libraries, self.dlls) = (true, true, true);
                }
                Loads::Anywhere
            }
            "CDLL" | "PyDLL" | "dlopen" | "load_library" | "LoadLibrary" => {
                self.libraries |= is_called;
                self.dlls |= name != "LoadLibrary";
                Loads::Anywhere
            }
            "cdll" | "pydll" | "find_library" => {
                self.dlls |= name == "cdll";
                Loads::Anywhere
            }
            "WinDLL" | "OleDLL" => {
                self.dlls = true;
                Loads::OnWindows
            }
            "LoadLibraryA"
            | "LoadLibraryW"
            | "LoadLibraryEx"
            | "LoadLibraryExA"
            | "LoadLibraryExW"
            | "AddDllDirectory"
            | "SetDllDirectory"
            | "SetDllDirectoryA"
            | "SetDllDirectoryW"
            | "SetDefaultDllDirectories" => {
                self.steers_dlls = true;
                self.dlls |=
                    matches!(name, "LoadLibraryExW" | "AddDllDirectory" | "SetDllDirectoryW");
                Loads::OnWindows
            }
            "add_dll_directory" => {
                self.dll_directory_calls += usize::from(is_called);
                self.dlls |= !is_called;
                self.steers_dlls |= !is_called;
                Loads::OnWindows
            }
            "windll" | "oledll" => Loads::OnWindows,
            _ => return,
        };
        self.loads = self.loads.max(loads);
    }

    pub(super) fn add(&mut self, other: Preloads) {
        self.libraries |= other.libraries;
        self.global_symbols |= other.global_symbols;
        self.dlls |= other.dlls;
        self.steers_dlls |= other.steers_dlls;
        self.dll_directory_calls += other.dll_directory_calls;
    }
}

/// Each name above has one of these parts, and a module that uses ctypes is often the front for one
/// that loads.
pub const LOADING_WORDS: [&str; 8] =
    ["DLL", "dll", "DllDirector", "LoadLibrary", "d_library", "dlopen", "RTLD_GLOBAL", "ctypes"];

/// Whether source is worth parsing.
pub fn may_load(source: &[u8]) -> bool {
    static PARTS: LazyLock<[Finder<'_>; LOADING_WORDS.len()]> =
        LazyLock::new(|| LOADING_WORDS.map(Finder::new));
    PARTS.iter().any(|part| part.find(source).is_some())
}
