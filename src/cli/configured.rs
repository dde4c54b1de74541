//! The flags that say what is accepted, and how all flags combine with a configuration file.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Console;
use super::config::{Config, Scope};
use super::protected::{Destinations, Written};
use super::settings::Against;
use super::whole_file::{WholeFile, destination};
use crate::check::overrides::baseline::{Baseline, MARK};
use crate::check::overrides::{Ignore, Known};
use crate::check::{Overrides, Settings};
use crate::error::{At, Cause, Error, invalid};
use crate::input::{read_named_text, read_text};
use crate::install::wheel::Reading;
use crate::render::Verbosity;
use crate::system::machine::Machine;
use crate::system::target::TargetSpec;
use crate::{check, text};

#[derive(Clone, Copy)]
pub enum Section {
    Check,
    Venv,
}

impl Section {
    fn of(self, config: &Config) -> &Scope {
        match self {
            Section::Check => &config.check,
            Section::Venv => &config.venv,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to accept")]
pub struct Accepting {
    /// Accept findings with this code, or only those whose library, symbol, file path or package
    /// matches GLOB; `warning[CODE]` in place of CODE leaves errors; repeatable
    #[arg(long, value_name = "CODE[:GLOB]", value_parser = Ignore::from_flag)]
    ignore: Vec<Ignore>,
    /// Fail on warnings too
    #[arg(long, overrides_with = "no_strict")]
    strict: bool,
    /// Do not fail on warnings, whatever the configuration says
    #[arg(long)]
    no_strict: bool,
    /// Accept the findings that this file records
    #[arg(long, value_name = "FILE", conflicts_with_all = ["write_baseline", "no_baseline"])]
    baseline: Option<PathBuf>,
    /// Record today's errors and warnings in this file, and accept them
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
    /// Do not use the configured baseline
    #[arg(long)]
    no_baseline: bool,
    #[command(flatten)]
    configuring: Configuring,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to accept")]
pub struct Configuring {
    /// The configuration [default: the nearest wheelabi.toml, or [tool.wheelabi] in pyproject.toml]
    #[arg(long, value_name = "FILE", conflicts_with = "no_config")]
    config: Option<PathBuf>,
    /// Use no configuration file
    #[arg(long)]
    no_config: bool,
}

impl Configuring {
    pub fn open(&self, console: &Console) -> Result<Config, Error> {
        let config = match &self.config {
            Some(path) => Config::open(path)?,
            None if self.no_config => Config::default(),
            None => Config::discover()?,
        };
        if console.verbosity == Verbosity::Verbose && config.path != Path::new("") {
            console.remark(&format!("the configuration is {}", config.path.display()));
        }
        Ok(config)
    }

    /// For the commands that have no baseline and no `strict`.
    pub fn settings(
        &self,
        against: Against,
        section: Section,
        ignores: &[Ignore],
        console: &Console,
    ) -> Result<Settings, Error> {
        let config = self.open(console)?;
        let overrides = Arc::new(overrides(&config, ignores));
        Ok(Settings { overrides, ..combine(against, &config, section, console)? })
    }
}

pub fn overrides(config: &Config, ignores: &[Ignore]) -> Overrides {
    Overrides::new(config.severities.clone(), config.ignores.iter().chain(ignores).cloned())
}

/// `--target`, `--oldest` and `--with` replace the file's; `--exclude` and `--import` add.
fn combine(
    mut against: Against,
    config: &Config,
    section: Section,
    console: &Console,
) -> Result<Settings, Error> {
    let (scope, directory) = (section.of(config), config.directory());
    let has_with = !against.with.is_empty();
    against.exclude.extend(config.exclude.iter().cloned());
    against.imports.extend(config.imports());
    let client = against.network.client(".".as_ref(), config, console)?;
    let mut settings = Settings { client, ..against.settings()? };
    if settings.targets.is_empty() {
        settings.are_targets_configured = true;
        for target in &scope.targets {
            settings.targets.push(TargetSpec::parse_in(&target.text, directory).at(&target.place)?);
        }
    }
    if settings.oldest.is_empty() {
        settings.oldest = config.oldest.clone();
    }
    let configured = if has_with { &[][..] } else { &scope.with };
    for wheel in configured {
        let companions = check::read_companions(&directory.join(&wheel.text));
        settings.companions.extend(companions.at(&wheel.place)?);
    }
    Ok(settings)
}

impl Accepting {
    /// Adds the baseline to `destinations`, and refuses any that a flag or the file has it read.
    pub fn settings(
        &self,
        against: Against,
        section: Section,
        asked: Option<Reading>,
        destinations: &mut Destinations,
        console: &Console,
    ) -> Result<Settings, Error> {
        let config = self.configuring.open(console)?;
        let (scope, directory) = (section.of(&config), config.directory());
        let mut overrides = overrides(&config, &self.ignore);
        overrides.known = self.known(scope, directory)?;
        overrides.strict = self.strict || (config.strict && !self.no_strict);
        let reading = match asked {
            Some(Reading::Quick) => Reading::Quick,
            _ => asked.max(scope.reading).unwrap_or_default(),
        };
        let upload = reading == Reading::ForUpload;
        overrides.upload = upload;

        let configured = [&config.check, &config.venv].into_iter().flat_map(|it| &it.baseline);
        for path in configured.map(|it| directory.join(&it.text)).chain(self.baseline.clone()) {
            destinations.spare(&path, "the baseline")?;
        }
        if let Some(path) = &self.write_baseline {
            destinations.add(path, Written::Baseline)?;
        }
        destinations.spare(&config.path, "the configuration")?;
        let settings = combine(against, &config, section, console)?;
        for target in &settings.targets {
            if let TargetSpec::Machine(machine) = target
                && !machine.is_host
            {
                destinations
                    .spare(&Machine::path_in(&text::to_path(&machine.label)), "a target")?;
            }
        }
        Ok(Settings { overrides: Arc::new(overrides), upload, reading, ..settings })
    }

    fn known(&self, scope: &Scope, directory: &Path) -> Result<Known, Error> {
        match (&self.write_baseline, &self.baseline, &scope.baseline) {
            (Some(path), ..) => may_replace(path).map(|()| Known::Recording(Default::default())),
            (_, Some(path), _) => read_baseline(path, read_named_text),
            (.., Some(named)) if !self.no_baseline => {
                read_baseline(&directory.join(&named.text), read_text).at(&named.place)
            }
            _ => Ok(Known::Nothing),
        }
    }

    /// Writes the baseline, if one was asked for. An incomplete run leaves the old one in place.
    pub fn record(
        &self,
        overrides: &Overrides,
        is_complete: bool,
        console: &Console,
    ) -> Result<(), Error> {
        let Some(path) = &self.write_baseline else { return Ok(()) };
        let name = path.display();
        if !is_complete {
            return Err(invalid!("not written, as an input could not be read")).at(name);
        }
        let baseline = overrides.take_recording();
        let mut file = WholeFile::create(path).at(&name)?;
        file.writer.write_all(baseline.to_json().as_bytes()).at(&name)?;
        file.finish().at(&name)?;
        if console.verbosity > Verbosity::Quiet {
            let entries = text::count(baseline.entries(), "entry");
            console.remark(&format!("wrote {entries} to {name}; `--baseline {name}` uses them"));
        }
        Ok(())
    }
}

fn read_baseline(path: &Path, read: fn(&Path) -> Result<String, Cause>) -> Result<Known, Error> {
    let hint = if path.exists() { "" } else { "; `--write-baseline` makes one" };
    let json = read(path).map_err(|cause| invalid!("{cause}{hint}")).at(path.display())?;
    Baseline::parse(&json).map(Known::Recorded).at(path.display())
}

/// `--write-baseline dist/*.whl` must not destroy the first wheel.
fn may_replace(path: &Path) -> Result<(), Error> {
    let has_content = path.is_dir()
        || destination(path)
            .is_some_and(|real| fs::metadata(real).is_ok_and(|file| file.len() > 0));
    let key = format!("\"{MARK}\"");
    match has_content && !read_text(path).is_ok_and(|text| text.contains(&key)) {
        true => Err(invalid!("it is not a baseline, so it is not replaced")).at(path.display()),
        false => Ok(()),
    }
}
