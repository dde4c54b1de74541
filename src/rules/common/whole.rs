//! A whole environment that was installed for another system, architecture, C library or Python.
//! Every package then has the same fault, and one command mends them all.

use std::collections::BTreeSet;

use crate::diagnostic::advice::InstalledFor;
use crate::diagnostic::{Code, Diagnostic, Problem, Trait};
use crate::install::{Installation, Kind};
use crate::load::Load;
use crate::platform::Cpython;
use crate::rules::system::{Mismatch, SystemRules};
use crate::system::target::Target;
use crate::text;

/// The fault that every package would have. Grouping fills in those that are reported.
pub fn check(
    installation: &Installation,
    target: &Target,
    rules: &dyn SystemRules,
) -> Option<Diagnostic> {
    if installation.kind != Kind::Environment {
        return None;
    }
    let Mismatch { code, built_for, wanted } =
        of_files(installation, target, rules).or_else(|| of_python(installation))?;
    let python = match installation.pythons.admitted[..] {
        [only] => Some(only),
        _ => None,
    };
    let (packages, platforms) = (Vec::new(), target.system().usual_tags());
    let how = Box::new(InstalledFor { built_for, wanted, packages, platforms, python });
    let problem = match code {
        Code::WrongArchitecture => Problem::AllForOtherArchitecture { how },
        Code::WrongLibc => Problem::AllForOtherLibc { how },
        _ => Problem::AllForOtherPython { how },
    };
    Some(Diagnostic::new(problem).on(target))
}

/// musl goes on to load what was built for glibc. What it then misses has the same cause.
pub fn drop_consequences(load: &Load<'_>, rules: &dyn SystemRules, found: &mut Vec<Diagnostic>) {
    if load.installation.kind == Kind::Environment
        && let Some(Mismatch { code, .. }) = of_files(load.installation, load.target, rules)
    {
        let causes = found.iter().filter(|one| one.code() == code && one.is_failure());
        let packages: BTreeSet<_> = causes.map(|one| one.package).collect();
        found.retain(|one| one.has(Trait::Unusable) || !packages.contains(&one.package));
    }
}

/// The fault that most native files have on a target.
fn of_files(
    installation: &Installation,
    target: &Target,
    rules: &dyn SystemRules,
) -> Option<Mismatch> {
    let (system, wanted) = (installation.commonest_system()?, target.os().kind().name());
    Mismatch::of(Code::WrongArchitecture, system, wanted).or_else(|| rules.mismatch(installation))
}

/// If no extension that names a Python names one of those that will import it.
fn of_python(installation: &Installation) -> Option<Mismatch> {
    let named = installation.judged_files().filter_map(|(_, it)| it.extension()?.suffix.python());
    let (built_for, admitted) = (BTreeSet::from_iter(named), &installation.pythons.admitted);
    if built_for.len() != 1 || admitted.iter().any(|python| built_for.contains(python)) {
        return None;
    }
    let wanted = text::list(&Vec::from_iter(admitted.iter().map(Cpython::to_string)), 4);
    let built_for = format!("Python {}", built_for.first()?);
    Mismatch::of(Code::ExtensionSuffix, built_for, format!("Python {wanted}"))
}
