//! Checks wheels against one target, wherever they lie, and keeps the results of published ones.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use itertools::{Either, Itertools};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::check::{self, Item, Purpose, Settings, Siblings};
use crate::diagnostic::{Code, Severity};
use crate::error::{At, Cause, Error, invalid};
use crate::index::{self, Client, Link, Remote};
use crate::input::locked;
use crate::install::wheel::Wheel;
use crate::platform::{Cpython, Platform, RequiresDist};
use crate::report::Finding;
use crate::report::kept::Kept;
use crate::system::target::TargetSpec;
use crate::text::{self, Text};

/// What a further import can bring to light.
const OF_IMPORTS: [Code; 6] = [
    Code::MissingModule,
    Code::MissingName,
    Code::SyntaxError,
    Code::UndeclaredRequirement,
    Code::FileConflict,
    Code::MissingLibrary,
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Disk(PathBuf),
    Published(Box<Link>),
}

impl Place {
    pub fn label(&self) -> String {
        match self {
            Place::Disk(path) => text::from_path(path),
            Place::Published(link) => link.address.to_string(),
        }
    }

    /// A published file is taken to be there.
    pub fn exists(&self) -> bool {
        !matches!(self, Place::Disk(path) if !path.is_file())
    }

    /// Its key in the cache. A file on disk may change unseen, so it has none.
    fn identity(&self) -> Option<String> {
        let Place::Published(link) = self else { return None };
        link.identity()
    }
}

/// What the check of one wheel gave.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Why the wheel cannot be read.
    pub error: Option<Text>,
    pub findings: Vec<Kept>,
    pub has_native_files: bool,
    /// From its metadata.
    pub requirements: Vec<RequiresDist>,
    pub requires_python: Option<String>,
}

impl Outcome {
    pub fn has(&self, least: Severity) -> bool {
        self.findings.iter().any(|Kept(finding)| finding.severity >= least)
    }
}

pub type Outcomes = BTreeMap<Place, Outcome>;

pub struct Checker {
    settings: Settings,
    client: Option<Arc<Client>>,
    /// All that a result depends on besides the wheels. `None` if that can change unseen.
    key: Option<String>,
    alone: Mutex<Outcomes>,
    /// Those with native code, which others may need beside them.
    wheels: Mutex<BTreeMap<Place, Wheel>>,
}

impl Checker {
    /// `accepted` spells out the excludes, ignores and severities of `settings`, so that results
    /// can be cached.
    pub fn new(
        settings: Settings,
        target: &TargetSpec,
        client: Option<Arc<Client>>,
        accepted: Option<&str>,
    ) -> Checker {
        let key = match target {
            TargetSpec::Machine(_) => None,
            _ => accepted.map(|it| format!("{:?}", (target.name(), target.python(), it))),
        };
        let settings =
            Settings { targets: vec![target.clone()], purpose: Purpose::Install, ..settings };
        Checker { settings, client, key, alone: Mutex::default(), wheels: Mutex::default() }
    }

    /// Most wheels load by themselves, so only the rest are laid beside the others.
    /// Only the failure of a server is an error.
    pub fn check_together(&self, places: &[Place]) -> Result<Outcomes, Error> {
        locked(&self.wheels).retain(|place, _| places.contains(place));
        let mut outcomes = self.check_alone(places)?;
        let native = with_native_files(&outcomes);
        let in_doubt = native.iter().filter(|place| outcomes[place].has(Severity::Warning));
        let settled = self.check_among(&Vec::from_iter(in_doubt.cloned()), &native)?;
        outcomes.extend(settled);
        Ok(outcomes)
    }

    /// One wheel, and where it does not load by itself, beside those of others that are native.
    pub fn check_beside(&self, place: &Place, others: &[Place]) -> Result<Outcome, Error> {
        let place = std::slice::from_ref(place);
        let mut outcomes = self.check_alone(place)?;
        if outcomes.values().any(|outcome| outcome.has(Severity::Warning)) {
            let mut native = with_native_files(&self.check_alone(others)?);
            native.extend_from_slice(place);
            outcomes.extend(self.check_among(place, &native)?);
        }
        Ok(outcomes.into_values().next().unwrap_or_default())
    }

    /// The failing imports of all the wheels installed together, with further ones that must work.
    pub fn check_imports(
        &self,
        places: &[Place],
        imports: &[String],
        python: Cpython,
    ) -> Result<Vec<Finding>, Error> {
        let read = self.read_each(&Vec::from_iter(places), |place, wheel| {
            Some((place.clone(), wheel.ok()?))
        })?;
        let (places, companions): (Vec<_>, Vec<_>) = read.into_iter().flatten().unzip();
        // The first wheel's tags choose the targets.
        let is_native =
            |wheel: &Wheel| wheel.tags.platforms.iter().all(|it| it.platform != Platform::Any);
        let first = companions.iter().position(is_native).unwrap_or(0);
        let Some(wheel) = companions.get(first).cloned() else { return Ok(Vec::new()) };
        let (imports, python, purpose) = (imports.to_vec(), Some(python), Purpose::InstallTogether);
        let settings = Settings { companions, imports, python, purpose, ..self.settings.clone() };
        let outcome = outcome(&places[first], &wheel, &settings);
        if let Some(cause) = outcome.error {
            return Err(Error::usage(invalid!("{cause}")));
        }
        let findings = outcome.findings.into_iter().map(|Kept(finding)| finding);
        Ok(findings
            .filter(|it| it.severity == Severity::Error && OF_IMPORTS.contains(&it.code))
            .collect())
    }

    /// Lets go of the wheels, each of which holds a file open.
    pub fn close(&self) {
        locked(&self.wheels).clear();
    }

    fn check_alone(&self, places: &[Place]) -> Result<Outcomes, Error> {
        let new = Vec::from_iter(places.iter().filter(|it| !locked(&self.alone).contains_key(it)));
        let (mut outcomes, missing) = self.recall(new, Some(""));
        outcomes.extend(self.read_each(&missing, |place, wheel| {
            let outcome =
                wheel.as_ref().map_or_else(unreadable, |it| outcome(place, it, &self.settings));
            self.keep(place, Some(""), &outcome);
            if outcome.has_native_files
                && let Ok(wheel) = wheel
            {
                locked(&self.wheels).insert(place.clone(), wheel);
            }
            (place.clone(), outcome)
        })?);
        let mut alone = locked(&self.alone);
        alone.extend(outcomes);
        Ok(places.iter().filter_map(|it| Some((it.clone(), alone.get(it)?.clone()))).collect())
    }

    /// Checks each of `places` with the wheels of `beside` as companions, which include them.
    fn check_among(&self, places: &[Place], beside: &[Place]) -> Result<Outcomes, Error> {
        if beside.len() < 2 {
            return Ok(Outcomes::new());
        }
        let identities: Option<String> = beside.iter().map(Place::identity).collect();
        let (mut outcomes, missing) = self.recall(places.iter().collect(), identities.as_deref());
        if missing.is_empty() {
            return Ok(outcomes);
        }
        let closed =
            Vec::from_iter(beside.iter().filter(|it| !locked(&self.wheels).contains_key(it)));
        let read = self.read_each(&closed, |place, wheel| Some((place.clone(), wheel.ok()?)))?;
        locked(&self.wheels).extend(read.into_iter().flatten());
        let wheel = |place: &Place| locked(&self.wheels).get(place).cloned();
        let companions = beside.iter().filter_map(wheel).collect();
        let settings = Settings { companions, ..self.settings.clone() };
        outcomes.par_extend(missing.into_par_iter().filter_map(|place| {
            let outcome = outcome(place, &wheel(place)?, &settings);
            self.keep(place, identities.as_deref(), &outcome);
            Some((place.clone(), outcome))
        }));
        Ok(outcomes)
    }

    fn read_each<T: Send>(
        &self,
        places: &[&Place],
        work: impl Fn(&Place, Result<Wheel, Cause>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let (mut local, mut remotes) = (Vec::new(), Vec::new());
        for &place in places {
            match (place, &self.client) {
                (Place::Disk(path), _) => local.push((place, path)),
                (Place::Published(link), Some(client)) => {
                    remotes.push((place, Remote::at_its_address(client, link)));
                }
                (Place::Published(_), None) => {}
            }
        }
        let mut results = index::fetch_ahead(
            &remotes,
            |(_, remote)| remote.prepare(false).at(&remote.label),
            |(place, remote)| Ok(work(place, Wheel::fetch(remote, false).at(&remote.label)?)),
        )?;
        results.par_extend(
            local.par_iter().map(|(place, path)| work(place, Wheel::open(path, false))),
        );
        Ok(results)
    }

    fn cache_key(&self, place: &Place, beside: Option<&str>) -> Option<String> {
        Some(format!("{} of {} beside {}", self.key.as_ref()?, place.identity()?, beside?))
    }

    /// The results that the cache has, and the places that it has none for.
    fn recall<'p>(
        &self,
        places: Vec<&'p Place>,
        beside: Option<&str>,
    ) -> (Outcomes, Vec<&'p Place>) {
        let cached = |place| self.client.as_ref()?.cache.result(&self.cache_key(place, beside)?);
        places.into_iter().partition_map(|place| match cached(place) {
            Some(outcome) => Either::Left((place.clone(), outcome)),
            None => Either::Right(place),
        })
    }

    fn keep(&self, place: &Place, beside: Option<&str>, outcome: &Outcome) {
        // A wheel may be unreadable for want of memory or of room on the disk.
        if let (Some(client), Some(key), None) =
            (&self.client, self.cache_key(place, beside), &outcome.error)
        {
            client.cache.keep_result(&key, outcome);
        }
    }
}

fn with_native_files(outcomes: &Outcomes) -> Vec<Place> {
    outcomes.iter().filter(|(_, it)| it.has_native_files).map(|(place, _)| place.clone()).collect()
}

fn outcome(place: &Place, wheel: &Wheel, settings: &Settings) -> Outcome {
    let item = Item::of_wheel(place.label(), wheel.clone().into());
    let report = check::run(item, settings, &Siblings::default()).report;
    Outcome {
        error: report.error.map(Text::new),
        has_native_files: report.native_files > 0,
        findings: report.findings.into_iter().map(Kept).collect(),
        requirements: wheel.metadata.requirements.clone(),
        requires_python: wheel.metadata.requires_python.clone(),
    }
}

fn unreadable(cause: &Cause) -> Outcome {
    Outcome { error: Some(Text::new(cause.to_string())), ..Outcome::default() }
}
