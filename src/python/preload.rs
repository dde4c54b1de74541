//! Evidence that a package may load libraries by hand, in code that could not be followed.

const LOADING_CALLS: [&str; 5] = ["CDLL", "LoadLibrary", "load_library", "PyDLL", "dlopen"];

/// These load a DLL by its path or add a directory; `cdll` is the start of `cdll.LoadLibrary`.
const DLL_NAMES: [&str; 9] = [
    "CDLL",
    "WinDLL",
    "PyDLL",
    "cdll",
    "dlopen",
    "load_library",
    "LoadLibraryExW",
    "AddDllDirectory",
    "SetDllDirectoryW",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preloads {
    /// It opens libraries itself, which then satisfy later needs by soname.
    pub libraries: bool,
    /// It puts symbols into the global scope.
    pub global_symbols: bool,
    /// On Windows, it loads DLLs or adds their directories by other means than the calls below.
    pub dlls: bool,
    /// How many calls of `os.add_dll_directory` it has.
    pub dll_directory_calls: usize,
}

impl Preloads {
    /// Takes in a name that the parser found in code.
    pub(super) fn note(&mut self, name: &str, is_called: bool) {
        self.global_symbols |= name == "RTLD_GLOBAL" || (is_called && name == "setdlopenflags");
        self.libraries |= self.global_symbols || (is_called && LOADING_CALLS.contains(&name));
        let adds = name == "add_dll_directory";
        self.dll_directory_calls += usize::from(adds && is_called);
        self.dlls |= self.global_symbols || DLL_NAMES.contains(&name) || (adds && !is_called);
    }
}
