//! Asks the indexes for what an input leaves open: the files of a pin, and where a file is.

use super::project::{Fallback, ListedWheel, Origin, Package, Pin, Project};
use super::targets::Setup;
use crate::error::{Cause, invalid};
use crate::index::{self, Address, Client, Link, Sources};
use crate::platform::Selection;

/// Where to look for the releases of a package.
pub fn sources(client: &Client, project: &Project, package: &Package) -> Sources {
    let mut own = project.sources.clone();
    if let Some(index) = package.index.as_deref().and_then(|url| Address::parse(url).ok()) {
        own.indexes.main = Some(index);
    }
    client.indexes(Some(&own))
}

/// Gives each pinned package that some environment needs its files.
pub fn list_pins(
    client: Option<&Client>,
    project: &mut Project,
    setups: &[Setup],
) -> Result<(), Cause> {
    let mut pinned = Vec::new();
    for (place, package) in project.packages.iter().enumerate() {
        let Some(pin) = &package.pin else { continue };
        if setups.iter().any(|it| package.marker.may_hold(&it.installer, &Selection::Every)) {
            pinned.push((place, package, pin));
        }
    }
    let listed = index::each(&pinned, |&(place, package, pin)| {
        let client = client.ok_or_else(|| {
            invalid!("a requirements file does not list wheels; pass --online to ask the index")
        })?;
        let listing = client.listing(&package.name, &sources(client, project, package))?;
        let (_, links) = listing.pinned(&pin.constraint)?;
        Ok::<_, Cause>((place, allowed(links, package, pin)?))
    })?;
    for (place, links) in listed {
        let package = &mut project.packages[place];
        if links.iter().all(|link| link.is_yanked) {
            project.notes.push(format!("{} was yanked from the index", package.label()));
        }
        for link in links {
            let origin = Origin { link: Some(link.clone()), ..Origin::default() };
            package.add_file(&link.file, link.requires_python.as_deref(), origin);
        }
        let Some(pin) = &package.pin else { continue };
        if pin.refuses_wheels {
            package.wheels.clear();
        } else if pin.refuses_source {
            package.fallback = Fallback::Nothing;
        }
    }
    Ok(())
}

/// The files that the pin's hashes allow.
fn allowed(mut links: Vec<Link>, package: &Package, pin: &Pin) -> Result<Vec<Link>, Cause> {
    if pin.hashes.is_empty() {
        return Ok(links);
    }
    for link in links.iter_mut().filter(|link| link.hashes.is_empty()) {
        link.hashes.clone_from(&pin.hashes);
    }
    links.retain(|link| link.hashes.iter().any(|hash| pin.hashes.contains(hash)));
    if links.is_empty() {
        return Err(invalid!("no file of {} on the index has one of its hashes", package.label()));
    }
    Ok(links)
}

/// Where a wheel is published. An index of `--index-url` that has it stands in for the lock's URL.
pub fn locate(
    client: &Client,
    project: &Project,
    package: &Package,
    wheel: &ListedWheel,
) -> Result<Link, Cause> {
    if let Some(link) = &wheel.origin.link {
        return Ok(link.clone());
    }
    let sources = sources(client, project, package);
    let listing = match wheel.origin.url {
        None => Some(client.listing(&package.name, &sources)?),
        Some(_) if client.is_redirected() => client.find(&package.name, &sources)?,
        Some(_) => None,
    };
    let mut listed = listing.into_iter().flat_map(|it| it.releases.into_values().flatten());
    let link = match (listed.find(|link| link.file == wheel.file), &wheel.origin.url) {
        (Some(link), _) => link,
        (None, Some(url)) => Link::new(Address::parse(url).map_err(|it| it.within(&wheel.file))?),
        (None, None) => return Err(invalid!("the index does not list {}", wheel.file)),
    };
    if let (Some(locked), [listed]) = (&wheel.origin.hash, &link.hashes[..])
        && locked != listed
    {
        let cause = invalid!("its SHA-256 hash is {listed}, and should be {locked}");
        return Err(cause.within(&link.address));
    }
    let mut link = link.with_hash(wheel.origin.hash.as_deref());
    link.file.clone_from(&wheel.file);
    Ok(link)
}
