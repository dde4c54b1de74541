//! The imports that must work in an installation, and how far each of them gets.

mod files;
mod wanted;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use files::OUTSIDE;
pub use files::{ModuleFiles, calls_import_system};
use rayon::prelude::*;
pub use wanted::{Reason, Wanted, is_for_users};

use super::{Installation, PackageId, Suffix};
use crate::error::{Cause, invalid};
use crate::input::{self, Disk, Entry, Tree};
use crate::platform::normalize_name;
use crate::python::resolve::{Resolved, Start, resolve};
use crate::python::{Setups, is_standard, lineage};
use crate::text;

/// What `--import` adds.
#[derive(Clone, Default)]
pub struct Asked {
    modules: Vec<String>,
    programs: Vec<Program>,
}

#[derive(Clone)]
pub struct Program {
    path: String,
    /// Its file system, unless that is the installation's.
    outside: Option<Arc<dyn Tree>>,
}

impl Asked {
    /// Takes names of modules and paths of programs. A path that is no file on this machine is
    /// looked for in the installation's tree, which may be an image.
    pub fn new(imports: &[String], tree: &dyn Tree) -> Result<Asked, Cause> {
        let mut asked = Asked::default();
        for import in imports {
            if !import.ends_with(".py") && import.split('.').all(is_identifier) {
                asked.modules.push(import.clone());
            } else if std::path::Path::new(import).is_file() {
                let (disk, path) = Disk::holding(import.as_ref())?;
                let (path, outside) = (format!("{OUTSIDE}{path}"), Some(Arc::new(disk) as _));
                asked.programs.push(Program { path, outside });
            } else if let Ok((path, Entry::File)) = input::resolve(tree, import) {
                asked.programs.push(Program { path, outside: None });
            } else {
                return Err(invalid!(
                    "--import {import} is neither the name of a module nor a file"
                ));
            }
        }
        Ok(asked)
    }
}

/// Imports that share one `sys.path`, and their outcome.
pub struct Imports<'a> {
    pub files: ModuleFiles<'a>,
    pub wanted: Vec<Wanted>,
    pub resolved: Resolved,
}

impl<'a> Imports<'a> {
    /// First those of the judged packages with the modules asked for, and then each program.
    pub fn resolve(
        installation: &'a Installation,
        asked: &'a Asked,
        setups: Setups,
        all_public: bool,
    ) -> Vec<Imports<'a>> {
        let of_package = |&id: &PackageId| wanted::of_package(installation, id, all_public);
        let wanted = installation.judged.par_iter().flat_map_iter(of_package).collect();
        Imports::resolve_with(installation, asked, setups, wanted)
    }

    fn resolve_with(
        installation: &'a Installation,
        asked: &'a Asked,
        setups: Setups,
        mut wanted: Vec<Wanted>,
    ) -> Vec<Imports<'a>> {
        let of_user = |start| Wanted { start, package: None, reason: Reason::Asked };
        let modules = asked.modules.iter().cloned();
        wanted.extend(modules.map(|module| of_user(Start::Module { module, name: None })));
        wanted.sort_by(|a, b| a.reason.cmp(&b.reason));
        let mut groups = vec![(None, wanted)];
        for program in &asked.programs {
            groups.push((Some(program), vec![of_user(Start::Program(program.path.clone()))]));
        }
        let resolve_group = |(program, wanted): (Option<&'a Program>, Vec<Wanted>)| {
            let files = ModuleFiles::new(installation, setups, program);
            let own = program.map(|program| text::parent(&program.path).to_owned());
            let roots = Vec::from_iter(own.into_iter().chain(installation.import_roots.clone()));
            let starts = Vec::from_iter(wanted.iter().map(|one| one.start.clone()));
            let resolved = resolve(&files, &roots, &starts, setups);
            Imports { files, wanted, resolved }
        };
        groups.into_iter().map(resolve_group).collect()
    }

    /// The modules that those of the imports cannot do without, whether or not they were found.
    pub fn needed_by(&self, counts: impl Fn(&Wanted) -> bool) -> BTreeSet<&str> {
        let chosen = self.wanted.iter().filter(|one| counts(one));
        self.resolved.needed_by(chosen.map(|one| one.start.module()))
    }

    /// The same, of the imports that must work.
    pub fn needed(&self) -> BTreeSet<&str> {
        self.needed_by(|wanted| wanted.reason != Reason::Public)
    }

    /// The top-level modules that must import, and that are left to a requirement which was not seen.
    pub fn unfound_modules(&self) -> BTreeSet<&str> {
        if self.files.unseen.is_empty() {
            return BTreeSet::new();
        }
        let mut needed = self.needed();
        needed.retain(|module| {
            !module.contains('.') && !is_standard(module) && !self.resolved.was_found(module)
        });
        needed
    }

    pub fn owner_of_module(&self, module: &str) -> Option<PackageId> {
        self.files.owner(self.resolved.file_of(module)?)
    }
}

impl Installation {
    /// Makes a library that the user's imports open as necessary as one that a package's top opens.
    pub fn import_also(&mut self, asked: &Asked) {
        if asked.modules.is_empty() && asked.programs.is_empty() {
            return;
        }
        let admitted = &self.pythons.admitted;
        let setups = Setups::matching(|on| admitted.iter().any(|it| it.version.minor == on.minor));
        let mut entered = BTreeMap::<PackageId, Vec<String>>::new();
        for imports in Imports::resolve_with(self, asked, setups, Vec::new()) {
            let mut enter = |module: &str, from: Option<PackageId>| {
                for name in lineage(module) {
                    if let Some(owner) =
                        imports.owner_of_module(name).filter(|&it| Some(it) != from)
                    {
                        entered.entry(owner).or_default().push(name.to_owned());
                    }
                }
            };
            imports.wanted.iter().for_each(|one| enter(one.start.module(), None));
            for importer in imports.needed_by(|_| true) {
                let from = imports.owner_of_module(importer);
                imports.resolved.needs_of(importer).for_each(|module| enter(module, from));
            }
        }
        for (package, modules) in entered {
            self.import_at(package, modules);
        }
    }
}

/// `a.b`, for `a/b.py`, `a/b/__init__.py` and `a/b.abi3.so`. `None` if no import statement names it.
pub fn module_of(file: &str) -> Option<String> {
    let stem = file.strip_suffix(".py").unwrap_or_else(|| Suffix::strip(file));
    let is_module = stem != file && stem.split('/').all(is_identifier);
    is_module.then(|| stem.trim_end_matches("/__init__").replace('/', "."))
}

/// Whether a package is named much as a module is.
pub fn resembles(package: &str, module: &str) -> bool {
    package.contains(normalize_name(module).trim_matches('-'))
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
}
