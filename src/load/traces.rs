//! The libraries that a package's Python code opens when it is imported.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use super::filesystem::Filesystem;
use super::{LoadedFile, Root, host, importer};
use crate::install::{Installation, ModuleName, PackageId};
use crate::loader::{Files, Model, Object, Process};
use crate::python::{LoadTime, Need, Opened, Trace};

/// What importing each judged package does on one target.
#[derive(Default)]
pub struct Traces {
    traces: BTreeMap<PackageId, Trace>,
}

impl Traces {
    /// `system_names` is shared by the packages of one target, and filled when first wanted.
    pub fn follow(
        filesystem: &Filesystem<'_>,
        interpreter: &Process,
        package: PackageId,
        system_names: &OnceLock<BTreeSet<String>>,
    ) -> Traces {
        let code = &filesystem.installation.package(package).code;
        if !code.may_open_libraries() {
            return Traces::default();
        }
        let mut loader = filesystem.model();
        let host = host::TargetHost {
            filesystem,
            loader: RefCell::new(&mut *loader),
            interpreter,
            package,
            system_names,
            verdicts: RefCell::default(),
        };
        Traces { traces: [(package, code.trace(&host))].into() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (PackageId, &Trace)> {
        self.traces.iter().map(|(&package, trace)| (package, trace))
    }

    pub fn extend(&mut self, other: Traces) {
        self.traces.extend(other.traces);
    }

    /// Whether the import of a package opens this file, and fails if it does not load.
    pub fn depends_on(&self, package: PackageId, path: &str) -> bool {
        let Some(trace) = self.traces.get(&package) else { return false };
        let is_needed = |need: &Need| need.found.as_deref() == Some(path) && !need.in_submodules;
        let is_opened = |one: &Opened| one.path == path && one.is_sure();
        trace.needs.iter().any(is_needed) || trace.opened.iter().any(is_opened)
    }

    pub fn of(&self, package: PackageId) -> Option<&Trace> {
        self.traces.get(&package)
    }

    /// The first call that opens a library.
    pub fn opening(&self, package: PackageId, path: &str) -> Option<&Opened> {
        self.of(package)?.opened.iter().find(|opened| opened.path == path)
    }

    /// When the import of its package loads a root. `None` for a library that it is not seen to
    /// open, which other code may load at any time.
    pub fn time_of(&self, installation: &Installation, root: &Root) -> Option<LoadTime> {
        let (id, trace) = (root.file?, self.of(root.package()?)?);
        let file = installation.file(id);
        match (self.opening(id.package, &file.path), file.extension()) {
            (Some(opened), _) => Some(opened.time()),
            (None, Some(module)) => {
                Some(trace.time_of_module(&installation.name_in_source(&module)))
            }
            (None, None) => None,
        }
    }

    /// Has a loader search where it does when a root is loaded.
    pub fn direct_search(&self, loader: &mut dyn Model, installation: &Installation, root: &Root) {
        let Some((id, trace)) = root.file.and_then(|id| Some((id, self.of(id.package)?))) else {
            return;
        };
        let opened = self.opening(id.package, &installation.file(id).path);
        // Code that catches a failure may try again with other flags.
        let flags = opened.filter(|opened| opened.is_sure()).and_then(|opened| opened.flags);
        let added = match self.time_of(installation, root) {
            Some(time) => trace.dll_directories_at(time),
            None => trace.dll_directories.iter().map(|it| it.path.as_str()).collect(),
        };
        loader.direct_search(flags.unwrap_or_default(), &added);
    }

    /// The libraries that the import of a package opens, in order.
    pub fn opened_paths(&self, package: PackageId) -> Vec<&str> {
        let opened = self.traces.get(&package).into_iter().flat_map(|trace| &trace.opened);
        opened.map(|one| one.path.as_str()).collect()
    }

    /// Whether the import tries this file, and goes on without it.
    pub fn does_without(&self, package: PackageId, path: &str) -> bool {
        self.traces.get(&package).is_some_and(|trace| trace.dispensable.contains(path))
    }

    /// The libraries that are certainly open by the time that a file's root is loaded.
    fn opened_before(&self, file: LoadedFile<'_>) -> Vec<&Opened> {
        let Some(trace) = file.root.package().and_then(|package| self.traces.get(&package)) else {
            return Vec::new();
        };
        let installation = file.load.installation;
        match file.root.file.and_then(|id| ModuleName::of(installation.file(id))) {
            Some(module) if file.root.import.is_some() => {
                trace.opened_before_module(&installation.name_in_source(&module))
            }
            _ => trace.opened_before_library(&file.loaded(file.process.root).path),
        }
    }

    /// Whether the import has opened a library of this soname before the file needs it.
    pub fn has_preloaded(&self, file: LoadedFile<'_>, soname: &str) -> bool {
        let opened = self.opened_before(file).into_iter();
        let mut objects = opened.filter_map(|one| file.load.filesystem.open(&one.path));
        objects.any(|object| importer(file.load.target).serves_once_opened(&object, soname))
    }

    /// What the import has certainly put into the global scope before a file's root is loaded.
    fn global_before(&self, file: LoadedFile<'_>) -> Vec<Arc<Object>> {
        let libraries = self.opened_before(file).into_iter().filter(|one| one.is_global);
        let mut global: Vec<_> =
            libraries.filter_map(|one| file.load.filesystem.open(&one.path)).collect();
        let trace = file.root.package().and_then(|package| self.traces.get(&package));
        let modules = match (trace, &file.root.import) {
            (Some(trace), Some(module)) => trace.global_before_module(module),
            _ => Vec::new(),
        };
        if global.is_empty() && modules.is_empty() {
            return global;
        }
        // The flag holds for all that such a file needs as well.
        let opened: Vec<usize> = global.iter().map(|object| object.id).collect();
        for loaded in &file.load.roots {
            let objects = &loaded.process.loaded[loaded.process.root..];
            if objects.first().is_some_and(|first| opened.contains(&first.object.id))
                || loaded.root.import.as_deref().is_some_and(|name| modules.contains(&name))
            {
                global.extend(objects.iter().map(|one| one.object.clone()));
            }
        }
        global
    }

    /// Those of a file's undefined imports that nothing opened with `RTLD_GLOBAL` defines.
    pub fn still_undefined(&self, file: LoadedFile<'_>, imports: &[usize]) -> Vec<usize> {
        let global = self.global_before(file);
        let is_defined = |position: usize| {
            let import = file.content().symbols().map(|symbols| symbols.import(position));
            import
                .is_some_and(|import| global.iter().any(|object| file.load.binds(&import, object)))
        };
        imports.iter().copied().filter(|&position| !is_defined(position)).collect()
    }
}
