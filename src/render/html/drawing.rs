//! Draws a graph as SVG, in columns, with every library to the right of what needs it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::escape;
use super::graph::{Graph, Node};
use crate::diagnostic::Severity;
use crate::install::Suffix;
use crate::render::finding::cut;
use crate::report::overview::Found;
use crate::text::{self, count};

const LONGEST_LABEL: usize = 30;
/// In pixels, for the 12-pixel monospaced font of the style sheet.
const CHARACTER: f32 = 7.3;
const NODE_HEIGHT: f32 = 24.0;
const NODE_PITCH: f32 = 32.0;
const LANE_PITCH: f32 = 10.0;
const COLUMN_GAP: f32 = 44.0;
/// Up to these widths a drawing keeps three quarters of its size.
const WIDEST_ON_A_PHONE: u32 = 400;
const WIDEST_ON_A_DESK: u32 = 1600;

/// A node in a column: its own, or one that the edges to it pass through on a lane.
type Slot = (usize, usize);
type Segments = BTreeMap<(Slot, Slot), Option<Severity>>;

/// The drawing of a package's libraries, and the table of all of them.
pub fn figure(graph: &Graph<'_>, target: &str) -> String {
    if graph.nodes.is_empty() {
        return String::new();
    }
    let nodes = graph.abridged();
    let all = graph.nodes.iter().filter(|node| !node.is_routine).count();
    let drawn: usize = nodes.iter().filter(|it| !it.is_routine).map(|it| 1 + it.alike).sum();
    let part = if drawn < all { format!("This shows {drawn} of {all} files. ") } else { "".into() };
    // Shrunk to fit, a wide drawing could not be read, so the same boxes are offered as a table.
    let (svg, width) = draw(&nodes);
    let (size, in_words) = match width {
        _ if width <= WIDEST_ON_A_PHONE => ("narrow", String::new()),
        _ if width <= WIDEST_ON_A_DESK => ("wide", table(&nodes)),
        _ => ("huge", table(&nodes)),
    };
    format!(
        "<h4>Libraries on {}</h4>\n<figure class=\"{size}\">{svg}{in_words}<figcaption>{part}\
         <span>An arrow leads to what a file needs, and a dashed one has a fault. Arrows that \
         others imply are left out.</span> Sound system libraries are left out.\
         </figcaption></figure>\n<details><summary>{} and what each needs</summary>\n{}</details>\n",
        escape(target),
        count(all, "file"),
        table(&graph.nodes)
    )
}

fn table(nodes: &[Node<'_>]) -> String {
    let mut rows = String::new();
    for node in nodes.iter().filter(|node| !node.is_routine) {
        let mut needs = node.needs.iter().map(|(&to, &severity)| {
            let name = escape(text::file_name(nodes[to].name));
            let is_broken = severity > Some(Severity::Note);
            if is_broken { format!("<b class=\"{}\">{name}</b>", class(severity)) } else { name }
        });
        let needs =
            if node.needs.is_empty() { "".into() } else { format!("needs {}", needs.join(", ")) };
        let (class, name, remark) = (class(node.severity), escape(node.name), node.remark());
        rows += &format!("<tr><td class=\"{class}\">{name}{remark}</td><td>{needs}</td></tr>\n");
    }
    format!("<table class=\"files stacked\">{rows}</table>")
}

/// The SVG, and its width.
fn draw(nodes: &[Node<'_>]) -> (String, u32) {
    let order = topological(nodes);
    let edges = edges(nodes, &order);
    let mut columns = vec![0; nodes.len()];
    for &(from, to, _) in &edges {
        columns[to] = columns[to].max(columns[from] + 1);
    }
    let mut segments = Segments::new();
    for &(from, to, severity) in &edges {
        for column in columns[from]..columns[to] {
            let start = if column == columns[from] { from } else { to };
            let known = segments.entry(((column, start), (column + 1, to))).or_default();
            *known = severity.max(*known);
        }
    }
    let heights = place(&columns, &segments);
    let labels: Vec<String> = nodes.iter().map(|node| label(node, nodes)).collect();
    let mut widths = vec![0.0f32; columns.iter().max().map_or(0, |last| last + 1)];
    for (label, &column) in labels.iter().zip(&columns) {
        widths[column] = widths[column].max(label.width() as f32 * CHARACTER + 16.0);
    }
    let left = |column: usize| 2.0 + widths[..column].iter().map(|w| w + COLUMN_GAP).sum::<f32>();
    let width = left(widths.len()) - COLUMN_GAP + 2.0;
    let height = heights.values().copied().fold(0.0, f32::max) + NODE_PITCH / 2.0;
    let mut svg = format!(
        "<svg role=\"img\" aria-label=\"The libraries, as in the table below\" \
         viewBox=\"0 0 {width:.0} {height:.0}\" \
         style=\"max-width:{width:.0}px\">\n"
    );
    // Broken edges are drawn last, on top.
    let mut segments = Vec::from_iter(segments);
    segments.sort_by_key(|(_, severity)| *severity);
    for ((from, to), severity) in segments {
        let (x1, y1, x2, y2) = (left(to.0) - COLUMN_GAP, heights[&from], left(to.0), heights[&to]);
        let middle = (x1 + x2) / 2.0;
        let end = match columns[to.1] == to.0 {
            true => "m-6 -3l6 3l-6 3".to_owned(),
            false => format!("h{:.0}", widths[to.0]),
        };
        svg += &format!(
            "<path class=\"{}\" d=\"M{x1:.0} {y1}C{middle:.0} {y1} {middle:.0} {y2} {:.0} {y2}\
             H{x2:.0}{end}\"/>\n",
            class(severity),
            x2 - 6.0
        );
    }
    for (at, node) in nodes.iter().enumerate() {
        let (x, y) = (left(columns[at]), heights[&(columns[at], at)]);
        let place = if node.found == Found::Bundled { "own" } else { "outside" };
        svg += &format!(
            "<g class=\"{place} {}\"><title>{}</title><rect x=\"{x:.0}\" y=\"{}\" width=\"{:.0}\" \
             height=\"{NODE_HEIGHT}\" rx=\"5\"/><text x=\"{:.0}\" y=\"{}\">{}</text></g>\n",
            class(node.severity),
            escape(node.name),
            y - NODE_HEIGHT / 2.0,
            widths[columns[at]],
            x + 8.0,
            y + 4.0,
            escape(&labels[at])
        );
    }
    (svg + "</svg>", width as u32)
}

pub fn class(severity: Option<Severity>) -> &'static str {
    match severity {
        Some(Severity::Error) => "error",
        Some(Severity::Warning) => "warning",
        Some(Severity::Note) | None => "sound",
    }
}

fn label(node: &Node<'_>, all: &[Node<'_>]) -> String {
    let name = text::without_hash(text::file_name(node.name));
    let name = if name.starts_with("lib") { &name } else { Suffix::strip(&name) };
    let namesakes =
        all.iter().filter(|one| text::file_name(one.name) == text::file_name(node.name));
    let directory =
        if namesakes.count() > 1 { text::file_name(text::parent(node.name)) } else { "" };
    cut(format!("{directory}/{name}").trim_start_matches('/'), LONGEST_LABEL) + &node.remark()
}

/// Each node before what it needs, but for the edge that closes a cycle.
fn topological(nodes: &[Node<'_>]) -> Vec<usize> {
    fn visit(nodes: &[Node<'_>], at: usize, seen: &mut BTreeSet<usize>, order: &mut Vec<usize>) {
        if seen.insert(at) {
            nodes[at].needs.keys().for_each(|&to| visit(nodes, to, seen, order));
            order.push(at);
        }
    }
    let (mut seen, mut order) = (BTreeSet::new(), Vec::new());
    (0..nodes.len()).for_each(|at| visit(nodes, at, &mut seen, &mut order));
    order.reverse();
    order
}

/// In that order, without the sound edges that a longer way implies.
fn edges(nodes: &[Node<'_>], order: &[usize]) -> Vec<(usize, usize, Option<Severity>)> {
    let mut below: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    let mut edges = Vec::new();
    for &from in order.iter().rev() {
        let mut needs = nodes[from].needs.clone();
        needs.retain(|to, _| below.contains_key(to));
        let mut reached: BTreeSet<usize> =
            needs.keys().flat_map(|to| &below[to]).copied().collect();
        for (&to, &severity) in &needs {
            if reached.insert(to) || severity > Some(Severity::Note) {
                edges.push((from, to, severity));
            }
        }
        below.insert(from, reached);
    }
    edges.reverse();
    edges
}

/// The height of each slot: as level with what leads to it as its neighbours allow.
fn place(columns: &[usize], segments: &Segments) -> BTreeMap<Slot, f32> {
    let mut sources: BTreeMap<Slot, Vec<Slot>> =
        columns.iter().zip(0..).map(|(&column, at)| ((column, at), Vec::new())).collect();
    for (from, to) in segments.keys() {
        sources.entry(*to).or_default().push(*from);
    }
    let mut heights: BTreeMap<Slot, f32> = BTreeMap::new();
    for column in Vec::from_iter(sources).chunk_by(|a, b| a.0.0 == b.0.0) {
        let mut wanted = Vec::new();
        for (slot, sources) in column {
            let sum: f32 = sources.iter().map(|source| heights[source]).sum();
            wanted.push((*slot, (sum / sources.len().max(1) as f32).round()));
        }
        wanted.sort_by(|a, b| a.1.total_cmp(&b.1));
        // Crowding pushes slots down only, so the column is lifted back where there is room.
        let placed = stack(&wanted, 0.0, columns);
        let drift: f32 = placed.iter().zip(&wanted).map(|((_, is), (_, was))| is - was).sum();
        heights.extend(stack(&placed, (drift / wanted.len() as f32).round(), columns));
    }
    heights
}

/// Each slot `lift` above its height, or else just below the one before it.
fn stack(slots: &[(Slot, f32)], lift: f32, columns: &[usize]) -> Vec<(Slot, f32)> {
    let (mut placed, mut bottom) = (Vec::new(), 0.0);
    for &((column, at), height) in slots {
        let pitch = if columns[at] == column { NODE_PITCH } else { LANE_PITCH };
        let height = (height - lift).max(bottom + pitch / 2.0);
        placed.push(((column, at), height));
        bottom = height + pitch / 2.0;
    }
    placed
}
