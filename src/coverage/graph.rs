//! Follows the dependencies, to find what is needed on one system, and through whom.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::project::{Edge, Fallback, Kind, Package, Project};
use crate::platform::{Part, Selection, parse_version};
use crate::select::Installer;

/// Real chains have about ten steps. Without a limit, a report grows with the square of the lock.
const LONGEST_CHAIN: usize = 24;
const LEFT_OUT: &str = "...";

/// The needed packages by index, each with the shortest chain of dependents, outermost first.
pub type Needed = BTreeMap<usize, Vec<String>>;

pub fn needed(project: &Project, installer: &Installer, selection: &Selection) -> Needed {
    if project.kind == Kind::Requirements {
        return taken(project, installer).into_iter().map(|index| (index, Vec::new())).collect();
    }
    let mut walk = Walk { project, installer, selection, ruled_out: FxHashSet::default() };
    let mut needed = loop {
        let (needed, followed) = walk.run();
        if !walk.reconcile(&followed) {
            break needed;
        }
    };
    if project.flat {
        for index in (0..project.packages.len()).filter(|&index| walk.applies(index)) {
            needed.entry(index).or_default();
        }
    }
    needed
}

/// Of the lines of a requirements file for one name, the first that applies says what is installed.
pub fn taken(project: &Project, installer: &Installer) -> Vec<usize> {
    let packages = project.packages.iter().enumerate();
    let applying = packages.filter(|(_, it)| it.marker.may_hold(installer, &Selection::Every));
    applying.unique_by(|(_, package)| &package.name).map(|(index, _)| index).collect()
}

/// A chain that is too long keeps both its ends.
fn extended(chain: &[String], step: String) -> Vec<String> {
    let mut chain = [chain, &[step]].concat();
    if chain.len() > LONGEST_CHAIN {
        chain.remove(LONGEST_CHAIN / 2);
        chain[LONGEST_CHAIN / 2] = LEFT_OUT.to_owned();
    }
    chain
}

struct Walk<'a> {
    project: &'a Project,
    installer: &'a Installer,
    selection: &'a Selection,
    /// Versions that one dependent accepts and another does not.
    ruled_out: FxHashSet<usize>,
}

impl<'a> Walk<'a> {
    /// Breadth first; returns the edges followed as well.
    fn run(&self) -> (Needed, Vec<&'a Edge>) {
        let (mut needed, mut followed) = (Needed::new(), Vec::new());
        let mut expanded = FxHashSet::default();
        let mut pending: VecDeque<_> = self.roots().collect();
        while let Some((edge, chain)) = pending.pop_front() {
            let Some(index) = self.follow(edge) else { continue };
            followed.push(edge);
            for part in [None].into_iter().chain(edge.wants.iter().map(Some)) {
                if !expanded.insert((index, part)) {
                    continue;
                }
                let chain = extended(&chain, self.step(index, part));
                let edges = self.edges(index).iter().filter(|edge| edge.when.as_ref() == part);
                pending.extend(edges.map(|edge| (edge, chain.clone())));
            }
            needed.entry(index).or_insert(chain);
        }
        (needed, followed)
    }

    fn roots(&self) -> impl Iterator<Item = (&'a Edge, Vec<String>)> {
        let mut roots: Vec<&Edge> = self.project.roots.iter().collect();
        roots.retain(|edge| edge.when.as_ref().is_none_or(|part| self.selection.includes(part)));
        // A chain through the main dependencies says more than one through an optional part.
        roots.sort_by_key(|edge| edge.when.is_some());
        roots.into_iter().map(|edge| {
            let unnamed_later = edge.when.iter().filter(|part| !edge.wants.contains(part));
            (edge, unnamed_later.map(Part::to_string).collect())
        })
    }

    fn step(&self, index: usize, part: Option<&Part>) -> String {
        let name = &self.project.packages[index].name;
        match part {
            None => name.clone(),
            Some(Part::Extra(extra)) => format!("{name}[{extra}]"),
            Some(group) => format!("{name} ({group})"),
        }
    }

    fn edges(&self, index: usize) -> &'a [Edge] {
        let package = &self.project.packages[index];
        // Where no wheel fits, that of another platform still tells what the package needs.
        let mut wheels = package.best_wheel(self.installer).into_iter().chain(&package.wheels);
        wheels
            .find_map(|it| package.wheel_edges.get(&it.file)?.as_ref().ok())
            .unwrap_or(&package.edges)
    }

    fn applies(&self, index: usize) -> bool {
        self.project.packages[index].marker.may_hold(self.installer, self.selection)
    }

    fn follow(&self, edge: &Edge) -> Option<usize> {
        if !edge.marker.may_hold(self.installer, self.selection) {
            return None;
        }
        let open = |index: &usize| !self.ruled_out.contains(index) && self.applies(*index);
        let candidates: Vec<usize> = edge.candidates.iter().copied().filter(open).collect();
        let versions: Vec<_> = candidates.iter().map(|&it| &self.project.packages[it]).collect();
        let place = best_version(&versions, self.project.kind, self.installer);
        candidates.get(place.unwrap_or(0)).copied()
    }

    /// Rules out versions until all dependents of a name agree. False if there was nothing to do.
    fn reconcile(&mut self, followed: &[&Edge]) -> bool {
        let mut by_name: FxHashMap<&str, Vec<&Edge>> = FxHashMap::default();
        for edge in followed {
            by_name.entry(&self.project.packages[edge.candidates[0]].name).or_default().push(edge);
        }
        let before = self.ruled_out.len();
        for edges in by_name.values() {
            let agreed = |index: &usize| edges.iter().all(|edge| edge.candidates.contains(index));
            // Without agreement, the edges come from extras that exclude each other.
            if edges[0].candidates.iter().any(|i| agreed(i) && !self.ruled_out.contains(i)) {
                let candidates = edges.iter().flat_map(|edge| &edge.candidates);
                self.ruled_out.extend(candidates.filter(|index| !agreed(index)));
            }
        }
        self.ruled_out.len() > before
    }
}

/// The place of the version to take among several, which are sorted by preference.
fn best_version(versions: &[&Package], kind: Kind, installer: &Installer) -> Option<usize> {
    if kind != Kind::Directory {
        return versions.iter().position(|it| installer.meets(&it.requires_python));
    }
    // pip passes over what it cannot install, but decides on pre-releases from file names alone.
    let is_offered = |package: &Package| {
        package.fallback != Fallback::Nothing
            || package.wheels.iter().any(|wheel| installer.rank(&wheel.name.tags).is_some())
    };
    let is_installable = |package: &Package| {
        package.fallback_for(installer) != Fallback::Nothing
            || package.best_wheel(installer).is_some()
    };
    let release = versions.iter().position(|it| !is_prerelease(it) && is_offered(it));
    let is_allowed = |package: &Package| release.is_none() || !is_prerelease(package);
    versions.iter().position(|it| is_allowed(it) && is_installable(it)).or(release)
}

fn is_prerelease(package: &Package) -> bool {
    package.version.as_deref().and_then(parse_version).is_some_and(|it| it.any_prerelease())
}
