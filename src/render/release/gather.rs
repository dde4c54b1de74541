//! Sorts a stream of reports into releases, holding a bounded number of them.

use std::mem::take;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::tally::Tally;
use super::which::{which, which_of_releases};
use crate::diagnostic::Severity;
use crate::render::Verbosity;
use crate::render::summary::summary;
use crate::report::release::{Release, SharedFinding, SharedFindings, Wheel, project_and_version};
use crate::report::{InputKind, Report};

/// With this many wheels held, they are written out as soon as another release begins.
const ENOUGH_HELD: usize = 512;
/// With this many they are written out in any case, and a release may be told in parts.
const MOST_HELD: usize = 2048;
/// How many inputs wait to see whether a second wheel follows the first.
const MOST_WAITING: usize = 64;
/// Among more releases than this, only those with something wrong get a grid.
const FEW_RELEASES: usize = 3;

/// What a writer is to tell next.
pub enum Part {
    /// An input that is told by itself, with its place in the run.
    Alone(usize, Rc<Report>),
    /// The only wheel of its release, and the summary of its whole report. Its notes are with the
    /// others.
    Single(usize, Rc<Report>, String),
    Release(Release),
    /// Notes say much the same of any project, so they are gathered across releases.
    Notes(Vec<SharedFinding>),
}

#[derive(Default)]
struct Held {
    wheels: Vec<Rc<Wheel>>,
    findings: SharedFindings,
    summary: String,
}

#[derive(Default)]
pub struct Gatherer {
    /// Every input is told by itself, and releases have only their grids.
    is_verbose: bool,
    pub tally: Tally,
    inputs: usize,
    waiting: Vec<(usize, Rc<Report>)>,
    held: Vec<Held>,
    positions: FxHashMap<(String, String), usize>,
    has_written: bool,
    notes: SharedFindings,
    /// Every wheel that is held.
    wheels: Vec<Rc<Wheel>>,
}

impl Gatherer {
    pub fn new(verbosity: Verbosity) -> Gatherer {
        Gatherer { is_verbose: verbosity == Verbosity::Verbose, ..Gatherer::default() }
    }

    pub fn add(&mut self, report: &Rc<Report>) -> Vec<Part> {
        let position = self.inputs;
        self.inputs += 1;
        self.tally.add(report);
        let mut parts = Vec::new();
        if self.tally.has_several_wheels() {
            for (position, report) in take(&mut self.waiting) {
                self.sort(position, &report, &mut parts);
            }
            self.sort(position, report, &mut parts);
        } else {
            self.waiting.push((position, report.clone()));
            let may_join = report.kind == InputKind::Sdist || report.wheel_name().is_some();
            if self.waiting.len() > MOST_WAITING || (self.waiting.len() == 1 && !may_join) {
                parts.extend(self.stop_waiting());
            }
        }
        parts
    }

    pub fn finish(&mut self) -> Vec<Part> {
        let mut parts = self.stop_waiting();
        self.release_all(&mut parts);
        parts
    }

    fn stop_waiting(&mut self) -> Vec<Part> {
        let waiting = take(&mut self.waiting).into_iter();
        waiting.map(|(position, report)| Part::Alone(position, report)).collect()
    }

    fn sort(&mut self, position: usize, report: &Rc<Report>, parts: &mut Vec<Part>) {
        let name = report.wheel_name();
        let wheel = name.as_ref().and_then(|name| Wheel::new(position, report, name));
        if report.kind == InputKind::Configuration {
            self.release_all(parts);
        }
        let has_news = !report.findings.is_empty() || report.kind == InputKind::Environment;
        if self.is_verbose || report.error.is_some() || (wheel.is_none() && has_news) {
            parts.push(Part::Alone(position, report.clone()));
        }
        let (Some(name), Some(mut wheel)) = (name, wheel) else { return };
        let key = project_and_version(&name);
        let most = if self.positions.contains_key(&key) { MOST_HELD } else { ENOUGH_HELD };
        if self.wheels.len() >= most {
            self.has_written = true;
            self.release_all(parts);
        }
        let at = *self.positions.entry(key).or_insert(self.held.len());
        if at == self.held.len() {
            self.held.push(Held { summary: summary(report, false), ..Held::default() });
        }
        let held = &mut self.held[at];
        // Wheels may spell the name of their project differently.
        if let Some(first) = held.wheels.first() {
            wheel.title = first.title.clone();
        }
        let wheel = Rc::new(wheel);
        if !self.is_verbose {
            held.findings.add(&wheel, report, |one| one.severity > Severity::Note);
            self.notes.add(&wheel, report, |one| one.severity == Severity::Note);
        }
        self.wheels.push(wheel.clone());
        held.wheels.push(wheel);
    }

    fn release_all(&mut self, parts: &mut Vec<Part>) {
        self.positions.clear();
        let are_few = !self.has_written && self.held.len() <= FEW_RELEASES;
        for Held { wheels, findings, summary } in take(&mut self.held) {
            let findings = findings.word(|some| which(&wheels, some));
            let has_findings = !findings.is_empty();
            let release = Release { title: wheels[0].title.clone(), wheels, findings };
            match release.wheels.len() {
                1 if has_findings => {
                    let position = release.wheels[0].position;
                    parts.push(Part::Single(position, Rc::new(release.into_report()), summary));
                }
                2.. if has_findings || are_few => parts.push(Part::Release(release)),
                _ => {}
            }
        }
        let wheels = take(&mut self.wheels);
        let notes = take(&mut self.notes).word(|some| which_of_releases(&wheels, some));
        if !notes.is_empty() {
            parts.push(Part::Notes(notes));
        }
    }
}
