//! Fetches the requirements that probably supply a wheel's libraries, to check against them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::choice::best_wheel;
use super::environment::Environment;
use super::pythons::LATEST_PATCH;
use super::read::Requirement;
use super::remedy::{link_of, release};
use super::targets::System;
use crate::check::Check;
use crate::diagnostic::{Doubt, MacosDoubt};
use crate::error::Cause;
use crate::index::{Client, HOW_TO_NAME, Listing, Remote};
use crate::install::Metadata;
use crate::install::wheel::Wheel;
use crate::platform::{Constraint, Selection, normalize_name};
use crate::system::target::{Role, TargetSpec};

/// torch takes its libraries from 15 packages.
const MOST_SUPPLIERS: usize = 32;
/// For an index that does not tell which Pythons its files are for.
const MOST_METADATA_READS: usize = 8;

/// Those that are not yet among the check's packages.
pub fn find_suppliers(check: &Check<'_>) -> Result<Vec<Wheel>, Cause> {
    let Some(client) = &check.settings.client else { return Ok(Vec::new()) };
    let mut wheels = Vec::new();
    for name in wanted(check) {
        if check.settings.companions.len() + wheels.len() >= MOST_SUPPLIERS {
            client.remark(format!(
                "{name} was not fetched, as {MOST_SUPPLIERS} suppliers are the limit"
            ));
            break;
        }
        let environments = environments(check);
        let Some(constraints) = constraints(check, &name, &environments) else { continue };
        let sources = client.indexes(None);
        if sources.is_empty() {
            client.remark(format!("no index is named to fetch {name} from; {HOW_TO_NAME}"));
            continue;
        }
        let within = |cause: Cause| cause.within(format!("its requirement {name}"));
        let listing = client.find(&name, &sources).map_err(within)?;
        let chosen = listing.map(|it| choose(client, &it, &constraints, &environments));
        let Some(remote) = chosen.transpose().map_err(within)?.flatten() else {
            client.remark(format!("the index has no wheel of {name} that fits {}", check.label));
            continue;
        };
        let wheel = Wheel::fetch(&remote, false)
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
    for diagnostic in check.diagnostics().into_vec() {
        if let Some(Doubt::Supplied { by } | Doubt::OnMacos(MacosDoubt::Requirement(by))) =
            diagnostic.doubt
        {
            names.insert(normalize_name(&by));
        }
    }
    names.retain(|name| !check.installation.has_package(name));
    names
}

/// Where the wheel would be installed, the latest Python first. A tag admits every later system.
fn environments(check: &Check<'_>) -> Vec<Environment> {
    let Some((target, _)) = check.targets.first() else { return Vec::new() };
    let system = System { name: target.label.clone(), os: target.os(), spec: TargetSpec::host() };
    let is_of_tag = target.role < Role::Distribution && check.settings.targets.is_empty();
    let pythons = check.installation.pythons.admitted.iter().rev();
    let environments =
        pythons.map(|&python| Environment::new(system.clone(), python, LATEST_PATCH));
    environments.map(|it| if is_of_tag { it.on_newest_system() } else { it }).collect()
}

/// What the packages ask of a project there. `None` if none of them requires it.
fn constraints(
    check: &Check<'_>,
    name: &str,
    environments: &[Environment],
) -> Option<Vec<Vec<Constraint>>> {
    let lines = check.installation.packages().flat_map(|(_, it)| &it.metadata.requirements);
    let mut requirements = Vec::from_iter(lines.filter_map(|line| Requirement::parse(line).ok()));
    requirements.retain(|requirement| requirement.name == name);
    // Extras may exclude each other, so they count only where nothing else asks for it.
    if requirements.iter().any(|it| !it.marker.needs_an_extra()) {
        requirements.retain(|it| !it.marker.needs_an_extra());
    }
    let on = |environment: &Environment| {
        let applying = requirements.iter().filter(|it| {
            it.marker.clone().with_every_extra().may_hold(environment, &Selection::Every)
        });
        Vec::from_iter(applying.map(|it| it.constraint.clone()))
    };
    let by_environment = Vec::from_iter(environments.iter().map(on));
    by_environment.iter().any(|all| !all.is_empty()).then_some(by_environment)
}

/// The latest release that an installer would take in one of the environments.
fn choose(
    client: &Arc<Client>,
    listing: &Listing,
    constraints: &[Vec<Constraint>],
    environments: &[Environment],
) -> Result<Option<Remote>, Cause> {
    let mut releases = Vec::from_iter(listing.releases.iter().rev());
    releases.sort_by_key(|(version, _)| version.any_prerelease());
    let mut reads = 0;
    for (version, links) in releases {
        let package = release(links);
        for (environment, constraints) in environments.iter().zip(constraints) {
            let is_admitted =
                !constraints.is_empty() && constraints.iter().all(|it| it.admits(version));
            let Some(wheel) = best_wheel(&package, environment).filter(|_| is_admitted) else {
                continue;
            };
            let remote = Remote::at_its_address(client, link_of(wheel)?);
            if remote.link.requires_python.is_some() || reads == MOST_METADATA_READS {
                return Ok(Some(remote));
            }
            reads += 1;
            let metadata =
                Metadata::parse(&remote.metadata().map_err(|it| it.within(&remote.label))?);
            let required =
                metadata.requires_python.and_then(|it| Constraint::parse_python(&it).ok());
            if required.is_none_or(|it| it.admits(&environment.full_version)) {
                return Ok(Some(remote));
            }
        }
    }
    Ok(None)
}
