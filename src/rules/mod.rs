//! The checks: one file for each family, turning what a loader model saw into diagnostics.
//!
//! A rule states facts: the problem, the file's exposure, and any doubt. It never says how grave
//! that is. Whatever is a guess rather than a fact comes from [`evidence`].

mod conflicts;
mod contents;
mod embedded;
pub mod environment;
mod evidence;
mod exposure;
mod filesystem;
mod fitness;
mod headers;
pub mod imports;
mod libraries;
mod loaded_file;
mod macos;
mod mapping;
mod modules;
mod numpy;
mod other_builds;
pub mod packaging;
mod policy;
mod python;
mod roots;
mod symbols;
mod tags;
mod versions;
mod windows;

use std::collections::BTreeSet;

use globset::GlobSet;
pub use roots::{LoadedRoot, Root, RootKind};
use rustc_hash::FxHashSet;

use crate::binary::Import;
use crate::diagnostic::{Diagnostic, Diagnostics, Problem};
use crate::install::{FileId, Installation, Interpreter, PackageId};
use crate::loader::{self, Fault, Object, Process};
use crate::rules::filesystem::Filesystem;
use crate::rules::loaded_file::LoadedFile;
use crate::system::target::{System, Target};

/// Unchecked symbols can number tens of thousands, so they are listed only where wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Everything,
    Alarms,
}

/// One installation, loaded on one target.
pub struct Run<'a> {
    pub installation: &'a Installation,
    pub target: &'a Target,
    pub roots: Vec<LoadedRoot>,
    python: &'a Interpreter,
    /// The process that imports.
    interpreter: Process,
    imports: imports::Imports,
    filesystem: Filesystem<'a>,
    exclude: &'a GlobSet,
}

impl<'a> Run<'a> {
    /// Loads every root of the judged packages, or only those named.
    pub fn new(
        installation: &'a Installation,
        target: &'a Target,
        python: &'a Interpreter,
        exclude: &'a GlobSet,
        only: Option<&BTreeSet<&str>>,
    ) -> Run<'a> {
        let filesystem = Filesystem::new(installation, target);
        let interpreter = loader::model(target, &filesystem).start(filesystem.interpreter(python));
        let (imports, roots) = roots::load_all(&filesystem, &interpreter, only);
        Run { installation, target, roots, python, interpreter, imports, filesystem, exclude }
    }

    /// Everything that depends on the target.
    pub fn diagnostics(&self, detail: Detail) -> Diagnostics {
        let (fitness, risks) = match &self.target.system {
            System::Linux(linux) => (fitness::check(self, linux), mapping::risks(self, linux)),
            System::Macos(macos) => (macos::check(self, macos), Vec::new()),
            System::Windows(windows) => (windows::check(self, windows), Vec::new()),
        };
        let mut found: Diagnostics =
            [fitness, modules::check(self), python::check(self)].into_iter().flatten().collect();
        self.add_loads(detail, &mut found);
        let families = [
            risks,
            conflicts::check(self),
            contents::check(self),
            other_builds::on_pypy(self),
            imports::check(self),
        ];
        found.extend(families.into_iter().flatten());
        found.on(self.target)
    }

    /// Only what the loader refuses and what the tag's policy forbids.
    pub fn load_diagnostics(&self) -> Diagnostics {
        let mut found = Diagnostics::default();
        self.add_loads(Detail::Alarms, &mut found);
        found.on(self.target)
    }

    fn add_loads(&self, detail: Detail, found: &mut Diagnostics) {
        found.extend(policy::check(self));
        let extensions = evidence::Extensions::of(self);
        let mut undefined = symbols::Undefined::new(detail);
        let interpreter = Root::interpreter();
        let is_at_hand = self
            .interpreter
            .loaded
            .first()
            .is_some_and(|first| first.object.content().symbols().is_some());
        let started = is_at_hand.then_some((&interpreter, &self.interpreter));
        for (root, process) in started
            .into_iter()
            .chain(self.roots.iter().map(|loaded| (&loaded.root, &loaded.process)))
        {
            let file_at = |position| LoadedFile { run: self, root, process, position }.if_own();
            for assumption in &process.assumed {
                let Some(file) = file_at(assumption.requester) else { continue };
                found.extend(libraries::assumed(file, assumption, &extensions));
            }
            for failure in &process.failures {
                let Some(file) = file_at(failure.object) else { continue };
                found.extend(match &failure.fault {
                    Fault::MissingLibrary { name, .. }
                        if self.imports.has_preloaded(file, name) =>
                    {
                        None
                    }
                    Fault::MissingLibrary { name, skipped: None } => {
                        Some(libraries::missing(file, name, &extensions))
                    }
                    Fault::MissingVersion { need, provider } => {
                        Some(versions::missing(file, need, *provider))
                    }
                    fault => mapping::refused(file, fault),
                });
            }
            for (&position, imports) in &process.undefined {
                let Some(file) = file_at(position) else { continue };
                found.extend(undefined.check(file, &self.imports.still_undefined(file, imports)));
            }
        }
    }

    /// The package that ships an object.
    pub fn package_of(&self, object: &Object) -> Option<PackageId> {
        object.content().symbols()?;
        self.installation.file_at(&object.path).map(|id| id.package)
    }

    /// As reports name it: by its place in a package, or else by its path.
    pub fn name(&self, object: &Object) -> String {
        self.name_of_path(&object.path)
    }

    fn name_of_path(&self, path: &str) -> String {
        if let Some(id) = self.installation.file_at(path) {
            return self.installation.file(id).name.clone();
        }
        let mut roots = self.installation.import_roots.iter();
        let below_root = roots.find_map(|root| path.strip_prefix(root)?.strip_prefix('/'));
        below_root.unwrap_or(path).to_owned()
    }

    /// `torch 2.7.1`
    fn label(&self, package: PackageId) -> String {
        self.installation.package(package).metadata.label()
    }

    /// A library with the package that ships it: `libc10.so of torch 2.7.1`.
    fn provider(&self, object: &Object) -> String {
        match self.package_of(object).map(|package| self.label(package)) {
            Some(package) if !package.is_empty() => format!("{} of {package}", self.name(object)),
            _ => object.path.clone(),
        }
    }

    /// Whether a reference binds to an object under the target's loader.
    fn binds(&self, import: &Import<'_>, object: &Object) -> bool {
        match self.target.libc() {
            Some(libc) => object.satisfies(import, libc),
            None => object.any_definition(import.name, import.hash, |_| true),
        }
    }

    /// Each judged file that some root loads, once, with the most exposed kind of root that does.
    fn loaded_files(&self) -> Vec<LoadedFile<'_>> {
        let mut roots: Vec<&LoadedRoot> = self.roots.iter().collect();
        roots.sort_by_key(|loaded| loaded.root.kind);
        let (mut files, mut seen) = (Vec::new(), FxHashSet::default());
        for LoadedRoot { root, process } in roots {
            for position in process.root..process.loaded.len() {
                let file = LoadedFile { run: self, root, process, position };
                if seen.insert(file.object().id) && file.is_judged() {
                    files.extend(file.if_own());
                }
            }
        }
        files
    }
}

/// A diagnostic about a file as such, whatever loads it.
fn in_file(installation: &Installation, id: FileId, problem: Problem) -> Diagnostic {
    let file = installation.file(id);
    let mut diagnostic = Diagnostic::new(problem).of_package(id.package).in_file(&file.name);
    diagnostic.add_imports(file.extension().map(|module| installation.import_name(&module)));
    diagnostic
}
