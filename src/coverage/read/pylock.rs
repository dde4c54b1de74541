//! Reads `pylock.toml` (PEP 751).

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::Location;
use super::links::{ByName, add_missing_roots};
use super::{from_toml, in_package, package_name, python_constraint};
use crate::coverage::project::{Edge, Fallback, Kind, Package, Project};
use crate::error::{Cause, invalid};
use crate::index::Address;
use crate::platform::{Marker, Part};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Lock {
    lock_version: String,
    created_by: Option<String>,
    requires_python: Option<String>,
    #[serde(default)]
    environments: Vec<String>,
    #[serde(default)]
    extras: Vec<String>,
    #[serde(default)]
    dependency_groups: Vec<String>,
    #[serde(default)]
    default_groups: Vec<String>,
    packages: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Entry {
    name: String,
    version: Option<String>,
    marker: Option<String>,
    index: Option<String>,
    requires_python: Option<String>,
    #[serde(default)]
    dependencies: Vec<Reference>,
    vcs: Option<IgnoredAny>,
    directory: Option<IgnoredAny>,
    archive: Option<Location>,
    sdist: Option<Location>,
    #[serde(default)]
    wheels: Vec<Location>,
}

#[derive(Deserialize)]
struct Reference {
    name: Option<String>,
}

pub fn read(text: &str, base: &Path) -> Result<Project, Cause> {
    let lock: Lock = from_toml(text)?;
    if lock.lock_version.split('.').next() != Some("1") {
        return Err(invalid!("lock-version is {}, and only 1.x can be read", lock.lock_version));
    }
    let packages = lock.packages.iter().map(|it| package(it, base).map_err(in_package(&it.name)));
    let groups =
        lock.dependency_groups.iter().chain(&lock.default_groups).map(|it| Part::group(it));
    let mut project = Project {
        kind: Kind::Pylock,
        requires_python: python_constraint(lock.requires_python.as_deref())?,
        supported: Marker::parse_any_of(&lock.environments)?,
        packages: packages.collect::<Result<_, _>>()?,
        flat: true,
        parts: lock.extras.iter().map(|name| Part::extra(name)).chain(groups).collect(),
        default_parts: lock.default_groups.iter().map(|name| Part::group(name)).collect(),
        ..Project::default()
    };
    let by_name = ByName::new(&project.packages);
    for (package, entry) in project.packages.iter_mut().zip(&lock.packages) {
        let names = entry.dependencies.iter().filter_map(|it| it.name.as_deref());
        package.edges = names.map(|name| Edge::to(by_name.named(name))).collect();
    }
    add_missing_roots(&mut project, &by_name);
    if lock.created_by.as_deref() == Some("pip") {
        let note = "pip locks only the files for the machine it runs on; the index may have more";
        project.notes.push(note.to_owned());
    }
    Ok(project)
}

fn package(entry: &Entry, base: &Path) -> Result<Package, Cause> {
    let mut package = Package {
        name: package_name(&entry.name)?,
        version: entry.version.clone(),
        index: entry.index.as_deref().and_then(|url| Address::parse(url).ok()),
        requires_python: python_constraint(entry.requires_python.as_deref())?,
        marker: Marker::parse_optional(entry.marker.as_deref())?,
        fallback: match &entry.sdist {
            Some(sdist) => Fallback::Sdist(sdist.file_name()),
            None if entry.vcs.is_some() => Fallback::Repository,
            None if entry.directory.is_some() => Fallback::Local,
            None => Fallback::Nothing,
        },
        ..Package::default()
    };
    for file in &entry.wheels {
        file.add_wheel_to(&mut package, base)?;
    }
    if let Some(archive) = &entry.archive {
        archive.add_to(&mut package, base)?;
    }
    Ok(package)
}
