//! A release is the wheels of one project and version. Here its findings are each kept once.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Finding, InputKind, Report, Source, Verdict};
use crate::diagnostic::advice::{Case, advise};
use crate::diagnostic::{Code, Identity, Problem, ProblemKind, Severity};
use crate::platform::{PlatformLabel, PythonLabel, WheelName, normalize_name};
use crate::text::{self, Text};

/// More flags than this are no longer something to copy.
const MOST_FLAGS: usize = 3;

/// How a wheel fared. The gravest comes last.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Ok,
    #[strum(serialize = "warn")]
    Warned,
    Unreadable,
    #[strum(serialize = "FAIL")]
    Failed,
}

/// What is kept of a wheel once its report is gone.
pub struct Wheel {
    /// Its place among the inputs of the run.
    pub position: usize,
    pub input: String,
    /// Of its release: `pillow 13.0.0`.
    pub title: Text,
    /// The three tags of its file name.
    pub tags: String,
    pub platform: PlatformLabel,
    pub python: PythonLabel,
    verdict: Verdict,
    strict: bool,
    pub state: State,
}

/// One finding, and every wheel that has it.
pub struct SharedFinding {
    /// The first wheel's, less the wording that holds for that wheel alone.
    pub finding: Finding,
    pub fails: bool,
    pub wheels: Vec<Rc<Wheel>>,
    /// Those wheels in a few words.
    pub which: String,
    /// Other wheels have it in other files, or with other values.
    pub varies: bool,
    flags: BTreeSet<Option<Text>>,
    source: Arc<Source>,
    differs: Differences,
}

/// The parts of the advice that are not the same for every wheel.
#[derive(Default)]
struct Differences {
    message: bool,
    notes: bool,
    help: bool,
}

/// Equal for the findings of several wheels that are one fault.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    kind: ProblemKind,
    /// Without their files, which differ by platform even where the cause does not.
    identities: BTreeSet<Identity>,
    /// A note reads the same whatever it is about, so it goes by its problem alone.
    note: Option<Problem>,
}

#[derive(Default)]
pub struct SharedFindings {
    list: Vec<SharedFinding>,
    /// The number tells apart the findings of one wheel that are otherwise the same.
    positions: FxHashMap<(Key, usize), usize>,
}

pub struct Release {
    pub title: Text,
    pub wheels: Vec<Rc<Wheel>>,
    /// Errors and warnings, the gravest first.
    pub findings: Vec<SharedFinding>,
}

impl Report {
    /// `None` unless the input is named as a wheel.
    pub(crate) fn wheel_name(&self) -> Option<WheelName> {
        wheel_name(&self.input)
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

pub fn wheel_name(path: &str) -> Option<WheelName> {
    WheelName::parse(path.rsplit(['/', '\\']).next()?)
}

/// What the wheels of one release share, however their names are spelled.
pub fn project_and_version(name: &WheelName) -> (String, String) {
    (normalize_name(&name.name), name.version.clone())
}

pub fn title(name: &WheelName) -> Text {
    Text::new(format!("{} {}", name.name, name.version))
}

impl Wheel {
    pub fn new(position: usize, report: &Report, name: &WheelName) -> Option<Wheel> {
        Some(Wheel {
            position,
            input: report.input.clone(),
            title: title(name),
            tags: name.tags.to_string(),
            platform: name.tags.platform_label()?,
            python: name.tags.python_label(),
            verdict: report.verdict,
            strict: report.strict,
            state: report.state(),
        })
    }
}

impl Release {
    /// For a release of one wheel.
    pub fn into_report(self) -> Report {
        let Wheel { verdict, strict, ref input, .. } = *self.wheels[0];
        let findings = self.findings.into_iter().map(|shared| shared.finding).collect();
        Report {
            input: input.clone(),
            verdict,
            strict,
            ..Report::new(input, InputKind::Wheel, findings)
        }
    }
}

impl Key {
    fn of(Source { diagnostic, identities }: &Source) -> Key {
        let mut key = Key { kind: diagnostic.kind(), identities: BTreeSet::new(), note: None };
        // Each wheel has other tags, so a fault in them is the same whichever they are.
        let is_about_tags = diagnostic.file.is_none()
            && matches!(diagnostic.code(), Code::Unverified | Code::InvalidTag | Code::TagMismatch);
        if !diagnostic.is_alarm() {
            key.note = Some(diagnostic.problem.clone());
        } else if !is_about_tags {
            key.identities = identities.iter().cloned().map(Identity::in_any_file).collect();
        }
        key
    }
}

impl SharedFindings {
    /// Adds those findings of one wheel that are `wanted`.
    pub fn add(&mut self, wheel: &Rc<Wheel>, report: &Report, wanted: impl Fn(&Finding) -> bool) {
        let mut seen: FxHashMap<Key, usize> = FxHashMap::default();
        for finding in report.findings.iter().filter(|finding| wanted(finding)) {
            let Some(source) = &finding.source else { continue };
            let key = Key::of(source);
            let number = seen.entry(key.clone()).or_default();
            *number += 1;
            let position = *self.positions.entry((key, *number)).or_insert(self.list.len());
            if position == self.list.len() {
                self.list.push(SharedFinding {
                    finding: finding.clone(),
                    fails: report.fails_for(finding),
                    wheels: Vec::new(),
                    which: String::new(),
                    varies: false,
                    flags: BTreeSet::new(),
                    source: source.clone(),
                    differs: Differences::default(),
                });
            }
            self.list[position].join(wheel, finding, source);
        }
    }

    /// Once all wheels are added, the gravest first. `which` names some of the wheels.
    pub fn word(mut self, which: impl Fn(&[Rc<Wheel>]) -> String) -> Vec<SharedFinding> {
        for shared in &mut self.list {
            shared.which = which(&shared.wheels);
            shared.word();
        }
        self.list.sort_by_key(|shared| std::cmp::Reverse(shared.finding.severity));
        self.list
    }
}

impl SharedFinding {
    pub fn kind(&self) -> ProblemKind {
        self.source.diagnostic.kind()
    }

    fn join(&mut self, wheel: &Rc<Wheel>, other: &Finding, source: &Source) {
        let own = &self.finding;
        self.wheels.push(wheel.clone());
        self.differs.message |= own.message != other.message;
        self.differs.notes |= own.notes != other.notes;
        self.differs.help |= own.help != other.help;
        self.varies |= self.source.identities != source.identities
            || self.source.diagnostic.problem != source.diagnostic.problem
            || !has_same_subjects(own, other);
        // Notes that differ only in the target that they name hold for all wheels without it.
        self.varies |= own.notes != other.notes
            && (own.fails_on != other.fails_on
                || own.subjects != other.subjects
                || self.source.diagnostic.doubt != source.diagnostic.doubt);
        if self.flags.len() <= MOST_FLAGS {
            self.flags.insert(other.accept.clone());
        }
    }

    /// Where the wheels' own advice differs, the release's names no target and no tag.
    fn word(&mut self) {
        if !(self.differs.message || self.differs.notes || self.differs.help) {
            return;
        }
        let (finding, diagnostic) = (&mut self.finding, &self.source.diagnostic);
        let case = Case {
            subjects: &finding.subjects,
            files: finding.files.len(),
            fails_on: &finding.fails_on,
            is_in_dependencies: finding.is_in_dependencies,
            ..Case::of(diagnostic)
        };
        let advice = advise(&diagnostic.problem, &case);
        if self.differs.message {
            finding.message = Text::new(advice.message).into();
        }
        if self.differs.notes {
            finding.notes = Text::all(advice.notes);
        }
        if self.differs.help {
            finding.help = Text::new(advice.help).into();
        }
    }

    /// The flags that together accept it in every wheel; none if there are no such few.
    pub fn flags(&self) -> Vec<&str> {
        let flags: Option<Vec<&str>> = self.flags.iter().map(Option::as_deref).collect();
        flags.filter(|flags| flags.len() <= MOST_FLAGS).unwrap_or_default()
    }
}

/// Of a note, only the number of subjects and the first are ever shown.
fn has_same_subjects(one: &Finding, other: &Finding) -> bool {
    let most = if one.severity == Severity::Note { 1 } else { usize::MAX };
    let names = |finding: &Finding| -> BTreeSet<String> {
        finding.subjects.iter().take(most).map(|it| text::without_hash(it.name())).collect()
    };
    one.subjects.len() == other.subjects.len() && names(one) == names(other)
}
