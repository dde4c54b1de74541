//! Which tags and distributions have something, and which lack it.

use serde::Serialize;

use crate::platform::{Arch, Libc};
use crate::system::database::{self, System};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Availability {
    pub architecture: &'static str,
    /// The named policies that promise it, oldest first.
    pub tags: Vec<&'static str>,
    pub tags_lacking: Vec<&'static str>,
    pub distributions: Vec<&'static str>,
    pub distributions_lacking: Vec<&'static str>,
}

impl Availability {
    /// Asks every known system that has one of these C libraries.
    pub fn of(arch: Arch, libcs: &[Libc], has: impl Fn(System) -> bool) -> Availability {
        let policies = libcs.iter().flat_map(|&libc| database::policies(arch, libc));
        let distributions = database::distributions(arch).into_iter();
        let distributions = distributions.filter(|system| libcs.contains(&system.libc()));
        let split = |systems: Vec<System>| {
            let (with, without): (Vec<_>, Vec<_>) = systems.into_iter().partition(|&one| has(one));
            [with, without].map(|systems| systems.into_iter().map(System::title).collect())
        };
        let [tags, tags_lacking] = split(policies.collect());
        let [distributions, distributions_lacking] = split(distributions.collect());
        let architecture = arch.name();
        Availability { architecture, tags, tags_lacking, distributions, distributions_lacking }
    }

    pub fn is_nowhere(&self) -> bool {
        self.tags.is_empty() && self.distributions.is_empty()
    }

    pub fn oldest_manylinux(&self) -> Option<String> {
        let oldest = self.tags.iter().find(|tag| tag.starts_with("manylinux"))?;
        Some(format!("{oldest}_{}", self.architecture))
    }
}

/// The architecture asked for; failing that, each in turn, the commonest first.
pub fn candidates(arch: Option<Arch>) -> Vec<Arch> {
    arch.map_or(Arch::ALL.to_vec(), |arch| vec![arch])
}
