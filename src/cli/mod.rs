//! Arguments, commands and exit codes.

mod check;
mod completions;
mod config;
mod configured;
mod console;
mod coverage;
mod diff;
mod explain;
mod log;
mod network;
mod outputs;
mod protected;
mod settings;
mod show;
mod system_packages;
mod target;
mod venv;
mod whole_file;

use std::io::Write;
use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};
use console::Console;

use crate::error::{Error, invalid};
use crate::render::Verbosity;
use crate::report::Verdict;

const EXAMPLES: &str = "\
Examples:
  wheelabi check dist/                     every wheel, against what its tags promise
  wheelabi show dist/x.whl                 the best tag, and what holds the wheel there
  wheelabi venv                            the active environment, on this machine
  wheelabi venv .venv --target centos:7    the same environment, on another system
  wheelabi coverage --online uv.lock       every wheel that a lock would install, before installing
  wheelabi explain build.log               the cause of each loader error in a log
  wheelabi diff old/ dist/                 what a release newly demands or stopped offering

Exit status: 0 no errors, 1 errors found, 2 wrong usage or an input that could not be read.";

/// Tells, without running it, whether the native code in a Python wheel, a shared object or an
/// environment will load, and if not, why and what to change.
#[derive(Parser)]
#[command(name = "wheelabi", version, after_help = EXAMPLES, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Show errors only
    #[arg(short, long, global = true, conflicts_with = "verbose", help_heading = "Output")]
    quiet: bool,
    /// Show every symbol, file and note
    #[arg(short, long, global = true, help_heading = "Output")]
    verbose: bool,
    /// When to use colours; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value_t, help_heading = "Output")]
    color: ColorChoice,
    /// The most threads to use [default: one per core]
    #[arg(short, long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Arguments),
    Show(show::Arguments),
    Venv(venv::Arguments),
    Coverage(coverage::Arguments),
    Explain(explain::Arguments),
    Diff(diff::Arguments),
    Target(target::Arguments),
    Completions(completions::Arguments),
}

/// The formats of the commands that do not report findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Plain {
    #[default]
    Human,
    Json,
}

pub fn run() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| {
        // clap quotes the argument that it refuses.
        let message = error.to_string();
        let hidden = crate::text::without_secrets(&message);
        if error.use_stderr() && hidden != message {
            clap::Error::raw(error.kind(), hidden.trim_start_matches("error: ")).exit();
        }
        error.exit()
    });
    let verbosity = match (arguments.quiet, arguments.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    };
    let mut console = Console::new(arguments.color, verbosity);
    let verdict = dispatch(arguments, &mut console).unwrap_or_else(|failure| {
        console.complain(failure);
        Verdict::Unreadable
    });
    let has_index_failed = console.tell_of_index();
    ExitCode::from(if has_index_failed { Verdict::Unreadable } else { verdict } as u8)
}

fn dispatch(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    log::start()?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0).into());
    threads
        .use_current_thread()
        .stack_size(8 << 20)
        .build_global()
        .map_err(|error| Error::usage(invalid!("{error}")))?;
    let verdict = match arguments.command {
        Command::Check(arguments) => check::run(arguments, console),
        Command::Show(arguments) => show::run(arguments, console),
        Command::Target(arguments) => target::run(arguments, console),
        Command::Venv(arguments) => venv::run(arguments, console),
        Command::Explain(arguments) => explain::run(arguments, console),
        Command::Diff(arguments) => diff::run(arguments, console),
        Command::Completions(arguments) => completions::run(arguments, console),
        Command::Coverage(arguments) => coverage::run(arguments, console),
    }?;
    console.flush()?;
    Ok(verdict)
}
