//! Checks the native code of the chosen wheels that are at hand, each against its target.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Request;
use super::environment::Environment;
use super::report::{Cell, Column, Finding, Report, Status};
use crate::check::{
    Settings, Siblings, {self},
};
use crate::diagnostic::Severity;
use crate::input::Input;
use crate::install::wheel::Wheel;
use crate::report::{
    Verdict, {self as checked},
};
use crate::system::target::TargetSpec;
use crate::text;
use crate::text::Text;

type Results = BTreeMap<PathBuf, checked::Report>;
/// Where the findings of each wheel are in the report.
type Positions = BTreeMap<Text, Vec<usize>>;

pub fn check(report: &mut Report, environments: &[(Column, Environment)], request: &Request) {
    let mut positions = Positions::new();
    let (mut alone, mut missing) = (Results::new(), BTreeSet::new());
    for (place, (column, environment)) in environments.iter().enumerate() {
        // The Pythons of one target follow each other, and share many wheels.
        let has_python = environment.system.spec.python().is_some();
        if has_python || (place > 0 && environments[place - 1].0.target != column.target) {
            alone.clear();
        }
        let cells = report.packages.iter().map(|row| &row.coverage[place]);
        let paths =
            cells.filter(|cell| cell.status == Status::Wheel).flat_map(|it| it.path.clone());
        let (paths, absent): (Vec<_>, Vec<_>) = paths.partition(|path| path.is_file());
        missing.extend(absent.iter().map(|path| text::from_path(path)));
        let checker = Checker { target: &environment.system.spec, request };
        record(report, &mut positions, place, &checker.check_together(&paths, &mut alone));
    }
    let cells = report.packages.iter().flat_map(|row| &row.coverage);
    let files: BTreeSet<_> = cells.filter(|cell| cell.checked).map(|cell| &cell.file).collect();
    report.wheels_checked = files.len();
    if !missing.is_empty() {
        let paths = text::list(&Vec::from_iter(missing), 5);
        report.notes.push(Text::new(format!("not where the lock says, so not checked: {paths}")));
    }
}

struct Checker<'a> {
    target: &'a TargetSpec,
    request: &'a Request,
}

impl Checker<'_> {
    fn settings(&self) -> Settings {
        let (targets, exclude) = (vec![self.target.clone()], self.request.exclude.clone());
        let overrides = self.request.overrides.clone();
        Settings { targets, exclude, overrides, ..Settings::default() }
    }

    /// Most wheels load by themselves, so only the rest are laid beside the others.
    /// `alone` keeps the first results for the next call.
    fn check_together(&self, paths: &[PathBuf], alone: &mut Results) -> Results {
        let new: Vec<&PathBuf> = paths.iter().filter(|path| !alone.contains_key(*path)).collect();
        alone.par_extend(new.into_par_iter().filter_map(|path| check_one(path, &self.settings())));
        let chosen = paths.iter().filter_map(|path| Some((path.clone(), alone.get(path)?.clone())));
        let mut results: Results = chosen.collect();
        let native = results.iter().filter(|(_, result)| result.native_files > 0);
        let native: Vec<(&PathBuf, bool)> = native
            .map(|(path, it)| (path, it.findings.iter().any(|it| it.severity > Severity::Note)))
            .collect();
        if native.len() < 2 || !native.iter().any(|(_, is_in_doubt)| *is_in_doubt) {
            return results;
        }
        let read =
            |&(path, _): &(&'_ PathBuf, bool)| Some((path.clone(), Wheel::open(path, false).ok()?));
        let wheels: Vec<_> = native.par_iter().filter_map(read).collect();
        let in_doubt = native.par_iter().filter(|(_, is_in_doubt)| *is_in_doubt);
        let settled: Results = in_doubt
            .filter_map(|&(path, _)| {
                let others = wheels.iter().filter(|(other, _)| other != path);
                let companions = others.map(|(_, wheel)| wheel.clone()).collect();
                check_one(path, &Settings { companions, ..self.settings() })
            })
            .collect();
        results.extend(settled);
        results
    }
}

fn check_one(path: &Path, settings: &Settings) -> Option<(PathBuf, checked::Report)> {
    Some((
        path.to_owned(),
        check::reports(&Input::File(path.to_owned()), settings, &Siblings::default()).pop()?,
    ))
}

fn record(report: &mut Report, positions: &mut Positions, place: usize, results: &Results) {
    for row in &mut report.packages {
        let cell = &mut row.coverage[place];
        let Some(result) = cell.path.as_ref().and_then(|path| results.get(path)) else { continue };
        cell.checked = result.verdict != Verdict::Unreadable;
        cell.reason = result.error.as_ref().map(Text::new);
        if result.verdict != Verdict::Pass {
            cell.status = Status::Broken;
        }
        for finding in &result.findings {
            add(&mut report.findings, positions, cell, finding);
        }
    }
}

/// The same finding in another environment joins the first.
fn add(
    findings: &mut Vec<Finding>,
    positions: &mut Positions,
    cell: &Cell,
    new: &checked::Finding,
) {
    let file = cell.file.clone().unwrap_or_default();
    let positions = positions.entry(file.clone()).or_default();
    for &position in positions.iter() {
        if let Finding::InWheel { environments, finding, .. } = &mut findings[position]
            && (&finding.fingerprint, finding.severity) == (&new.fingerprint, new.severity)
            && (!new.names_target || finding.targets == new.targets)
            && !environments.contains(&cell.column)
        {
            return environments.push(cell.column.clone());
        }
    }
    let (environments, finding) = (vec![cell.column.clone()], Box::new(new.clone()));
    positions.push(findings.len());
    findings.push(Finding::InWheel { wheel: file, environments, finding });
}
