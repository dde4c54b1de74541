//! What a run checks against.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{Glob, GlobSet};

use super::discover::is_named_as_sdist;
use super::{Input, Overrides, discover, siblings};
use crate::error::{At, Error, invalid};
use crate::index::{Client, Published};
use crate::install::wheel::{Reading, Wheel};
use crate::platform::Cpython;
use crate::system::linux::Variables;
use crate::system::target::TargetSpec;
use crate::text;

/// What a run checks against, as ready objects.
#[derive(Clone, Default)]
pub struct Settings {
    /// Empty for the default: a wheel's own tags, or else this machine.
    pub targets: Vec<TargetSpec>,
    /// The targets are a project's, for all its wheels, and were not asked of these inputs.
    pub are_targets_configured: bool,
    /// Distributions that take the place of a tag's floor.
    pub oldest: Vec<TargetSpec>,
    /// Wheels that supply libraries.
    pub companions: Vec<Wheel>,
    pub exclude: GlobSet,
    pub reading: Reading,
    /// Further modules and programs whose imports must work.
    pub imports: Vec<String>,
    /// The inputs are about to be uploaded together.
    pub upload: bool,
    /// Whether each report also gets its libraries and distributions.
    pub layout: bool,
    pub variables: Variables,
    /// In an environment, only these packages.
    pub packages: Vec<String>,
    /// The Python that will import, in place of what a target implies.
    pub python: Option<Cpython>,
    pub overrides: Arc<Overrides>,
    /// Only with `--online`. The requirements that supply a wheel are then fetched too.
    pub client: Option<Arc<Client>>,
}

/// The wheels that a `--with` path stands for.
pub fn read_companions(path: &Path) -> Result<Vec<Wheel>, Error> {
    let mut wheels = Vec::new();
    for input in discover(path) {
        let wheel = match &input {
            Input::File(path) if is_named_as_sdist(path) => continue,
            Input::File(path) | Input::UnpackedWheel(path) => Wheel::open(path, Reading::InPart),
            Input::Unreadable(_, cause) => Err(invalid!("{cause}")),
            _ => Err(invalid!("it is an environment, not a wheel")),
        };
        wheels.push(wheel.at(input.label())?);
    }
    Ok(wheels)
}

pub fn glob_set(patterns: &[String]) -> Result<GlobSet, Error> {
    // Each file spells the name of a DLL its own way.
    let glob = |pattern: &String| {
        let is_dll = text::is_dll_name(pattern);
        globset::GlobBuilder::new(pattern).case_insensitive(is_dll).build()
    };
    let globs: Result<Vec<Glob>, _> = patterns.iter().map(glob).collect();
    globs.and_then(GlobSet::new).map_err(|error| Error::usage(invalid!("{error}")))
}

impl Settings {
    /// What an argument stands for: a path, or else a published release or wheel. Never empty.
    pub fn discover(&self, argument: &Path) -> Vec<Input> {
        let published = argument.to_str().and_then(Published::parse);
        let Some(published) = published else { return discover(argument) };
        if argument.exists() {
            return discover(argument);
        }
        let wheels = match &self.client {
            Some(client) => published.wheels(client),
            None => Err(invalid!("it is no file here; pass --online to fetch it")),
        };
        match wheels {
            Ok(wheels) => wheels.into_iter().map(|it| Input::Remote(Arc::new(it))).collect(),
            Err(cause) => vec![Input::Unreadable(published.label().into(), cause.to_string())],
        }
    }

    /// As [`Settings::discover`], but of a release only the wheels that a target is for, if it has
    /// any. The others would cost minutes, and answer nothing that was asked.
    pub fn discover_for_targets(&self, argument: &Path) -> Vec<Input> {
        let is_wanted = |input: &Input| {
            let (Input::Remote(_), Some(name)) = (input, input.wheel_name()) else { return false };
            self.targets.iter().any(|target| siblings::is_for(target, &name.tags))
        };
        let mut inputs = self.discover(argument);
        let (all, wanted) = (inputs.len(), inputs.iter().filter(|it| is_wanted(it)).count());
        if let Some(client) = &self.client
            && !self.are_targets_configured
            && (1..all).contains(&wanted)
        {
            inputs.retain(is_wanted);
            let (release, others) = (argument.display(), text::count(all - wanted, "wheel"));
            client.remark(format!("left out {others} of {release} that no target is for"));
        }
        inputs
    }

    /// Opens the targets and companions.
    pub fn new(
        targets: &[String],
        companions: &[PathBuf],
        exclude: &[String],
    ) -> Result<Settings, Error> {
        let mut settings = Settings { exclude: glob_set(exclude)?, ..Settings::default() };
        for target in targets {
            settings.targets.push(TargetSpec::parse(target)?);
        }
        for path in companions {
            settings.companions.extend(read_companions(path)?);
        }
        Ok(settings)
    }
}
