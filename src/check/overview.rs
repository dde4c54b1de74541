//! Gathers what `show` tells: the older tags, the library tree and the distributions.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::group::group;
use super::linux::{self, OnDistribution};
use super::{Check, Context, word};
use crate::diagnostic::{Diagnostics, fingerprint};
use crate::install::imports::module_of;
use crate::install::{Kind, PackageId};
use crate::load::{Load, LoadedRoot, Root};
use crate::loader::{Fault, Object, Process, Via};
use crate::report::overview::{Branch, DistributionRow, Found, HeldBack, Layout, RootTree};
use crate::text::{self, Text};

pub(super) fn layout(check: &Check<'_>, best_tag: Option<&str>) -> Layout {
    let (mut roots, mut openers) = (Vec::new(), Vec::new());
    for (target, interpreter) in check.choice.named() {
        let load = check.load(target, interpreter);
        roots.extend(load.roots.iter().filter_map(|root| root_tree(&load, root)));
        openers.extend(openers_of(&load));
    }
    let platforms = check.tags().into_iter().flat_map(|tags| &tags.platforms);
    Layout {
        tags: Text::all(platforms.map(|tag| &tag.text)),
        has_no_policies: !check.choice.targets.is_empty()
            && check.choice.targets.iter().all(|(it, _)| it.linux().is_none()),
        held_back: held_back(check, best_tag),
        roots,
        openers,
        distributions: linux::on_distributions(check).iter().map(|one| row(check, one)).collect(),
    }
}

fn row(
    check: &Check<'_>,
    OnDistribution { system, outcome, alarms }: &OnDistribution,
) -> DistributionRow {
    let context = Context { omits_targets: true, ..check.context() };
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

fn held_back(check: &Check<'_>, best_tag: Option<&str>) -> Vec<HeldBack> {
    if check.installation.kind == Kind::Environment {
        return Vec::new();
    }
    let older: Vec<_> = linux::policies(check)
        .into_iter()
        .take_while(|policy| Some(&*policy.tag()) != best_tag)
        .collect();
    let (context, brief) = (check.context(), Context { omits_targets: true, ..check.context() });
    let (mut held_back, mut known) = (Vec::new(), Diagnostics::default());
    for policy in older.into_iter().rev() {
        let mut blockers = linux::blockers(check, policy);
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

fn root_tree(load: &Load<'_>, LoadedRoot { root, process }: &LoadedRoot) -> Option<RootTree> {
    let mut libraries = Vec::new();
    let needs = |at: usize, depth: usize| {
        needs_of(process, at).into_iter().rev().map(move |name| (name, at, depth))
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
        let branch = match refused_file(process, parent, name) {
            Some(file) if at.is_none() => {
                Branch { refused: true, ..found_at(load, root.package(), &file.path, name, depth) }
            }
            _ => branch(load, root, process, name, at, depth),
        };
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
        file: Text::new(&load.installation.file(root.file?).name),
        package: Text::new(load.installation.package(root.package()?).metadata.label()),
        kind: root.kind.into(),
        target: Text::new(&load.target.label),
        loads: process.loads(),
        libraries,
    })
}

/// The libraries that an object names, and then those that Windows forwards its imports to.
fn needs_of(process: &Process, at: usize) -> Vec<&str> {
    let loaded = process.loaded[process.root + 1..].iter().filter(|one| one.parent == Some(at));
    let failures = process.failures.iter().filter(|failure| failure.object == at);
    let absent = failures.filter_map(|failure| match &failure.fault {
        Fault::MissingLibrary { name, .. } | Fault::Refused { name, .. } => Some(name.as_str()),
        _ => None,
    });
    let mut names = process.loaded[at].object.needed();
    if process.loaded[at].object.content().pe().is_some() {
        names.extend(loaded.map(|one| &*one.name).chain(absent));
        return names.into_iter().unique_by(|name| name.to_ascii_lowercase()).collect();
    }
    names
}

/// The file that the search for a library ended at or passed over.
fn refused_file<'a>(process: &'a Process, requester: usize, wanted: &str) -> Option<&'a Object> {
    let mut failures = process.failures.iter().filter(|failure| failure.object == requester);
    failures.find_map(|failure| match &failure.fault {
        Fault::Refused { name, file, .. }
        | Fault::MissingLibrary { name, skipped: Some((file, _)) }
            if name == wanted =>
        {
            Some(&**file)
        }
        _ => None,
    })
}

fn openers_of(load: &Load<'_>) -> Vec<RootTree> {
    let mut openers = Vec::new();
    for (id, trace) in load.traces.iter() {
        let package = load.installation.package(id);
        for (module, opened) in text::grouped(trace.opened.iter().map(|it| (&it.entry, &it.path))) {
            let mut files = package.code.files().iter().map(|file| &file.name);
            let file = files.find(|name| module_of(name).as_ref() == Some(module));
            let branch = |path: &String| found_at(load, Some(id), path, text::file_name(path), 1);
            openers.push(RootTree {
                file: Text::new(file.unwrap_or(module)),
                package: Text::new(package.metadata.label()),
                kind: "module",
                target: Text::new(&load.target.label),
                loads: true,
                libraries: opened.into_iter().map(branch).collect(),
            });
        }
    }
    openers
}

/// For a file that is in no process. `own` is the package that asks for it.
fn found_at(
    load: &Load<'_>,
    own: Option<PackageId>,
    path: &str,
    name: &str,
    depth: usize,
) -> Branch {
    let (found, package) = match load.installation.file_at(path).map(|file| file.package) {
        Some(other) if Some(other) != own => {
            (Found::OtherPackage, Some(Text::new(load.label(other))))
        }
        None if load.name_of_path(path) == path => (Found::System, None),
        _ => (Found::Bundled, None),
    };
    let path = Some(Text::new(load.name_of_path(path)));
    Branch { name: Text::new(name), depth, found, refused: false, path, package }
}

fn branch(
    load: &Load<'_>,
    root: &Root,
    process: &Process,
    name: &str,
    at: Option<usize>,
    depth: usize,
) -> Branch {
    let loaded = at.map(|at| &process.loaded[at]);
    let package = loaded.and_then(|loaded| load.package_of(&loaded.object));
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
        refused: false,
        path: loaded
            .filter(|loaded| loaded.object.content().symbols().is_some())
            .map(|loaded| Text::new(load.name(&loaded.object))),
        package: other_package
            .map(|package| Text::new(load.installation.package(package).metadata.label())),
    }
}
