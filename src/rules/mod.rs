//! The checks: one file per family, each turning what the loader model saw into diagnostics.

mod conflicts;
pub mod environment;
mod filesystem;
mod fitness;
mod foreign;
mod libraries;
mod mapping;
mod modules;
mod overloads;
pub mod packaging;
mod policy;
mod python;
mod roots;
mod suppliers;
mod symbols;
mod versions;

use std::collections::BTreeSet;

pub use filesystem::Filesystem;
pub use foreign::macos_slices;
use globset::GlobSet;
pub use roots::{Root, RootKind};
pub use suppliers::{SUPPLIERS, is_driver};

use crate::diagnostic::{Diagnostic, Diagnostics, Problem, Severity};
use crate::install::{FileId, Installation, Interpreter, Kind};
use crate::loader::{Fault, Loader, Object, Process, Via};
use crate::system::target::Target;

/// A root with the process that loading it gives.
pub struct LoadedRoot {
    pub root: Root,
    pub process: Process,
}

/// One installation on one target.
pub struct Run<'a> {
    pub installation: &'a Installation,
    pub target: &'a Target,
    pub roots: Vec<LoadedRoot>,
    python: &'a Interpreter,
    interpreter: Process,
    filesystem: Filesystem<'a>,
    exclude: &'a GlobSet,
}

/// An object in the closure of a root.
#[derive(Clone, Copy)]
struct Site<'a> {
    root: &'a Root,
    process: &'a Process,
    object: usize,
}

impl<'a> Site<'a> {
    fn object(&self) -> &'a Object {
        &self.process.loaded[self.object].object
    }

    /// An error where an import or an installed script fails; otherwise a warning.
    fn by_root(&self) -> Severity {
        if self.root.kind.is_essential() { Severity::Error } else { Severity::Warning }
    }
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
        let mut loader = Loader::new(target, &filesystem);
        let interpreter = loader.start(filesystem.interpreter(python));
        let roots = roots::load_all(&filesystem, &mut loader, &interpreter, only);
        Run { installation, target, roots, python, interpreter, filesystem, exclude }
    }

    /// The errors and warnings on what the loader refuses and what the tag's policy forbids.
    pub fn load_diagnostics(&self) -> Diagnostics {
        self.judge_loads(Severity::Warning)
    }

    /// Unchecked symbols can number tens of thousands, so they are listed only where wanted.
    fn judge_loads(&self, least: Severity) -> Diagnostics {
        let mut found = Found { list: Diagnostics::default(), target: self.target };
        found.extend(policy::check(self));
        let census = libraries::Census::take(self);
        let mut symbols = symbols::Judge::new(self, least);
        let program = Root::interpreter();
        let own = self.interpreter.loaded[0].object.elf().map(|_| (&program, &self.interpreter));
        for (root, process) in
            own.into_iter().chain(self.roots.iter().map(|loaded| (&loaded.root, &loaded.process)))
        {
            let site = |object| Site { root, process, object };
            for assumption in &process.assumed {
                found.add(libraries::assumed(
                    self,
                    &census,
                    site(assumption.requester),
                    assumption,
                ));
            }
            for failure in &process.failures {
                let site = site(failure.object);
                found.add(match &failure.fault {
                    Fault::MissingLibrary { name, skipped: None } => {
                        libraries::missing(self, &census, site, name)
                    }
                    Fault::MissingVersion { need, provider } => {
                        versions::missing(self, site, need, *provider)
                    }
                    Fault::Undefined { .. } => None,
                    fault => mapping::refused(self, site, fault),
                });
            }
            found.extend(symbols.undefined(root, process));
        }
        found.list
    }

    /// Everything that depends on the target. Diagnostics milder than `least` may be left out.
    pub fn diagnostics(&self, least: Severity) -> Diagnostics {
        let mut found = Found { list: Diagnostics::default(), target: self.target };
        found.extend(fitness::check(self));
        found.extend(modules::check(self));
        found.extend(python::check(self));
        found.list.extend(self.judge_loads(least).into_vec());
        found.extend(mapping::risks(self));
        found.extend(conflicts::check(self));
        found.list
    }

    pub fn owner(&self, object: &Object) -> Option<FileId> {
        object.elf().and(self.installation.file_at(&object.path))
    }

    /// As reports name it: by its place in a package, or else by its path.
    pub fn name(&self, object: &Object) -> String {
        let below_root = || {
            self.installation
                .import_roots
                .iter()
                .find_map(|root| object.path.strip_prefix(root)?.strip_prefix('/'))
        };
        let listed = self
            .installation
            .file_at(&object.path)
            .map(|id| self.installation.file(id).name.as_str());
        listed.or_else(below_root).unwrap_or(&object.path).to_owned()
    }

    /// A library with the package that ships it: `libc10.so of torch 2.7.1`.
    fn provider(&self, object: &Object) -> String {
        match self.owner(object).map(|id| self.installation.packages[id.package].metadata.label()) {
            Some(package) if !package.is_empty() => format!("{} of {package}", self.name(object)),
            _ => object.path.clone(),
        }
    }

    /// Each judged file that some root loads, once, with the gravest kind of root that does.
    fn reached(&self) -> Vec<Site<'_>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut roots: Vec<&LoadedRoot> = self.roots.iter().collect();
        roots.sort_by_key(|loaded| loaded.root.kind);
        let sites = roots.into_iter().flat_map(|LoadedRoot { root, process }| {
            (process.root..process.loaded.len()).map(move |object| Site { root, process, object })
        });
        let is_judged = |site: &Site| {
            self.owner(site.object())
                .is_some_and(|id| self.installation.judged.binary_search(&id.package).is_ok())
        };
        sites.filter(|site| seen.insert(site.object().id) && is_judged(site)).collect()
    }

    /// Whether a fault here is this root's to report. A `--with` wheel is not judged, and a
    /// library borrowed from another package is judged by that package's own roots.
    fn answers_for(&self, site: Site<'_>) -> bool {
        let is_foreign = |at: usize| {
            self.owner(&site.process.loaded[at].object)
                .is_some_and(|id| Some(id.package) != site.root.package())
        };
        let borrowed = |&at: &usize| {
            is_foreign(at)
                && (self.installation.kind != Kind::Environment
                    || site.process.loaded[at].via == Via::Assumed)
        };
        !site.process.chain(site.object).iter().any(borrowed)
    }

    /// A diagnostic in the file at a site, with the chain that led there.
    fn at(
        &self,
        site: Site<'_>,
        severity: Severity,
        problem: impl Into<Problem>,
    ) -> Option<Diagnostic> {
        if !self.answers_for(site) {
            return None;
        }
        let chain = site.process.chain(site.object).into_iter();
        Some(Diagnostic {
            package: self.owner(site.object()).map(|id| id.package).or(site.root.package()),
            file: Some(self.name(site.object())),
            chain: chain.map(|at| self.name(&site.process.loaded[at].object)).collect(),
            imports: site.root.import.iter().cloned().collect(),
            ..Diagnostic::new(severity, problem)
        })
    }
}

/// Collects diagnostics, noting the target on each.
struct Found<'a> {
    list: Diagnostics,
    target: &'a Target,
}

impl Found<'_> {
    fn add(&mut self, diagnostic: Option<Diagnostic>) {
        self.extend(diagnostic);
    }

    fn extend(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            self.list.add(diagnostic.on(self.target));
        }
    }
}

/// A diagnostic about a file as such, whatever loads it.
fn in_file(
    installation: &Installation,
    id: FileId,
    severity: Severity,
    problem: impl Into<Problem>,
) -> Diagnostic {
    let file = installation.file(id);
    let imports = file.extension().iter().map(|module| installation.import_name(module)).collect();
    Diagnostic {
        imports,
        ..Diagnostic::new(severity, problem).of_package(id.package).in_file(&file.name)
    }
}
