//! The oldest tag that an input can carry, and what keeps it from older ones.

use crate::binary::VersionNeed;
use crate::check::Check;
use crate::diagnostic::{Diagnostic, Problem, Trait};
use crate::install::{Interpreter, Kind};
use crate::loader::linux::other_build;
use crate::platform::Libc;
use crate::rules;
use crate::system::database::{self, System};
use crate::system::linux::Linux;
use crate::system::target::{Role, Target};

/// The named policies for what the input was built for, oldest first.
pub fn policies(check: &Check<'_>) -> Vec<System> {
    let Some(arch) = check.built_for.arch else { return Vec::new() };
    database::policies(arch, check.built_for.libc.unwrap_or(Libc::Glibc))
}

/// The oldest policy that nothing holds the input back from.
pub fn best_policy(check: &Check<'_>) -> Option<System> {
    if check.installation.kind == Kind::Environment {
        return None;
    }
    let serves = |policy: &System| blockers(check, *policy).is_empty();
    let mut candidates = policies(check).into_iter().filter(|&policy| may_serve(check, policy));
    let oldest = candidates.next()?;
    if serves(&oldest) {
        return Some(oldest);
    }
    // What fails on the newest policy as well is no matter of age; no tag fixes it.
    let later: Vec<System> = candidates.collect();
    if !later.last().is_some_and(serves) {
        return None;
    }
    later.into_iter().find(serves)
}

/// A quick test that spares most policies a full load: some file is for this system, and none
/// needs a version that the system lacks.
fn may_serve(check: &Check<'_>, policy: System) -> bool {
    let linux = Linux::described(policy);
    let files = check.installation.judged_files().filter_map(|(_, file)| file.elf());
    let files: Vec<_> = files.filter(|elf| other_build(elf, &linux).is_none()).collect();
    let is_unmet = |need: &VersionNeed| {
        policy.lacks_version(&need.library, &need.name)
            && !need.weak
            && check.installation.files_named(&need.library).is_empty()
    };
    let mut needs = files.iter().flat_map(|elf| elf.symbols.version_needs());
    !files.is_empty() && (policy.libc() == Libc::Musl || !needs.any(is_unmet))
}

/// What keeps the input from a policy.
pub fn blockers(check: &Check<'_>, policy: System) -> Vec<Diagnostic> {
    let newest = database::newest(policy.arch(), policy.libc());
    // Even a standalone library should not get a tag that is too old for what it needs.
    let needs_later_library =
        |diagnostic: &Diagnostic| match (&diagnostic.problem, &diagnostic.subject, newest) {
            (Problem::MissingLibrary, Some(library), Some(newest)) => {
                newest.library(library.name()).is_some()
            }
            _ => false,
        };
    let target = Target::described(policy, Role::Floor);
    let load = check.load(&target, &Interpreter::Described);
    let mut found = rules::linux::beyond_every_policy(&load);
    found.extend(rules::judge_loading(&load).into_vec());
    let mut found = found.into_vec();
    found.retain(|one| one.has(Trait::Tag) && (one.is_failure() || needs_later_library(one)));
    found
}
