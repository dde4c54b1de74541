//! Resolves imports as a loader resolves symbols: each import must lead to a module, and each name
//! that is taken from one must be bound there. Only what is certain to fail is a failure.

mod finder;
mod names;
mod needs;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use finder::Finder;
use run::Run;
use rustc_hash::FxHashMap;

use super::modules::lineage;
use super::summary::Need;
use super::{Obstacle, Setups, Summary};

/// The files that Python imports from.
pub trait Files: Sync {
    /// `None` if it is there and cannot be listed.
    fn list(&self, directory: &str) -> Option<Vec<Listed>>;
    /// Of source, bytecode or an extension. It is asked for often.
    fn summary(&self, path: &str) -> Arc<Summary>;
    /// Whether an import hook serves this top-level module.
    fn is_hooked(&self, module: &str) -> bool;
    /// Whether the module was installed, and its file is gone.
    fn is_lost(&self, module: &str) -> bool;

    /// Whether a source file was installed with text, and has none now.
    fn was_emptied(&self, path: &str) -> bool;
    /// Whether a package that is not among the files may supply the module. `is_shared` is for
    /// one at the top or in a namespace package, where any package may put its own.
    fn may_be_elsewhere(&self, module: &str, is_shared: bool) -> bool;
    /// Whether a package of this name may be installed, when a module under `top` asks for it.
    fn may_have_package(&self, name: &str, top: &str) -> bool;
}

pub struct Listed {
    pub name: String,
    /// With links followed.
    pub path: String,
    pub is_directory: bool,
}

/// Where an import starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// `import module`, and then perhaps the use of a name in it.
    Module { module: String, name: Option<String> },
    /// The path of a program.
    Program(String),
}

impl Start {
    pub fn module(&self) -> &str {
        match self {
            Start::Module { module, .. } => module,
            Start::Program(path) => path,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// `is_shared` is as for [`Files::may_be_elsewhere`].
    NoModule {
        module: String,
        is_shared: bool,
    },
    /// A relative import has more dots than there are packages above it.
    AboveTop,
    /// A module or a name of the standard library that only these setups have.
    NotStandard {
        name: String,
        is_module: bool,
        only_on: Setups,
    },
    NoName {
        module: String,
        name: String,
        file: Option<String>,
        cause: Unbound,
    },
    /// The module's file is named as an extension, and is none.
    NoExtension {
        hides: Option<String>,
    },
    BadSyntax {
        reason: String,
    },
    Unmet(Need),
    /// A `raise`, a failing `assert` or `sys.exit`, with no other fault before it.
    Raises,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unbound {
    Never,
    /// The module binds no name at all.
    Empty,
    /// Only on other setups, or in a `try` that failed before it.
    NotHere,
    /// Only later: the module is still being imported.
    Circular,
    /// The module's file hides this one.
    Hidden(String),
}

/// A statement on the way to a fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub path: String,
    /// 0 in a file that is not source.
    pub line: u32,
}

#[derive(Debug)]
pub struct Failure {
    /// The position of the import among those that were asked for.
    pub start: usize,
    pub on: Setups,
    pub fault: Fault,
    /// The statement at fault comes last. Empty if the import that was asked for is itself at fault.
    pub chain: Vec<Link>,
}

#[derive(Default)]
pub struct Resolved {
    pub failures: Vec<Failure>,
    /// The files that an import runs and that nothing is known of.
    pub unfollowed: BTreeMap<String, Obstacle>,
    modules: FxHashMap<String, Reached>,
}

#[derive(Default)]
struct Reached {
    file: Option<String>,
    is_found: bool,
    /// The modules that it cannot do without, whether or not they were found.
    needs: BTreeSet<String>,
}

impl Resolved {
    /// The modules that these imports cannot do without on some setup, as far as the imports got.
    pub fn needed_by<'a>(&'a self, modules: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let (mut ahead, mut needed) = (Vec::from_iter(modules), BTreeSet::new());
        while let Some(module) = ahead.pop() {
            for name in lineage(module).filter(|name| needed.insert(*name)) {
                ahead.extend(self.needs_of(name));
            }
        }
        needed
    }

    /// Those that a module imports itself.
    pub fn needs_of(&self, module: &str) -> impl Iterator<Item = &str> {
        self.modules.get(module).into_iter().flat_map(|it| &it.needs).map(String::as_str)
    }

    /// Whether a file or a directory holds it.
    pub fn was_found(&self, module: &str) -> bool {
        self.modules.get(module).is_some_and(|reached| reached.is_found)
    }

    /// `None` for a module that is missing, standard, unknown or a namespace package.
    pub fn file_of(&self, module: &str) -> Option<&str> {
        self.modules.get(module)?.file.as_deref()
    }
}

/// Takes each import as far as its first fault, on each setup. `roots` is `sys.path`, without the
/// standard library.
pub fn resolve(files: &dyn Files, roots: &[String], starts: &[Start], setups: Setups) -> Resolved {
    let finder = Finder::new(files, roots);
    finder.read_ahead(starts.iter().map(Start::module), setups);
    let (mut resolved, mut failures) = (Resolved::default(), BTreeMap::new());
    let (mut left, mut work) = (setups, 0);
    while !left.is_empty() {
        let mut run = Run::new(&finder, left, work);
        let found: Vec<_> = starts.iter().map(|start| run.start(start)).collect();
        for (start, failure) in found.into_iter().enumerate() {
            let Some((fault, chain)) = failure else { continue };
            let key = (start, fault, chain.last().cloned());
            let (on, _) = failures.entry(key).or_insert((Setups::NONE, chain));
            *on = *on | run.alike.get();
        }
        (left, work) = (left & !run.alike.get(), run.work.get());
        run.finish(&mut resolved);
    }
    for ((start, fault, _), (on, chain)) in failures {
        resolved.failures.push(Failure { start, on, fault, chain });
    }
    resolved
}
