//! `wheelabi diff`

use std::path::{Path, PathBuf};

use super::explain::Document;
use super::settings::Against;
use super::{Console, Failure, Plain, Status};
use crate::check::{
    Input, Settings, {self},
};
use crate::diff::{
    Build, {self},
};

const EXAMPLES: &str = "\
Examples:
  wheelabi diff old/x-1.0-*.whl dist/x-1.1-*.whl
  wheelabi diff last-release/ dist/
  wheelabi diff old/libfoo.so.1 build/libfoo.so.1 --format json

Exit status: 0 no regression; 1 a raised floor, a lost distribution, platform or Python, removed
exports or a new error; 2 an input could not be read.";

/// Show what a release newly demands or stopped offering
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The earlier wheel, ELF file or directory of them
    old: PathBuf,
    /// The later one
    new: PathBuf,
    #[command(flatten)]
    against: Against,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Plain,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Status, Failure> {
    let settings = arguments.against.settings()?;
    let mut failures = Vec::new();
    console.start_progress(None);
    let old = read(&arguments.old, &settings, &[], &mut failures, console);
    let new = read(&arguments.new, &settings, &old, &mut failures, console);
    console.stop_progress();
    // With a wheel unread, its platform would seem lost or gained.
    if !failures.is_empty() {
        failures.iter().for_each(|failure| console.complain(failure));
        return Ok(Status::Trouble);
    }
    if !old.iter().any(|old| new.iter().any(|new| old.is_wheel() == new.is_wheel())) {
        let (old, new) = (arguments.old.display(), arguments.new.display());
        return Err(format!("{old} and {new}: a wheel cannot be compared with an ELF file").into());
    }
    let comparison = diff::compare(old, new);
    match arguments.format {
        Plain::Human => diff::write(&comparison, console.verbosity, console)?,
        Plain::Json => console.json(&Document::new(&comparison))?,
    }
    Ok(if comparison.regression { Status::Errors } else { Status::Clean })
}

fn read(
    path: &Path,
    settings: &Settings,
    earlier: &[Build],
    failures: &mut Vec<String>,
    console: &Console,
) -> Vec<Build> {
    let mut results = Vec::new();
    check::in_order(
        check::discover(path).into_iter(),
        |input| builds(input, settings, earlier),
        |found| {
            console.advance();
            results.extend(found);
        },
    );
    if results.is_empty() {
        failures.push(format!(
            "{}: a source distribution has no native code to compare",
            path.display()
        ));
    }
    results.into_iter().filter_map(|result| result.map_err(|why| failures.push(why)).ok()).collect()
}

fn builds(input: &Input, settings: &Settings, earlier: &[Build]) -> Vec<Result<Build, String>> {
    if let Input::Environment(_) = input {
        return vec![Err(format!(
            "{}: it is an environment; only wheels and ELF files are compared",
            input.label()
        ))];
    }
    let mut builds = Vec::new();
    check::for_each(input, settings, &mut |label, check| {
        let check = check.map_err(|cause| format!("{label}: {cause}")).transpose();
        builds.extend(check.map(|check| Ok(Build::new(&check?, earlier))));
    });
    builds
}
