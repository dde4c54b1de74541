//! Symbols of macOS itself.

use super::NEWER_SYSTEM;
use crate::diagnostic::advice::{Advice, Case};

pub fn newer_than_macos(case: &Case<'_>) -> Advice {
    let place = if case.targets.is_empty() { " from this macOS".to_owned() } else { case.on() };
    Advice::new(format!("{} missing{place}", case.symbols_are()))
        .note("some code was compiled for a newer macOS, or with the headers of a newer libc++")
        .fix(
            "build everything, static libraries too, with Apple's libc++ headers and \
             MACOSX_DEPLOYMENT_TARGET set to the tag's release, or retag",
            NEWER_SYSTEM,
        )
}
