//! Evidence that a package may load libraries by hand, in code that could not be followed.

const LOADING_CALLS: [&str; 5] = ["CDLL", "LoadLibrary", "load_library", "PyDLL", "dlopen"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preloads {
    /// It opens libraries itself, which then satisfy later needs by soname.
    pub libraries: bool,
    /// It puts symbols into the global scope.
    pub global_symbols: bool,
}

impl Preloads {
    /// Takes in a name that the parser found in code.
    pub(super) fn note(&mut self, name: &str, is_called: bool) {
        self.global_symbols |= name == "RTLD_GLOBAL" || (is_called && name == "setdlopenflags");
        self.libraries |= self.global_symbols || (is_called && LOADING_CALLS.contains(&name));
    }
}
