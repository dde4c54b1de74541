//! The keys of a configuration, and what each may hold.

use std::collections::BTreeMap;

use globset::{Glob, GlobSet};
use toml::de::DeTable;

use super::source::{Source, Value, items};
use super::{Config, Placed, Scope};
use crate::check::overrides::ignore::{Field, Ignore, parse_code, parse_glob};
use crate::diagnostic::{Code, Severity};
use crate::error::{Error, invalid, unknown};
use crate::index::Address;
use crate::install::wheel::Reading;
use crate::system::target::TargetSpec;

pub(super) const TOP: &[&str] = &[
    "targets",
    "oldest",
    "exclude",
    "with",
    "imports",
    "strict",
    "quick",
    "verify",
    "upload",
    "baseline",
    "severity",
    "ignore",
    "venv",
    "index-url",
];
const VENV: &[&str] = &["targets", "baseline", "verify"];
const IGNORE: &[&str] = &[
    "code",
    "file",
    "package",
    "symbol",
    "library",
    "item",
    "match",
    "severity",
    "platform",
    "reason",
    "allow-unused",
];

pub(super) fn config(source: &Source, table: &DeTable<'_>) -> Result<Config, Error> {
    only_known(source, table, TOP)?;
    let mut config = Config { check: scope(source, table)?, ..Config::default() };
    if let Some(value) = table.get("exclude") {
        let checked = |text: &str, _: &Value<'_>| match parse_glob(text).map(|_| Glob::new(text))? {
            Ok(_) => Ok(text.to_owned()),
            Err(error) => Err(invalid!("`{text}` is not a glob: {}", error.kind())),
        };
        config.exclude = source.each("exclude", value, checked)?;
    }
    if let Some(value) = table.get("imports") {
        config.imports = source.each("imports", value, |text, _| Ok(text.to_owned()))?;
    }
    if let Some(value) = table.get("oldest") {
        config.oldest = source.each("oldest", value, |text, _| TargetSpec::parse_oldest(text))?;
    }
    if let Some(value) = table.get("index-url") {
        config.indexes = source.each("index-url", value, |text, _| Address::parse(text))?;
    }
    if let Some(value) = table.get("strict") {
        config.strict = source.flag("strict", value)?;
    }
    if let Some(value) = table.get("severity") {
        config.severities = severities(source, source.table("severity", value)?)?;
    }
    for value in table.get("ignore").into_iter().flat_map(items) {
        config.ignores.push(ignore(source, value)?);
    }
    if let Some(value) = table.get("venv") {
        let table = source.table("venv", value)?;
        only_known(source, table, VENV)?;
        config.venv = scope(source, table)?;
    }
    Ok(config)
}

fn only_known(source: &Source, table: &DeTable<'_>, known: &[&str]) -> Result<(), Error> {
    let unknown_keys = table.keys().filter(|key| !known.contains(&key.get_ref().as_ref()));
    let Some(key) = unknown_keys.min_by_key(|key| key.span().start) else { return Ok(()) };
    let name: &str = key.get_ref();
    let message = match TOP.contains(&name) {
        true => invalid!("`{name}` does not belong in this table; move it to the top level"),
        false => unknown("key", name, known),
    };
    Err(source.error(key, message))
}

fn scope(source: &Source, table: &DeTable<'_>) -> Result<Scope, Error> {
    let placed = |text: &str, at: &Value<'_>| Placed { text: text.into(), place: source.place(at) };
    let list = |key: &str| match table.get(key) {
        Some(value) => source.each(key, value, |text, at| Ok(placed(text, at))),
        None => Ok(Vec::new()),
    };
    let baseline = table
        .get("baseline")
        .map(|value| source.string("baseline", value).map(|text| placed(text, value)));
    let (baseline, reading) = (baseline.transpose()?, reading(source, table)?);
    Ok(Scope { targets: list("targets")?, with: list("with")?, baseline, reading })
}

/// `None` if no key asks for more or less than the default.
fn reading(source: &Source, table: &DeTable<'_>) -> Result<Option<Reading>, Error> {
    let keys =
        [("quick", Reading::Quick), ("verify", Reading::Verified), ("upload", Reading::ForUpload)];
    let mut chosen = None;
    for (key, reading) in keys {
        let Some(value) = table.get(key) else { continue };
        if !source.flag(key, value)? {
            continue;
        }
        if chosen == Some(Reading::Quick) {
            return Err(source.error(value, format!("`{key}` and `quick` cannot both be true")));
        }
        chosen = Some(reading);
    }
    Ok(chosen)
}

fn severities(source: &Source, table: &DeTable<'_>) -> Result<BTreeMap<Code, Severity>, Error> {
    let mut severities = BTreeMap::new();
    for (key, value) in table {
        let code = parse_code(key.get_ref()).map_err(|cause| source.error(key, cause))?;
        let severity = match source.string(code.name(), value)? {
            "error" => Ok(Severity::Error),
            "warning" => Ok(Severity::Warning),
            "note" => Ok(Severity::Note),
            off @ ("off" | "ignore" | "allow" | "none") => {
                Err(invalid!("unknown severity `{off}`; use `note`, or an ignore with a reason"))
            }
            other => Err(unknown("severity", other, &["error", "warning", "note"])),
        };
        severities.insert(code, severity.map_err(|cause| source.error(value, cause))?);
    }
    Ok(severities)
}

fn ignore(source: &Source, entry: &Value<'_>) -> Result<Ignore, Error> {
    let wanted = "a table such as { code = \"...\", reason = \"...\" }";
    let table = entry.get_ref().as_table();
    let table = table.ok_or_else(|| source.mistyped("ignore", entry, wanted))?;
    only_known(source, table, IGNORE)?;
    let mut ignore = Ignore {
        label: format!("the ignore at {}", source.place(entry)),
        file: Some(source.name.clone()),
        ..Ignore::default()
    };
    for (key, value) in table {
        let key: &str = key.get_ref();
        let globs = |field: Field| {
            let globs = source.each(key, value, |text, _| parse_glob(text))?;
            let set = GlobSet::new(globs).map_err(|error| source.error(value, error));
            set.map(|set| (field, set))
        };
        match key {
            _ if items(value).is_empty() => {
                return Err(source.error(value, format!("`{key}` must not be empty")));
            }
            "code" => ignore.codes = source.each(key, value, |text, _| parse_code(text))?,
            "file" => ignore.globs.push(globs(Field::File)?),
            "package" => ignore.globs.push(globs(Field::Package)?),
            "symbol" => ignore.globs.push(globs(Field::Symbol)?),
            "library" => ignore.globs.push(globs(Field::Library)?),
            "item" => ignore.globs.push(globs(Field::Item)?),
            "match" => ignore.globs.push(globs(Field::Any)?),
            "severity" if source.string(key, value)? == "warning" => ignore.spares_errors = true,
            "severity" => {
                return Err(source.error(value, "an ignore's `severity` can only be \"warning\""));
            }
            "platform" => ignore.platforms = Some(globs(Field::Item)?.1),
            "allow-unused" => ignore.allow_unused = source.flag(key, value)?,
            _ => {}
        }
    }
    if ignore.codes.is_empty() && ignore.globs.is_empty() {
        let message =
            "this ignore needs a `code`, `file`, `package`, `symbol`, `library`, `item` or `match`";
        return Err(source.error(entry, message));
    }
    let reason = table.get("reason").ok_or_else(|| {
        source.error(entry, "this ignore needs a `reason` that says why the finding is acceptable")
    })?;
    source.string("reason", reason)?;
    Ok(ignore)
}
