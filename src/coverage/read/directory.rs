//! Reads a directory of wheels and source archives, as `pip install --no-index --find-links` sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use pep508_rs::pep440_rs::Version;
use rayon::prelude::*;

use super::files::is_wheel;
use super::links::{ByName, add_missing_roots};
use super::{EXPECTED, python_constraint};
use crate::coverage::project::{Edge, Kind, ListedWheel, Origin, Package, Project};
use crate::error::{Cause, invalid};
use crate::index::{release_of, sdist_stem};
use crate::input::{Archive, children, read_bounded};
use crate::install::Headers;
use crate::platform::Requirement;
use crate::text;

/// How far into an sdist its `PKG-INFO` is looked for.
const MOST_SDIST_BYTES: u64 = 64 << 20;

/// Without those in subdirectories, which installers do not look into.
pub fn files_in(directory: &Path) -> Result<Vec<PathBuf>, Cause> {
    Ok(children(directory)?.into_iter().filter(|path| !path.is_dir()).collect())
}

pub fn read(paths: &[PathBuf]) -> Result<Project, Cause> {
    let mut project = Project { kind: Kind::Directory, ..Project::default() };
    let mut packages = packages(paths, &mut project.notes);
    if packages.is_empty() {
        let notes = project.notes.iter().map(|note| format!(" ({note})")).collect::<String>();
        return Err(invalid!("it holds no wheel, sdist or lock file{notes}; expected {EXPECTED}"));
    }
    let by_name = ByName::new(&packages);
    let mut linker =
        Linker { by_name: &by_name, absent: BTreeSet::new(), notes: &mut project.notes };
    let listed = packages.par_iter().flat_map(|package| &package.wheels);
    let headers: Vec<_> = listed.map(|wheel| wheel.origin.path.as_deref().map(metadata)).collect();
    let mut headers = headers.into_iter();
    for package in &mut packages {
        for wheel in &mut package.wheels {
            let Some(headers) = headers.next().flatten() else { continue };
            let edges = headers.map(|it| linker.link(wheel, &it)).map_err(|it| it.to_string());
            package.wheel_edges.insert(wheel.file.clone(), edges);
        }
    }
    let what = "required on some platform, but not in the directory and so not judged";
    linker.notes.extend(text::naming(what, linker.absent, 12));
    project.packages = packages;
    add_missing_roots(&mut project, &by_name);
    Ok(project)
}

/// One package for each name and version, as `1.0` and `1.0.0` are the same release.
fn packages(paths: &[PathBuf], notes: &mut Vec<String>) -> Vec<Package> {
    let mut releases: BTreeMap<(String, Version), Package> = BTreeMap::new();
    let mut misnamed = Vec::new();
    for path in paths {
        let file = text::name_of(path);
        if !is_wheel(&file) && sdist_stem(&file).is_none() {
            continue;
        }
        let Some((name, version)) = release_of(&file) else {
            misnamed.push(file);
            continue;
        };
        let package = releases.entry((name.clone(), version.clone())).or_insert_with(|| Package {
            name,
            version: Some(version.to_string()),
            ..Package::default()
        });
        // A wheel's own is read with the rest of its metadata.
        let python = if is_wheel(&file) { None } else { requires_python(path) };
        package.add_file(
            &file,
            python.as_deref(),
            Origin { path: Some(path.clone()), ..Origin::default() },
        );
    }
    notes.extend(text::naming("left out, as installers cannot read the file name", misnamed, 10));
    releases.into_values().collect()
}

fn metadata(path: &Path) -> Result<Headers, Cause> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(invalid!("it is a pipe or a device, not a file"));
    }
    Ok(Headers::parse(&Archive::open(path)?.metadata()?))
}

/// Of a wheel or a `.tar.gz` on disk. Damage is told by whatever opens the file next.
pub fn requires_python(path: &Path) -> Option<String> {
    let headers =
        if is_wheel(&text::name_of(path)) { metadata(path).ok()? } else { pkg_info(path)? };
    headers.get("Requires-Python").map(str::to_owned)
}

fn pkg_info(sdist: &Path) -> Option<Headers> {
    if !sdist.is_file() {
        return None;
    }
    let mut archive =
        tar::Archive::new(GzDecoder::new(File::open(sdist).ok()?).take(MOST_SDIST_BYTES));
    let is_wanted = |path: &Path| path.ends_with("PKG-INFO") && path.components().count() == 2;
    let mut entries = archive.entries().ok()?.map_while(Result::ok);
    let entry = entries.find(|entry| entry.path().is_ok_and(|path| is_wanted(&path)))?;
    Some(Headers::parse(&read_bounded(entry).ok()?))
}

struct Linker<'a> {
    by_name: &'a ByName,
    /// Requirements that nothing in the directory meets.
    absent: BTreeSet<String>,
    notes: &'a mut Vec<String>,
}

impl Linker<'_> {
    fn link(&mut self, wheel: &mut ListedWheel, headers: &Headers) -> Vec<Edge> {
        let ignored = |cause| format!("{}: {cause}, so it is ignored", wheel.file);
        match python_constraint(headers.get("Requires-Python")) {
            Ok(constraint) => wheel.requires_python = constraint,
            Err(cause) => self.notes.push(ignored(cause)),
        }
        let mut edges = Vec::new();
        for line in headers.all("Requires-Dist") {
            match Requirement::parse(line) {
                Ok(requirement) => edges.extend(self.edge(requirement)),
                Err(cause) => self.notes.push(ignored(cause)),
            }
        }
        edges
    }

    /// Which extras were asked for is unknown, so one counts if its requirement is at hand.
    fn edge(&mut self, requirement: Requirement) -> Option<Edge> {
        let Requirement { name, constraint, marker, .. } = requirement;
        let mut candidates = self.by_name.matching(&name, &constraint);
        if marker.needs_an_extra() {
            candidates = self.by_name.named(&name);
        } else if candidates.is_empty() {
            let has_others = !self.by_name.named(&name).is_empty();
            self.absent.insert(if has_others { name + &constraint.text } else { name });
        }
        let marker = marker.with_every_extra();
        (!candidates.is_empty()).then(|| Edge { marker, ..Edge::to(candidates) })
    }
}
