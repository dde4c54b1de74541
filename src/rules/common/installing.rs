//! What keeps a wheel from being installed, or from being installed as it was built.

use crate::diagnostic::{Diagnostic, Problem, Subject};
use crate::install::refusals::{Collision, Part, Refusal};
use crate::install::wheel::Wheel;
use crate::platform::{OsKind, Platform, PlatformTag};

/// `platforms` are the tags that the wheel is checked against.
pub fn check(wheel: &Wheel, platforms: &[PlatformTag]) -> Vec<Diagnostic> {
    let systems = Vec::from_iter(platforms.iter().filter_map(system_of));
    on_systems(wheel, &systems, platforms.iter().any(|tag| tag.platform == Platform::Any))
}

pub fn on_systems(wheel: &Wheel, systems: &[OsKind], is_for_any: bool) -> Vec<Diagnostic> {
    let refusals = &wheel.refusals;
    let mut found = Vec::from_iter(refusals.found.iter().map(refused));
    for mismatch in &wheel.mismatches {
        let problem = Problem::FailsVerification { cause: mismatch.cause.clone() };
        found.push(Diagnostic::new(problem).in_file(&mismatch.file));
    }
    let is_for = |os| systems.contains(&os);
    let in_file =
        |problem: Problem| move |file: &String| Diagnostic::new(problem.clone()).in_file(file);
    if is_for(OsKind::Windows) {
        found.extend(refusals.not_on_windows.iter().map(in_file(Problem::NoNameOnWindows)));
    } else {
        found.extend(refusals.with_backslashes.iter().map(in_file(Problem::Backslashes)));
    }
    if is_for_any || is_for(OsKind::Macos) || is_for(OsKind::Windows) {
        found.extend(refusals.collisions.iter().map(collides));
    }
    if wheel.is_quick {
        found.push(Diagnostic::new(Problem::ReadInPart));
    }
    found
}

pub fn refused(refusal: &Refusal) -> Diagnostic {
    let Refusal { by, part, file, cause } = refusal.clone();
    let problem = match part {
        Part::Project => Problem::OfOtherProject { cause },
        _ => Problem::Invalid { by, part, cause },
    };
    Diagnostic { file, ..Diagnostic::new(problem) }
}

fn collides(collision: &Collision) -> Diagnostic {
    let problem = if collision.loses_data {
        Problem::FilesDifferByCase
    } else {
        Problem::ModulesDifferByCase
    };
    Diagnostic::new(problem).in_file(&collision.file).about(Subject::Item(collision.other.clone()))
}

fn system_of(tag: &PlatformTag) -> Option<OsKind> {
    match tag.platform {
        Platform::Portable { .. } | Platform::Linux(_) => Some(OsKind::Linux),
        Platform::Macos { .. } => Some(OsKind::Macos),
        Platform::Windows { .. } => Some(OsKind::Windows),
        Platform::Any | Platform::Embedded(_) | Platform::Unknown => None,
    }
}
