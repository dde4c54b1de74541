//! The oldest system that a build is promised to, the oldest that its code allows, and what
//! raised either.

use serde::Serialize;

use crate::check::{Check, linux, word};
use crate::diagnostic::{Diagnostic, Diagnostics, Trait};
use crate::platform::{Platform, Release};
use crate::report::Finding;
use crate::system::database::System;

pub struct Floor {
    /// The wheel's oldest manylinux, musllinux or macOS tag.
    tag: Option<(Release, String)>,
    /// The oldest policy that is not too old for the code.
    policy: Option<System>,
    /// Nothing else keeps the build from that policy.
    is_best: bool,
    /// What keeps it from each older policy that an earlier build had.
    held_back: Vec<(System, Vec<Finding>)>,
}

#[derive(Serialize)]
pub struct FloorChange {
    pub old_tag: Option<String>,
    pub new_tag: Option<String>,
    pub old_needs: Option<String>,
    pub new_needs: Option<String>,
    /// Systems that the old build served are too old for the new one.
    pub raised: bool,
    pub raised_by: Vec<Finding>,
}

/// Code that cannot be read, or is for another system, says nothing of this one's age.
fn has_age(check: &Check<'_>, found: &[Diagnostic]) -> bool {
    let is_unusable = |one: &Diagnostic| one.is_failure() && one.has(Trait::Unusable);
    check.installation.judged_files().any(|(_, file)| file.elf().is_some())
        && !found.iter().any(is_unusable)
}

impl Floor {
    pub fn of<'a>(
        check: &Check<'_>,
        found: &[Diagnostic],
        earlier: impl Iterator<Item = &'a Floor>,
    ) -> Floor {
        let tags = check.tags().into_iter().flat_map(|tags| &tags.platforms);
        let tags = tags.filter_map(|tag| match tag.platform {
            Platform::Portable { release, .. } | Platform::Macos { release, .. } => {
                Some((release, tag.text.clone()))
            }
            _ => None,
        });
        let (best, policies) = (linux::best_policy(check), linux::policies(check));
        // What fails on the newest policy too does not tell how old a system may be.
        let ageless: Diagnostics = match (best, policies.last()) {
            (None, Some(&newest)) => linux::blockers(check, newest).into_iter().collect(),
            _ => Diagnostics::default(),
        };
        let too_new_for = |policy: System| {
            let mut found = linux::blockers(check, policy);
            found.retain(|blocker| ageless.like(blocker).is_none());
            found
        };
        let is_too_old = |&policy: &System| !too_new_for(policy).is_empty();
        let oldest = || policies.get(policies.partition_point(is_too_old)).copied();
        let policy = if has_age(check, found) { best.or_else(oldest) } else { None };
        let earlier: Vec<System> = earlier.filter_map(|floor| floor.policy).collect();
        let mut held_back = Vec::new();
        for &older in policies.iter().filter(|older| earlier.contains(older)) {
            if policy.is_some_and(|policy| older.release() < policy.release()) {
                held_back.push((older, word::findings(&too_new_for(older), &check.context())));
            }
        }
        Floor { tag: tags.min(), policy, is_best: best.is_some(), held_back }
    }

    fn needs(&self) -> Option<String> {
        self.policy.map(System::tag)
    }

    pub fn best_tag(&self) -> Option<String> {
        if self.is_best { self.needs() } else { None }
    }

    pub fn promised(&self) -> Option<Release> {
        self.tag.as_ref().map(|(release, _)| *release)
    }

    /// `None` if neither the tag's release nor the code's need has moved.
    pub fn change(old: &Floor, new: &Floor, loses_distributions: bool) -> Option<FloorChange> {
        let needed = |floor: &Floor| floor.policy.as_ref().map(|one| one.release().without_patch());
        let releases = |floor: &Floor| (floor.promised(), needed(floor));
        // Under a tag that stays, the code may use all that the tag promises. And a tag that
        // rises to what the code always needed takes nothing from anyone.
        let (before, after) = match (releases(old), releases(new)) {
            ((tag, was), (same, is)) if tag == same && was.zip(is).is_none_or(|(a, b)| a == b) => {
                return None;
            }
            ((tag, needed), (new_tag, new_needed)) if loses_distributions => {
                (needed.max(tag), new_needed.max(new_tag))
            }
            ((Some(tag), needed), (Some(new_tag), _)) => (needed.max(Some(tag)), Some(new_tag)),
            ((tag, needed), (_, new_needed)) => (needed.max(tag), new_needed),
        };
        let held_back = new.held_back.iter().find(|&&(policy, _)| Some(policy) == old.policy);
        let tag = |floor: &Floor| floor.tag.as_ref().map(|(_, text)| text.clone());
        Some(FloorChange {
            old_tag: tag(old),
            new_tag: tag(new),
            old_needs: old.needs(),
            new_needs: new.needs(),
            raised: before.is_some() && after > before,
            raised_by: held_back.map(|(_, findings)| findings.clone()).unwrap_or_default(),
        })
    }
}
