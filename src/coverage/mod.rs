//! Which packages of a lock file or a wheel directory have no wheel that works on which platform,
//! and which published wheel would.

mod checker;
mod commands;
mod gaps;
mod graph;
mod installed;
mod native;
mod near_miss;
mod pins;
mod project;
mod published;
mod pythons;
mod read;
mod remedy;
pub mod report;
mod table;
mod targets;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use globset::GlobSet;
pub use installed::reports_with_remedies;
use project::{Kind, Project};
use report::{Column, Finding, Report, Row, Status};
use targets::{NamedTarget, Setup};

use crate::check::Overrides;
use crate::error::{At, Cause, Error, invalid};
use crate::index::Client;
use crate::platform::{Part, Selection};
use crate::report::Verdict;
use crate::select::{Installer, Python};
use crate::text::{self, Text};

pub struct Request {
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// As `--target` spells them. If this or `pythons` is empty, the report says what stood in.
    pub targets: Vec<String>,
    pub pythons: Vec<Python>,
    pub parts: Selection,
    /// Whether to check the native code of the chosen wheels that are on disk or can be fetched.
    pub check: bool,
    /// Libraries that the check takes as given.
    pub exclude: GlobSet,
    /// What must import from the chosen wheels, once they are installed together.
    pub imports: Vec<String>,
    pub overrides: Arc<Overrides>,
    /// Spells out `exclude` and `overrides`, to tell which kept results still hold.
    pub accepted: String,
    pub strict: bool,
    /// Only with `--online`.
    pub client: Option<Arc<Client>>,
}

/// A report for each lock, one for all requirements files, and one for all wheels on disk.
pub fn survey(request: &Request) -> Result<Vec<Report>, Error> {
    let mut assumptions = Vec::new();
    let targets = targets::resolve(&request.targets, &mut assumptions)?;
    let inputs = read::read(request)?.into_iter();
    inputs.map(|input| survey_one(request, input, &targets, assumptions.clone())).collect()
}

fn survey_one(
    request: &Request,
    mut input: read::Input,
    targets: &[NamedTarget],
    mut assumptions: Vec<String>,
) -> Result<Report, Error> {
    let (name, project) = (input.name(), &input.project);
    let mut pythons = request.pythons.clone();
    if pythons.is_empty() && targets.iter().any(|target| target.spec.python().is_none()) {
        let origin;
        (pythons, origin) = pythons::defaults(project, &input.paths[0]);
        let names: Vec<String> = pythons.iter().map(Python::to_string).collect();
        assumptions
            .push(format!("Python {}, {origin}; choose with --python", text::list(&names, 20)));
    }
    pythons.sort_unstable();
    pythons.dedup();
    let parts = selection(project, &request.parts, &mut assumptions).map_err(Error::usage)?;
    let mut judge = gaps::Judge::new(&request.overrides, targets);
    let mut setups = setups(project, targets, &pythons, request);
    let refusals = gaps::refused(project, &setups, &mut judge);
    setups.retain(|setup| gaps::refusal(project, &setup.installer).is_none());
    pins::list(request, &mut input, &setups).at(&name)?;
    let project = input.project;
    let mut report = Report {
        input: Text::new(&name),
        kind: project.kind,
        verdict: Verdict::Pass,
        assumptions: Text::all(assumptions),
        environments: setups.iter().map(|setup| setup.column.clone()).collect(),
        packages: table::rows(&project, &setups, &parts),
        findings: refusals.into_iter().map(Finding::Gap).collect(),
        wheels_checked: 0,
        hashes_unchecked: 0,
        notes: Vec::new(),
        strict: request.strict,
        could_fetch: false,
        remedies: Vec::new(),
        system_packages: Vec::new(),
    };
    let take_unverified = || request.client.as_deref().map_or(0, Client::take_unverified);
    let mut native = native::NativeCheck::new(&project, &setups, request);
    if request.check {
        published::verify_on_disk(&project, &report.packages, &setups)?;
        native.check(&mut report)?;
        report.hashes_unchecked = take_unverified();
    }
    conclude(&mut report, &project, &mut judge);
    if request.check {
        native.find_remedies(&mut report);
        // The wheels that were only tried are not counted in the next report.
        take_unverified();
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

/// Each target with each Python.
fn setups(
    project: &Project,
    targets: &[NamedTarget],
    pythons: &[Python],
    request: &Request,
) -> Vec<Setup> {
    let mut setups = Vec::new();
    for target in targets {
        // An image brings its own Python, unless others are asked for.
        let pythons = match target.spec.python() {
            Some(own) if request.pythons.is_empty() => &[Python::from(own)],
            _ => pythons,
        };
        for &python in pythons {
            let installer = Installer::new(target.os.clone(), python.build);
            let installer = installer.with_patch(pythons::patch_for(python, project));
            let column =
                Column { target: Text::new(&target.name), python: Text::new(python.to_string()) };
            setups.push(Setup { column, spec: target.spec.with_python(python.build), installer });
        }
    }
    setups
}

fn conclude(report: &mut Report, project: &Project, judge: &mut gaps::Judge) {
    report.packages.sort_by_cached_key(|row| (row.worst(), row.name.clone()));
    let gaps =
        report.packages.iter().flat_map(|row| gaps::in_row(row, &report.environments, judge));
    report.findings.extend(gaps.map(Finding::Gap));
    report.findings.sort_by_key(|finding| Reverse(finding.severity()));
    report.notes.extend(project.notes.iter().map(Text::new));
    let with_variants = project.packages.iter().filter(|it| it.has_variants).map(|it| &it.name);
    let what = "wheel variants are left out, as the choice among them depends on hardware";
    report.notes.extend(text::naming(what, with_variants, 12).map(Text::new));
    if judge.ignored > 0 {
        let cells = text::count(judge.ignored, "gap");
        report
            .notes
            .push(Text::new(format!("{cells} ignored, as the configuration or --ignore says")));
    }
    // A directory does not say what was asked for directly, so what is passed over gets named.
    if project.kind == Kind::Directory {
        let unneeded = report.packages.iter().filter(|row| row.worst() == Status::NotNeeded);
        let what = "not judged, as another version is taken or only other platforms need it";
        report.notes.extend(text::naming(what, unneeded.map(Row::label), 12).map(Text::new));
    }
    if report.unreadable_wheels().next().is_some() {
        report.verdict = Verdict::Unreadable;
    } else if report.findings.iter().any(|it| it.severity() >= report.least_failing()) {
        report.verdict = Verdict::Fail;
    }
}
