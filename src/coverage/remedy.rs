//! Looks for what works in place of a failing package: another wheel of its release, or else the
//! nearest release. Whatever is named has been checked.

use std::cmp::Reverse;

use pep508_rs::pep440_rs::Version;

use super::checker::{Checker, Outcome, Place};
use super::choice::{best_wheel, ranked_wheels};
use super::environment::Environment;
use super::project::{Kind, Package, Wheel};
use crate::diagnostic::{Code, Severity};
use crate::error::{Cause, invalid};
use crate::index::{Client, HOW_TO_NAME, Link, Listing, Sources};
use crate::platform::{Constraint, Tags, is_tame};
use crate::report::kept::Kept;
use crate::report::{Finding, Fix, Remedy};
use crate::system::ecosystem::system_packages;
use crate::text::{self, Text, shell_word};

/// Of the releases that have a wheel for the target.
const MOST_RELEASES: usize = 8;

pub struct Search<'a> {
    pub client: &'a Client,
    pub sources: Sources,
    pub name: &'a str,
    pub version: &'a str,
    /// The wheel that fails, if there is one.
    pub failing: Option<&'a Tags>,
    pub environment: &'a Environment,
    pub checker: &'a Checker,
    /// The wheels of the other packages.
    pub others: &'a [Place],
    /// What makes a wheel fail.
    pub least: Severity,
    /// What holds the package. `None` for an installed environment.
    pub kind: Option<Kind>,
}

/// Whether the fix is to install a library on the system, which no other release would spare.
pub fn is_for_system_package(finding: &Finding) -> bool {
    matches!(finding.code, Code::MissingLibrary | Code::Unverified)
        && !finding.libraries.is_empty()
        && finding.libraries.iter().all(|name| system_packages::is_known(name))
}

impl Search<'_> {
    pub fn run(&self) -> Remedy {
        let mut tried = Vec::new();
        let (message, fix) = self.find(&mut tried).unwrap_or_else(|cause| {
            let message = format!("the search for another {} stopped: {cause}", self.name);
            self.client.note_failure(message.clone());
            (message, None)
        });
        Remedy { package: Text::new(self.name), message: Text::new(message), fix, tried }
    }

    /// An error is an index's.
    fn find(&self, tried: &mut Vec<Text>) -> Result<(String, Option<Fix>), Cause> {
        let (name, target) = (self.name, &self.environment.system.name);
        let nothing = |why: String| Ok((why, None));
        if self.sources.is_empty() {
            return nothing(format!(
                "no index is named to look for another {name} in; {HOW_TO_NAME}"
            ));
        }
        let version = is_tame(self.version).then(|| self.version.parse::<Version>().ok()).flatten();
        let (Some(listing), Some(version)) = (self.client.find(name, &self.sources)?, version)
        else {
            return nothing(format!("the index has no releases of {name} to try"));
        };
        let own = release(listing.releases.get(&version).map_or(&[], Vec::as_slice));
        for wheel in ranked_wheels(&own, self.environment) {
            let is_failing = self.failing.is_some_and(|tags| tags.same_promise(&wheel.name.tags));
            // A fault of an installed package need not be its wheel's.
            if is_failing && self.kind.is_none() && self.passes(wheel)? {
                return nothing(format!(
                    "{} passes by itself, so the cause lies in this environment",
                    wheel.file
                ));
            }
            if is_failing {
                continue;
            }
            if self.passes(wheel)? {
                let message = format!("another wheel of {name} {version} passes on {target}");
                return Ok((message, Some(self.fix(wheel, None)?)));
            }
            tried.push(Text::new(&wheel.file));
        }
        let candidates = self.nearest(&listing, &version);
        let mut versions = Vec::new();
        for (other, package) in candidates.iter().take(MOST_RELEASES) {
            let Some(wheel) = best_wheel(package, self.environment) else { continue };
            if self.passes(wheel)? {
                // An environment may be made on a newer system, which takes another wheel.
                let on_newer = best_wheel(package, &self.environment.on_newest_system());
                let is_taken =
                    self.kind.is_some() || on_newer.is_some_and(|it| it.file == wheel.file);
                let message =
                    format!("{name}=={other} is the nearest release that passes on {target}");
                return Ok((message, Some(self.fix(wheel, is_taken.then_some(other))?)));
            }
            tried.push(Text::new(&wheel.file));
            versions.push(*other);
        }
        versions.sort_unstable();
        let listed = Vec::from_iter(versions.iter().map(ToString::to_string));
        let (listed, python) = (text::list(&listed, MOST_RELEASES), self.environment.python);
        nothing(match candidates.len() - versions.len() {
            _ if versions.is_empty() => {
                format!("no other release of {name} has a wheel for Python {python} on {target}")
            }
            0 => format!("no other release of {name} passes on {target}: tried {listed}"),
            left => format!(
                "no near release of {name} passes on {target}: the search stopped after {listed}, \
                 with {left} more untried"
            ),
        })
    }

    /// The other releases that have a wheel here: later and earlier ones in turn, the later first.
    fn nearest<'l>(&self, listing: &'l Listing, own: &Version) -> Vec<(&'l Version, Package)> {
        let mut releases = Vec::new();
        for (version, links) in &listing.releases {
            let package = release(links);
            let is_offered = version != own && (own.any_prerelease() || !version.any_prerelease());
            if is_offered && best_wheel(&package, self.environment).is_some() {
                releases.push((version, package));
            }
        }
        let earlier = releases.partition_point(|(version, _)| *version < own);
        let mut numbered = Vec::from_iter(releases.into_iter().enumerate());
        numbered.sort_by_key(|&(place, _)| {
            let distance = if place < earlier { earlier - 1 - place } else { place - earlier };
            (distance, Reverse(place))
        });
        numbered.into_iter().map(|(_, release)| release).collect()
    }

    fn passes(&self, wheel: &Wheel) -> Result<bool, Cause> {
        let place = Place::Published(Box::new(link_of(wheel)?.clone()));
        let outcome = self.checker.check_beside(&place, self.others)?;
        let required = outcome.requires_python.as_deref().map(Constraint::parse_python);
        let required = required.and_then(Result::ok).unwrap_or_default();
        Ok(required.admits(&self.environment.full_version)
            && outcome.error.is_none()
            && !outcome.has(self.least)
            && !leaves_open(&outcome))
    }

    /// Pins the release, or without one the wheel itself.
    fn fix(&self, wheel: &Wheel, release: Option<&Version>) -> Result<Fix, Cause> {
        let (name, address) = (self.name, &link_of(wheel)?.address);
        let (requirement, pip, uv) = match release {
            Some(version) => (format!("{name}=={version}"), "", ""),
            None => (
                format!("{name} @ {address}"),
                "--force-reinstall --no-deps ",
                "--reinstall --no-deps ",
            ),
        };
        let word = shell_word(&requirement);
        let uv = match self.kind {
            Some(Kind::Uv) => format!("uv add {word}"),
            _ => format!("uv pip install {uv}{word}"),
        };
        Ok(Fix {
            wheel: Text::new(&wheel.file),
            pip: Text::new(format!("pip install {pip}{word}")),
            uv: Text::new(uv),
            requirement: Text::new(requirement),
        })
    }
}

/// Whether it needs a library of another package, so that the fault may only be out of sight.
fn leaves_open(outcome: &Outcome) -> bool {
    outcome.findings.iter().any(|Kept(finding)| {
        (finding.code, finding.severity) == (Code::Unverified, Severity::Warning)
            && !is_for_system_package(finding)
    })
}

/// Its files that were not yanked.
pub fn release(links: &[Link]) -> Package {
    let mut package = Package::default();
    package.add_links(links.iter().filter(|link| !link.is_yanked).cloned());
    package
}

pub fn link_of(wheel: &Wheel) -> Result<&Link, Cause> {
    wheel.link.as_ref().ok_or_else(|| invalid!("the index does not list {}", wheel.file))
}
