//! Files that Windows refuses to load.

use super::{CHECK, INSTALL_REDISTRIBUTABLE, VENV};
use crate::diagnostic::advice::{Advice, Case, MATCHING_RELEASES, REINSTALL};

pub fn not_a_dll(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} needed as a DLL, but not native code for Windows", case.files_are()))
        .note("loading it fails with \"%1 is not a valid Win32 application\"")
        .fix("ship the DLL itself, not a link, a Git LFS pointer or an assembly", REINSTALL)
}

pub fn logged_bad_image(_: &Case<'_>) -> Advice {
    Advice::new("the file or a DLL that it needs is for another architecture, or is damaged")
        .note("most often 32-bit and 64-bit code are mixed")
        .fix(format!("{CHECK}, which names the file"), format!("{VENV}, which names the file"))
}

pub fn logged_initialization(_: &Case<'_>) -> Advice {
    Advice::new("every DLL was found, and one crashed or gave up while it started")
        .note("often an old msvcp140.dll was loaded first, or the processor lacks an instruction")
        .fix(
            "bundle a current C++ runtime with `delvewheel repair`",
            format!("{INSTALL_REDISTRIBUTABLE}; {VENV}, which finds old copies in packages"),
        )
}

pub fn logged_failure(_: &Case<'_>) -> Advice {
    Advice::new("Windows refused the file or a DLL that it needs, and does not say which")
        .fix(format!("{CHECK}, which names the DLL"), format!("{VENV}, which names the DLL"))
}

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
