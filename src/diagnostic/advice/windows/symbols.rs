//! Functions that a DLL lacks.

use super::{CHECK, VENV};
use crate::diagnostic::advice::{Advice, Case, MATCHING_RELEASES};

pub fn logged_no_procedure(case: &Case<'_>) -> Advice {
    let lacked = if case.subjects.is_empty() {
        "a function, and Windows names neither"
    } else {
        "this function"
    };
    Advice::new(format!("a DLL was found but lacks {lacked}"))
        .note("it is another release than the file was linked with, or another package's copy")
        .fix(
            format!("{CHECK}, with its dependencies as --with, which names both"),
            format!("{VENV}, which names both; then {MATCHING_RELEASES}"),
        )
}
