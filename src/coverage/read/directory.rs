//! Reads a directory of wheels and source archives, as `pip install --no-index --find-links` sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pep508_rs::pep440_rs::Version;
use rayon::prelude::*;

use super::files::is_wheel;
use super::links::{Index, Requirement, add_missing_roots};
use super::{EXPECTED, python_constraint};
use crate::coverage::project::{Edge, Fallback, Kind, Package, Project, Wheel};
use crate::error::{Cause, invalid};
use crate::index::{release_of, sdist_stem};
use crate::input::Archive;
use crate::install::Headers;

use crate::text;

/// Without those in subdirectories, which installers do not look into.
pub fn files_in(directory: &Path) -> Result<Vec<PathBuf>, Cause> {
    let entries = std::fs::read_dir(directory)?;
    let paths = entries.map(|entry| entry.map(|entry| entry.path()));
    let mut paths: Vec<_> = paths.collect::<Result<_, _>>()?;
    paths.retain(|path| !path.is_dir());
    paths.sort();
    Ok(paths)
}

pub fn read(paths: &[PathBuf]) -> Result<Project, Cause> {
    let mut project = Project { kind: Kind::Directory, ..Project::default() };
    let mut packages = packages(paths, &mut project.notes);
    if packages.is_empty() {
        let notes = project.notes.iter().map(|note| format!(" ({note})")).collect::<String>();
        return Err(invalid!("it holds no wheel, sdist or lock file{notes}; expected {EXPECTED}"));
    }
    let index = Index::new(&packages);
    let mut linker = Linker { index: &index, absent: BTreeSet::new(), notes: &mut project.notes };
    let mut wheels: Vec<&mut Wheel> = packages.iter_mut().flat_map(|it| &mut it.wheels).collect();
    let headers: Vec<_> = wheels.par_iter().map(|it| it.path.as_deref().map(metadata)).collect();
    for (wheel, headers) in wheels.iter_mut().zip(headers) {
        match headers {
            Some(Ok(headers)) => linker.link(wheel, &headers),
            Some(Err(cause)) => wheel.unreadable = Some(cause.to_string()),
            None => {}
        }
    }
    linker.note_absent();
    project.packages = packages;
    add_missing_roots(&mut project, &index);
    Ok(project)
}

/// One package for each name and version, as `1.0` and `1.0.0` are the same release.
fn packages(paths: &[PathBuf], notes: &mut Vec<String>) -> Vec<Package> {
    let mut releases: BTreeMap<(String, Version), Package> = BTreeMap::new();
    let mut misnamed = Vec::new();
    for path in paths {
        let file = text::name_of(path);
        let wheel = Wheel::new(file.clone(), Some(path.clone())).ok();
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
        match wheel {
            Some(wheel) => package.wheels.push(wheel),
            None => package.fallback = Fallback::Sdist(Some(file)),
        }
    }
    if !misnamed.is_empty() {
        let files = text::list(&misnamed, 10);
        notes.push(format!("left out, as installers cannot read the file name: {files}"));
    }
    releases.into_values().collect()
}

fn metadata(path: &Path) -> Result<Headers, Cause> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(invalid!("it is a pipe or a device, not a file"));
    }
    Ok(Headers::parse(&Archive::open(path)?.metadata()?))
}

struct Linker<'a> {
    index: &'a Index,
    /// Requirements that nothing in the directory meets.
    absent: BTreeSet<String>,
    notes: &'a mut Vec<String>,
}

impl Linker<'_> {
    fn link(&mut self, wheel: &mut Wheel, headers: &Headers) {
        let mut ignored = Vec::new();
        match python_constraint(headers.get("Requires-Python")) {
            Ok(constraint) => wheel.requires_python = constraint,
            Err(cause) => ignored.push(cause),
        }
        let requirements = headers.all("Requires-Dist").map(Requirement::parse);
        let requirements =
            requirements.filter_map(|it| it.map_err(|cause| ignored.push(cause)).ok());
        wheel.edges = Some(requirements.filter_map(|it| self.edge(it)).collect());
        let notes =
            ignored.iter().map(|cause| format!("{}: {cause}, so it is ignored", wheel.file));
        self.notes.extend(notes);
    }

    /// Which extras were asked for is unknown, so one counts if its requirement is at hand.
    fn edge(&mut self, requirement: Requirement) -> Option<Edge> {
        let Requirement { name, constraint, marker, .. } = requirement;
        let mut candidates = self.index.matching(&name, &constraint);
        if marker.needs_an_extra() {
            candidates = self.index.named(&name);
        } else if candidates.is_empty() {
            let has_others = !self.index.named(&name).is_empty();
            self.absent.insert(if has_others { name + &constraint.text } else { name });
        }
        let edge = Edge { marker: marker.with_every_extra(), ..Edge::to(candidates) };
        Some(edge).filter(|edge| !edge.candidates.is_empty())
    }

    fn note_absent(self) {
        if !self.absent.is_empty() {
            let names = text::list(&Vec::from_iter(self.absent), 12);
            self.notes.push(format!(
                "required on some platform, but not in the directory and so not judged: {names}"
            ));
        }
    }
}
