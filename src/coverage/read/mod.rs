//! Tells what kind of input a path is, and reads it into a [`Project`].

mod directory;
mod files;
mod links;
mod poetry;
mod poetry_roots;
mod pylock;
mod requirements;
mod uv;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::project::Project;
use crate::error::{Cause, invalid};
use crate::input::{line_at, read_named_text};
use crate::platform::{Constraint, parse_name};
use crate::text;

const LOCK_NAMES: [&str; 4] = ["uv.lock", "poetry.lock", "pylock.toml", "requirements.txt"];
/// Parsed TOML takes many times the memory of its text.
const MOST_BYTES: usize = 32 << 20;
const EXPECTED: &str =
    "a pylock.toml, a uv.lock, a poetry.lock, a requirements.txt or a directory of wheels";

/// The path to read: a project's directory stands for the lock file in it.
pub fn locate(path: &Path) -> PathBuf {
    let has_wheels = directory::files_in(path)
        .is_ok_and(|paths| paths.iter().any(|path| files::is_wheel(&text::from_path(path))));
    let mut locks = LOCK_NAMES.iter().map(|name| path.join(name));
    locks.find(|lock| !has_wheels && lock.is_file()).unwrap_or_else(|| path.to_owned())
}

pub fn read(path: &Path) -> Result<Project, Cause> {
    if path.is_dir() {
        return directory::read(&directory::files_in(path)?);
    }
    if path.is_file() && files::is_wheel(&text::from_path(path)) {
        return directory::read(&[path.to_owned()]);
    }
    let text = read_named_text(path)?;
    if requirements::is_meant(path, &text) {
        return requirements::read(path, &text);
    }
    read_lock(&text, path.parent().unwrap_or(Path::new("")))
}

/// Goes by the content, as lock files get renamed. Relative paths start from `base`.
pub fn read_lock(text: &str, base: &Path) -> Result<Project, Cause> {
    if text.trim().is_empty() {
        return Err(invalid!("it is empty; expected {EXPECTED}"));
    }
    if text.len() > MOST_BYTES {
        let limit = MOST_BYTES >> 20;
        return Err(Cause::OverLimit(format!("it is over the limit of {limit} MiB for a lock")));
    }
    let table: toml::Table = from_toml(text).map_err(|cause| {
        if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
            invalid!("it holds an unresolved merge conflict ({cause})")
        } else {
            invalid!("it is not TOML ({cause}); expected {EXPECTED}")
        }
    })?;
    let has = |key| table.contains_key(key);
    if has("lock-version") {
        pylock::read(text, base)
    } else if table.get("metadata").is_some_and(|it| it.get("python-versions").is_some()) {
        poetry::read(text, base)
    } else if has("version") && has("requires-python") {
        uv::read(text, base)
    } else if has("project") || has("tool") {
        Err(invalid!("it describes a project but locks nothing; give the project's lock file"))
    } else {
        Err(invalid!("it is TOML, but not a whole lock file of a known kind; expected {EXPECTED}"))
    }
}

fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, Cause> {
    toml::from_str(text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = line_at(text.as_bytes(), start);
        invalid!("line {line}: {}", error.message().trim())
    })
}

fn python_constraint(text: Option<&str>) -> Result<Constraint, Cause> {
    text.map_or_else(|| Ok(Constraint::default()), Constraint::parse_python)
}

fn package_name(name: &str) -> Result<String, Cause> {
    parse_name(name).ok_or_else(|| invalid!("`{name}` is not a package's name"))
}

fn in_package(name: &str) -> impl Fn(Cause) -> Cause {
    move |cause| cause.within(format!("package {name}"))
}
