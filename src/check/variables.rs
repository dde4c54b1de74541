//! Says when `LD_LIBRARY_PATH` or `LD_PRELOAD` decides the answer, or could not be followed.

use rustc_hash::FxHashSet;

use super::Check;
use crate::diagnostic::{Diagnostic, Diagnostics, LibraryProblem, Severity, Unverified};
use crate::input::resolve;
use crate::install::{Installation, Interpreter};
use crate::system::target::{System, Target};
use crate::text;

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
const PRELOAD: &str = "LD_PRELOAD";

/// Checks again without the variables that are set, and names the files whose errors differ.
pub(super) fn changes(
    check: &Check<'_>,
    target: &Target,
    interpreter: &Interpreter,
    found: &Diagnostics,
) -> Vec<Diagnostic> {
    let mut set = vec![(LIBRARY_PATH, &target.library_path), (PRELOAD, &target.preload)];
    set.retain(|(_, entries)| !entries.is_empty());
    let mut changes = absent_entries(&check.installation, target);
    let mut explained = Vec::new();
    // Each alone, then both: where either has the effect, clearing one changes nothing.
    for cleared in set.chunks(1).chain(set.chunks_exact(2)) {
        let settings: Vec<_> =
            cleared.iter().map(|(name, entries)| (*name, entries.join(":"))).collect();
        let unset =
            check.run(&without(target, &settings), interpreter).diagnostics(Severity::Error);
        for (mends, these, others) in [(true, &unset, found), (false, found, &unset)] {
            for error in errors_only_in(these, others) {
                let outcome = (error.file.clone(), mends);
                if cleared.len() > 1 && explained.contains(&outcome) {
                    continue;
                }
                explained.push(outcome);
                let problem = LibraryProblem::Variable { settings: settings.clone(), mends };
                changes.push(Diagnostic {
                    package: error.package,
                    file: error.file.clone(),
                    ..Diagnostic::new(Severity::Warning, problem).on(target)
                });
            }
        }
    }
    changes
}

fn without(target: &Target, settings: &[(&str, String)]) -> Target {
    let mut target = target.clone();
    for (name, _) in settings {
        if *name == PRELOAD { &mut target.preload } else { &mut target.library_path }.clear();
    }
    target
}

/// A file that fails either way, if for another reason, does not owe its fate to the variable.
fn errors_only_in<'a>(these: &'a Diagnostics, others: &Diagnostics) -> Vec<&'a Diagnostic> {
    let is_error = |diagnostic: &&Diagnostic| diagnostic.severity == Severity::Error;
    let failing: FxHashSet<_> = others.iter().filter(is_error).map(|error| &error.file).collect();
    these.iter().filter(is_error).filter(|error| !failing.contains(&error.file)).collect()
}

/// Stale directories in `LD_LIBRARY_PATH` are common and harmless, so those count only where the
/// target is a description, which has no directories at all.
fn absent_entries(installation: &Installation, target: &Target) -> Vec<Diagnostic> {
    let is_absent = |path: &&String| match &target.system {
        _ if !path.starts_with('/') || path.contains('$') => false,
        _ if installation
            .own_directories
            .iter()
            .any(|directory| text::is_within(path, directory)) =>
        {
            resolve(&*installation.tree, path).is_err()
        }
        System::Real(machine, _) => resolve(&*machine.tree, path).is_err(),
        System::Described(_) => true,
    };
    let directories = if target.runtime().is_none() { &target.library_path[..] } else { &[] };
    let note = |(name, entries): (&'static str, &[String])| {
        let absent: Vec<String> = entries.iter().filter(is_absent).cloned().collect();
        (!absent.is_empty()).then(|| {
            Diagnostic::new(Severity::Note, Unverified::AbsentEntries(name, absent)).on(target)
        })
    };
    [(LIBRARY_PATH, directories), (PRELOAD, &target.preload)].into_iter().filter_map(note).collect()
}
