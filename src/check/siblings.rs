//! What the check of one wheel knows of the others in the run. It comes from their file names and
//! zip directories, so that each report can be written as soon as its wheel is checked.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use super::discover::is_wheel_name;
use super::{Input, Settings};
use crate::diagnostic::Diagnostic;
use crate::input::Archive;
use crate::install::{Location, Named};
use crate::platform::{Os, Platform, PlatformTag, Tags, WheelName, normalize_name};
use crate::rules::common::release;
use crate::system::target::TargetSpec;
use crate::text;

/// The default is that of a wheel on its own, to which every target applies.
#[derive(Default)]
pub struct Siblings {
    /// The targets that some wheel of the run is for, by name. The other wheels skip them.
    selective: BTreeSet<String>,
    /// By normalised project name.
    platforms: BTreeMap<String, BTreeSet<PlatformTag>>,
    /// By the wheel's label.
    mismatches: HashMap<String, Vec<Diagnostic>>,
}

impl Siblings {
    /// `unmatched` are the targets that no wheel of the run is for.
    pub(super) fn new(
        wheels: &[Named],
        unmatched: &[&TargetSpec],
        settings: &Settings,
    ) -> Siblings {
        let mut selective: BTreeSet<_> = settings.targets.iter().map(TargetSpec::name).collect();
        for target in unmatched {
            selective.remove(&target.name());
        }
        let mut platforms: BTreeMap<String, BTreeSet<PlatformTag>> = BTreeMap::new();
        for wheel in wheels {
            let tags = wheel.name.tags.platforms.iter().cloned();
            platforms.entry(wheel.project()).or_default().extend(tags);
        }
        Siblings { selective, platforms, mismatches: release::mismatches(wheels, settings.upload) }
    }

    /// A target applies to the wheels that it is for, and to all if there are none.
    pub(super) fn applies(&self, target: &TargetSpec, tags: &Tags) -> bool {
        !self.selective.contains(&target.name())
            || tags.platforms.iter().any(|tag| tag.platform == Platform::Any)
            || is_for(target, tags)
    }

    /// Whether some wheel of the project installs on a system.
    pub(super) fn serve(&self, project: &str, os: &Os) -> bool {
        let mut tags = self.platforms.get(&normalize_name(project)).into_iter().flatten();
        tags.any(|tag| os.accepts(tag))
    }

    pub(super) fn mismatches(&self, label: &str) -> &[Diagnostic] {
        self.mismatches.get(label).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn is_for(target: &TargetSpec, tags: &Tags) -> bool {
    target.admits_python_of(tags) && tags.platforms.iter().any(|tag| target.is_for(&tag.platform))
}

/// Leaves the targets that none of these wheels is for.
pub(super) fn drop_matched(targets: &mut Vec<&TargetSpec>, wheels: &[Named]) {
    targets.retain(|target| {
        let wheels = wheels.iter().filter(|wheel| target.admits_python_of(&wheel.name.tags));
        let tags = wheels.flat_map(|wheel| &wheel.name.tags.platforms);
        let platforms: BTreeSet<&Platform> = tags.map(|tag| &tag.platform).collect();
        !platforms.iter().any(|platform| target.is_for(platform))
    });
}

pub(super) fn project_of(input: &Input) -> Option<String> {
    input.wheel_name().map(|name| normalize_name(&name.name))
}

/// The wheels among some inputs that have proper file names.
pub(super) fn named(inputs: &[Input]) -> Vec<Named> {
    let mut wheels = Vec::new();
    for input in inputs {
        let (name, location) = match (input, input.wheel_name()) {
            (Input::File(path), Some(name)) => (name, Location::File(path.clone())),
            (Input::Remote(remote), Some(name)) => (name, Location::Remote(remote.clone())),
            (Input::File(path), None) if text::has_ending(path, ".zip") => {
                wheels.extend(named_in_zip(&input.label(), path));
                continue;
            }
            _ => continue,
        };
        wheels.push(Named { label: input.label(), name, location });
    }
    wheels
}

/// A zip that cannot be read is reported by its own check.
fn named_in_zip(label: &str, path: &Path) -> Vec<Named> {
    let Ok(archive) = Archive::open(path) else { return Vec::new() };
    let mut wheels = Vec::new();
    for (position, member) in archive.members.iter().enumerate() {
        if is_wheel_name(&member.name)
            && let Some(name) = WheelName::parse(text::file_name(&member.name))
        {
            let location = Location::Member(path.to_owned(), position);
            wheels.push(Named { label: format!("{label}/{}", member.name), name, location });
        }
    }
    wheels
}
