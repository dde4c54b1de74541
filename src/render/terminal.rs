//! The terminal report: a few lines per cause, and one line per input.

use std::collections::BTreeSet;
use std::io::{
    Write, {self},
};

use super::style::{BAD, BOLD, GOOD};
use super::{Renderer, Verbosity};
use crate::diagnostic::{Code, Severity};
use crate::report::{Finding, InputKind, Report, Verdict};
use crate::text::{count, list};

pub(super) struct Terminal {
    verbosity: Verbosity,
    verdicts: [usize; 3],
}

impl Terminal {
    pub fn new(verbosity: Verbosity) -> Terminal {
        Terminal { verbosity, verdicts: [0; 3] }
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
                let version = findings[0].package_version.as_deref().unwrap_or_default();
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
            findings
                .iter()
                .try_for_each(|finding| super::finding::write(finding, self.verbosity, out))?;
        }
        Ok(())
    }
}

impl Renderer for Terminal {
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
            InputKind::Environment => self.by_package(shown, out)?,
            _ => shown
                .iter()
                .try_for_each(|finding| super::finding::write(finding, self.verbosity, out))?,
        }
        let (style, word) =
            (if report.verdict == Verdict::Pass { GOOD } else { BAD }, verdict(report));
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

/// What was checked and found, or why nothing was.
pub(super) fn summary(report: &Report, some_hidden: bool) -> String {
    if let Some(cause) = &report.error {
        return cause.clone();
    }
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
    if report.partly_read > 0 {
        let hint = if report.kind == InputKind::Wheel { " (--verify reads all)" } else { "" };
        parts.push(format!("{} read only in part{hint}", count(report.partly_read, "large file")));
    }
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

pub(super) fn verdict(report: &Report) -> &'static str {
    match report.verdict {
        Verdict::Pass => "ok",
        Verdict::Fail => "failed",
        Verdict::Unreadable => "unreadable",
    }
}
