//! A target and an installation, as the Python code that is followed sees them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::filesystem::Filesystem;
use super::importer;
use crate::input::{Entry, Tree, Unresolved, directory_at, resolve};
use crate::install::{Installation, Kind, PackageId};
use crate::loader::{Files, Model, Process};
use crate::platform::{Os, Release, normalize_name};
use crate::python::{Answer, Host, Library};
use crate::text;

/// Set as Python is started, or by activating its environment, to values that are not known here.
const USUALLY_SET: [&str; 6] = ["PATH", "HOME", "USER", "LANG", "VIRTUAL_ENV", "CONDA_PREFIX"];

pub struct TargetHost<'a, 'l> {
    pub filesystem: &'a Filesystem<'a>,
    pub loader: RefCell<&'a mut (dyn Model + 'l)>,
    pub interpreter: &'a Process,
    pub package: PackageId,
    /// The names that `find_library` chooses among.
    pub system_names: &'a OnceLock<BTreeSet<String>>,
    /// Whether each library that was opened loads, by its object.
    pub verdicts: RefCell<rustc_hash::FxHashMap<usize, bool>>,
}

pub(super) fn list(tree: &dyn Tree, directory: &str) -> Option<Vec<String>> {
    let entries = tree.list(&directory_at(tree, directory)?).ok()?;
    Some(entries.into_iter().map(|(name, _)| name).collect())
}

impl TargetHost<'_, '_> {
    fn installation(&self) -> &Installation {
        self.filesystem.installation
    }

    /// The code in hand chooses the variable, and can make its value part of a name that is
    /// reported. So only a switch, or paths that exist, are handed over.
    fn is_no_secret(&self, value: &str) -> bool {
        let exists = |path: &str| matches!(self.is_directory(path), Answer::Yes(_));
        value.len() <= "false".len() || value.split(':').all(exists)
    }

    /// Beside a wheel there will be other packages, and its own parts share its directories.
    fn may_be_supplied(&self, path: &str) -> bool {
        let installation = self.installation();
        let is_partial =
            installation.kind == Kind::Wheel || installation.awaits_requirement(self.package);
        if !is_partial || !installation.holds(path) {
            return false;
        }
        let (site, path) = (&installation.import_roots[0], text::join("", path));
        let below = path.strip_prefix(site).unwrap_or_default().trim_start_matches('/');
        let top = below.split('/').next().unwrap_or_default();
        let metadata = &installation.package(self.package).metadata;
        // Repair tools name their directory after the project.
        let is_repaired = |project: &str| normalize_name(project) == normalize_name(&metadata.name);
        let is_own = installation.entry(&format!("{site}/{top}/__init__.py")).is_some()
            || top.strip_suffix(".libs").is_some_and(is_repaired);
        let mut parts = metadata.parts.iter().flat_map(|part| metadata.requirements_of(part));
        !is_own || parts.any(|part| self.filesystem.applies(part, false))
    }
}

impl Host for TargetHost<'_, '_> {
    fn os(&self) -> Os {
        self.filesystem.target.os()
    }

    fn python(&self) -> Option<Release> {
        match self.installation().pythons.admitted[..] {
            [only] => Some(only.version),
            _ => None,
        }
    }

    fn installed(&self, file: &str) -> String {
        let installation = self.installation();
        let mut paths = installation.import_roots.iter().map(|root| text::join(root, file));
        let real = paths.find_map(|path| resolve(&*installation.tree, &path).ok());
        // A relative path leads to nothing that is known.
        real.map_or(format!("./{file}"), |(path, _)| path)
    }

    fn is_directory(&self, path: &str) -> Answer<bool> {
        if !path.starts_with('/') {
            return Answer::Unknown;
        }
        let Some(tree) = self.filesystem.tree_of(path) else { return Answer::Unknown };
        // A snapshot of a machine holds its libraries and little else.
        let is_complete = self.installation().holds(path) || text::is_library_name(path);
        match resolve(tree, path) {
            Ok((_, entry)) => Answer::Yes(entry == Entry::Directory),
            Err(Unresolved::Unreadable(_)) => Answer::Unknown,
            Err(_) if !is_complete || self.may_be_supplied(path) => Answer::Unknown,
            Err(_) => Answer::No,
        }
    }

    fn list(&self, directory: &str) -> Option<Vec<String>> {
        if !directory.starts_with('/') || self.may_be_supplied(directory) {
            return None;
        }
        list(self.filesystem.tree_of(directory)?, directory)
    }

    fn variable(&self, name: &str) -> Answer<String> {
        let target = self.filesystem.target;
        if let Some(answer) = importer(target).loader_variable(name) {
            return answer;
        }
        if USUALLY_SET.contains(&name) {
            return Answer::Unknown;
        }
        match target.system().machine().and_then(|machine| machine.variable(name)) {
            None => Answer::No,
            Some(value) if self.is_no_secret(&value) => Answer::Yes(value),
            Some(_) => Answer::Unknown,
        }
    }

    fn has_module(&self, name: &str) -> Answer<()> {
        let installation = self.installation();
        let is_it = |file: &String| file.split('.').next() == Some(name);
        let mut roots = installation.import_roots.iter();
        if roots.any(|root| list(&*installation.tree, root).unwrap_or_default().iter().any(is_it)) {
            return Answer::Yes(());
        }
        // No name tells which modules a wheel's requirements bring.
        if installation.awaits_requirement(self.package) { Answer::Unknown } else { Answer::No }
    }

    fn find_library(&self, name: &str) -> Answer<String> {
        importer(self.filesystem.target).find_library(self, name)
    }

    fn open(&self, name: &str) -> Answer<Library> {
        let installation = self.installation();
        let target = self.filesystem.target;
        let Some(name) = &importer(target).as_opened(name) else { return Answer::Unknown };
        let found = match name.contains('/') {
            true if name.starts_with('/') => self.filesystem.open(name),
            true => return Answer::Unknown,
            false => self.loader.borrow().find(self.interpreter, name),
        };
        let is_found_unaided = found.is_some();
        let Some(object) = found.or_else(|| importer(target).own_library(self, name)) else {
            // A library that is loaded already answers to its soname.
            let is_absent = match name.contains('/') {
                true => self.is_directory(name) == Answer::No,
                false => {
                    installation.files_named(name).is_empty()
                        && !target.system().has_undescribed(name)
                }
            };
            return if is_absent { Answer::No } else { Answer::Unknown };
        };
        let path = object.path.clone();
        if installation.file_at(&path).is_none() {
            return Answer::Yes(Library { path, loads: true, is_found_unaided });
        }
        let loads = *self.verdicts.borrow_mut().entry(object.id).or_insert_with(|| {
            self.loader.borrow_mut().dlopen(self.interpreter, object.clone()).failures.is_empty()
        });
        Answer::Yes(Library { path, loads, is_found_unaided })
    }
}
