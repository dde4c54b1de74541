//! Says when `LD_LIBRARY_PATH` or `LD_PRELOAD` decides the answer, or could not be followed.

use rustc_hash::FxHashSet;

use crate::diagnostic::{Diagnostic, Diagnostics, Problem};
use crate::input::resolve;
use crate::install::Installation;
use crate::load::Load;
use crate::system::System;
use crate::system::linux::Linux;
use crate::system::target::Target;

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
const PRELOAD: &str = "LD_PRELOAD";

/// A target without some of its variables.
pub struct Cleared {
    pub target: Target,
    /// Their names, and the values that they had.
    settings: Vec<(&'static str, String)>,
}

/// Each variable that is set alone, then both: where either has the effect, clearing one changes
/// nothing.
pub fn ways_to_clear(target: &Target) -> Vec<Cleared> {
    let mut ways = Vec::new();
    for names in [&[LIBRARY_PATH][..], &[PRELOAD], &[LIBRARY_PATH, PRELOAD]] {
        let mut target = target.clone();
        let Some(linux) = target.linux_mut() else { break };
        let mut settings = Vec::new();
        for &name in names {
            let entries =
                if name == PRELOAD { &mut linux.preload } else { &mut linux.library_path };
            settings.push((name, std::mem::take(entries).join(":")));
        }
        if settings.iter().all(|(_, value)| !value.is_empty()) {
            ways.push(Cleared { target, settings });
        }
    }
    ways
}

/// Names the files whose errors differ from what was found without the variables.
pub fn check(
    load: &Load<'_>,
    found: &Diagnostics,
    without: &[(Cleared, Diagnostics)],
) -> Vec<Diagnostic> {
    let Some(linux) = load.target.linux() else { return Vec::new() };
    let mut changes = absent_entries(load.installation, linux);
    let mut explained = FxHashSet::default();
    for (Cleared { settings, .. }, unset) in without {
        for (helps, these, others) in [(true, unset, found), (false, found, unset)] {
            for failure in failures_only_in(these, others) {
                if !explained.insert((&failure.file, helps)) && settings.len() > 1 {
                    continue;
                }
                let change =
                    Diagnostic::new(Problem::Variable { settings: settings.clone(), helps });
                let file = failure.file.clone();
                changes.push(Diagnostic { file, ..change.of_package(failure.package) });
            }
        }
    }
    changes.into_iter().map(|change| change.on(load.target)).collect()
}

/// A file that fails either way, if for another reason, does not owe its fate to the variable.
fn failures_only_in<'a>(these: &'a Diagnostics, others: &Diagnostics) -> Vec<&'a Diagnostic> {
    let failing: FxHashSet<_> =
        others.iter().filter(|one| one.is_failure()).map(|one| &one.file).collect();
    these.iter().filter(|one| one.is_failure() && !failing.contains(&one.file)).collect()
}

/// Stale directories in `LD_LIBRARY_PATH` are common and harmless, so those count only where the
/// target is a description, which has no directories at all.
fn absent_entries(installation: &Installation, linux: &Linux) -> Vec<Diagnostic> {
    let is_absent = |path: &&String| {
        if !path.starts_with('/') || path.contains('$') {
            return false;
        }
        if installation.holds(path) {
            return resolve(&*installation.tree, path).is_err();
        }
        linux.machine().is_none_or(|machine| resolve(&*machine.tree, path).is_err())
    };
    let directories = if linux.machine().is_none() { &linux.library_path[..] } else { &[] };
    let mut found = Vec::new();
    for (variable, entries) in [(LIBRARY_PATH, directories), (PRELOAD, &linux.preload)] {
        let entries: Vec<String> = entries.iter().filter(is_absent).cloned().collect();
        if !entries.is_empty() {
            found.push(Diagnostic::new(Problem::AbsentEntries { variable, entries }));
        }
    }
    found
}
