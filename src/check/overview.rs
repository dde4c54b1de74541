//! Gathers what `show` tells: the older tags, the library tree and the distributions.

use rustc_hash::FxHashSet;

use super::distributions::OnDistribution;
use super::group::group;
use super::{Check, Context, word};
use crate::diagnostic::{Diagnostics, fingerprint};
use crate::install::Kind;
use crate::load::{Load, LoadedRoot, Root};
use crate::loader::{Process, Via};
use crate::report::Report;
use crate::report::overview::{
    Branch, DistributionRow, Found, HeldBack, Layout, Overview, RootTree,
};
use crate::text::Text;

impl Overview {
    /// For an input that has no native code to tell of.
    pub fn bare(report: Report) -> Overview {
        Overview { report, layout: Layout::default() }
    }
}

impl Check<'_> {
    pub fn overview(&self) -> Overview {
        let report = self.report();
        Overview { layout: self.layout(report.best_tag.as_deref()), report }
    }

    pub(super) fn layout(&self, best_tag: Option<&str>) -> Layout {
        let mut roots = Vec::new();
        for (target, interpreter) in self.named_targets() {
            let run = self.run(target, interpreter);
            roots.extend(run.roots.iter().filter_map(|root| root_tree(&run, root)));
        }
        let platforms = self.tags.iter().flat_map(|tags| &tags.platforms);
        Layout {
            tags: Text::all(platforms.map(|tag| &tag.text)),
            has_no_policies: !self.targets.is_empty()
                && self.targets.iter().all(|(it, _)| it.linux().is_none()),
            held_back: self.held_back(best_tag),
            roots,
            distributions: self.on_distributions().iter().map(|one| self.row(one)).collect(),
        }
    }

    fn row(&self, OnDistribution { system, outcome, alarms }: &OnDistribution) -> DistributionRow {
        let context = Context { omits_targets: true, ..self.context() };
        let first = group(alarms, &context).into_iter().next();
        DistributionRow {
            name: system.name(),
            title: system.title(),
            libc: format!("{} {}", system.libc(), system.release()),
            outcome: *outcome,
            reason: first.as_ref().map(|group| Text::new(word::finding(group, &context).message)),
            cause: first.map(|group| fingerprint(&group.identities(&context))),
        }
    }

    fn held_back(&self, best_tag: Option<&str>) -> Vec<HeldBack> {
        if self.installation.kind == Kind::Environment {
            return Vec::new();
        }
        let older: Vec<_> = self
            .policies()
            .into_iter()
            .take_while(|policy| Some(&*policy.tag()) != best_tag)
            .collect();
        let (context, brief) = (self.context(), Context { omits_targets: true, ..self.context() });
        let (mut held_back, mut known) = (Vec::new(), Diagnostics::default());
        for policy in older.into_iter().rev() {
            let mut blockers = self.blockers(policy);
            let findings = word::findings(&blockers, &context);
            blockers.retain(|blocker| known.like(blocker).is_none());
            known.extend(blockers.iter().cloned());
            if !findings.is_empty() {
                held_back.push(HeldBack {
                    tag: policy.tag(),
                    findings,
                    further: word::findings(&blockers, &brief),
                });
            }
        }
        held_back
    }
}

fn root_tree(run: &Load<'_>, LoadedRoot { root, process }: &LoadedRoot) -> Option<RootTree> {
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
        let branch = branch(run, root, process, name, at, depth);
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
        file: Text::new(&run.installation.file(root.file?).name),
        package: Text::new(run.installation.package(root.package()?).metadata.label()),
        kind: root.kind.name(),
        target: Text::new(&run.target.label),
        loads: process.loads(),
        libraries,
    })
}

fn branch(
    run: &Load<'_>,
    root: &Root,
    process: &Process,
    name: &str,
    at: Option<usize>,
    depth: usize,
) -> Branch {
    let loaded = at.map(|at| &process.loaded[at]);
    let package = loaded.and_then(|loaded| run.package_of(&loaded.object));
    let other_package = package.filter(|&package| Some(package) != root.package());
    let found = match (loaded.map(|loaded| loaded.via), package) {
        (None, _) => Found::Missing,
        _ if other_package.is_some() => Found::OtherPackage,
        (Some(Via::Assumed), _) => Found::Unreachable,
        (Some(Via::SearchPath), _) | (_, Some(_)) => Found::Bundled,
        _ => Found::System,
    };

    Branch {
        name: Text::new(name),
        depth,
        found,
        path: loaded
            .filter(|loaded| loaded.object.content().symbols().is_some())
            .map(|loaded| Text::new(run.name(&loaded.object))),
        package: other_package
            .map(|package| Text::new(run.installation.package(package).metadata.label())),
    }
}
