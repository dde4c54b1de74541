//! What only macOS refuses.

mod headers;
mod libraries;
mod symbols;

use super::common;
use super::evidence::Extensions;
use super::system::{Explained, Mismatch, SystemRules};
use crate::binary::{Content, Import};
use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::install::{FileId, Installation};
use crate::load::{Load, LoadedFile};
use crate::system::System;
use crate::system::macos::Macos;

impl SystemRules for Macos {
    fn check(&self, load: &Load<'_>) -> Vec<Diagnostic> {
        headers::check(load, self)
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
        Problem::NotElf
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
        common::libraries::off_search_path(file, name, copy, extensions)
    }

    fn revise(
        &self,
        file: LoadedFile,
        imports: &[Import],
        causes: Vec<Explained>,
    ) -> Vec<Explained> {
        symbols::revise(file, imports, causes)
    }
}
