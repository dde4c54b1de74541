//! The findings about packages without a wheel, and about environments that a lock refuses.

use std::collections::BTreeMap;

use super::project::Project;
use super::report::{Cell, Column, Gap, Row, Status, describe};
use super::targets::{NamedTarget, Setup};
use crate::check::Overrides;
use crate::diagnostic::advice::{Case, advise};
use crate::diagnostic::{Diagnostic, Problem, Severity, Subject};
use crate::platform::Selection;
use crate::select::Installer;
use crate::text::{Text, grouped};

const PROBLEMS: [(Status, Problem); 3] = [
    (Status::Nothing, Problem::NothingToInstall),
    (Status::Source, Problem::SourceOnly),
    (Status::Unknown, Problem::NoFilesInLock),
];

/// Asks the ignores and severities about each gap, on each target.
pub struct Judge<'a> {
    overrides: &'a Overrides,
    /// The tags that each target accepts, by its name.
    platforms: BTreeMap<Text, Vec<String>>,
    pub ignored: usize,
}

impl Judge<'_> {
    pub fn new<'a>(overrides: &'a Overrides, targets: &[NamedTarget]) -> Judge<'a> {
        let platforms = targets.iter().map(|it| (Text::new(&it.name), it.os.platform_tags()));
        Judge { overrides, platforms: platforms.collect(), ignored: 0 }
    }

    /// `None` if the gap is ignored.
    fn severity(&mut self, problem: &Problem, package: &str, column: &Column) -> Option<Severity> {
        let diagnostic = Diagnostic::new(problem.clone());
        let kept = self.overrides.apply(diagnostic, package, &self.platforms[&column.target]);
        self.ignored += usize::from(kept.is_none());
        kept.map(|diagnostic| diagnostic.severity())
    }
}

/// One finding for each kind of gap in a row, with a line for each reason.
pub fn in_row(row: &Row, columns: &[Column], judge: &mut Judge) -> Vec<Gap> {
    let with_status = |status| row.coverage.iter().filter(move |cell| cell.status == status);
    let mut gaps = Vec::new();
    for (status, problem) in PROBLEMS {
        let judged = with_status(status)
            .filter_map(|cell| Some((cell, judge.severity(&problem, &row.name, &cell.column)?)));
        let (cells, severities): (Vec<&Cell>, Vec<Severity>) = judged.unzip();
        let (Some(first), Some(&severity)) = (cells.first(), severities.first()) else { continue };
        let reasons = grouped(
            cells.iter().filter_map(|cell| Some((cell.reason.as_ref()?, cell.column.clone()))),
        );
        let notes =
            reasons.iter().map(|(reason, some)| format!("{}: {reason}", describe(some, columns)));
        let environments = cells.iter().map(|cell| cell.column.clone()).collect();
        let mut gap =
            Gap { chain: first.chain.clone(), severity, ..gap(problem, Some(row), environments) };
        gap.notes.splice(0..0, notes.map(Text::new));
        gaps.push(gap);
    }
    let unreadable = with_status(Status::Broken).filter_map(|cell| {
        let (path, cause) = (cell.place.as_ref()?.label(), cell.reason.clone()?.into());
        Some((Problem::UnreadableWheel { path, cause }, cell.column.clone()))
    });
    for (problem, some) in grouped(unreadable) {
        gaps.push(gap(problem, Some(row), some));
    }
    gaps
}

/// Why an installer would not use the lock here at all.
pub fn refusal(project: &Project, installer: &Installer) -> Option<Problem> {
    if !installer.meets(&project.requires_python) {
        let constraint = project.requires_python.text.clone();
        return Some(Problem::LockRequiresPython { constraint });
    }
    let is_supported = project.supported.may_hold(installer, &Selection::Every);
    (!is_supported).then(|| Problem::LockIsOnlyFor { marker: project.supported.to_string() })
}

/// One finding for each cause among the refusals.
pub fn refused(project: &Project, setups: &[Setup], judge: &mut Judge) -> Vec<Gap> {
    let columns = Vec::from_iter(setups.iter().map(|setup| setup.column.clone()));
    let judged = setups.iter().filter_map(|Setup { column, installer, .. }| {
        let problem = refusal(project, installer)?;
        let severity = judge.severity(&problem, "", column)?;
        Some(((problem, severity), column.clone()))
    });
    let mut gaps = Vec::new();
    for ((problem, severity), some) in grouped(judged) {
        let note = Text::new(format!("that excludes {}", describe(&some, &columns)));
        gaps.push(Gap { notes: vec![note], severity, ..gap(problem, None, some) });
    }
    gaps
}

fn gap(problem: Problem, row: Option<&Row>, environments: Vec<Column>) -> Gap {
    let package = row.map(|row| Subject::Item(row.label()));
    let advice = advise(
        &problem,
        &Case {
            subjects: package.as_slice(),
            package: row.map_or("", |row| &row.name),
            ..Case::default()
        },
    );
    Gap {
        code: problem.code(),
        severity: Diagnostic::new(problem).severity(),
        package: row.map(|row| row.name.clone()),
        message: Text::new(advice.message),
        environments,
        notes: Text::all(advice.notes),
        chain: Vec::new(),
        help: Text::new(advice.help),
    }
}
