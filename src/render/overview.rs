//! `show` for people.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use super::Verbosity;
use super::finding::write_subjects;
use super::style::{BAD, BOLD, DIM, DOUBTFUL, GOOD};
use crate::diagnostic::Severity;
use crate::render::block::Block;
use crate::report::overview::{
    Branch, DistributionRow, Found, HeldBack, Outcome, Overview, RootTree,
};
use crate::text;
use crate::text::{count, list};

const TREES_SHOWN: usize = 8;
const NAMES_WIDTH: usize = 76;
const SYSTEM_NAMES_WIDTH: usize = 88;

pub fn write(overview: &Overview, verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let Overview { report, layout } = overview;
    writeln!(out, "{BOLD}{}{BOLD:#}", report.input)?;
    if !layout.tags.is_empty() {
        writeln!(out, "  tagged    {}", text::joined(&layout.tags, ", "))?;
    }
    match &report.best_tag {
        Some(tag) => writeln!(out, "  best tag  {GOOD}{tag}{GOOD:#}")?,
        None if layout.is_foreign => {}
        None if layout.roots.is_empty() => writeln!(
            out,
            "  best tag  none: it holds nothing that a Linux system of its architecture loads"
        )?,
        None => writeln!(out, "  best tag  {BAD}none{BAD:#}: it fails on the newest policy too")?,
    }
    let (errors, warnings) = (
        count(report.count(Severity::Error), "error"),
        count(report.count(Severity::Warning), "warning"),
    );
    let is_clean = report.findings.iter().all(|finding| finding.severity == Severity::Note);
    writeln!(
        out,
        "  check     {errors}, {warnings}{}",
        if is_clean { "" } else { " (`wheelabi check` explains them)" }
    )?;
    if verbosity > Verbosity::Quiet {
        write_held_back(&layout.held_back, verbosity, out)?;
        layout
            .roots
            .chunk_by(|a, b| a.target == b.target)
            .take(if verbosity == Verbosity::Verbose { usize::MAX } else { 1 })
            .try_for_each(|roots| write_trees(roots, verbosity, out))?;
        write_distributions(&layout.distributions, out)?;
    }
    Ok(())
}

fn write_held_back(
    policies: &[HeldBack],
    verbosity: Verbosity,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (position, policies) in policies.chunk_by(|_, older| older.further.is_empty()).enumerate() {
        let tags: Vec<&str> = policies.iter().map(|policy| policy.tag.as_str()).collect();
        let tags = match tags[..] {
            [newest, _, .., oldest] => format!("{newest} down to {oldest}"),
            _ => list(&tags, 2),
        };
        writeln!(
            out,
            "\n{BOLD}Held back from {tags}{BOLD:#}{}",
            if position > 0 { ", also by" } else { " by" }
        )?;
        for finding in &policies[0].further {
            writeln!(out, "  {}", finding.message)?;
            write_subjects(finding, verbosity, &mut Block::styled(out))?;
        }
    }
    Ok(())
}

fn write_trees(roots: &[RootTree], verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{BOLD}Libraries on {}{BOLD:#}", roots[0].target)?;
    // Extensions of one package mostly need the same; those that fail come first.
    let mut groups: BTreeMap<(bool, Vec<&str>), Vec<&RootTree>> = BTreeMap::new();
    for root in roots {
        let own = root
            .libraries
            .iter()
            .filter(|branch| verbosity == Verbosity::Verbose || branch.found != Found::System);
        groups
            .entry((root.loads, own.map(|branch| &*branch.name).collect()))
            .or_default()
            .push(root);
    }
    let mut groups: Vec<Vec<&RootTree>> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].loads, std::cmp::Reverse(group.len())));
    let shown =
        if verbosity == Verbosity::Verbose { groups.len() } else { groups.len().min(TREES_SHOWN) };
    let mut expanded = HashSet::new();
    for group in &groups[..shown] {
        let named = if verbosity == Verbosity::Verbose { &group[..] } else { &group[..1] };
        for root in named {
            let others = if named.len() < group.len() {
                format!(" and {} like it", group.len() - 1)
            } else {
                String::new()
            };
            let fails = if root.loads {
                String::new()
            } else {
                format!("  {BAD}does not load alone{BAD:#}")
            };
            writeln!(out, "  {} {DIM}({}){DIM:#}{others}{fails}", root.file, root.kind)?;
        }
        write_branches(group, &mut expanded, out)?;
    }
    let hidden: usize = groups[shown..].iter().map(Vec::len).sum();
    if hidden > 0 {
        writeln!(out, "  and {} (-v shows all)", count(hidden, "more file"))?;
    }
    Ok(())
}

/// The system's libraries share one line, and a library's needs are spelled out only once.
fn write_branches<'a>(
    group: &[&'a RootTree],
    expanded: &mut HashSet<&'a str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut skip_below = usize::MAX;
    for branch in group[0].libraries.iter().filter(|branch| branch.found != Found::System) {
        if branch.depth > skip_below {
            continue;
        }
        let has_needs = || {
            group[0]
                .libraries
                .windows(2)
                .any(|pair| pair[0] == *branch && pair[1].depth > branch.depth)
        };
        skip_below =
            if !has_needs() || expanded.insert(&branch.name) { usize::MAX } else { branch.depth };
        writeln!(
            out,
            "  {:indent$}{}  {}",
            "",
            branch.name,
            how_found(branch),
            indent = 2 * branch.depth.min(32)
        )?;
    }
    let system = group
        .iter()
        .flat_map(|root| &root.libraries)
        .filter(|branch| branch.found == Found::System);
    let system: std::collections::BTreeSet<&str> = system.map(|branch| &*branch.name).collect();
    if !system.is_empty() {
        let names = Vec::from_iter(system.into_iter().map(text::file_name));
        for line in fill(&names, SYSTEM_NAMES_WIDTH) {
            writeln!(out, "    {line}  {DIM}system{DIM:#}")?;
        }
    }
    Ok(())
}

fn how_found(branch: &Branch) -> String {
    let directory = crate::text::parent(branch.path.as_deref().unwrap_or_default());
    let place = if directory.is_empty() { String::new() } else { format!(" in {directory}") };
    match branch.found {
        Found::Bundled => format!("{DIM}bundled{place}{DIM:#}"),
        Found::Unreachable => format!("{DOUBTFUL}bundled{place}, on no search path{DOUBTFUL:#}"),
        Found::System => format!("{DIM}system{DIM:#}"),
        Found::OtherPackage => {
            format!("{DIM}other package: {}{DIM:#}", branch.package.as_deref().unwrap_or_default())
        }
        Found::Missing => format!("{BAD}missing{BAD:#}"),
    }
}

fn write_distributions(rows: &[DistributionRow], out: &mut dyn Write) -> io::Result<()> {
    let mut groups: BTreeMap<_, Vec<&DistributionRow>> = BTreeMap::new();
    for row in rows {
        groups.entry((row.outcome, &row.cause)).or_default().push(row);
    }
    if !rows.is_empty() {
        writeln!(out, "\n{BOLD}Distributions{BOLD:#}")?;
    }
    for ((outcome, _), rows) in groups {
        let mut names: Vec<&str> = rows.iter().map(|row| row.name).collect();
        let (style, mut label) = match outcome {
            Outcome::Loads => (GOOD, "installs and loads"),
            Outcome::Fails => (BAD, "installs but fails"),
            Outcome::DoesNotInstall => (DIM, "does not install"),
        };
        names.sort_by_key(|name| name.split(':').next());
        for line in fill(&names, NAMES_WIDTH) {
            writeln!(out, "  {style}{label:18}{style:#}  {line}")?;
            label = "";
        }
        if let Some(reason) = &rows[0].reason {
            writeln!(
                out,
                "  {label:18}  {DIM}({}{reason}){DIM:#}",
                if outcome == Outcome::Loads { "with a warning: " } else { "" }
            )?;
        }
    }
    Ok(())
}

/// Joins words into lines of about that width.
fn fill(words: &[&str], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push((*word).to_owned()),
        }
    }
    lines
}
