//! The section of one input: its tags, its distributions and its libraries.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::drawing::{class, draw};
use super::escape;
use super::graph::{Graph, Node};
use crate::diagnostic::Severity;
use crate::render::release::text::gist;
use crate::render::summary::summary;
use crate::report::overview::{Found, Layout, Outcome, RootTree};
use crate::report::{InputKind, Report};
use crate::text::{by_family, count, file_name};

/// What goes inside its `<details>`.
pub fn section(position: usize, report: &Report, layout: Option<&Layout>) -> String {
    let state = report.state();
    let mut html = format!(
        "<summary><b class=\"{state}\">{state}</b> <code>{}</code>\
         </summary>\n<p id=\"input-{position}\">{}</p>\n",
        escape(&report.input),
        escape(&summary(report, false))
    );
    if report.kind != InputKind::Environment {
        for finding in report.findings.iter().filter(|one| one.severity > Severity::Note) {
            let (severity, code, gist) = (finding.severity, finding.code(), escape(&gist(finding)));
            html += &format!("<p><b class=\"{severity}\">{severity}[{code}]</b> {gist}</p>\n");
        }
    }
    if let Some(layout) = layout {
        if let Some(older) = layout.held_back.first() {
            let causes = escape(&Vec::from_iter(older.further.iter().map(gist)).join("; "));
            html += &format!("<p>Held back from <code>{}</code>: {causes}</p>\n", older.tag);
        }
        html += &libraries(report, &layout.roots);
        html += &distributions(layout);
    }
    html
}

fn distributions(layout: &Layout) -> String {
    let mut html = String::new();
    for rows in layout.distributions_by_cause() {
        let (class, label) = match (rows[0].outcome, &rows[0].reason) {
            (Outcome::Loads, None) => ("ok", "installs and loads"),
            (Outcome::Loads, Some(_)) => ("warning", "loads with a warning"),
            (Outcome::Fails, _) => ("error", "installs but fails"),
            (Outcome::DoesNotInstall, _) => ("dim", "does not install"),
        };
        let names = by_family(&Vec::from_iter(rows.iter().map(|row| row.title)));
        let reason = escape(rows[0].reason.as_deref().unwrap_or_default());
        html += &format!(
            "<tr><th class=\"{class}\">{label}</th><td>{names}<div class=\"dim\">{reason}</div>\
             </td></tr>\n"
        );
    }
    if html.is_empty() { html } else { format!("<h4>Distributions</h4>\n<table>{html}</table>\n") }
}

/// A drawing for each package. Of several targets it is for the first on which a file fails.
fn libraries(report: &Report, roots: &[RootTree]) -> String {
    let Some(first) = roots.iter().find(|root| !root.loads).or(roots.first()) else {
        return String::new();
    };
    let on_target = roots.iter().filter(|root| root.target == first.target);
    let packages = BTreeMap::from_iter(on_target.into_group_map_by(|&root| &root.package));
    let mut drawings = Vec::new();
    for (package, roots) in packages {
        let graph = Graph::of(&roots, &report.findings);
        let severity = graph.nodes.iter().map(|node| node.severity).max().flatten();
        let mut html = figure(&graph);
        if report.kind == InputKind::Environment {
            let open = if severity > Some(Severity::Note) { " open" } else { "" };
            let (class, package) = (class(severity), escape(package));
            html = format!(
                "<details{open}><summary class=\"{class}\">{package}</summary>\n{html}</details>\n"
            );
        }
        drawings.push((std::cmp::Reverse(severity.filter(|&one| one > Severity::Note)), html));
    }
    drawings.sort_by_key(|(severity, _)| *severity);
    let drawings: String = drawings.into_iter().map(|(_, html)| html).collect();
    format!("<h4>Libraries on {}</h4>\n{drawings}", escape(&first.target))
}

fn figure(graph: &Graph<'_>) -> String {
    let nodes = graph.abridged();
    let is_file = |node: &&Node<'_>| node.found != Found::System;
    let all = graph.nodes.iter().filter(is_file).count();
    let drawn: usize = nodes.iter().filter(is_file).map(|node| 1 + node.alike).sum();
    let mut rows = String::new();
    for node in graph.nodes.iter().filter(is_file) {
        let mut needs = node.needs.iter().map(|(&to, &severity)| {
            let name = escape(file_name(graph.nodes[to].name));
            let is_broken = severity > Some(Severity::Note);
            if is_broken { format!("<b class=\"{}\">{name}</b>", class(severity)) } else { name }
        });
        let needs =
            if node.found == Found::Missing { "(not found)".into() } else { needs.join(", ") };
        let (class, name) = (class(node.severity), escape(node.name));
        rows += &format!("<tr><td class=\"{class}\">{name}</td><td>{needs}</td></tr>\n");
    }
    let part = if drawn < all { format!("This shows {drawn} of {all} files. ") } else { "".into() };
    format!(
        "<figure><div class=\"scroll\">{}</div><figcaption>{part}An arrow leads to what a file \
         needs; a thick, dashed one is broken. Sound system libraries and arrows that others imply \
         are left out.</figcaption></figure>\n<details><summary>{} and what each needs</summary>\n\
         <table class=\"files\">{rows}</table></details>\n",
        draw(&nodes),
        count(all, "file")
    )
}
