//! Reads `poetry.lock`. From format 2.1 each package has its own markers; before that they
//! follow from the dependencies, starting at those in `pyproject.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::files::{Location, is_wheel};
use super::links::{ByName, add_missing_roots};
use super::poetry_roots::{self, Dependencies, Extras, edges};
use super::{from_toml, in_package, package_name, python_constraint};
use crate::coverage::project::{Fallback, Kind, Package, Project};
use crate::error::{Cause, invalid};
use crate::index::{Address, sdist_stem};
use crate::platform::{Marker, Part, normalize_name};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Entry>,
    #[serde(default)]
    extras: Extras,
    metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Metadata {
    lock_version: Option<String>,
    python_versions: Option<String>,
    /// Format 1 lists the files here, by name, with those of all versions together.
    #[serde(default)]
    files: BTreeMap<String, Vec<File>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Entry {
    name: String,
    version: String,
    python_versions: Option<String>,
    groups: Option<Vec<String>>,
    #[serde(alias = "marker")]
    markers: Option<Markers>,
    files: Option<Vec<File>>,
    source: Option<Source>,
    #[serde(default)]
    dependencies: Dependencies,
    #[serde(default)]
    extras: Extras,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a marker, or a table of markers by group")]
enum Markers {
    Shared(String),
    ByGroup(BTreeMap<String, String>),
}

#[derive(Deserialize)]
struct File {
    file: String,
    hash: Option<String>,
}

#[derive(Deserialize)]
struct Source {
    r#type: Option<String>,
    url: Option<String>,
    /// The name of an index.
    #[serde(default)]
    reference: String,
}

pub fn read(text: &str, base: &Path) -> Result<Project, Cause> {
    let mut lock: Lock = from_toml(text)?;
    for (name, files) in std::mem::take(&mut lock.metadata.files) {
        lock.metadata.files.entry(normalize_name(&name)).or_default().extend(files);
    }
    let version = lock.metadata.lock_version.as_deref().unwrap_or("1.0");
    if !matches!(version.split('.').next(), Some("1" | "2")) {
        return Err(invalid!("lock-version is {version}, and only 1.x and 2.x can be read"));
    }
    let mut project = Project {
        kind: Kind::Poetry,
        requires_python: python_constraint(lock.metadata.python_versions.as_deref())?,
        flat: lock.package.iter().all(|entry| entry.groups.is_some()),
        parts: lock.extras.keys().map(|name| Part::extra(name)).collect(),
        default_parts: vec![Part::group("main")],
        ..Project::default()
    };
    for entry in &lock.package {
        let mut package = package(entry, &lock.metadata, base).map_err(in_package(&entry.name))?;
        match python_constraint(entry.python_versions.as_deref()) {
            Ok(constraint) => package.requires_python = constraint,
            // Poetry copies this from the index, where some are malformed; pip ignores those.
            Err(cause) => project.notes.push(format!("{}: {cause}, so it is ignored", entry.name)),
        }
        project.parts.extend(entry.groups.iter().flatten().map(|name| Part::group(name)));
        project.packages.push(package);
    }
    link(&mut project, &lock, base)?;
    Ok(project)
}

fn link(project: &mut Project, lock: &Lock, base: &Path) -> Result<(), Cause> {
    let by_name = ByName::new(&project.packages);
    let declared =
        if project.flat { None } else { poetry_roots::read(base, &lock.extras, &by_name)? };
    for (package, entry) in project.packages.iter_mut().zip(&lock.package) {
        package.edges =
            edges(&entry.dependencies, &entry.extras, &by_name).map_err(in_package(&entry.name))?;
        if declared.is_none() {
            // Which extras the project asks for is unknown, but the lock holds only those.
            for edge in &mut package.edges {
                edge.when = None;
            }
        }
    }
    match declared {
        Some(roots) => project.roots = roots,
        None if project.flat => {}
        None => {
            project.parts.clear();
            project.notes.push(
                "this lock format leaves the project's own markers to pyproject.toml, and none \
                 lies beside it: a package that nothing depends on counts as needed everywhere"
                    .to_owned(),
            );
        }
    }
    project.parts.extend(project.roots.iter().filter_map(|edge| edge.when.clone()));
    add_missing_roots(project, &by_name);
    Ok(())
}

fn package(entry: &Entry, metadata: &Metadata, base: &Path) -> Result<Package, Cause> {
    let mut package = Package {
        name: package_name(&entry.name)?,
        version: Some(entry.version.clone()),
        marker: marker(entry)?,
        ..Package::default()
    };
    let source = entry.source.as_ref();
    let url = source.and_then(|source| source.url.clone());
    let hash = files(entry, metadata).first().and_then(|file| file.hash.clone());
    match source.and_then(|source| source.r#type.as_deref()) {
        Some("git") => package.fallback = Fallback::Repository,
        Some("directory") => package.fallback = Fallback::Local,
        Some("file") => {
            Location { path: url, hash, ..Location::default() }.add_to(&mut package, base)?
        }
        Some("url") => Location { url, hash, ..Location::default() }.add_to(&mut package, base)?,
        _ => {
            let files = files(entry, metadata);
            if files.is_empty() {
                package.fallback = Fallback::Unlisted;
            }
            package.index = source.and_then(|source| {
                let index = Address::parse(source.url.as_ref()?).ok()?;
                Some(index.with_credentials_of("POETRY_HTTP_BASIC", &source.reference))
            });
            for File { file, hash } in files {
                if is_wheel(file) || sdist_stem(file).is_some() {
                    let (name, hash) = (Some(file.clone()), hash.clone());
                    Location { name, hash, ..Location::default() }.add_to(&mut package, base)?;
                }
            }
        }
    }
    Ok(package)
}

fn files<'a>(entry: &'a Entry, metadata: &'a Metadata) -> Vec<&'a File> {
    if let Some(files) = &entry.files {
        return files.iter().collect();
    }
    let all =
        Vec::from_iter(metadata.files.get(&normalize_name(&entry.name)).into_iter().flatten());
    let is_this_version = |File { file, .. }: &&File| {
        sdist_stem(file).unwrap_or(file).split('-').any(|part| part == entry.version)
    };
    let own: Vec<&File> = all.iter().copied().filter(is_this_version).collect();
    // A file name may spell the version another way.
    if own.is_empty() { all } else { own }
}

/// When the package is installed: for one of its groups, under that group's marker.
fn marker(entry: &Entry) -> Result<Marker, Cause> {
    let of_group = |group: &str| match &entry.markers {
        Some(Markers::Shared(text)) => Marker::parse(text),
        Some(Markers::ByGroup(texts)) => Marker::parse_optional(texts.get(group).map(|it| &**it)),
        None => Ok(Marker::default()),
    };
    let Some(groups) = &entry.groups else { return of_group("").map(Marker::with_every_extra) };
    let markers =
        groups.iter().map(|group| Ok(of_group(group)?.and(Marker::for_part(&Part::group(group))?)));
    markers.collect::<Result<Vec<_>, Cause>>().map(Marker::any_of)
}
