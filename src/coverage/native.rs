//! Checks the native code of the chosen wheels, each against its target.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::{Checker, Outcomes, Place};
use super::project::{Kind, Project};
use super::remedy::{Search, is_for_system_package};
use super::report::{Column, Finding, PlacedRemedy, Report, Row, Status};
use super::targets::Setup;
use super::{Request, published};
use crate::check::Settings;
use crate::diagnostic::{Code, Severity};
use crate::error::{At, Cause, Error};
use crate::index::{self, Client};
use crate::platform::{RequiresDist, Selection, normalize_name};
use crate::report::kept::Kept;
use crate::text::{self, Text};

/// Where the findings of each wheel are in the report.
type Positions = BTreeMap<Text, Vec<usize>>;

pub struct NativeCheck<'a> {
    project: &'a Project,
    setups: &'a [Setup],
    client: Option<&'a Client>,
    imports: &'a [String],
    checkers: Vec<Checker>,
    /// The position of each environment's checker. The Pythons of one target share many wheels.
    checker_of: Vec<usize>,
}

impl<'a> NativeCheck<'a> {
    pub fn new(project: &'a Project, setups: &'a [Setup], request: &'a Request) -> NativeCheck<'a> {
        let (mut checkers, mut checker_of) = (Vec::new(), Vec::new());
        for (position, Setup { column, spec, .. }) in setups.iter().enumerate() {
            let is_same_target =
                position > 0 && setups[position - 1].column.target == column.target;
            if !is_same_target || spec.python().is_some() {
                let (exclude, overrides) = (request.exclude.clone(), request.overrides.clone());
                let settings = Settings { exclude, overrides, ..Settings::default() };
                let accepted = Some(request.accepted.as_str());
                checkers.push(Checker::new(settings, spec, request.client.clone(), accepted));
            }
            checker_of.push(checkers.len() - 1);
        }
        let (client, imports) = (request.client.as_deref(), &request.imports);
        NativeCheck { project, setups, client, imports, checkers, checker_of }
    }

    /// The one for an environment. Those of other targets close their files.
    fn checker(&self, position: usize) -> &Checker {
        let own = self.checker_of[position];
        let others = self.checkers.iter().enumerate().filter(|&(other, _)| other != own);
        others.for_each(|(_, checker)| checker.close());
        &self.checkers[own]
    }

    pub fn check(&self, report: &mut Report) -> Result<(), Error> {
        let mut positions = Positions::new();
        let (mut missing, mut unlisted) = (BTreeSet::new(), BTreeSet::new());
        for position in 0..self.setups.len() {
            if let Some(client) = self.client {
                self.locate(client, &mut report.packages, position).at(&report.input)?;
            }
            let (places, absent): (Vec<_>, Vec<_>) =
                places(report.packages.iter(), position).partition(Place::exists);
            missing.extend(absent.iter().map(Place::label));
            let outcomes = self.checker(position).check_together(&places)?;
            record(report, &mut positions, position, &outcomes);
            if !self.imports.is_empty() {
                let python = self.setups[position].installer.python;
                let findings =
                    self.checker(position).check_imports(&places, self.imports, python)?;
                record_imports(report, &mut positions, position, &outcomes, findings);
            }
            unlisted.extend(self.unlisted(&outcomes, position));
        }
        let cells = || report.packages.iter().flat_map(|row| &row.coverage);
        let files: BTreeSet<_> =
            cells().filter(|cell| cell.checked).map(|cell| &cell.file).collect();
        report.wheels_checked = files.len();
        report.could_fetch = cells().any(|it| it.status == Status::Wheel && it.place.is_none());
        let what = "not where the lock says, so not checked";
        report.notes.extend(text::naming(what, missing, 5).map(Text::new));
        let what = "required, but not in the file and so not checked (`uv pip compile` adds them)";
        report.notes.extend(text::naming(what, unlisted, 12).map(Text::new));
        Ok(())
    }

    /// Finds the chosen wheels that are not on disk.
    fn locate(&self, client: &Client, rows: &mut [Row], position: usize) -> Result<(), Cause> {
        let places = index::each(rows, |row| {
            let (cell, package) = (&row.coverage[position], &self.project.packages[row.package]);
            if cell.status != Status::Wheel || cell.place.is_some() {
                return Ok(cell.place.clone());
            }
            let wheel = package.best_wheel(&self.setups[position].installer);
            let link = wheel.map(|wheel| published::locate(client, self.project, package, wheel));
            Ok::<_, Cause>(link.transpose()?.map(|link| Place::Published(Box::new(link))))
        })?;
        for (row, place) in rows.iter_mut().zip(places) {
            row.coverage[position].place = place;
        }
        Ok(())
    }

    /// What the wheels require that a requirements file leaves to the installer.
    fn unlisted(&self, outcomes: &Outcomes, position: usize) -> Vec<String> {
        if self.project.kind != Kind::Requirements {
            return Vec::new();
        }
        let listed: BTreeSet<&String> = self.project.packages.iter().map(|it| &it.name).collect();
        let installer = &self.setups[position].installer;
        let no_extras = Selection::Only(Vec::new());
        let lines = outcomes.values().flat_map(|outcome| &outcome.requirements);
        let requirements = lines.filter_map(RequiresDist::requirement);
        let needed = requirements.filter(|it| it.marker.may_hold(installer, &no_extras));
        needed.map(|it| it.name.clone()).filter(|name| !listed.contains(name)).collect()
    }

    /// Looks for what works wherever a package fails the report.
    pub fn find_remedies(&self, report: &mut Report) {
        let Some(client) = self.client else { return };
        for (position, Setup { column, installer, .. }) in self.setups.iter().enumerate() {
            for row in &report.packages {
                let package = &self.project.packages[row.package];
                let Some(version) = &package.version else { continue };
                if !fails(report, row, position) {
                    continue;
                }
                let others = report.packages.iter().filter(|other| other.package != row.package);
                let search = Search {
                    client,
                    sources: published::sources(client, self.project, package),
                    name: &package.name,
                    version,
                    failing: package.best_wheel(installer).map(|wheel| &wheel.name.tags),
                    target: &column.target,
                    installer,
                    checker: self.checker(position),
                    others: &places(others, position).filter(Place::exists).collect::<Vec<_>>(),
                    least: report.least_failing(),
                    kind: Some(self.project.kind),
                };
                let remedy = search.run();
                match report.remedies.iter_mut().find(|known| known.remedy == remedy) {
                    Some(known) => known.environments.push(column.clone()),
                    None => report
                        .remedies
                        .push(PlacedRemedy { environments: vec![column.clone()], remedy }),
                }
            }
        }
    }
}

/// Where the chosen wheels of one column are, but for those that are known to be unreadable.
fn places<'r>(rows: impl Iterator<Item = &'r Row>, position: usize) -> impl Iterator<Item = Place> {
    let cells = rows.map(move |row| &row.coverage[position]);
    cells.filter(|it| it.status == Status::Wheel || it.checked).filter_map(|it| it.place.clone())
}

/// Whether the package fails the report there, in a way that another wheel could mend.
fn fails(report: &Report, row: &Row, position: usize) -> bool {
    let cell = &row.coverage[position];
    let mut failing = report.findings.iter().filter(|it| it.severity() >= report.least_failing());
    failing.any(|finding| match finding {
        Finding::Gap(gap) => {
            matches!(gap.code, Code::NothingToInstall | Code::SourceOnly)
                && cell.status < Status::Wheel
                && gap.package.as_ref() == Some(&row.name)
                && gap.environments.contains(&cell.column)
        }
        Finding::InWheel { wheel, environments, finding } => {
            cell.file.as_ref() == Some(wheel)
                && environments.contains(&cell.column)
                && !is_for_system_package(finding)
                // Candidates are checked alone, where a fault between packages does not show.
                && !matches!(finding.code, Code::MissingModule | Code::MissingName | Code::UndeclaredRequirement)
        }
    })
}

fn record(report: &mut Report, positions: &mut Positions, position: usize, outcomes: &Outcomes) {
    for row in &mut report.packages {
        let cell = &mut row.coverage[position];
        let Some(outcome) = cell.place.as_ref().and_then(|it| outcomes.get(it)) else { continue };
        cell.checked = outcome.error.is_none();
        cell.reason.clone_from(&outcome.error);
        if !cell.checked || outcome.has(Severity::Error) {
            cell.status = Status::Broken;
        }
        for Kept(finding) in &outcome.findings {
            let file = cell.file.clone().unwrap_or_default();
            add(&mut report.findings, positions, file, &cell.column, finding);
        }
    }
}

/// Adds what only shows once all the wheels of a column are installed.
fn record_imports(
    report: &mut Report,
    positions: &mut Positions,
    position: usize,
    outcomes: &Outcomes,
    findings: Vec<crate::report::Finding>,
) {
    let known = outcomes.values().flat_map(|outcome| &outcome.findings);
    let known = BTreeSet::from_iter(known.map(|Kept(finding)| &finding.fingerprint));
    let mut cells = report.packages.iter().map(|row| &row.coverage[position]);
    let is_whole = cells.all(|cell| cell.checked || cell.status == Status::NotNeeded);
    for finding in findings.iter().filter(|finding| !known.contains(&finding.fingerprint)) {
        let is_unsupplied = finding.code == Code::UndeclaredRequirement
            || (finding.code == Code::MissingModule && finding.distribution.is_none());
        if is_unsupplied && !is_whole {
            let note = Text::new(format!(
                "{}, unless a package without a checked wheel has it",
                finding.message
            ));
            if !report.notes.contains(&note) {
                report.notes.push(note);
            }
            continue;
        }
        let name = finding.distribution.as_deref().map(normalize_name);
        let row = report.packages.iter_mut().find(|row| Some(&*row.name) == name.as_deref());
        let mut file = report.input.clone();
        if let Some(cell) = row.map(|row| &mut row.coverage[position]) {
            cell.status = Status::Broken;
            file = cell.file.clone().unwrap_or_default();
        }
        add(&mut report.findings, positions, file, &report.environments[position], finding);
    }
}

/// The same finding in another environment joins the first.
fn add(
    findings: &mut Vec<Finding>,
    positions: &mut Positions,
    file: Text,
    column: &Column,
    new: &crate::report::Finding,
) {
    let positions = positions.entry(file.clone()).or_default();
    for &position in positions.iter() {
        if let Finding::InWheel { environments, finding, .. } = &mut findings[position]
            && (&finding.fingerprint, finding.severity) == (&new.fingerprint, new.severity)
            && (!new.names_target || finding.targets == new.targets)
            && !environments.contains(column)
        {
            return environments.push(column.clone());
        }
    }
    let (environments, finding) = (vec![column.clone()], Box::new(new.clone()));
    positions.push(findings.len());
    findings.push(Finding::InWheel { wheel: file, environments, finding });
}
