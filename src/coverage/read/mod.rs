//! Tells what kind of input a path is, and reads it into a [`Project`].

mod directory;
mod files;
mod links;
mod poetry;
mod poetry_roots;
mod pylock;
mod uv;

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::constraint::Constraint;
use super::project::Project;
use crate::platform::normalize_name;
use crate::{input, text};

const LOCK_NAMES: [&str; 3] = ["uv.lock", "poetry.lock", "pylock.toml"];
const EXPECTED: &str = "a pylock.toml, a uv.lock, a poetry.lock or a directory of wheels";

/// The path to read: a project's directory stands for the lock file in it.
pub fn locate(path: &Path) -> PathBuf {
    let has_wheels = directory::files_in(path)
        .is_ok_and(|paths| paths.iter().any(|path| files::is_wheel(&text::from_path(path))));
    let mut locks = LOCK_NAMES.iter().map(|name| path.join(name));
    locks.find(|lock| !has_wheels && lock.is_file()).unwrap_or_else(|| path.to_owned())
}

/// An error is the cause, as a sentence about the path.
pub fn read(path: &Path) -> Result<Project, String> {
    if path.is_dir() {
        return directory::read(&directory::files_in(path)?);
    }
    if path.is_file() && files::is_wheel(&text::from_path(path)) {
        return directory::read(&[path.to_owned()]);
    }
    let text = read_text(path)?;
    read_lock(&text, path.parent().unwrap_or(Path::new("")))
}

/// Goes by the content, as lock files get renamed. Relative paths start from `base`.
pub fn read_lock(text: &str, base: &Path) -> Result<Project, String> {
    if text.trim().is_empty() {
        return Err(format!("it is empty; expected {EXPECTED}"));
    }
    let table: toml::Table = from_toml(text).map_err(|cause| {
        if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
            format!("it holds an unresolved merge conflict ({cause})")
        } else {
            format!("it is not TOML ({cause}); expected {EXPECTED}")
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
        Err("it describes a project but locks nothing; give the project's lock file".to_owned())
    } else {
        Err(format!("it is TOML, but not a whole lock file of a known kind; expected {EXPECTED}"))
    }
}

/// UTF-8, or the UTF-16 that PowerShell writes when output is redirected.
pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes =
        File::open(path).and_then(input::read_bounded).map_err(|error| text::cause(&error))?;
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks::<2>();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().filter(|_| odd.is_empty())
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8(rest.to_vec()).ok(),
    };
    text.ok_or_else(|| format!("it is not UTF-8 text; expected {EXPECTED}"))
}

fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        format!("line {line}: {}", error.message().trim())
    })
}

fn python_constraint(text: Option<&str>) -> Result<Constraint, String> {
    text.map_or_else(|| Ok(Constraint::default()), Constraint::parse_python)
}

fn package_name(name: &str) -> Result<String, String> {
    let normalized = normalize_name(name);
    let is_valid = !normalized.is_empty() && links::Requirement::name_in(name) == name;
    is_valid.then_some(normalized).ok_or_else(|| format!("`{name}` is not a package's name"))
}

fn in_package(name: &str) -> impl Fn(String) -> String {
    move |cause| format!("package {name}: {cause}")
}
