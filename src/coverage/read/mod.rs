//! Tells what kind of input each path is, and reads them into [`Project`]s.

mod directory;
mod files;
mod links;
mod poetry;
mod poetry_roots;
mod pylock;
mod requirements;
mod uv;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;

pub use directory::{files_in, requires_python};

use super::project::Project;
use super::{Request, commands};
use crate::error::{At, Cause, Error, invalid};
use crate::input::{line_at, read_named_text, text_of};
use crate::platform::{Constraint, parse_name};
use crate::text;

/// The last four are not read, but get the command that makes what is.
const LOCK_NAMES: [&str; 8] = [
    "uv.lock",
    "poetry.lock",
    "pylock.toml",
    "requirements.txt",
    "pdm.lock",
    "Pipfile.lock",
    "pyproject.toml",
    "environment.yml",
];
/// Parsed TOML takes many times the memory of its text.
const MOST_BYTES: usize = 32 << 20;
const EXPECTED: &str =
    "a pylock.toml, a uv.lock, a poetry.lock, a requirements.txt or a directory of wheels";

/// The path to read: a project's directory stands for the lock file in it.
fn locate(path: &Path) -> PathBuf {
    let has_wheels = files_in(path)
        .is_ok_and(|paths| paths.iter().any(|path| files::is_wheel(&text::from_path(path))));
    let mut locks = LOCK_NAMES.iter().map(|name| path.join(name));
    locks.find(|lock| !has_wheels && lock.is_file()).unwrap_or_else(|| path.to_owned())
}

/// What is judged in one report.
pub struct Input {
    /// Never empty.
    pub paths: Vec<PathBuf>,
    pub project: Project,
}

impl Input {
    pub fn name(&self) -> String {
        text::list(&Vec::from_iter(self.paths.iter().map(|path| name(path))), 3)
    }
}

fn name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { text::from_path(path) }
}

/// All requirements files make one input, as do all wheels and directories. Each lock is its own.
pub fn read(request: &Request) -> Result<Vec<Input>, Error> {
    let (mut inputs, mut directories, mut files, mut texts) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for path in request.paths.iter().map(|path| locate(path)).unique() {
        let is_piped = path == Path::new("-");
        if !is_piped && (path.is_dir() || path.is_file() && files::is_wheel(&name(&path))) {
            files.extend(if path.is_dir() {
                files_in(&path).at(name(&path))?
            } else {
                vec![path.clone()]
            });
            directories.push(path);
            continue;
        }
        let text = if is_piped { text_of(std::io::stdin()) } else { read_named_text(&path) };
        let text = text.at(name(&path))?;
        commands::refuse_other_kinds(&path, &text, request).at(name(&path))?;
        if requirements::is_meant(&path, &text) {
            texts.push((path, text));
        } else {
            let project =
                read_lock(&text, path.parent().unwrap_or(Path::new(""))).at(name(&path))?;
            inputs.push(Input { paths: vec![path], project });
        }
    }
    if let Some((first, _)) = texts.first() {
        let mut parser = requirements::Parser::new(request.client.as_deref()).at(name(first))?;
        for (path, text) in &texts {
            parser.add(path, text).at(name(path))?;
        }
        let project = parser.finish().at(name(first))?;
        inputs.push(Input { paths: texts.into_iter().map(|(path, _)| path).collect(), project });
    }
    if let Some(first) = directories.first() {
        let project = directory::read(&files).at(name(first))?;
        inputs.push(Input { paths: directories, project });
    }
    Ok(inputs)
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
