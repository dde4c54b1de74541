//! Fetches the requirements that probably supply a wheel's libraries and modules, to check against them.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use pep440_rs::Version;

use super::open::Opened;
use super::{Check, judge};
use crate::diagnostic::Doubt;
use crate::error::Cause;
use crate::index::{Client, HOW_TO_NAME, Listing, Remote};
use crate::install::Metadata;
use crate::install::wheel::{Reading, Wheel};
use crate::platform::{
    Arch, Constraint, Os, PlatformTag, Selection, normalize_name, parse_version,
};
use crate::select::{Installer, published_wheels};
use crate::system::target::Role;

/// torch takes its libraries from 15 packages, and the imports of Dash reach 28.
const MOST_SUPPLIERS: usize = 32;
/// For an index that does not tell which Pythons its files are for.
const MOST_METADATA_READS: usize = 8;

/// Lays a wheel out again beside the requirements that supply it, and theirs in turn.
pub(super) fn add<'a>(
    client: &Arc<Client>,
    wheel: &Arc<Wheel>,
    mut check: Check<'a>,
) -> Result<Check<'a>, Cause> {
    let installers = installers(&check);
    let (mut fetched, mut fetches) = (Vec::new(), 0);
    loop {
        // A supplier may exclude the release of another that was chosen before it was read.
        let excluded = fetched.iter().position(|(_, it)| is_excluded(it, &check, &installers));
        if let Some(position) = excluded {
            fetched.remove(position);
        } else {
            let more = fetch(client, &check, &installers, MOST_SUPPLIERS - fetches)?;
            if more.is_empty() {
                for (file, _) in fetched {
                    client.remark(format!("checked against {file}"));
                }
                return Ok(check);
            }
            fetches += more.len();
            fetched.extend(more);
        }
        let mut companions = check.settings.companions.clone();
        companions.extend(fetched.iter().map(|(_, supplier)| supplier.clone()));
        let opened = Opened::wheel(check.label, wheel.clone(), &companions);
        check = Check::new(opened, check.settings, check.siblings)?;
    }
}

fn is_excluded(supplier: &Wheel, check: &Check<'_>, installers: &[Installer]) -> bool {
    let Some(version) = parse_version(&supplier.metadata.version) else { return false };
    constraints(check, &normalize_name(&supplier.metadata.name), installers)
        .is_some_and(|by_installer| !by_installer.iter().any(|it| admit(it, &version)))
}

/// An installer without constraints does not install the project at all.
fn admit(constraints: &[Constraint], version: &Version) -> bool {
    !constraints.is_empty() && constraints.iter().all(|it| it.admits(version))
}

/// The suppliers that are not yet among the check's packages, each with its file's name.
fn fetch(
    client: &Arc<Client>,
    check: &Check<'_>,
    installers: &[Installer],
    most: usize,
) -> Result<Vec<(String, Wheel)>, Cause> {
    let mut wheels = Vec::new();
    for name in wanted(check) {
        if wheels.len() == most {
            client.remark(format!(
                "{name} was not fetched, as the limit is {MOST_SUPPLIERS} requirements for one wheel"
            ));
            break;
        }
        let Some(constraints) = constraints(check, &name, installers) else { continue };
        let sources = client.indexes(None);
        if sources.is_empty() {
            client.remark(format!("no index is named to fetch {name} from; {HOW_TO_NAME}"));
            continue;
        }
        let within = |cause: Cause| cause.within(format!("its requirement {name}"));
        let listing = client.find(&name, &sources).map_err(within)?;
        let chosen = listing.map(|it| choose(client, &it, &constraints, installers));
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
        wheels.push((remote.link.file.clone(), wheel));
    }
    Ok(wheels)
}

fn wanted(check: &Check<'_>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if check.installation.packages().all(|(_, package)| package.metadata.requires.is_empty()) {
        return names;
    }
    let (diagnostics, imports) = judge::with_imports(check);
    let mut wants_all = false;
    for diagnostic in diagnostics {
        match diagnostic.doubt {
            Some(Doubt::Supplied { by } | Doubt::FromRequirement(Some(by))) => {
                names.insert(normalize_name(&by));
            }
            Some(Doubt::FromRequirement(None)) => wants_all = true,
            _ => {}
        }
    }
    for imports in imports {
        for module in imports.unfound_modules() {
            let likely = imports.files.likely_suppliers(module);
            // Any of the requirements may be the one that supplies a module which none is named for.
            wants_all |= likely.is_empty();
            names.extend(likely.into_iter().map(str::to_owned));
        }
        if wants_all {
            names.extend(imports.files.unseen.iter().map(|&name| name.to_owned()));
        }
    }
    names.retain(|name| !check.installation.has_package(name));
    names
}

/// Where the wheel would be installed, the latest Python first.
fn installers(check: &Check<'_>) -> Vec<Installer> {
    let (systems, is_of_tag) = match check.choice.targets.first() {
        Some((target, _)) => (vec![target.os()], target.role < Role::Distribution),
        None => (systems_for_pure_code(check), true),
    };
    // A tag admits every later system.
    let admits_later = is_of_tag && check.settings.targets.is_empty();
    let pythons = check.installation.pythons.admitted.iter().rev();
    let pairs = pythons.cartesian_product(&systems);
    let installers = pairs.map(|(&python, os)| Installer::new(os.clone(), python));
    installers.map(|it| if admits_later { it.on_newest_system() } else { it }).collect()
}

/// Those of `--target` or of the tags. A wheel for any system gets the commonest of each kind.
fn systems_for_pure_code(check: &Check<'_>) -> Vec<Os> {
    const COMMONEST: [&str; 3] = ["manylinux_2_28_x86_64", "macosx_14_0_arm64", "win_amd64"];
    let asked = check.settings.targets.iter();
    let asked = asked.filter_map(|spec| Some(spec.targets(Arch::X86_64, None).ok()?.first()?.os()));
    let mut systems = Vec::from_iter(asked);
    if systems.is_empty() {
        let platforms = check.tags().into_iter().flat_map(|tags| &tags.platforms);
        systems.extend(platforms.filter_map(Os::of_tag));
    }
    if check.promised().is_pure {
        systems.extend(COMMONEST.iter().filter_map(|tag| Os::of_tag(&PlatformTag::parse(tag))));
    }
    systems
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
            if !admit(constraints, version) {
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
