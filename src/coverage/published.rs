//! Where a chosen wheel is, and whether it is the file that the input states.

use itertools::Itertools;
use rayon::prelude::*;

use super::project::{Kind, ListedWheel, Origin, Package, Project};
use super::report::{Row, Status};
use super::targets::Setup;
use crate::error::{At, Cause, Error, invalid};
use crate::index::{Address, Client, Link, Sources};
use crate::input::Blob;

/// Where to look for the releases of a package.
pub fn sources(client: &Client, project: &Project, package: &Package) -> Sources {
    match &package.index {
        Some(index) if !client.is_redirected() => Sources::of(std::slice::from_ref(index)),
        _ => client.indexes(Some(&project.sources)),
    }
}

/// Holds the chosen wheels that are on disk to their stated hashes and sizes.
pub fn verify_on_disk(project: &Project, rows: &[Row], setups: &[Setup]) -> Result<(), Error> {
    rows.par_iter().try_for_each(|row| {
        let needed =
            row.coverage.iter().zip(setups).filter(|(cell, _)| cell.status == Status::Wheel);
        let chosen =
            needed.filter_map(|(_, it)| project.packages[row.package].best_wheel(&it.installer));
        for ListedWheel { origin, .. } in chosen.unique_by(|wheel| &wheel.file) {
            if let Some(path) = origin.path.as_ref().filter(|path| path.is_file()) {
                origin.stated.check(&Blob::open(path).at(path.display())?).at(path.display())?;
            }
        }
        Ok(())
    })
}

/// Where a wheel is published. An index of `--index-url` that has it stands in for the lock's URL.
pub fn locate(
    client: &Client,
    project: &Project,
    package: &Package,
    wheel: &ListedWheel,
) -> Result<Link, Cause> {
    let Origin { link, url, stated, .. } = &wheel.origin;
    let sources = sources(client, project, package);
    let is_redirected = client.is_redirected() && project.kind != Kind::Requirements;
    let listing = match (link, url) {
        (None, None) => Some(client.listing(&package.name, &sources)?),
        (None, Some(_)) if is_redirected => client.find(&package.name, &sources)?,
        _ => None,
    };
    let listed = listing.into_iter().flat_map(|it| it.releases.into_values().flatten());
    let disagrees = |link: &Link| link.stated.clone().and(stated).agree().is_err();
    let listed = listed.filter(|link| link.file == wheel.file).min_by_key(disagrees);
    let mut link = match (listed.or(link.clone()), url) {
        (Some(link), _) => link,
        (None, Some(url)) => Link::new(Address::parse(url).map_err(|it| it.within(&wheel.file))?),
        (None, None) => return Err(invalid!("the index does not list {}", wheel.file)),
    };
    (link.file, link.stated) = (wheel.file.clone(), link.stated.and(stated));
    client.refresh(&link).map_err(|cause| cause.within(&link.address))?;
    Ok(link)
}
