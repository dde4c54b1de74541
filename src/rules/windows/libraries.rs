//! DLLs that no search finds.

use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject, Systems};
use crate::install::FileId;
use crate::load::LoadedFile;
use crate::rules::common::libraries::missing_by_name;
use crate::rules::evidence;
use crate::system::windows::{self, ApiSet, Origin};

pub fn missing(file: LoadedFile<'_>, name: &str) -> Diagnostic {
    let folded = name.to_ascii_lowercase();
    let diagnostic = match (windows::api_set(&folded), windows::origin(&folded)) {
        (Some(set), _) => {
            let doubt = (set == ApiSet::OtherVersion).then_some(Doubt::OnlySome(Systems::Windows));
            file.has(Problem::UnknownApiSet).doubted(doubt)
        }
        (None, Some(Origin::VisualStudio)) => file.has(Problem::NeedsVisualStudio),
        (None, Some(Origin::Gnu)) => file.has(Problem::NeedsGnuRuntime),
        (None, Some(Origin::Python | Origin::Redistributable) | None) => {
            return missing_by_name(file, name, None);
        }
    };
    diagnostic.about(Subject::library(name))
}

/// For the package's own copy, in a directory that is not known to be searched.
pub fn out_of_reach(file: LoadedFile<'_>, name: &str, copy: FileId) -> Diagnostic {
    let is_installed = windows::origin(&name.to_ascii_lowercase()) == Some(Origin::Redistributable);
    if !is_installed && let Some(diagnostic) = super::search::of_needed(file, name, copy) {
        return diagnostic;
    }
    file.has(match super::evidence::may_reach(file, name, copy) {
        true => Problem::DllInOtherDirectory,
        false if is_installed => Problem::NeedsRedistributable,
        false => Problem::DllOutOfReach,
    })
}

/// A DLL that is loaded on the first call does not stop an import.
pub(super) fn delayed(file: LoadedFile<'_>) -> Vec<Diagnostic> {
    let load = file.load;
    let Some(pe) = file.content().pe() else { return Vec::new() };
    if file.exposure() != Exposure::Imported {
        return Vec::new();
    }
    // Windows's own optional parts and drivers are what delay loading is for.
    let is_absent = |name: &&String| {
        load.target.system().library(name).is_none()
            && windows::api_set(&name.to_ascii_lowercase()).is_none()
            && load.filesystem.named(name).is_empty()
            && evidence::declared(load, name).is_none()
    };
    let note = |name: &String| file.has(Problem::DelayedDllMissing).about(Subject::library(name));
    pe.delayed.iter().filter(is_absent).map(note).collect()
}
