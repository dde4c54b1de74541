//! Roots: the files that Python or the user opens, from which everything else is judged.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::filesystem::Filesystem;
use super::traces::Traces;
use super::{Exposure, Usable, importer};
use crate::input::largest_first;
use crate::install::{FileId, Installation, Kind, ModuleName, NativeFile, PackageId, Place};
use crate::loader::{self, Process, Via};
use crate::system::target::Target;
use crate::text;

/// The most exposed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum RootKind {
    Extension,
    /// A program in the environment's `bin`.
    Script,
    /// A file that was itself the input.
    #[strum(serialize = "file")]
    Given,
    Executable,
    /// For ctypes, or a plugin.
    Library,
}

/// A root with the process that loading it gives.
pub struct LoadedRoot {
    pub root: Root,
    pub process: Process,
}

pub struct Root {
    /// `None` for the interpreter.
    pub file: Option<FileId>,
    pub kind: RootKind,
    /// The dotted name of an extension.
    pub import: Option<String>,
    /// A library that the import opens, or a file of a wheel in which nothing loads.
    pub is_essential: bool,
}

impl Root {
    pub(super) fn interpreter() -> Root {
        Root { file: None, kind: RootKind::Script, import: None, is_essential: false }
    }

    pub fn package(&self) -> Option<PackageId> {
        self.file.map(|id| id.package)
    }

    fn new(installation: &Installation, id: FileId) -> Root {
        let file = installation.file(id);
        let import = file.extension().map(|module| installation.import_name(&module));
        let kind = match file.content.is_program() {
            false if import.is_some() => RootKind::Extension,
            _ if installation.kind == Kind::File => RootKind::Given,
            true if file.place == Place::Script => RootKind::Script,
            true => RootKind::Executable,
            false => RootKind::Library,
        };
        Root { file: Some(id), kind, import, is_essential: false }
    }
}

/// Follows each package's import and loads its roots. Each has a loader of its own, so that they
/// can be worked on side by side.
pub(super) fn load_all(
    filesystem: &Filesystem<'_>,
    interpreter: &Process,
    only: Option<&BTreeSet<&str>>,
) -> (Traces, Vec<LoadedRoot>) {
    let (installation, system_names) = (filesystem.installation, OnceLock::new());
    let size = |package: &&PackageId| {
        let package = installation.package(**package);
        package.files.len() + package.code.files().len()
    };
    let load = |&package: &PackageId| {
        let traces = Traces::follow(filesystem, interpreter, package, &system_names);
        let roots = load_package(filesystem, interpreter, &traces, package, only);
        (traces, roots)
    };
    let (mut traces, mut roots) = (Traces::default(), Vec::new());
    for (its_traces, its_roots) in largest_first(&installation.judged, size, load) {
        traces.extend(its_traces);
        roots.extend(its_roots);
    }
    if installation.kind == Kind::Wheel && only.is_none() {
        expose_if_nothing_loads(&traces, &mut roots);
    }
    (traces, roots)
}

/// Loads extensions, programs and the libraries that nothing names; then whatever none of those
/// reached, so that no file goes unchecked.
fn load_package(
    filesystem: &Filesystem<'_>,
    interpreter: &Process,
    traces: &Traces,
    package: PackageId,
    only: Option<&BTreeSet<&str>>,
) -> Vec<LoadedRoot> {
    let (installation, mut roots) = (filesystem.installation, Vec::new());
    let mut loader = filesystem.model();
    loader.prepare(&traces.opened_paths(package));
    let mut files = ever_loaded(installation, package, filesystem.target);
    files.retain(|(_, file)| only.is_none_or(|only| only.contains(&*file.name)));
    let needs = files.iter().flat_map(|(_, file)| file.content.needed());
    let needed: FxHashSet<&str> = needs.map(|name| text::file_name(name)).collect();
    let is_needed = |file: &NativeFile| {
        needed.contains(text::file_name(&file.path))
            || file.content.soname().is_some_and(|soname| needed.contains(soname))
    };
    let mut candidates: Vec<_> = files
        .iter()
        .map(|&(id, file)| {
            let is_essential = traces.depends_on(package, &file.path);
            (id, Root { is_essential, ..Root::new(installation, id) }, is_needed(file))
        })
        .collect();
    candidates.sort_by_key(|(_, root, is_needed)| {
        // What the import opens comes before the programs that may share it.
        let kind = if root.is_essential { root.kind.min(RootKind::Given) } else { root.kind };
        (kind, *is_needed)
    });
    let mut reached = FxHashSet::default();
    for (id, mut root, _) in candidates {
        let object = filesystem.file(id);
        if root.kind == RootKind::Library && only.is_none() && reached.contains(&object.id) {
            continue;
        }
        traces.direct_search(&mut *loader, installation, &root);
        let process = match object.content().is_program() {
            true => loader.start(object),
            false => loader.dlopen(interpreter, object),
        };
        reached.extend(process.loaded.iter().map(|loaded| loaded.object.id));
        let behavior = loader::of(filesystem.target).behavior();
        if root.kind == RootKind::Library && !behavior.looks_in_one_library {
            promote(installation, id, &mut root, &process);
        }
        if log::log_enabled!(log::Level::Debug) {
            log_reasons(filesystem.target, &root, &process);
        }
        roots.push(LoadedRoot { root, process });
    }
    roots
}

/// Says why each file of a process was loaded.
fn log_reasons(target: &Target, root: &Root, process: &Process) {
    for loaded in &process.loaded[process.root..] {
        let needer = loaded.parent.map_or("", |parent| &process.loaded[parent].object.path);
        let needed = |how: &str| format!("{needer} needs {}, {how}", loaded.name);
        let reason = match loaded.via {
            Via::Root if root.is_essential => "the package's Python code opens it".to_owned(),
            Via::Root => format!("it is a root of the kind `{}`", <&str>::from(root.kind)),
            Via::Preload => "the system preloads it".to_owned(),
            Via::SearchPath => needed("which its search path leads to"),
            Via::LibraryPath => needed("which LD_LIBRARY_PATH leads to"),
            Via::System => needed("which the system has"),
            Via::Assumed => needed("which no search finds, but which may be loaded already"),
        };
        log::debug!("{}: loaded {} because {reason}", target.label, loaded.object.path);
    }
}

/// Whichever of its files the wheel was made for, that one fails.
fn expose_if_nothing_loads(traces: &Traces, roots: &mut [LoadedRoot]) {
    let fails = |LoadedRoot { root, process }: &LoadedRoot| {
        let path = &process.loaded[process.root].object.path;
        root.kind != RootKind::Extension
            && !process.failures.is_empty()
            && !traces.does_without(PackageId::INPUT, path)
    };
    if roots.iter().all(fails) {
        roots.iter_mut().for_each(|loaded| loaded.root.is_essential = true);
    }
}

/// `import` looks the hook up with `dlsym`, so a dependency may supply it.
fn promote(installation: &Installation, id: FileId, root: &mut Root, process: &Process) {
    let Some(module) = ModuleName::of(installation.file(id)) else { return };
    let mut closure = process.loaded[process.root..]
        .iter()
        .filter_map(|loaded| loaded.object.content().symbols());
    if closure.any(|symbols| module.has_hook_in(symbols)) {
        (root.kind, root.import) = (RootKind::Extension, Some(installation.import_name(&module)));
    }
}

/// Files for another system, and extensions for another Python, have diagnostics of their own.
fn ever_loaded<'a>(
    installation: &'a Installation,
    package: PackageId,
    target: &Target,
) -> Vec<(FileId, &'a NativeFile)> {
    let (loader, importer) = (loader::of(target), importer(target));
    let usable = Usable::of(installation, package, |content| loader.fits(content));
    let exposure = |file| importer.exposure_of_other_build(&usable, installation.kind, file);
    let may_load = |file: &'a NativeFile| {
        loader.fits(&file.content)
            || (importer.loads_other_build(&file.content) && exposure(file) == Exposure::Imported)
    };
    let is_found =
        |module: ModuleName<'_>| match (installation.kind, &installation.pythons.admitted[..]) {
            (Kind::Environment, &[python]) => {
                installation.pythons.finds(python, module.suffix, &target.os())
            }
            _ => true,
        };
    installation
        .files_of(package)
        .filter(|(_, file)| may_load(file) && file.extension().is_none_or(is_found))
        .collect()
}
