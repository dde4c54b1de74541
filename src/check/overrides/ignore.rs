//! One ignore, and the diagnostics that it selects.

use globset::{Glob, GlobBuilder, GlobSet};

use crate::diagnostic::symbol::demangle;
use crate::diagnostic::{Code, Diagnostic, Severity, Subject, stable_path};
use crate::error::{Cause, invalid, unknown};
use crate::platform::normalize_name;
use crate::text;

/// The codes that `check` and `venv` never report.
const OF_OTHER_COMMANDS: [Code; 11] = [
    Code::NothingToInstall,
    Code::SourceOnly,
    Code::UnsupportedEnvironment,
    Code::UnreadableWheel,
    Code::FloorRaised,
    Code::DistributionsLost,
    Code::PlatformLost,
    Code::PythonLost,
    Code::RemovedExtension,
    Code::ExportsRemoved,
    Code::ErrorsGained,
];
/// The compiler of globs recurses once for each.
const MOST_BRACES: usize = 64;

/// What a glob is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    File,
    Package,
    Symbol,
    Library,
    Item,
    /// Any of the others, for `--ignore CODE:GLOB` and the key `match`.
    Any,
}

/// Selects the diagnostics that meet all of its conditions.
#[derive(Clone, Debug, Default)]
pub struct Ignore {
    /// Empty for every code.
    pub codes: Vec<Code>,
    pub globs: Vec<(Field, GlobSet)>,
    /// It leaves errors in the report.
    pub spares_errors: bool,
    /// The platform tags that it is limited to.
    pub platforms: Option<GlobSet>,
    /// How a message names it.
    pub label: String,
    /// The configuration file that holds it.
    pub file: Option<String>,
    pub allow_unused: bool,
}

/// The value of `--ignore`: `CODE` or `warning[CODE]`, and perhaps `:GLOB`.
pub(super) struct Flag<'a> {
    pub code: &'a str,
    pub spares_errors: bool,
    pub glob: Option<&'a str>,
}

impl Flag<'_> {
    pub fn parse(value: &str) -> Flag<'_> {
        let (code, glob) =
            value.split_once(':').map_or((value, None), |(code, glob)| (code, Some(glob)));
        let of_warning = code.strip_prefix("warning[").and_then(|rest| rest.strip_suffix(']'));
        Flag { code: of_warning.unwrap_or(code), spares_errors: of_warning.is_some(), glob }
    }
}

impl Ignore {
    /// Reads what [`Flag`] spells.
    pub fn from_flag(value: &str) -> Result<Ignore, Cause> {
        let Flag { code, spares_errors, glob } = Flag::parse(value);
        let mut ignore = Ignore {
            codes: vec![parse_code(code)?],
            spares_errors,
            label: format!("--ignore {value}"),
            ..Ignore::default()
        };
        if let Some(pattern) = glob {
            let globs =
                GlobSet::new([parse_glob(pattern)?]).map_err(|error| invalid!("{error}"))?;
            ignore.globs.push((Field::Any, globs));
        }
        Ok(ignore)
    }

    pub(super) fn is_for(&self, platforms: &[String]) -> bool {
        self.platforms.as_ref().is_none_or(|globs| platforms.iter().any(|tag| globs.is_match(tag)))
    }

    /// Whether a configuration holds it for `diff` or `coverage`.
    pub(super) fn is_for_other_commands(&self) -> bool {
        self.file.is_some() && self.codes.iter().any(|code| OF_OTHER_COMMANDS.contains(code))
    }

    pub(super) fn selects(&self, diagnostic: &Diagnostic, package: &str) -> bool {
        (self.codes.is_empty() || self.codes.contains(&diagnostic.code()))
            && !(self.spares_errors && diagnostic.severity() == Severity::Error)
            && self.globs.iter().all(|(field, globs)| field.matches(globs, diagnostic, package))
    }
}

impl Field {
    fn matches(self, globs: &GlobSet, diagnostic: &Diagnostic, package: &str) -> bool {
        let is_any = |spellings: Vec<String>| spellings.iter().any(|text| globs.is_match(text));
        match (self, &diagnostic.subject) {
            (Field::Symbol | Field::Any, Some(Subject::Version { symbols, .. }))
                if !symbols.is_empty() && symbols.iter().all(|name| is_any(of_symbol(name))) =>
            {
                true
            }
            _ => is_any(self.spellings(diagnostic, package)),
        }
    }

    /// The texts of which a glob must match one. A version is also matched by all its symbols.
    pub(super) fn spellings(self, diagnostic: &Diagnostic, package: &str) -> Vec<String> {
        let of_name = |name: &str| vec![name.to_owned(), text::without_hash(name)];
        let of_path = |path: &str| [path.to_owned(), text::without_hash(path), stable_path(path)];
        let file = diagnostic.file.as_deref().into_iter();
        match (self, &diagnostic.subject) {
            (Field::File, _) => {
                file.flat_map(|file| [file, text::file_name(file)]).flat_map(of_path).collect()
            }
            (Field::Package, _) if !package.is_empty() => {
                let normal = normalize_name(package);
                vec![package.to_owned(), normal.replace('-', "_"), normal]
            }
            (Field::Symbol, Some(Subject::Symbol(symbol))) => of_symbol(&symbol.name),
            (Field::Symbol, Some(Subject::Version { name, .. })) => vec![name.clone()],
            (Field::Library, Some(subject)) => {
                subject.library_name().map(of_name).unwrap_or_default()
            }
            (Field::Item, Some(Subject::Item(item))) => vec![item.clone()],
            // Not a file's bare name: accepting that libfoo is missing must not also accept
            // whatever a bundled libfoo lacks.
            (Field::Any, _) => {
                let others = [Field::Library, Field::Item, Field::Package, Field::Symbol];
                let others = others.iter().flat_map(|field| field.spellings(diagnostic, package));
                file.flat_map(of_path).chain(others).collect()
            }
            _ => Vec::new(),
        }
    }
}

pub(super) fn of_symbol(name: &str) -> Vec<String> {
    [name.to_owned()].into_iter().chain(demangle(name)).collect()
}

pub fn parse_code(name: &str) -> Result<Code, Cause> {
    Code::from_name(name).ok_or_else(|| {
        let names: Vec<&str> = Code::ALL.iter().map(|code| code.name()).collect();
        unknown("code", name, &names)
    })
}

/// The same on every host: a backslash is an ordinary character.
pub fn parse_glob(pattern: &str) -> Result<Glob, Cause> {
    if pattern.is_empty() {
        return Err(invalid!("an empty glob matches nothing"));
    }
    if pattern.matches('{').count() > MOST_BRACES {
        return Err(Cause::OverLimit(format!("a glob is over the limit of {MOST_BRACES} braces")));
    }
    let glob = GlobBuilder::new(pattern).backslash_escape(false).build();
    glob.map_err(|error| invalid!("`{pattern}` is not a glob: {}", error.kind()))
}
