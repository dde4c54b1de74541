//! A release is the wheels of one project and version. Here its faults are each kept once.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Finding, Report, Sameness, Verdict};
use crate::diagnostic::Severity;
use crate::platform::{PlatformLabel, PythonLabel, WheelName};
use crate::text::Text;

/// More flags than this are no longer something to copy.
const MOST_FLAGS: usize = 3;

/// How a wheel fared. The gravest comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ok,
    Warned,
    Unreadable,
    Failed,
}

/// What is kept of a wheel once its report is gone.
#[derive(Clone)]
pub struct Wheel {
    /// Its place among the inputs of the run.
    pub position: usize,
    pub input: String,
    /// The three tags of its file name.
    pub tags: String,
    pub platform: PlatformLabel,
    pub python: PythonLabel,
    pub state: State,
}

/// One finding, and every wheel that has it.
pub struct Fault {
    /// The first wheel's, less the wording that holds for that wheel alone.
    pub finding: Finding,
    pub fails: bool,
    /// Positions in the list of wheels that it was gathered over.
    pub wheels: Vec<usize>,
    /// Other wheels have it in other files, or with other values.
    pub varies: bool,
    flags: BTreeSet<Option<Text>>,
}

#[derive(Default)]
pub struct Faults {
    list: Vec<Fault>,
    /// The number tells apart the findings of one wheel that are otherwise the same.
    positions: FxHashMap<(Sameness, usize), usize>,
}

pub struct Release {
    /// `pillow 13.0.0`
    pub title: Text,
    pub wheels: Vec<Wheel>,
    /// Errors and warnings, the gravest first.
    pub faults: Vec<Fault>,
}

impl Report {
    /// `None` unless the input is named as a wheel.
    pub(crate) fn wheel_name(&self) -> Option<WheelName> {
        WheelName::parse(self.input.rsplit(['/', '\\']).next()?)
    }

    pub(crate) fn state(&self) -> State {
        match self.verdict {
            Verdict::Fail => State::Failed,
            Verdict::Unreadable => State::Unreadable,
            Verdict::Pass if self.count(Severity::Warning) > 0 => State::Warned,
            Verdict::Pass => State::Ok,
        }
    }
}

impl Wheel {
    pub fn new(position: usize, report: &Report, name: &WheelName) -> Option<Wheel> {
        Some(Wheel {
            position,
            input: report.input.clone(),
            tags: name.tags.to_string(),
            platform: name.tags.platform_label()?,
            python: name.tags.python_label(),
            state: report.state(),
        })
    }
}

impl Faults {
    /// Adds those findings of one wheel that are `wanted`.
    pub fn add(&mut self, wheel: usize, report: &Report, wanted: impl Fn(&Finding) -> bool) {
        let mut seen: FxHashMap<&Sameness, usize> = FxHashMap::default();
        for finding in report.findings.iter().filter(|finding| wanted(finding)) {
            let number = seen.entry(&finding.sameness).or_default();
            *number += 1;
            let key = (finding.sameness.clone(), *number);
            let position = *self.positions.entry(key).or_insert(self.list.len());
            match self.list.get_mut(position) {
                Some(fault) => fault.join(wheel, finding),
                None => self.list.push(Fault::new(wheel, finding, report.fails_for(finding))),
            }
        }
    }

    pub fn into_vec(mut self) -> Vec<Fault> {
        self.list.sort_by_key(|fault| std::cmp::Reverse(fault.finding.severity));
        self.list
    }
}

impl Fault {
    pub fn new(wheel: usize, finding: &Finding, fails: bool) -> Fault {
        let flags = BTreeSet::from([finding.accept.clone()]);
        Fault { finding: finding.clone(), fails, wheels: vec![wheel], varies: false, flags }
    }

    fn join(&mut self, wheel: usize, other: &Finding) {
        self.wheels.push(wheel);
        let own = &mut self.finding;
        self.varies |= own.details != other.details;
        if own.message != other.message {
            own.message.clone_from(&own.untargeted.message);
        }
        if own.notes != other.notes {
            own.notes.clone_from(&own.untargeted.notes);
            self.varies |= own.notes != other.untargeted.notes;
        }
        if own.help != other.help {
            own.help.clone_from(&own.untargeted.help);
        }
        if self.flags.len() <= MOST_FLAGS {
            self.flags.insert(other.accept.clone());
        }
    }

    /// The flags that together accept it in every wheel; none if there are no such few.
    pub fn flags(&self) -> Vec<&str> {
        let flags: Option<Vec<&str>> = self.flags.iter().map(Option::as_deref).collect();
        flags.filter(|flags| flags.len() <= MOST_FLAGS).unwrap_or_default()
    }
}
