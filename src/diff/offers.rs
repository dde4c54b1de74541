//! The platforms and Pythons that builds serve: which are lost, and which build succeeds which.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Build;
use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::platform::{Cpython, Libc, PythonTag, Release};
use crate::rules::common::release::{self, ANY};
use crate::text::Text;

#[derive(Serialize)]
pub struct Offer {
    pub project: Text,
    /// Such as `manylinux x86_64`, `macOS arm64` or `any`.
    pub platform: String,
    /// Empty for a bare binary.
    pub pythons: Vec<String>,
    /// The other side has no build for this platform at all.
    pub whole_platform: bool,
    /// It is lost, and no ignore accepts that.
    pub regression: bool,
}

pub fn loss(whole_platform: bool) -> Problem {
    if whole_platform { Problem::PlatformLost } else { Problem::PythonLost }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Python {
    Cpython { free_threaded: bool, version: Release },
    Other(String),
}

impl Python {
    fn name(&self) -> String {
        match *self {
            Python::Cpython { free_threaded, version } => {
                Cpython { version, free_threaded }.to_string()
            }
            Python::Other(ref name) => name.clone(),
        }
    }
}

impl Build {
    /// Without their releases, which [`Floor`](super::floor::Floor) compares.
    pub(super) fn platforms(&self) -> BTreeSet<String> {
        let Some(tags) = &self.tags else {
            return self.system.iter().map(|(arch, libc)| format!("{libc} {arch}")).collect();
        };
        release::platforms(tags, self.system.map_or(Libc::Glibc, |(_, libc)| libc))
    }

    fn python_tags(&self) -> impl Iterator<Item = PythonTag> {
        self.tags.iter().flat_map(|tags| tags.python_tags()).map(|(_, tag)| tag)
    }

    /// `None` alone for a build that names no Python.
    fn offered_pythons(&self) -> Vec<Option<Python>> {
        let cpythons = self.pythons.iter().filter(|_| self.is_wheel());
        let cpythons = cpythons
            .map(|&Cpython { version, free_threaded }| Python::Cpython { free_threaded, version });
        let others = self.python_tags().filter_map(|tag| match tag {
            PythonTag::Other(name) => Some(Python::Other(name)),
            _ => None,
        });
        let all: Vec<_> = cpythons.chain(others).map(Some).collect();
        if all.is_empty() { vec![None] } else { all }
    }

    fn serves_platform(&self, project: &str, platform: &str) -> bool {
        *self.project == *project
            && self.platforms().iter().any(|own| own == platform || own == ANY)
    }

    fn serves_python(&self, python: &Option<Python>) -> bool {
        match *python {
            None => true,
            Some(Python::Cpython { free_threaded, version }) => {
                self.python_tags().any(|tag| tag.admits(Cpython { version, free_threaded }))
                    && self.pythons.iter().any(|admitted| admitted.version == version)
            }
            Some(Python::Other(ref name)) => self.python_tags().any(|tag| match tag {
                PythonTag::Other(own) => own == *name,
                tag => matches!(tag, PythonTag::Any { .. }),
            }),
        }
    }
}

pub fn lost(old: &[Build], new: &[Build]) -> Vec<Offer> {
    unmet(old, new, Build::counts)
}

pub fn gained(old: &[Build], new: &[Build]) -> Vec<Offer> {
    unmet(new, old, |_, _| false)
}

/// What these builds serve, and none of the others does.
fn unmet(builds: &[Build], others: &[Build], counts: fn(&Build, Diagnostic) -> bool) -> Vec<Offer> {
    let mut unmet: BTreeMap<(&str, String, bool, bool), BTreeSet<Option<Python>>> = BTreeMap::new();
    for build in builds {
        for platform in build.platforms() {
            let mut rivals: Vec<&Build> = others.iter().collect();
            rivals.retain(|other| other.serves_platform(&build.project, &platform));
            for python in build.offered_pythons() {
                if !rivals.iter().any(|rival| rival.serves_python(&python)) {
                    let is_whole = rivals.is_empty();
                    let name = python.as_ref().filter(|_| !is_whole).map(Python::name);
                    let item = Subject::Item(name.unwrap_or_else(|| platform.clone()));
                    let regression = counts(build, Diagnostic::new(loss(is_whole)).about(item));
                    let key = (&*build.project, platform.clone(), is_whole, regression);
                    unmet.entry(key).or_default().insert(python);
                }
            }
        }
    }
    let offers =
        unmet.into_iter().map(|((project, platform, whole_platform, regression), pythons)| Offer {
            project: Text::new(project),
            platform,
            pythons: pythons.iter().flatten().map(Python::name).collect(),
            whole_platform,
            regression,
        });
    offers.collect()
}

/// The position of the new build that the old one's users will get.
pub fn successor(old: &Build, new: &[Build]) -> Option<usize> {
    let (platforms, pythons) = (old.platforms(), old.offered_pythons());
    let serves = |new: &Build| {
        new.is_wheel() == old.is_wheel()
            && platforms.iter().any(|platform| new.serves_platform(&old.project, platform))
            && pythons.iter().any(|python| new.serves_python(python))
    };
    let closeness = |new: &Build| {
        let (floor, old_floor) = (new.floor.promised(), old.floor.promised());
        let shared_end = new.label.bytes().rev().zip(old.label.bytes().rev());
        (
            !new.platforms().is_disjoint(&platforms),
            // The newest that is no newer than the old one; failing that, the oldest.
            Some(floor).filter(|&floor| floor <= old_floor),
            Reverse(floor),
            new.python_tags().eq(old.python_tags()),
            shared_end.take_while(|(a, b)| a == b).count(),
        )
    };
    (0..new.len()).rev().filter(|&at| serves(&new[at])).max_by_key(|&at| closeness(&new[at]))
}
