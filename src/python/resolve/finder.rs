//! Finds a module's file as Python's path finder does.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Files, Listed};
use crate::input::locked;
use crate::python::modules::{last_of, lineage, parent, top_of};
use crate::python::summary::{Action, Step};
use crate::python::{Setups, standard};

/// Where a module lies.
#[derive(Default)]
pub struct Found {
    /// `None` for a namespace package.
    pub file: Option<String>,
    /// Its `__path__`; empty unless it is a package.
    pub directories: Vec<String>,
    /// A file of the same module that comes later in the finder's order.
    pub hides: Option<String>,
    /// Something other than the files here may decide what it is.
    pub is_unknown: bool,
}

/// What a directory holds under one name.
#[derive(Default)]
struct Candidates {
    directory: Option<String>,
    /// Each with its place in the finder's order.
    files: Vec<(usize, String)>,
}

type Listing = FxHashMap<String, Candidates>;

pub struct Finder<'a> {
    pub files: &'a dyn Files,
    pub roots: &'a [String],
    listings: Mutex<FxHashMap<String, Option<Arc<Listing>>>>,
}

impl<'a> Finder<'a> {
    pub fn new(files: &'a dyn Files, roots: &'a [String]) -> Finder<'a> {
        Finder { files, roots, listings: Mutex::default() }
    }

    pub fn find(&self, name: &str, package: Option<&Found>) -> Option<Found> {
        let unknown = || Some(Found { is_unknown: true, ..Found::default() });
        if package.is_none() && self.files.is_hooked(name) {
            return unknown();
        }
        let mut portions = Vec::new();
        for directory in package.map_or(self.roots, |package| &package.directories) {
            let Some(listing) = self.listing(directory) else { return unknown() };
            let Some(candidates) = listing.get(last_of(name)) else { continue };
            let mut files = candidates.files.iter().map(|(_, path)| path.clone());
            if let Some(directory) = &candidates.directory {
                let Some(inner) = self.listing(directory) else { return unknown() };
                if let Some((_, init)) = inner.get("__init__").and_then(|it| it.files.first()) {
                    let (file, directories) = (Some(init.clone()), vec![directory.clone()]);
                    return Some(Found {
                        file,
                        directories,
                        hides: files.next(),
                        is_unknown: false,
                    });
                }
                portions.push(directory.clone());
            }
            if let file @ Some(_) = files.next() {
                return Some(Found { file, hides: files.next(), ..Found::default() });
            }
        }
        (!portions.is_empty()).then(|| Found { directories: portions, ..Found::default() })
    }

    fn listing(&self, directory: &str) -> Option<Arc<Listing>> {
        if let Some(known) = locked(&self.listings).get(directory) {
            return known.clone();
        }
        let listing = self.files.list(directory).map(|entries| Arc::new(listing(entries)));
        locked(&self.listings).insert(directory.to_owned(), listing.clone());
        listing
    }

    /// Has the modules that these imports lead to summarised on all threads, so that a run, which
    /// must take one step after another, finds them ready.
    pub fn read_ahead<'n>(&self, modules: impl Iterator<Item = &'n str> + Send, setups: Setups) {
        let ahead = ReadAhead { finder: self, setups, seen: Mutex::default() };
        rayon::scope(|scope| modules.for_each(|module| ahead.import(scope, module)));
    }
}

fn listing(entries: Vec<Listed>) -> Listing {
    let mut listing = Listing::default();
    for Listed { name, path, is_directory } in entries {
        if is_directory {
            listing.entry(name).or_default().directory = Some(path);
            continue;
        }
        let Some((stem, ending)) = name.split_once('.') else { continue };
        // An extension for another Python counts too: the rules on suffixes report that.
        let order = match ending {
            _ if ending.ends_with(".so") || ending.ends_with(".pyd") => 0,
            "so" | "pyd" => 1,
            "py" | "pyw" => 2,
            "pyc" | "fwork" => 3,
            _ => continue,
        };
        let files = &mut listing.entry(stem.to_owned()).or_default().files;
        files.insert(files.partition_point(|&(other, _)| other <= order), (order, path));
    }
    listing
}

struct ReadAhead<'a> {
    finder: &'a Finder<'a>,
    setups: Setups,
    seen: Mutex<FxHashSet<String>>,
}

impl ReadAhead<'_> {
    fn import<'s>(&'s self, scope: &rayon::Scope<'s>, module: &str) {
        if !(standard::releases_with(top_of(module)) & self.setups).is_empty() {
            return;
        }
        let mut package = None;
        for name in lineage(module) {
            let Some(found) = self.finder.find(name, package.as_ref()) else { return };
            if let Some(file) = &found.file
                && locked(&self.seen).insert(file.clone())
            {
                let within = if found.directories.is_empty() { parent(name) } else { name };
                let (file, within) = (file.clone(), within.to_owned());
                scope.spawn(move |scope| {
                    self.steps(scope, &self.finder.files.summary(&file).steps, &within)
                });
            }
            package = Some(found);
        }
    }

    fn steps<'s>(&'s self, scope: &rayon::Scope<'s>, steps: &[Step], package: &str) {
        for step in steps.iter().filter(|step| !(step.on & self.setups).is_empty()) {
            match &step.action {
                Action::Import(module) => self.import(scope, module),
                Action::From(from, name) if let Some(module) = from.absolute(package) => {
                    self.import(scope, &format!("{module}.{name}"))
                }
                Action::Try(attempt) => self.steps(scope, &attempt.body, package),
                _ => {}
            }
        }
    }
}
