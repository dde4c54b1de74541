//! `show` for several wheels: those of a release that read the same are told together.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::rc::Rc;

use super::Verbosity;
use super::block::Block;
use super::release::grid::Grid;
use super::release::text::{gist, write_briefly};
use super::release::{which, without_arch};
use super::style::{self, BOLD};
use crate::diagnostic::Severity;
use crate::platform::{PlatformTag, WheelName};
use crate::report::InputKind;
use crate::report::overview::{Outcome, Overview};
use crate::report::release::{SharedFindings, State, Wheel, project_and_version, title};
use crate::text::{by_family, count, grouped, list};

/// Past this many, a release's findings are only counted: `check` is the command that tells them.
const FINDINGS_SHOWN: usize = 6;

/// What wheels must share to be told together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    tagged: BTreeSet<String>,
    best_tag: Option<String>,
    fails_anywhere: bool,
}

pub fn write(all: &[&Overview], verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let wheels = all.iter().filter(|overview| overview.report.wheel_name().is_some());
    let is_brief = verbosity != Verbosity::Verbose && wheels.count() > 1;
    let mut releases: BTreeMap<_, Vec<(WheelName, &Overview)>> = BTreeMap::new();
    let mut separator = "";
    for overview in all {
        if is_brief && let Some(name) = overview.report.wheel_name() {
            releases.entry(project_and_version(&name)).or_default().push((name, overview));
        } else if !(is_brief && overview.report.kind == InputKind::Sdist) {
            write!(out, "{}", std::mem::replace(&mut separator, "\n"))?;
            super::overview::write(overview, verbosity, out)?;
        }
    }
    if is_brief {
        write!(out, "{separator}")?;
        for members in releases.values() {
            write_release(members, verbosity, out)?;
        }
        writeln!(out, "To see the libraries, add -v or name one wheel.")?;
    }
    Ok(())
}

fn write_release(
    members: &[(WheelName, &Overview)],
    verbosity: Verbosity,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (mut wheels, mut overviews, mut findings) =
        (Vec::new(), Vec::new(), SharedFindings::default());
    let mut groups: BTreeMap<Likeness, Vec<Rc<Wheel>>> = BTreeMap::new();
    for (name, overview) in members {
        let (at, report) = (wheels.len(), &overview.report);
        let Some(wheel) = Wheel::new(at, report, name).map(Rc::new) else { continue };
        findings.add(&wheel, report, |finding| finding.severity > Severity::Note);
        let rows = &overview.layout.distributions;
        if !rows.is_empty() && !overview.layout.roots.is_empty() {
            let likeness = Likeness {
                tagged: name.tags.platforms.iter().map(without_arch).collect(),
                best_tag: report
                    .best_tag
                    .as_ref()
                    .map(|tag| without_arch(&PlatformTag::parse(tag))),
                fails_anywhere: rows.iter().any(|row| row.outcome == Outcome::Fails),
            };
            groups.entry(likeness).or_default().push(wheel.clone());
        }
        wheels.push(wheel);
        overviews.push(*overview);
    }
    let (name, _) = &members[0];
    writeln!(out, "{BOLD}{}{BOLD:#}: {}", title(name), count(wheels.len(), "wheel"))?;
    let block = &mut Block::styled(out).fitted();
    for (likeness, chosen) in &groups {
        block.title(&which(&wheels, chosen))?;
        let best = likeness.best_tag.as_deref().unwrap_or("none");
        let tagged = list(&Vec::from_iter(&likeness.tagged), 4);
        block.labelled("best tag", &format!("{best} (tagged {tagged})"))?;
        if verbosity > Verbosity::Quiet {
            write_group(&Vec::from_iter(chosen.iter().map(|it| overviews[it.position])), block)?;
        }
    }
    block.end()?;
    let findings = findings.word(|some| which(&wheels, some));
    for shared in findings.iter().take(FINDINGS_SHOWN) {
        write_briefly(shared, block)?;
    }
    if !findings.is_empty() {
        let all = if findings.len() == 1 { "it".into() } else { format!("all {}", findings.len()) };
        block.labelled("help", &format!("`wheelabi check` explains {all}"))?;
        block.end()?;
    }
    if wheels.len() > 1 && verbosity > Verbosity::Quiet {
        Grid::of(&wheels).write(style::width(), true, out)?;
    }
    Ok(())
}

fn write_group(overviews: &[&Overview], block: &mut Block<'_>) -> io::Result<()> {
    let mut causes: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for held_back in overviews.iter().filter_map(|overview| overview.layout.held_back.first()) {
        for finding in &held_back.further {
            causes.entry(finding.code()).or_default().insert(gist(finding));
        }
    }
    if let Some(example) = causes.values().find_map(BTreeSet::first) {
        let is_all = causes.values().map(BTreeSet::len).sum::<usize>() == 1;
        let others = if is_all { "" } else { " (-v shows the other reasons)" };
        block.labelled("why no older tag", &format!("{example}{others}"))?;
    }
    // A distribution goes by the wheel that fares worst there.
    let mut states = Vec::new();
    for row in overviews.iter().flat_map(|overview| &overview.layout.distributions) {
        let state = match (row.outcome, &row.reason) {
            (Outcome::DoesNotInstall, _) => continue,
            (Outcome::Loads, None) => State::Ok,
            (Outcome::Loads, Some(_)) => State::Warned,
            (Outcome::Fails, _) => State::Failed,
        };
        states.push((row.title, state));
    }
    let states = grouped(states);
    let labels =
        [(State::Ok, "loads on"), (State::Warned, "warnings on"), (State::Failed, "fails on")];
    for (wanted, label) in labels {
        let titles = states.iter().filter(|(_, all)| all.iter().max() == Some(&wanted));
        block.labelled(label, &by_family(&Vec::from_iter(titles.map(|(title, _)| title))))?;
    }
    Ok(())
}
