//! One cause, worded, with everything that it is about.
//!
//! Every string here has been through [`printable`], so no format can be steered by a wheel.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::diagnostic::symbol::{demangle, readable};
use crate::diagnostic::{Code, Severity, Subject, Symbol};
use crate::system::database;
use crate::text::{file_name, list, printable};

/// One cause of trouble, with its explanation and its fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub(crate) code: Code,
    /// How grave it is.
    pub severity: Severity,
    /// The file at fault, or the first of several; `None` if it is about the input as a whole.
    pub file: Option<String>,
    pub(crate) files: Vec<String>,
    /// The name of the Python distribution that holds the file.
    pub distribution: Option<String>,
    pub(crate) distribution_version: Option<String>,
    /// What is wrong, in one line.
    pub message: String,
    pub(crate) notes: Vec<String>,
    /// What to change.
    pub help: String,
    pub(crate) symbols: Vec<SymbolEntry>,
    pub(crate) libraries: Vec<String>,
    pub(crate) versions: Vec<String>,
    /// Tags, search path entries, and the paths of copies that would serve.
    pub(crate) items: Vec<String>,
    /// The files that each symbol, library or version is about; empty if that is all, for each.
    pub(crate) needed_by: BTreeMap<String, BTreeSet<String>>,
    pub(crate) chain: Vec<String>,
    pub(crate) imports: Vec<String>,
    pub(crate) targets: Vec<String>,
    pub(crate) fails_on: Vec<String>,
    /// The flag that accepts it, where a user may rightly do so.
    pub(crate) accept: Option<String>,
    /// The same for the same fault in a later release.
    pub(crate) fingerprint: String,
    #[serde(skip)]
    pub(crate) rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SymbolEntry {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instead: Option<String>,
}

/// One subject as people read it: its name, and a remark on it.
#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub remark: String,
}

pub(super) fn shown(text: &str) -> String {
    printable(text).into_owned()
}

impl Finding {
    /// Its code, such as `undefined-symbol`.
    pub fn code(&self) -> &'static str {
        self.code.name()
    }

    pub(super) fn list(&mut self, subject: &Subject) {
        let (name, remark) = match subject {
            Subject::Symbol(symbol) => {
                let entry = SymbolEntry::new(symbol);
                let name = entry.demangled.as_ref().unwrap_or(&symbol.name).clone();
                self.libraries.extend(entry.library.clone());
                self.versions.extend(
                    symbol
                        .version
                        .iter()
                        .chain(&symbol.first_version)
                        .map(|version| shown(version)),
                );
                self.symbols.push(entry);
                (name, symbol_remark(symbol))
            }
            Subject::Library { name, copy } => {
                self.libraries.push(shown(name));
                self.items.extend(copy.as_deref().map(shown));
                let needers = self.needed_by.get(&shown(name)).into_iter().flatten();
                let needers =
                    Vec::from_iter(needers.map(|file| file_name(file)).collect::<BTreeSet<_>>());
                let remark = match copy {
                    Some(copy) if copy.contains('/') => format!("is at {copy}"),
                    Some(_) => "is at the top of site-packages".to_owned(),
                    None => needed_for(&needers),
                };
                (name.clone(), remark)
            }
            Subject::Version { library, name, symbols, .. } => {
                self.libraries.push(shown(library));
                self.versions.push(shown(name));
                let since = database::version_release(name);
                self.symbols.extend(symbols.iter().map(|symbol| {
                    let (version, library) = (Some(name.clone()), Some(library.clone()));
                    SymbolEntry::new(&Symbol {
                        name: symbol.clone(),
                        version,
                        library,
                        since: since.clone(),
                        ..Symbol::default()
                    })
                }));
                let since = since.map(|release| format!(" ({release})")).unwrap_or_default();
                let mut users: Vec<String> = symbols.clone();
                users.sort_by_key(String::len);
                users.iter_mut().take(2).for_each(|user| *user = readable(user));
                (format!("{name} of {library}{since}"), needed_for(&users))
            }
            Subject::Item(item) => {
                self.items.push(shown(item));
                (item.clone(), String::new())
            }
        };
        self.rows.push(Row { name: shown(&name), remark: shown(&remark) });
    }
}

impl SymbolEntry {
    fn new(symbol: &Symbol) -> SymbolEntry {
        SymbolEntry {
            name: shown(&symbol.name),
            demangled: demangle(&symbol.name).as_deref().map(shown),
            version: symbol.version.as_deref().map(shown),
            library: symbol.library.as_deref().map(shown),
            since: symbol.since.as_deref().map(shown),
            instead: symbol.instead.as_deref().map(shown),
        }
    }
}

/// `for memcpy and 3 more`
fn needed_for(users: &[impl AsRef<str>]) -> String {
    if users.is_empty() { String::new() } else { format!("for {}", list(users, 1)) }
}

/// `libstdc++ since GLIBCXX_3.4.21 (GCC 5)`
fn symbol_remark(symbol: &Symbol) -> String {
    let library =
        symbol.library.as_deref().map(|soname| soname.split(".so").next().unwrap_or(soname));
    match (&symbol.instead, library, &symbol.first_version, &symbol.since) {
        (Some(instead), ..) => format!("it has {}", readable(instead)),
        (_, Some(library), Some(version), Some(release)) => {
            format!("{library} since {version} ({release})")
        }
        (_, Some(library), Some(since), None) | (_, Some(library), None, Some(since)) => {
            format!("{library} since {since}")
        }
        (_, None, _, Some(since)) => format!("since {since}"),
        (_, Some(library), None, None) => match &symbol.version {
            Some(version) => format!("version {version} of {library}"),
            None => library.to_owned(),
        },
        (_, None, _, None) => String::new(),
    }
}
