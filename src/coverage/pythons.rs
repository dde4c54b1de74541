//! Which interpreters to judge a project for.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use super::environment::full_version;
use super::project::{Kind, Project};
use crate::error::{Cause, invalid};
use crate::input::read_text;
use crate::platform::{Cpython, PythonTag, Release};

/// Stands for the latest patch release, whichever that is.
pub const LATEST_PATCH: u16 = 99;
/// For an input that says nothing about Python.
const USUAL_MINOR: u16 = 12;
const MINORS: std::ops::RangeInclusive<u16> = 6..=50;

/// A CPython as it is asked for: `3.12`, `3.12.4` or `3.13t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Python {
    pub build: Cpython,
    patch: Option<u16>,
}

impl FromStr for Python {
    type Err = Cause;

    fn from_str(text: &str) -> Result<Python, Cause> {
        let build = Cpython::from_dotted(text)
            .filter(|build| build.version.major == 3 && MINORS.contains(&build.version.minor))
            .ok_or_else(|| {
                invalid!("expected a CPython from 3.6 on, such as 3.12, 3.12.4 or 3.13t")
            })?;
        if build.free_threaded && build.version.minor < 13 {
            return Err(invalid!("free-threaded builds begin with 3.13t"));
        }
        let release = Release::parse(text.trim_end_matches('t'));
        let patch = release.filter(|_| text.matches('.').count() == 2).map(|it| it.patch);
        Ok(Python { build, patch })
    }
}

impl From<Cpython> for Python {
    fn from(build: Cpython) -> Python {
        Python { build, patch: None }
    }
}

impl std::fmt::Display for Python {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let patch = self.patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        let threads = if self.build.free_threaded { "t" } else { "" };
        write!(f, "{}{patch}{threads}", self.build.version)
    }
}

impl Python {
    fn minor(minor: u16) -> Python {
        let build = Cpython { version: Release::new(3, minor), free_threaded: false };
        Python { build, patch: None }
    }

    /// The patch release asked for, or else the latest that the project admits.
    pub fn patch_for(self, project: &Project) -> u16 {
        let admitted =
            |patch: &u16| project.requires_python.admits(&full_version(self.build, *patch));
        self.patch.or_else(|| (0..=LATEST_PATCH).rev().find(admitted)).unwrap_or(LATEST_PATCH)
    }

    fn is_admitted(self, project: &Project) -> bool {
        project.requires_python.admits(&full_version(self.build, self.patch_for(project)))
    }
}

/// The interpreters for a command line that names none, and where they come from.
pub fn defaults(project: &Project, input: &Path) -> (Vec<Python>, &'static str) {
    if let Some(pinned) = pinned(project, input) {
        return (vec![pinned], "from .python-version");
    }
    // Wheels for anything older than 3.8 are rare now, so that would report gaps nobody meets.
    let mut minors = (8..=*MINORS.end()).chain([7, 6]).map(Python::minor);
    let is_restricted = project.requires_python.alternatives.iter().all(|all| !all.is_empty());
    if let Some(oldest) = minors.find(|it| is_restricted && it.is_admitted(project)) {
        return (vec![oldest], "the oldest that the lock admits");
    }
    let wheels = || project.packages.iter().flat_map(|package| &package.wheels);
    let built_for = wheels().flat_map(|wheel| wheel.name.tags.python_tags()).filter_map(|tag| {
        let PythonTag::Exact(build) = tag.1 else { return None };
        build.to_string().parse::<Python>().ok()
    });
    let built_for: BTreeSet<Python> = built_for.collect();
    if !built_for.is_empty() {
        return (built_for.into_iter().collect(), "those that the wheels are built for");
    }
    let fits_all = |python: &Python| {
        let version = full_version(python.build, LATEST_PATCH);
        wheels().all(|wheel| {
            wheel.requires_python.admits(&version)
                && wheel.name.tags.python_tags().iter().any(|(_, tag)| tag.admits(python.build))
        })
    };
    let usual = (USUAL_MINOR..=*MINORS.end()).map(Python::minor).find(fits_all);
    (vec![usual.unwrap_or(Python::minor(USUAL_MINOR))], "as the input names no version")
}

fn pinned(project: &Project, input: &Path) -> Option<Python> {
    let directory = input.parent().filter(|_| project.kind != Kind::Directory)?;
    let text = read_text(&directory.join(".python-version")).ok()?;
    let line = text.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'))?;
    line.parse::<Python>().ok().filter(|python| python.is_admitted(project))
}
