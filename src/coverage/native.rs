//! Audits the chosen wheels of each column together, as the environment that they would make.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::checker::{Audit, Checker, Chosen, Place, Wheels};
use super::project::{Kind, Project};
use super::remedy::{MOST_SEARCHES, Search, is_for_system_package};
use super::report::{Column, Finding, PlacedRemedy, Report, Row, Status};
use super::targets::Setup;
use super::{Request, published};
use crate::check::Settings;
use crate::diagnostic::{Code, Severity};
use crate::error::{At, Cause, Error};
use crate::index::{self, Client};
use crate::input::locked;
use crate::install::environment::{Environment, Origin};
use crate::platform::normalize_name;
use crate::report::SystemPackages;
use crate::report::kept::Kept;
use crate::text::{self, Text};

/// Where the findings of each wheel are in the report.
type Positions = BTreeMap<Text, Vec<usize>>;

pub struct NativeCheck<'a> {
    project: &'a Project,
    setups: &'a [Setup],
    request: &'a Request,
    /// For each column.
    empty: Vec<Environment>,
    audits: Vec<Audit>,
    wheels: Wheels,
}

impl<'a> NativeCheck<'a> {
    pub fn new(project: &'a Project, setups: &'a [Setup], request: &'a Request) -> NativeCheck<'a> {
        let empty = |it: &Setup| Environment::empty(it.installer.os.kind(), it.installer.python);
        let empty = setups.iter().map(empty).collect();
        NativeCheck {
            project,
            setups,
            request,
            empty,
            audits: Vec::new(),
            wheels: Wheels::default(),
        }
    }

    /// For one column, with its packages. The wheels that only other columns take are let go.
    fn checker(&self, rows: &[Row], position: usize) -> (Checker<'_>, Vec<Chosen>) {
        let (Setup { spec, installer, .. }, request) = (&self.setups[position], self.request);
        let needed = rows.iter().filter(|row| row.coverage[position].status != Status::NotNeeded);
        let chosen = Vec::from_iter(needed.map(|row| self.chosen(row, position)));
        let places = BTreeSet::from_iter(chosen.iter().flat_map(|it| &it.place));
        locked(&self.wheels).retain(|place, _| places.contains(place));
        let settings = Settings {
            targets: vec![spec.on(installer.os.arch())],
            python: Some(installer.python),
            exclude: request.exclude.clone(),
            imports: request.imports.clone(),
            overrides: request.overrides.clone(),
            client: request.client.clone(),
            ..Settings::default()
        };
        let (accepted, base) = (Some(request.accepted.as_str()), &self.empty[position]);
        let checker = Checker {
            settings,
            accepted,
            installer,
            base,
            origin: Origin::Wheels,
            wheels: &self.wheels,
        };
        // Extras that exclude each other may bring two releases, and no environment has both.
        let counts = chosen.iter().map(|it| it.name.clone()).counts();
        let once = chosen.into_iter().unique_by(|it| it.name.clone());
        let once =
            once.map(|it| if counts[&it.name] > 1 { Chosen { place: None, ..it } } else { it });
        (checker, once.sorted_by(|one, other| one.name.cmp(&other.name)).collect())
    }

    fn chosen(&self, row: &Row, position: usize) -> Chosen {
        let (cell, package) = (&row.coverage[position], &self.project.packages[row.package]);
        let is_readable = cell.status == Status::Wheel || cell.checked;
        let place = cell.place.clone().filter(|place| is_readable && place.exists());
        let extras = package.pin.iter().flat_map(|pin| pin.extras.clone()).collect();
        Chosen { name: package.name.clone(), place, extras }
    }

    pub fn check(&mut self, report: &mut Report) -> Result<(), Error> {
        let (mut positions, mut unlisted) = (Positions::new(), BTreeSet::new());
        let listed = BTreeSet::from_iter(self.project.packages.iter().map(|it| &it.name));
        for position in 0..self.setups.len() {
            if let Some(client) = &self.request.client {
                self.locate(client, &mut report.packages, position).at(&report.input)?;
            }
            let audit = self.check_column(report, &mut positions, position)?;
            let names = audit.needs.iter().map(|need| &need.line.name);
            unlisted.extend(names.filter(|name| !listed.contains(name)).cloned());
            self.audits.push(audit);
        }
        let cells = || report.packages.iter().flat_map(|row| &row.coverage);
        let files: BTreeSet<_> =
            cells().filter(|cell| cell.checked).map(|cell| &cell.file).collect();
        report.wheels_checked = files.len();
        report.could_fetch = cells().any(|it| it.status == Status::Wheel && it.place.is_none());
        let missing = cells().flat_map(|cell| &cell.place).filter(|place| !place.exists());
        let missing = BTreeSet::from_iter(missing.map(Place::label));
        let what = "these wheels are not where the lock says, and so were not checked";
        report.notes.extend(text::naming(what, missing, 5).map(Text::new));
        if let Some(most @ 1..) = self.audits.iter().map(|audit| audit.partly_read).max() {
            let files = text::count(most, "large file");
            report.notes.push(Text::new(format!(
                "in {files}, libraries and symbols were checked, but not the machine code"
            )));
        }
        if self.project.kind == Kind::Requirements {
            let what = "these requirements are not in the file, and so were not checked \
                 (`uv pip compile` adds them)";
            report.notes.extend(text::naming(what, unlisted, 12).map(Text::new));
        }
        Ok(())
    }

    /// Where there are several releases of a package, each is then judged among the rest.
    fn check_column(
        &self,
        report: &mut Report,
        positions: &mut Positions,
        position: usize,
    ) -> Result<Audit, Error> {
        let (checker, all) = self.checker(&report.packages, position);
        let placed = BTreeSet::from_iter(all.iter().flat_map(|it| &it.place));
        let rows = report.packages.iter().map(|row| self.chosen(row, position)).enumerate();
        let (together, apart): (Vec<_>, Vec<_>) = rows
            .filter(|(_, it)| it.place.is_some())
            .partition(|(_, it)| it.place.iter().all(|place| placed.contains(place)));
        let mut audit = Audit::default();
        if !together.is_empty() {
            audit = checker.audit(&all, None)?;
            record(report, positions, position, &together, &audit);
        }
        for (row, one) in apart {
            let others = all.iter().filter(|other| other.name != one.name);
            let audit =
                checker.audit(&Vec::from_iter(others.chain([&one]).cloned()), Some(&one.name))?;
            record(report, positions, position, &[(row, one)], &audit);
        }
        Ok(audit)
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

    /// Looks for what works wherever a package fails the report.
    pub fn find_remedies(&self, report: &mut Report) {
        let Some(client) = &self.request.client else { return };
        for (position, Setup { column, installer, .. }) in self.setups.iter().enumerate() {
            let failing = failing_rows(report, position);
            if failing.is_empty() {
                continue;
            }
            if failing.len() > MOST_SEARCHES {
                client.remark(Search::limit_reached());
            }
            let (checker, chosen) = self.checker(&report.packages, position);
            for package in failing.into_iter().take(MOST_SEARCHES) {
                let package = &self.project.packages[package];
                let Some(version) = &package.version else { continue };
                let search = Search {
                    client,
                    sources: published::sources(client, self.project, package),
                    name: &package.name,
                    version,
                    failing: package.best_wheel(installer).map(|wheel| &wheel.name.tags),
                    target: &column.target,
                    checker: &checker,
                    chosen: &chosen,
                    before: &self.audits[position],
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

/// The packages that fail the report in a column, in a way that another wheel could mend.
fn failing_rows(report: &Report, position: usize) -> Vec<usize> {
    let column = &report.environments[position];
    let (mut names, mut wheels) = (BTreeSet::new(), BTreeSet::new());
    for finding in report.findings.iter().filter(|it| it.severity() >= report.least_failing()) {
        match finding {
            Finding::Gap(gap)
                if matches!(gap.code, Code::NothingToInstall | Code::SourceOnly)
                    && gap.environments.contains(column) =>
            {
                names.extend(&gap.package);
            }
            Finding::InWheel { wheel, environments, finding }
                if environments.contains(column) && !is_for_system_package(finding) =>
            {
                wheels.insert(wheel);
            }
            Finding::Gap(_) | Finding::InWheel { .. } => {}
        }
    }
    let fails = |row: &&Row| {
        let cell = &row.coverage[position];
        (cell.status < Status::Wheel && names.contains(&row.name))
            || cell.file.as_ref().is_some_and(|file| wheels.contains(file))
    };
    report.packages.iter().filter(fails).map(|row| row.package).collect()
}

/// `judged` has the position of each package's row. A finding of no one package goes to the input.
fn record(
    report: &mut Report,
    positions: &mut Positions,
    position: usize,
    judged: &[(usize, Chosen)],
    audit: &Audit,
) {
    let mut rows = BTreeMap::new();
    for (row, Chosen { name, .. }) in judged {
        let cell = &mut report.packages[*row].coverage[position];
        cell.reason = audit.unreadable.get(name).cloned();
        cell.checked = cell.reason.is_none();
        if !cell.checked {
            cell.status = Status::Broken;
        }
        rows.insert(name, *row);
    }
    for Kept(finding) in &audit.findings {
        let mut file = report.input.clone();
        if let Some(&row) =
            finding.distribution.as_ref().and_then(|it| rows.get(&normalize_name(it)))
        {
            let cell = &mut report.packages[row].coverage[position];
            file = cell.file.clone().unwrap_or_default();
            if finding.severity == Severity::Error {
                cell.status = Status::Broken;
            }
        }
        add(&mut report.findings, positions, file, &report.environments[position], finding);
    }
    SystemPackages::merge(&mut report.system_packages, &audit.system_packages);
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
