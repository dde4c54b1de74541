//! The one verdict on a run over several wheels. Its size does not depend on their number.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::symbol::readable;
use crate::diagnostic::{Code, Severity, Subject, stable_path};
use crate::render::summary::overridden;
use crate::report::release::{project_and_version, title};
use crate::report::{InputKind, Report, Verdict};
use crate::text::{self, Text, count, list};

const CODES_NAMED: usize = 4;
const SUBJECTS_NAMED: usize = 2;
const LONGEST_SUBJECT: usize = 32;

/// For each code, its first few subjects, keyed by what a rebuild leaves of their names.
type Causes = BTreeMap<Code, BTreeMap<String, Text>>;

#[derive(Default)]
pub struct Tally {
    /// Passed, failed and unreadable.
    pub verdicts: [usize; 3],
    wheels: usize,
    sdists: usize,
    warned: usize,
    ignored: usize,
    baselined: usize,
    is_strict: bool,
    configuration_fails: bool,
    /// The first release, and one more if there is another.
    releases: BTreeSet<(String, String)>,
    title: Text,
    failures: Causes,
    warnings: Causes,
}

impl Tally {
    pub fn add(&mut self, report: &Report) {
        if report.kind == InputKind::Configuration {
            self.configuration_fails = report.verdict == Verdict::Fail;
        } else {
            self.verdicts[report.verdict as usize] += 1;
            self.warned += usize::from(!report.strict && report.count(Severity::Warning) > 0);
        }
        let name = report.wheel_name();
        self.wheels += usize::from(name.is_some() || report.kind == InputKind::Wheel);
        self.sdists += usize::from(report.kind == InputKind::Sdist);
        self.ignored += report.ignored;
        self.baselined += report.baselined;
        self.is_strict |= report.strict && report.count(Severity::Warning) > 0;
        if let Some(name) = name
            && self.releases.len() < 2
        {
            self.title = title(&name);
            self.releases.insert(project_and_version(&name));
        }
        for finding in report.findings.iter().filter(|one| one.severity > Severity::Note) {
            let causes =
                if report.fails_for(finding) { &mut self.failures } else { &mut self.warnings };
            let subjects = causes.entry(finding.code).or_default();
            // The wheels' own tags are many and long, and the grid has them.
            let is_tag =
                |one: &Subject| finding.file.is_none() && report.input.contains(one.name());
            let named = finding.subjects.iter().take(SUBJECTS_NAMED + 1);
            for subject in named.filter(|subject| !is_tag(subject)) {
                if subjects.len() <= SUBJECTS_NAMED {
                    let name = Text::new(readable(&text::without_hash(subject.name())));
                    subjects.entry(stable_path(subject.name())).or_insert(name);
                }
            }
        }
    }

    pub fn has_several_wheels(&self) -> bool {
        self.wheels > 1
    }

    pub fn verdict(&self) -> Verdict {
        match self.verdicts {
            [_, 0, 0] if !self.configuration_fails => Verdict::Pass,
            [_, 0, _] if !self.configuration_fails => Verdict::Unreadable,
            _ => Verdict::Fail,
        }
    }

    /// What follows the verdict's word.
    pub fn sentence(&self) -> String {
        let [passed, failed, unreadable] = self.verdicts;
        let total = passed + failed + unreadable - self.sdists;
        let noun = if total == self.wheels { "wheel" } else { "input" };
        let of_all = |number: usize| match number == total && total > 1 {
            true => format!("all {}", count(total, noun)),
            false => format!("{number} of {}", count(total, noun)),
        };
        let mut parts = Vec::new();
        if failed > 0 {
            parts.push(format!("{} failed for {}", of_all(failed), named(&self.failures)));
        } else if unreadable < total {
            parts.push(format!("{} passed", of_all(total - unreadable)));
        }
        if failed == 0 && self.configuration_fails {
            parts.push(format!("the configuration failed for {}", named(&self.failures)));
        }
        if unreadable > 0 {
            parts.push(format!("{} could not be read", count(unreadable, noun)));
        }
        if !self.warnings.is_empty() {
            let who = match self.warned {
                0 => "the configuration has".to_owned(),
                1 => "1 has".to_owned(),
                several => format!("{several} have"),
            };
            parts.push(format!("{who} warnings for {}", named(&self.warnings)));
        }
        parts.extend(overridden(self.is_strict, self.ignored, self.baselined));
        if self.sdists > 0 {
            parts.push(format!("{} with nothing to load", count(self.sdists, "sdist")));
        }
        let title = if self.releases.len() == 1 { format!("{}: ", self.title) } else { "".into() };
        title + &parts.join("; ")
    }
}

/// `missing-library (libfoo.so.1) and static-tls`
fn named(causes: &Causes) -> String {
    let mut named = Vec::new();
    for (code, subjects) in causes {
        let mut names: Vec<&str> = subjects.values().map(|name| &**name).collect();
        if let Some(last) = names.get_mut(SUBJECTS_NAMED) {
            *last = "...";
        }
        let is_long = names.iter().any(|name| name.len() > LONGEST_SUBJECT);
        named.push(match names.is_empty() || is_long || causes.len() > CODES_NAMED {
            true => code.name().to_owned(),
            false => format!("{} ({})", code.name(), names.join(", ")),
        });
    }
    list(&named, 2 * CODES_NAMED)
}
