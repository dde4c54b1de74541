//! A fault of a release as a block, or as one line.

use std::collections::BTreeSet;
use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use super::which;
use crate::diagnostic::{Severity, Subject};
use crate::render::Verbosity;
use crate::render::block::Block;
use crate::render::finding::{cut, row, write_details};
use crate::report::release::{Fault, Release, Wheel};
use crate::report::{Finding, Sameness};
use crate::text::list;

/// Where lines are short, this many faults of one kind or more share an entry.
const FEWEST_FOLDED: usize = 3;
const SUBJECTS_FOLDED: usize = 40;
const LONGEST_SUBJECT: usize = 48;

/// `which` names its wheels, which are among `wheels`.
pub fn write(
    fault: &Fault,
    which: &str,
    wheels: &[Wheel],
    block: &mut Block<'_>,
) -> io::Result<()> {
    let finding = &fault.finding;
    block.headline(finding.severity, finding.code, &finding.message)?;
    block.labelled(if fault.wheels.len() == 1 { "wheel" } else { "wheels" }, which)?;
    write_details(finding, Verbosity::Normal, block)?;
    if fault.varies {
        let Wheel { platform, python, .. } = &wheels[fault.wheels[0]];
        let first = format!("{platform}, {}", python.name);
        block.labelled("note", &format!("details are from {first}; -v has those of the others"))?;
    }
    for flag in fault.flags() {
        block.verbatim("accept", flag)?;
    }
    block.end()
}

pub fn to_text(fault: &Fault, which: &str, wheels: &[Wheel]) -> String {
    Block::to_text(|block| write(fault, which, wheels, block))
}

/// The message, with the subjects that it only counts.
pub fn gist(finding: &Finding) -> String {
    let is_named = |subject: &Subject| finding.message.contains(subject.name());
    let is_version =
        matches!(&finding.subjects[..], [one @ Subject::Version { .. }] if is_named(one));
    if finding.message_names_subject || is_version || finding.subjects.is_empty() {
        return finding.message.clone();
    }
    let names = finding.subjects.iter().enumerate().map(|(at, subject)| match at {
        0..=2 => cut(&row(subject, finding).name, LONGEST_SUBJECT),
        _ => String::new(),
    });
    format!("{}: {}", finding.message, list(&Vec::from_iter(names), 2))
}

pub fn write_briefly(fault: &Fault, which: &str, block: &mut Block<'_>) -> io::Result<()> {
    let finding = &fault.finding;
    let gist = if finding.severity == Severity::Note { &finding.message } else { &gist(finding) };
    let varies = if fault.varies { ", or the like" } else { "" };
    block.headline(finding.severity, finding.code, &format!("{gist}{varies} [{which}]"))
}

/// Keeps to `room` lines where it can. The first fault has a block, and so has the first of each
/// other kind while room lasts. The rest have a line each, or else an entry for each kind.
pub fn write_all(
    release: &Release,
    faults: &[&Fault],
    room: usize,
    block: &mut Block<'_>,
) -> io::Result<()> {
    let Some((first, others)) = faults.split_first() else { return Ok(()) };
    let full = |fault: &Fault, block: &mut Block<'_>| {
        write(fault, &which(&release.wheels, &fault.wheels), &release.wheels, block)
    };
    let height = |fault: &Fault| Block::height(|block| full(fault, block));
    if faults.iter().map(|fault| height(fault)).sum::<usize>() <= room {
        return faults.iter().try_for_each(|fault| full(fault, block));
    }
    let rest_height = |rest: &[&Fault], folds: bool| {
        Block::height(|block| write_rest(release, rest, folds, block))
    };
    let (mut used, mut rest) = (height(first), others.to_vec());
    let folds = used + rest_height(&rest, false) > room;
    let mut kinds = FxHashSet::from_iter([kind(first)]);
    full(first, block)?;
    for &fault in others.iter().filter(|fault| kinds.insert(kind(fault))) {
        let mut fewer = rest.clone();
        fewer.retain(|&other| !std::ptr::eq(other, fault));
        // A lesser fault never gets more room than a graver one.
        if used + height(fault) + rest_height(&fewer, folds) > room {
            break;
        }
        (used, rest) = (used + height(fault), fewer);
        full(fault, block)?;
    }
    write_rest(release, &rest, folds, block)
}

fn kind(fault: &Fault) -> Sameness {
    Sameness { about: 0, ..fault.finding.sameness.clone() }
}

fn write_rest(
    release: &Release,
    faults: &[&Fault],
    folds: bool,
    block: &mut Block<'_>,
) -> io::Result<()> {
    let mut kinds: FxHashMap<Sameness, Vec<&Fault>> = FxHashMap::default();
    for fault in faults {
        kinds.entry(kind(fault)).or_default().push(fault);
    }
    for fault in faults {
        let alike = &kinds[&kind(fault)];
        if !folds || alike.len() < FEWEST_FOLDED {
            write_briefly(fault, &which(&release.wheels, &fault.wheels), block)?;
        } else if std::ptr::eq(alike[0], *fault) {
            write_folded(release, alike, block)?;
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    block.labelled("help", "-v has the cause and the fix of each")?;
    block.end()
}

fn write_folded(release: &Release, alike: &[&Fault], block: &mut Block<'_>) -> io::Result<()> {
    let wheels: BTreeSet<usize> = alike.iter().flat_map(|fault| &fault.wheels).copied().collect();
    let mut names = Vec::new();
    for Fault { finding, .. } in &alike[1..] {
        let subject = finding.subjects.first().map(|subject| row(subject, finding).name);
        names.extend(subject.or(finding.file.clone()).map(|name| cut(&name, LONGEST_SUBJECT)));
    }
    let (first, which) = (&alike[0].finding, which(&release.wheels, &Vec::from_iter(wheels)));
    let names = match names.is_empty() {
        true => format!("{} more", alike.len() - 1),
        false => list(&names, SUBJECTS_FOLDED),
    };
    let line = format!("{}; likewise {names} [across {which}]", gist(first));
    block.headline(first.severity, first.code, &line)
}
