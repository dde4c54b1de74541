//! `wheelabi diff`

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::check::gather;
use super::configured::{Configuring, Section};
use super::settings::Against;
use super::{Console, Plain};
use crate::check::overrides::Ignore;
use crate::check::{self, Input, Settings, Siblings};
use crate::diff::{self, Build};
use crate::error::{At, Error, invalid};
use crate::index::Published;
use crate::render;
use crate::report::Verdict;

const EXAMPLES: &str = "\
Examples:
  wheelabi diff old/x-1.0-*.whl dist/x-1.1-*.whl
  wheelabi diff last-release/ dist/ --ignore python-lost:3.9
  wheelabi diff --online pillow@latest dist/
  wheelabi diff old/libfoo.so.1 build/libfoo.so.1 --format json

Exit status: 0 no regression; 1 a need for a newer system or processor, a lost distribution, platform
or Python, a removed module or export, or a new error; 2 an input could not be read.";

/// Show what a release newly demands or stopped offering
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The earlier wheel, binary or directory of them; with --online also NAME==VERSION,
    /// NAME@latest or the URL of a wheel
    old: PathBuf,
    /// The later one
    new: PathBuf,
    #[command(flatten)]
    against: Against,
    /// Accept regressions or findings with this code, or only those that match GLOB; repeatable
    #[arg(long, value_name = "CODE[:GLOB]", value_parser = Ignore::from_flag, help_heading = "What to accept")]
    ignore: Vec<Ignore>,
    #[command(flatten)]
    configuring: Configuring,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Plain,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    let Arguments { against, configuring, ignore, .. } = arguments;
    let settings = configuring.settings(against, Section::Check, &ignore, console)?;
    console.start_progress(None);
    let (old, mut failures) = read(&arguments.old, &settings, &[], console);
    let (new, new_failures) = read(&arguments.new, &settings, &old, console);
    failures.extend(new_failures);
    console.stop_progress();
    // With a wheel unread, its platform would seem lost or gained.
    if !failures.is_empty() {
        for failure in &failures {
            console.complain(failure);
        }
        return Ok(Verdict::Unreadable);
    }
    if !old.iter().any(|old| new.iter().any(|new| old.is_wheel() == new.is_wheel())) {
        let (old, new) = (shown(&arguments.old), shown(&arguments.new));
        let cause = invalid!("a wheel cannot be compared with a bare binary");
        return Err(cause).at(format!("{old} and {new}"));
    }
    let comparison = diff::compare(old, new);
    match arguments.format {
        Plain::Human => render::diff::write(&comparison, console.verbosity, console)?,
        Plain::Json => render::json::write(&comparison, console)?,
    }
    Ok(if comparison.regression { Verdict::Fail } else { Verdict::Pass })
}

/// A URL may hold a password.
fn shown(argument: &Path) -> String {
    let published = argument.to_str().and_then(Published::parse);
    published.map_or_else(|| argument.display().to_string(), |it| it.label())
}

/// Each wheel or binary that an argument stands for, or why it cannot be compared.
fn read(
    path: &Path,
    settings: &Settings,
    earlier: &[Build],
    console: &Console,
) -> (Vec<Build>, Vec<Error>) {
    let results = gather(settings.discover(path), settings, console, |input, siblings| {
        builds(input, settings, siblings, earlier)
    });
    if results.is_empty() {
        let cause = invalid!("a source distribution has no native code to compare");
        return (Vec::new(), vec![Error::new(path.display(), cause)]);
    }
    results.into_iter().partition_result()
}

fn builds(
    input: &Input,
    settings: &Settings,
    siblings: &Siblings,
    earlier: &[Build],
) -> Vec<Result<Build, Error>> {
    if let Input::Environment(_) = input {
        let cause = invalid!("it is an environment; only wheels and binaries are compared");
        return vec![Err(cause).at(input.label())];
    }
    let mut builds = Vec::new();
    for item in check::Item::all_in(input) {
        let label = item.label.clone();
        let check = check::prepare(item, settings, siblings).at(&label).transpose();
        builds.extend(check.map(|check| Ok(Build::new(&check?, earlier))));
    }
    builds
}
