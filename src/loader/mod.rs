//! A model of the dynamic loaders of glibc and musl. It does no I/O and words nothing.
//!
//! `docs/loader.md` lists the behaviour modelled, and the releases it was confirmed on. Where a
//! real loader stops at the first failure, this one goes on and records them all.

mod bind;
mod mapping;
mod object;
mod search;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::rc::Rc;

pub use mapping::{Misfit, misfit, smallest_failing_page};
pub use object::{Body, Files, Object, PythonExports, is_python_name};
use rustc_hash::FxHashMap;
pub use search::expand;

use crate::binary::elf::VersionNeed;
use crate::platform::Libc;
use crate::system::target::Target;
use crate::text;

/// How a library came to be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    /// The program, or the file given to `dlopen`.
    Root,
    Preload,
    SearchPath,
    LibraryPath,
    System,
    /// No search finds it, but a copy exists that may have been loaded earlier.
    Assumed,
}

#[derive(Clone)]
pub struct Loaded {
    pub object: Rc<Object>,
    /// The name that it was first needed by.
    pub name: Rc<str>,
    /// The directory it was opened in, links not followed: its `$ORIGIN`.
    pub origin: Rc<str>,
    /// The object that first needed it.
    pub parent: Option<usize>,
    pub via: Via,
}

/// Why a file that a search ended at cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Misfit(Misfit),
    NotElf,
    Executable,
    NoOpen,
}

#[derive(Clone)]
pub enum Fault {
    /// `skipped` is a file of that name that the search passed over.
    MissingLibrary {
        name: String,
        skipped: Option<(Rc<Object>, Misfit)>,
    },
    Refused {
        name: String,
        file: Rc<Object>,
        refusal: Refusal,
    },
    /// `provider` is `None` if the library that the need names is not loaded at all.
    MissingVersion {
        need: VersionNeed,
        provider: Option<usize>,
    },
    /// By position among the object's imports.
    Undefined {
        import: usize,
    },
    ExecutableStack,
    /// The smallest page size that it cannot be mapped with.
    PageAlignment {
        page: u64,
    },
    /// A segment's address and offset disagree modulo its own alignment.
    SegmentAlignment,
    RelrUnsupported,
    RelrUnmarked,
    Irelative,
    IsaLevel {
        level: u8,
    },
    StaticTls,
    /// The model gave up; nothing else is known of this load.
    OverLimit,
}

#[derive(Clone)]
pub struct Failure {
    /// The position of the object at fault in [`Process::loaded`].
    pub object: usize,
    pub fault: Fault,
}

/// Objects are named by their position in [`Process::loaded`].
#[derive(Clone)]
pub struct Assumption {
    pub requester: usize,
    pub name: Rc<str>,
    pub copy: usize,
}

/// The objects of one process, in load order, which is also the order of symbol lookup.
#[derive(Clone, Default)]
pub struct Process {
    pub loaded: Vec<Loaded>,
    /// The first object of the latest load; those before it were there already.
    pub root: usize,
    /// Of the latest load.
    pub failures: Vec<Failure>,
    /// The needs of the latest load that were met only by [`Via::Assumed`].
    pub assumed: Vec<Assumption>,
    /// The objects of the latest load that need room in the static TLS block.
    pub static_tls: Vec<usize>,
    names: FxHashMap<Rc<str>, usize>,
}

impl Process {
    /// The loaded object that answers to a library name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    /// The names that were needed, but for which no library could be loaded.
    pub fn absent_libraries(&self) -> impl Iterator<Item = &str> {
        // They are recorded before any other failure.
        self.failures.iter().map_while(|failure| match &failure.fault {
            Fault::MissingLibrary { name, .. } | Fault::Refused { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }

    /// From the root down to an object.
    pub fn chain(&self, object: usize) -> Vec<usize> {
        let parents = std::iter::successors(Some(object), |&at| self.loaded[at].parent);
        let mut chain: Vec<usize> = parents.take_while(|&at| at >= self.root).collect();
        chain.reverse();
        chain
    }

    /// Whether the real loader succeeds with nothing else loaded beforehand.
    pub fn loads(&self) -> bool {
        self.failures.is_empty() && self.assumed.is_empty()
    }

    fn fail(&mut self, object: usize, fault: Fault) {
        self.failures.push(Failure { object, fault });
    }
}

/// These bound the model's work on a hostile graph, far above what real environments take.
const MOST_OBJECTS: usize = 2048;
const MOST_STEPS: usize = 20_000_000;

pub struct Loader<'a> {
    target: &'a Target,
    files: &'a dyn Files,
    bindings: bind::Cache,
    /// Directories searched and objects compared so far.
    steps: Cell<usize>,
}

impl<'a> Loader<'a> {
    pub fn new(target: &'a Target, files: &'a dyn Files) -> Loader<'a> {
        Loader { target, files, bindings: Default::default(), steps: Cell::new(0) }
    }

    /// Starts a program: an executable of the input, or the interpreter.
    pub fn start(&mut self, program: Rc<Object>) -> Process {
        let mut process = Process::default();
        self.add_root(&mut process, program.clone(), None);
        if program.elf().is_some_and(|elf| elf.interpreter.is_none()) {
            self.check_mapping(&mut process);
            return process;
        }
        let configured = self.target.runtime().map_or(&[][..], |runtime| &runtime.preload);
        for name in self.target.preload.iter().chain(configured) {
            // One that cannot be preloaded is skipped, with a warning at most.
            if let Ok(found) = self.search(&process, 0, name) {
                self.add(&mut process, search::Found { via: Via::Preload, ..found }, name, Some(0));
            }
        }
        if self.target.libc == Libc::Musl {
            self.need(&mut process, 0, "libc.so", true);
        }
        self.finish(&mut process);
        process
    }

    /// `dlopen(path, RTLD_NOW)`, as `import` and `ctypes` call it.
    pub fn dlopen(&mut self, interpreter: &Process, library: Rc<Object>) -> Process {
        let (loaded, names) = (interpreter.loaded.clone(), interpreter.names.clone());
        let mut process = Process { root: loaded.len(), loaded, names, ..Process::default() };
        if let Some(refusal) = self.refusal(&process, &library) {
            let (name, file) = (text::file_name(&library.path).to_owned(), library.clone());
            process.fail(process.root, Fault::Refused { name, file, refusal });
        }
        self.add_root(&mut process, library, Some(0));
        self.finish(&mut process);
        process
    }

    fn add_root(&self, process: &mut Process, object: Rc<Object>, parent: Option<usize>) {
        let (name, origin) = (object.path.as_str().into(), text::parent(&object.path).into());
        self.push(process, Loaded { object, name, origin, parent, via: Via::Root });
    }

    fn finish(&mut self, process: &mut Process) {
        let mut next = process.root;
        while let Some(object) = process.loaded.get(next).map(|loaded| loaded.object.clone()) {
            for name in object.needed() {
                self.need(process, next, name, true);
            }
            for name in object.elf().iter().flat_map(|elf| &elf.dynamic.auxiliary) {
                self.need(process, next, name, false);
            }
            next += 1;
        }
        if self.is_exhausted(process) {
            process.failures = vec![Failure { object: process.root, fault: Fault::OverLimit }];
            return;
        }
        self.check_versions(process);
        self.bind(process);
        self.check_mapping(process);
    }

    fn is_exhausted(&self, process: &Process) -> bool {
        process.loaded.len() > MOST_OBJECTS || self.steps.get() > MOST_STEPS
    }

    fn need(&self, process: &mut Process, requester: usize, name: &str, required: bool) {
        if process.find(name).is_some() || self.is_exhausted(process) {
            return;
        }
        self.steps.update(|steps| steps + process.loaded.len());
        let found = self.search(process, requester, name).or_else(|fault| {
            let may_be_loaded = required && matches!(fault, Fault::MissingLibrary { .. });
            let object = may_be_loaded.then(|| self.files.loaded_earlier(process, requester, name));
            let object = object.flatten().ok_or(fault)?;
            Ok(search::Found {
                origin: text::parent(&object.path).into(),
                object,
                via: Via::Assumed,
            })
        });
        match found {
            Ok(found) => self.add(process, found, name, Some(requester)),
            Err(fault) if required => process.fail(requester, fault),
            Err(_) => {}
        }
    }

    fn add(&self, process: &mut Process, found: search::Found, name: &str, parent: Option<usize>) {
        let search::Found { object, origin, via } = found;
        // The same file under another name is not loaded again.
        let known = process.loaded.iter().position(|loaded| loaded.object.id == object.id);
        let name: Rc<str> = name.into();
        let index = known.unwrap_or_else(|| {
            self.push(process, Loaded { object, name: name.clone(), origin, parent, via })
        });
        if let (Via::Assumed, Some(requester)) = (via, parent) {
            process.assumed.push(Assumption { requester, name: name.clone(), copy: index });
        }
        // What a name with `$ORIGIN` means depends on who needs it.
        if !name.contains('$') {
            process.names.insert(name, index);
        }
    }

    fn push(&self, process: &mut Process, loaded: Loaded) -> usize {
        let index = process.loaded.len();
        // musl ignores sonames.
        for soname in loaded
            .object
            .sonames()
            .filter(|soname| self.target.libc == Libc::Glibc && !soname.contains('$'))
        {
            process.names.entry(soname.into()).or_insert(index);
        }
        process.loaded.push(loaded);
        index
    }
}
