//! What only Windows refuses.

mod evidence;
mod libraries;
mod python;
mod runtime;

use super::system::SystemRules;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem};
use crate::install::FileId;
use crate::load::{Load, LoadedFile};
use crate::system::windows::Windows;

impl SystemRules for Windows {
    fn check(&self, load: &Load<'_>) -> Vec<Diagnostic> {
        let old_runtimes = runtime::old_copies(load);
        let mut found = Vec::new();
        for file in load.loaded_files() {
            found.extend(python::check(file));
            found.extend(runtime::redistributable(file));
            found.extend(runtime::crashes(file, &old_runtimes));
            found.extend(libraries::delayed(file));
        }
        found
    }

    fn not_a_library(&self) -> Problem {
        Problem::NotADll
    }

    fn missing_library(&self, file: LoadedFile, name: &str) -> Diagnostic {
        libraries::missing(file, name)
    }

    fn out_of_reach(&self, file: LoadedFile, name: &str, copy: FileId) -> Diagnostic {
        libraries::out_of_reach(file, name, copy)
    }

    /// A DLL that no import is seen to load may be meant for a host which has other DLLs loaded.
    fn doubt_of_undefined(&self, file: LoadedFile) -> Option<Doubt> {
        (file.exposure() != Exposure::Imported).then_some(Doubt::MaybeUnused)
    }
}
