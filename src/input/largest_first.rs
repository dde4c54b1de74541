//! Shares jobs of very different sizes between threads.

use std::cmp::Reverse;

use rayon::iter::{ParallelBridge, ParallelIterator};

/// Gives the results in the order of the items. The largest starts first, as it bounds the time.
pub fn largest_first<Item: Send, Output: Send, Size: Ord>(
    items: impl IntoIterator<Item = Item>,
    size: impl Fn(&Item) -> Size,
    job: impl Fn(Item) -> Output + Sync,
) -> Vec<Output> {
    let mut items: Vec<_> = items.into_iter().enumerate().collect();
    items.sort_by_cached_key(|(_, item)| Reverse(size(item)));
    let run = |(position, item)| (position, job(item));
    let mut results: Vec<_> = match items.len() {
        0 | 1 => items.into_iter().map(run).collect(),
        _ => items.into_iter().par_bridge().map(run).collect(),
    };
    results.sort_unstable_by_key(|&(position, _)| position);
    results.into_iter().map(|(_, result)| result).collect()
}
