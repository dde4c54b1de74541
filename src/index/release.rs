//! What an argument such as `NAME==VERSION`, `NAME@latest` or a URL stands for.

use std::sync::Arc;

use itertools::Itertools;
use pep508_rs::pep440_rs::Version;

use super::{Address, Client, Link, Listing, Remote};
use crate::error::{Cause, invalid};
use crate::platform::{Constraint, parse_name, parse_version};
use crate::text;

pub enum Published {
    /// As it was typed, which may not be a valid URL.
    File(String),
    /// No version stands for the latest.
    Release { name: String, version: Option<String> },
}

impl Published {
    pub fn parse(argument: &str) -> Option<Published> {
        if Address::is_meant(argument) {
            return Some(Published::File(argument.to_owned()));
        }
        let (name, version) = match argument.split_once("==").or(argument.split_once('@'))? {
            (name, "latest") => (name, None),
            (name, version) => (name, Some(version.trim())),
        };
        // Extras do not change which files a release has.
        let name = name.split('[').next()?.trim();
        if name.starts_with(['-', '_', '.'])
            || version.is_some_and(|it| parse_version(it).is_none())
        {
            return None;
        }
        Some(Published::Release { name: parse_name(name)?, version: version.map(str::to_owned) })
    }

    /// It holds no credentials.
    pub fn label(&self) -> String {
        match self {
            Published::File(url) => Address::parse(url).map_or("a URL".into(), |it| it.to_string()),
            Published::Release { name, version: Some(version) } => format!("{name}=={version}"),
            Published::Release { name, version: None } => format!("{name}@latest"),
        }
    }

    /// Never empty.
    pub fn wheels(&self, client: &Arc<Client>) -> Result<Vec<Remote>, Cause> {
        let (name, version) = match self {
            Published::Release { name, version } => (name, version),
            Published::File(url) => {
                let link = Link::new(Address::parse(url)?);
                return Ok(vec![Remote::at_its_address(client, &link)]);
            }
        };
        let listing = client.listing(name, &client.indexes(None))?;
        let (version, links) = match version {
            Some(version) => listing.pinned(&Constraint::parse(&format!("=={version}"))?)?,
            None => listing.latest()?,
        };
        if links.iter().all(|link| link.is_yanked) {
            client.remark(format!("{name} {version} was yanked from the index"));
        }
        let remote = |link: Link| {
            let label = format!("{name}=={version}/{}", link.file);
            Remote::new(client, link, label)
        };
        for file in links.iter().map(|link| &link.file).duplicates() {
            client.remark(format!("the indexes list different files as {file}"));
        }
        let links = links.into_iter().filter(Link::is_wheel).unique_by(|link| link.file.clone());
        let wheels: Vec<Remote> = links.map(remote).collect();
        if wheels.is_empty() {
            return Err(invalid!("{name} {version} has no wheel, only source"));
        }
        Ok(wheels)
    }
}

impl Listing {
    /// For a pin that admits none of its releases.
    pub fn lacks(&self, pin: &Constraint) -> Cause {
        let newest: Vec<String> = self.releases.keys().rev().map(Version::to_string).collect();
        invalid!("the index has no {}{}, only {}", self.name, pin.text, text::list(&newest, 5))
    }

    /// The files that a pin admits, those of local versions such as `1.0+cpu` among them.
    /// Those come first, as installers prefer them. Yanked files count only if there are no
    /// others (PEP 592).
    fn pinned(&self, pin: &Constraint) -> Result<(Version, Vec<Link>), Cause> {
        let admitted: Vec<_> = self.releases.iter().filter(|(it, _)| pin.admits(it)).collect();
        let Some(&(version, _)) = admitted.first() else { return Err(self.lacks(pin)) };
        let mut links: Vec<Link> =
            admitted.iter().rev().flat_map(|(_, it)| it.iter().cloned()).collect();
        if !links.iter().all(|link| link.is_yanked) {
            links.retain(|link| !link.is_yanked);
        }
        Ok((version.clone(), links))
    }

    /// A pre-release counts only if there is nothing else, and a yanked release never.
    fn latest(&self) -> Result<(Version, Vec<Link>), Cause> {
        let offered = self.releases.iter().filter(|(_, it)| it.iter().any(|link| !link.is_yanked));
        let latest = offered.max_by_key(|(version, _)| (!version.any_prerelease(), *version));
        let (version, links) =
            latest.ok_or_else(|| invalid!("every release of {} was yanked", self.name))?;
        Ok((version.clone(), links.iter().filter(|link| !link.is_yanked).cloned().collect()))
    }
}
