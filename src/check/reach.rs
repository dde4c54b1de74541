//! How far an input reaches: its best tag, and the distributions on which it fails.

use std::collections::BTreeSet;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::Check;
use crate::diagnostic::{Code, Diagnostic, LibraryProblem, Problem, Severity};
use crate::install::{Interpreter, Kind};
use crate::loader::misfit;
use crate::platform::{Libc, Platform, Tags};
use crate::rules::Run;
use crate::system::database;
use crate::system::target::{Role, Target};

/// Whether an installer on the target takes a wheel with these tags.
pub fn installs_on(tags: &Tags, target: &Target) -> bool {
    tags.platforms.iter().any(|tag| match tag.platform {
        Platform::Any => true,
        Platform::Linux(arch) => arch == target.arch,
        Platform::Portable { libc, release, arch } => {
            (libc, arch) == (target.libc, target.arch) && release <= target.release
        }
        _ => false,
    })
}

impl Check<'_> {
    /// The named policies for what the input was built for, oldest first.
    pub fn policies(&self) -> Vec<Target> {
        let (Some(arch), libc) = self.built_for() else { return Vec::new() };
        let policies = database::policies(arch, libc.unwrap_or(Libc::Glibc)).into_iter();
        policies.map(|policy| Target::described(policy, Role::Floor)).collect()
    }
}

/// The oldest policy that nothing holds the input back from.
pub fn best_policy(check: &Check<'_>) -> Option<Target> {
    if check.installation.kind == Kind::Environment {
        return None;
    }
    let mut candidates = check.policies().into_iter().filter(|policy| may_serve(check, policy));
    let first = candidates.next()?;
    if blockers(check, &first).is_empty() {
        return Some(first);
    }
    // What fails on the newest policy as well is no matter of age; no tag mends it.
    let later: Vec<Target> = candidates.collect();
    later.last().filter(|newest| blockers(check, newest).is_empty())?;
    later.into_iter().find(|policy| blockers(check, policy).is_empty())
}

/// A quick test that spares most policies a full run: some file is for this system, and none
/// needs a version that the system lacks.
fn may_serve(check: &Check<'_>, policy: &Target) -> bool {
    let files = check.installation.judged_files().filter_map(|(_, file)| file.elf());
    let files: Vec<_> = files.filter(|elf| misfit(elf, policy).is_none()).collect();
    let mut needs = files
        .iter()
        .flat_map(|elf| elf.symbols.version_needs())
        .filter(|_| policy.libc == Libc::Glibc);
    !files.is_empty()
        && needs.all(|need| {
            let library =
                policy.described_system().and_then(|system| system.library(&need.library));
            let lacks = library.is_some_and(|library| {
                !library.defines_version(&need.name) && !library.versions().is_empty()
            });
            !lacks || need.weak || !check.installation.files_named(&need.library).is_empty()
        })
}

/// What keeps the input from a policy. Faults that no tag has a bearing on, such as a page
/// alignment, do not.
pub fn blockers(check: &Check<'_>, policy: &Target) -> Vec<Diagnostic> {
    let newest = database::newest(policy.arch, policy.libc);
    let blocks = |diagnostic: &Diagnostic| match (&diagnostic.problem, &diagnostic.subject) {
        // Even a standalone library should not get a tag that is too old for what it needs.
        (Problem::Library(LibraryProblem::Missing(_)), Some(library))
            if diagnostic.severity < Severity::Error =>
        {
            newest.is_some_and(|newest| newest.library(library.name()).is_some())
        }
        (problem, _) => {
            diagnostic.severity == Severity::Error
                && ![Code::PageAlignment, Code::StaticTls, Code::IsaLevel, Code::ExecutableStack]
                    .contains(&problem.code())
        }
    };
    check
        .run(policy, &Interpreter::Described)
        .load_diagnostics()
        .into_vec()
        .into_iter()
        .filter(blocks)
        .collect()
}

/// Tries the failing roots on each distribution that a failing tag admits.
pub(super) fn name_failing_distributions(check: &Check<'_>, diagnostics: &mut [Diagnostic]) {
    let floors = check.targets.iter().filter(|(target, _)| target.role == Role::Floor);
    let Some((floor, interpreter)) = floors.min_by_key(|(target, _)| target.release) else {
        return;
    };
    // Whether a library outside the policy is installed is not a property of a distribution.
    let depends_on_system = |diagnostic: &&mut Diagnostic| {
        let codes = [
            Code::MissingVersion,
            Code::UndefinedSymbol,
            Code::ExecutableStack,
            Code::PageAlignment,
            Code::UnsupportedRelocation,
        ];
        diagnostic.severity >= Severity::Warning && codes.contains(&diagnostic.problem.code())
    };
    let mut failing: Vec<&mut Diagnostic> =
        diagnostics.iter_mut().filter(depends_on_system).collect();
    let roots: BTreeSet<String> =
        failing.iter().filter_map(|diagnostic| diagnostic.chain.first().cloned()).collect();
    let roots: BTreeSet<&str> = roots.iter().map(String::as_str).collect();
    let admitted = |system: &database::System| {
        system.libc() == floor.libc && system.release() >= floor.release.without_patch()
    };
    let systems = database::distributions(floor.arch)
        .into_iter()
        .filter(admitted)
        .filter(|_| !roots.is_empty());
    let occurrences = |system: database::System| {
        let target = Target::described(system, Role::Distribution);
        let there = Run::new(
            &check.installation,
            &target,
            interpreter,
            &check.settings.exclude,
            Some(&roots),
        )
        .load_diagnostics();
        let occurs = |diagnostic: &&mut Diagnostic| {
            there.get(&diagnostic.key()).is_some_and(|same| same.severity >= diagnostic.severity)
        };
        (system, failing.iter().map(occurs).collect::<Vec<bool>>())
    };
    for (system, occurs) in
        Vec::from_iter(systems).into_par_iter().map(occurrences).collect::<Vec<_>>()
    {
        for (diagnostic, _) in failing.iter_mut().zip(occurs).filter(|(_, occurs)| *occurs) {
            diagnostic.fails_on.push(system.title());
        }
    }
}
