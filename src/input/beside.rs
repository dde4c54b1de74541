//! Lets another thread watch the bytes that this one produces, such as to hash what it inflates.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::{Watcher, locked};

/// Handing a piece over costs a task, which must be small beside hashing it.
const PIECE_BYTES: usize = 256 << 10;
const MOST_WAITING_PIECES: usize = 8;

/// Shows `watcher` all that `produce` shows, in order. An idle thread of the pool takes that work
/// over; while there is none, the calling thread does it.
pub fn beside<T>(watcher: &mut (dyn FnMut(&[u8]) + Send), produce: impl FnOnce(Watcher) -> T) -> T {
    let (watcher, waiting) = (Mutex::new(watcher), Mutex::new(VecDeque::<Vec<u8>>::new()));
    // A piece is taken only under the watcher's lock, which keeps them in order.
    let show_next = || {
        let mut watcher = locked(&watcher);
        let piece = locked(&waiting).pop_front();
        if let Some(piece) = piece {
            watcher(&piece);
        }
    };
    let mut piece = Vec::new();
    let result = rayon::in_place_scope(|scope| {
        produce(&mut |bytes| {
            piece.extend_from_slice(bytes);
            if piece.len() < PIECE_BYTES {
                return;
            }
            locked(&waiting)
                .push_back(std::mem::replace(&mut piece, Vec::with_capacity(PIECE_BYTES)));
            if locked(&waiting).len() > MOST_WAITING_PIECES {
                show_next();
            } else {
                scope.spawn(|_| show_next());
            }
        })
    });
    locked(&watcher)(&piece);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_watcher_sees_every_byte_in_order_with_any_number_of_threads() {
        let data: Vec<u8> = (0..30 * PIECE_BYTES + 5).map(|at| (at / 1021) as u8).collect();
        for threads in [1, 2, 8] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut seen = Vec::new();
            let mut watcher = |bytes: &[u8]| seen.extend_from_slice(bytes);
            pool.install(|| beside(&mut watcher, |show| data.chunks(100_003).for_each(show)));
            assert!(seen == data, "{threads} threads");
        }
    }
}
