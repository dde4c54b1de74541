//! Resolves dependencies that are given by name and constraint, and finds a project's roots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pep508_rs::pep440_rs::Version;

use crate::coverage::project::{Edge, Package, Project};
use crate::error::{Cause, invalid};
use crate::platform::{Constraint, normalize_name};
use crate::platform::{Marker, Part};

/// The packages of each name, in the order pip tries them: newest first, pre-releases last.
pub struct Index(BTreeMap<String, Vec<(usize, Option<Version>)>>);

impl Index {
    pub fn new(packages: &[Package]) -> Index {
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
        Index(names)
    }

    pub fn matching(&self, name: &str, constraint: &Constraint) -> Vec<usize> {
        let versions = self.0.get(&normalize_name(name)).into_iter().flatten();
        versions
            .filter(|(_, version)| version.as_ref().is_none_or(|it| constraint.admits(it)))
            .map(|(index, _)| *index)
            .collect()
    }

    pub fn named(&self, name: &str) -> Vec<usize> {
        self.matching(name, &Constraint::default())
    }

    /// As [`Index::matching`], for a lock: what is locked was chosen, whatever its version.
    pub fn locked(&self, name: &str, constraint: &Constraint) -> Vec<usize> {
        let matching = self.matching(name, constraint);
        if matching.is_empty() { self.named(name) } else { matching }
    }
}

/// A dependency as PEP 508 writes it.
pub struct Requirement {
    pub name: String,
    pub extras: Vec<Part>,
    pub constraint: Constraint,
    pub marker: Marker,
}

impl Requirement {
    /// Split here, as the crate's parser of whole requirements rejects forms that old wheels
    /// hold, and reads environment variables into URLs.
    pub fn parse(text: &str) -> Result<Requirement, Cause> {
        let name = Requirement::name_in(text);
        let rest = text.trim_start()[name.len()..].trim_start();
        let bracketed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (extras, rest) = bracketed.unwrap_or(("", rest));
        let (versions, marker) = match rest.trim_start().strip_prefix('@') {
            Some(url) => ("", url.split_once(" ;").or(url.split_once("; ")).map_or("", |it| it.1)),
            None => rest.split_once(';').unwrap_or((rest, "")),
        };
        if name.is_empty() {
            return Err(invalid!("`{text}` is not a requirement"));
        }
        let extras = extras.split(',').map(str::trim).filter(|extra| !extra.is_empty());
        Ok(Requirement {
            name: normalize_name(name),
            extras: extras.map(Part::extra).collect(),
            constraint: Constraint::parse(versions.trim().trim_matches(['(', ')']))?,
            marker: Marker::parse(marker)?,
        })
    }

    pub fn name_in(text: &str) -> &str {
        let mut words =
            text.trim_start().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        words.next().unwrap_or_default()
    }
}

/// Takes as roots the names that no root leads to in any environment: first those that nothing
/// depends on, then one from each cycle that is left.
pub fn add_missing_roots(project: &mut Project, index: &Index) {
    let packages = &project.packages;
    let dependencies = |of: usize| {
        let candidates = packages[of].all_edges().flat_map(|edge| &edge.candidates).copied();
        candidates.filter(move |&other| packages[other].name != packages[of].name)
    };
    let mut has_dependent = vec![false; packages.len()];
    for other in (0..packages.len()).flat_map(dependencies) {
        has_dependent[other] = true;
    }

    let mut reached = vec![false; packages.len()];
    let reach = |reached: &mut [bool], mut pending: Vec<usize>| {
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut reached[next], true) {
                pending.extend(dependencies(next));
            }
        }
    };
    reach(&mut reached, project.roots.iter().flat_map(|edge| edge.candidates.clone()).collect());

    let mut names: Vec<Vec<usize>> = index.0.keys().map(|name| index.named(name)).collect();
    names.sort_by_key(|versions| versions.iter().any(|&version| has_dependent[version]));
    for versions in names {
        if !versions.iter().any(|&version| reached[version]) {
            reach(&mut reached, versions.clone());
            project.roots.push(Edge::to(versions));
        }
    }
}
