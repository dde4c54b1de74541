//! What `show` tells of one input, beyond its report.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::{Finding, Report};
use crate::text::Text;

#[derive(Serialize)]
pub struct Overview {
    #[serde(flatten)]
    pub report: Report,
    #[serde(flatten)]
    pub layout: Layout,
}

impl From<Report> for Overview {
    fn from(mut report: Report) -> Overview {
        let layout = report.layout.take().and_then(Arc::into_inner).unwrap_or_default();
        Overview { report, layout }
    }
}

/// An input's tags, its libraries, and its fate on each distribution.
#[derive(Debug, Default, Serialize)]
pub struct Layout {
    pub tags: Vec<Text>,
    /// Its targets are of systems that have no policies to choose a best tag from.
    #[serde(skip)]
    pub has_no_policies: bool,
    /// Each policy older than the best tag, newest first.
    pub held_back: Vec<HeldBack>,
    pub roots: Vec<RootTree>,
    /// The Python modules whose import opens libraries, each with those.
    #[serde(skip)]
    pub openers: Vec<RootTree>,
    pub distributions: Vec<DistributionRow>,
}

impl Layout {
    pub fn distributions_by_cause(&self) -> impl Iterator<Item = Vec<&DistributionRow>> {
        let groups = self.distributions.iter().into_group_map_by(|row| (row.outcome, &row.cause));
        BTreeMap::from_iter(groups).into_values()
    }
}

#[derive(Debug, Serialize)]
pub struct HeldBack {
    pub tag: String,
    pub findings: Vec<Finding>,
    /// Those that do not already hold it back from the next newer policy.
    #[serde(skip)]
    pub further: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct RootTree {
    pub file: Text,
    /// The package that ships it.
    #[serde(skip)]
    pub package: Text,
    pub kind: &'static str,
    pub target: Text,
    /// The loader model's own verdict, with nothing assumed to be loaded beforehand.
    pub loads: bool,
    /// Depth first. A library's own needs follow the place where it is first loaded.
    pub libraries: Vec<Branch>,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Branch {
    pub name: Text,
    /// 1 for what the root itself needs.
    pub depth: usize,
    pub found: Found,
    /// The file at `path` has that name, but the loader cannot use it.
    pub refused: bool,
    pub path: Option<Text>,
    #[serde(rename = "distribution")]
    pub package: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Found {
    Bundled,
    /// In the wheel, but on no search path.
    Unreachable,
    System,
    OtherPackage,
    Missing,
}

#[derive(Debug, Serialize)]
pub struct DistributionRow {
    pub name: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub libc: String,
    pub outcome: Outcome,
    /// The first error there, or else what could not be checked.
    pub reason: Option<Text>,
    /// The fingerprint of that finding, by which rows are grouped.
    #[serde(skip)]
    pub cause: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Loads,
    Fails,
    DoesNotInstall,
}
