//! A finding of a release as a block, or as one line.

use std::io;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::which::which;
use crate::diagnostic::{Severity, Subject};
use crate::render::Verbosity;
use crate::render::block::Block;
use crate::render::finding::{cut, row, write_accept, write_details};
use crate::report::Finding;
use crate::report::release::{Release, SharedFinding, Wheel};
use crate::text::list;

/// Where lines are short, this many findings of one kind or more share an entry.
const FEWEST_FOLDED: usize = 3;
const SUBJECTS_FOLDED: usize = 40;
const LONGEST_SUBJECT: usize = 48;

pub fn write(shared: &SharedFinding, block: &mut Block<'_>) -> io::Result<()> {
    let finding = &shared.finding;
    block.headline(finding.severity, finding.code, &finding.message)?;
    block.labelled(if shared.wheels.len() == 1 { "wheel" } else { "wheels" }, &shared.which)?;
    write_details(finding, Verbosity::Normal, block)?;
    if shared.varies {
        let Wheel { platform, python, .. } = &*shared.wheels[0];
        let first = format!("{platform}, {}", python.name);
        block.labelled(
            "note",
            &format!("these details are of the wheel for {first}; -v shows each wheel"),
        )?;
    }
    write_accept(&shared.flags(), block)?;
    block.end()
}

pub fn to_text(shared: &SharedFinding) -> String {
    Block::to_text(|block| write(shared, block))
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

pub fn write_briefly(shared: &SharedFinding, block: &mut Block<'_>) -> io::Result<()> {
    let finding = &shared.finding;
    let gist = if finding.severity == Severity::Note { &finding.message } else { &gist(finding) };
    let varies = if shared.varies { " (details vary)" } else { "" };
    block.headline(finding.severity, finding.code, &format!("{gist}{varies} [{}]", shared.which))
}

/// Keeps to `room` lines where it can. The first finding has a block, and so has the first of each
/// other kind while room lasts. The rest have a line each, or else an entry for each kind.
pub fn write_all(
    release: &Release,
    findings: &[&SharedFinding],
    room: usize,
    block: &mut Block<'_>,
) -> io::Result<()> {
    let Some((first, others)) = findings.split_first() else { return Ok(()) };
    let height = |shared: &SharedFinding| Block::height(|block| write(shared, block));
    if findings.iter().map(|shared| height(shared)).sum::<usize>() <= room {
        return findings.iter().try_for_each(|shared| write(shared, block));
    }
    let rest_height = |rest: &[&SharedFinding], folds: bool| {
        Block::height(|block| write_rest(release, rest, folds, block))
    };
    let (mut used, mut rest) = (height(first), others.to_vec());
    let folds = used + rest_height(&rest, false) > room;
    let mut kinds = FxHashSet::from_iter([first.kind()]);
    write(first, block)?;
    for &shared in others.iter().filter(|shared| kinds.insert(shared.kind())) {
        let mut fewer = rest.clone();
        fewer.retain(|&other| !std::ptr::eq(other, shared));
        // A lesser finding never gets more room than a graver one.
        if used + height(shared) + rest_height(&fewer, folds) > room {
            break;
        }
        (used, rest) = (used + height(shared), fewer);
        write(shared, block)?;
    }
    write_rest(release, &rest, folds, block)
}

fn write_rest(
    release: &Release,
    findings: &[&SharedFinding],
    folds: bool,
    block: &mut Block<'_>,
) -> io::Result<()> {
    let kinds = findings.iter().copied().into_group_map_by(|shared| shared.kind());
    for shared in findings {
        let alike = &kinds[&shared.kind()];
        if !folds || alike.len() < FEWEST_FOLDED {
            write_briefly(shared, block)?;
        } else if std::ptr::eq(alike[0], *shared) {
            write_folded(release, alike, block)?;
        }
    }
    if findings.is_empty() {
        return Ok(());
    }
    block.labelled("help", "-v shows the cause and the fix of each")?;
    block.end()
}

fn write_folded(release: &Release, alike: &[&SharedFinding], block: &mut Block) -> io::Result<()> {
    let wheels = alike.iter().flat_map(|shared| &shared.wheels);
    let wheels = wheels.unique_by(|wheel| wheel.position).cloned().collect_vec();
    let mut names = Vec::new();
    for SharedFinding { finding, .. } in &alike[1..] {
        let subject = finding.subjects.first().map(|subject| row(subject, finding).name);
        names.extend(subject.or(finding.file.clone()).map(|name| cut(&name, LONGEST_SUBJECT)));
    }
    let (first, which) = (&alike[0].finding, which(&release.wheels, &wheels));
    let names = match names.is_empty() {
        true => format!("{} more", alike.len() - 1),
        false => list(&names, SUBJECTS_FOLDED),
    };
    let line = format!("{}; the same for {names} [{which}]", gist(first));
    block.headline(first.severity, first.code, &line)
}
