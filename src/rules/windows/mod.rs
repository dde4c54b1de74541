//! What only Windows refuses.

pub(super) mod files;
pub(super) mod libraries;
mod python;
mod runtime;

use crate::diagnostic::Diagnostic;
use crate::platform::OsKind;
use crate::rules::Run;
use crate::system::windows::Windows;

pub(super) fn check(run: &Run<'_>, windows: &Windows) -> Vec<Diagnostic> {
    let mut found = super::headers::check(run, OsKind::Windows, windows.arch);
    let old_runtimes = runtime::old_copies(run);
    for file in run.loaded_files() {
        found.extend(python::check(file));
        found.extend(runtime::redistributable(file));
        found.extend(runtime::crashes(file, &old_runtimes));
        found.extend(libraries::delayed(file));
    }
    found
}
