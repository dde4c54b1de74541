//! Libraries that dyld finds, but that do not serve.

use super::{LOOK_UP, NEWER_SYSTEM};
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};
use crate::diagnostic::symbol::is_cxx;

pub fn logged_older_library(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} older than the file was linked with", case.subjects_are("library")))
        .fix("bundle the library with `delocate-wheel`", "upgrade the library that was found")
}

pub fn second_python(case: &Case<'_>) -> Advice {
    let take = case.files("takes", "take");
    Advice::new(format!("{take} Python's functions from a bundled copy of Python"))
        .note("that copy was never started, so the import crashes")
        .fix(LOOK_UP, ASK_PUBLISHER)
}

pub fn newer_than_macos(case: &Case<'_>) -> Advice {
    let place = if case.targets.is_empty() { " from this macOS".to_owned() } else { case.on() };
    let advice = Advice::new(format!("{} missing{place}", case.symbols_are()));
    if !case.names().iter().any(|name| is_cxx(name.as_bytes())) {
        return advice
            .note(
                "some code was compiled for a newer macOS, or calls the system through \
                 bindings, which ignore the deployment target",
            )
            .fix(
                "raise MACOSX_DEPLOYMENT_TARGET and the tag to that release; or build everything \
                 for the tag's release, static libraries too, and import these weakly",
                NEWER_SYSTEM,
            );
    }
    advice
        .note("some code was compiled for a newer macOS, or with the headers of a newer libc++")
        .fix(
            "build everything, static libraries too, with Apple's libc++ headers and \
             MACOSX_DEPLOYMENT_TARGET set to the tag's release, or retag",
            NEWER_SYSTEM,
        )
}

pub fn passed_over(case: &Case<'_>, arch: &str, user: &str) -> Advice {
    let (are, target) = (case.files_are(), case.target());
    Advice::new(format!("{are} built for {arch}, which {target} cannot load"))
        .note(format!(
            "{user} needs symbols from there, which the linker left undefined for that reason"
        ))
        .fix(
            "build the library for each architecture of the wheel (ARCHFLAGS, or \
             CMAKE_OSX_ARCHITECTURES), and then link again",
            ASK_PUBLISHER,
        )
}
