//! Everything that differs between one old build and its successor.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Build;
use super::exports::{
    RemovedExports, {self},
};
use super::floor::{Floor, FloorChange};
use crate::diagnostic::Severity;
use crate::report::Finding;
use crate::text;
use crate::text::Text;

#[derive(Serialize)]
pub struct Pair {
    pub old: Text,
    pub new: Text,
    pub regressions: Vec<Regression>,
    pub floor: Option<FloorChange>,
    pub libraries: Libraries,
    pub exports_removed: Vec<RemovedExports>,
    /// Where the old build installed and loaded, and the new one does not.
    pub distributions_lost: Vec<&'static str>,
    pub distributions_gained: Vec<&'static str>,
    pub findings_gained: Vec<Finding>,
    pub findings_mended: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Regression {
    FloorRaised,
    DistributionsLost,
    ExportsRemoved,
    ErrorsGained,
}

#[derive(Default, PartialEq, Serialize)]
pub struct Libraries {
    /// From the system or another package.
    pub newly_needed: Vec<Text>,
    pub no_longer_needed: Vec<Text>,
    pub newly_bundled: Vec<Text>,
    pub dropped: Vec<Text>,
    /// Bundled under another soname than before.
    pub updated: Vec<Update>,
}

#[derive(PartialEq, Serialize)]
pub struct Update {
    pub old: Text,
    pub new: Text,
}

/// A new build, with the findings that no old build of its project had.
#[derive(Serialize)]
pub struct Added {
    pub new: Text,
    pub findings_gained: Vec<Finding>,
}

impl Added {
    pub fn new(old: &[Build], new: &Build) -> Added {
        let relatives = old.iter().filter(|old| old.project == new.project);
        Added { new: new.label.clone(), findings_gained: new.findings_beyond(relatives) }
    }

    pub fn has_errors(&self) -> bool {
        has_errors(&self.findings_gained)
    }
}

fn has_errors(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

impl Pair {
    pub fn new(old: &Build, new: &Build) -> Pair {
        let is_same_platform = !old.platforms().is_disjoint(&new.platforms());
        let exports_removed = exports::removed(old, new);
        let distributions_lost = distributions_beyond(old, new);
        let floor = Floor::change(&old.floor, &new.floor, !distributions_lost.is_empty())
            .filter(|_| is_same_platform);
        let findings_gained = new.findings_beyond([old].into_iter());
        let regressions = [
            (Regression::FloorRaised, floor.as_ref().is_some_and(|floor| floor.raised)),
            (Regression::DistributionsLost, !distributions_lost.is_empty()),
            (Regression::ExportsRemoved, exports_removed.iter().any(|removed| removed.regression)),
            (Regression::ErrorsGained, has_errors(&findings_gained)),
        ];
        Pair {
            old: old.label.clone(),
            new: new.label.clone(),
            regressions: regressions.into_iter().filter(|one| one.1).map(|one| one.0).collect(),
            floor,
            libraries: Libraries::new(old, new),
            exports_removed,
            distributions_lost,
            distributions_gained: distributions_beyond(new, old),
            findings_gained,
            findings_mended: old.findings_beyond([new].into_iter()),
        }
    }
}

/// Where one build loads and the other does not. Other architectures are a matter of platforms.
fn distributions_beyond(build: &Build, other: &Build) -> Vec<&'static str> {
    let arch = |build: &Build| build.system.map(|(arch, _)| arch);
    let loading =
        build.distributions.iter().filter(|(_, loads)| *loads && arch(build) == arch(other));
    let titles = loading.map(|(title, _)| *title);
    titles.filter(|&title| other.distributions.contains(&(title, false))).collect()
}

impl Libraries {
    fn new(old: &Build, new: &Build) -> Libraries {
        let beyond = |a: &BTreeSet<Text>, b| a.difference(b).cloned().collect::<Vec<_>>();
        let bundled = |build: &Build| -> BTreeSet<Text> {
            let libraries = build.libraries.iter().filter(|_| build.is_wheel());
            libraries.map(|library| library.name.clone()).collect()
        };
        let (before, after) = (bundled(old), bundled(new));
        let mut libraries = Libraries {
            newly_needed: beyond(&new.needed, &old.needed),
            no_longer_needed: beyond(&old.needed, &new.needed),
            newly_bundled: beyond(&after, &before),
            ..Libraries::default()
        };
        for old in beyond(&before, &after) {
            match libraries
                .newly_bundled
                .iter()
                .position(|new| text::unversioned_stem(new) == text::unversioned_stem(&old))
            {
                Some(at) => {
                    libraries.updated.push(Update { old, new: libraries.newly_bundled.remove(at) })
                }
                None => libraries.dropped.push(old),
            }
        }
        libraries
    }
}
