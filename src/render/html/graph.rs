//! The libraries of one package as a graph, cut down to what a person can follow.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::diagnostic::Severity;
use crate::report::Finding;
use crate::report::overview::{Found, RootTree};
use crate::text;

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
}

#[derive(Default)]
pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    positions: FxHashMap<&'a str, usize>,
}

impl<'a> Graph<'a> {
    pub fn of(roots: &[&'a RootTree], findings: &'a [Finding]) -> Graph<'a> {
        let files = |finding: &'a Finding| finding.files.iter().map(move |it| (&**it, finding));
        let in_file = findings.iter().flat_map(files).into_group_map();
        let mut graph = Graph::default();
        for root in roots {
            let mut path = vec![graph.node(&root.file, Found::Bundled)];
            for branch in &root.libraries {
                path.truncate(branch.depth);
                let own_path =
                    if branch.found == Found::System { None } else { branch.path.as_ref() };
                let to = graph.node(own_path.unwrap_or(&branch.name), branch.found);
                let from = path[path.len() - 1];
                let file = graph.nodes[from].name;
                let findings = in_file.get(file).into_iter().flatten();
                let about = findings.filter(|finding| is_about(finding, file, &branch.name));
                let severity = about.map(|finding| finding.severity).max();
                if from != to {
                    graph.nodes[from].needs.insert(to, severity);
                }
                if branch.found == Found::Missing {
                    graph.nodes[to].severity = graph.nodes[to].severity.max(severity);
                }
                path.push(to);
            }
        }
        for node in &mut graph.nodes {
            let findings = in_file.get(node.name).into_iter().flatten();
            node.severity = node.severity.max(findings.map(|finding| finding.severity).max());
        }
        graph
    }

    fn node(&mut self, name: &'a str, found: Found) -> usize {
        let position = *self.positions.entry(name).or_insert(self.nodes.len());
        if position == self.nodes.len() {
            self.nodes.push(Node { name, found, severity: None, needs: BTreeMap::new(), alike: 0 });
        }
        position
    }

    /// The nodes to draw. System libraries appear only at the end of a broken edge, and files that
    /// nothing needs share a node if they need the same.
    pub fn abridged(&self) -> Vec<Node<'a>> {
        let needs_of = |node: &Node<'_>| {
            let mut needs = node.needs.clone();
            needs.retain(|&to, severity| {
                self.nodes[to].found != Found::System || *severity > Some(Severity::Note)
            });
            needs
        };
        let needs: Vec<_> = self.nodes.iter().map(needs_of).collect();
        let needed: BTreeSet<usize> = needs.iter().flat_map(BTreeMap::keys).copied().collect();
        let (mut tops, mut alike) = (BTreeMap::new(), vec![0; self.nodes.len()]);
        for (at, node) in self.nodes.iter().enumerate() {
            if !needed.contains(&at) && node.found != Found::System {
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
fn is_about(finding: &Finding, file: &str, soname: &str) -> bool {
    let mut libraries = finding.libraries.iter().filter(|library| {
        finding.needed_by.get(*library).is_none_or(|files| files.iter().any(|one| &**one == file))
    });
    libraries.any(|library| text::stem(library) == text::stem(soname))
}
