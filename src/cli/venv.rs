//! `wheelabi venv`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check::{self, Reporting};
use super::configured::Section;
use super::settings::Against;
use super::{Console, system_packages};
use crate::check::{Input, Settings, Siblings, is_zip, reports};
use crate::error::{Error, invalid};
use crate::input::Image;
use crate::install::environment::{self, Environment};
use crate::install::wheel::Reading;
use crate::report::{SystemPackages, Verdict};
use crate::select::Python;
use crate::system::machine::Machine;
use crate::system::target::TargetSpec;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  wheelabi venv
  wheelabi venv .venv --package torch --package torchvision
  wheelabi venv .venv --target cluster.snapshot
  wheelabi venv .venv --target debian:11 --online
  wheelabi venv function.zip --target lambda:python3.12/arm64
  apt-get install $(wheelabi venv .venv --target python:3.12-slim --system-packages)
  wheelabi venv app-image.tar
  wheelabi venv /opt/venv --in app-image.tar";

/// Audit an installed environment, on this machine or for another
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A venv, conda environment or --target directory, a Lambda zip or layer, or an image that
    /// holds one [default: the active environment, then ./.venv]
    path: Option<PathBuf>,
    /// Look for PATH inside this image or sysroot, which is then also the default target
    #[arg(long = "in", value_name = "IMAGE")]
    inside: Option<PathBuf>,
    /// Audit only this package and what it loads; repeatable
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// The Python that will import, such as 3.12, where no interpreter says [default: the
    /// target's, or else the one that the packages were built for]
    #[arg(long, value_name = "X.Y")]
    python: Option<Python>,
    /// Also read every installed file, and hold it to its hash in RECORD
    #[arg(long)]
    verify: bool,
    /// Print only the system packages to install on the target, one a line
    #[arg(long, conflicts_with_all = ["format", "output", "write_baseline"])]
    system_packages: bool,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    if !arguments.against.oldest.is_empty() {
        return Err(Error::usage(invalid!(
            "--oldest applies to the tags of wheels; name the distribution with --target instead"
        )));
    }
    let (reporting, asked) = (&arguments.reporting, arguments.verify.then_some(Reading::Verified));
    let (mut settings, destinations) =
        reporting.open(arguments.against, Section::Venv, asked, console)?;
    if let Some(path) = arguments.inside.as_ref().or(arguments.path.as_ref()) {
        destinations.spare(&Machine::path_in(path), "an input")?;
    }
    settings.python = arguments.python.map(|python| python.build);
    settings.packages = arguments.package;
    if !settings.companions.is_empty() {
        return Err(Error::usage(invalid!(
            "--with applies to wheels; install that wheel into the environment instead"
        )));
    }
    let inputs = match (arguments.inside, arguments.path) {
        (Some(image), path) => inside(&image, path.as_deref(), &mut settings)?,
        (None, Some(path)) if is_machine(&Machine::path_in(&path)) => {
            inside(&path, None, &mut settings)?
        }
        (None, Some(path)) => vec![Input::Environment(path)],
        (None, None) => vec![Input::Environment(default_environment()?)],
    };
    if arguments.system_packages {
        return print_system_packages(&inputs, &settings, console);
    }
    check::report(inputs, std::iter::empty(), &settings, reporting, &destinations, console)
}

fn print_system_packages(
    inputs: &[Input],
    settings: &Settings,
    console: &mut Console,
) -> Result<Verdict, Error> {
    match (&settings.targets[..], inputs) {
        // A zip goes to Lambda, whose package manager is known.
        ([], [Input::Environment(path)]) if is_zip(path) => {}
        ([], _) => system_packages::require_package_manager(&[TargetSpec::host()])?,
        (targets, _) => system_packages::require_package_manager(targets)?,
    }
    let (mut lacking, mut remaining) = (Vec::new(), 0);
    for report in inputs.iter().flat_map(|input| reports(input, settings, &Siblings::default())) {
        if let Some(cause) = &report.error {
            return Err(Error::new(&report.input, invalid!("{cause}")));
        }
        SystemPackages::merge(&mut lacking, &report.system_packages);
        remaining +=
            report.findings.iter().filter(|it| system_packages::remains(it, &lacking)).count();
    }
    system_packages::print(&lacking, remaining, console)
}

fn default_environment() -> Result<PathBuf, Error> {
    let mut active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os);
    match active.find(|path| !path.is_empty()) {
        Some(path) => Ok(path.into()),
        None if Path::new(".venv").is_dir() => Ok(".venv".into()),
        None => Err(Error::usage(invalid!(
            "no environment is active and there is no ./.venv; name one: `wheelabi venv PATH`"
        ))),
    }
}

/// An image or a root file system, rather than an environment or its interpreter.
fn is_machine(path: &Path) -> bool {
    if !path.is_dir() {
        let is_program =
            path.parent().is_some_and(|it| it.ends_with("bin") || it.ends_with("Scripts"));
        return path.is_file() && !is_zip(path) && !is_program;
    }
    let is_root = path.join("etc").is_dir() && path.join("usr").is_dir();
    path.join("oci-layout").is_file()
        || ((is_root || Image::is_layout(path)) && !Environment::is_at(path))
}

fn inside(image: &Path, path: Option<&Path>, settings: &mut Settings) -> Result<Vec<Input>, Error> {
    if settings.reading == Reading::Verified && (!image.is_dir() || Image::is_layout(image)) {
        let cause = invalid!("--verify needs the files themselves; run it on the unpacked image");
        return Err(Error::new(image.display(), cause));
    }
    let machine = Arc::new(Machine::open_keeping(image, environment::keep)?);
    let paths = path
        .map_or_else(|| Environment::find_in(&*machine.tree), |path| vec![text::from_path(path)]);
    if paths.is_empty() {
        return Err(Error::new(image.display(), invalid!("it holds no Python environment")));
    }
    if settings.targets.is_empty() {
        settings.targets.push(TargetSpec::Machine(machine.clone()));
    }
    let input = |path| Input::Inside {
        label: format!("{}:{path}", text::from_path(image)),
        tree: machine.tree.clone(),
        path,
    };
    Ok(paths.into_iter().map(input).collect())
}
