//! DLLs that no search finds.

use super::files;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject, Systems};
use crate::install::FileId;
use crate::rules::evidence::{self, Extensions};
use crate::rules::loaded_file::LoadedFile;
use crate::system::windows::{self, ApiSet, Origin};

/// For a missing DLL whose name tells the cause.
pub fn missing(file: LoadedFile<'_>, name: &str) -> Option<Diagnostic> {
    file.run.target.windows()?;
    let name = name.to_ascii_lowercase();
    if let Some(set) = windows::api_set(&name) {
        let doubt = (set == ApiSet::OtherVersion).then_some(Doubt::OnlySome(Systems::Windows));
        return Some(file.has(Problem::UnknownApiSet).doubted(doubt));
    }
    match windows::origin(&name)? {
        Origin::VisualStudio => Some(file.has(Problem::NeedsVisualStudio)),
        Origin::Gnu => Some(file.has(Problem::NeedsGnuRuntime)),
        Origin::Python | Origin::Redistributable => None,
    }
}

/// For the package's own copy, in a directory that is not known to be searched.
pub fn out_of_reach(
    file: LoadedFile<'_>,
    name: &str,
    copy: FileId,
    extensions: &Extensions,
) -> Diagnostic {
    let is_installed = windows::origin(&name.to_ascii_lowercase()) == Some(Origin::Redistributable);
    file.has(match evidence::windows::may_reach(file, name, copy, extensions) {
        true => Problem::DllInOtherDirectory,
        false if is_installed => Problem::NeedsRedistributable,
        false => Problem::DllOutOfReach,
    })
}

/// A DLL that is loaded on the first call does not stop an import.
pub(super) fn delayed(file: LoadedFile<'_>) -> Vec<Diagnostic> {
    let run = file.run;
    let (Some(details), Some(target)) = (file.content().pe(), run.target.windows()) else {
        return Vec::new();
    };
    // Windows's own optional parts and drivers are what delay loading is for.
    let is_absent = |name: &&String| {
        target.library(name).is_none()
            && windows::api_set(&name.to_ascii_lowercase()).is_none()
            && files::named(run.installation, name).is_empty()
            && evidence::declared(run, name).is_none()
    };
    let names = details.delayed.iter().filter(|_| file.exposure() == Exposure::Imported);
    let note = |name: &String| file.has(Problem::DelayedDllMissing).about(Subject::library(name));
    names.filter(is_absent).map(note).collect()
}
