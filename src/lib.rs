//! Tells, without running it, whether the native code in a Python wheel, a shared object or an
//! environment will load on the systems it is promised to, and if not, why and what to change.
//!
//! ```
//! use wheelabi::{Options, Verdict, check};
//!
//! let wheel = "testdata/demo-1.0-cp38-cp38-manylinux_2_17_aarch64.whl";
//! let report = &check(wheel, &Options::default())?[0];
//! assert_eq!(report.verdict, Verdict::Fail);
//! assert_eq!(report.findings[0].code(), "undefined-symbol");
//! assert_eq!(report.best_tag.as_deref(), Some("manylinux_2_24_aarch64"));
//!
//! let on_rhel_8 = check(wheel, &Options::default().target("rhel:8"))?;
//! assert_eq!(on_rhel_8[0].verdict, Verdict::Pass);
//! # Ok::<(), wheelabi::Error>(())
//! ```
//!
//! A [`Report`] implements `serde::Serialize`, and its JSON has every detail of each finding.

#![warn(missing_docs)]

mod api;
mod binary;
mod check;
mod cli;
mod coverage;
mod diagnostic;
mod diff;
mod error;
mod explain;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod index;
mod input;
mod install;
mod load;
mod loader;
mod platform;
mod python;
mod render;
mod report;
mod rules;
mod select;
mod system;
mod text;

pub use api::{Error, Options, check};
pub use diagnostic::Severity;
pub use report::{Finding, Report, Verdict};

/// Runs the `wheelabi` command on this process's arguments. It exists for the binary alone.
#[doc(hidden)]
pub fn run_command_line() -> std::process::ExitCode {
    cli::run()
}
