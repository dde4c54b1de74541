//! Finds and reads `wheelabi.toml`, or `[tool.wheelabi]` in `pyproject.toml`.

mod keys;
mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use source::Source;
use toml::de::DeTable;

use crate::check::overrides::Ignore;
use crate::diagnostic::{Code, Severity};
use crate::error::{At, Cause, Error, invalid};
use crate::index::Address;
use crate::input::{read_bounded, read_named_text, read_text};
use crate::install::wheel::Reading;
use crate::platform::normalize_name;
use crate::system::target::TargetSpec;
use crate::text;

pub const OWN_FILE: &str = "wheelabi.toml";
pub const PYPROJECT: &str = "pyproject.toml";
/// Room for thousands of ignores.
const MOST_BYTES: usize = 1 << 20;

/// A value, with the `file:line` that an error about it names.
#[derive(Debug)]
pub struct Placed {
    pub text: String,
    pub place: String,
}

/// What `check` and `venv` each have of their own: a project's wheels are promised to other
/// systems than the one that its environment is on.
#[derive(Debug, Default)]
pub struct Scope {
    pub targets: Vec<Placed>,
    pub with: Vec<Placed>,
    pub baseline: Option<Placed>,
    pub reading: Option<Reading>,
}

#[derive(Default)]
pub struct Config {
    /// Empty if there is no file.
    pub path: PathBuf,
    pub text: String,
    pub check: Scope,
    pub venv: Scope,
    pub oldest: Vec<TargetSpec>,
    pub exclude: Vec<String>,
    imports: Vec<String>,
    pub indexes: Vec<Address>,
    pub strict: bool,
    pub severities: BTreeMap<Code, Severity>,
    pub ignores: Vec<Ignore>,
}

impl Config {
    /// What its paths are relative to.
    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// As `--import` takes them.
    pub fn imports(&self) -> impl Iterator<Item = String> {
        self.imports.iter().map(|import| match import.ends_with(".py") || import.contains('/') {
            true => self.directory().join(import).display().to_string(),
            false => import.clone(),
        })
    }

    /// The nearest configuration from the working directory upwards, or else the defaults.
    pub fn discover() -> Result<Config, Error> {
        let depth = std::env::current_dir().map_or(1, |directory| directory.ancestors().count());
        // Relative paths keep reports the same wherever the project is checked out.
        let mut directory = PathBuf::new();
        for _ in 0..depth {
            let [own, shared] = [OWN_FILE, PYPROJECT].map(|name| directory.join(name));
            let from_shared = if shared.is_file() { read(&shared, read_text)? } else { None };
            match (own.symlink_metadata().is_ok(), from_shared) {
                (true, Some(_)) => {
                    let (own, shared) = (own.display(), shared.display());
                    return Err(Error::usage(invalid!(
                        "both {own} and {shared} configure wheelabi; keep one"
                    )));
                }
                (true, None) => return Ok(read(&own, read_text)?.unwrap_or_default()),
                (false, Some(config)) => return Ok(config),
                (false, None) => directory.push(".."),
            }
        }
        Ok(Config::default())
    }

    pub fn open(path: &Path) -> Result<Config, Error> {
        read(path, read_named_text)?
            .ok_or_else(|| invalid!("it has no [tool.wheelabi] table"))
            .at(path.display())
    }
}

/// `None` for a `pyproject.toml` that says nothing to wheelabi.
fn read(
    path: &Path,
    read_text: fn(&Path) -> Result<String, Cause>,
) -> Result<Option<Config>, Error> {
    let is_shared = path.ends_with(PYPROJECT);
    // Faults in a file that is not meant for us must not stop a check.
    let names_us = |bytes: Vec<u8>| {
        let mut letters = text::of_file(&bytes).to_ascii_lowercase();
        letters.retain(|letter| letter.is_ascii_alphabetic());
        letters.contains("wheelabi")
    };
    let bytes = || std::fs::File::open(path).and_then(read_bounded);
    if is_shared && path.is_file() && bytes().is_ok_and(|bytes| !names_us(bytes)) {
        return Ok(None);
    }
    let source = Source { name: text::from_path(path), text: read_text(path).at(path.display())? };
    if source.text.len() > MOST_BYTES {
        let cause = format!("it is over the limit of {} MiB for a configuration", MOST_BYTES >> 20);
        return Err(Error::new(path.display(), Cause::OverLimit(cause)));
    }
    let document = source.parse()?;
    let table = match nested_table(&source, &document, is_shared)? {
        Some(table) => table,
        None if is_shared => return Ok(None),
        None => &document,
    };
    Ok(Some(Config {
        path: path.to_owned(),
        text: source.text.clone(),
        ..keys::config(&source, table)?
    }))
}

/// `[tool.wheelabi]`, which a file of any name may use. A near miss is an error, as the settings
/// under it would otherwise be dropped in silence.
fn nested_table<'d>(
    source: &Source,
    document: &'d DeTable<'d>,
    is_shared: bool,
) -> Result<Option<&'d DeTable<'d>>, Error> {
    let is_ours = |name: &str| normalize_name(name).replace('-', "") == "wheelabi";
    let misspelt = |name: &str| format!("unknown table [{name}]; did you mean [tool.wheelabi]?");
    let mut found = None;
    for (outer, value) in document {
        let name: &str = outer.get_ref();
        if is_ours(name) {
            return Err(source.error(outer, misspelt(name)));
        }
        if !["tool", "tools"].contains(&name.to_lowercase().as_str()) {
            continue;
        }
        let tools = value.get_ref().as_table().into_iter().flatten();
        for (inner, value) in tools.filter(|(inner, _)| is_ours(inner.get_ref())) {
            let name = format!("{name}.{}", inner.get_ref());
            if name != "tool.wheelabi" {
                return Err(source.error(inner, misspelt(&name)));
            }
            found = Some(source.table(&name, value)?);
        }
    }
    let stray = document.keys().find(|key| keys::TOP.contains(&key.get_ref().as_ref()));
    if found.is_some()
        && !is_shared
        && let Some(key) = stray
    {
        return Err(source.error(key, format!("`{}` is outside [tool.wheelabi]", key.get_ref())));
    }
    Ok(found)
}
