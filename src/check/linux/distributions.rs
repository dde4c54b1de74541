//! Where an input installs, and where it loads: its fate on each known distribution.

use std::collections::BTreeSet;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::check::{Check, judge};
use crate::diagnostic::{
    Code, Diagnostic, Diagnostics, Doubt, Effect, Preloader, Problem, Subject, Trait,
};
use crate::install::{Interpreter, Kind};
use crate::load::Load;
use crate::platform::{PlatformTag, Refuser};
use crate::report::overview::Outcome;
use crate::rules::{self, Detail};
use crate::system::database::{self, System};
use crate::system::linux::Linux;
use crate::system::target::{Role, Target};

pub struct OnDistribution {
    pub system: System,
    pub outcome: Outcome,
    /// Why it is refused or fails there, or else the warnings.
    pub alarms: Vec<Diagnostic>,
}

pub fn on_distributions(check: &Check<'_>) -> Vec<OnDistribution> {
    let Some(arch) = check.built_for.arch else { return Vec::new() };
    if check.installation.kind == Kind::Environment {
        return Vec::new();
    }
    let mut damage = judge::of_input(check);
    let refusals = Vec::from_iter(damage.extract_if(.., |one| stops_installers(&one.problem)));
    damage.retain(|one| one.code() == Code::DamagedFile);
    let systems = database::distributions(arch).into_par_iter();
    systems.map(|system| on_distribution(check, system, &refusals, &damage)).collect()
}

fn stops_installers(problem: &Problem) -> bool {
    match problem {
        Problem::Invalid { by, .. } => *by != Refuser::Pypi,
        Problem::OfOtherProject { .. }
        | Problem::ImpossiblePythonTag { .. }
        | Problem::Renamed { .. }
        | Problem::ExcludesItsPython { .. } => true,
        _ => false,
    }
}

fn on_distribution(
    check: &Check<'_>,
    system: System,
    refusals: &[Diagnostic],
    damage: &[Diagnostic],
) -> OnDistribution {
    if check.tags().is_some_and(|tags| !system.os().installs(tags)) {
        return OnDistribution { system, outcome: Outcome::DoesNotInstall, alarms: Vec::new() };
    }
    if !refusals.is_empty() {
        return OnDistribution {
            system,
            outcome: Outcome::DoesNotInstall,
            alarms: refusals.to_vec(),
        };
    }
    let (target, python) = (Target::described(system, Role::Distribution), Interpreter::Described);
    let load = check.load(&target, &python);
    let mut alarms = rules::judge(&load, Detail::Alarms).into_vec();
    alarms.extend_from_slice(damage);
    let (fails, is_cause): (bool, fn(&Diagnostic) -> bool) =
        if alarms.iter().any(Diagnostic::is_failure) {
            (true, Diagnostic::is_failure)
        } else if nothing_loads(&load, &alarms) {
            (true, is_refusal)
        } else {
            (false, Diagnostic::is_alarm)
        };
    alarms.retain(is_cause);
    OnDistribution { system, outcome: if fails { Outcome::Fails } else { Outcome::Loads }, alarms }
}

/// What the loader refuses of these roots.
fn diagnostics_on(
    check: &Check<'_>,
    system: System,
    python: &Interpreter,
    roots: &BTreeSet<&str>,
) -> Diagnostics {
    let target = Target::described(system, Role::Distribution);
    let load =
        Load::new(&check.installation, &target, python, &check.settings.exclude, Some(roots));
    rules::judge_loading(&load)
}

/// Tries the failing roots on each distribution that the oldest tag admits.
pub fn name_failing_distributions(check: &Check<'_>, diagnostics: &mut [Diagnostic]) {
    let mut floors = check.choice.named().filter(|(target, _)| target.role == Role::Floor);
    let Some((floor, python)) = floors.next() else { return };
    let Some(&Linux { libc, release, arch, .. }) = floor.linux() else { return };
    let varies = |diagnostic: &Diagnostic| diagnostic.is_alarm() && diagnostic.has(Trait::System);
    if !diagnostics.iter().any(varies) {
        return;
    }
    let loaded = diagnostics.iter().filter(|one| varies(one) && system_version(one).is_none());
    let roots: BTreeSet<&str> =
        loaded.filter_map(|one| one.chain.first()).map(String::as_str).collect();
    let tag = PlatformTag::portable(libc, release, arch);
    let mut systems = database::distributions(arch);
    systems.retain(|system| system.os().accepts(&tag));
    let failing_on = |system: System| {
        let there = match roots.is_empty() {
            true => Diagnostics::default(),
            false => diagnostics_on(check, system, python, &roots),
        };
        let occurs = |one: &Diagnostic| match system_version(one) {
            _ if !varies(one) => false,
            Some((library, version)) => system.lacks_version(library, version),
            None => there.like(one).is_some_and(|same| same.severity() >= one.severity()),
        };
        (system, Vec::from_iter((0..diagnostics.len()).filter(|&at| occurs(&diagnostics[at]))))
    };
    for (system, positions) in systems.into_par_iter().map(failing_on).collect::<Vec<_>>() {
        for position in positions {
            diagnostics[position].fails_on.push(system.title());
        }
    }
}

/// The library and the version that the system is too old for. The database tells which
/// distributions have that, with no need to load anything.
fn system_version(diagnostic: &Diagnostic) -> Option<(&str, &str)> {
    match (&diagnostic.problem, &diagnostic.subject) {
        (Problem::OldVersion, Some(Subject::Version { library, name, .. })) => {
            Some((library, name))
        }
        _ => None,
    }
}

/// A refusal that is no error only because nothing is known to open the file.
fn is_refusal(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_alarm()
        && diagnostic.problem.effect() == Effect::Refused
        && matches!(diagnostic.doubt, None | Some(Doubt::LoadedFirst(Preloader::Host)))
}

/// One library among many may be optional, but an input in which every file is refused does not load.
fn nothing_loads(load: &Load<'_>, diagnostics: &[Diagnostic]) -> bool {
    let refusals = diagnostics.iter().filter(|one| is_refusal(one));
    let refused: BTreeSet<&String> =
        refusals.filter_map(|one| one.chain.first().or(one.file.as_ref())).collect();
    let mut files = load.roots.iter().filter_map(|loaded| loaded.root.file).peekable();
    files.peek().is_some() && files.all(|id| refused.contains(&load.installation.file(id).name))
}
