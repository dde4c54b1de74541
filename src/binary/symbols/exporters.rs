//! Which of many files may export a name.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Symbols;

/// Indexing an export costs about as much as asking this many files for a name.
const COST_OF_EXPORT: usize = 8;
/// Asking this many files is no slower than a search of the index.
const FEW_FILES: usize = 16;

/// Serves one list of files. A few lookups in large libraries are cheaper without an index, so
/// that is built only once asking every file has cost as much.
#[derive(Default)]
pub struct Exporters {
    asked: AtomicUsize,
    cost: OnceLock<usize>,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// Hashes with positions, sorted.
    by_hash: Vec<(u32, usize)>,
    /// The files without a symbol table to index.
    opaque: Vec<usize>,
}

impl Index {
    fn new<'a>(files: impl Iterator<Item = Option<&'a Symbols>>) -> Index {
        let mut index = Index::default();
        for (position, symbols) in files.enumerate() {
            match symbols {
                Some(symbols) => {
                    index.by_hash.extend(symbols.export_hashes().map(|hash| (hash, position)));
                }
                None => index.opaque.push(position),
            }
        }
        index.by_hash.sort_unstable();
        index
    }
}

impl Exporters {
    /// In order, the positions of `also` and of at least those files that export a name with this
    /// hash or have no symbol table. `files` must be the same in every call.
    pub fn candidates<'a, F>(
        &self,
        files: F,
        hash: u32,
        also: Option<usize>,
    ) -> impl Iterator<Item = usize> + use<F>
    where
        F: ExactSizeIterator<Item = Option<&'a Symbols>> + Clone,
    {
        let count = files.len();
        let cost = || {
            let exports = files.clone().flatten().map(|symbols| symbols.export_hashes().len());
            COST_OF_EXPORT * exports.sum::<usize>()
        };
        if count <= FEW_FILES
            || self.asked.fetch_add(count, Ordering::Relaxed) < *self.cost.get_or_init(cost)
        {
            return (0..count).chain(Vec::new());
        }
        let Index { by_hash, opaque } = self.index.get_or_init(|| Index::new(files));
        let from = by_hash.partition_point(|entry| entry.0 < hash);
        let same = by_hash[from..].iter().take_while(|entry| entry.0 == hash);
        let mut found: Vec<usize> = same.map(|entry| entry.1).chain(also).collect();
        found.extend(opaque);
        found.sort_unstable();
        found.dedup();
        (0..0).chain(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_keeps_opaque_files_and_the_one_asked_for() {
        let empty = Symbols::default();
        let files = (0..40).map(|position| (position != 30).then_some(&empty));
        let found: Vec<usize> = Exporters::default().candidates(files, 1, Some(7)).collect();
        assert_eq!(found, [7, 30]);
    }
}
