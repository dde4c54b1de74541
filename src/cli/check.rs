//! `wheelabi check`, and the reporting that `venv` shares with it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::Console;
use super::configured::{Accepting, Section};
use super::outputs::{Outputs, Request};
use super::protected::{Destinations, Written};
use super::settings::Against;
use crate::check::{self, Input, Settings, Siblings};
use crate::error::{At, Error, invalid};
use crate::install::wheel::Reading;
use crate::render::Format;
use crate::report::Verdict;
use crate::{coverage, text};

/// Twice the longest path that Windows takes.
const MOST_LINE_BYTES: u64 = 64 << 10;

const EXAMPLES: &str = "\
Examples:
  wheelabi check dist/
  wheelabi check --upload dist/ --oldest alpine:3.20
  wheelabi check dist/ext.whl --with torch.whl --exclude 'libcuda*'
  wheelabi check build/libfoo.so --target centos:7
  wheelabi check dist/ --strict --ignore missing-library:libtbb.so.12
  wheelabi check dist/ --output sarif=wheelabi.sarif --output junit=wheelabi.xml
  wheelabi check --online grpcio==1.51.1 --target centos:7/aarch64
  find index -name '*.whl' | wheelabi check --quick --files-from - --format jsonl";

/// Check that wheels, binaries or environments will load
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Wheels, binaries, zips of wheels, environments, or directories that hold them; with
    /// --online also NAME==VERSION, NAME@latest or the URL of a wheel
    #[arg(value_name = "PATH", required_unless_present = "files_from")]
    paths: Vec<PathBuf>,
    /// Read more paths from a file, one per line; `-` is standard input
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,
    /// Read wheels only in part, for a scan of many; damage in the rest goes unseen
    #[arg(long, conflicts_with_all = ["verify", "upload"])]
    quick: bool,
    /// Also check each member against its hash in RECORD
    #[arg(long)]
    verify: bool,
    /// The gate before an upload: --verify, and whatever PyPI refuses in the files themselves is
    /// an error, except README rendering and classifiers, which are left to twine
    #[arg(long)]
    upload: bool,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(clap::Args)]
pub struct Reporting {
    #[command(flatten)]
    accepting: Accepting,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Also write the report to a file, in any format; repeatable
    #[arg(short, long, value_name = "FORMAT=FILE", value_parser = Request::parse, help_heading = "Output")]
    output: Vec<Request>,
}

impl Reporting {
    /// What the flags and the configuration say together, and the files that the run will write.
    pub fn open(
        &self,
        against: Against,
        section: Section,
        asked: Option<Reading>,
        console: &Console,
    ) -> Result<(Settings, Destinations), Error> {
        let mut destinations = Destinations::default();
        for request in &self.output {
            destinations.add(&request.path, Written::Report)?;
        }
        let settings =
            self.accepting.settings(against, section, asked, &mut destinations, console)?;
        // Only HTML shows libraries and distributions, which take time to work out.
        let layout =
            self.format == Format::Html || self.output.iter().any(|it| it.format == Format::Html);
        Ok((Settings { layout, ..settings }, destinations))
    }
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    let Arguments { paths, files_from, quick, verify, upload, against, reporting } = arguments;
    let asked = if upload {
        Some(Reading::ForUpload)
    } else if verify {
        Some(Reading::Verified)
    } else {
        quick.then_some(Reading::Quick)
    };
    let (settings, destinations) = reporting.open(against, Section::Check, asked, console)?;
    let given: Vec<Input> =
        paths.iter().flat_map(|path| settings.discover_for_targets(path)).collect();
    if let Some(list) = &files_from {
        destinations.spare(list, "the list of files")?;
    }
    let listed = files_from.as_deref().map(|list| listed_inputs(list, &settings)).transpose()?;
    let mut listed = listed.into_iter().flatten().peekable();
    if given.is_empty() && listed.peek().is_none() {
        return Err(Error::usage(invalid!("nothing to check: the list of files is empty")));
    }
    report(given, listed, &settings, &reporting, &destinations, console)
}

/// Reads the list as the work goes on, so that its length does not matter.
fn listed_inputs<'a>(
    list: &Path,
    settings: &'a Settings,
) -> Result<impl Iterator<Item = Input> + use<'a>, Error> {
    let file: Box<dyn Read> = match list == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(list).at(list.display())?),
    };
    let mut reader = BufReader::new(text::utf8(file));
    let (list, mut has_failed) = (list.to_owned(), false);
    let by_line = std::iter::from_fn(move || {
        if has_failed {
            return None;
        }
        Some(match next_line(&mut reader).transpose()? {
            Ok(path) if path.is_empty() => Vec::new(),
            Ok(path) => settings.discover_for_targets(&text::to_path(&path)),
            Err(error) => {
                has_failed = true;
                vec![Input::Unreadable(list.clone(), text::cause(&error))]
            }
        })
    });
    Ok(by_line.flatten())
}

fn next_line(list: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let length = list.take(MOST_LINE_BYTES + 1).read_until(b'\n', &mut line)?;
    if line.contains(&0) {
        return Err(io::Error::other("it holds a NUL byte; a list has one path on each line"));
    }
    if length as u64 > MOST_LINE_BYTES {
        let limit = MOST_LINE_BYTES >> 10;
        return Err(io::Error::other(format!("a line is over the limit of {limit} KiB")));
    }
    Ok((length > 0).then(|| text::decode(&line).trim_ascii_end().to_owned()))
}

pub fn report(
    given: Vec<Input>,
    listed: impl Iterator<Item = Input>,
    settings: &Settings,
    reporting: &Reporting,
    destinations: &Destinations,
    console: &mut Console,
) -> Result<Verdict, Error> {
    given.iter().try_for_each(|input| destinations.spare_input(input))?;
    let mut outputs = Outputs::open(reporting.format, &reporting.output, console.verbosity)?;
    let mut verdict = Verdict::Pass;
    console.start_progress(listed.size_hint().1.map(|more| given.len() + more));
    // Outputs are put in place only at the end, so a listed input can still be spared.
    let mut clash = Ok(());
    let listed = listed.take_while(|input| {
        clash = destinations.spare_input(input);
        clash.is_ok()
    });
    check::together(
        given,
        listed,
        settings,
        |input, siblings| match input {
            Input::Environment(_) | Input::Inside { .. } if settings.client.is_some() => {
                coverage::reports_with_remedies(input, settings)
            }
            _ => check::reports(input, settings, siblings),
        },
        |reports| {
            for report in reports {
                verdict = verdict.max(report.verdict);
                if let Some(cause) = &report.error {
                    console.complain(format!("{}: {cause}", report.input));
                }
                outputs.report(report, console);
            }
            console.advance();
        },
    );
    console.stop_progress();
    clash?;
    let is_complete = verdict != Verdict::Unreadable;
    // An ignore may be meant for what was not read, or for a package that was left out.
    let saw_all = is_complete && settings.packages.is_empty();
    if saw_all && let Some(report) = check::word::unused_ignores(&settings.overrides) {
        verdict = verdict.max(report.verdict);
        outputs.report(report, console);
    }
    outputs.finish(console)?;
    reporting.accepting.record(&settings.overrides, is_complete, console)?;
    Ok(verdict)
}

/// For the commands that write nothing before every input is read.
pub fn gather<T: Send>(
    inputs: Vec<Input>,
    settings: &Settings,
    console: &Console,
    work: impl Fn(&Input, &Siblings) -> Vec<T> + Sync,
) -> Vec<T> {
    let mut results = Vec::new();
    check::together(inputs, std::iter::empty(), settings, work, |found| {
        console.advance();
        results.extend(found);
    });
    results
}
