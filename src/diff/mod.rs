//! What a release newly demands, or stopped offering.

mod build;
pub mod exports;
pub mod floor;
pub mod offers;
pub mod pair;

use std::collections::BTreeSet;
use std::str::FromStr;

pub use build::Build;
use offers::Offer;
use pair::{Added, Pair};
use pep440_rs::Version;
use serde::Serialize;

use crate::diagnostic::Code;
use crate::text::Text;

#[derive(Serialize)]
pub struct Comparison {
    pub regression: bool,
    /// Every kind that was found and not accepted.
    pub regressions: BTreeSet<Code>,
    /// Platforms and Pythons that had a build, and now have none.
    pub lost: Vec<Offer>,
    pub gained: Vec<Offer>,
    pub pairs: Vec<Pair>,
    /// Old builds that no new one succeeds.
    pub removed: Vec<Text>,
    /// New builds that succeed no old one.
    pub added: Vec<Added>,
    /// Wheels that were left out, as their directory holds a later version.
    pub superseded: Vec<Text>,
}

pub fn compare(mut old: Vec<Build>, mut new: Vec<Build>) -> Comparison {
    let superseded = [&mut old, &mut new].into_iter().flat_map(keep_latest).collect();
    // Two files are compared whatever their names and tags.
    let is_single = old.len() == 1 && new.len() == 1;
    if is_single {
        old[0].project = new[0].project.clone();
    }
    let successors: Vec<Option<usize>> = old
        .iter()
        .map(|old| if is_single { Some(0) } else { offers::successor(old, &new) })
        .collect();
    let (mut pairs, mut removed) = (Vec::new(), Vec::new());
    for (old, successor) in old.iter().zip(&successors) {
        match successor {
            Some(at) => pairs.push(Pair::new(old, &new[*at])),
            None => removed.push(old.label.clone()),
        }
    }
    let unpaired = new.iter().enumerate().filter(|(at, _)| !successors.contains(&Some(*at)));
    let added: Vec<Added> = unpaired.map(|(_, build)| Added::new(&old, build)).collect();
    let (lost, gained) = (offers::unmet(&old, &new, true), offers::unmet(&new, &old, false));
    let mut regressions: BTreeSet<Code> =
        pairs.iter().flat_map(|pair| &pair.regressions).copied().collect();
    let counted = lost.iter().filter(|offer| offer.regression);
    regressions.extend(counted.map(|offer| offers::loss(offer.whole_platform).code()));
    regressions.extend(added.iter().filter(|it| it.regression).map(|_| Code::ErrorsGained));
    let regression = !regressions.is_empty();
    Comparison { regression, regressions, lost, gained, pairs, removed, added, superseded }
}

/// A `dist/` that was never emptied holds earlier releases too. Returns the labels of those.
fn keep_latest(builds: &mut Vec<Build>) -> Vec<Text> {
    let release = |build: &Build| (build.project.clone(), Version::from_str(build.version()).ok());
    let releases: Vec<_> = builds.iter().map(release).collect();
    let is_superseded = |build: &mut Build| {
        let (project, version) = release(build);
        version.is_some() && releases.iter().any(|other| other.0 == project && other.1 > version)
    };
    builds.extract_if(.., is_superseded).map(|build| build.label).collect()
}
