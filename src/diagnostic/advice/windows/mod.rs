//! Windows's words for the problems of every system. Those that only it has are in the modules.

mod files;
mod libraries;

pub use self::{files::*, libraries::*};
use super::{ASK_PUBLISHER, Advice, Adviser, Case, Terms, common};

const INSTALL_REDISTRIBUTABLE: &str = "install Microsoft's Visual C++ redistributable";
const CHECK: &str = "run `wheelabi check` on the wheel";
const VENV: &str = "run `wheelabi venv` on the environment";

pub struct Windows;

impl Adviser for Windows {
    fn terms(&self) -> Terms {
        Terms {
            add_directory: "give its directory to os.add_dll_directory before the import",
            not_searched: "its directory is not seen to be added",
            have_searched: "call os.add_dll_directory for it",
            separate_copies: "that is found first, or give the two different names",
        }
    }

    fn missing_library(&self, case: &Case<'_>) -> Advice {
        common::libraries::missing(case, "delvewheel repair")
    }

    fn python_library(&self, case: &Case<'_>) -> Advice {
        libraries::other_python_dll(case, &[])
    }

    fn unreachable(&self, case: &Case<'_>, _: &str) -> Advice {
        libraries::out_of_reach(case)
    }

    fn not_a_library(&self, case: &Case<'_>) -> Advice {
        files::not_a_dll(case)
    }

    fn is_executable(&self, case: &Case<'_>) -> Advice {
        Advice::new(format!("{} needed as a DLL, but linked as a program", case.files_are()))
            .fix("link it with /DLL", ASK_PUBLISHER)
    }

    fn not_linked(&self, case: &Case<'_>, library: &str) -> Advice {
        Advice::new(format!("{} in {library}, but imported from another DLL", case.symbols_are()))
            .fix("link with the import library of that DLL", ASK_PUBLISHER)
    }

    fn out_of_scope(&self, case: &Case<'_>, exporter: &str) -> Advice {
        self.not_linked(case, exporter)
    }

    fn no_provider(&self, case: &Case<'_>) -> Advice {
        common::symbols::not_in_dependencies(case, &[])
    }
}
