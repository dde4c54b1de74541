//! `wheelabi show`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Console;
use super::check::gather;
use super::configured::{Configuring, Section};
use super::settings::Against;
use crate::check::{self, Input, Settings};
use crate::error::{Error, invalid};
use crate::render;
use crate::report::overview::Overview;
use crate::report::{Report, Verdict};

const EXAMPLES: &str = "\
Examples:
  wheelabi show dist/x.whl
  wheelabi show dist/ --format html > wheels.html
  wheelabi show dist/x.whl --target rhel:8 --with torch.whl
  wheelabi show build/libfoo.so --format json

It informs and does not judge: the exit status is 0 unless an input cannot be read.";

/// Show the best tag, what holds a wheel there, its libraries, and where it loads
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Wheels, binaries, or directories that hold them; with --online also NAME==VERSION,
    /// NAME@latest or the URL of a wheel
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    configuring: Configuring,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Html,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    let settings =
        arguments.configuring.settings(arguments.against, Section::Check, &[], console)?;
    let settings = Settings { layout: true, ..settings };
    let inputs: Vec<Input> =
        arguments.paths.iter().flat_map(|path| settings.discover_for_targets(path)).collect();
    console.start_progress(Some(inputs.len()));
    let results =
        gather(inputs, &settings, console, |it, siblings| overviews(it, &settings, siblings));
    console.stop_progress();
    let mut verdict = Verdict::Pass;
    let mut readable = Vec::new();
    for overview in &results {
        match &overview.report.error {
            Some(cause) => {
                console.complain(format!("{}: {cause}", overview.report.input));
                verdict = Verdict::Unreadable;
            }
            None => readable.push(overview),
        }
    }
    match arguments.format {
        Format::Human => render::overviews::write(&readable, console.verbosity, console)?,
        Format::Json => render::json::write(BTreeMap::from([("results", results)]), console)?,
        Format::Html => render::html::write(&results, console.verbosity, console)?,
    }
    Ok(verdict)
}

fn overviews(input: &Input, settings: &Settings, siblings: &check::Siblings) -> Vec<Overview> {
    if let Input::Environment(_) = input {
        let cause = &invalid!("it is an environment, which has no tag; `wheelabi venv` audits it");
        return vec![Overview::from(Report::unreadable(&input.label(), cause))];
    }
    check::reports(input, settings, siblings).into_iter().map(Overview::from).collect()
}
