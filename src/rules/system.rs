//! What the common rules ask of each system's own, and how a rule begins a diagnostic.

use std::sync::Arc;

use crate::binary::{Content, Import};
use crate::diagnostic::{Code, Diagnostic, Doubt, Problem, Subject, Symbol};
use crate::install::{FileId, Installation};
use crate::load::{Load, LoadedFile};
use crate::system::System;

/// Unchecked symbols can number tens of thousands, so they are listed only where wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Everything,
    Alarms,
}

/// An undefined symbol, with its likeliest cause.
pub struct Explained {
    pub problem: Problem,
    pub doubt: Option<Doubt>,
    pub symbol: Symbol,
}

/// What most of an environment was installed for, and what a target has instead.
pub struct Mismatch {
    pub code: Code,
    pub built_for: String,
    pub wanted: String,
}

impl Mismatch {
    /// `None` if they are the same.
    pub fn of(code: Code, built_for: impl ToString, wanted: impl ToString) -> Option<Mismatch> {
        let (built_for, wanted) = (built_for.to_string(), wanted.to_string());
        (built_for != wanted).then_some(Mismatch { code, built_for, wanted })
    }
}

pub trait SystemRules: System {
    /// The faults that only this system's loader has, and what a tag's policy forbids. The oldest
    /// tag that a wheel can carry depends on these.
    fn refusals(&self, _load: &Load<'_>) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// All the other rules of this system alone.
    fn check(&self, load: &Load<'_>) -> Vec<Diagnostic>;

    /// For a description of this system that is checked in place of the user's machine.
    fn stand_in(&self) -> Problem {
        Problem::SystemNotRead { system: self.os().kind().name() }
    }

    /// How most of an environment's files for this system differ from what the target needs.
    /// Programs may be emulated, so only libraries tell the architecture.
    fn mismatch(&self, installation: &Installation) -> Option<Mismatch> {
        let os = self.os();
        let arch = installation.commonest_library_arch(os.kind())?;
        Mismatch::of(Code::WrongArchitecture, os.kind().arch_name(arch), os.arch_name())
    }

    /// Why a file in this system's format does not fit the target.
    fn other_build(&self, _content: &Content) -> Option<(Problem, Option<Subject>)> {
        Some((Problem::MissingSlice { wanted: self.os().arch_name().to_owned() }, None))
    }

    /// For a needed file that is no binary at all.
    fn not_a_library(&self) -> Problem;

    /// For a library that no search finds, and that nobody has declared to be provided.
    fn missing_library(&self, file: LoadedFile, name: &str) -> Diagnostic;

    /// For the package's own copy of such a library.
    fn out_of_reach(&self, file: LoadedFile, name: &str, copy: FileId) -> Diagnostic;

    /// The cause of an undefined symbol that the system's own libraries are known for. It fills in
    /// what is known of `symbol`. `unseen` is the doubt for a name that an absent library may have.
    fn system_cause(
        &self,
        _file: LoadedFile,
        _import: &Import,
        _symbol: &mut Symbol,
        _unseen: Option<&Doubt>,
    ) -> Option<(Problem, Option<Doubt>)> {
        None
    }

    /// Why a reference that names one of Python's libraries certainly fails.
    fn lack_of_python(&self, _file: LoadedFile, _import: &Import) -> Option<Problem> {
        None
    }

    /// Mends the causes that were found for these imports, in their order.
    fn revise(&self, _file: LoadedFile, _imports: &[Import], _causes: &mut Vec<Explained>) {}

    /// Why any symbol that this file lacks may be there when it is really used.
    fn doubt_of_undefined(&self, _file: LoadedFile) -> Option<Doubt> {
        None
    }
}

impl LoadedFile<'_> {
    /// A diagnostic in this file, with the chain that led here.
    pub fn has(self, problem: Problem) -> Diagnostic {
        let chain = self.process.chain(self.position).into_iter();
        Diagnostic {
            package: self.package().or(self.root.package()),
            file: Some(self.load.name(self.object())),
            chain: Arc::new(chain.map(|position| self.load.name(self.loaded(position))).collect()),
            imports: Arc::new(self.root.import.iter().cloned().collect()),
            ..Diagnostic::new(problem).exposed(self.exposure())
        }
    }
}

/// A diagnostic about a file as such, whatever loads it.
pub fn in_file(installation: &Installation, id: FileId, problem: Problem) -> Diagnostic {
    let file = installation.file(id);
    let mut diagnostic = Diagnostic::new(problem).of_package(id.package).in_file(&file.name);
    diagnostic.add_imports(file.extension().map(|module| installation.import_name(&module)));
    diagnostic
}
