//! Roots: the files that Python or the user opens, from which everything else is judged.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Filesystem, LoadedRoot, fitness};
use crate::install::{FileId, Installation, Kind, ModuleName, NativeFile, Place};
use crate::loader::{Loader, Process};
use crate::system::target::Target;
use crate::text;

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RootKind {
    Extension,
    /// A program in the environment's `bin`.
    Script,
    /// A file that was itself the input.
    Given,
    Executable,
    /// For ctypes, or a plugin.
    Library,
}

impl RootKind {
    pub fn name(self) -> &'static str {
        match self {
            RootKind::Extension => "extension",
            RootKind::Script => "script",
            RootKind::Given => "file",
            RootKind::Executable => "executable",
            RootKind::Library => "library",
        }
    }

    pub fn is_essential(self) -> bool {
        self <= RootKind::Given
    }
}

pub struct Root {
    /// `None` for the interpreter.
    pub file: Option<FileId>,
    pub kind: RootKind,
    /// The dotted name of an extension.
    pub import: Option<String>,
}

impl Root {
    pub(super) fn interpreter() -> Root {
        Root { file: None, kind: RootKind::Script, import: None }
    }

    pub fn package(&self) -> Option<usize> {
        self.file.map(|id| id.package)
    }

    fn new(installation: &Installation, id: FileId) -> Root {
        let file = installation.file(id);
        let import = file.extension().map(|module| installation.import_name(&module));
        let kind = match file.elf().is_some_and(|elf| elf.is_executable()) {
            false if import.is_some() => RootKind::Extension,
            _ if installation.kind == Kind::File => RootKind::Given,
            true if file.place == Place::Script => RootKind::Script,
            true => RootKind::Executable,
            false => RootKind::Library,
        };
        Root { file: Some(id), kind, import }
    }
}

/// Loads extensions, programs and the libraries that nothing names; then whatever none of those
/// reached, so that no file goes unchecked.
pub(super) fn load_all(
    filesystem: &Filesystem<'_>,
    loader: &mut Loader<'_>,
    interpreter: &Process,
    only: Option<&BTreeSet<&str>>,
) -> Vec<LoadedRoot> {
    let installation = filesystem.installation;
    let mut roots = Vec::new();
    for &package in &installation.judged {
        let files = installation
            .files_of(package)
            .filter(|(_, file)| only.is_none_or(|only| only.contains(&*file.name)));
        let files: Vec<_> =
            files.filter(|&(id, _)| is_ever_loaded(installation, filesystem.target, id)).collect();
        let needs =
            files.iter().flat_map(|(_, file)| file.elf()).flat_map(|elf| &elf.dynamic.needed);
        let needed: FxHashSet<&str> = needs.map(|name| text::file_name(name)).collect();
        let is_needed = |file: &NativeFile| {
            let soname = file.elf().and_then(|elf| elf.dynamic.soname.as_deref());
            needed.contains(text::file_name(&file.path))
                || soname.is_some_and(|soname| needed.contains(soname))
        };
        let mut candidates: Vec<_> = files
            .iter()
            .map(|&(id, file)| (id, Root::new(installation, id), is_needed(file)))
            .collect();
        candidates.sort_by_key(|(_, root, is_needed)| (root.kind, *is_needed));
        let mut reached = FxHashSet::default();
        for (id, mut root, _) in candidates {
            let object = filesystem.file(id);
            if root.kind == RootKind::Library && only.is_none() && reached.contains(&object.id) {
                continue;
            }
            let process = match object.elf().is_some_and(|elf| elf.is_executable()) {
                true => loader.start(object),
                false => loader.dlopen(interpreter, object),
            };
            reached.extend(process.loaded.iter().map(|loaded| loaded.object.id));
            if root.kind == RootKind::Library {
                promote(installation, id, &mut root, &process);
            }
            roots.push(LoadedRoot { root, process });
        }
    }
    roots
}

/// `import` looks the hook up with `dlsym`, so a dependency may supply it.
fn promote(installation: &Installation, id: FileId, root: &mut Root, process: &Process) {
    let Some(module) = ModuleName::of(installation.file(id)) else { return };
    let mut closure =
        process.loaded[process.root..].iter().filter_map(|loaded| loaded.object.elf());
    if closure.any(|elf| module.has_hook_in(&elf.symbols)) {
        (root.kind, root.import) = (RootKind::Extension, Some(installation.import_name(&module)));
    }
}

/// Files for another system, and extensions for another Python, have findings of their own.
fn is_ever_loaded(installation: &Installation, target: &Target, id: FileId) -> bool {
    let file = installation.file(id);
    let is_found = |module: ModuleName<'_>| {
        let mut admitted = installation.pythons.admitted.iter();
        installation.kind != Kind::Environment
            || admitted.len() != 1
            || admitted.any(|&python| module.suffix.is_found_by(python, target.arch, target.libc))
    };
    fitness::may_load(installation, target, id) && file.extension().is_none_or(is_found)
}
