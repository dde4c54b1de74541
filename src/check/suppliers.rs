//! Fetches the requirements that probably supply a wheel's libraries and modules, to check against them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Check, judge};
use crate::diagnostic::Doubt;
use crate::error::Cause;
use crate::index::{Client, HOW_TO_NAME, Listing, Remote};
use crate::install::Metadata;
use crate::install::wheel::{Reading, Wheel};
use crate::platform::{Constraint, Selection, normalize_name};
use crate::select::{Installer, published_wheels};
use crate::system::target::Role;

/// torch takes its libraries from 15 packages.
const MOST_SUPPLIERS: usize = 32;
/// For an index that does not tell which Pythons its files are for.
const MOST_METADATA_READS: usize = 8;

/// The suppliers that are not yet among the check's packages.
pub(super) fn fetch(
    client: &Arc<Client>,
    check: &Check<'_>,
    companions: usize,
) -> Result<Vec<Wheel>, Cause> {
    let mut wheels = Vec::new();
    for name in wanted(check) {
        if companions + wheels.len() >= MOST_SUPPLIERS {
            client.remark(format!(
                "{name} was not fetched, as the limit is {MOST_SUPPLIERS} requirements for one wheel"
            ));
            break;
        }
        let installers = installers(check);
        let Some(constraints) = constraints(check, &name, &installers) else { continue };
        let sources = client.indexes(None);
        if sources.is_empty() {
            client.remark(format!("no index is named to fetch {name} from; {HOW_TO_NAME}"));
            continue;
        }
        let within = |cause: Cause| cause.within(format!("its requirement {name}"));
        let listing = client.find(&name, &sources).map_err(within)?;
        let chosen = listing.map(|it| choose(client, &it, &constraints, &installers));
        let Some(remote) = chosen.transpose().map_err(within)?.flatten() else {
            client.remark(format!("the index has no wheel of {name} that fits {}", check.label));
            continue;
        };
        let wheel = Wheel::fetch(&remote, Reading::Whole)
            .flatten()
            .map_err(|it| within(it.within(&remote.label)))?;
        // It would be asked for again and again.
        if normalize_name(&wheel.metadata.name) != name {
            client.remark(format!("{} holds another project than {name}", remote.label));
            continue;
        }
        client.remark(format!("checked against {}", remote.link.file));
        wheels.push(wheel);
    }
    Ok(wheels)
}

fn wanted(check: &Check<'_>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if check.installation.packages().all(|(_, package)| package.metadata.requires.is_empty()) {
        return names;
    }
    let mut wants_all = false;
    for diagnostic in judge::diagnostics(check) {
        match diagnostic.doubt {
            Some(Doubt::Supplied { by } | Doubt::FromRequirement(Some(by))) => {
                names.insert(normalize_name(&by));
            }
            Some(Doubt::FromRequirement(None)) => wants_all = true,
            _ => {}
        }
    }
    // Any of the requirements may be the one that supplies a module which none is named for.
    for imports in check.imports() {
        if wants_all || !imports.unexplained_modules().is_empty() {
            names.extend(imports.files.unseen.iter().map(|&name| name.to_owned()));
        }
    }
    names.retain(|name| !check.installation.has_package(name));
    names
}

/// Where the wheel would be installed, the latest Python first. A tag admits every later system.
fn installers(check: &Check<'_>) -> Vec<Installer> {
    let Some((target, _)) = check.choice.targets.first() else { return Vec::new() };
    let is_of_tag = target.role < Role::Distribution && check.settings.targets.is_empty();
    let pythons = check.installation.pythons.admitted.iter().rev();
    let installers = pythons.map(|&python| Installer::new(target.os(), python));
    installers.map(|it| if is_of_tag { it.on_newest_system() } else { it }).collect()
}

/// What the packages ask of a project, for each installer. `None` if none of them requires it.
fn constraints(
    check: &Check<'_>,
    name: &str,
    installers: &[Installer],
) -> Option<Vec<Vec<Constraint>>> {
    let packages = check.installation.packages();
    let mut requirements =
        Vec::from_iter(packages.flat_map(|(_, it)| it.metadata.requirements_of(name)));
    // Extras may exclude each other, so they count only where nothing else asks for it.
    if requirements.iter().any(|it| !it.marker.needs_an_extra()) {
        requirements.retain(|it| !it.marker.needs_an_extra());
    }
    let on = |installer: &Installer| {
        let applying = requirements.iter().filter(|it| {
            it.marker.clone().with_every_extra().may_hold(installer, &Selection::Every)
        });
        Vec::from_iter(applying.map(|it| it.constraint.clone()))
    };
    let by_installer = Vec::from_iter(installers.iter().map(on));
    by_installer.iter().any(|all| !all.is_empty()).then_some(by_installer)
}

/// The latest release that an installer would take under one of the Pythons.
fn choose(
    client: &Arc<Client>,
    listing: &Listing,
    constraints: &[Vec<Constraint>],
    installers: &[Installer],
) -> Result<Option<Remote>, Cause> {
    let mut releases = Vec::from_iter(listing.releases.iter().rev());
    releases.sort_by_key(|(version, _)| version.any_prerelease());
    let mut reads = 0;
    for (version, links) in releases {
        let wheels = published_wheels(links);
        for (installer, constraints) in installers.iter().zip(constraints) {
            if constraints.is_empty() || !constraints.iter().all(|it| it.admits(version)) {
                continue;
            }
            let Some(wheel) = installer.best(&wheels) else { continue };
            let remote = Remote::at_its_address(client, wheel.origin);
            if remote.link.requires_python.is_some() || reads == MOST_METADATA_READS {
                return Ok(Some(remote));
            }
            reads += 1;
            let metadata =
                Metadata::parse(&remote.metadata().map_err(|it| it.within(&remote.label))?);
            if installer.meets(&Constraint::of_requires_python(metadata.requires_python.as_deref()))
            {
                return Ok(Some(remote));
            }
        }
    }
    Ok(None)
}
