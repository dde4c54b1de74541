//! Which interpreters to judge a project for.

use std::collections::BTreeSet;
use std::path::Path;

use super::project::{Kind, Project};
use crate::input::read_text;
use crate::platform::{Cpython, LATEST_PATCH, PythonTag, Release, full_version};
use crate::select::Python;

/// For an input that says nothing about Python.
const USUAL_MINOR: u16 = 12;

fn with_minor(minor: u16) -> Python {
    Python::from(Cpython { version: Release::new(3, minor), free_threaded: false })
}

/// The patch release asked for, or else the latest that the project admits.
pub fn patch_for(python: Python, project: &Project) -> u16 {
    let admitted = || project.requires_python.latest_patch(python.build.version);
    python.patch.or_else(admitted).unwrap_or(LATEST_PATCH)
}

fn is_admitted(python: Python, project: &Project) -> bool {
    project.requires_python.admits(&full_version(python.build.version, patch_for(python, project)))
}

/// The interpreters for a command line that names none, and where they come from.
pub fn defaults(project: &Project, input: &Path) -> (Vec<Python>, &'static str) {
    if let Some(pinned) = pinned(project, input) {
        return (vec![pinned], "from .python-version");
    }
    // Wheels for anything older than 3.8 are rare now, so that would report gaps nobody meets.
    let mut minors = (8..=*Python::MINORS.end()).chain([7, 6]).map(with_minor);
    let is_restricted = project.requires_python.alternatives.iter().all(|all| !all.is_empty());
    if let Some(oldest) = minors.find(|it| is_restricted && is_admitted(*it, project)) {
        return (vec![oldest], "the oldest that the lock admits");
    }
    let wheels = || project.packages.iter().flat_map(|package| &package.wheels);
    let mut built_for = BTreeSet::new();
    for (_, tag) in wheels().flat_map(|wheel| wheel.name.tags.python_tags()) {
        if let PythonTag::Exact(build) = tag {
            built_for.extend(build.to_string().parse::<Python>());
        }
    }
    if !built_for.is_empty() {
        return (built_for.into_iter().collect(), "those that the wheels are built for");
    }
    let fits_all = |python: &Python| {
        let version = full_version(python.build.version, LATEST_PATCH);
        wheels().all(|wheel| {
            wheel.requires_python.admits(&version)
                && wheel.name.tags.python_tags().iter().any(|(_, tag)| tag.admits(python.build))
        })
    };
    let usual = (USUAL_MINOR..=*Python::MINORS.end()).map(with_minor).find(fits_all);
    (vec![usual.unwrap_or(with_minor(USUAL_MINOR))], "as the input names no version")
}

fn pinned(project: &Project, input: &Path) -> Option<Python> {
    if project.kind == Kind::Directory {
        return None;
    }
    let text = read_text(&input.with_file_name(".python-version")).ok()?;
    let line = text.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'))?;
    line.parse::<Python>().ok().filter(|python| is_admitted(*python, project))
}
