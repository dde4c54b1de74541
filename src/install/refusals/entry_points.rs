//! `entry_points.txt`. pip reads it line by line with `importlib.metadata`, and uv and PyPI read it
//! as Python's `configparser` does.

use std::collections::BTreeSet;

use super::{Part, Refusals, shown};
use crate::platform::Refuser::{self, Pip, PipAndUv, Pypi, Uv};

struct EntryPoint<'a> {
    group: &'a str,
    name: &'a str,
    value: String,
    indent: usize,
}

pub(super) fn check(text: &str, file: &str, refusals: &mut Refusals) {
    let mut refuse = |by, cause: String| refusals.add(by, Part::EntryPoint, Some(file), cause);
    let is_header = |line: &&str| line.starts_with('[') && line.ends_with(']');
    let mut lines = text.lines().map(str::trim).skip_while(|line| !is_header(line));
    let is_stray = |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.contains('=');
    if let Some(line) = lines.find(|line| is_stray(line) && !is_header(line)) {
        let by = if parse(text).is_ok() { Pip } else { PipAndUv };
        return refuse(by, format!("`{}` is not of the form `name = value`", shown(line)));
    }
    let entry_points = match parse(text) {
        Ok(entry_points) => entry_points,
        Err(cause) => return refuse(Uv, cause),
    };
    let headers = text.lines().map(str::trim).filter(is_header);
    let seen_by_pip = BTreeSet::from_iter(headers.map(|line| line.trim_matches(['[', ']'])));
    for EntryPoint { group, name, value, .. } in entry_points {
        if !matches!(group, "console_scripts" | "gui_scripts") {
            continue;
        }
        let script = shown(name);
        if let Some(by) = refuser_of_script(&value) {
            // pip sees no group whose line goes on after the bracket.
            let by = if by == PipAndUv && !seen_by_pip.contains(group) { Uv } else { by };
            let value = shown(&value);
            refuse(by, format!("the script {script} is `{value}`, and not `module:function`"));
        } else if name.contains('/') || matches!(name, "." | "..") {
            refuse(Uv, format!("the script {script} is named by a path"));
        } else if is_reserved(name) {
            refuse(Uv, format!("the script {script} would replace the interpreter"));
        } else if !name.chars().all(is_in_reference) {
            refuse(Pypi, format!("the name of the script `{script}` has an unusual character"));
        }
    }
}

/// uv's `reserved_script_name`.
pub(super) fn is_reserved(script: &str) -> bool {
    let script = script.to_ascii_lowercase();
    let name = script.strip_suffix(".py").unwrap_or(&script);
    let minor = name.strip_prefix("python3.").map(|minor| minor.trim_end_matches('t'));
    let minor = minor.or_else(|| name.strip_prefix("pythonw3.")?.strip_suffix('t'));
    ["python", "pythonw", "python3", "graalpy", "pypy", "pypy2", "pypy3"].contains(&name)
        || minor.is_some_and(|minor| minor.parse::<u8>().is_ok())
}

fn parse(text: &str) -> Result<Vec<EntryPoint<'_>>, String> {
    if text.starts_with('\u{feff}') {
        return Err("it begins with a byte order mark (BOM)".to_owned());
    }
    let (mut found, mut seen, mut group) = (Vec::<EntryPoint>::new(), BTreeSet::new(), None);
    for written in text.lines() {
        let (line, indent) = (written.trim(), written.len() - written.trim_start().len());
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some(last) = found.last_mut()
            && Some(last.group) == group
            && indent > last.indent
        {
            last.value.extend(["\n", line]);
            continue;
        }
        let header = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']'));
        let key = match (header, group, line.split_once('=')) {
            (Some((name, _)), ..) if !name.is_empty() => (*group.insert(name), ""),
            (_, Some(group), Some((name, value))) if !name.is_empty() => {
                let (name, value) = (name.trim(), value.trim().to_owned());
                found.push(EntryPoint { group, name, value, indent });
                (group, name)
            }
            _ => return Err(format!("`{}` is no `[group]`, nor an entry of one", shown(line))),
        };
        if !seen.insert(key) {
            return Err(format!("`{}` repeats an earlier name", shown(line)));
        }
    }
    Ok(found)
}

fn refuser_of_script(value: &str) -> Option<Refuser> {
    let Some((module, rest)) = value.split_once(':') else { return Some(PipAndUv) };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_identifier = |part: &str| !part.is_empty() && part.chars().all(is_word);
    let suits_pip = module.trim_start().split('.').all(is_identifier) && rest.starts_with(is_word);
    let (function, extras) = rest.split_once('[').unwrap_or((rest, "none]"));
    let is_reference = |text: &str| !text.is_empty() && text.chars().all(is_in_reference);
    let suits_uv = is_reference(module.trim_end())
        && is_reference(function.trim())
        && extras.strip_suffix(']').is_some_and(|extras| !extras.is_empty());
    Refuser::among(!suits_pip, !suits_uv)
}

fn is_in_reference(character: char) -> bool {
    character.is_alphanumeric() || "_-.".contains(character)
}
