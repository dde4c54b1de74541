//! The libraries of one package as a graph, cut down to what a person can follow.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Severity, Subject};
use crate::report::Finding;
use crate::report::overview::{Found, RootTree};
use crate::system::windows::{self, Origin};
use crate::text::{self, Text};

/// The table under a drawing lists the files that are left out of it.
const MOST_NODES: usize = 48;

pub struct Node<'a> {
    /// Its path, or its soname if no package has it.
    pub name: &'a str,
    pub found: Found,
    /// The gravest finding in the file, or about its absence.
    pub severity: Option<Severity>,
    /// What it needs, each with the gravest finding about that need.
    pub needs: BTreeMap<usize, Option<Severity>>,
    /// How many more files it stands for.
    pub alike: usize,
    /// The file is there, but the loader cannot use it.
    is_refused: bool,
    /// A library that every such system has, and that is only linked. Drawings leave these out.
    pub is_routine: bool,
}

impl Node<'_> {
    /// What follows its name.
    pub fn remark(&self) -> String {
        let remark = match self.found {
            _ if self.alike > 0 => return format!(" and {} more", self.alike),
            _ if self.is_refused => " (cannot load)",
            Found::Missing if self.severity > Some(Severity::Note) => " (missing)",
            Found::Missing => " (not seen)",
            Found::Unreachable => " (not on the search path)",
            Found::System if is_redistributable(self.name) => " (redistributable)",
            Found::System => " (system)",
            Found::Bundled | Found::OtherPackage => "",
        };
        remark.to_owned()
    }
}

#[derive(Default)]
pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    positions: FxHashMap<String, usize>,
}

impl<'a> Graph<'a> {
    /// `findings` are all of the input's, and `own` those of the package.
    pub fn of(
        roots: &[&'a RootTree],
        findings: &'a [Finding],
        own: &[&'a Finding],
        target: &str,
    ) -> Graph<'a> {
        let files = |finding: &'a Finding| finding.files.iter().map(move |it| (&**it, finding));
        let in_file = findings.iter().flat_map(files).into_group_map();
        let in_file = |file: &str| in_file.get(file).into_iter().flatten();
        let mut graph = Graph::default();
        for root in roots {
            let mut path = vec![graph.node(&root.file, Found::Bundled)];
            for branch in &root.libraries {
                path.truncate(branch.depth);
                let is_named = branch.found == Found::System && !branch.refused;
                let own_path = if is_named { None } else { branch.path.as_ref() };
                let to = graph.node(own_path.unwrap_or(&branch.name), branch.found);
                let from = path[path.len() - 1];
                let file = graph.nodes[from].name;
                let about = in_file(file).filter(|finding| is_about(finding, file, &branch.name));
                let mut severity = about.map(|finding| finding.severity).max();
                if branch.refused {
                    graph.nodes[to].is_refused = true;
                    severity =
                        severity.max(in_file(graph.nodes[to].name).map(|it| it.severity).max());
                }
                graph.nodes[to].is_routine &= !branch.refused && root.kind != "module";
                graph.link(from, to, severity);
                path.push(to);
            }
        }
        for finding in own {
            if finding.targets.is_empty() || finding.targets.iter().any(|it| **it == *target) {
                graph.add_unloaded(finding);
            }
        }
        for node in &mut graph.nodes {
            node.severity = node.severity.max(in_file(node.name).map(|it| it.severity).max());
        }
        graph
    }

    fn link(&mut self, from: usize, to: usize, severity: Option<Severity>) {
        if from != to {
            let known = self.nodes[from].needs.entry(to).or_default();
            *known = severity.max(*known);
        }
        let needed = &mut self.nodes[to];
        if needed.found == Found::Missing || (needed.found == Found::System && !needed.is_routine) {
            needed.severity = needed.severity.max(severity);
        }
    }

    /// What a finding knows and no loader met: a native file too broken to be opened, and a missing
    /// library that Python code opens or that is loaded on the first call.
    fn add_unloaded(&mut self, finding: &'a Finding) {
        let is_absence = matches!(finding.code, Code::MissingLibrary | Code::Unverified)
            && matches!(finding.subjects.first(), Some(Subject::Library { copy: None, .. }));
        // A symbol need not name its library. The message then names the one that should have it.
        let is_blamed =
            |node: &Node<'_>| finding.message.split([' ', ',']).any(|word| word == node.name);
        let names_none = finding.code == Code::UndefinedSymbol && finding.libraries.is_empty();
        let blamed = if names_none { self.nodes.iter().position(is_blamed) } else { None };
        for file in &finding.files {
            let is_native = text::is_native_name(file);
            if !is_absence {
                if is_native && finding.severity > Severity::Note {
                    let from = self.node(file, Found::Bundled);
                    blamed.iter().for_each(|&to| self.link(from, to, Some(finding.severity)));
                }
                continue;
            }
            let from = self.node(file, Found::Bundled);
            for library in libraries_of(finding, file) {
                if !self.nodes[from].needs.keys().any(|&to| is_same(self.nodes[to].name, library)) {
                    let to = self.node(library, Found::Missing);
                    self.link(from, to, Some(finding.severity));
                }
            }
        }
    }

    fn node(&mut self, name: &'a str, found: Found) -> usize {
        // Each file may spell the name of a DLL in its own way.
        let key = if text::is_dll_name(name) { name.to_ascii_lowercase() } else { name.to_owned() };
        let position = *self.positions.entry(key).or_insert(self.nodes.len());
        if position == self.nodes.len() {
            self.nodes.push(Node {
                name,
                found,
                severity: None,
                needs: BTreeMap::new(),
                alike: 0,
                is_refused: false,
                is_routine: found == Found::System && !is_redistributable(name),
            });
        }
        position
    }

    /// The nodes to draw. Routine ones appear only at the end of a broken edge, and files that
    /// nothing needs share a node if they need the same.
    pub fn abridged(&self) -> Vec<Node<'a>> {
        let needs_of = |node: &Node<'_>| {
            let mut needs = node.needs.clone();
            needs.retain(|&to, severity| {
                !self.nodes[to].is_routine || *severity > Some(Severity::Note)
            });
            needs
        };
        let needs: Vec<_> = self.nodes.iter().map(needs_of).collect();
        let needed: BTreeSet<usize> = needs.iter().flat_map(BTreeMap::keys).copied().collect();
        let (mut tops, mut alike) = (BTreeMap::new(), vec![0; self.nodes.len()]);
        for (at, node) in self.nodes.iter().enumerate() {
            if !needed.contains(&at) && !node.is_routine {
                let first = *tops.entry((&needs[at], node.severity)).or_insert(at);
                alike[first] += usize::from(first != at);
            }
        }
        let mut tops = Vec::from_iter(tops.into_values());
        tops.sort_by_key(|&at| (Reverse(alike[at]), at));
        let (reached, parents) = walk(tops.iter().chain(&needed), &needs);
        let gravest = self.nodes.iter().map(|node| node.severity).max().flatten();
        // A large graph with faults shows only the gravest, and one way to each.
        let is_focused = reached.len() > MOST_NODES && gravest > Some(Severity::Note);
        let mut chosen = Vec::new();
        for &at in &reached {
            if !is_focused {
                chosen.push(at);
            } else if self.nodes[at].severity == gravest {
                let way = std::iter::successors(Some(at), |at| parents[at]);
                chosen.extend(way.take(MOST_NODES));
                let broken = needs[at].iter().filter(|(_, severity)| **severity == gravest);
                chosen.extend(broken.map(|(&to, _)| to));
            }
        }
        let chosen = chosen.into_iter().unique().take(MOST_NODES).collect_vec();
        let positions: BTreeMap<usize, usize> = chosen.iter().copied().zip(0..).collect();
        let abridge = |&at: &usize| {
            let mut kept = BTreeMap::new();
            for (to, &severity) in &needs[at] {
                let is_wanted = !is_focused || severity == gravest || parents[to] == Some(at);
                if is_wanted && let Some(&to) = positions.get(to) {
                    kept.insert(to, severity);
                }
            }
            Node { needs: kept, alike: alike[at], ..self.nodes[at] }
        };
        chosen.iter().map(abridge).collect()
    }
}

/// Breadth first from each start in turn: the nodes in that order, and what first led to each.
/// Libraries that only need each other have no top, so any node may be a start.
fn walk<'a>(
    starts: impl Iterator<Item = &'a usize>,
    needs: &[BTreeMap<usize, Option<Severity>>],
) -> (Vec<usize>, BTreeMap<usize, Option<usize>>) {
    let (mut reached, mut parents) = (Vec::new(), BTreeMap::new());
    for &start in starts {
        let mut pending = VecDeque::from([(start, None)]);
        while let Some((at, parent)) = pending.pop_front() {
            if let Entry::Vacant(entry) = parents.entry(at) {
                entry.insert(parent);
                reached.push(at);
                pending.extend(needs[at].keys().map(|&to| (to, Some(at))));
            }
        }
    }
    (reached, parents)
}

/// Whether a finding is about what this file needs of that library.
fn is_about(finding: &Finding, file: &str, name: &str) -> bool {
    libraries_of(finding, file).any(|library| is_same(library, name))
}

fn libraries_of<'a>(finding: &'a Finding, file: &str) -> impl Iterator<Item = &'a Text> {
    finding.libraries.iter().filter(move |library| {
        finding.needed_by.get(*library).is_none_or(|files| files.iter().any(|one| &**one == file))
    })
}

/// Whether two names or paths mean one library.
fn is_same(one: &str, other: &str) -> bool {
    match text::is_dll_name(one) {
        true => text::file_name(one).eq_ignore_ascii_case(text::file_name(other)),
        false => text::stem(one) == text::stem(other),
    }
}

fn is_redistributable(name: &str) -> bool {
    windows::origin(&name.to_ascii_lowercase()) == Some(Origin::Redistributable)
}
