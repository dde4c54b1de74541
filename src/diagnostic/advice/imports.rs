//! Libraries that Python code opens when it is imported.

use super::{Advice, Case, REINSTALL, libraries};
use crate::system::ecosystem::system_packages;

pub fn library_missing(case: &Case<'_>, place: &str) -> Advice {
    let fails =
        if case.is_unexposed { "importing these modules fails" } else { "the import fails" };
    Advice::new(format!("{} not found{}", case.subjects_are("library"), case.on()))
        .note(format!("{place} looks for it, and {fails} without it"))
        .help(libraries::install(case))
}

pub fn file_missing(case: &Case<'_>, place: &str) -> Advice {
    Advice::new(format!(
        "{} opened on import, but not in the package",
        case.subjects_are("library")
    ))
    .note(format!("{place} opens it by its path"))
    .fix(case, "add the file to the wheel, in the directory where the code looks", REINSTALL)
}

pub fn system_library(case: &Case<'_>, place: &str) -> Advice {
    let commands = system_packages::install_commands(case.names());
    let commands = commands.map(|commands| format!(" ({commands})")).unwrap_or_default();
    Advice::new(format!(
        "{} opened on import, and left to the system",
        case.subjects_are("library")
    ))
    .note(format!("{place} looks for it, and the import fails without it"))
    .help(format!("tell users to install it{commands}, or bundle it"))
}
