//! The targets of a wheel: those that were asked for and apply to it, or else its own tags.

use super::{BuiltFor, Choice, Request, linux, opens_libraries};
use crate::check::siblings;
use crate::error::Cause;
use crate::install::wheel::Wheel;
use crate::platform::{Arch, Libc, Platform};
use crate::system::database;
use crate::system::target::{Role, Target, TargetSpec};

pub(super) fn choose(wheel: &Wheel, request: Request<'_>) -> Result<Choice, Cause> {
    let Request { installation, built_for, settings, siblings } = request;
    let tags = &wheel.tags;
    let mut choice = Choice { platforms: tags.platforms.clone(), ..Choice::default() };
    let mut specs = Vec::from_iter(settings.targets.iter().filter(|it| siblings.applies(it, tags)));
    let is_pure = tags.platforms.iter().any(|tag| tag.platform == Platform::Any);
    if built_for.arch.is_none() && is_pure {
        if opens_libraries(installation) {
            for spec in &specs {
                choice.add(spec.targets(Arch::X86_64, built_for.libc)?);
            }
            if specs.is_empty() {
                let current = database::policies(Arch::X86_64, Libc::Glibc).pop();
                choice.example = current.map(|policy| Target::described(policy, Role::Floor));
            }
            return Ok(choice);
        }
        // It installs on every target, and holds nothing that one would load.
        specs.clear();
    } else if built_for.arch.is_none() && settings.are_targets_configured {
        // A project's Linux targets must not fail the job that builds its macOS wheels.
        let others = specs.extract_if(.., |spec| !siblings::is_for(spec, tags));
        choice.skipped.extend(others.map(TargetSpec::name));
    }
    if specs.is_empty() {
        for target in of_own_tags(wheel, built_for) {
            let oldest = linux::oldest_in_place_of(&target, wheel, request, &mut choice.skipped);
            if oldest.is_empty() {
                choice.add([target]);
            } else {
                choice.replaced_floors.push(target);
                choice.add(oldest);
            }
        }
        return Ok(choice);
    }
    // A wheel without code for Linux keeps what is wrong with its own tags.
    if built_for.arch.is_some() {
        choice.platforms.clear();
    }
    for spec in specs {
        choice.add(built_for.targets(spec)?);
        if let TargetSpec::Tag(tag) = spec {
            choice.platforms.push(tag.clone());
        }
    }
    Ok(choice)
}

fn of_own_tags(wheel: &Wheel, built_for: BuiltFor) -> Vec<Target> {
    let (arch, libc) = (built_for.arch.unwrap_or(Arch::X86_64), built_for.libc);
    // A tag that is older than any system is a finding, and the files are still checked.
    let on_oldest_policy = || {
        let oldest = *database::policies(arch, libc.unwrap_or(Libc::Glibc)).first()?;
        TargetSpec::Policy(oldest.libc(), oldest.release().without_patch()).targets(arch, libc).ok()
    };
    let of_tag = |tag| TargetSpec::Tag(tag).targets(arch, libc).ok().or_else(on_oldest_policy);
    wheel.tags.platforms.iter().cloned().filter_map(of_tag).flatten().collect()
}
