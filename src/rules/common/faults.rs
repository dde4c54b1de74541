//! Turns the faults that every loader has into diagnostics.

use std::sync::Arc;

use super::symbols::Undefined;
use super::{libraries, other_builds, versions};
use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Diagnostics, Exposure, Problem};
use crate::load::{Load, LoadedFile};
use crate::loader::{Fault, Object, Refusal};
use crate::rules::system::{Detail, SystemRules};

/// A library under many roots repeats its faults, so they go straight into `found`.
pub fn check(load: &Load<'_>, rules: &dyn SystemRules, detail: Detail, found: &mut Diagnostics) {
    let mut undefined = Undefined::new(rules, detail);
    for loaded in load.processes() {
        for assumption in &loaded.process.assumed {
            let Some(file) = load.file_in(loaded, assumption.requester) else { continue };
            found.extend(libraries::assumed(file, rules, assumption));
        }
        for failure in &loaded.process.failures {
            let Some(file) = load.file_in(loaded, failure.object) else { continue };
            found.extend(of_fault(file, rules, &failure.fault));
        }
        for (&position, imports) in &loaded.process.undefined {
            let Some(file) = load.file_in(loaded, position) else { continue };
            found.extend(undefined.check(file, &load.traces.still_undefined(file, imports)));
        }
    }
}

fn of_fault(file: LoadedFile<'_>, rules: &dyn SystemRules, fault: &Fault) -> Option<Diagnostic> {
    Some(match fault {
        Fault::MissingLibrary { name, .. } if file.load.traces.has_preloaded(file, name) => {
            return None;
        }
        Fault::MissingLibrary { name, skipped: None } => libraries::missing(file, rules, name),
        Fault::MissingLibrary { skipped: Some((found, build)), .. } => {
            in_needed(file, found, other_builds::problem(build))
        }
        Fault::Refused { file: found, refusal, .. } => {
            in_needed(file, found, refused(rules, refusal, found.content()))
        }
        Fault::MissingVersion { need, provider } => versions::missing(file, need, *provider),
        // Nothing is known of this load, so nothing shows that it is harmless.
        Fault::OverLimit => file.has(Problem::TooManyDependencies).exposed(Exposure::Imported),
        // `SystemRules::refusals` has a system's own.
        Fault::Linux(_) => return None,
    })
}

fn refused(rules: &dyn SystemRules, refusal: &Refusal, content: &Content) -> Problem {
    match refusal {
        Refusal::OtherBuild(build) => other_builds::problem(build),
        Refusal::Executable => Problem::IsExecutable,
        Refusal::NoOpen => Problem::NoOpen,
        Refusal::OtherFormat => match (content, content.os(), content.failure()) {
            (Content::LinkText(_), ..) => Problem::FlattenedSymlink,
            (_, Some(os), _) => Problem::OtherSystem { system: os.name() },
            (.., Some(cause)) => Problem::Damaged { cause: cause.to_owned() },
            _ => rules.not_a_library(),
        },
    }
}

/// The file at fault is the one that the search ended at, not the one that needs it.
fn in_needed(file: LoadedFile<'_>, found: &Object, problem: Problem) -> Diagnostic {
    let name = file.load.name(found);
    let mut diagnostic = file.has(problem).in_file(&name);
    if found.id != file.object().id {
        Arc::make_mut(&mut diagnostic.chain).push(name);
    }
    diagnostic
}
