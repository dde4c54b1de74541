//! Says when `LD_LIBRARY_PATH` or `LD_PRELOAD` decides the answer, or could not be followed.

use rustc_hash::FxHashSet;

use crate::check::Check;
use crate::diagnostic::{Diagnostic, Diagnostics, Problem};
use crate::input::resolve;
use crate::install::{Installation, Interpreter};
use crate::rules::Detail;
use crate::system::System;
use crate::system::linux::Linux;
use crate::system::target::Target;

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
const PRELOAD: &str = "LD_PRELOAD";

/// Checks again without the variables that are set, and names the files whose errors differ.
pub(super) fn changes(
    check: &Check<'_>,
    target: &Target,
    interpreter: &Interpreter,
    found: &Diagnostics,
) -> Vec<Diagnostic> {
    let Some(linux) = target.linux() else { return Vec::new() };
    let mut set = vec![(LIBRARY_PATH, &linux.library_path), (PRELOAD, &linux.preload)];
    set.retain(|(_, entries)| !entries.is_empty());
    let mut changes = absent_entries(&check.installation, linux);
    let mut explained = FxHashSet::default();
    // Each alone, then both: where either has the effect, clearing one changes nothing.
    for cleared in set.chunks(1).chain(set.chunks_exact(2)) {
        let settings: Vec<_> =
            cleared.iter().map(|(name, entries)| (*name, entries.join(":"))).collect();
        let unset = crate::rules::judge(
            &check.run(&without(target, &settings), interpreter),
            Detail::Alarms,
        );
        for (helps, these, others) in [(true, &unset, found), (false, found, &unset)] {
            for failure in failures_only_in(these, others) {
                if !explained.insert((failure.file.clone(), helps)) && cleared.len() > 1 {
                    continue;
                }
                let change =
                    Diagnostic::new(Problem::Variable { settings: settings.clone(), helps });
                changes.push(Diagnostic {
                    file: failure.file.clone(),
                    ..change.of_package(failure.package)
                });
            }
        }
    }
    changes.into_iter().map(|change| change.on(target)).collect()
}

fn without(target: &Target, settings: &[(&str, String)]) -> Target {
    let mut target = target.clone();
    if let Some(linux) = target.linux_mut() {
        for (name, _) in settings {
            let entries =
                if *name == PRELOAD { &mut linux.preload } else { &mut linux.library_path };
            entries.clear();
        }
    }
    target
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
