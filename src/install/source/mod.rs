//! A package's Python source, and the libraries that importing it opens. Nothing is run.
//!
//! `skim` picks the modules that can matter, `follow` works through them with the values that are
//! known, and `trace` finds which library each failure is for want of. See `docs/imports.md`.

mod follow;
mod modules;
mod skim;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;

use std::sync::{Arc, OnceLock};

use modules::Modules;
pub use skim::excerpt;
pub use trace::{Need, Opened, Trace};

use super::Preloads;
use crate::platform::{Os, Release};

/// What a system says to a question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Yes(T),
    No,
    Unknown,
}

/// A library that a name or a path leads to.
pub struct Library {
    pub path: String,
    /// Whether the loader accepts it and its dependencies.
    pub loads: bool,
}

/// The system that imports, as Python code can see it. Paths are `/`-separated on every system.
pub trait Host {
    /// Gives `sys.platform`, `os.name`, `platform.machine()` and the like.
    fn os(&self) -> Os;
    /// `None` unless there is only one.
    fn python(&self) -> Option<Release>;
    /// The real path of a file of the package, given from the directory that Python imports from.
    fn installed(&self, file: &str) -> String;
    fn is_directory(&self, path: &str) -> Answer<bool>;
    fn list(&self, directory: &str) -> Option<Vec<String>>;
    fn variable(&self, name: &str) -> Answer<String>;
    /// Whether a top-level module outside the standard library is installed.
    fn has_module(&self, name: &str) -> Answer<()>;
    /// As `ctypes.util.find_library`.
    fn find_library(&self, name: &str) -> Answer<String>;
    /// As `dlopen` or `LoadLibrary`.
    fn open(&self, name: &str) -> Answer<Library>;
}

/// A source file that an import can run.
pub struct SourceFile {
    /// From the directory that Python imports from, if it lies below one.
    pub name: String,
    /// What the package's reader knows it by.
    pub key: String,
}

/// A package's Python source. Each file is read only when it is wanted, and parsed at most once.
#[derive(Clone)]
pub struct PythonCode(Arc<Code>);

struct Code {
    files: Vec<SourceFile>,
    modules: Modules,
    preloads: OnceLock<Preloads>,
}

impl PythonCode {
    /// `read` must not use rayon: its job could be handed a task that waits for this answer.
    pub fn new(
        mut files: Vec<SourceFile>,
        read: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> PythonCode {
        files.retain(|file| can_run_on_import(&file.name));
        let names = files.iter().map(|file| (file.name.as_str(), file.key.as_str()));
        let modules = Modules::new(names, Box::new(read));
        PythonCode(Arc::new(Code { files, modules, preloads: OnceLock::new() }))
    }

    pub fn none() -> PythonCode {
        PythonCode::new(Vec::new(), |_| None)
    }

    /// What the code may do anywhere, followed or not. It supports a doubt and nothing more.
    pub fn preloads(&self) -> Preloads {
        *self.0.preloads.get_or_init(|| {
            let mut found = Preloads::default();
            for source in self.0.files.iter().filter_map(|file| self.0.modules.read(&file.key)) {
                if source.len() <= modules::MOST_MODULE_BYTES && skim::may_load(&source) {
                    let source = crate::text::of_file(&source);
                    syntax::for_each_name(&source, |name, is_called| found.note(name, is_called));
                }
                if found.global_symbols {
                    break;
                }
            }
            found
        })
    }

    /// Whether [`PythonCode::trace`] can find anything, on any system.
    pub fn may_open_libraries(&self) -> bool {
        !self.0.modules.outline().entries.is_empty()
    }

    /// What importing the package opens on a system.
    pub fn trace(&self, host: &dyn Host) -> Trace {
        trace::trace(&self.0.modules, host)
    }
}

/// Tests, examples and build scripts are not run by an import.
fn can_run_on_import(name: &str) -> bool {
    let aside = ["tests", "test", "testing", "examples"];
    (name.ends_with(".py") || name.ends_with(".pth"))
        && !name.split('/').any(|part| aside.contains(&part))
        && name != "setup.py"
}
