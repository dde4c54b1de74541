//! The lines that sum up one input or package, in every format.

use std::collections::BTreeSet;

use crate::diagnostic::{Exposure, Severity};
use crate::report::{Finding, InputKind, Report, SystemPackages, Verdict};
use crate::system::ecosystem::system_packages;
use crate::text::{Text, count, list};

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

/// What the errors of one package of an environment stop. It names so many imports at `most`.
pub(super) fn what_fails(findings: &[&Finding], most: usize) -> Option<String> {
    let imports = outermost(errors(findings).flat_map(|finding| &finding.imports));
    let imports = Vec::from_iter(imports.iter().map(|name| format!("`import {name}`")));
    match imports.len() {
        0 => first_failing_file(findings),
        1 => Some(format!("{} fails", imports[0])),
        _ => Some(format!("{} fail", list(&imports, most))),
    }
}

/// The command that installs what a target lacks, if any package is known.
pub(super) fn install_line(lacking: &SystemPackages) -> Option<String> {
    if lacking.packages.is_empty() {
        return None;
    }
    Some(format!("{} {}", lacking.command, system_packages::words(&lacking.packages)))
}

pub(super) fn errors<'a>(findings: &[&'a Finding]) -> impl Iterator<Item = &'a Finding> {
    findings.iter().copied().filter(|finding| finding.severity == Severity::Error)
}

/// Where a package cannot be imported, no module in it can, so those go without saying.
fn outermost<'a>(modules: impl Iterator<Item = &'a Text>) -> BTreeSet<&'a str> {
    let all: BTreeSet<&str> = modules.map(|name| &**name).collect();
    let is_inside = |name: &str| name.split_once('.').is_some_and(|(top, _)| all.contains(top));
    all.iter().copied().filter(|name| !is_inside(name)).collect()
}

/// For a package whose errors are in files that Python opens by other means than `import`.
fn first_failing_file(findings: &[&Finding]) -> Option<String> {
    let mut roots = errors(findings).filter_map(|error| Some((error, error.chain.first()?)));
    let (error, root) = roots.next()?;
    let is_imported =
        error.source.as_ref().is_some_and(|it| it.diagnostic.exposure == Exposure::Imported);
    let is_package = |top: &str| {
        top.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !["bin", "lib", "lib64"].contains(&top)
    };
    Some(match root.split_once('/') {
        Some((top, _)) if is_imported && is_package(top) => {
            format!(
                "{root} cannot be loaded, so `import {top}` fails or lacks what that file provides"
            )
        }
        _ => format!("{root} cannot be loaded"),
    })
}
