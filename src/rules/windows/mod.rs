//! What only Windows refuses.

mod evidence;
mod libraries;
mod python;
mod runtime;
mod search;

use std::collections::BTreeSet;

use super::system::SystemRules;
use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem};
use crate::install::FileId;
use crate::load::{Load, LoadedFile};
use crate::system::windows::Windows;

impl SystemRules for Windows {
    fn check(&self, load: &Load<'_>) -> Vec<Diagnostic> {
        let old_runtimes = runtime::old_copies(load);
        let mut found = search::opened_by_name(load);
        let files = load.loaded_files();
        let needing_new = files.iter().filter(|&&file| runtime::needs_new_redistributable(file));
        let needing_new = BTreeSet::from_iter(needing_new.map(|file| file.package()));
        for file in files {
            found.extend(python::check(file));
            found.extend(runtime::redistributable(file, needing_new.contains(&file.package())));
            found.extend(runtime::crashes(file, &old_runtimes));
            found.extend(libraries::delayed(file));
        }
        found.extend(runtime::harms_others(load, &old_runtimes, &found));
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

    fn lack_of_python(&self, file: LoadedFile, import: &Import) -> Option<Problem> {
        python::lack(file, import)
    }

    /// A DLL that no import is seen to load may be meant for a host which has other DLLs loaded.
    fn doubt_of_undefined(&self, file: LoadedFile) -> Option<Doubt> {
        (file.exposure() != Exposure::Imported).then_some(Doubt::MaybeUnused)
    }
}
