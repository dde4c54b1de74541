//! Which packages of a lock file or a wheel directory have no wheel that works on which platform,
//! and which published wheel would.

mod checker;
mod choice;

mod environment;
mod gaps;
mod graph;
mod installed;
mod native;
mod near_miss;
mod project;
mod published;
mod pythons;
mod read;
mod remedy;
pub mod report;
mod suppliers;

mod table;
mod targets;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

pub use crate::platform::{Part, Selection};
use environment::Environment;
use globset::GlobSet;
pub use installed::reports_with_remedies;
use project::{Kind, Project};
pub use pythons::Python;
pub use report::Report;
use report::{Column, Finding, Row, Status};
pub use suppliers::find_suppliers;

use crate::check::Overrides;
use crate::coverage::targets::System;

use crate::error::{At, Cause, Error, invalid};
use crate::index::Client;
use crate::report::Verdict;
use crate::text;
use crate::text::Text;

pub struct Request {
    pub path: PathBuf,
    /// As `--target` spells them. If this or `pythons` is empty, the report says what stood in.
    pub targets: Vec<String>,
    pub pythons: Vec<Python>,
    pub parts: Selection,
    /// Whether to check the native code of the chosen wheels that are on disk or can be fetched.
    pub check: bool,
    /// Libraries that the check takes as given.
    pub exclude: GlobSet,
    pub overrides: Arc<Overrides>,
    /// Spells out `exclude` and `overrides`, to tell which kept results still hold.
    pub accepted: String,
    pub strict: bool,
    /// Only with `--online`.
    pub client: Option<Arc<Client>>,
}

pub fn survey(request: &Request) -> Result<Report, Error> {
    let mut assumptions = Vec::new();
    let systems = targets::resolve(&request.targets, &mut assumptions)?;
    let path = read::locate(&request.path);
    let input = text::from_path(&path);
    let mut project = read::read(&path).at(&input)?;
    let mut pythons = request.pythons.clone();
    if pythons.is_empty() && systems.iter().any(|system| system.spec.python().is_none()) {
        let origin;
        (pythons, origin) = pythons::defaults(&project, &path);
        let names: Vec<String> = pythons.iter().map(Python::to_string).collect();
        assumptions
            .push(format!("Python {}, {origin}; choose with --python", text::list(&names, 20)));
    }
    pythons.sort_unstable();
    pythons.dedup();
    let parts = selection(&project, &request.parts, &mut assumptions).map_err(Error::usage)?;
    let mut report = Report::new(Text::new(&input), project.kind.name(), Text::all(assumptions));
    let judge = gaps::Judge::new(&request.overrides, &systems);
    let environments = admit(&mut report, &project, &systems, &pythons, request, &judge);
    report.strict = request.strict;
    let admitted = Vec::from_iter(environments.iter().map(|(_, environment)| environment));
    published::list_pins(request.client.as_deref(), &mut project, &admitted).at(&input)?;
    report.packages = table::rows(&project, &environments, &parts);
    let contents = native::Contents::new(&project, &environments, request);
    if request.check {
        contents.check(&mut report)?;
    }
    conclude(&mut report, &project, &judge);
    if request.check {
        contents.find_remedies(&mut report);
    }
    Ok(report)
}

fn selection(
    project: &Project,
    asked: &Selection,
    assumptions: &mut Vec<String>,
) -> Result<Selection, Cause> {
    let optional = project.parts.iter().filter(|part| !project.default_parts.contains(part));
    let optional: Vec<String> = optional.map(Part::to_string).collect();
    let Selection::Only(parts) = asked else {
        if !optional.is_empty() {
            let list = text::list(&optional, 6);
            assumptions.push(format!(
                "that {list} may be installed; narrow with --extra, --group or --main-only"
            ));
        }
        return Ok(Selection::Every);
    };
    match parts.iter().find(|part| !project.parts.contains(part)) {
        None => Ok(Selection::Only([&parts[..], &project.default_parts].concat())),
        Some(part) if optional.is_empty() => {
            Err(invalid!("the input has no {part}, nor any other"))
        }
        Some(part) => Err(invalid!("the input has no {part}, only {}", text::list(&optional, 20))),
    }
}

/// The environments that the lock is for become the report's columns, the others findings.
fn admit(
    report: &mut Report,
    project: &Project,
    systems: &[System],
    pythons: &[Python],
    request: &Request,
    judge: &gaps::Judge,
) -> Vec<(Column, Environment)> {
    let (mut asked, mut admitted, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for system in systems {
        // An image brings its own Python, unless others are asked for.
        let own = system.spec.python().filter(|_| request.pythons.is_empty()).map(Python::from);
        for python in if own.is_some() { own.as_slice() } else { pythons } {
            let system = System { spec: system.spec.with_python(python.build), ..system.clone() };
            let column =
                Column { target: Text::new(&system.name), python: Text::new(python.to_string()) };
            let environment = Environment::new(system, python.build, python.patch_for(project));
            asked.push(column.clone());
            match gaps::refusal(project, &environment) {
                Some(cause) => refusals.push((column, cause)),
                None => admitted.push((column, environment)),
            }
        }
    }
    report.findings =
        gaps::refused(&refusals, &asked, judge).into_iter().map(Finding::Gap).collect();
    report.environments = admitted.iter().map(|(column, _)| column.clone()).collect();
    admitted
}

fn conclude(report: &mut Report, project: &Project, judge: &gaps::Judge) {
    report.packages.sort_by_cached_key(|row| (row.worst(), row.name.clone()));
    let gaps =
        report.packages.iter().flat_map(|row| gaps::in_row(row, &report.environments, judge));
    report.findings.extend(gaps.map(Finding::Gap));
    report.findings.sort_by_key(|finding| Reverse(finding.severity()));
    report.notes.extend(project.notes.iter().map(Text::new));
    report.notes.extend(variants_note(project).map(Text::new));
    if judge.ignored() > 0 {
        let cells = text::count(judge.ignored(), "gap");
        report.notes.push(Text::new(format!("ignores accept {cells}")));
    }
    if project.kind == Kind::Directory {
        report.notes.extend(unneeded_note(&report.packages).map(Text::new));
    }
    if report.unreadable_wheels().next().is_some() {
        report.verdict = Verdict::Unreadable;
    } else if report.findings.iter().any(|it| it.severity() >= report.least_failing()) {
        report.verdict = Verdict::Fail;
    }
}

fn variants_note(project: &Project) -> Option<String> {
    let with_variants = project.packages.iter().filter(|package| package.has_variants);
    let names: Vec<&String> = with_variants.map(|package| &package.name).collect();
    (!names.is_empty()).then(|| {
        let names = text::list(&names, 12);
        format!(
            "wheel variants are left out, as the choice among them depends on hardware: {names}"
        )
    })
}

/// A directory does not say what was asked for directly, so what is passed over gets named.
fn unneeded_note(rows: &[Row]) -> Option<String> {
    let unneeded = rows.iter().filter(|row| row.worst() == Status::NotNeeded);
    let labels: Vec<String> = unneeded.map(Row::label).collect();
    (!labels.is_empty()).then(|| {
        let labels = text::list(&labels, 12);
        format!("not judged, as another version is taken or only other platforms need it: {labels}")
    })
}
