//! Works through many inputs in parallel, in bounded memory, keeping their order.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::input::Input;

/// Small wheels are checked side by side. A large one has the threads to itself, for its members.
const BATCH_BYTES: u64 = 32 << 20;
const BATCH_INPUTS: usize = 256;

pub fn in_order<T: Send>(
    inputs: impl Iterator<Item = Input>,
    work: impl Fn(&Input) -> T + Sync,
    mut deliver: impl FnMut(T),
) {
    let mut inputs = inputs.map(|input| (input.weight(), input)).peekable();
    while let Some((mut bytes, first)) = inputs.next() {
        let mut batch = vec![first];
        while let Some((weight, input)) = inputs.next_if(|(weight, _)| {
            batch.len() < BATCH_INPUTS && bytes.saturating_add(*weight) <= BATCH_BYTES
        }) {
            bytes += weight;
            batch.push(input);
        }
        batch.par_iter().map(&work).collect::<Vec<T>>().into_iter().for_each(&mut deliver);
    }
}
