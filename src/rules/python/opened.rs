//! The libraries that a package's Python code opens when it is imported.

use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject};
use crate::install::{Kind, PackageId};
use crate::load::Load;
use crate::python::{Need, Obstacle};
use crate::rules::evidence;
use crate::system::ecosystem::system_packages;
use crate::system::linux::Linux;
use crate::system::target::Role;
use crate::text;

/// The libraries that are not there at all, and the source that was not followed. A library that is
/// there and fails has a root of its own.
pub fn check(load: &Load<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (package, trace) in load.traces.iter() {
        let absent = trace.needs.iter().filter(|need| need.found.is_none());
        for need in absent {
            found.extend(match trace.dll_directories.iter().any(|it| it.given == need.name) {
                true => Some(missing_directory(load, package, need)),
                false => missing(load, package, need),
            });
        }
        for (file, &obstacle) in &trace.unfollowed {
            found.push(not_followed(obstacle, file).of_package(package));
        }
    }
    found
}

/// This holds on any system.
pub(super) fn not_followed(obstacle: Obstacle, file: &str) -> Diagnostic {
    let problem = match obstacle {
        Obstacle::Unreadable => Problem::SourceUnreadable,
        Obstacle::Unparsed => Problem::SourceUnparsed,
        Obstacle::OverLimit => Problem::SourceOverLimit,
    };
    Diagnostic::new(problem).in_file(file)
}

fn missing_directory(load: &Load<'_>, package: PackageId, need: &Need) -> Diagnostic {
    let name = load.name_of_path(&text::join("", &need.name));
    let exposure = if need.in_submodules { Exposure::Standalone } else { Exposure::Imported };
    let problem = Problem::AddedDirectoryMissing { place: need.place() };
    of_need(problem, package, need).about(Subject::Item(name)).exposed(exposure)
}

fn of_need(problem: Problem, package: PackageId, need: &Need) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(problem).of_package(package).in_file(&need.file);
    diagnostic.add_imports(&need.imports);
    diagnostic
}

fn missing(load: &Load<'_>, package: PackageId, need: &Need) -> Option<Diagnostic> {
    let installation = load.installation;
    let name = need.name.rsplit(['/', '\\']).next().unwrap_or_default();
    // A module for another system fails here, and nobody imports it here.
    if !load.is_library_name(name) {
        return None;
    }
    let is_known = system_packages::is_known(name);
    let place = need.place();
    let lookup = load.target.linux().filter(|_| need.is_lookup).map(Linux::lookup);
    let is_own = installation.holds(&need.name);
    let is_tag = matches!(load.target.role, Role::Floor | Role::Newest);
    let (problem, doubt) = match evidence::declared(load, name) {
        _ if is_own => (Problem::OpenedFileMissing { place }, None),
        Some(doubt) => (Problem::OpenedLibraryMissing { place, lookup }, Some(doubt)),
        None if is_tag && installation.kind == Kind::Wheel => {
            (Problem::OpensSystemLibrary { place }, None)
        }
        None => {
            let doubt =
                (!load.target.system().knows_its_libraries()).then_some(Doubt::NotAlwaysInstalled);
            (Problem::OpenedLibraryMissing { place, lookup }, doubt)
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
