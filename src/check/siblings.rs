//! What the check of one wheel knows of the others in the run. It comes from their file names and
//! zip directories, so that each report can be written as soon as its wheel is checked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Input;
use super::discover::is_wheel_name;
use super::{Settings, release};
use crate::diagnostic::Diagnostic;
use crate::index::Remote;
use crate::input::Archive;
use crate::platform::{Os, Platform, PlatformTag, Tags, WheelName, normalize_name};
use crate::system::target::TargetSpec;
use crate::text;

/// The default is that of a wheel on its own, to which every target applies.
#[derive(Default)]
pub struct Siblings {
    /// The names of the targets that are left to the wheels that they are for.
    selective: BTreeSet<String>,
    /// By normalised project name.
    platforms: BTreeMap<String, BTreeSet<PlatformTag>>,
    /// By the wheel's label.
    mismatches: BTreeMap<String, Vec<Diagnostic>>,
}

impl Siblings {
    /// `unfitted` are the targets that no wheel of the run is for.
    pub(super) fn new(wheels: &[Named], unfitted: &[&TargetSpec], settings: &Settings) -> Siblings {
        let mut selective: BTreeSet<_> = settings.targets.iter().map(TargetSpec::name).collect();
        for target in unfitted {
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
pub(super) fn drop_fitted(targets: &mut Vec<&TargetSpec>, wheels: &[Named]) {
    targets.retain(|target| {
        let wheels = wheels.iter().filter(|wheel| target.admits_python_of(&wheel.name.tags));
        let tags = wheels.flat_map(|wheel| &wheel.name.tags.platforms);
        let platforms: BTreeSet<&Platform> = tags.map(|tag| &tag.platform).collect();
        !platforms.iter().any(|platform| target.is_for(platform))
    });
}

pub(super) fn project_of(input: &Input) -> Option<String> {
    let file_name = match input {
        Input::File(path) => text::name_of(path),
        Input::Remote(remote) => remote.link.file.clone(),
        _ => return None,
    };
    WheelName::parse(&file_name).map(|name| normalize_name(&name.name))
}

/// A wheel with a proper file name, not yet opened.
pub(super) struct Named {
    pub label: String,
    pub name: WheelName,
    path: PathBuf,
    /// Its position among the members, if `path` is a zip of wheels.
    member: Option<usize>,
    remote: Option<Arc<Remote>>,
}

impl Named {
    pub fn all(inputs: &[Input]) -> Vec<Named> {
        let mut wheels = Vec::new();
        for input in inputs {
            if let Input::Remote(remote) = input
                && let Some(name) = WheelName::parse(&remote.link.file)
            {
                let (label, remote) = (input.label(), Some(remote.clone()));
                wheels.push(Named {
                    path: label.clone().into(),
                    label,
                    name,
                    member: None,
                    remote,
                });
            }
            let Input::File(path) = input else { continue };
            let (label, file_name) = (input.label(), text::name_of(path));
            if let Some(name) = WheelName::parse(&file_name) {
                wheels.push(Named { label, name, path: path.clone(), member: None, remote: None });
            } else if file_name.to_ascii_lowercase().ends_with(".zip") {
                wheels.extend(Named::in_zip(&label, path));
            }
        }
        wheels
    }

    /// A zip that cannot be read is reported by its own check.
    fn in_zip(label: &str, path: &Path) -> Vec<Named> {
        let Ok(archive) = Archive::open(path) else { return Vec::new() };
        let mut wheels = Vec::new();
        for (position, member) in archive.members.iter().enumerate() {
            let name = WheelName::parse(text::file_name(&member.name));
            if let Some(name) = name.filter(|_| is_wheel_name(&member.name)) {
                let label = format!("{label}/{}", member.name);
                let (path, member) = (path.to_owned(), Some(position));
                wheels.push(Named { label, name, path, member, remote: None });
            }
        }
        wheels
    }

    pub fn project(&self) -> String {
        normalize_name(&self.name.name)
    }

    /// The directory or zip that holds it.
    pub fn directory(&self) -> &Path {
        match self.member {
            Some(_) => &self.path,
            None => self.path.parent().unwrap_or(&self.path),
        }
    }

    pub fn open(&self) -> Option<Archive> {
        if let Some(remote) = &self.remote {
            return remote.archive().ok();
        }
        let archive = Archive::open(&self.path).ok()?;
        match self.member {
            Some(position) => archive.nested(archive.members.get(position)?).ok(),
            None => Some(archive),
        }
    }
}
