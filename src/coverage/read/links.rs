//! Resolves dependencies that are given by name and constraint, and finds a project's roots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pep508_rs::pep440_rs::Version;
use rustc_hash::FxHashSet;

use crate::coverage::project::{Edge, Package, Project};
use crate::platform::{Constraint, normalize_name};

/// The packages of each name, in the order pip tries them: newest first, pre-releases last.
pub struct ByName {
    versions: BTreeMap<String, Vec<(usize, Option<Version>)>>,
}

impl ByName {
    pub fn new(packages: &[Package]) -> ByName {
        let mut names: BTreeMap<_, Vec<(_, Option<Version>)>> = BTreeMap::new();
        for (index, package) in packages.iter().enumerate() {
            let version = package.version.as_ref().and_then(|text| text.parse().ok());
            names.entry(package.name.clone()).or_default().push((index, version));
        }
        for versions in names.values_mut() {
            versions.sort_by_cached_key(|(_, version)| {
                (version.as_ref().is_some_and(Version::any_prerelease), Reverse(version.clone()))
            });
        }
        ByName { versions: names }
    }

    pub fn matching(&self, name: &str, constraint: &Constraint) -> Vec<usize> {
        let versions = self.versions.get(&normalize_name(name)).into_iter().flatten();
        versions
            .filter(|(_, version)| version.as_ref().is_none_or(|it| constraint.admits(it)))
            .map(|(index, _)| *index)
            .collect()
    }

    pub fn named(&self, name: &str) -> Vec<usize> {
        self.matching(name, &Constraint::default())
    }

    /// As [`ByName::matching`], for a lock: what is locked was chosen, whatever its version.
    pub fn locked(&self, name: &str, constraint: &Constraint) -> Vec<usize> {
        let matching = self.matching(name, constraint);
        if matching.is_empty() { self.named(name) } else { matching }
    }
}

/// Takes as roots the names that no root leads to in any environment: first those that nothing
/// depends on, then one from each cycle that is left.
pub fn add_missing_roots(project: &mut Project, by_name: &ByName) {
    let packages = &project.packages;
    let dependencies = |of: usize| {
        let candidates = packages[of].all_edges().flat_map(|edge| &edge.candidates).copied();
        candidates.filter(move |&other| packages[other].name != packages[of].name)
    };
    let has_dependent: FxHashSet<usize> = (0..packages.len()).flat_map(dependencies).collect();

    let mut reached = vec![false; packages.len()];
    let reach = |reached: &mut [bool], mut pending: Vec<usize>| {
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut reached[next], true) {
                pending.extend(dependencies(next));
            }
        }
    };
    reach(&mut reached, project.roots.iter().flat_map(|edge| edge.candidates.clone()).collect());

    let mut names: Vec<Vec<usize>> =
        by_name.versions.keys().map(|name| by_name.named(name)).collect();
    names.sort_by_key(|versions| versions.iter().any(|version| has_dependent.contains(version)));
    for versions in names {
        if !versions.iter().any(|&version| reached[version]) {
            reach(&mut reached, versions.clone());
            project.roots.push(Edge::to(versions));
        }
    }
}
