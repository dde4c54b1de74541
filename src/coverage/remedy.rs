//! Looks for what works in place of a failing package: another wheel of its release, or else the
//! nearest release. Whatever is named has been checked.

use itertools::Itertools;
use pep508_rs::pep440_rs::Version;

use super::checker::{Checker, Outcome, Place};
use super::project::Kind;
use crate::diagnostic::{Code, Severity};
use crate::error::Cause;
use crate::index::{Client, HOW_TO_NAME, Link, Listing, Sources};
use crate::platform::{Constraint, Tags, parse_version};
use crate::report::kept::Kept;
use crate::report::{Finding, Fix, Remedy};
use crate::select::{Candidate, Installer, published_wheels};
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
    /// What the report calls the system.
    pub target: &'a str,
    pub installer: &'a Installer,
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

    /// Only the failure of an index is an error.
    fn find(&self, tried: &mut Vec<Text>) -> Result<(String, Option<Fix>), Cause> {
        let Search { name, target, installer, .. } = *self;
        let nothing = |why: String| Ok((why, None));
        if self.sources.is_empty() {
            return nothing(format!(
                "no index is named to look for another {name} in; {HOW_TO_NAME}"
            ));
        }
        let version = parse_version(self.version);
        let (Some(listing), Some(version)) = (self.client.find(name, &self.sources)?, version)
        else {
            return nothing(format!("the index has no releases of {name} to try"));
        };
        let own = published_wheels(listing.releases.get(&version).map_or(&[], Vec::as_slice));
        for wheel in installer.ranked(&own) {
            let is_failing = self.failing.is_some_and(|tags| tags.same_promise(&wheel.name.tags));
            // An installed package may fail though the wheel that it came from is sound.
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
                return Ok((message, Some(self.fix(wheel, None))));
            }
            tried.push(Text::new(&wheel.file));
        }
        let candidates = self.nearest(&listing, &version);
        let mut versions = Vec::new();
        for (other, wheels) in candidates.iter().take(MOST_RELEASES) {
            let Some(wheel) = installer.best(wheels) else { continue };
            if self.passes(wheel)? {
                // An environment may be made on a newer system, which takes another wheel.
                let on_newer = installer.on_newest_system().best(wheels);
                let is_taken =
                    self.kind.is_some() || on_newer.is_some_and(|it| it.file == wheel.file);
                let message =
                    format!("{name}=={other} is the nearest release that passes on {target}");
                return Ok((message, Some(self.fix(wheel, is_taken.then_some(other)))));
            }
            tried.push(Text::new(&wheel.file));
            versions.push(*other);
        }
        let listed = Vec::from_iter(versions.iter().sorted().map(ToString::to_string));
        let listed = text::list(&listed, MOST_RELEASES);
        let python = installer.python;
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
    fn nearest<'l>(
        &self,
        listing: &'l Listing,
        own: &Version,
    ) -> Vec<(&'l Version, Vec<Candidate<&'l Link>>)> {
        let mut releases = Vec::new();
        for (version, links) in &listing.releases {
            let wheels = published_wheels(links);
            let is_offered = version != own && (own.any_prerelease() || !version.any_prerelease());
            if is_offered && self.installer.best(&wheels).is_some() {
                releases.push((version, wheels));
            }
        }
        let later = releases.split_off(releases.partition_point(|(version, _)| *version < own));
        later.into_iter().interleave(releases.into_iter().rev()).collect()
    }

    fn passes(&self, wheel: &Candidate<&Link>) -> Result<bool, Cause> {
        let place = Place::Published(Box::new(wheel.origin.clone()));
        let outcome = self.checker.check_beside(&place, self.others)?;
        let required = Constraint::of_requires_python(outcome.requires_python.as_deref());
        Ok(self.installer.meets(&required)
            && outcome.error.is_none()
            && !outcome.has(self.least)
            && !leaves_open(&outcome))
    }

    /// Pins the release, or without one the wheel itself.
    fn fix(&self, wheel: &Candidate<&Link>, release: Option<&Version>) -> Fix {
        let name = self.name;
        let (requirement, pip, uv) = match release {
            Some(version) => (format!("{name}=={version}"), "", ""),
            None => (
                format!("{name} @ {}", wheel.origin.address),
                "--force-reinstall --no-deps ",
                "--reinstall --no-deps ",
            ),
        };
        let word = shell_word(&requirement);
        let uv = match self.kind {
            Some(Kind::Uv) => format!("uv add {word}"),
            _ => format!("uv pip install {uv}{word}"),
        };
        Fix {
            wheel: Text::new(&wheel.file),
            pip: Text::new(format!("pip install {pip}{word}")),
            uv: Text::new(uv),
            requirement: Text::new(requirement),
        }
    }
}

/// Whether it needs a library of another package, so that it may fail in the same way unseen.
fn leaves_open(outcome: &Outcome) -> bool {
    outcome.findings.iter().any(|Kept(finding)| {
        (finding.code, finding.severity) == (Code::Unverified, Severity::Warning)
            && !is_for_system_package(finding)
    })
}
