//! The files that the loader sees: the installation's own, laid over the target's.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::importer;
use crate::binary::Content;
use crate::input::{Entry, Tree, locked, resolve};
use crate::install::{FileId, Installation, Interpreter, PackageId};
use crate::loader::{self, Body, Files, Model, Need, Object, Offer, PythonExports};
use crate::platform::{Requirement, Selection};
use crate::select::Installer;
use crate::system::target::{KNOWN_CPYTHONS, Target};
use crate::text;

/// Hostile search paths must not fill the memory with paths that lead nowhere.
const MOST_REMEMBERED: usize = 100_000;

/// How the package of a copy stands to the file that needs it, the closest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    Own,
    OfRoot,
    Required,
    Stranger,
}

pub struct Filesystem<'a> {
    pub(super) installation: &'a Installation,
    pub(super) target: &'a Target,
    /// By the path asked for.
    opened: Mutex<FxHashMap<String, Option<Arc<Object>>>>,
    /// The real paths of searched directories. Bazel leaves dozens in each file, for every name.
    directories: Mutex<FxHashMap<String, Option<Arc<str>>>>,
    /// By real path or soname.
    objects: Mutex<FxHashMap<String, Arc<Object>>>,
}

impl<'a> Filesystem<'a> {
    pub fn new(installation: &'a Installation, target: &'a Target) -> Filesystem<'a> {
        let (opened, directories, objects) = Default::default();
        Filesystem { installation, target, opened, directories, objects }
    }

    fn object(&self, path: &str, body: impl FnOnce() -> Body) -> Arc<Object> {
        if let Some(known) = locked(&self.objects).get(path) {
            return known.clone();
        }
        // The file is read without the lock, so another thread may get there first.
        let (path, body) = (path.to_owned(), body());
        let mut objects = locked(&self.objects);
        let id = objects.len();
        objects.entry(path.clone()).or_insert_with(|| Arc::new(Object { id, path, body })).clone()
    }

    pub fn file(&self, id: FileId) -> Arc<Object> {
        let file = self.installation.file(id);
        self.object(&file.path, || self.body(file.content.clone()))
    }

    pub fn model(&self) -> Box<dyn Model + '_> {
        loader::of(self.target).model(self)
    }

    /// The files of every package that answer to a name.
    pub fn named(&self, name: &str) -> &'a [FileId] {
        self.installation.files_named(&self.folded(name))
    }

    /// Whether an installer follows it on the target, under one of the Pythons.
    pub fn applies(&self, requirement: &Requirement, with_extras: bool) -> bool {
        let extras = if with_extras { Selection::Every } else { Selection::Only(Vec::new()) };
        let admitted = &self.installation.pythons.admitted;
        let pythons = if admitted.is_empty() { &*KNOWN_CPYTHONS } else { admitted };
        let mut installers =
            pythons.iter().map(|&python| Installer::for_markers(self.target.os(), python));
        installers.any(|installer| requirement.marker.may_hold(&installer, &extras))
    }

    /// The packages that an installer would add on the target, and that may so supply files.
    pub fn absent_requirements(&self, package: PackageId, with_extras: bool) -> Vec<&'a str> {
        let metadata = &self.installation.package(package).metadata;
        self.installation.absent_requirements(metadata, |it| self.applies(it, with_extras))
    }

    fn folded<'n>(&self, name: &'n str) -> Cow<'n, str> {
        match loader::of(self.target).behavior().ignores_case {
            true => name.to_ascii_lowercase().into(),
            false => name.into(),
        }
    }

    fn body(&self, content: Content) -> Body {
        Body::File(content.for_arch(self.target.os().arch()))
    }

    pub fn interpreter(&self, interpreter: &Interpreter) -> Arc<Object> {
        let exports = match interpreter {
            Interpreter::Program(path) => {
                return self.object(path, || Body::File(self.installation.tree.content(path)));
            }
            Interpreter::Exports(files) => PythonExports::Real(files.clone()),
            Interpreter::Described if self.installation.pythons.unknown().is_some() => {
                PythonExports::ByPrefix
            }
            Interpreter::Described => PythonExports::AnyKnown,
        };
        let needed = importer(self.target).interpreter_libraries();
        self.object("python", || Body::Python { exports, needed })
    }

    pub(super) fn tree_of(&self, path: &str) -> Option<&dyn Tree> {
        match self.installation.holds(path) {
            true => Some(&*self.installation.tree),
            false => Some(&*self.target.system().machine()?.tree),
        }
    }

    fn real_directory(&self, tree: &dyn Tree, directory: &str) -> Option<Arc<str>> {
        remember(&self.directories, directory, || Some(resolve(tree, directory).ok()?.0.into()))
    }

    fn open_in(&self, tree: &dyn Tree, path: &str) -> Option<Arc<Object>> {
        let real_directory = self.real_directory(tree, text::parent(path))?;
        // Nearly every try ends here, without walking the path again.
        tree.entry(&format!("{real_directory}/{}", text::file_name(path))).ok()??;
        match resolve(tree, path) {
            Ok((real, Entry::File)) => Some(self.object(&real, || self.body(tree.content(&real)))),
            _ => None,
        }
    }

    /// The installation's binary that a path leads to, however it is spelled.
    fn open_in_any_case(&self, path: &str) -> Option<Arc<Object>> {
        let path = text::join("", path);
        let mut files = self.named(text::file_name(&path)).iter();
        let found =
            files.find(|&&id| self.installation.file(id).path.eq_ignore_ascii_case(&path))?;
        Some(self.file(*found))
    }

    pub(super) fn first_in(&self, directories: &[String], name: &str) -> Option<Offer> {
        let open = |it: &String| Some((self.open(&format!("{it}/{name}"))?, it.as_str().into()));
        directories.iter().find_map(open)
    }

    /// The system's library that the database describes.
    pub(super) fn described(&self, name: &str) -> Option<Offer> {
        let library = self.target.system().library(name)?;
        Some((self.object(name, || Body::Described(library)), "".into()))
    }
}

fn remember<T: Clone>(
    memory: &Mutex<FxHashMap<String, T>>,
    path: &str,
    find: impl FnOnce() -> T,
) -> T {
    if let Some(known) = locked(memory).get(path) {
        return known.clone();
    }
    let found = find();
    let mut memory = locked(memory);
    if memory.len() < MOST_REMEMBERED {
        memory.insert(path.to_owned(), found.clone());
    }
    found
}

impl Files for Filesystem<'_> {
    fn open(&self, path: &str) -> Option<Arc<Object>> {
        remember(&self.opened, path, || {
            if loader::of(self.target).behavior().ignores_case
                && self.installation.holds(path)
                && let Some(object) = self.open_in_any_case(path)
            {
                return Some(object);
            }
            self.open_in(self.tree_of(path)?, path)
        })
    }

    fn has_directory(&self, path: &str) -> bool {
        self.tree_of(path).is_some_and(|tree| self.real_directory(tree, path).is_some())
    }

    fn system(&self, name: &str) -> Vec<Offer> {
        importer(self.target).system_libraries(self, name)
    }

    fn loaded_earlier(&self, Need { process, requester, name }: Need) -> Option<Arc<Object>> {
        let installation = self.installation;
        let owner =
            |at: usize| installation.file_at(&process.loaded[at].object.path).map(|id| id.package);
        let (package, root_package) = (owner(requester), owner(process.root));
        let importer = importer(self.target);
        // An install name is a path, and is compared as it is spelled.
        let name = &*if name.contains('/') { name.into() } else { self.folded(name) };
        let usable = installation.files_named(name).iter().filter(|&&id| {
            let (copy, is_own) = (installation.file(id), Some(id.package) == package);
            // Another package's file is in memory under the name that it states.
            let answers = is_own || copy.content.soname().is_none_or(|soname| soname == name);
            answers
                && loader::of(self.target).fits(&copy.content)
                && importer.may_be_loaded_earlier(copy, name, is_own)
        });
        let kinship = |id: &FileId| match package.or(root_package) {
            Some(package) if package == id.package => Kinship::Own,
            _ if root_package == Some(id.package) => Kinship::OfRoot,
            Some(package) if installation.requires(package, id.package) => Kinship::Required,
            _ => Kinship::Stranger,
        };
        let best = usable.min_by_key(|&&id| {
            let copy = installation.file(id);
            let distance = importer.distance(process, requester, copy);
            (kinship(&id), distance, text::file_name(&copy.path) != name)
        })?;
        // A program starts with nothing loaded, and so does the interpreter.
        let is_related = kinship(best) != Kinship::Stranger && root_package.is_some();
        (process.is_dlopen() || is_related).then(|| self.file(*best))
    }
}
