//! `wheelabi venv`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::check::{
    Reporting, {self},
};
use super::configured::Section;
use super::settings::Against;
use super::{Console, Status};
use crate::check::Settings;
use crate::error::{Error, invalid};
use crate::input::{Image, Input};
use crate::install::environment::Environment;
use crate::system::machine::Machine;
use crate::system::target::TargetSpec;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  wheelabi venv
  wheelabi venv .venv --package torch --package torchvision
  wheelabi venv .venv --target cluster.snapshot
  wheelabi venv app-image.tar
  wheelabi venv /opt/venv --in app-image.tar";

/// Audit an installed environment, on this machine or for another
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A venv, conda environment or --target directory, or an image that holds one
    /// [default: the active environment, then ./.venv]
    path: Option<PathBuf>,
    /// Look for PATH inside this image or sysroot, which is then also the default target
    #[arg(long = "in", value_name = "IMAGE")]
    inside: Option<PathBuf>,
    /// Audit only this package and what it loads; repeatable
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Status, Error> {
    if !arguments.against.oldest.is_empty() {
        return Err(Error::usage(invalid!(
            "--oldest applies to the tags of wheels; name the distribution with --target instead"
        )));
    }
    let reporting = &arguments.reporting;
    let mut destinations = reporting.destinations()?;
    let settings = reporting.accepting.settings(
        arguments.against,
        Section::Venv,
        false,
        &mut destinations,
        console,
    )?;
    if let Some(path) = arguments.inside.as_ref().or(arguments.path.as_ref()) {
        destinations.spare(&Machine::path_in(path), "an input")?;
    }
    let mut settings = Settings { packages: arguments.package, ..settings };
    settings.layout = arguments.reporting.wants_layout();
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
    check::report(inputs, std::iter::empty(), &settings, reporting, &destinations, console)
}

fn default_environment() -> Result<PathBuf, Error> {
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(std::env::var_os)
        .find(|path| !path.is_empty());
    let found = active
        .map(PathBuf::from)
        .or_else(|| Some(PathBuf::from(".venv")).filter(|path| path.is_dir()));
    found.ok_or_else(|| {
        Error::usage(invalid!(
            "no environment is active and there is no ./.venv; name one: `wheelabi venv PATH`"
        ))
    })
}

/// An image or a root file system, rather than an environment or its interpreter.
fn is_machine(path: &Path) -> bool {
    match path.is_dir() {
        true => {
            path.join("oci-layout").is_file()
                || (Image::is_layout(path) && !Environment::is_at(path))
                || (path.join("etc").is_dir()
                    && path.join("usr").is_dir()
                    && !Environment::is_at(path))
        }
        false => {
            path.is_file() && !path.parent().is_some_and(|directory| directory.ends_with("bin"))
        }
    }
}

fn inside(image: &Path, path: Option<&Path>, settings: &mut Settings) -> Result<Vec<Input>, Error> {
    let machine = Arc::new(Machine::open(image)?);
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
