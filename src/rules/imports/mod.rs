//! The libraries that a package's Python code opens when it is imported.

mod host;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::OnceLock;

use super::filesystem::Filesystem;
use super::loaded_file::LoadedFile;
use super::{Run, evidence};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject};
use crate::install::{Kind, ModuleName, PackageId};
use crate::loader::{self, Files, Object, Process};
use crate::python::{Need, Obstacle, Opened, Trace};
use crate::system::ecosystem::system_packages;
use crate::system::target::Role;
use crate::text;
use crate::text::is_dll_name;

/// What importing each judged package does on one target.
#[derive(Default)]
pub(super) struct Imports {
    traces: BTreeMap<PackageId, Trace>,
}

impl Imports {
    /// `system_names` is shared by the packages of one run, and filled when first wanted.
    pub fn follow(
        filesystem: &Filesystem<'_>,
        interpreter: &Process,
        package: PackageId,
        system_names: &OnceLock<BTreeSet<String>>,
    ) -> Imports {
        let code = &filesystem.installation.package(package).code;
        if !code.may_open_libraries() {
            return Imports::default();
        }
        let mut loader = loader::model(filesystem.target, filesystem);
        let host = host::TargetHost {
            filesystem,
            loader: RefCell::new(&mut *loader),
            interpreter,
            package,
            system_names,
            verdicts: RefCell::default(),
        };
        Imports { traces: [(package, code.trace(&host))].into() }
    }

    pub fn extend(&mut self, other: Imports) {
        self.traces.extend(other.traces);
    }

    /// Whether the import of a package opens this file, and fails if it does not load.
    pub fn depends_on(&self, package: PackageId, path: &str) -> bool {
        let Some(trace) = self.traces.get(&package) else { return false };
        let is_needed = |need: &Need| need.found.as_deref() == Some(path) && !need.in_submodules;
        let is_opened = |one: &Opened| one.path == path && one.is_certain && !one.is_optional;
        trace.needs.iter().any(is_needed) || trace.opened.iter().any(is_opened)
    }

    /// What the import of a package gives to `os.add_dll_directory`.
    pub fn dll_directories(&self, package: PackageId) -> &[String] {
        self.traces.get(&package).map_or(&[], |trace| &trace.dll_directories)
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
        let installation = file.run.installation;
        let extension = file.root.file.filter(|_| file.root.import.is_some());
        match extension.and_then(|id| ModuleName::of(installation.file(id))) {
            Some(module) => trace.opened_before_module(&installation.name_in_source(&module)),
            None => trace.opened_before_library(&file.loaded(file.process.root).path),
        }
    }

    /// Whether the import has opened a library of this soname before the file needs it.
    pub fn has_preloaded(&self, file: LoadedFile<'_>, soname: &str) -> bool {
        let opened = self.opened_before(file).into_iter();
        let mut objects = opened.filter_map(|one| file.run.filesystem.open(&one.path));
        if file.run.target.windows().is_some() {
            return objects.any(|one| text::file_name(&one.path).eq_ignore_ascii_case(soname));
        }
        // musl does not take a library opened by its path for one needed by name.
        file.run.target.reuses_loaded()
            && objects.any(|object| object.content().soname() == Some(soname))
    }

    /// What the import has certainly put into the global scope before a file's root is loaded.
    fn global_before(&self, file: LoadedFile<'_>) -> Vec<Arc<Object>> {
        let libraries = self.opened_before(file).into_iter().filter(|one| one.is_global);
        let mut global: Vec<_> =
            libraries.filter_map(|one| file.run.filesystem.open(&one.path)).collect();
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
        for loaded in &file.run.roots {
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
            import.is_some_and(|import| global.iter().any(|object| file.run.binds(&import, object)))
        };
        imports.iter().copied().filter(|&position| !is_defined(position)).collect()
    }
}

/// The libraries that are not there at all, and the source that was not followed. A library that is
/// there and fails has a root of its own.
pub fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (&package, trace) in &run.imports.traces {
        let absent = trace.needs.iter().filter(|need| need.found.is_none());
        for need in absent {
            found.extend(match trace.dll_directories.contains(&need.name) {
                true => Some(missing_directory(run, package, need)),
                false => missing(run, package, need),
            });
        }
        found.extend(unfollowed(package, trace));
    }
    found
}

/// This holds on any system.
pub(super) fn unfollowed(package: PackageId, trace: &Trace) -> impl Iterator<Item = Diagnostic> {
    trace.unfollowed.iter().map(move |(file, obstacle)| {
        let problem = match obstacle {
            Obstacle::Unreadable => Problem::SourceUnreadable,
            Obstacle::Unparsed => Problem::SourceUnparsed,
            Obstacle::OverLimit => Problem::SourceOverLimit,
        };
        Diagnostic::new(problem).of_package(package).in_file(file)
    })
}

fn missing_directory(run: &Run<'_>, package: PackageId, need: &Need) -> Diagnostic {
    let name = run.name_of_path(&text::join("", &need.name));
    let exposure = if need.in_submodules { Exposure::Standalone } else { Exposure::Imported };
    let problem = Problem::AddedDirectoryMissing { place: need.place() };
    of_need(problem, package, need).about(Subject::Item(name)).exposed(exposure)
}

fn of_need(problem: Problem, package: PackageId, need: &Need) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(problem).of_package(package).in_file(&need.file);
    diagnostic.add_imports(&need.imports);
    diagnostic
}

fn missing(run: &Run<'_>, package: PackageId, need: &Need) -> Option<Diagnostic> {
    let installation = run.installation;
    let name = need.name.rsplit(['/', '\\']).next().unwrap_or_default();
    // A module for another system fails here, and nobody imports it here.
    let is_for_target = match run.target.windows() {
        Some(_) => is_dll_name(name),
        None => text::is_library_name(name),
    };
    if !is_for_target {
        return None;
    }
    let is_known = system_packages::is_known(name);
    let place = need.place();
    let is_own = installation.holds(&need.name);
    let is_tag = matches!(run.target.role, Role::Floor | Role::Newest);
    let (problem, doubt) = match evidence::declared(run, name) {
        _ if is_own => (Problem::OpenedFileMissing { place }, None),
        Some(doubt) => (Problem::OpenedLibraryMissing { place }, Some(doubt)),
        None if is_tag && installation.kind == Kind::Wheel => {
            (Problem::OpensSystemLibrary { place }, None)
        }
        None => {
            let doubt = (!run.target.knows_its_libraries()).then_some(Doubt::NotAlwaysInstalled);
            (Problem::OpenedLibraryMissing { place }, doubt)
        }
    };
    let exposure = match need.in_submodules {
        false => Exposure::Imported,
        true if is_known || is_own || need.imports.len() > 1 => Exposure::Standalone,
        true => Exposure::Spare,
    };
    Some(
        of_need(problem, package, need)
            .about(Subject::library(name))
            .exposed(exposure)
            .doubted(doubt),
    )
}
