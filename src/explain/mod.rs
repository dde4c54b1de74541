//! From a failed log, a symbol, a version, a tag or a finding code to what it means.

pub mod availability;
mod cause;
pub mod errors;
pub mod log;
mod macos;
mod place;
pub mod symbol;
pub mod tag;
pub mod term;
pub mod version;

pub use errors::LogReport;
pub use term::look_up;
