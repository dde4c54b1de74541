//! What every loader model gives: the objects of a process, and the faults met on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::binary::{Exporters, VersionNeed};
use crate::loader::Object;
use crate::platform::Libc;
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
    pub object: Arc<Object>,
    /// The name that it was first needed by.
    pub name: Arc<str>,
    /// The directory it was opened in, links not followed: its `$ORIGIN`.
    pub origin: Arc<str>,
    /// The object that first needed it.
    pub parent: Option<usize>,
    pub via: Via,
}

pub(super) type Search = Result<Found, Fault>;

/// What a search ended at.
pub(super) struct Found {
    pub object: Arc<Object>,
    pub origin: Arc<str>,
    pub via: Via,
}

impl Found {
    /// For a file whose origin is the directory that it really lies in.
    pub fn new(object: Arc<Object>, via: Via) -> Found {
        Found { origin: text::parent(&object.path).into(), object, via }
    }
}

/// Why a file that a search ended at cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    OtherBuild(OtherBuild),
    /// It is no library in the system's format.
    OtherFormat,
    Executable,
    NoOpen,
}

#[derive(Clone)]
pub enum Fault {
    /// `skipped` is a file of that name that the search passed over.
    MissingLibrary {
        name: String,
        skipped: Option<(Arc<Object>, OtherBuild)>,
    },
    Refused {
        name: String,
        file: Arc<Object>,
        refusal: Refusal,
    },
    /// `provider` is `None` if the library that the need names is not loaded at all.
    MissingVersion {
        need: VersionNeed,
        provider: Option<usize>,
    },
    Linux(LinuxFault),
    /// The model gave up; nothing else is known of this load.
    OverLimit,
}

/// What makes glibc or musl refuse a file, apart from its libraries and symbols.
#[derive(Clone, Copy)]
pub enum LinuxFault {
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
    UnknownRelocation,
    /// A header or a table is not as glibc demands.
    Malformed {
        cause: &'static str,
    },
    IsaLevel {
        level: u8,
    },
    StaticTls,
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
    pub name: Arc<str>,
    pub copy: usize,
}

/// The objects of one process, in load order, which is also the order of symbol lookup.
#[derive(Clone, Default)]
pub struct Process {
    pub loaded: Vec<Loaded>,
    /// The first object of the latest load; those before it were there already.
    pub root: usize,
    /// Of the latest load, as are all that follow.
    pub failures: Vec<Failure>,
    /// The names that were needed, but for which no library could be loaded.
    pub absent: BTreeSet<String>,
    /// For each object, the positions of its imports that nothing defines.
    pub undefined: BTreeMap<usize, Vec<usize>>,
    /// The needs that were met only by [`Via::Assumed`].
    pub assumed: Vec<Assumption>,
    /// The objects that need room in the static TLS block.
    pub static_tls: Vec<usize>,
    pub(super) names: FxHashMap<Arc<str>, usize>,
    /// Over `loaded`, so it starts anew when that grows.
    pub(super) exporters: Arc<Exporters>,
}

impl Process {
    /// In the order of lookup, `also` and the objects that may define a name with this hash.
    pub fn may_define(
        &self,
        hash: u32,
        also: Option<usize>,
    ) -> impl Iterator<Item = (usize, &Loaded)> {
        let files = self.loaded.iter().map(|loaded| loaded.object.content().symbols());
        self.exporters.candidates(files, hash, also).map(|at| (at, &self.loaded[at]))
    }

    /// The loaded object that answers to a library name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name).copied()
    }

    /// Whether the interpreter opened the root. Otherwise the kernel started it.
    pub fn is_dlopen(&self) -> bool {
        self.root > 0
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
        self.failures.is_empty() && self.undefined.is_empty() && self.assumed.is_empty()
    }

    /// The interpreter's process, before it opens another library.
    pub(super) fn continuing(interpreter: &Process) -> Process {
        let (loaded, names) = (interpreter.loaded.clone(), interpreter.names.clone());
        Process { root: loaded.len(), loaded, names, ..Process::default() }
    }

    pub(super) fn add_root(&mut self, object: Arc<Object>) {
        let (name, parent) = (object.path.clone(), self.is_dlopen().then_some(0));
        self.push(Found::new(object, Via::Root), &name, parent);
    }

    /// Gives its position. The same file under another name is not loaded again.
    pub(super) fn add(&mut self, found: Found, name: &str, requester: usize) -> usize {
        let known = self.loaded.iter().position(|loaded| loaded.object.id == found.object.id);
        known.unwrap_or_else(|| self.push(found, name, Some(requester)))
    }

    fn push(&mut self, found: Found, name: &str, parent: Option<usize>) -> usize {
        let Found { object, origin, via } = found;
        self.loaded.push(Loaded { object, name: name.into(), origin, parent, via });
        self.exporters = Arc::default();
        self.loaded.len() - 1
    }

    pub(super) fn assume(&mut self, requester: usize, name: &str, copy: usize) {
        self.assumed.push(Assumption { requester, name: name.into(), copy });
    }

    /// What was seen of an unfinished load would mislead.
    pub(super) fn give_up(&mut self) {
        self.failures = vec![Failure { object: self.root, fault: Fault::OverLimit }];
        self.absent.clear();
        self.undefined.clear();
    }

    pub(super) fn fail(&mut self, object: usize, fault: Fault) {
        if let Fault::MissingLibrary { name, .. } | Fault::Refused { name, .. } = &fault {
            self.absent.insert(name.clone());
        }
        self.failures.push(Failure { object, fault });
    }
}

/// How a file was built for another system than the target.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum OtherBuild {
    Arch(String),
    SoftFloat,
    OsAbi,
    Libc(Libc),
}
