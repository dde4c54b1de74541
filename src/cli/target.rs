//! `wheelabi target`.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::protected::{Destinations, Written};
use super::whole_file::WholeFile;
use super::{Console, Plain};
use crate::error::{At, Error, invalid};
use crate::platform::Arch;
use crate::render;
use crate::report::Verdict;
use crate::system::machine::Machine;
use crate::system::target::{TargetSpec, description};
use crate::text::{self, Text, count};

const EXAMPLES: &str = "\
Examples:
  wheelabi target list
  wheelabi target show centos:7/aarch64
  wheelabi target show python:3.12-slim
  wheelabi target capture cluster.snapshot      on the cluster; then, anywhere:
  wheelabi venv .venv --target cluster.snapshot";

/// List or describe the systems to check against, or capture a machine as one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// The format of the report
    #[arg(short, long, global = true, value_enum, default_value_t, help_heading = "Output")]
    format: Plain,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the tags, distributions and images that --target takes
    List,
    /// Describe one target: its C library and what it lets a wheel rely on
    Show {
        /// As for --target; a name without an architecture is shown for x86_64
        #[arg(default_value = "host")]
        target: String,
    },
    /// Write a snapshot of a machine's libraries, to check against elsewhere
    Capture {
        /// The file to write
        #[arg(required_unless_present = "output")]
        file: Option<PathBuf>,
        /// The same, as a flag
        #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
        output: Option<PathBuf>,
        /// A sysroot or an image to capture [default: this machine]
        #[arg(long, visible_alias = "target", value_name = "PATH")]
        from: Option<PathBuf>,
    },
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    let as_json = arguments.format == Plain::Json;
    match arguments.action {
        Action::List if as_json => {
            render::json::write(json!({"targets": description::listed()}), console)?
        }
        Action::List => render::target::write_list(&description::listed(), console)?,
        Action::Show { target } => {
            let spec = TargetSpec::parse(&target)?;
            let arch = if let TargetSpec::Machine(machine) = &spec { machine.arch() } else { None };
            let targets = spec.targets(arch.unwrap_or(Arch::X86_64), None).map_err(Error::usage)?;
            let Some(description) =
                targets.first().and_then(|it| Some(it.linux()?.description(&it.label)))
            else {
                return Err(Error::usage(invalid!("{target} is not a Linux system")));
            };
            match as_json {
                true => render::json::write(json!({"target": description}), console)?,
                false => render::target::write(&description, console.verbosity, console)?,
            }
        }
        Action::Capture { file, output, from } => {
            capture(&file.or(output).unwrap_or_default(), from.as_deref(), as_json, console)?
        }
    }
    Ok(Verdict::Pass)
}

fn capture(
    file: &Path,
    from: Option<&Path>,
    as_json: bool,
    console: &mut Console,
) -> Result<(), Error> {
    let from = from.filter(|path| *path != Path::new("host"));
    let mut destinations = Destinations::default();
    destinations.add(file, Written::Snapshot)?;
    if let Some(from) = from {
        destinations.spare(&Machine::path_in(from), "the machine to capture")?;
    }
    let machine = from.map_or_else(|| Ok(Machine::host()), Machine::open)?;
    let name = Text::new(text::from_path(file));
    let mut snapshot = WholeFile::create(file).at(&name)?;
    let mut bytes = Vec::new();
    console.start_progress(Some(1));
    let summary = machine.capture(&mut bytes)?;
    console.stop_progress();
    snapshot.writer.write_all(&bytes).and_then(|()| snapshot.finish()).at(&name)?;
    if summary.unreadable > 0 {
        let files = count(summary.unreadable, "file");
        console.complain(format!("{files} could not be read; a check that needs one will say so"));
    }
    if as_json {
        let written = json!({"file": name, "libraries": summary.libraries, "bytes": bytes.len()});
        render::json::write(written, console)?;
    } else {
        let (libraries, label) = (count(summary.libraries, "library"), Text::new(&machine.label));
        writeln!(
            console,
            "wrote {name}: {libraries} of {label}, {} KiB",
            bytes.len().div_ceil(1024)
        )?;
    }
    Ok(())
}
