//! A package's source files. Each is read only when it is wanted, and only its summary is kept.

use std::sync::{Arc, OnceLock};

use super::{Obstacle, Summary, preload};

pub struct SourceFile {
    /// From the directory that Python imports from, if it lies below one.
    pub name: String,
    /// What the package's reader knows it by.
    pub key: String,
    /// As its installer recorded it, or else 0.
    pub recorded_size: u64,
}

/// It must not use rayon: its job could be handed a task that waits for this answer.
pub type Reader = Box<dyn Fn(&str) -> Result<Vec<u8>, Obstacle> + Send + Sync>;

/// Whether a file is known to compile.
pub type Compiles = Box<dyn Fn(&str) -> bool + Send + Sync>;

/// A shorter file is parsed in less time than it takes to ask whether it compiles.
const LEAST_ABRIDGED_BYTES: usize = 1000;

pub struct Sources {
    pub files: Vec<SourceFile>,
    read: Reader,
    compiles: Compiles,
    summaries: Vec<OnceLock<Arc<Summary>>>,
    may_load: Vec<OnceLock<bool>>,
}

impl Sources {
    pub fn new(files: Vec<SourceFile>, read: Reader, compiles: Compiles) -> Sources {
        let summaries = files.iter().map(|_| OnceLock::new()).collect();
        let may_load = vec![OnceLock::new(); files.len()];
        Sources { files, read, compiles, summaries, may_load }
    }

    /// With their positions. Tests, examples and build scripts are left out.
    pub fn run_on_import(&self) -> impl Iterator<Item = (usize, &SourceFile)> {
        let aside = ["tests", "test", "testing", "examples"];
        self.files.iter().enumerate().filter(move |(_, SourceFile { name, .. })| {
            !name.split('/').any(|part| aside.contains(&part)) && name != "setup.py"
        })
    }

    pub fn read(&self, file: usize) -> Result<Vec<u8>, Obstacle> {
        (self.read)(&self.files[file].key)
    }

    pub fn summary(&self, file: usize) -> &Arc<Summary> {
        let SourceFile { name, key, .. } = &self.files[file];
        let top = name.split('/').next().unwrap_or_default();
        let summarise = || match self.read(file) {
            Ok(source)
                if source.len() >= LEAST_ABRIDGED_BYTES
                    && (self.compiles)(key)
                    && let Some(summary) = Summary::of_abridged(&source, top) =>
            {
                summary
            }
            source => Summary::of_source(source, false),
        };
        self.summaries[file].get_or_init(|| Arc::new(summarise()))
    }

    /// Whether it may name a loading call. This is much cheaper than its summary.
    pub fn may_load(&self, file: usize) -> bool {
        let search = || self.read(file).is_ok_and(|source| preload::may_load(&source));
        *self.may_load[file].get_or_init(search)
    }
}
