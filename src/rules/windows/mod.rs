//! What only Windows refuses.

mod evidence;
mod libraries;
mod python;
mod runtime;

use super::evidence::Extensions;
use super::system::{Explained, Mismatch, SystemRules};
use crate::binary::{Content, Import};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject};
use crate::install::{FileId, Installation};
use crate::load::{Load, LoadedFile};
use crate::system::System;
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

    fn stand_in(&self) -> Problem {
        Problem::SystemNotRead { system: self.os().kind().name() }
    }

    fn mismatch(&self, installation: &Installation) -> Option<Mismatch> {
        Mismatch::of_libraries(installation, &self.os())
    }

    fn other_build(&self, _: &Content) -> Option<(Problem, Option<Subject>)> {
        Some((Problem::MissingSlice { wanted: self.os().arch_name().to_owned() }, None))
    }

    fn not_a_library(&self) -> Problem {
        Problem::NotADll
    }

    fn missing_library(&self, file: LoadedFile, name: &str, extensions: &Extensions) -> Diagnostic {
        libraries::missing(file, name, extensions)
    }

    fn out_of_reach(
        &self,
        file: LoadedFile,
        name: &str,
        copy: FileId,
        extensions: &Extensions,
    ) -> Diagnostic {
        libraries::out_of_reach(file, name, copy, extensions)
    }

    fn revise(&self, _: LoadedFile, _: &[Import], causes: Vec<Explained>) -> Vec<Explained> {
        causes
    }

    /// A DLL that no import is seen to load may be meant for a host which has other DLLs loaded.
    fn doubt_of_undefined(&self, file: LoadedFile) -> Option<Doubt> {
        (file.exposure() != Exposure::Imported).then_some(Doubt::MaybeUnused)
    }
}
