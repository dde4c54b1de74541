//! `wheelabi target`.

use std::fs;
use std::io::{
    Write, {self},
};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Console, Failure, Plain, Status};
use crate::platform::Arch;
use crate::render::style::BOLD;
use crate::render::{SCHEMA, Verbosity};
use crate::system::machine::Machine;
use crate::system::target::TargetSpec;
use crate::system::target::description::{
    Description, {self},
};
use crate::text::{
    count, {self},
};

const EXAMPLES: &str = "\
Examples:
  wheelabi target list
  wheelabi target show centos:7/aarch64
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
    /// List the tags and distributions that --target takes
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

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Status, Failure> {
    let as_json = arguments.format == Plain::Json;
    match arguments.action {
        Action::List if as_json => {
            console.json(&json!({"schema": SCHEMA, "targets": description::listed()}))?
        }
        Action::List => list(console)?,
        Action::Show { target } => {
            let spec = TargetSpec::parse(&target)?;
            let arch = match &spec {
                TargetSpec::Machine(machine) => machine.arch(),
                _ => None,
            };
            let targets = spec.targets(arch.unwrap_or(Arch::X86_64), None)?;
            let description = targets
                .first()
                .ok_or_else(|| format!("{target} is not a Linux system"))?
                .description();
            match as_json {
                true => console.json(&json!({"schema": SCHEMA, "target": description}))?,
                false => show(&description, console)?,
            }
        }
        Action::Capture { file, output, from } => {
            capture(&file.or(output).unwrap_or_default(), from.as_deref(), as_json, console)?
        }
    }
    Ok(Status::Clean)
}

fn list(out: &mut Console) -> io::Result<()> {
    writeln!(out, "{BOLD}{:18}  {:11}  architectures{BOLD:#}", "target", "C library")?;
    for target in description::listed() {
        writeln!(
            out,
            "{:18}  {:11}  {}",
            target.name,
            target.libc,
            target.architectures.join(" ")
        )?;
    }
    writeln!(
        out,
        "\nThe architecture comes from the input, unless given: manylinux_2_28_aarch64, centos:7/aarch64."
    )?;
    writeln!(
        out,
        "Also: any manylinux_2_N, manylinux1, 2010 and 2014, `host`, or a sysroot, image or snapshot."
    )
}

fn show(target: &Description, out: &mut Console) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {}, {}", target.name, target.architecture, target.libc)?;
    let facts = [
        ("loader", target.program_interpreter.clone()),
        (
            "page size",
            target.page_size.map(|size| format!("up to {}K", size >> 10)).unwrap_or_default(),
        ),
        ("LD_LIBRARY_PATH", target.ld_library_path.join(":")),
        ("LD_PRELOAD", target.ld_preload.join(" ")),
        ("default directories", target.default_directories.join(" ")),
    ];
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "  {label:22} {value}")?;
    }
    if target.libraries.len() > 40 && out.verbosity < Verbosity::Verbose {
        return writeln!(out, "  {} (-v lists them)", count(target.libraries.len(), "library"));
    }
    for library in &target.libraries {
        writeln!(
            out,
            "{}",
            format!("  {:22} {:12} {}", library.soname, library.source, library.versions.join(" "))
                .trim_end()
        )?;
    }
    Ok(())
}

fn capture(
    file: &Path,
    from: Option<&Path>,
    as_json: bool,
    console: &mut Console,
) -> Result<(), Failure> {
    let machine = from
        .filter(|path| *path != Path::new("host"))
        .map_or_else(|| Ok(Machine::host()), Machine::open)?;
    // In memory first, so that a failure leaves no half-written snapshot.
    let mut bytes = Vec::new();
    console.start_progress(Some(1));
    let summary = machine.capture(&mut bytes)?;
    console.stop_progress();
    let name = text::printable(&text::from_path(file)).into_owned();
    fs::write(file, &bytes).map_err(|error| format!("{name}: {}", text::cause(&error)))?;
    if summary.unreadable > 0 {
        let files = count(summary.unreadable, "file");
        console.complain(&format!("{files} could not be read; a check that needs one will say so"));
    }
    if as_json {
        console.json(&json!({"schema": SCHEMA, "file": name, "libraries": summary.libraries, "bytes": bytes.len()}))?;
    } else {
        let libraries = count(summary.libraries, "library");
        writeln!(
            console,
            "wrote {name}: {libraries} of {}, {} KiB",
            text::printable(&machine.label),
            bytes.len().div_ceil(1024)
        )?;
    }
    Ok(())
}
