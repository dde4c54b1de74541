//! A directory of entries that appear whole or not at all, and may be deleted at any time.
//!
//! Nothing here fails a run: what cannot be read is a miss, and what cannot be written is not kept.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempPath};

use super::settings::variable;
use crate::input::{locked, read_bounded};
use crate::text::{hex, sha256};

const MOST_BYTES: u64 = 4 << 30;
/// Only files in this directory are ever deleted, wherever the user puts the cache.
const ENTRIES: &str = "wheelabi-entries-1";
const GENERATION: &str = "generation";

#[derive(Default)]
pub struct Cache {
    directory: Option<PathBuf>,
    /// Results of another build are never used. `None` if this one cannot be told from others.
    build: Option<String>,
    /// Part of the key of every result. It changes when bytes turn out to have been stale.
    generation: Mutex<String>,
    has_grown: AtomicBool,
}

impl Cache {
    pub fn open() -> Cache {
        let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("wheelabi"));
        let directory = variable("WHEELABI_CACHE_DIR").map(PathBuf::from).or_else(usual);
        let program = std::env::current_exe().and_then(fs::metadata).ok();
        let build = program.and_then(|program| {
            let (size, time) = (program.len(), program.modified().ok()?);
            Some(format!("{} {size} {time:?}", env!("CARGO_PKG_VERSION")))
        });
        let directory = directory.map(|directory| directory.join(ENTRIES));
        let cache = Cache { directory, build, ..Cache::default() };
        *locked(&cache.generation) = cache.record(GENERATION).unwrap_or_default();
        cache
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(hex(sha256(key.as_bytes()))))
    }

    pub(super) fn entry(&self, key: &str) -> Option<File> {
        let file = File::open(self.path(key).filter(|path| path.is_file())?).ok()?;
        // Those that were used last are deleted last.
        let _ = file.set_modified(SystemTime::now());
        Some(file)
    }

    /// A file that [`Cache::keep`] can make an entry.
    pub(super) fn draft(&self) -> io::Result<NamedTempFile> {
        let directory = self.directory.as_ref().ok_or(io::ErrorKind::NotFound)?;
        NamedTempFile::new_in(directory).or_else(|_| {
            fs::create_dir_all(directory)?;
            NamedTempFile::new_in(directory)
        })
    }

    pub(super) fn keep(&self, key: &str, draft: TempPath) {
        if self.path(key).is_some_and(|path| draft.persist(path).is_ok()) {
            self.has_grown.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn forget(&self, key: &str) {
        let _ = self.path(key).map(fs::remove_file);
    }

    /// `key` names all that the result depends on, but for the build of wheelabi.
    pub fn result<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.record(&self.result_key(key)?)
    }

    pub fn keep_result(&self, key: &str, result: &impl Serialize) {
        if let Some(key) = self.result_key(key) {
            self.keep_record(&key, result);
        }
    }

    fn result_key(&self, key: &str) -> Option<String> {
        Some(format!("{}{} {key}", self.build.as_ref()?, locked(&self.generation)))
    }

    pub(super) fn forget_results(&self) {
        let generation = format!("{:?} {}", SystemTime::now(), std::process::id());
        self.keep_record(GENERATION, &generation);
        *locked(&self.generation) = generation;
    }

    pub(super) fn record<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let bytes = read_bounded(self.entry(key)?).ok()?;
        let (digest, json) = bytes.split_at_checked(ring::digest::SHA256_OUTPUT_LEN)?;
        if sha256(json).as_ref() != digest {
            return None;
        }
        serde_json::from_slice(json).ok()
    }

    pub(super) fn keep_record(&self, key: &str, record: &impl Serialize) {
        let (Ok(json), Ok(mut draft)) = (serde_json::to_vec(record), self.draft()) else { return };
        if draft.write_all(&[sha256(&json).as_ref(), &json].concat()).is_ok() {
            self.keep(key, draft.into_temp_path());
        }
    }

    /// Deletes what was used longest ago, until the rest is within the limit.
    pub fn trim(&self) {
        if self.has_grown.load(Ordering::Relaxed) {
            self.trim_to(MOST_BYTES);
        }
    }

    fn trim_to(&self, most_bytes: u64) {
        let entries = self.directory.iter().flat_map(fs::read_dir).flatten().flatten();
        let described = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        });
        let mut entries: Vec<_> = described.collect();
        entries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > most_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(directory: &tempfile::TempDir, build: &str) -> Cache {
        let (directory, build) = (Some(directory.path().join(ENTRIES)), Some(build.to_owned()));
        Cache { directory, build, ..Cache::default() }
    }

    #[test]
    fn a_result_is_for_its_own_build() {
        let directory = tempfile::tempdir().unwrap();
        cache(&directory, "old").keep_result("key", &7);
        assert_eq!(cache(&directory, "old").result("key"), Some(7));
        assert_eq!(cache(&directory, "new").result::<u8>("key"), None);
    }

    #[test]
    fn trimming_spares_what_was_used_last() {
        let directory = tempfile::tempdir().unwrap();
        let cache = cache(&directory, "build");
        for key in ["old", "new"] {
            cache.keep_result(key, &7);
        }
        let old = File::options().write(true).open(cache.path("build old").unwrap());
        old.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        cache.trim_to(40);
        assert_eq!((cache.result::<u8>("old"), cache.result("new")), (None, Some(7)));
    }
}
