//! Gathers what `show` tells: the older tags, the library tree and the distributions.

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use rustc_hash::FxHashSet;

use super::{Check, reach};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::install::{Interpreter, Kind};
use crate::loader::{Process, Via};
use crate::report::overview::{
    Branch, DistributionRow, Found, HeldBack, Outcome, Overview, RootTree,
};
use crate::report::{
    Report, {self},
};
use crate::rules::{LoadedRoot, Run};
use crate::system::database;
use crate::system::target::{Role, Target};
use crate::text::printable;

impl Overview {
    /// For an input that has no native code to tell of.
    pub fn bare(report: Report) -> Overview {
        let (tags, held_back, roots, distributions) = Default::default();
        Overview { report, tags, held_back, roots, distributions }
    }
}

impl Check<'_> {
    pub fn overview(&self) -> Overview {
        let report = self.report();
        let targets = self.targets.iter().filter(|(target, _)| target.role != Role::Newest);
        let trees = |(target, interpreter): &(Target, Interpreter)| {
            let run = self.run(target, interpreter);
            run.roots.iter().filter_map(|root| root_tree(&run, root)).collect::<Vec<_>>()
        };
        let row = |(target, outcome, found): (Target, Outcome, Vec<Diagnostic>)| DistributionRow {
            libc: format!("{} {}", target.libc, target.release),
            reason: report::findings(&found, &self.context(None))
                .first()
                .map(|finding| finding.message.replace(&format!(" on {}", target.label), "")),
            name: target.label,
            outcome,
        };
        Overview {
            tags: self
                .tags
                .iter()
                .flat_map(|tags| &tags.platforms)
                .map(|tag| tag.text.clone())
                .collect(),
            held_back: self.held_back(report.best_tag.as_deref()),
            roots: targets.flat_map(trees).collect(),
            distributions: self.on_distributions().into_iter().map(row).collect(),
            report,
        }
    }

    fn held_back(&self, best_tag: Option<&str>) -> Vec<HeldBack> {
        let mut older = self.policies();
        older.truncate(
            older.iter().position(|policy| Some(&*policy.label) == best_tag).unwrap_or(older.len()),
        );
        let mut known = FxHashSet::default();
        let context = self.context(None);
        let held_back = older.into_iter().rev().map(|policy| {
            let blockers = reach::blockers(self, &policy);
            let further: Vec<Diagnostic> =
                blockers.iter().filter(|blocker| known.insert(blocker.key())).cloned().collect();
            HeldBack {
                tag: policy.label,
                findings: report::findings(&blockers, &context),
                further: report::findings(&further, &context),
            }
        });
        held_back.filter(|held_back| !held_back.findings.is_empty()).collect()
    }

    /// The outcome on each known distribution, with the errors there, or else the warnings
    /// about what was not checked.
    pub fn on_distributions(&self) -> Vec<(Target, Outcome, Vec<Diagnostic>)> {
        let arch = self.built_for().0.filter(|_| self.installation.kind != Kind::Environment);
        let outcome = |target: Target| {
            if self.tags.as_ref().is_some_and(|tags| !reach::installs_on(tags, &target)) {
                return (target, Outcome::DoesNotInstall, Vec::new());
            }
            let mut found = self
                .run(&target, &Interpreter::Described)
                .diagnostics(Severity::Warning)
                .into_vec();
            found.extend(
                self.general
                    .iter()
                    .filter(|general| general.problem.code() == Code::DamagedFile)
                    .cloned(),
            );
            let fails = found.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
            found.retain(|diagnostic| {
                diagnostic.severity >= if fails { Severity::Error } else { Severity::Warning }
            });
            (target, if fails { Outcome::Fails } else { Outcome::Loads }, found)
        };
        let systems = arch.into_iter().flat_map(database::distributions);
        Vec::from_iter(systems)
            .into_par_iter()
            .map(|system| outcome(Target::described(system, Role::Distribution)))
            .collect()
    }
}

fn root_tree(run: &Run<'_>, LoadedRoot { root, process }: &LoadedRoot) -> Option<RootTree> {
    let mut libraries = Vec::new();
    let needs = |at: usize, depth: usize| {
        process.loaded[at].object.needed().into_iter().rev().map(move |name| (name, at, depth))
    };
    let mut pending: Vec<_> = needs(process.root, 1).collect();
    let mut expanded = FxHashSet::default();
    while let Some((name, parent, depth)) = pending.pop() {
        let by_parent = || {
            process
                .loaded
                .iter()
                .position(|loaded| loaded.parent == Some(parent) && &*loaded.name == name)
        };
        let at = process.find(name).or_else(by_parent);
        let branch = branch(run, process, name, at, depth);
        let is_first_place =
            |&at: &usize| process.loaded[at].parent == Some(parent) && at > process.root;
        if let Some(at) = at
            .filter(is_first_place)
            .filter(|&at| branch.found != Found::System && expanded.insert(at))
        {
            pending.extend(needs(at, depth + 1));
        }
        libraries.push(branch);
    }
    Some(RootTree {
        file: printable(&run.installation.file(root.file?).name).into_owned(),
        kind: root.kind.name(),
        target: printable(&run.target.label).into_owned(),
        loads: process.loads(),
        libraries,
    })
}

fn branch(run: &Run<'_>, process: &Process, name: &str, at: Option<usize>, depth: usize) -> Branch {
    let loaded = at.map(|at| &process.loaded[at]);
    let package = loaded.and_then(|loaded| run.owner(&loaded.object)).map(|id| id.package);
    let found = match (loaded.map(|loaded| loaded.via), package) {
        (None, _) => Found::Missing,
        (_, Some(1..)) => Found::OtherPackage,
        (Some(Via::Assumed), _) => Found::Unreachable,
        (Some(Via::SearchPath), _) | (_, Some(0)) => Found::Bundled,
        _ => Found::System,
    };
    let shown = |text: &str| printable(text).into_owned();
    Branch {
        name: shown(name),
        depth,
        found,
        path: loaded
            .filter(|loaded| loaded.object.elf().is_some())
            .map(|loaded| shown(&run.name(&loaded.object))),
        distribution: package
            .filter(|&package| package > 0)
            .map(|package| shown(&run.installation.packages[package].metadata.label())),
    }
}
