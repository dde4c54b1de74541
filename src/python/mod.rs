//! A package's Python source, what importing it needs, and the libraries that this opens. Nothing
//! is run.
//!
//! `summary` reduces a module to what other modules can tell of it, and `resolve` links those
//! summaries. Where they show a loading call, `follow` works through the source with the values that
//! are known, and `trace` finds which library each failure is for want of. See `docs/loading.md`.

mod answers;
mod follow;
mod lines;
mod modules;
mod preload;
pub mod resolve;
mod setup;
mod sources;
pub mod standard;
mod summary;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use answers::{Answers, Recorder};
use modules::Modules;
pub use modules::{lineage, top_of};
pub use preload::Preloads;
pub use setup::{Setup, Setups};
pub use sources::SourceFile;
use sources::Sources;
pub use standard::is_standard;
pub use summary::{Need as Needed, NewType, Summary};
pub use trace::{LoadTime, Need, Opened, Trace};

use crate::platform::{Os, Release};

/// How many systems that answer differently have their trace of a package kept.
const MOST_KEPT_TRACES: usize = 16;

/// Why source that an import runs was not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Unreadable,
    /// It is in an unknown encoding, is not Python 3, or is nested too deeply.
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
    /// Otherwise a bare name leads to the package's DLL only if Python code has seen to that.
    pub is_found_unaided: bool,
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

/// A package's Python source.
#[derive(Clone)]
pub struct PythonCode(Arc<Code>);

struct Code {
    modules: Modules,
    preloads: OnceLock<Preloads>,
    traces: Mutex<Vec<Arc<(Answers, Trace)>>>,
}

impl PythonCode {
    /// `read` must not use rayon: its job could be handed a task that waits for this answer.
    pub fn new(
        files: Vec<SourceFile>,
        read: impl Fn(&str) -> Result<Vec<u8>, Obstacle> + Send + Sync + 'static,
    ) -> PythonCode {
        PythonCode::trusting(files, read, |_| false)
    }

    /// Takes the word of `compiles`, which is given a file's key, and then parses only a part of
    /// that file. It must not use rayon either.
    pub fn trusting(
        files: Vec<SourceFile>,
        read: impl Fn(&str) -> Result<Vec<u8>, Obstacle> + Send + Sync + 'static,
        compiles: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> PythonCode {
        let sources = Sources::new(files, Box::new(read), Box::new(compiles));
        PythonCode::of(Modules::new(Arc::new(sources), Vec::new()))
    }

    fn of(modules: Modules) -> PythonCode {
        PythonCode(Arc::new(Code { modules, preloads: OnceLock::new(), traces: Mutex::default() }))
    }

    /// The same source, of which users import these modules as well as the top-level ones.
    pub fn imported_at(&self, modules: Vec<String>) -> PythonCode {
        PythonCode::of(Modules::new(self.0.modules.sources.clone(), modules))
    }

    pub fn none() -> PythonCode {
        PythonCode::new(Vec::new(), |_| Err(Obstacle::Unreadable))
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.0.modules.sources.files
    }

    /// Of one of its [files](Self::files).
    pub fn summary(&self, file: usize) -> Arc<Summary> {
        self.0.modules.sources.summary(file).clone()
    }

    /// Does early, on all threads, what a check of every public module will ask for.
    pub fn summarise_all(&self) {
        self.0.modules.summarise_all();
    }

    /// The modules that its own code imports; with `only_guarded`, under an `if`, `try` or `with`.
    pub fn mentioned_modules(&self, only_guarded: bool) -> BTreeSet<String> {
        self.0.modules.mentioned(only_guarded)
    }

    /// What the code may do anywhere, followed or not. It supports a doubt and nothing more.
    pub fn preloads(&self) -> Preloads {
        *self.0.preloads.get_or_init(|| {
            let (sources, mut found) = (&self.0.modules.sources, Preloads::default());
            for (file, _) in sources.run_on_import() {
                if !found.global_symbols && sources.may_load(file) {
                    found.add(sources.summary(file).preloads);
                }
            }
            found
        })
    }

    /// Whether [`PythonCode::trace`] can find anything, on any system.
    pub fn may_open_libraries(&self) -> bool {
        !self.0.modules.outline().entries.is_empty()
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
