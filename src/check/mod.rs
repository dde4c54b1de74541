//! From an input to a report. [`run`] is the whole check.

mod batch;
mod context;
mod discover;
mod group;
mod imports;
mod judge;
pub mod linux;
mod open;
pub mod overrides;
mod overview;
mod pattern;
mod pipeline;
mod search_path;
mod settings;
mod siblings;
mod summary;
mod suppliers;
mod system_packages;
mod targeted;
mod targets;
pub mod word;

pub use batch::together;
pub use context::Context;
pub use discover::{Input, discover};
pub use judge::diagnostics;
pub use open::{Item, Source, is_zip};
pub use overrides::Overrides;
pub use pipeline::{Checked, prepare, reports, run};
pub use settings::{Settings, glob_set, read_companions};
pub use siblings::Siblings;
pub use targeted::Check;
