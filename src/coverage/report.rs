//! The result of a survey: a table of package by environment, and findings about its gaps.

use serde::Serialize;

use super::checker::Place;
use super::project::Kind;
use crate::diagnostic::{Code, Severity};
use crate::report::{Remedy, SystemPackages, Verdict};
use crate::text::{Text, grouped};

#[derive(Serialize)]
pub struct Report {
    pub input: Text,
    pub kind: Kind,
    pub verdict: Verdict,
    /// What was chosen where the command line left it open.
    pub assumptions: Vec<Text>,
    pub environments: Vec<Column>,
    /// Those with the worst gaps first. Packages that no environment needs come last.
    pub packages: Vec<Row>,
    pub findings: Vec<Finding>,
    /// How many of the chosen wheels were at hand, and checked against a target.
    pub wheels_checked: usize,
    /// How many of them have a stated hash that was not compared with their bytes.
    pub hashes_unchecked: usize,
    pub notes: Vec<Text>,
    /// Whether warnings fail it.
    pub strict: bool,
    /// Some chosen wheel went unchecked only for want of `--online`.
    #[serde(skip)]
    pub could_fetch: bool,
    /// With `--online`: what works in place of the packages that fail.
    pub remedies: Vec<PlacedRemedy>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub system_packages: Vec<SystemPackages>,
}

#[derive(Serialize)]
pub struct PlacedRemedy {
    pub environments: Vec<Column>,
    #[serde(flatten)]
    pub remedy: Remedy,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Column {
    pub target: Text,
    pub python: Text,
}

#[derive(Serialize)]
pub struct Row {
    pub name: Text,
    pub version: Option<Text>,
    /// One for each environment, in the same order.
    pub coverage: Vec<Cell>,
    /// Its position in the project.
    #[serde(skip)]
    pub package: usize,
}

#[derive(Serialize)]
pub struct Cell {
    #[serde(flatten)]
    pub column: Column,
    pub status: Status,
    /// The wheel or source archive that an installer takes.
    pub file: Option<Text>,
    /// Why no wheel fits, or why the one that does cannot be read.
    pub reason: Option<Text>,
    /// Through whom the package is needed, outermost first.
    pub chain: Vec<Text>,
    /// Whether the wheel's native code was checked against the target.
    pub checked: bool,
    #[serde(skip)]
    pub place: Option<Place>,
}

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Nothing,
    /// A wheel fits, but it cannot be read or its check found an error.
    Broken,
    Source,
    Unknown,
    Wheel,
    Local,
    NotNeeded,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Finding {
    Gap(Gap),
    /// What the audit found in a chosen wheel, or else in the input as a whole.
    InWheel {
        wheel: Text,
        environments: Vec<Column>,
        #[serde(flatten)]
        finding: Box<crate::report::Finding>,
    },
}

#[derive(Serialize)]
pub struct Gap {
    pub code: Code,
    pub severity: Severity,
    #[serde(rename = "distribution")]
    pub package: Option<Text>,
    pub message: Text,
    pub environments: Vec<Column>,
    /// Each reason, with where it holds.
    pub notes: Vec<Text>,
    pub chain: Vec<Text>,
    pub help: Text,
}

impl Finding {
    pub fn severity(&self) -> Severity {
        match self {
            Finding::Gap(gap) => gap.severity,
            Finding::InWheel { finding, .. } => finding.severity,
        }
    }
}

impl Row {
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version.as_deref().unwrap_or_default()).trim().to_owned()
    }

    pub fn worst(&self) -> Status {
        self.coverage.iter().map(|cell| cell.status).min().unwrap_or(Status::NotNeeded)
    }
}

/// Names some environments: `win_amd64; Python 3.12 on centos:7/aarch64`. A target stands alone
/// if all of its Pythons are meant.
pub fn describe(some: &[Column], all: &[Column]) -> String {
    let mut named: Vec<(String, &str)> = Vec::new();
    for columns in all.chunk_by(|a, b| a.target == b.target) {
        let meant = columns.iter().filter(|column| some.contains(column));
        let pythons: Vec<&str> = meant.map(|column| &*column.python).collect();
        let suffix = match pythons.len() {
            0 => continue,
            count if count == columns.len() => String::new(),
            _ => format!("Python {}", pythons.join(", ")),
        };
        named.push((suffix, &columns[0].target));
    }
    let target_count = all.chunk_by(|a, b| a.target == b.target).count();
    let phrases = grouped(named).into_iter().map(|(pythons, targets)| {
        let is_every = targets.len() == target_count && target_count > 1;
        let targets = if is_every { "every target".to_owned() } else { targets.join(", ") };
        if pythons.is_empty() { targets } else { format!("{pythons} on {targets}") }
    });
    phrases.collect::<Vec<_>>().join("; ")
}

impl Report {
    /// The least severity that fails it.
    pub fn least_failing(&self) -> Severity {
        if self.strict { Severity::Warning } else { Severity::Error }
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity() == severity).count()
    }

    /// A sentence for each chosen wheel that cannot be read.
    pub fn unreadable_wheels(&self) -> impl Iterator<Item = &Text> {
        self.findings.iter().filter_map(|finding| match finding {
            Finding::Gap(gap) if gap.code == Code::UnreadableWheel => Some(&gap.message),
            _ => None,
        })
    }
}
