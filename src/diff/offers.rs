//! The platforms and Pythons that builds serve: which are lost, and which build succeeds which.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use derive_more::Display;
use serde::Serialize;

use super::Build;
use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::platform::{Cpython, Libc, PythonTag};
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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Display)]
enum Python {
    Cpython(Cpython),
    FreeThreaded(Cpython),
    Other(String),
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
        if !self.is_wheel() {
            return vec![None];
        }
        let cpythons = self.pythons.iter().map(|&one| {
            if one.free_threaded { Python::FreeThreaded(one) } else { Python::Cpython(one) }
        });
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
            Some(Python::Cpython(python) | Python::FreeThreaded(python)) => {
                self.python_tags().any(|tag| tag.admits(python))
                    && self.pythons.iter().any(|admitted| admitted.version == python.version)
            }
            Some(Python::Other(ref name)) => self.python_tags().any(|tag| match tag {
                PythonTag::Other(own) => own == *name,
                tag => matches!(tag, PythonTag::Any { .. }),
            }),
        }
    }
}

/// What these builds serve, and none of the others does.
pub fn unmet(builds: &[Build], others: &[Build], is_loss: bool) -> Vec<Offer> {
    let mut unmet: BTreeMap<(&str, String, bool, bool), BTreeSet<Option<Python>>> = BTreeMap::new();
    for build in builds {
        for platform in build.platforms() {
            let mut rivals: Vec<&Build> = others.iter().collect();
            rivals.retain(|other| other.serves_platform(&build.project, &platform));
            for python in build.offered_pythons() {
                if !rivals.iter().any(|rival| rival.serves_python(&python)) {
                    let is_whole = rivals.is_empty();
                    let item = Subject::Item(match &python {
                        Some(python) if !is_whole => python.to_string(),
                        _ => platform.clone(),
                    });
                    let regression =
                        is_loss && build.counts(Diagnostic::new(loss(is_whole)).about(item));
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
            pythons: pythons.iter().flatten().map(Python::to_string).collect(),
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
