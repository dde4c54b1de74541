//! The section of one input: its findings, its libraries, and its fate on each distribution.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::drawing::{class, figure};
use super::finding::{article, list};
use super::graph::Graph;
use super::{code, escape, prose};
use crate::diagnostic::Severity;
use crate::render::Verbosity;
use crate::render::release::text::gist;
use crate::render::summary::{summary, what_fails};
use crate::report::overview::{Layout, Outcome, RootTree};
use crate::report::release::State;
use crate::report::{Finding, InputKind, Report};
use crate::text::by_family;

/// The HTML of one input.
pub struct Section {
    pub state: State,
    pub head: String,
    /// Those of an environment's packages are in `body` instead.
    pub findings: String,
    pub body: String,
    /// A line for each package of an environment that fails, with a link to it.
    pub failing: Vec<String>,
}

/// What is known of one package.
#[derive(Default)]
struct Package<'a> {
    roots: Vec<&'a RootTree>,
    findings: Vec<&'a Finding>,
}

/// `torch 2.7.1`, or empty for a finding that is about no one package.
pub fn package_of(finding: &Finding) -> String {
    let name = finding.distribution.as_deref().unwrap_or_default();
    format!("{name} {}", finding.package_version.as_deref().unwrap_or_default()).trim().to_owned()
}

/// The id of an input, or of one of its packages. It lies inside their `<details>`, so that a
/// browser unfolds them when it follows a link.
pub fn anchor(position: usize, package: &str) -> String {
    escape(format!("input-{position} {package}").trim_end()).replace(' ', "-")
}

pub fn section(position: usize, report: &Report, layout: &Layout, verbosity: Verbosity) -> Section {
    let (state, id) = (report.state(), anchor(position, ""));
    let (input, summary) = (code(&report.input), escape(&summary(report, false)));
    let head = format!(
        "<summary><b class=\"{state}\">{state}</b> {input}</summary>\n<p id=\"{id}\">{summary}</p>\n"
    );
    let (findings, body, failing) = Default::default();
    let mut section = Section { state, head, findings, body, failing };
    // Of several targets, the first on which a file fails is drawn.
    let drawn = layout.roots.iter().find(|root| !root.loads).map(|root| &root.target);
    let target = drawn.or(report.targets.first()).map_or("", |target| target);
    let is_environment = report.kind == InputKind::Environment;
    let mut packages: BTreeMap<String, Package<'_>> = BTreeMap::new();
    for root in layout.openers.iter().chain(&layout.roots).filter(|it| *it.target == *target) {
        let name = if is_environment { root.package.to_string() } else { String::new() };
        packages.entry(name).or_default().roots.push(root);
    }
    for finding in &report.findings {
        let name = if is_environment { package_of(finding) } else { String::new() };
        packages.entry(name).or_default().findings.push(finding);
    }
    let gravest = |package: &Package<'_>| {
        let severities = package.findings.iter().map(|finding| finding.severity);
        severities.filter(|&severity| severity > Severity::Note).max()
    };
    let mut packages = Vec::from_iter(packages);
    packages.sort_by_key(|(name, package)| (!name.is_empty(), Reverse(gravest(package))));
    for (name, package) in &packages {
        let graph = Graph::of(&package.roots, &report.findings, &package.findings, target);
        let told = |it: &&Finding| article(it, it.accept.as_deref().as_slice(), "", verbosity);
        let findings: String = package.findings.iter().map(told).collect();
        let libraries = figure(&graph, target);
        if name.is_empty() {
            section.findings = findings;
            section.body += &libraries;
            continue;
        }
        let (id, name, severity) = (anchor(position, name), escape(name), gravest(package));
        let fails = what_fails(&package.findings, usize::MAX).map(|what| prose(&what));
        if severity == Some(Severity::Error) {
            let fails = fails.as_deref().unwrap_or("it has an error");
            section.failing.push(format!("<a href=\"#{id}\">{name}</a>: {fails}"));
        }
        let open = if severity.is_some() { " open" } else { "" };
        section.body += &format!(
            "<details class=\"package\"{open}><summary class=\"{}\">{name}</summary>\n\
             <p id=\"{id}\">{}</p>\n{findings}{libraries}</details>\n",
            class(severity),
            fails.unwrap_or_default()
        );
    }
    if let Some(older) = layout.held_back.first() {
        let causes = list(older.further.iter().map(|it| prose(&gist(it))).collect(), usize::MAX);
        section.body += &format!("<h4>Why it cannot be tagged {}</h4>\n{causes}\n", older.tag);
    }
    section.body += &distributions(layout);
    section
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
    if html.is_empty() {
        html
    } else {
        format!("<h4>Distributions</h4>\n<table class=\"stacked\">{html}</table>\n")
    }
}
