//! Everything that differs between one old build and its successor.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Build;
use super::exports::{self, RemovedExports};
use super::floor::{Floor, FloorChange};
use crate::diagnostic::{Code, Diagnostic, Problem, Severity, Subject, Symbol};
use crate::install::imports::is_for_users;
use crate::python::lineage;
use crate::report::Finding;
use crate::rules::common::release::ANY;
use crate::text::{self, Text};

#[derive(Serialize)]
pub struct Pair {
    pub old: Text,
    pub new: Text,
    pub regressions: Vec<Code>,
    /// The kinds that would be regressions but for an ignore or a configured severity.
    pub accepted: Vec<Code>,
    pub floor: Option<FloorChange>,
    /// What the processor must newly have: `AVX`, `LSE`.
    pub instructions_gained: BTreeSet<&'static str>,
    pub libraries: Libraries,
    /// Modules, as they are imported.
    pub extensions_removed: Vec<Text>,
    /// Public modules in Python. A package stands for all that was in it.
    pub modules_removed: Vec<Text>,
    /// New requirements, and those with another range or marker.
    pub requirements_added: Vec<Text>,
    /// The names of the projects that are no longer required.
    pub requirements_removed: Vec<Text>,
    pub exports_removed: Vec<RemovedExports>,
    /// Where the old build installed and loaded, and the new one does not.
    pub distributions_lost: Vec<&'static str>,
    pub distributions_gained: Vec<&'static str>,
    pub findings_gained: Vec<Finding>,
    pub findings_mended: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Libraries {
    /// From the system or another package.
    pub newly_needed: Vec<Text>,
    pub no_longer_needed: Vec<Text>,
    pub newly_bundled: Vec<Text>,
    pub dropped: Vec<Text>,
    /// Bundled under another soname than before.
    pub updated: Vec<Update>,
}

#[derive(Serialize)]
pub struct Update {
    pub old: Text,
    pub new: Text,
}

/// A new build, with the findings that no old build of its project had.
#[derive(Serialize)]
pub struct Added {
    pub new: Text,
    pub regression: bool,
    pub findings_gained: Vec<Finding>,
}

impl Added {
    pub fn new(old: &[Build], new: &Build) -> Added {
        let relatives = old.iter().filter(|old| old.project == new.project);
        let findings_gained = new.findings_beyond(relatives);
        let regression = errors(&findings_gained).into_iter().any(|error| new.counts(error));
        Added { new: new.label.clone(), regression, findings_gained }
    }
}

fn change(problem: Problem, item: &str) -> Diagnostic {
    Diagnostic::new(problem).about(Subject::Item(item.to_owned()))
}

fn errors(gained: &[Finding]) -> Vec<Diagnostic> {
    let errors = gained.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| change(Problem::ErrorsGained, finding.code())).collect()
}

fn lost_exports(removed: &RemovedExports) -> impl Iterator<Item = Diagnostic> {
    removed.symbols.iter().map(|export| {
        let library = Some(removed.soname.to_string());
        let symbol = Symbol { library, ..Symbol::named(export.name.as_bytes()) };
        let diagnostic = Diagnostic::new(Problem::ExportsRemoved).in_file(&removed.library);
        diagnostic.about(Subject::Symbol(symbol))
    })
}

impl Pair {
    pub fn new(old: &Build, new: &Build) -> Pair {
        let is_same_platform = !old.platforms().is_disjoint(&new.platforms());
        let mut exports_removed = exports::removed(old, new);
        let distributions_lost = distributions_beyond(old, new);
        let floor = Floor::change(&old.floor, &new.floor, !distributions_lost.is_empty());
        let floor = if is_same_platform { floor } else { None };
        let findings_gained = new.findings_beyond([old].into_iter());
        let mut extensions = old.extensions.clone();
        let is_comparable = is_same_platform || new.platforms().contains(ANY);
        extensions.retain(|module, _| is_comparable && !new.extensions.contains_key(module));
        let modules = if is_comparable { removed_modules(old, new) } else { Vec::new() };
        let (required, requires) = (old.requirements(), new.requirements());
        let mut dropped = BTreeSet::from_iter(required.values());
        requires.values().for_each(|name| _ = dropped.remove(name));

        let succeeds = is_same_platform || old.platforms().contains(ANY);
        let instructions_gained =
            if succeeds { new.instructions_beyond(old) } else { BTreeSet::new() };

        let mut changes = Vec::new();
        changes
            .extend(instructions_gained.iter().map(|it| change(Problem::InstructionsGained, it)));
        if let Some(floor) = floor.as_ref().filter(|floor| floor.raised) {
            let tag = match &floor.new_tag {
                Some(tag) if floor.new_tag != floor.old_tag => tag,
                _ => floor.new_needs.as_deref().unwrap_or_default(),
            };
            changes.push(change(Problem::FloorRaised, tag));
        }
        changes.extend(distributions_lost.iter().map(|it| change(Problem::DistributionsLost, it)));
        for (module, file) in &extensions {
            changes.push(change(Problem::RemovedExtension, module).in_file(file));
        }
        for (module, file) in &modules {
            changes.push(change(Problem::RemovedModule, module).in_file(file));
        }
        changes.extend(exports_removed.iter().filter(|it| it.regression).flat_map(lost_exports));
        changes.extend(errors(&findings_gained));
        let found: BTreeSet<Code> = changes.iter().map(Diagnostic::code).collect();
        changes.retain(|change| new.counts(change.clone()));
        let regressions: BTreeSet<Code> = changes.iter().map(Diagnostic::code).collect();
        for removed in exports_removed.iter_mut().filter(|removed| removed.regression) {
            let is_accepted = !lost_exports(removed).any(|export| new.counts(export));
            (removed.accepted, removed.regression) = (is_accepted, !is_accepted);
        }
        Pair {
            old: old.label.clone(),
            new: new.label.clone(),
            accepted: found.difference(&regressions).copied().collect(),
            regressions: regressions.into_iter().collect(),
            extensions_removed: Text::all(extensions.keys()),
            modules_removed: Text::all(modules.iter().map(|(module, _)| module)),
            requirements_added: Text::all(requires.keys().filter(|it| !required.contains_key(*it))),
            requirements_removed: Text::all(dropped),
            floor,
            instructions_gained,
            libraries: Libraries::new(old, new),
            exports_removed,
            distributions_lost,
            distributions_gained: distributions_beyond(new, old),
            findings_gained,
            findings_mended: old.findings_beyond([new].into_iter()),
        }
    }
}

/// Each with its file.
fn removed_modules<'a>(old: &'a Build, new: &Build) -> Vec<(&'a String, &'a String)> {
    let is_public =
        |name: &str| !name.starts_with('_') && !name.contains("._") && is_for_users(name);
    let is_removed = |name: &str| old.modules.contains_key(name) && !new.holds(name);
    let is_outermost = |name: &str| lineage(name).find(|above| is_removed(above)) == Some(name);
    old.modules.iter().filter(|(name, _)| is_public(name) && is_outermost(name)).collect()
}

/// Where one build loads and the other does not. Other architectures are a matter of platforms.
fn distributions_beyond(build: &Build, other: &Build) -> Vec<&'static str> {
    let arch = |build: &Build| build.system.map(|(arch, _)| arch);
    let loading =
        build.distributions.iter().filter(|(_, loads)| *loads && arch(build) == arch(other));
    let titles = loading.map(|(title, _)| *title);
    titles.filter(|&title| other.distributions.contains(&(title, false))).collect()
}

impl Libraries {
    fn new(old: &Build, new: &Build) -> Libraries {
        let beyond = |a: &BTreeSet<Text>, b| a.difference(b).cloned().collect::<Vec<_>>();
        let bundled = |build: &Build| -> BTreeSet<Text> {
            let names = build.libraries.iter().map(|library| library.name.clone());
            if build.is_wheel() { names.collect() } else { BTreeSet::new() }
        };
        let (before, after) = (bundled(old), bundled(new));
        let (mut newly_bundled, mut dropped, mut updated) =
            (beyond(&after, &before), Vec::new(), Vec::new());
        for old in beyond(&before, &after) {
            let stem = text::unversioned_stem(&old);
            match newly_bundled.iter().position(|new| text::unversioned_stem(new) == stem) {
                Some(at) => updated.push(Update { old, new: newly_bundled.remove(at) }),
                None => dropped.push(old),
            }
        }
        let newly_needed = beyond(&new.needed, &old.needed);
        let no_longer_needed = beyond(&old.needed, &new.needed);
        Libraries { newly_needed, no_longer_needed, newly_bundled, dropped, updated }
    }
}
