//! The checks, which turn an installation and what its loads showed into diagnostics.
//!
//! A rule states facts: the problem, the file's exposure, and any doubt. It never says how grave
//! that is. A guess that several rules share comes from `evidence`.

pub mod common;
mod embedded;
mod evidence;
pub mod linux;
mod macos;
pub mod python;
mod system;
mod windows;

use std::path::Path;

pub use system::Detail;

use self::system::SystemRules;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::install::refusals;
use crate::install::wheel::Wheel;
use crate::install::{Installation, PackageId};
use crate::load::Load;
use crate::platform::{OsKind, PlatformTag, normalize_name};
use crate::system::AnySystem;
use crate::system::target::Target;

fn rules_for(target: &Target) -> &dyn SystemRules {
    match &target.system {
        AnySystem::Linux(linux) => linux,
        AnySystem::Macos(macos) => macos,
        AnySystem::Windows(windows) => windows,
    }
}

/// Everything that depends on the target. Of two diagnostics on one fault that are equally grave,
/// the earlier is kept.
pub fn judge(load: &Load<'_>, detail: Detail) -> Diagnostics {
    let rules = rules_for(load.target);
    let mut found = Diagnostics::default();
    found.extend(common::other_builds::check(load, rules));
    found.extend(python::extensions::check(load));
    found.extend(python::symbols::check(load, rules));
    found.extend(rules.refusals(load));
    common::faults::check(load, rules, detail, &mut found);
    found.extend(rules.check(load));
    found.extend(common::conflicts::check(load));
    found.extend(python::numpy::check(load));
    found.extend(common::contents::check(load));
    found.extend(python::implementations::on_pypy(load));
    found.extend(python::opened::check(load));
    found.on(load.target)
}

/// Only what the loader refuses and what the tag's policy forbids.
pub fn judge_loading(load: &Load<'_>) -> Diagnostics {
    let rules = rules_for(load.target);
    let mut found = Diagnostics::from_iter(rules.refusals(load));
    common::faults::check(load, rules, Detail::Alarms, &mut found);
    found.on(load.target)
}

/// What is wrong with the files of any input, on any target.
pub fn judge_files(installation: &Installation) -> Vec<Diagnostic> {
    let mut found = common::damage::check(installation);
    found.extend(linux::search_paths::check(installation));
    found
}

/// What PyPI refuses in a source distribution.
pub fn judge_sdist(path: &Path) -> Vec<Diagnostic> {
    refusals::of_sdist(path).found.iter().map(common::installing::refused).collect()
}

/// What is wrong with a wheel as such. `platforms` are the tags that it is checked against: its
/// own, or those of `--target`.
pub fn judge_wheel(
    wheel: &Wheel,
    installation: &Installation,
    platforms: &[PlatformTag],
) -> Vec<Diagnostic> {
    let mut found = common::packaging::check(wheel, installation);
    found.extend(common::installing::check(wheel, platforms));
    found.extend(common::tags::check(&wheel.tags, platforms));
    found.extend(python::implementations::in_none_wheel(&wheel.tags, installation));
    found.extend(common::release::excluded_python(wheel));
    found.extend(embedded::check(&wheel.tags, installation));
    found.into_iter().map(|diagnostic| diagnostic.of_package(PackageId::INPUT)).collect()
}

/// What keeps one of an environment's wheels from being installed.
pub fn judge_installing(wheel: &Wheel, installation: &Installation, os: OsKind) -> Vec<Diagnostic> {
    let package = installation.package_named(&normalize_name(&wheel.metadata.name));
    let found = common::installing::on_systems(wheel, &[os], false);
    found.into_iter().map(|diagnostic| diagnostic.of_package(package)).collect()
}

/// The one fault of an environment that was installed for something else than the target.
pub fn judge_as_a_whole(installation: &Installation, target: &Target) -> Option<Diagnostic> {
    common::whole::check(installation, target, rules_for(target))
}

/// Takes out what only follows from such a fault.
pub fn drop_consequences(load: &Load<'_>, found: &mut Vec<Diagnostic>) {
    common::whole::drop_consequences(load, rules_for(load.target), found);
}

/// Says that a description was checked in place of the user's machine.
pub fn judge_stand_in(target: &Target) -> Diagnostic {
    Diagnostic::new(rules_for(target).stand_in()).on(target)
}
