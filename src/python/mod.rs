//! A package's Python source, and the libraries that importing it opens. Nothing is run.
//!
//! `skim` picks the modules that can matter, `follow` works through them with the values that are
//! known, and `trace` finds which library each failure is for want of. See `docs/loading.md`.

mod answers;
mod certain;
mod follow;
mod modules;
mod preload;
mod skim;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use answers::{Answers, Recorder};
use modules::Modules;
pub use preload::Preloads;
pub use skim::excerpt;
pub use trace::{Need, Opened, Trace};

use crate::platform::{Os, Release};

/// How many systems that answer differently have their trace of a package kept.
const MOST_KEPT_TRACES: usize = 16;

/// Why source that an import runs was not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Unreadable,
    /// It is not Python 3, or is nested too deeply.
    Unparsed,
    OverLimit,
}

/// What a system says to a question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Yes(T),
    No,
    Unknown,
}

/// A library that a name or a path leads to.
#[derive(Clone, PartialEq)]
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
    traces: Mutex<Vec<Arc<(Answers, Trace)>>>,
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
        PythonCode(Arc::new(Code {
            files,
            modules,
            preloads: OnceLock::new(),
            traces: Mutex::default(),
        }))
    }

    pub fn none() -> PythonCode {
        PythonCode::new(Vec::new(), |_| None)
    }

    pub fn file_count(&self) -> usize {
        self.0.files.len()
    }

    /// What the code may do anywhere, followed or not. It supports a doubt and nothing more.
    pub fn preloads(&self) -> Preloads {
        *self.0.preloads.get_or_init(|| {
            let mut found = Preloads::default();
            let plain = &self.0.modules.outline().plain;
            let files = self.0.files.iter().filter(|file| !plain.contains(&file.key));
            for source in files.filter_map(|file| self.0.modules.read(&file.key)) {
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

    /// The dotted names that importing `top` is certain to import.
    pub fn always_imported_by(&self, top: &str) -> BTreeSet<String> {
        certain::imported_by(&self.0.modules, top)
    }

    /// Whether [`PythonCode::trace`] can find anything, on any system.
    pub fn may_open_libraries(&self) -> bool {
        let outline = self.0.modules.outline();
        !outline.entries.is_empty() || outline.stopped_at.is_some()
    }

    /// What importing the package opens on a system. Systems that answer alike share one trace.
    pub fn trace(&self, host: &dyn Host) -> Trace {
        // The lock is never held while a system is asked, as that may run another job of rayon's.
        let earlier = self.0.traces.lock().map(|traces| traces.clone()).unwrap_or_default();
        if let Some(same) = earlier.iter().find(|kept| kept.0.hold_on(host)) {
            return same.1.clone();
        }
        let recorder = Recorder::new(host);
        let trace = trace::trace(&self.0.modules, &recorder);
        if let Ok(mut traces) = self.0.traces.lock()
            && traces.len() < MOST_KEPT_TRACES
        {
            traces.push(Arc::new((recorder.into_answers(), trace.clone())));
        }
        trace
    }
}

/// Tests, examples and build scripts are not run by an import.
fn can_run_on_import(name: &str) -> bool {
    let aside = ["tests", "test", "testing", "examples"];
    (name.ends_with(".py") || name.ends_with(".pth"))
        && !name.split('/').any(|part| aside.contains(&part))
        && name != "setup.py"
}
