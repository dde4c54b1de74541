//! What only macOS refuses.

mod headers;
mod libraries;
mod symbols;
mod validation;

use super::common;
use super::system::{Explained, SystemRules};
use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Problem};
use crate::install::FileId;
use crate::load::{Load, LoadedFile};
use crate::system::macos::Macos;

impl SystemRules for Macos {
    fn check(&self, load: &Load<'_>) -> Vec<Diagnostic> {
        [headers::check(load, self), symbols::passed_over(load)].concat()
    }

    fn not_a_library(&self) -> Problem {
        Problem::NotElf
    }

    fn missing_library(&self, file: LoadedFile, name: &str) -> Diagnostic {
        libraries::missing(file, name)
    }

    fn out_of_reach(&self, file: LoadedFile, name: &str, copy: FileId) -> Diagnostic {
        common::libraries::off_search_path(file, name, copy)
    }

    fn revise(&self, file: LoadedFile, imports: &[Import], causes: &mut Vec<Explained>) {
        symbols::revise(self, file, imports, causes)
    }
}
