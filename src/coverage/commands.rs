//! The commands that turn what `coverage` does not read into what it does.

use std::path::{Path, PathBuf};

use super::Request;
use crate::error::{Cause, invalid};
use crate::platform::Release;
use crate::text::{self, has_ending, shell_word};

fn word(path: &Path) -> String {
    shell_word(&text::from_path(path))
}

/// ` --target T` for each target, and likewise for each Python.
fn flags(request: &Request) -> String {
    let targets = request.targets.iter().map(|target| format!(" --target {}", shell_word(target)));
    targets.chain(request.pythons.iter().map(|python| format!(" --python {python}"))).collect()
}

fn piped(command: &str, request: &Request) -> String {
    format!("{command} | wheelabi coverage --online -{}", flags(request))
}

/// Pins requirements, for `oldest` and every later Python.
pub fn compile(paths: &[PathBuf], oldest: Option<Release>, request: &Request) -> String {
    let files = Vec::from_iter(paths.iter().map(|path| word(path))).join(" ");
    let python = oldest.map(|it| format!(" --python-version {it}")).unwrap_or_default();
    let flags = "--universal --emit-index-url --emit-find-links";
    piped(&format!("uv pip compile {flags}{python} {files}"), request)
}

/// Fails, with a command, for the files of other tools.
pub fn refuse_other_kinds(path: &Path, text: &str, request: &Request) -> Result<(), Cause> {
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    let beside = |command: &str| match path.parent() {
        Some(directory) if directory != "" => format!("(cd {} && {command})", word(directory)),
        _ => command.to_owned(),
    };
    let (what, command) = if text.starts_with('{') && text.contains("\"pipfile-spec\"") {
        ("is Pipenv's lock", piped(&beside("pipenv requirements --hash"), request))
    } else if path.ends_with("Pipfile") {
        ("locks nothing", piped(&beside("pipenv lock >&2 && pipenv requirements --hash"), request))
    } else if path.ends_with("pdm.lock") || has_line("[metadata]") && has_line("lock_version") {
        ("is PDM's lock", piped(&beside("pdm export"), request))
    } else if has_line("dependencies:") || has_ending(path, ".yml") || has_ending(path, ".yaml") {
        let create = format!("conda env create --prefix ./conda-env --file {}", word(path));
        (
            "names conda's packages, which are not wheels",
            format!("{create} && wheelabi venv ./conda-env"),
        )
    } else if has_line("[tool.poetry") && !has_line("[project]") {
        let lock = word(&path.with_file_name("poetry.lock"));
        let coverage = format!("wheelabi coverage --online {lock}{}", flags(request));
        ("locks nothing", format!("{} && {coverage}", beside("poetry lock")))
    } else if has_line("[project]")
        || ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|it| path.ends_with(it))
    {
        let oldest = request.pythons.iter().min().map(|python| python.build.version);
        ("locks nothing", compile(&[path.to_owned()], oldest, request))
    } else {
        return Ok(());
    };
    Err(invalid!("it {what}; run `{command}`"))
}
