//! Several wheels as releases: what the writers of `check`, `show` and `diff` share.

mod gather;
pub mod grid;
mod tally;
pub mod text;
mod which;

pub use gather::{Gatherer, Part};
pub use which::{which, without_arch};
