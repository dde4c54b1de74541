//! Evidence, from a package's Python source, that it loads libraries by hand.
//!
//! No ELF analysis sees a `ctypes` call. The source is only searched as text, and only when a
//! verdict depends on it.

use std::sync::{Arc, LazyLock};

use memchr::memmem;

const LOADING_CALLS: [&str; 5] = ["CDLL(", "LoadLibrary(", "load_library(", "PyDLL(", "dlopen("];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preloads {
    /// It opens libraries itself, which then satisfy later needs by soname.
    pub libraries: bool,
    /// It puts symbols into the global scope.
    pub global_symbols: bool,
}

impl Preloads {
    pub fn in_source(source: &[u8]) -> Preloads {
        let holds = |word: &str| memmem::find(source, word.as_bytes()).is_some();
        let global_symbols = holds("RTLD_GLOBAL") || holds("setdlopenflags");
        Preloads {
            libraries: global_symbols || LOADING_CALLS.into_iter().any(holds),
            global_symbols,
        }
    }

    pub fn or(self, other: Preloads) -> Preloads {
        Preloads {
            libraries: self.libraries || other.libraries,
            global_symbols: self.global_symbols || other.global_symbols,
        }
    }

    /// Whether a file's source can run on import. Tests and examples do not.
    pub fn is_searched(path: &str) -> bool {
        let aside = ["tests", "test", "testing", "examples"];
        (path.ends_with(".py") || path.ends_with(".pth"))
            && !path.split('/').any(|part| aside.contains(&part))
    }
}

type Search = Box<dyn Fn() -> Preloads + Send + Sync>;

/// A package's Python source, searched at most once.
#[derive(Clone)]
pub struct PythonCode(Arc<LazyLock<Preloads, Search>>);

impl PythonCode {
    pub fn new(search: impl Fn() -> Preloads + Send + Sync + 'static) -> PythonCode {
        PythonCode(Arc::new(LazyLock::new(Box::new(search))))
    }

    pub fn none() -> PythonCode {
        PythonCode::new(Preloads::default)
    }

    pub fn preloads(&self) -> Preloads {
        **self.0
    }
}
