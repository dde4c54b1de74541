//! `show` for people.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};

use super::Verbosity;
use super::block::Block;
use super::finding::write_subjects;
use super::style::{BAD, BOLD, DIM, DOUBTFUL, GOOD, wrapping};
use crate::diagnostic::Severity;
use crate::report::overview::{Branch, Found, Layout, Outcome, Overview, RootTree};
use crate::text::{self, Text, count, list};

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
        None if layout.has_no_policies => {}
        None if layout.roots.is_empty() => writeln!(
            out,
            "  best tag  none: it holds nothing that a Linux system of its architecture loads"
        )?,
        None => writeln!(out, "  best tag  {BAD}none{BAD:#}: it fails even under the newest tag")?,
    }
    let errors = count(report.count(Severity::Error), "error");
    let warnings = count(report.count(Severity::Warning), "warning");
    let is_clean = report.findings.iter().all(|finding| finding.severity == Severity::Note);
    let hint = if is_clean { "" } else { " (`wheelabi check` has the details)" };
    writeln!(out, "  check     {errors}, {warnings}{hint}")?;
    if verbosity == Verbosity::Quiet {
        return Ok(());
    }
    write_held_back(layout, verbosity, out)?;
    for roots in layout.roots.chunk_by(|a, b| a.target == b.target).take(verbosity.most(1)) {
        write_trees(roots, verbosity, out)?;
    }
    write_distributions(layout, out)
}

fn write_held_back(layout: &Layout, verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let alike = layout.held_back.chunk_by(|_, older| older.further.is_empty());
    for (position, policies) in alike.enumerate() {
        let tags: Vec<&str> = policies.iter().map(|policy| policy.tag.as_str()).collect();
        let tags = match tags[..] {
            [newest, _, .., oldest] => format!("{newest} down to {oldest}"),
            _ => list(&tags, 2),
        };
        let also = if position > 0 { "for those reasons, and " } else { "" };
        writeln!(out, "\n{BOLD}It cannot be tagged {tags}{BOLD:#}, {also}because")?;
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
        let is_shown = |it: &&Branch| verbosity == Verbosity::Verbose || it.found != Found::System;
        let names = root.libraries.iter().filter(is_shown).map(|branch| &*branch.name);
        groups.entry((root.loads, names.collect())).or_default().push(root);
    }
    let mut groups: Vec<Vec<&RootTree>> = groups.into_values().collect();
    groups.sort_by_key(|group| (group[0].loads, std::cmp::Reverse(group.len())));
    let shown = groups.len().min(verbosity.most(TREES_SHOWN));
    let mut expanded = HashSet::new();
    for group in &groups[..shown] {
        for root in group.iter().take(verbosity.most(1)) {
            write!(out, "  {} {DIM}({}){DIM:#}", root.file, root.kind)?;
            if group.len() > verbosity.most(1) {
                write!(out, " and {} more with the same needs", group.len() - 1)?;
            }
            if !root.loads {
                write!(out, "  {BAD}does not load by itself{BAD:#}")?;
            }
            writeln!(out)?;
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
    let (branches, mut skip_below) = (&group[0].libraries, usize::MAX);
    for branch in branches.iter().filter(|branch| branch.found != Found::System) {
        if branch.depth > skip_below {
            continue;
        }
        let has_needs =
            branches.windows(2).any(|it| it[0] == *branch && it[1].depth > branch.depth);
        let is_told = has_needs && !expanded.insert(&branch.name);
        skip_below = if is_told { branch.depth } else { usize::MAX };
        let indent = "  ".repeat(branch.depth.min(32));
        writeln!(out, "  {indent}{}  {}", branch.name, how_found(branch))?;
    }
    let all = group.iter().flat_map(|root| &root.libraries);
    let system: BTreeSet<&str> =
        all.filter(|it| it.found == Found::System).map(|it| &*it.name).collect();
    if !system.is_empty() {
        let names = Vec::from_iter(system.into_iter().map(text::file_name));
        for line in textwrap::wrap(&Text::new(names.join(" ")), wrapping(SYSTEM_NAMES_WIDTH)) {
            writeln!(out, "    {line}  {DIM}system{DIM:#}")?;
        }
    }
    Ok(())
}

fn how_found(branch: &Branch) -> String {
    let directory = text::parent(branch.path.as_deref().unwrap_or_default());
    let place = if directory.is_empty() { String::new() } else { format!(" in {directory}") };
    match branch.found {
        _ if branch.refused => format!("{BAD}found{place}, but it cannot be loaded{BAD:#}"),
        Found::Bundled => format!("{DIM}bundled{place}{DIM:#}"),
        Found::Unreachable => {
            format!("{DOUBTFUL}bundled{place}, where no search looks{DOUBTFUL:#}")
        }
        Found::System => format!("{DIM}system{DIM:#}"),
        Found::OtherPackage => {
            format!("{DIM}other package: {}{DIM:#}", branch.package.as_deref().unwrap_or_default())
        }
        Found::Missing => format!("{BAD}missing{BAD:#}"),
    }
}

fn write_distributions(layout: &Layout, out: &mut dyn Write) -> io::Result<()> {
    if !layout.distributions.is_empty() {
        writeln!(out, "\n{BOLD}Distributions{BOLD:#}")?;
    }
    for rows in layout.distributions_by_cause() {
        let outcome = rows[0].outcome;
        let mut names: Vec<&str> = rows.iter().map(|row| row.name).collect();
        let (style, mut label) = match outcome {
            Outcome::Loads => (GOOD, "installs and loads"),
            Outcome::Fails => (BAD, "installs but fails"),
            Outcome::DoesNotInstall => (DIM, "does not install"),
        };
        names.sort_by_key(|name| name.split(':').next());
        for line in textwrap::wrap(&names.join(" "), wrapping(NAMES_WIDTH)) {
            writeln!(out, "  {style}{label:18}{style:#}  {line}")?;
            label = "";
        }
        if let Some(reason) = &rows[0].reason {
            let lead = if outcome == Outcome::Loads { "with a warning: " } else { "" };
            writeln!(out, "  {label:18}  {DIM}({lead}{reason}){DIM:#}")?;
        }
    }
    Ok(())
}
