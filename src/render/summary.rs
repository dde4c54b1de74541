//! The line that sums up one input, in every format.

use crate::diagnostic::Severity;
use crate::report::{InputKind, Report, Verdict};
use crate::text::{count, list};

/// What was checked and found, or why nothing was.
pub(super) fn summary(report: &Report, some_hidden: bool) -> String {
    if let Some(cause) = &report.error {
        return cause.clone();
    }
    let (files, on) = (count(report.native_files, "native file"), checked_on(report));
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
    let severities = [Severity::Error, Severity::Warning, Severity::Note];
    let found = severities.into_iter().filter(|&severity| report.count(severity) > 0);
    let counts: Vec<String> = found.map(|it| count(report.count(it), &it.to_string())).collect();
    if !counts.is_empty() {
        parts.push(counts.join(", ") + if some_hidden { " (-v shows all)" } else { "" });
    }
    let warnings_fail = report.strict && report.count(Severity::Warning) > 0;
    parts.extend(overridden(warnings_fail, report.ignored, report.baselined));
    parts.extend(report.best_tag.iter().map(|tag| format!("best tag {tag}")));
    parts.join("; ")
}

/// What the user's settings did to a verdict.
pub(super) fn overridden(warnings_fail: bool, ignored: usize, baselined: usize) -> Vec<String> {
    let mut parts = Vec::new();
    if warnings_fail {
        parts.push("warnings fail (strict)".to_owned());
    }
    for (number, how) in [(ignored, "ignored"), (baselined, "in the baseline")] {
        if number > 0 {
            parts.push(format!("{} {how}", count(number, "finding")));
        }
    }
    parts
}

/// ` on centos:7 (aarch64, Python 3.12)`, as a target's name may leave those two open.
fn checked_on(report: &Report) -> String {
    let pythons = match &report.pythons[..] {
        [] => "any Python".to_owned(),
        [other] if other.starts_with(char::is_alphabetic) => other.to_string(),
        versions => format!("Python {}", list(versions, 4)),
    };
    match (&report.targets[..], &report.architectures[..]) {
        ([], _) => String::new(),
        (targets, []) => format!(" on {}", list(targets, 2)),
        (targets, arches) => format!(" on {} ({}, {pythons})", list(targets, 2), list(arches, 4)),
    }
}

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "ok",
        Verdict::Fail => "failed",
        Verdict::Unreadable => "unreadable",
    }
}
