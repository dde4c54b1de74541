//! Reads `uv.lock`, in which markers sit on the dependencies and each names an exact package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files::{Location, is_wheel};
use super::links::ByName;
use super::{from_toml, in_package, package_name, python_constraint};
use crate::coverage::project::{Edge, Fallback, Kind, Package, Project};
use crate::error::{Cause, invalid};
use crate::index::Address;
use crate::platform::{Constraint, Marker, Part};

type Lists = BTreeMap<String, Vec<Dependency>>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Lock {
    version: u64,
    requires_python: Option<String>,
    #[serde(default)]
    supported_markers: Vec<String>,
    #[serde(default)]
    manifest: Manifest,
    #[serde(default, alias = "distribution")]
    package: Vec<Entry>,
}

/// What belongs to no package: a script's requirements, or the groups of a bare workspace.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    members: Vec<String>,
    requirements: Vec<Dependency>,
    dependency_groups: Lists,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Entry {
    name: String,
    version: Option<String>,
    source: Source,
    #[serde(default, alias = "environment-markers")]
    resolution_markers: Vec<String>,
    #[serde(default)]
    dependencies: Vec<Dependency>,
    #[serde(default)]
    optional_dependencies: Lists,
    #[serde(default, alias = "dependency-groups")]
    dev_dependencies: Lists,
    sdist: Option<Location>,
    #[serde(default)]
    wheels: Vec<Location>,
}

#[derive(Deserialize, PartialEq)]
struct Source {
    registry: Option<String>,
    git: Option<String>,
    url: Option<String>,
    path: Option<String>,
    directory: Option<String>,
    editable: Option<String>,
    r#virtual: Option<String>,
    subdirectory: Option<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    version: Option<String>,
    source: Option<Source>,
    specifier: Option<String>,
    marker: Option<String>,
    #[serde(default, alias = "extras")]
    extra: Vec<String>,
}

impl Source {
    fn directory(&self) -> Option<&str> {
        self.editable.as_deref().or(self.r#virtual.as_deref()).or(self.directory.as_deref())
    }

    /// The directory that the paths of a package's files start from.
    fn base(&self, lock_directory: &Path) -> PathBuf {
        let path = self.registry.clone().filter(|registry| !registry.contains("://"));
        let location = Location { url: self.registry.clone(), path, ..Location::default() };
        location.local_path(lock_directory).unwrap_or_else(|| lock_directory.to_owned())
    }

    /// A direct source holds the address, and its file entry only a name or a hash.
    fn locate(&self, file: Option<&Location>) -> Location {
        let file = file.cloned().unwrap_or_default();
        Location {
            url: file.url.or(self.url.clone()),
            path: file.path.or(self.path.clone()),
            ..file
        }
    }
}

pub fn read(text: &str, base: &Path) -> Result<Project, Cause> {
    let lock: Lock = from_toml(text)?;
    if lock.version != 1 {
        return Err(invalid!("its version is {}, and only version 1 can be read", lock.version));
    }
    let packages = lock.package.iter().map(|it| package(it, base).map_err(in_package(&it.name)));
    let mut packages: Vec<Package> = packages.collect::<Result<_, _>>()?;
    let linker = Linker { lock: &lock, by_name: ByName::new(&packages) };
    for (package, entry) in packages.iter_mut().zip(&lock.package) {
        package.edges = linker.edges(entry).map_err(in_package(&entry.name))?;
    }
    let roots = [linker.member_roots(), linker.manifest_roots()?].concat();
    if roots.is_empty() && !packages.is_empty() {
        return Err(invalid!("it locks packages, but not the project that needs them"));
    }
    Ok(Project {
        kind: Kind::Uv,
        requires_python: python_constraint(lock.requires_python.as_deref())?,
        supported: Marker::parse_any_of(&lock.supported_markers)?,
        parts: roots.iter().filter_map(|edge| edge.when.clone()).collect(),
        packages,
        roots,
        ..Project::default()
    })
}

fn package(entry: &Entry, base: &Path) -> Result<Package, Cause> {
    let source = &entry.source;
    let base = source.base(base);
    let fallback = match source.locate(entry.sdist.as_ref()).file_name() {
        _ if source.r#virtual.is_some() => Fallback::Virtual,
        _ if source.directory().is_some() => Fallback::Local,
        _ if source.git.is_some() && entry.wheels.is_empty() => Fallback::Repository,
        Some(file) if !is_wheel(&file) => Fallback::Sdist(Some(file)),
        None if entry.sdist.is_some() => Fallback::Sdist(None),
        _ => Fallback::Nothing,
    };
    let mut package = Package {
        name: package_name(&entry.name)?,
        version: entry.version.clone(),
        index: source.registry.as_deref().and_then(|url| Address::parse(url).ok()),
        fallback,
        ..Package::default()
    };
    for file in &entry.wheels {
        source.locate(Some(file)).add_wheel_to(&mut package, &base)?;
    }
    Ok(package)
}

/// An entry's lists of dependencies, each with the part that it belongs to.
fn lists(entry: &Entry) -> impl Iterator<Item = (Option<Part>, &Vec<Dependency>)> {
    let extras = entry.optional_dependencies.iter().map(|(name, it)| (Some(Part::extra(name)), it));
    let groups = entry.dev_dependencies.iter().map(|(name, it)| (Some(Part::group(name)), it));
    [(None, &entry.dependencies)].into_iter().chain(extras).chain(groups)
}

struct Linker<'a> {
    lock: &'a Lock,
    by_name: ByName,
}

impl Linker<'_> {
    fn edges(&self, entry: &Entry) -> Result<Vec<Edge>, Cause> {
        let mut edges = Vec::new();
        for (part, dependencies) in lists(entry) {
            for dependency in dependencies {
                let mut found = self.by_name.named(&dependency.name);
                found.retain(|&index| dependency.means(&self.lock.package[index]));
                match found[..] {
                    [index] => edges.push(dependency.edge(index, part.clone())?),
                    [] => return Err(invalid!("its dependency {} is not locked", dependency.name)),
                    _ => return Err(invalid!("its dependency {} is ambiguous", dependency.name)),
                }
            }
        }
        Ok(edges)
    }

    fn member_roots(&self) -> Vec<Edge> {
        let members: BTreeSet<&String> = self.lock.manifest.members.iter().collect();
        let mut roots = Vec::new();
        for (index, entry) in self.lock.package.iter().enumerate() {
            let Some(directory) = entry.source.directory() else { continue };
            if matches!(directory, "." | "") || members.contains(&entry.name) {
                roots.extend(lists(entry).map(|(part, _)| Edge {
                    wants: part.iter().cloned().collect(),
                    when: part,
                    ..Edge::to(vec![index])
                }));
            }
        }
        roots
    }

    /// These are requirements as written, so the fork markers tell their versions apart.
    fn manifest_roots(&self) -> Result<Vec<Edge>, Cause> {
        let manifest = &self.lock.manifest;
        let groups =
            manifest.dependency_groups.iter().map(|(name, it)| (Some(Part::group(name)), it));
        let mut roots = Vec::new();
        for (part, requirements) in [(None, &manifest.requirements)].into_iter().chain(groups) {
            for requirement in requirements {
                let constraint = Constraint::parse(requirement.specifier.as_deref().unwrap_or(""))?;
                for index in self.by_name.locked(&requirement.name, &constraint) {
                    let forks = Marker::parse_any_of(&self.lock.package[index].resolution_markers)?;
                    let edge = requirement.edge(index, part.clone())?;
                    roots.push(Edge { marker: edge.marker.and(forks), ..edge });
                }
            }
        }
        Ok(roots)
    }
}

impl Dependency {
    /// Version and source are written only where the name alone is ambiguous.
    fn means(&self, entry: &Entry) -> bool {
        (self.version.is_none() || self.version == entry.version)
            && self.source.as_ref().is_none_or(|source| *source == entry.source)
    }

    fn edge(&self, index: usize, when: Option<Part>) -> Result<Edge, Cause> {
        Ok(Edge {
            candidates: vec![index],
            marker: Marker::parse_optional(self.marker.as_deref())?,
            when,
            wants: self.extra.iter().map(|name| Part::extra(name)).collect(),
        })
    }
}
