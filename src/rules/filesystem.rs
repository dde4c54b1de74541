//! The files that the loader sees: the installation's own, laid over the target's.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::binary::Content;
use crate::input::{Entry, Tree, locked, resolve};
use crate::install::{FileId, Installation, Interpreter};
use crate::loader::{Body, Files, Object, Process, PythonExports};
use crate::platform::Libc;
use crate::rules::{evidence, fitness, windows};
use crate::system::machine::Runtime;
use crate::system::target::{Libraries, System, Target};
use crate::text;

/// What every CPython has loaded before its first import; librt and libstdc++ are not among them.
const GLIBC_INTERPRETER: &[&str] =
    &["libpthread.so.0", "libdl.so.2", "libutil.so.1", "libm.so.6", "libc.so.6"];

/// Hostile search paths must not fill the memory with paths that lead nowhere.
const MOST_REMEMBERED: usize = 100_000;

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

    pub(super) fn file(&self, id: FileId) -> Arc<Object> {
        let file = self.installation.file(id);
        self.object(&file.path, || self.body(file.content.clone()))
    }

    fn body(&self, content: Content) -> Body {
        match self.target.foreign_code() {
            Some((_, arch)) => Body::File(content.for_arch(arch)),
            None => Body::File(content),
        }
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
        let needed = if self.target.is_glibc() { GLIBC_INTERPRETER } else { &[] };
        self.object("python", || Body::Python { exports, needed })
    }

    pub(super) fn tree_of(&self, path: &str) -> Option<&dyn Tree> {
        match self.installation.holds(path) {
            true => Some(&*self.installation.tree),
            false => Some(&*self.target.linux()?.machine()?.tree),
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

    fn first_in(&self, directories: &[String], name: &str) -> Option<(Arc<Object>, Arc<str>)> {
        directories
            .iter()
            .find_map(|it| Some((self.open(&format!("{it}/{name}"))?, it.as_str().into())))
    }

    fn on_machine(&self, runtime: &Runtime, name: &str) -> Vec<(Arc<Object>, Arc<str>)> {
        let is_loader = match runtime.libc {
            Libc::Musl => name == "libc.so",
            Libc::Glibc => name.starts_with("ld-linux") || name.starts_with("ld64.so"),
        };
        let loader = self.open(&runtime.loader).filter(|loader| {
            let soname = loader.content().soname();
            is_loader && (runtime.libc == Libc::Musl || soname == Some(name))
        });
        let cached = runtime.cache.get(name).into_iter().flatten().cloned();
        let in_directories = runtime.default_directories.iter().flat_map(|directory| {
            runtime
                .hwcaps
                .iter()
                .map(move |below| format!("{directory}/{below}/{name}"))
                .chain([format!("{directory}/{name}")])
        });
        let paths =
            loader.map(|_| runtime.loader.clone()).into_iter().chain(cached).chain(in_directories);
        let mut found = Vec::new();
        for path in paths {
            let Some(object) = self.open(&path) else { continue };
            let ends_search = fitness::fits(object.content(), self.target);
            found.push((object, text::parent(&path).into()));
            if ends_search {
                break;
            }
        }
        found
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
            if self.target.windows().is_some()
                && self.installation.holds(path)
                && let Some(object) = windows::files::open(self, path)
            {
                return Some(object);
            }
            self.open_in(self.tree_of(path)?, path)
        })
    }

    fn has_directory(&self, path: &str) -> bool {
        self.tree_of(path).is_some_and(|tree| self.real_directory(tree, path).is_some())
    }

    fn system(&self, name: &str) -> Vec<(Arc<Object>, Arc<str>)> {
        let library = match &self.target.system {
            System::Linux(linux) => match &linux.libraries {
                Libraries::Real(_, runtime) => return self.on_machine(runtime, name),
                Libraries::Described(_) => linux.described_library(name),
            },
            System::Macos(macos) => macos.library(name),
            System::Windows(_)
                if let Some(own) = self.first_in(&self.installation.dll_directories, name) =>
            {
                return vec![own];
            }
            System::Windows(windows) => windows.library(name),
        };
        if let Some(library) = library {
            return vec![(self.object(name, || Body::Described(library)), "".into())];
        }
        Vec::from_iter(
            self.target.linux().and_then(|linux| self.first_in(&linux.last_directories, name)),
        )
    }

    /// The requester's own package first, then its requirements, then the rest.
    fn loaded_earlier(
        &self,
        process: &Process,
        requester: usize,
        name: &str,
    ) -> Option<Arc<Object>> {
        let installation = self.installation;
        let owner =
            |at: usize| installation.file_at(&process.loaded[at].object.path).map(|id| id.package);
        let (package, root_package) = (owner(requester), owner(process.root));
        let is_windows = self.target.windows().is_some();
        let name = &if is_windows { name.to_ascii_lowercase() } else { name.to_owned() };
        let usable = installation.files_named(name).iter().filter(|&&id| {
            let content = &installation.file(id).content;
            // What glibc finds by name in another package's memory is the soname.
            let answers =
                Some(id.package) == package || content.soname().is_none_or(|soname| soname == name);
            let is_usable = match is_windows {
                true => Some(id.package) == package || evidence::windows::may_borrow(name),
                false => !content.is_program(),
            };
            answers && fitness::fits(content, self.target) && is_usable
        });
        let rank = |id: &&FileId| match package.or(root_package) {
            Some(package) if package == id.package => 0,
            _ if root_package == Some(id.package) => 1,
            Some(package) if installation.requires(package, id.package) => 2,
            _ => 3,
        };
        // A program starts with nothing loaded, and so does the interpreter.
        let best = usable
            .min_by_key(|id| {
                let copy = installation.file(**id);
                let distance = evidence::windows::distance(process, requester, copy);
                (rank(id), distance, text::file_name(&copy.path) != name)
            })
            .filter(|id| process.is_dlopen() || rank(id) < 3 && root_package.is_some());
        best.map(|&id| self.file(id))
    }
}
