//! The flags that say what is accepted, and how all flags combine with a configuration file.

use std::fs;
use std::path::{Path, PathBuf};

use super::Console;
use super::settings::Against;
use crate::check::overrides::baseline::{Baseline, MARK};
use crate::check::overrides::{Ignore, Known};
use crate::check::{Overrides, Settings};
use crate::cli::config::{Config, Scope};
use crate::error::{At, Error, invalid};
use crate::input::read_text;
use crate::render::Verbosity;
use crate::system::target::TargetSpec;
use crate::{check, text};

#[derive(Clone, Copy)]
pub enum Section {
    Check,
    Venv,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to accept")]
pub struct Accepting {
    /// Accept findings with this code, or only those whose library, symbol, file path or package
    /// matches GLOB; repeatable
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
    /// The configuration [default: the nearest wheelabi.toml, or [tool.wheelabi] in pyproject.toml]
    #[arg(long, value_name = "FILE", conflicts_with = "no_config")]
    config: Option<PathBuf>,
    /// Use no configuration file
    #[arg(long)]
    no_config: bool,
}

impl Accepting {
    /// `--target`, `--with` and `--baseline` replace the file's; `--exclude` and `--ignore` add.
    pub fn settings(
        &self,
        mut against: Against,
        section: Section,
        console: &Console,
    ) -> Result<Settings, Error> {
        let config = match &self.config {
            Some(path) => Config::open(path)?,
            None if self.no_config => Config::default(),
            None => Config::discover()?,
        };
        if console.verbosity == Verbosity::Verbose && config.path != Path::new("") {
            console.remark(&format!("the configuration is {}", config.path.display()));
        }
        let scope = match section {
            Section::Check => &config.check,
            Section::Venv => &config.venv,
        };
        let directory = config.directory();
        let known = self.known(scope, directory)?;
        let (has_targets, has_with) = (!against.target.is_empty(), !against.with.is_empty());
        against.exclude.extend(config.exclude.iter().cloned());
        let mut settings = against.settings()?;
        for target in scope.targets.iter().filter(|_| !has_targets) {
            let spec = TargetSpec::parse_in(&target.text, directory);
            settings.targets.push(spec.at(&target.place)?);
        }
        for wheel in scope.with.iter().filter(|_| !has_with) {
            settings
                .companions
                .extend(check::read_companions(&directory.join(&wheel.text)).at(&wheel.place)?);
        }
        let strict = self.strict || (config.strict && !self.no_strict);
        let ignores = config.ignores.into_iter().chain(self.ignore.iter().cloned());
        settings.overrides = Overrides::new(config.severities, ignores, known, strict);
        Ok(settings)
    }

    fn known(&self, scope: &Scope, directory: &Path) -> Result<Known, Error> {
        match (&self.write_baseline, &self.baseline, &scope.baseline) {
            (Some(path), ..) => may_replace(path).map(|()| Known::Recording(Default::default())),
            (_, Some(path), _) => read_baseline(path),
            (.., Some(named)) if !self.no_baseline => {
                read_baseline(&directory.join(&named.text)).at(&named.place)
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
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(path, baseline.to_json()))
            .at(&name)?;
        if console.verbosity > Verbosity::Quiet {
            let entries = text::count(baseline.entries(), "entry");
            console.remark(&format!("wrote {entries} to {name}; `--baseline {name}` uses them"));
        }
        Ok(())
    }
}

fn read_baseline(path: &Path) -> Result<Known, Error> {
    let hint = if path.exists() { "" } else { "; `--write-baseline` makes one" };
    let json = read_text(path).map_err(|cause| invalid!("{cause}{hint}")).at(path.display())?;
    Baseline::parse(&json).map(Known::Recorded).at(path.display())
}

/// `--write-baseline dist/*.whl` must not destroy the first wheel.
fn may_replace(path: &Path) -> Result<(), Error> {
    let has_content = fs::metadata(path).is_ok_and(|file| file.is_dir() || file.len() > 0);
    let key = format!("\"{MARK}\"");
    match has_content && !read_text(path).is_ok_and(|text| text.contains(&key)) {
        true => Err(invalid!("it is not a baseline, so it is not replaced")).at(path.display()),
        false => Ok(()),
    }
}
