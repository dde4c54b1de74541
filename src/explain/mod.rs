//! From a failed log, a symbol, a version, a tag or a finding code to what it means.

mod availability;
mod cause;
mod errors;
mod human;
pub mod log;
mod place;
mod symbol;
mod tag;
mod term;
mod version;

pub use errors::LogReport;
pub use human::{write_log, write_term};
pub use term::look_up;
