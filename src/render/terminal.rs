//! The terminal report: a few lines per cause, and a verdict on each input or on the release.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::rc::Rc;

use anstyle::Style;

use super::block::Block;
use super::release::grid::Grid;
use super::release::{Gatherer, Part, text};
use super::style::{self, BAD, BOLD, GOOD};
use super::summary::{errors, install_line, summary, what_fails, word};
use super::{Renderer, Verbosity, finding};
use crate::diagnostic::{Code, Severity};
use crate::report::release::{Release, SharedFinding};
use crate::report::{Finding, InputKind, Report, SystemPackages, Verdict};
use crate::text::count;

/// What the findings, notes and grid of a release should fit in: with the verdict, one tall screen.
const RELEASE_LINES: usize = 51;

pub(super) struct Terminal {
    verbosity: Verbosity,
    gatherer: Gatherer,
    /// The system packages that all inputs lack, by target and command.
    lacking: Vec<SystemPackages>,
}

impl Terminal {
    pub fn new(verbosity: Verbosity) -> Terminal {
        Terminal { verbosity, gatherer: Gatherer::new(verbosity), lacking: Vec::new() }
    }

    /// Of a wheel's notes, those on what was not checked are always shown; the rest are counted.
    fn shows(&self, finding: &Finding, kind: InputKind) -> bool {
        match (self.verbosity, finding.severity) {
            (Verbosity::Verbose, _) | (_, Severity::Error) => true,
            (Verbosity::Quiet, _) => false,
            (_, Severity::Warning) => true,
            (_, Severity::Note) => {
                finding.code == Code::Unverified
                    && (kind != InputKind::Environment || finding.distribution.is_none())
            }
        }
    }

    fn by_package(&self, mut findings: Vec<&Finding>, out: &mut dyn Write) -> io::Result<()> {
        let failing: BTreeSet<_> = errors(&findings).map(|error| &error.distribution).collect();
        // Failing packages come last, where the eye lands.
        findings.sort_by_key(|&finding| {
            (failing.contains(&finding.distribution), &finding.distribution)
        });
        for findings in findings.chunk_by(|a, b| a.distribution == b.distribution) {
            if let Some(name) = &findings[0].distribution {
                let version = findings[0].package_version.as_deref().unwrap_or_default();
                let outcome = what_fails(findings, 2).map(|what| format!(": {what}"));
                let outcome = outcome.unwrap_or_default();
                writeln!(out, "{BOLD}{}{BOLD:#}{outcome}", format!("{name} {version}").trim_end())?;
            }
            finding::write_all(findings, self.verbosity, out)?;
        }
        Ok(())
    }

    fn write(&self, parts: Vec<Part>, out: &mut dyn Write) -> io::Result<()> {
        // A release that is the whole run has its notes before its grid, which leads to the verdict.
        if let [Part::Release(release), Part::Notes(notes)] = &parts[..] {
            return self.write_release(release, notes, out);
        }
        for part in parts {
            match part {
                Part::Alone(_, report) => self.write_alone(&report, None, out)?,
                Part::Single(_, report, summary) => {
                    self.write_alone(&report, Some(summary), out)?
                }
                Part::Release(release) => self.write_release(&release, &[], out)?,
                Part::Notes(notes) => self.write_notes(&notes, out)?,
            }
        }
        Ok(())
    }

    fn shown<'a>(&self, findings: &'a [SharedFinding]) -> Vec<&'a SharedFinding> {
        let shows =
            |shared: &&SharedFinding| shared.fails || self.shows(&shared.finding, InputKind::Wheel);
        findings.iter().filter(shows).collect()
    }

    fn write_release(
        &self,
        release: &Release,
        notes: &[SharedFinding],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut end = Vec::new();
        self.write_notes(notes, &mut end)?;
        if self.verbosity > Verbosity::Quiet {
            Grid::of(&release.wheels).write(style::width(), true, &mut end)?;
        }
        let findings = self.shown(&release.findings);
        if findings.is_empty() && end.is_empty() {
            return Ok(());
        }
        writeln!(out, "{BOLD}{}{BOLD:#}: {}", release.title, count(release.wheels.len(), "wheel"))?;
        let room = RELEASE_LINES.saturating_sub(end.iter().filter(|&&byte| byte == b'\n').count());
        text::write_all(release, &findings, room, &mut Block::styled(out).fitted())?;
        out.write_all(&end)
    }

    fn write_notes(&self, notes: &[SharedFinding], out: &mut dyn Write) -> io::Result<()> {
        let (shown, mut block) = (self.shown(notes), Block::styled(out).fitted());
        for shared in &shown {
            text::write_briefly(shared, &mut block)?;
        }
        if shown.is_empty() { Ok(()) } else { block.end() }
    }

    fn write_tally(&self, out: &mut dyn Write) -> io::Result<()> {
        let tally = &self.gatherer.tally;
        if tally.has_several_wheels() {
            if self.verbosity == Verbosity::Quiet && tally.verdict() == Verdict::Pass {
                return Ok(());
            }
            let block = &mut Block::styled(out).fitted();
            return write_verdict(tally.verdict(), &tally.sentence(), block);
        }
        let [passed, failed, unreadable] = tally.verdicts;
        let total = passed + failed + unreadable;
        if total > 1 && self.verbosity > Verbosity::Quiet {
            let unreadable =
                if unreadable > 0 { format!(", {unreadable} unreadable") } else { String::new() };
            let counts = format!("{passed} ok, {failed} failed{unreadable}");
            writeln!(out, "{BOLD}{total} inputs: {counts}{BOLD:#}")?;
        }
        Ok(())
    }

    /// `whole` sums up the report, if its notes have been taken out.
    fn write_alone(
        &self,
        report: &Report,
        whole: Option<String>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let is_quiet = self.verbosity == Verbosity::Quiet && report.verdict == Verdict::Pass;
        // The cause of an unreadable input goes to standard error.
        if is_quiet || report.verdict == Verdict::Unreadable {
            return Ok(());
        }
        let is_shown = |one: &&Finding| report.fails_for(one) || self.shows(one, report.kind);
        let shown: Vec<&Finding> = report.findings.iter().filter(is_shown).collect();
        let hidden = report.findings.len() - shown.len();
        if !shown.is_empty() {
            writeln!(out, "{BOLD}{}{BOLD:#}", report.input)?;
        }
        match report.kind {
            InputKind::Environment => self.by_package(shown, out)?,
            _ => finding::write_all(&shown, self.verbosity, out)?,
        }
        let summary = whole.unwrap_or_else(|| summary(report, hidden > 0));
        let line = format!("{}: {summary}", report.input);
        write_verdict(report.verdict, &line, &mut Block::styled(out))
    }
}

fn write_verdict(verdict: Verdict, text: &str, block: &mut Block<'_>) -> io::Result<()> {
    block.lead(if verdict == Verdict::Pass { GOOD } else { BAD }, word(verdict), Style::new(), text)
}

impl Renderer for Terminal {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()> {
        let is_shown = self.verbosity > Verbosity::Quiet || report.verdict != Verdict::Pass;
        if is_shown {
            SystemPackages::merge(&mut self.lacking, &report.system_packages);
        }
        let parts = self.gatherer.add(report);
        self.write(parts, out)
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let parts = self.gatherer.finish();
        self.write(parts, out)?;
        self.write_tally(out)?;
        write_install_lines(&self.lacking, out)
    }
}

/// They are never wrapped, so that they can be copied.
pub(super) fn write_install_lines(
    lacking: &[SystemPackages],
    out: &mut dyn Write,
) -> io::Result<()> {
    for one in lacking {
        if let Some(line) = install_line(one) {
            writeln!(out, "{BOLD}to install on {}:{BOLD:#} {line}", one.target)?;
        }
    }
    Ok(())
}
