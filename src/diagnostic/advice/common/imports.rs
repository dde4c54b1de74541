//! Libraries that Python code opens when it is imported.

use super::libraries;
use crate::diagnostic::advice::{Advice, Case, REINSTALL};
use crate::system::linux::Lookup;

const TRY_IT: &str = "import the package once on the target";

pub fn library_missing(case: &Case<'_>, place: &str, lookup: &Option<Lookup>) -> Advice {
    let fails =
        if case.is_unexposed { "importing these modules fails" } else { "the import fails" };
    let advice = Advice::new(format!("{} not found{}", case.subjects_are("library"), case.on()))
        .note(format!("{place} looks for it, and {fails} without it"));
    if *lookup != Some(Lookup::Nothing) {
        return advice.help(libraries::install(case));
    }
    advice
        .note(
            "it uses ctypes.util.find_library, which there finds a library only through the linker",
        )
        .help(format!(
            "{}; then install binutils, and make /usr/lib/{} a link to the library",
            libraries::install(case),
            case.names().concat()
        ))
}

pub fn file_missing(case: &Case<'_>, place: &str) -> Advice {
    let are = case.subjects_are("library");
    Advice::new(format!("{are} opened on import, but not in the package"))
        .note(format!("{place} opens it by its path"))
        .fix("add the file to the wheel, in the directory where the code looks", REINSTALL)
}

pub fn directory_missing(case: &Case<'_>, place: &str) -> Advice {
    let are = case.subjects_are("directory");
    Advice::new(format!("{are} named as a place for DLLs, but not in the package"))
        .note(format!("{place} gives it to os.add_dll_directory, which raises FileNotFoundError"))
        .fix("add the DLLs to the wheel, or test first that the directory exists", REINSTALL)
}

pub fn system_library(case: &Case<'_>, place: &str) -> Advice {
    let commands = case.install_aside();
    let are = case.subjects_are("library");
    Advice::new(format!("{are} opened on import, and must be installed on the system"))
        .note(format!("{place} looks for it, and the import fails without it"))
        .help(format!("tell users to install it{commands}, or bundle it"))
}

fn unfollowed(message: String) -> Advice {
    Advice::new(message).note("the modules and libraries that this code needs were not checked")
}

pub fn source_unreadable(case: &Case<'_>) -> Advice {
    unfollowed(format!("{} run on import, but could not be read", case.files_are()))
        .fix("look at the file's size and permissions, and build the wheel again", REINSTALL)
}

pub fn source_unparsed(case: &Case<'_>) -> Advice {
    unfollowed(format!("{} run on import, but could not be parsed as Python 3", case.files_are()))
        .help(TRY_IT)
}

pub fn source_over_limit(_: &Case<'_>) -> Advice {
    unfollowed("some Python code was not checked, as it is too large or too complex".to_owned())
        .help(TRY_IT)
}
