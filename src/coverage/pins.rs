//! Finds the files that the pins of a requirements file stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use itertools::Itertools;
use pep440_rs::Version;

use super::project::{Kind, Origin, Package, Standing};
use super::read::{self, Input};
use super::targets::Setup;
use super::{Request, commands, graph};
use crate::error::{Cause, invalid};
use crate::index::{self, Listing, Sources, release_of};
use crate::platform::Selection;
use crate::text;

/// The files in the directories of `--find-links`, by project.
type OnDisk = BTreeMap<String, Vec<(Version, PathBuf)>>;

/// Gives each pinned package that some environment needs its files.
pub fn list(request: &Request, input: &mut Input, setups: &[Setup]) -> Result<(), Cause> {
    let (client, project) = (request.client.as_deref(), &mut input.project);
    if project.kind != Kind::Requirements {
        return Ok(());
    }
    let taken = setups.iter().flat_map(|setup| graph::taken(project, &setup.installer));
    let taken = BTreeSet::from_iter(taken);
    let mut pinned = Vec::new();
    for (place, package) in project.packages.iter_mut().enumerate() {
        if taken.contains(&place) && package.pin.is_some() {
            pinned.push(package);
        }
    }
    let open = pinned.iter().filter(|it| it.version.is_none()).map(|it| &it.name);
    let open = open.unique().collect_vec();
    if !open.is_empty() {
        let (names, verb) = (text::list(&open, 5), if open.len() == 1 { "is" } else { "are" });
        let oldest = setups.iter().map(|setup| setup.installer.python.version).min();
        let command = commands::compile(&input.paths, oldest, request);
        return Err(invalid!("{names} {verb} not pinned with ==; run `{command}`"));
    }
    let own = &project.sources;
    let sources = client.map_or_else(|| Sources::default().with(own), |it| it.indexes(Some(own)));
    let listings = index::each(&pinned, |package| match client {
        Some(client) => client.find(&package.name, &sources),
        None if sources.is_only_flat && sources.is_empty() => Ok(None),
        None => Err(invalid!("its pins do not list wheels; pass --online to ask the index")),
    })?;
    let on_disk = on_disk(&sources, &mut project.notes);
    for (package, listing) in pinned.into_iter().zip(listings) {
        add_files(package, listing.as_ref(), &on_disk, &sources)?;
        project.notes.extend(notes(package, setups));
    }
    // A line that an earlier one stands for would be a second row.
    let mut places = 0..;
    project.packages.retain(|package| {
        let applies = |it: &Setup| package.marker.may_hold(&it.installer, &Selection::Every);
        places.next().is_some_and(|place| taken.contains(&place)) || !setups.iter().any(applies)
    });
    Ok(())
}

fn on_disk(sources: &Sources, notes: &mut Vec<String>) -> OnDisk {
    let mut found = OnDisk::new();
    for directory in &sources.directories {
        let paths = read::files_in(directory).unwrap_or_else(|cause| {
            notes.push(format!("--find-links {} is not searched: {cause}", directory.display()));
            Vec::new()
        });
        for path in paths {
            if let Some((name, version)) = release_of(&text::name_of(&path)) {
                found.entry(name).or_default().push((version, path));
            }
        }
    }
    found
}

/// Adds those that the pin allows, in the order that the installer prefers their sources.
fn add_files(
    package: &mut Package,
    listing: Option<&Listing>,
    on_disk: &OnDisk,
    sources: &Sources,
) -> Result<(), Cause> {
    let Some(pin) = package.pin.clone() else { return Ok(()) };
    let mut files = Vec::new();
    let releases = listing.iter().flat_map(|listing| &listing.releases);
    for (version, links) in releases.filter(|(version, _)| pin.constraint.admits(version)) {
        for link in links {
            // To uv, a yanked file of the very version that is pinned is as good as any.
            let is_offered = !link.is_yanked || (sources.is_for_uv && !version.is_local());
            let standing = Standing { is_offered, version: Some(version.clone()) };
            let stated = link.stated.clone();
            let origin = Origin { link: Some(link.clone()), stated, standing, ..Origin::default() };
            files.push((link.file.clone(), link.requires_python.clone(), origin));
        }
    }
    let local = on_disk.get(&package.name).into_iter().flatten();
    for (version, path) in local.filter(|(version, _)| pin.constraint.admits(version)) {
        let standing = Standing { is_offered: true, version: Some(version.clone()) };
        let origin = Origin { path: Some(path.clone()), standing, ..Origin::default() };
        let place = if sources.is_for_uv { 0 } else { files.len() };
        files.insert(place, (text::name_of(path), read::requires_python(path), origin));
    }
    if files.is_empty() {
        let has_stopped = listing.is_some() && sources.stops_at_first && !sources.extra.is_empty();
        let why =
            if has_stopped { ", and uv asks no index after the first that has it" } else { "" };
        let cause = match listing {
            Some(listing) => listing.lacks(&pin.constraint),
            None => sources.lacks(&format!("{}{}", package.name, pin.constraint.text)),
        };
        package.absence = Some(format!("{cause}{why}"));
        return if has_stopped || sources.is_complete() { Ok(()) } else { Err(cause) };
    }
    files.retain_mut(|(_, _, origin)| {
        origin.stated.limit_to(&pin.hashes);
        pin.hashes.is_empty() || origin.stated.agree().is_ok()
    });
    if files.is_empty() {
        return Err(invalid!("no file of {} on the index has one of its hashes", package.label()));
    }
    for (file, requires_python, origin) in files {
        if !(if file.ends_with(".whl") { pin.refuses_wheels } else { pin.refuses_source }) {
            package.add_file(&file, requires_python.as_deref(), origin);
        }
    }
    Ok(())
}

fn notes(package: &Package, setups: &[Setup]) -> Vec<String> {
    let links = package.wheels.iter().filter_map(|wheel| wheel.origin.link.as_ref());
    let what = "the indexes list different files under one name";
    let mut notes = Vec::from_iter(text::naming(what, links.map(|it| &it.file).duplicates(), 3));
    let is_yanked = |Setup { installer, .. }: &Setup| match package.best_wheel(installer) {
        Some(wheel) => wheel.origin.link.as_ref().is_some_and(|link| link.is_yanked),
        None => package.best_sdist(installer).is_some_and(|sdist| !sdist.standing.is_offered),
    };
    if setups.iter().any(is_yanked) {
        notes.push(format!("{} was yanked from the index", package.label()));
    }
    notes
}
