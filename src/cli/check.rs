//! `wheelabi check`, and the reporting that `venv` shares with it.

use std::fs::File;
use std::io::{
    BufRead, BufReader, Read, {self},
};
use std::path::{Path, PathBuf};

use super::configured::{Accepting, Section};
use super::outputs::{Outputs, Request};
use super::settings::Against;
use super::{Console, Status};
use crate::check::{
    Settings, {self},
};
use crate::error::{At, Error, invalid};
use crate::input::Input;
use crate::render::Format;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  wheelabi check dist/
  wheelabi check --verify dist/*.whl
  wheelabi check dist/ext.whl --with torch.whl --exclude 'libcuda*'
  wheelabi check build/libfoo.so --target centos:7
  wheelabi check dist/ --strict --ignore missing-library:libtbb.so.12
  wheelabi check dist/ --output sarif=wheelabi.sarif --output junit=wheelabi.xml
  find index -name '*.whl' | wheelabi check --files-from - --format jsonl";

/// Check that wheels, ELF files or environments will load
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Wheels, ELF files, zips of wheels, environments, or directories that hold them
    #[arg(value_name = "PATH", required_unless_present = "files_from")]
    paths: Vec<PathBuf>,
    /// Read more paths from a file, one per line; `-` is standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,
    /// Read every member to its end, and check CRCs and RECORD hashes
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(clap::Args)]
pub struct Reporting {
    #[command(flatten)]
    pub accepting: Accepting,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Also write the report to a file, in any format; repeatable
    #[arg(short, long, value_name = "FORMAT=FILE", value_parser = Request::parse, help_heading = "Output")]
    output: Vec<Request>,
}

impl Reporting {
    /// Only HTML shows libraries and distributions, which take time to work out.
    pub fn wants_layout(&self) -> bool {
        self.format == Format::Html || self.output.iter().any(|one| one.format == Format::Html)
    }
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Status, Error> {
    let settings =
        arguments.reporting.accepting.settings(arguments.against, Section::Check, console)?;
    let settings = Settings { verify: arguments.verify, ..settings };
    let settings = Settings { layout: arguments.reporting.wants_layout(), ..settings };
    let given: Vec<Input> = arguments.paths.iter().flat_map(|path| check::discover(path)).collect();
    let total = arguments.files_from.is_none().then_some(given.len());
    let listed = arguments.files_from.as_deref().map(listed_inputs).transpose()?;
    let mut inputs = given.into_iter().chain(listed.into_iter().flatten()).peekable();
    if inputs.peek().is_none() {
        return Err(Error::usage(invalid!("nothing to check: the list of files is empty")));
    }
    report(inputs, total, &settings, &arguments.reporting, console)
}

/// Reads the list as the work goes on, so that its length does not matter.
fn listed_inputs(list: &Path) -> Result<impl Iterator<Item = Input> + use<>, Error> {
    let file: Box<dyn Read> = match list == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(list).at(list.display())?),
    };
    let reader = BufReader::new(text::utf8(file));
    let (list, mut failed) = (list.to_owned(), false);
    let lines =
        reader.split(b'\n').take_while(move |line| !std::mem::replace(&mut failed, line.is_err()));
    Ok(lines.flat_map(move |line| match line {
        Ok(line) => match text::decode(&line).trim_end_matches('\r') {
            "" => Vec::new(),
            path => check::discover(&text::to_path(path)),
        },
        Err(error) => vec![Input::Unreadable(list.clone(), text::cause(&error))],
    }))
}

pub fn report(
    inputs: impl Iterator<Item = Input>,
    total: Option<usize>,
    settings: &Settings,
    reporting: &Reporting,
    console: &mut Console,
) -> Result<Status, Error> {
    let mut outputs = Outputs::open(reporting.format, &reporting.output, console.verbosity)?;
    let mut status = Status::Clean;
    console.start_progress(total);
    check::in_order(
        inputs,
        |input| check::reports(input, settings),
        |reports| {
            for report in reports {
                status = status.max(report.verdict.into());
                if let Some(cause) = &report.error {
                    console.complain(format!("{}: {cause}", report.input));
                }
                outputs.report(&report, console);
            }
            console.advance();
        },
    );
    console.stop_progress();
    let is_complete = status != Status::Trouble;
    // An ignore may be meant for what was not read, or for a package that was left out.
    let saw_all = is_complete && settings.packages.is_empty();
    if let Some(report) = settings.overrides.unused().filter(|_| saw_all) {
        status = status.max(report.verdict.into());
        outputs.report(&report, console);
    }
    outputs.finish(console)?;
    reporting.accepting.record(&settings.overrides, is_complete, console)?;
    Ok(status)
}
