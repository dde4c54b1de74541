//! Libraries that dyld finds, but that do not serve.

use super::LOOK_UP;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};

pub fn logged_older_library(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} older than the file was linked with", case.subjects_are("library")))
        .fix("bundle the library with `delocate-wheel`", "upgrade the library that was found")
}

pub fn second_python(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} Python's functions from a bundled copy of Python",
        case.files("takes", "take")
    ))
    .note("that copy was never started, so the import crashes")
    .fix(LOOK_UP, ASK_PUBLISHER)
}
