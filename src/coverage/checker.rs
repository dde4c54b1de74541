//! Audits the environment that a set of wheels would make, and keeps the results for published ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::check::{self, Item, Settings, Siblings};
use crate::error::{At, Cause, Error, invalid};
use crate::index::{self, Link, Remote};
use crate::input::{Archive, locked};
use crate::install::Metadata;
use crate::install::environment::{Environment, Origin};
use crate::install::wheel::{Reading, Wheel};
use crate::platform::{Constraint, Part, RequiresDist, Selection, normalize_name, parse_version};
use crate::report::SystemPackages;
use crate::report::kept::Kept;
use crate::select::Installer;
use crate::system::target::TargetSpec;
use crate::text::{self, Text};

const MOST_OPEN: usize = 128;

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

/// A package that will be installed.
#[derive(Clone)]
pub struct Chosen {
    pub name: String,
    /// `None` if no wheel of it is at hand.
    pub place: Option<Place>,
    /// Those that the input asks for, where it leaves their packages to the installer.
    pub extras: Vec<Part>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    pub findings: Vec<Kept>,
    pub system_packages: Vec<SystemPackages>,
    /// How many native files were too large to be read to the end.
    pub partly_read: usize,
    /// By package: why its wheel cannot be read.
    pub unreadable: BTreeMap<String, Text>,
    /// The requirements that apply, of all packages.
    pub needs: Vec<Need>,
    /// The packages whose `Requires-Python` leaves the Python out.
    pub for_other_python: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Need {
    pub by: String,
    pub line: RequiresDist,
    /// `None` if what it names is not at hand.
    pub is_met: Option<bool>,
}

/// The wheels that have been read, or why they cannot be. Environments share many of them.
pub type Wheels = Mutex<BTreeMap<Place, Result<Arc<Wheel>, Text>>>;

pub struct Checker<'a> {
    /// With one target.
    pub settings: Settings,
    /// Spells out what `settings` accepts. Without it, no result is kept.
    pub accepted: Option<&'a str>,
    pub installer: &'a Installer,
    /// What the wheels are installed into.
    pub base: &'a Environment,
    pub origin: Origin,
    pub wheels: &'a Wheels,
}

impl Checker<'_> {
    /// Judges all packages, or `only` one. A wheel that cannot be read is no error.
    pub fn audit(&self, chosen: &[Chosen], only: Option<&str>) -> Result<Audit, Error> {
        let cache = self.settings.client.as_ref().map(|client| &client.cache);
        let cache = cache.zip(self.cache_key(chosen, only));
        if let Some(audit) = cache.as_ref().and_then(|(cache, key)| cache.result(key)) {
            return Ok(audit);
        }
        let audit = self.audit_anew(chosen, only)?;
        // A wheel may be unreadable for want of memory or of room on the disk.
        if let Some((cache, key)) = cache
            && audit.unreadable.is_empty()
        {
            cache.keep_result(&key, &audit);
        }
        Ok(audit)
    }

    /// `None` if something that the result depends on can change unseen.
    fn cache_key(&self, chosen: &[Chosen], only: Option<&str>) -> Option<String> {
        let target =
            self.settings.targets.first().filter(|it| !matches!(it, TargetSpec::Machine(_)))?;
        let Settings { python, imports, .. } = &self.settings;
        if imports.iter().any(|import| Path::new(import).is_file()) {
            return None;
        }
        let mut key = format!("{:?}", (target.name(), python, imports, self.accepted?, only));
        for Chosen { name, place, extras } in chosen {
            let identity = place.as_ref().map_or(Some(String::new()), Place::identity)?;
            key += &format!("{:?}", (name, identity, extras));
        }
        Some(key)
    }

    fn audit_anew(&self, chosen: &[Chosen], only: Option<&str>) -> Result<Audit, Error> {
        self.read(chosen)?;
        let (mut audit, mut wheels, mut unseen) = (Audit::default(), Vec::new(), BTreeSet::new());
        for Chosen { name, place, .. } in chosen {
            match place.as_ref().and_then(|place| locked(self.wheels).get(place).cloned()) {
                Some(Ok(wheel)) => wheels.push(wheel),
                other => {
                    audit
                        .unreadable
                        .extend(other.and_then(Result::err).map(|it| (name.clone(), it)));
                    unseen.insert(name.clone());
                }
            }
        }
        let mut environment = self.base.with_wheels(wheels);
        let all = environment.packages.iter().map(|installed| &installed.package.metadata);
        let packages = BTreeMap::from_iter(all.map(|it| (normalize_name(&it.name), it)));
        for (name, metadata) in &packages {
            if !self
                .installer
                .meets(&Constraint::of_requires_python(metadata.requires_python.as_deref()))
            {
                audit.for_other_python.insert(name.clone());
            }
        }
        audit.needs = self.needs(&packages, chosen);
        if only.is_some_and(|name| !packages.contains_key(name)) {
            let cause = Text::new("it holds another project than its name says");
            audit.unreadable.entry(only.unwrap_or_default().to_owned()).or_insert(cause);
            return Ok(audit);
        }
        let absent = audit.needs.iter().filter(|need| need.is_met.is_none());
        environment.unseen =
            unseen.into_iter().chain(absent.map(|it| it.line.name.clone())).collect();

        let packages = Vec::from_iter(only.map(str::to_owned));
        let settings = Settings { packages, ..self.settings.clone() };
        let item = Item::of_environment("the chosen wheels".to_owned(), environment, self.origin);
        let report = check::run(item, &settings, &Siblings::default()).report;
        if let Some(cause) = report.error {
            return Err(Error::usage(invalid!("{cause}")));
        }
        let findings = report.findings.into_iter().map(Kept).collect();
        Ok(Audit {
            findings,
            system_packages: report.system_packages,
            partly_read: report.partly_read,
            ..audit
        })
    }

    fn needs(&self, packages: &BTreeMap<String, &Metadata>, chosen: &[Chosen]) -> Vec<Need> {
        let asked =
            chosen.iter().flat_map(|it| it.extras.iter().map(move |extra| (&it.name, Some(extra))));
        let mut ahead = Vec::from_iter(packages.keys().map(|name| (name, None)).chain(asked));
        let (mut needs, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some((by, extra)) = ahead.pop() {
            let Some(metadata) = packages.get(by).filter(|_| seen.insert((by, extra))) else {
                continue;
            };
            let extras = Selection::Only(Vec::from_iter(extra.cloned()));
            for line in
                metadata.requirements.iter().filter(|it| it.names_an_extra() == extra.is_some())
            {
                let Some(wanted) = line.requirement() else { continue };
                if !wanted.marker.may_hold(self.installer, &extras) {
                    continue;
                }
                ahead.extend(wanted.extras.iter().map(|extra| (&wanted.name, Some(extra))));
                let is_met = packages.get(&wanted.name).map(|other| {
                    parse_version(&other.version).is_none_or(|it| wanted.constraint.admits(&it))
                });
                needs.push(Need { by: by.clone(), line: line.clone(), is_met });
            }
        }
        needs
    }

    /// Reads the wheels that have not been read yet. Only the failure of a server is an error.
    fn read(&self, chosen: &[Chosen]) -> Result<(), Error> {
        let (mut local, mut remotes) = (Vec::new(), Vec::new());
        for place in chosen.iter().filter_map(|it| it.place.as_ref()) {
            match (place, &self.settings.client) {
                _ if locked(self.wheels).contains_key(place) => {}
                (Place::Disk(path), _) => local.push((place, path)),
                (Place::Published(link), Some(client)) => {
                    remotes.push((place, Remote::at_its_address(client, link)));
                }
                (Place::Published(_), None) => {}
            }
        }
        let keep = |place: &Place, wheel: Result<Wheel, Cause>| {
            let wheel = wheel.map(Arc::new).map_err(|it| Text::new(it.to_string()));
            locked(self.wheels).insert(place.clone(), wheel);
        };
        index::fetch_ahead(
            &remotes,
            |(_, remote)| remote.prepare(false).at(&remote.label),
            |(place, remote)| {
                let read = |archive| Wheel::to_install(archive, &remote.link.file, Reading::InPart);
                remote
                    .read(false, read, Wheel::has_damage)
                    .at(&remote.label)
                    .map(|it| keep(place, it))
            },
        )?;
        // A thread that waits within one wheel takes up another, so the open files need a bound.
        for some in local.chunks(MOST_OPEN) {
            some.par_iter().for_each(|(place, path)| {
                let name = text::name_of(path);
                let read = |archive| Wheel::to_install(archive, &name, Reading::Whole);
                keep(place, Archive::open(path).and_then(read));
            });
        }
        Ok(())
    }
}
