//! Several wheels as releases: what the terminal, Markdown, GitHub and HTML output share.

mod gather;
pub mod grid;
mod tally;
pub mod text;
mod which;

pub use gather::{Gatherer, Part};
pub use which::which;
