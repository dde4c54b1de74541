//! Diagnostics: the facts that rules state, and the severity, identity and advice that follow.

pub mod advice;
mod catalogue;
mod code;
mod doubt;
mod identity;
mod severity;
mod subject;
pub mod symbol;
mod table;

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

pub use catalogue::{Code, Problem};
pub use doubt::{Doubt, MacosDoubt, Preloader, Systems};
use hashbrown::HashTable;
use identity::Occurrence;
pub use identity::{Identity, ProblemKind, fingerprint, stable_path, without_build};
use rustc_hash::FxBuildHasher;
pub use severity::{Effect, Severity};
pub use subject::{
    BinaryKind, EMPTY_ENTRY, Reference, Shadow, Sighting, Subject, Symbol, Trail, Unsearched,
};

use crate::install::PackageId;
pub use crate::load::Exposure;
use crate::platform::OsKind;
use crate::system::target::{Role, Target};

/// One problem about one subject in one file. Reports group those that share a cause.
///
/// A file can have thousands, one for each symbol, so they share their chain and imports.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub problem: Problem,
    /// `None` for what is wrong on any system, such as a wheel's name or its archive.
    pub system: Option<OsKind>,
    pub exposure: Exposure,
    pub doubt: Option<Doubt>,
    /// The severity that the user's configuration gives its code.
    pub configured: Option<Severity>,
    pub package: Option<PackageId>,
    pub file: Option<String>,
    pub subject: Option<Subject>,
    /// From the file that is imported or run down to the one at fault.
    pub chain: Arc<Vec<String>>,
    /// The modules whose import reaches it.
    pub imports: Arc<BTreeSet<String>>,
    pub targets: Vec<(String, Role)>,
    /// Known distributions that the tag admits and on which it occurs.
    pub fails_on: Vec<&'static str>,
}

/// What else the catalogue says of a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Some distributions have it and others do not, so a report names them.
    System,
    /// It keeps a wheel from a tag.
    Tag,
    /// The user may know better, even where it is an error.
    Acceptable,
    /// The file is damaged or for another system, so it says nothing of the code's age.
    Unusable,
    /// PyPI refuses the wheel for it, so `--upload` makes it an error.
    Upload,
}

impl Diagnostic {
    pub fn new(problem: Problem) -> Diagnostic {
        Diagnostic {
            system: problem.system(),
            problem,
            exposure: Exposure::Imported,
            doubt: None,
            configured: None,
            package: None,
            file: None,
            subject: None,
            chain: Arc::default(),
            imports: Arc::default(),
            targets: Vec::new(),
            fails_on: Vec::new(),
        }
    }

    pub fn of_package(self, package: impl Into<Option<PackageId>>) -> Diagnostic {
        Diagnostic { package: package.into(), ..self }
    }

    pub fn in_file(self, file: &str) -> Diagnostic {
        Diagnostic { file: Some(file.to_owned()), ..self }
    }

    pub fn on(self, target: &Target) -> Diagnostic {
        let targets = vec![(target.label.clone(), target.role)];
        Diagnostic { targets, ..self }.on_system(target.os().kind())
    }

    /// For one that names no target.
    pub fn on_system(self, system: OsKind) -> Diagnostic {
        Diagnostic { system: Some(system), ..self }
    }

    pub fn about(self, subject: impl Into<Option<Subject>>) -> Diagnostic {
        Diagnostic { subject: subject.into(), ..self }
    }

    pub fn exposed(self, exposure: Exposure) -> Diagnostic {
        Diagnostic { exposure, ..self }
    }

    pub fn doubted(self, doubt: impl Into<Option<Doubt>>) -> Diagnostic {
        Diagnostic { doubt: doubt.into(), ..self }
    }

    pub fn add_imports(&mut self, modules: impl IntoIterator<Item = impl AsRef<str>>) {
        for module in modules {
            if !self.imports.contains(module.as_ref()) {
                Arc::make_mut(&mut self.imports).insert(module.as_ref().to_owned());
            }
        }
    }

    pub fn symbol(&self) -> Option<&Symbol> {
        match &self.subject {
            Some(Subject::Symbol(symbol)) => Some(symbol),
            _ => None,
        }
    }

    pub fn code(&self) -> Code {
        match &self.doubt {
            Some(doubt) if doubt.is_out_of_sight() => Code::Unverified,
            _ => self.problem.code(),
        }
    }

    pub fn has(&self, wanted: Trait) -> bool {
        match self.code() {
            Code::Unverified => wanted == Trait::Acceptable,
            _ => self.problem.traits().contains(&wanted),
        }
    }
}

/// Diagnostics in the order found, each occurrence once at its gravest.
#[derive(Default, derive_more::Deref)]
pub struct Diagnostics {
    #[deref]
    list: Vec<Diagnostic>,
    /// The hash of each one's occurrence, and its place in the list.
    positions: HashTable<(u64, usize)>,
}

impl Diagnostics {
    pub fn add(&mut self, new: Diagnostic) {
        let (hash, position) = self.find(&new);
        let Some(position) = position else {
            self.positions.insert_unique(hash, (hash, self.list.len()), |&(hash, _)| hash);
            return self.list.push(new);
        };
        let known = &mut self.list[position];
        if new.severity() > known.severity() {
            *known = new;
        } else if new.severity() == known.severity() {
            known.system = known.system.or(new.system);
            known.add_imports(new.imports.iter());
            for target in new.targets {
                if !known.targets.contains(&target) {
                    known.targets.push(target);
                }
            }
        }
    }

    /// The diagnostic on the same occurrence as this one.
    pub fn like(&self, other: &Diagnostic) -> Option<&Diagnostic> {
        self.find(other).1.map(|position| &self.list[position])
    }

    fn find(&self, diagnostic: &Diagnostic) -> (u64, Option<usize>) {
        let wanted = Occurrence::of(diagnostic);
        let hash = FxBuildHasher.hash_one(&wanted);
        let is_it = |&(known_hash, position): &(u64, usize)| {
            let known = &self.list[position];
            known_hash == hash && Occurrence::of(known) == wanted && known.shares_system(diagnostic)
        };
        (hash, self.positions.find(hash, is_it).map(|&(_, position)| position))
    }

    /// They were all found on this target.
    pub fn on(mut self, target: &Target) -> Diagnostics {
        self.list = self.list.into_iter().map(|diagnostic| diagnostic.on(target)).collect();
        self
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        let diagnostics = diagnostics.into_iter();
        // Those of a second target mostly repeat what is there.
        self.list.reserve(diagnostics.size_hint().0.saturating_sub(self.list.len()));
        for diagnostic in diagnostics {
            self.add(diagnostic);
        }
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Diagnostics {
        let mut all = Diagnostics::default();
        all.extend(diagnostics);
        all
    }
}
