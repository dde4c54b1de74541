//! One ignore, and the diagnostics that it selects.

use globset::{Glob, GlobBuilder, GlobSet};

use crate::diagnostic::symbol::demangle;
use crate::diagnostic::{Code, Diagnostic, Subject, stable_path};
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
    /// Any of the others, for `--ignore CODE:GLOB`.
    Any,
}

/// Selects the diagnostics that meet all of its conditions.
#[derive(Clone, Debug, Default)]
pub struct Ignore {
    /// Empty for every code.
    pub codes: Vec<Code>,
    pub globs: Vec<(Field, GlobSet)>,
    /// The platform tags that it is limited to.
    pub platforms: Option<GlobSet>,
    /// How a message names it.
    pub label: String,
    /// The configuration file that holds it.
    pub file: Option<String>,
    pub allow_unused: bool,
}

impl Ignore {
    /// Reads `CODE` or `CODE:GLOB`.
    pub fn from_flag(value: &str) -> Result<Ignore, Cause> {
        let (code, pattern) =
            value.split_once(':').map_or((value, None), |(code, glob)| (code, Some(glob)));
        let mut ignore = Ignore {
            codes: vec![parse_code(code)?],
            label: format!("--ignore {value}"),
            ..Ignore::default()
        };
        if let Some(pattern) = pattern {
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
            && self.globs.iter().all(|(field, globs)| field.matches(globs, diagnostic, package))
    }
}

impl Field {
    /// What this compares must be among the [`spellings`].
    fn matches(self, globs: &GlobSet, diagnostic: &Diagnostic, package: &str) -> bool {
        let is_name = |name: &str| globs.is_match(name) || globs.is_match(text::without_hash(name));
        let is_path = |path: &str| is_name(path) || globs.is_match(stable_path(path));
        let is_symbol = |name: &String| {
            globs.is_match(name) || demangle(name).is_some_and(|name| globs.is_match(name))
        };
        let file = diagnostic.file.as_deref();
        match (self, &diagnostic.subject) {
            (Field::File, _) => {
                file.is_some_and(|file| is_path(file) || is_path(text::file_name(file)))
            }
            (Field::Package, _) => {
                let normal = normalize_name(package);
                let spellings = [package, &normal, &normal.replace('-', "_")];
                !package.is_empty() && spellings.iter().any(|name| globs.is_match(name))
            }
            (Field::Symbol, Some(Subject::Symbol(symbol))) => is_symbol(&symbol.name),
            (Field::Symbol, Some(Subject::Version { name, symbols, .. })) => {
                globs.is_match(name) || (!symbols.is_empty() && symbols.iter().all(is_symbol))
            }
            (Field::Library, Some(Subject::Symbol(symbol))) => {
                symbol.library.as_deref().is_some_and(is_name)
            }
            (
                Field::Library,
                Some(Subject::Library { name, .. } | Subject::Version { library: name, .. }),
            ) => is_name(name),
            (Field::Item, Some(Subject::Item(item))) => globs.is_match(item),
            // Not a file's bare name: accepting that libfoo is missing must not also accept
            // whatever a bundled libfoo lacks.
            (Field::Any, _) => {
                file.is_some_and(is_path)
                    || [Field::Library, Field::Item, Field::Package, Field::Symbol]
                        .iter()
                        .any(|field| field.matches(globs, diagnostic, package))
            }
            _ => false,
        }
    }
}

/// Every text that [`Field::Any`] compares a glob with.
pub(super) fn spellings(diagnostic: &Diagnostic, package: &str) -> Vec<String> {
    let of_name = |name: &String| [name.clone(), text::without_hash(name)];
    let of_symbol = |name: &String| [name.clone()].into_iter().chain(demangle(name));
    let normal = normalize_name(package);
    let mut all = vec![package.to_owned(), normal.replace('-', "_"), normal];
    if let Some(file) = &diagnostic.file {
        all.extend(of_name(file));
        all.push(stable_path(file));
    }
    match &diagnostic.subject {
        Some(Subject::Symbol(symbol)) => {
            all.extend(of_symbol(&symbol.name));
            all.extend(symbol.library.iter().flat_map(of_name));
        }
        Some(Subject::Version { library, name, symbols, .. }) => {
            all.push(name.clone());
            all.extend(of_name(library));
            all.extend(symbols.iter().flat_map(of_symbol));
        }
        Some(Subject::Library { name, .. }) => all.extend(of_name(name)),
        Some(Subject::Item(item)) => all.push(item.clone()),
        None => {}
    }
    all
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
