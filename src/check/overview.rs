//! Gathers what `show` tells: the older tags, the library tree and the distributions.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::group::group;
use super::linux::{self, OnDistribution};
use super::{Check, Context, word};
use crate::diagnostic::{Diagnostics, fingerprint};
use crate::install::imports::module_of;
use crate::install::{Kind, PackageId};
use crate::load::{Load, LoadedRoot};
use crate::loader::{Body, Fault, Files, Object, Process, Via};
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
        let loaded = at.map(|at| (&*process.loaded[at].object, process.loaded[at].via));
        let refused = if at.is_none() { refused_file(process, parent, name) } else { None };
        let found = loaded.or(refused.map(|file| (file, Via::System)));
        let branch = Branch {
            depth,
            refused: refused.is_some(),
            ..branch(load, root.package(), name, found)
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
    let names = process.loaded[at].object.needed();
    if process.loaded[at].object.content().pe().is_none() {
        return names;
    }
    let loaded = process.loaded.iter().filter(|one| one.parent == Some(at)).map(|one| &*one.name);
    let absent =
        process.failures.iter().filter(|it| it.object == at).filter_map(|it| match &it.fault {
            Fault::MissingLibrary { name, .. } | Fault::Refused { name, .. } => Some(name.as_str()),
            _ => None,
        });
    names.into_iter().chain(loaded).chain(absent).unique_by(|it| it.to_ascii_lowercase()).collect()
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
            let branch = |path: &String| {
                let object = load.filesystem.open(path)?;
                Some(branch(load, Some(id), text::file_name(path), Some((&object, Via::Root))))
            };
            openers.push(RootTree {
                file: Text::new(file.unwrap_or(module)),
                package: Text::new(package.metadata.label()),
                kind: "module",
                target: Text::new(&load.target.label),
                loads: true,
                libraries: opened.into_iter().filter_map(branch).collect(),
            });
        }
    }
    openers
}

/// `own` is the package that asks for it, and `found` what was found and how.
fn branch(
    load: &Load<'_>,
    own: Option<PackageId>,
    name: &str,
    found: Option<(&Object, Via)>,
) -> Branch {
    let (object, via) = found.unzip();
    let file = object.filter(|object| matches!(object.body, Body::File(_)));
    let other_package = object.and_then(|it| load.package_of(it)).filter(|&it| Some(it) != own);
    let is_installed = |it: &Object| load.package_of(it).is_some() || load.name(it) != it.path;
    let found = match via {
        None => Found::Missing,
        _ if other_package.is_some() => Found::OtherPackage,
        Some(Via::Assumed) => Found::Unreachable,
        Some(Via::SearchPath) => Found::Bundled,
        _ if file.is_some_and(is_installed) => Found::Bundled,
        _ => Found::System,
    };
    let path = file.map(|file| Text::new(load.name(file)));
    let package = other_package.map(|package| Text::new(load.label(package)));
    Branch { name: Text::new(name), depth: 1, found, refused: false, path, package }
}
