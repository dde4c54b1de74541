//! Gathers diagnostics into groups, each of which becomes one finding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::context::Context;
use crate::diagnostic::{Code, Diagnostic, Identity, Problem};
use crate::platform::OsKind;

/// The diagnostics of one cause.
pub struct Group<'d> {
    pub members: Vec<&'d Diagnostic>,
    /// The member whose file comes first.
    pub first: &'d Diagnostic,
    pub system: Option<OsKind>,
    /// A fault of the whole input that is told in place of the members.
    pub summary: Option<Diagnostic>,
}

/// Errors come first; then they go by package, code and file, so that the order depends on the
/// input alone.
pub fn group<'d>(diagnostics: &'d [Diagnostic], context: &Context<'_>) -> Vec<Group<'d>> {
    let causes = diagnostics.iter().into_group_map_by(|&one| {
        (one.package, one.severity(), &one.problem, &one.doubt, one.is_unexposed())
    });
    let causes = BTreeMap::from_iter(causes).into_values().flat_map(by_system).flat_map(by_library);
    let mut groups: Vec<Group<'d>> = causes.map(Group::new).collect();
    groups.sort_by_key(|Group { first, .. }| {
        (Reverse(first.severity()), context.package_name(first), first.code(), &first.file)
    });
    groups
}

/// Members that have no system stay with those of the first that is named.
fn by_system(members: Vec<&Diagnostic>) -> impl Iterator<Item = Vec<&Diagnostic>> {
    let first = members.iter().find_map(|member| member.system);
    let systems = members.into_iter().into_group_map_by(|member| member.system.or(first));
    BTreeMap::from_iter(systems).into_values()
}

/// Libraries that an import lacks share a finding only if the same files need them. Those that only
/// plugins lack can number dozens, and stay together as one list.
fn by_library(members: Vec<&Diagnostic>) -> Vec<Vec<&Diagnostic>> {
    let one = members[0];
    if one.problem != Problem::MissingLibrary
        || one.code() == Code::Unverified
        || one.is_unexposed()
    {
        return vec![members];
    }
    let libraries = members.into_iter().into_group_map_by(|&member| member.subject.as_ref());
    let mut by_files: BTreeMap<BTreeSet<&Option<String>>, Vec<&Diagnostic>> = BTreeMap::new();
    for needers in BTreeMap::from_iter(libraries).into_values() {
        let files = needers.iter().map(|member| &member.file).collect();
        by_files.entry(files).or_default().extend(needers);
    }
    by_files.into_values().collect()
}

/// Joins the groups that are each a package's part of one fault of a whole environment. `summary`
/// states that fault on its target. Ignores and baselines come before, so they go by package.
pub fn join_as_whole(groups: &mut Vec<Group<'_>>, mut summary: Diagnostic, context: &Context<'_>) {
    let is_part = |group: &Group<'_>| {
        let mut targets = group.members.iter().flat_map(|member| &member.targets);
        group.summary.is_none()
            && group.first.code() == summary.code()
            && !context.package_name(group.first).is_empty()
            && targets.any(|target| summary.targets.contains(target))
    };
    // Errors come first, so the first part tells whether any fails.
    let Some(position) = groups.iter().position(is_part) else { return };
    if !groups[position].first.is_failure() {
        return;
    }
    let others: Vec<Group<'_>> = groups.extract_if(position + 1.., |it| is_part(it)).collect();
    let joined = &mut groups[position];
    joined.members.extend(others.into_iter().flat_map(|other| other.members));
    if let Problem::AllForOtherArchitecture { how }
    | Problem::AllForOtherLibc { how }
    | Problem::AllForOtherPython { how } = &mut summary.problem
    {
        let packages = joined.members.iter().map(|member| context.package_name(member));
        how.packages = BTreeSet::from_iter(packages).into_iter().map(str::to_owned).collect();
    }
    joined.system = summary.system;
    joined.summary = Some(summary);
}

impl<'d> Group<'d> {
    fn new(members: Vec<&'d Diagnostic>) -> Group<'d> {
        let first = members.iter().copied().min_by_key(|member| &member.file).unwrap_or(members[0]);
        let system = members.iter().find_map(|member| member.system);
        Group { members, first, system, summary: None }
    }

    /// The diagnostic whose problem, doubt and system are worded.
    pub fn speaker(&self) -> Diagnostic {
        Diagnostic { system: self.system, ..self.summary.as_ref().unwrap_or(self.first).clone() }
    }

    /// The diagnostics that the finding speaks of.
    pub fn told(&self) -> Vec<&Diagnostic> {
        match &self.summary {
            Some(summary) => vec![summary],
            None => self.members.clone(),
        }
    }

    pub fn identities(&self, context: &Context<'_>) -> BTreeSet<Identity> {
        let mut identities = Vec::with_capacity(self.members.len());
        // The symbols of one file differ in their names alone, and its path is slow to simplify.
        let are_alike = |one: &&Diagnostic, next: &&Diagnostic| {
            one.file == next.file && one.symbol().is_some() && next.symbol().is_some()
        };
        for alike in self.told().chunk_by(are_alike) {
            let first = context.identity(alike[0]).on_system(self.system);
            let others = alike[1..].iter().filter_map(|member| member.symbol());
            identities.extend(others.map(|symbol| first.with_symbol(symbol)));
            identities.push(first);
        }
        identities.into_iter().collect()
    }
}
