//! What only Linux refuses.

mod mapping;
mod policy;
mod runtimes;
pub(super) mod search_paths;
mod symbols;
pub mod variables;

pub use policy::beyond_every_policy;

use super::common::{libraries, other_builds};
use super::system::{Explained, Mismatch, SystemRules};
use crate::binary::{Content, Import};
use crate::diagnostic::{Code, Diagnostic, Doubt, Problem, Subject, Symbol};
use crate::install::{FileId, Installation, Kind};
use crate::load::{Load, LoadedFile};
use crate::loader::OtherBuild;
use crate::loader::linux::other_build;
use crate::system::linux::Linux;

impl SystemRules for Linux {
    fn refusals(&self, load: &Load<'_>) -> Vec<Diagnostic> {
        let mut found = policy::check(load, self);
        found.extend(mapping::refusals(load, self));
        found
    }

    fn check(&self, load: &Load<'_>) -> Vec<Diagnostic> {
        let remarks = self.runtime().into_iter().flat_map(|runtime| runtime.notes.clone());
        let remarks = remarks.map(|remark| Diagnostic::new(Problem::MachineRemark { remark }));
        let mut found = Vec::from_iter(remarks);
        for file in load.loaded_files() {
            found.extend(mapping::risks(file, self));
            found.extend(policy::not_in_slim_images(file, self));
            found.extend(symbols::asked_of_other_library(file, self));
            found.extend(runtimes::allocator_page_size(file, self));
            found.extend(runtimes::leaked_cxx_runtime(file, self));
        }
        found
    }

    fn stand_in(&self) -> Problem {
        Problem::HostCannotRun
    }

    fn mismatch(&self, installation: &Installation) -> Option<Mismatch> {
        let (arch, libc) = installation.built_for();
        let of_arch = arch.and_then(|arch| Mismatch::of(Code::WrongArchitecture, arch, self.arch));
        of_arch.or_else(|| Mismatch::of(Code::WrongLibc, libc?, self.libc))
    }

    fn other_build(&self, content: &Content) -> Option<(Problem, Option<Subject>)> {
        let build = other_build(content.elf()?, self)?;
        let libc = match build {
            OtherBuild::Libc(_) => content.needed().iter().find(|name| name.starts_with("libc.")),
            _ => None,
        };
        Some((other_builds::problem(&build), libc.map(|name| Subject::library(name))))
    }

    fn not_a_library(&self) -> Problem {
        Problem::NotElf
    }

    fn missing_library(&self, file: LoadedFile, name: &str) -> Diagnostic {
        let mut diagnostic = libraries::missing_by_name(file, name, Some(self.libc));
        let is_allowed = self.described_system().is_some_and(|it| it.library(name).is_some());
        let is_plain = diagnostic.problem == Problem::MissingLibrary && diagnostic.doubt.is_none();
        if is_allowed && is_plain && file.load.installation.kind == Kind::Wheel {
            diagnostic.problem = Problem::AllowedButAbsent;
        }
        diagnostic
    }

    fn out_of_reach(&self, file: LoadedFile, name: &str, copy: FileId) -> Diagnostic {
        libraries::off_search_path(file, name, copy)
    }

    fn system_cause(
        &self,
        file: LoadedFile,
        import: &Import,
        symbol: &mut Symbol,
        unseen: Option<&Doubt>,
    ) -> Option<(Problem, Option<Doubt>)> {
        symbols::system_cause(self, file, import, symbol, unseen)
    }

    fn revise(&self, file: LoadedFile, imports: &[Import], causes: &mut Vec<Explained>) {
        for (import, cause) in imports.iter().zip(causes) {
            if cause.problem == Problem::NoProvider && symbols::binds_lazily(self, file, import) {
                cause.doubt.get_or_insert(Doubt::LazyBinding);
            }
        }
    }
}
