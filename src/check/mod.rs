//! From a path to a report: reads the input, picks its targets and runs the rules on each.

mod batch;
mod inputs;
mod interpreter;
mod open;
mod overview;
mod reach;
mod subject;
mod variables;

use std::path::PathBuf;

pub use batch::in_order;
use globset::{Glob, GlobSet};
pub use inputs::{Input, discover, read_wheel};
pub use open::for_each;
pub use reach::{best_policy, blockers};
pub use subject::Check;

use crate::install::wheel::Wheel;
use crate::report::{InputKind, Overrides, Report};
use crate::system::target::{TargetSpec, Variables};

/// What a run checks against, as ready objects.
#[derive(Default)]
pub struct Settings {
    /// Empty for the default: a wheel's own tags, or else this machine.
    pub targets: Vec<TargetSpec>,
    /// Wheels that supply libraries.
    pub companions: Vec<Wheel>,
    pub exclude: GlobSet,
    pub verify: bool,
    pub variables: Variables,
    /// In an environment, only these distributions.
    pub packages: Vec<String>,
    pub overrides: Overrides,
}

impl Settings {
    /// Opens the targets and companions. An error names the one at fault.
    pub fn new(
        targets: &[String],
        companions: &[PathBuf],
        exclude: &[String],
    ) -> Result<Settings, String> {
        let targets =
            targets.iter().map(|text| TargetSpec::parse(text).map_err(|error| error.to_string()));
        let companion = |input: Input| {
            let wheel = match &input {
                Input::File(path) | Input::UnpackedWheel(path) => read_wheel(path, false),
                Input::Unreadable(_, cause) => Err(cause.clone()),
                _ => Err("it is an environment, not a wheel".to_owned()),
            };
            wheel.map_err(|cause| format!("{}: {cause}", input.label()))
        };
        let companions = companions.iter().flat_map(|path| discover(path));
        let companions = companions
            .filter(|input| !matches!(input, Input::File(path) if inputs::is_named_as_sdist(path)));
        let exclude: Result<Vec<Glob>, _> =
            exclude.iter().map(|pattern| Glob::new(pattern)).collect();
        Ok(Settings {
            exclude: exclude.and_then(GlobSet::new).map_err(|error| error.to_string())?,
            targets: targets.collect::<Result<_, _>>()?,
            companions: companions.map(companion).collect::<Result<_, _>>()?,
            ..Settings::default()
        })
    }
}

/// One input has one report, except a zip of wheels, which has one for each.
pub fn check(input: &Input, settings: &Settings) -> Vec<Report> {
    let mut reports = Vec::new();
    for_each(input, settings, &mut |label, check| {
        reports.push(match check {
            Ok(Some(check)) => check.report(),
            Ok(None) => Report::new(label, InputKind::Sdist, Vec::new()),
            Err(cause) => Report::unreadable(label, &cause),
        });
    });
    reports
}
