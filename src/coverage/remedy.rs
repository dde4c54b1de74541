//! Looks for what works in place of a failing package: another wheel of its release, or else the
//! nearest release. Whatever is named has been audited together with all the other packages.

use std::collections::BTreeSet;

use itertools::Itertools;
use pep508_rs::pep440_rs::Version;

use super::checker::{Audit, Checker, Chosen, Need, Place};
use super::project::Kind;
use crate::diagnostic::{Code, Severity};
use crate::error::Cause;
use crate::index::{Client, HOW_TO_NAME, Link, Listing, Sources};
use crate::platform::{Os, Tags, normalize_name, parse_version};
use crate::report::kept::Kept;
use crate::report::{Finding, Fix, Remedy};
use crate::select::{Candidate, published_wheels};
use crate::system::ecosystem::system_packages;
use crate::text::{self, Text, shell_word};

/// Where more packages fail, they were most likely chosen for another system.
pub const MOST_SEARCHES: usize = 20;
/// Of the releases that have a wheel for the target.
const MOST_RELEASES: usize = 8;
/// Of the other packages that change along with one. More would take a resolver.
const MOST_FURTHER_PINS: usize = 3;
const NUMPY: &str = "numpy";

pub struct Search<'a> {
    pub client: &'a Client,
    pub sources: Sources,
    pub name: &'a str,
    pub version: &'a str,
    /// The wheel that fails, if there is one.
    pub failing: Option<&'a Tags>,
    /// What the report calls the system.
    pub target: &'a str,
    pub checker: &'a Checker<'a>,
    /// The packages that are not installed yet, and their audit as they are.
    pub chosen: &'a [Chosen],
    pub before: &'a Audit,
    /// What makes a wheel fail.
    pub least: Severity,
    /// What holds the package. `None` for an installed environment.
    pub kind: Option<Kind>,
}

/// What a search says, and what to install.
type Found = (String, Option<Fix>);
type Release<'l> = (&'l Version, Vec<Candidate<&'l Link>>);

/// Whether the fix is to install a library on the system, which no other release would spare.
pub fn is_for_system_package(finding: &Finding) -> bool {
    matches!(finding.code, Code::MissingLibrary | Code::Unverified)
        && !finding.libraries.is_empty()
        && finding.libraries.iter().all(|name| system_packages::is_known(name))
}

impl Search<'_> {
    pub fn limit_reached() -> String {
        format!("other releases were looked for only for the first {MOST_SEARCHES} packages")
    }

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
    fn find(&self, tried: &mut Vec<Text>) -> Result<Found, Cause> {
        let (name, installer) = (self.name, self.checker.installer);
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
        let mut others = self.releases(&listing, self.before, version.any_prerelease());
        others.retain(|(other, _)| **other != version);
        // Later and earlier ones in turn, the later first.
        let later = others.split_off(others.partition_point(|(other, _)| **other < version));
        let others = Vec::from_iter(later.into_iter().interleave(others.into_iter().rev()));
        let nearest = &others[..others.len().min(MOST_RELEASES)];
        let own = installer.ranked(&own).into_iter().map(|wheel| (&version, wheel, &[][..]));
        let near = nearest
            .iter()
            .filter_map(|(other, all)| Some((*other, installer.best(all)?, &all[..])));
        // A fix that changes other packages too is named only for want of a simpler one.
        let mut wider = None;
        for (release, wheel, all) in own.chain(near) {
            let is_own = *release == version;
            let is_failing =
                is_own && self.failing.is_some_and(|it| it.same_promise(&wheel.name.tags));
            // Only an installed package may have been damaged since, and only NumPy be to blame.
            let mut known = self.before.findings.iter();
            if is_failing && self.kind.is_some() && !known.any(|Kept(it)| it.code == Code::NumpyAbi)
            {
                continue;
            }
            let Some(pins) = self.attempt(wheel, wider.is_none())? else {
                if !is_failing {
                    tried.push(Text::new(&wheel.file));
                }
                continue;
            };
            if is_failing && pins.is_empty() {
                let file = &wheel.file;
                return nothing(format!(
                    "{file} passes when installed afresh, so the cause lies in this environment"
                ));
            }
            // An environment may be made on a newer system, which takes another wheel.
            let on_newer = installer.on_newest_system().best(all).map(|it| &it.file);
            let is_taken =
                is_failing || (!is_own && (self.kind.is_some() || on_newer == Some(&wheel.file)));
            let what = match is_own {
                true if is_failing => format!("{name} {version}"),
                true => format!("another wheel of {name} {version}"),
                false => format!("{name}=={release} is the nearest release that"),
            };
            let found = self.found(&what, wheel, is_taken.then_some(release), &pins);
            if pins.is_empty() {
                return Ok(found);
            }
            wider = Some(found);
        }
        Ok(wider.unwrap_or_else(|| (self.why_none(nearest, others.len() - nearest.len()), None)))
    }

    fn why_none(&self, tried: &[Release<'_>], left: usize) -> String {
        let (Search { name, target, .. }, python) = (self, self.checker.installer.python);
        let limits = self.before.needs.iter().filter(|need| need.line.name == *name);
        let limits =
            limits.filter_map(|need| Some((&need.by, &need.line.requirement()?.constraint.text)));
        let limits = limits
            .filter(|(_, range)| !range.is_empty())
            .map(|(by, range)| format!("{by} requires {range}"));
        let name = match text::list(&Vec::from_iter(limits), 2) {
            limits if limits.is_empty() => name.to_string(),
            limits => format!("{name} ({limits})"),
        };
        let listed = Vec::from_iter(
            tried.iter().map(|(version, _)| version).sorted().map(ToString::to_string),
        );
        let listed = text::list(&listed, MOST_RELEASES);
        match left {
            _ if tried.is_empty() => {
                format!("no other release of {name} has a wheel for Python {python} on {target}")
            }
            0 => format!("no other release of {name} passes on {target}: tried {listed}"),
            left => format!(
                "no near release of {name} passes on {target}: the search stopped after {listed}, \
                 with {left} more untried"
            ),
        }
    }

    /// The releases that have a wheel here and that the other packages accept, oldest first.
    fn releases<'l>(
        &self,
        listing: &'l Listing,
        audit: &Audit,
        with_prereleases: bool,
    ) -> Vec<Release<'l>> {
        let needs = audit.needs.iter().filter(|need| need.line.name == listing.name);
        let needs = Vec::from_iter(needs.filter_map(|need| need.line.requirement()));
        let mut releases = Vec::new();
        for (version, links) in &listing.releases {
            let wheels = published_wheels(links);
            if (with_prereleases || !version.any_prerelease())
                && needs.iter().all(|it| it.constraint.admits(version))
                && self.checker.installer.best(&wheels).is_some()
            {
                releases.push((version, wheels));
            }
        }
        releases
    }

    /// The further pins with which a wheel passes; `None` if it does not.
    fn attempt(
        &self,
        wheel: &Candidate<&Link>,
        may_pin: bool,
    ) -> Result<Option<Vec<String>>, Cause> {
        let mut chosen = self.chosen.to_vec();
        choose(&mut chosen, self.name, wheel);
        // Most candidates fail by themselves, which is quicker to see.
        let own = self.checker.audit(&chosen, Some(self.name))?;
        let mut conflicts =
            BTreeSet::from_iter(self.newly_unmet(&own).map(|it| it.line.name.as_str()));
        let is_numpy_too_new =
            |it: &Finding| it.code == Code::NumpyAbi && it.severity >= self.least;
        let needs_numpy_1 = own.findings.iter().any(|Kept(finding)| is_numpy_too_new(finding));
        if needs_numpy_1 {
            conflicts.insert(NUMPY);
        }
        let mut faults =
            own.findings.iter().filter(|Kept(it)| self.is_fault(it) && !is_numpy_too_new(it));
        let is_hopeless = match conflicts.len() {
            0 => faults.next().is_some(),
            count => !may_pin || count > MOST_FURTHER_PINS || conflicts.contains(self.name),
        };
        if is_hopeless || own.unreadable.contains_key(self.name) {
            return Ok(None);
        }
        let mut pins = Vec::new();
        for other in conflicts {
            let Some(listing) = self.client.find(other, &self.sources)? else { return Ok(None) };
            let mut releases = self.releases(&listing, &own, false);
            releases
                .retain(|(it, _)| !(needs_numpy_1 && other == NUMPY) || **it < Version::new([2]));
            let Some((version, wheels)) = releases.last() else { return Ok(None) };
            self.checker.installer.best(wheels).inspect(|wheel| choose(&mut chosen, other, wheel));
            pins.push(format!("{other}=={version}"));
        }
        let all = self.checker.audit(&chosen, None)?;
        let passes = all.unreadable.keys().all(|name| self.before.unreadable.contains_key(name))
            && all.for_other_python.is_subset(&self.before.for_other_python)
            && self.newly_unmet(&all).next().is_none()
            && !all.findings.iter().any(|Kept(finding)| self.is_fault(finding));
        Ok(passes.then_some(pins))
    }

    fn newly_unmet<'n>(&self, audit: &'n Audit) -> impl Iterator<Item = &'n Need> {
        let unmet = |need: &&Need| need.is_met == Some(false);
        let known = Vec::from_iter(self.before.needs.iter().filter(unmet));
        let is_known = move |it: &Need| {
            known.iter().any(|old| (&old.by, &old.line.name) == (&it.by, &it.line.name))
        };
        audit.needs.iter().filter(unmet).filter(move |need| !is_known(need))
    }

    /// Whether a finding speaks against a candidate. The other packages may keep their own faults.
    fn is_fault(&self, finding: &Finding) -> bool {
        if finding.distribution.as_deref().map(normalize_name).as_deref() != Some(self.name) {
            let is_known = |Kept(old): &Kept| old.fingerprint == finding.fingerprint;
            return finding.severity >= self.least && !self.before.findings.iter().any(is_known);
        }
        // It needs a library of a package that is not at hand, and may fail in the same way unseen.
        let is_open = (finding.code, finding.severity) == (Code::Unverified, Severity::Warning)
            && !is_for_system_package(finding);
        finding.severity >= self.least || is_open
    }

    /// Pins the release, or without one the wheel itself.
    fn found(
        &self,
        what: &str,
        wheel: &Candidate<&Link>,
        release: Option<&Version>,
        pins: &[String],
    ) -> Found {
        let (name, mut message) = (self.name, format!("{what} passes on {}", self.target));
        if !pins.is_empty() {
            message += &format!(", with {}", text::list(pins, MOST_FURTHER_PINS));
        }
        // pip takes no wheel that is newer than the platform that it is told.
        if let (None, Some(tag), Some(failing)) =
            (release, wheel.name.tags.platforms.first(), self.failing)
            && Os::of_tag(tag).is_some_and(|os| !os.installs(failing))
        {
            let flags = format!("--only-binary :all: --platform {}", tag.text);
            message += &format!(" (`pip install --target` takes it with `{flags}`)");
        }
        let (requirement, pip, uv) = match release {
            Some(version) => (format!("{name}=={version}"), "", ""),
            None => (
                format!("{name} @ {}", wheel.origin.address),
                "--force-reinstall --no-deps ",
                "--reinstall --no-deps ",
            ),
        };
        let words = [&requirement].into_iter().chain(pins).map(|it| shell_word(it)).join(" ");
        let uv = match self.kind {
            Some(Kind::Uv) => format!("uv add {words}"),
            _ => format!("uv pip install {uv}{words}"),
        };
        let fix = Fix {
            wheel: Text::new(&wheel.file),
            pip: Text::new(format!("pip install {pip}{words}")),
            uv: Text::new(uv),
            requirement: Text::new(requirement),
            further: Text::all(pins),
        };
        (message, Some(fix))
    }
}

fn choose(chosen: &mut Vec<Chosen>, name: &str, wheel: &Candidate<&Link>) {
    let place = Some(Place::Published(Box::new(wheel.origin.clone())));
    match chosen.iter_mut().find(|it| it.name == name) {
        Some(known) => known.place = place,
        None => chosen.push(Chosen { name: name.to_owned(), place, extras: Vec::new() }),
    }
}
