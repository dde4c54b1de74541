//! The terminal report: a few lines per cause, and one line per input.

use std::collections::BTreeSet;
use std::io::{
    Write, {self},
};

use super::style::{
    BAD, BOLD, GOOD, MARGIN, {self},
};
use super::{Renderer, Verbosity};
use crate::diagnostic::{Code, Severity};
use crate::report::{Finding, InputKind, Report, Row, Verdict};
use crate::text::{count, list};

const WIDTH: usize = 100;
const FILES_SHOWN: usize = 3;
const ROWS_SHOWN: usize = 5;
/// Longer names get their remark on a line of its own.
const NAME_COLUMN: usize = 52;
const LONGEST_NAME: usize = 180;

pub(super) struct Human {
    verbosity: Verbosity,
    verdicts: [usize; 3],
}

impl Human {
    pub fn new(verbosity: Verbosity) -> Human {
        Human { verbosity, verdicts: [0; 3] }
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

    fn by_distribution(&self, mut findings: Vec<&Finding>, out: &mut dyn Write) -> io::Result<()> {
        let failing: BTreeSet<_> = findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| &finding.distribution)
            .collect();
        // Failing packages come last, where the eye lands.
        findings.sort_by_key(|&finding| {
            (failing.contains(&finding.distribution), &finding.distribution)
        });
        for findings in findings.chunk_by(|a, b| a.distribution == b.distribution) {
            if let Some(name) = &findings[0].distribution {
                let version = findings[0].distribution_version.as_deref().unwrap_or_default();
                let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
                let imports: BTreeSet<String> = errors
                    .flat_map(|finding| &finding.imports)
                    .map(|name| format!("`import {name}`"))
                    .collect();
                let outcome = match imports.len() {
                    0 => first_failing_file(findings),
                    1 => format!(": {} fails", list(&Vec::from_iter(imports), 2)),
                    _ => format!(": {} fail", list(&Vec::from_iter(imports), 2)),
                };
                writeln!(out, "{BOLD}{}{BOLD:#}{outcome}", format!("{name} {version}").trim_end())?;
            }
            findings.iter().try_for_each(|finding| write_finding(finding, self.verbosity, out))?;
        }
        Ok(())
    }
}

impl Renderer for Human {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        self.verdicts[report.verdict as usize] +=
            usize::from(report.kind != InputKind::Configuration);
        let is_quiet = self.verbosity == Verbosity::Quiet && report.verdict == Verdict::Pass;
        // The cause of an unreadable input goes to standard error.
        if is_quiet || report.verdict == Verdict::Unreadable {
            return Ok(());
        }
        let shown: Vec<&Finding> = report
            .findings
            .iter()
            .filter(|finding| report.fails_for(finding) || self.shows(finding, report.kind))
            .collect();
        let hidden = report.findings.len() - shown.len();
        let has_details = !shown.is_empty();
        if has_details {
            writeln!(out, "{BOLD}{}{BOLD:#}", report.input)?;
        }
        match report.kind {
            InputKind::Environment => self.by_distribution(shown, out)?,
            _ => {
                shown.iter().try_for_each(|finding| write_finding(finding, self.verbosity, out))?
            }
        }
        let (style, word) =
            if report.verdict == Verdict::Pass { (GOOD, "ok") } else { (BAD, "failed") };
        writeln!(out, "{style}{word}{style:#}: {}: {}", report.input, summary(report, hidden > 0))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let [passed, failed, unreadable] = self.verdicts;
        let total = passed + failed + unreadable;
        if total > 1 && self.verbosity > Verbosity::Quiet {
            let unreadable =
                if unreadable > 0 { format!(", {unreadable} unreadable") } else { String::new() };
            writeln!(
                out,
                "{BOLD}{total} inputs: {passed} ok, {failed} failed{unreadable}{BOLD:#}"
            )?;
        }
        Ok(())
    }
}

/// For a package whose errors are in files that Python opens by other means than `import`.
fn first_failing_file(findings: &[&Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    let Some(root) = errors.filter_map(|finding| finding.chain.first()).next() else {
        return String::new();
    };
    match root
        .split_once('/')
        .filter(|(top, _)| top.chars().all(|c| c.is_alphanumeric() || c == '_') && *top != "bin")
    {
        Some((top, _)) => {
            format!(": {root} cannot be loaded, so `import {top}` fails or loses what is in it")
        }
        None => format!(": {root} cannot be loaded"),
    }
}

pub(super) fn summary(report: &Report, some_hidden: bool) -> String {
    let files = count(report.native_files, "native file");
    let on = if report.targets.is_empty() {
        String::new()
    } else {
        format!(" on {}", list(&report.targets, 2))
    };
    let mut parts = vec![match report.kind {
        InputKind::Configuration => "ignores checked".to_owned(),
        InputKind::Sdist => "a source distribution, with nothing to load".to_owned(),
        InputKind::Environment => {
            format!("{files} of {} checked{on}", count(report.packages, "package"))
        }
        _ if report.native_files == 0 => "no native code".to_owned(),
        _ => format!("{files} checked{on}"),
    }];
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| (report.count(severity), severity));
    let counts: Vec<String> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, severity)| count(*number, &severity.to_string()))
        .collect();
    if !counts.is_empty() {
        parts.push(format!(
            "{}{}",
            counts.join(", "),
            if some_hidden { " (-v shows all)" } else { "" }
        ));
    }
    if report.strict && report.count(Severity::Warning) > 0 {
        parts.push("warnings fail (strict)".to_owned());
    }
    for (number, how) in [(report.ignored, "ignored"), (report.baselined, "in the baseline")] {
        parts.extend((number > 0).then(|| format!("{} {how}", count(number, "finding"))));
    }
    parts.extend(report.best_tag.iter().map(|tag| format!("best tag {tag}")));
    parts.join("; ")
}

pub fn write_finding(
    finding: &Finding,
    verbosity: Verbosity,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_verbose = verbosity == Verbosity::Verbose;
    let style = style::of(finding.severity);
    writeln!(
        out,
        "{style}{}[{}]{style:#}{BOLD}: {}{BOLD:#}",
        finding.severity,
        finding.code(),
        finding.message
    )?;
    // Thousands of symbols go unchecked with their library; a sample of them tells nothing.
    let is_aside = finding.severity == Severity::Note && !finding.symbols.is_empty();
    if is_verbose || !is_aside {
        write_subjects(finding, verbosity, out)?;
    }
    if let ([root, .., _], true) = (&finding.chain[..], is_verbose || finding.needed_by.is_empty())
    {
        let through = if is_verbose { finding.chain.join(" -> ") } else { root.clone() };
        write_wrapped("note", &format!("loaded by {through}"), out)?;
    }
    for note in &finding.notes {
        write_wrapped("note", note, out)?;
    }
    write_wrapped("help", &finding.help, out)?;
    if let Some(flag) = &finding.accept {
        writeln!(out, "   {MARGIN}={MARGIN:#} {BOLD}accept{BOLD:#}: {flag}")?;
    }
    writeln!(out)
}

/// The files of a finding, and its symbols, libraries or versions.
pub(super) fn write_subjects(
    finding: &Finding,
    verbosity: Verbosity,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_verbose = verbosity == Verbosity::Verbose;
    let is_brief = finding.severity == Severity::Note && !is_verbose;
    // "and 1 more" would take the line that the one itself takes.
    let shown =
        |all: usize, most: usize| if is_verbose || all == most + 1 { all } else { all.min(most) };
    let files = shown(finding.files.len(), if is_brief { 1 } else { FILES_SHOWN });
    for file in &finding.files[..files] {
        writeln!(out, "  {MARGIN}-->{MARGIN:#} {file}")?;
    }
    if files < finding.files.len() {
        writeln!(out, "  {MARGIN}-->{MARGIN:#} and {} more files", finding.files.len() - files)?;
    }
    let repeats_message = matches!(&finding.rows[..], [only] if only.remark.is_empty() && finding.message.contains(&only.name));
    if !repeats_message {
        let rows = shown(finding.rows.len(), if is_brief { 2 } else { ROWS_SHOWN });
        write_rows(&finding.rows[..rows], is_verbose, out)?;
        if rows < finding.rows.len() {
            writeln!(
                out,
                "   {MARGIN}={MARGIN:#} and {} more (-v lists them)",
                finding.rows.len() - rows
            )?;
        }
    }
    Ok(())
}

fn write_rows(rows: &[Row], in_full: bool, out: &mut dyn Write) -> io::Result<()> {
    let cut = |text: &str| match text.char_indices().nth(LONGEST_NAME).filter(|_| !in_full) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    };
    let lengths = rows.iter().map(|row| row.name.chars().count());
    let column = lengths.filter(|&length| length <= NAME_COLUMN).max().unwrap_or(0);
    for row in rows {
        let (name, remark) = (cut(&row.name), cut(&row.remark));
        write!(out, "   {MARGIN}={MARGIN:#} ")?;
        match name.chars().count() {
            _ if remark.is_empty() => writeln!(out, "{name}")?,
            0..=NAME_COLUMN => writeln!(out, "{name:column$}  {remark}")?,
            _ => writeln!(out, "{name}\n         {remark}")?,
        }
    }
    Ok(())
}

pub fn write_wrapped(label: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    let indent = "   = : ".len() + label.len();
    write!(out, "   {MARGIN}={MARGIN:#} {BOLD}{label}{BOLD:#}:")?;
    let (mut column, mut in_code) = (indent, false);
    // A command in backquotes stays on one line, so that it can be copied.
    let breaks_here = |character: char| {
        in_code ^= character == '`';
        character == ' ' && !in_code
    };
    for word in text.split(breaks_here) {
        if column > indent && column + word.len() > WIDTH {
            write!(out, "\n{:1$}", "", indent - 1)?;
            column = indent;
        }
        write!(out, " {word}")?;
        column += word.len() + 1;
    }
    writeln!(out)
}
