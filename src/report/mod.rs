//! The result of checking one input: findings grouped by cause, in order, and a verdict.

mod finding;
pub mod kept;
pub mod overview;
pub mod release;
mod remedy;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use finding::{Finding, Source};
pub use remedy::{Fix, Remedy};
use serde::{Deserialize, Serialize};

use crate::diagnostic::Severity;
use crate::error::Cause;
use crate::text::Text;

/// The outcome for one input. Its number is the exit status, where the gravest of a run counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// No finding is an error.
    Pass = 0,
    /// Some finding is an error, or a warning in a strict run.
    Fail = 1,
    /// The input could not be checked; [`Report::error`] says why.
    Unreadable = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Wheel,
    Sdist,
    File,
    Environment,
    Unknown,
    /// No input: what is wrong with the run's own ignores.
    Configuration,
}

/// What was found in one wheel, binary or environment.
///
/// It serializes to one element of `results` in the JSON output.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The path that was checked.
    pub input: String,
    pub(crate) kind: InputKind,
    /// Whether it passes.
    pub verdict: Verdict,
    /// Why it could not be read, for [`Verdict::Unreadable`].
    pub error: Option<String>,
    /// The oldest manylinux or musllinux tag whose systems have all that it needs.
    pub best_tag: Option<String>,
    pub(crate) targets: Vec<Text>,
    /// Those of the targets; empty for a wheel on tags, like `pythons`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) architectures: Vec<&'static str>,
    /// Empty where any will do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) pythons: Vec<Text>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) system_packages: Vec<SystemPackages>,
    /// With `--online`: what works in place of an environment's failing packages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) remedies: Vec<Remedy>,
    pub(crate) packages: usize,
    pub(crate) native_files: usize,
    /// How many of those were too large to be read to the end and scanned.
    pub(crate) partly_read: usize,
    /// Whether warnings fail it.
    pub(crate) strict: bool,
    /// How many findings ignores took out, in whole or in part.
    pub(crate) ignored: usize,
    pub(crate) baselined: usize,
    /// Errors first.
    pub findings: Vec<Finding>,
    /// Only where an output shows it.
    #[serde(skip)]
    pub(crate) layout: Option<Arc<overview::Layout>>,
}

/// What to install on one target, for the libraries that an environment's imports lack there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SystemPackages {
    pub target: Text,
    /// Such as `dnf install -y`.
    pub command: String,
    pub packages: BTreeSet<String>,
    /// The libraries for which no package is known.
    pub unknown: BTreeSet<Text>,
}

impl SystemPackages {
    /// Keeps one entry for each target.
    pub fn merge(all: &mut Vec<SystemPackages>, more: &[SystemPackages]) {
        for one in more {
            match all.iter_mut().find(|known| known.target == one.target) {
                Some(known) => {
                    known.packages.extend(one.packages.iter().cloned());
                    known.unknown.extend(one.unknown.iter().cloned());
                }
                None => all.push(one.clone()),
            }
        }
    }
}

impl Report {
    pub(crate) fn new(input: &str, kind: InputKind, findings: Vec<Finding>) -> Report {
        let fails = findings.iter().any(|finding| finding.severity == Severity::Error);
        Report {
            input: Text::new(input).into(),
            kind,
            verdict: if fails { Verdict::Fail } else { Verdict::Pass },
            error: None,
            best_tag: None,
            targets: Vec::new(),
            architectures: Vec::new(),
            pythons: Vec::new(),
            system_packages: Vec::new(),
            remedies: Vec::new(),
            packages: 0,
            native_files: 0,
            partly_read: 0,
            strict: false,
            ignored: 0,
            baselined: 0,
            findings,
            layout: None,
        }
    }

    pub(crate) fn unreadable(input: &str, cause: &Cause) -> Report {
        let error = Some(Text::new(cause.to_string()).into());
        Report {
            verdict: Verdict::Unreadable,
            error,
            ..Report::new(input, InputKind::Unknown, Vec::new())
        }
    }

    pub(crate) fn fails_for(&self, finding: &Finding) -> bool {
        finding.severity >= if self.strict { Severity::Warning } else { Severity::Error }
    }

    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
