//! Lists the files of an environment that may be native code or Python source, each once.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::TroubleKind;
use super::files::{is_metadata_directory, is_source, may_be_native};
use super::layout::{Layout, NamedPython};
use crate::input::{Entry, Tree, resolve};
use crate::text::{file_name, is_within, parent};

/// Build products in a checkout are not what Python imports.
const NOT_IN_CHECKOUTS: [&str; 4] = ["build", "target", "dist", "node_modules"];

/// A file or directory, and how it was reached.
#[derive(Clone)]
pub(super) struct Found {
    /// It lies in a real directory, but may itself be a link.
    pub path: String,
    /// Where records and imports take it to be, if a link or a hook makes that differ.
    pub alias: Option<String>,
    /// The real file, if it is a link to one that no walked directory holds.
    pub target: Option<String>,
    pub owner: Option<usize>,
    pub area: Area,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    /// Installed packages.
    Site,
    /// The source directory of an editable install.
    Checkout,
    /// `bin` and `lib`, whose links to the outside belong to the system.
    Prefix,
}

impl Found {
    pub fn new(path: impl Into<String>, area: Area) -> Found {
        Found { path: path.into(), alias: None, target: None, owner: None, area }
    }

    pub fn seen_as(&self) -> &str {
        self.alias.as_deref().unwrap_or(&self.path)
    }

    pub fn real(&self) -> &str {
        self.target.as_deref().unwrap_or(&self.path)
    }

    fn child(&self, name: &str) -> Found {
        let alias = self.alias.as_ref().map(|alias| format!("{alias}/{name}"));
        Found { path: format!("{}/{name}", self.path), alias, target: None, ..*self }
    }
}

pub(super) struct Walk<'a> {
    tree: &'a dyn Tree,
    layout: &'a Layout,
    directories: FxHashSet<String>,
    links: Vec<Found>,
    pub files: Vec<Found>,
    pub troubles: Vec<(Found, TroubleKind)>,
}

impl<'a> Walk<'a> {
    pub fn new(tree: &'a dyn Tree, layout: &'a Layout) -> Walk<'a> {
        let directories = FxHashSet::default();
        Walk { tree, layout, directories, links: vec![], files: vec![], troubles: vec![] }
    }

    pub fn has_listed(&self, directory: &str) -> bool {
        self.directories.contains(directory)
    }

    /// Walks real directories level by level, leaving out those already seen.
    pub fn descend(&mut self, mut level: Vec<Found>) {
        while !level.is_empty() {
            level.retain(|directory| self.directories.insert(directory.path.clone()));
            let list = |directory| (self.children(&directory), directory);
            let listed: Vec<_> = level.par_drain(..).map(list).collect();
            for (children, directory) in listed {
                let children = children.unwrap_or_else(|error| {
                    self.troubles.push((directory, TroubleKind::unreadable(error)));
                    Vec::new()
                });
                for (child, entry) in children {
                    match entry {
                        Entry::Directory => level.push(child),
                        Entry::File => self.files.push(child),
                        Entry::Link(_) => self.links.push(child),
                    }
                }
            }
        }
    }

    fn children(&self, directory: &Found) -> std::io::Result<Vec<(Found, Entry)>> {
        let entries = self.tree.list(&directory.path)?.into_iter();
        let wanted = entries.filter(|(name, entry)| match entry {
            Entry::File => may_be_native(name) || is_source(name),
            _ => self.enters(directory, name),
        });
        Ok(wanted.map(|(name, entry)| (directory.child(&name), entry)).collect())
    }

    fn enters(&self, directory: &Found, name: &str) -> bool {
        let holds = |file| {
            matches!(self.tree.entry(&format!("{}/{name}/{file}", directory.path)), Ok(Some(_)))
        };
        match directory.area {
            _ if name == "__pycache__" || is_metadata_directory(name) => false,
            Area::Site => true,
            // A project installed from `/`, as in some images, does not own the whole system.
            Area::Checkout if directory.path.is_empty() => holds("__init__.py"),
            Area::Checkout => {
                let is_aside = name.starts_with('.') || NOT_IN_CHECKOUTS.contains(&name);
                !is_aside && !holds("pyvenv.cfg") && !holds("conda-meta")
            }
            // Another version's directory is not imported from, and the interpreter is judged apart.
            Area::Prefix if file_name(&directory.path) == "bin" => !name.starts_with("python"),
            Area::Prefix => {
                NamedPython::parse(name).is_none_or(|found| Some(found) == self.layout.python)
            }
        }
    }

    /// Comes last, so that a file is listed under its real path wherever that was walked.
    pub fn follow_links(&mut self) {
        let mut to_files = Vec::new();
        while !self.links.is_empty() {
            let links = std::mem::take(&mut self.links).into_par_iter();
            let resolved: Vec<_> =
                links.map(|link| (resolve(self.tree, &link.path), link)).collect();
            let mut directories = Vec::new();
            for (target, link) in resolved {
                match target {
                    Err(cause) => self.troubles.push((link, TroubleKind::BrokenLink(cause))),
                    Ok(_) if link.area == Area::Prefix => {}
                    Ok((real, Entry::File)) => to_files.push((link, real)),
                    // A link back up would take in the whole system.
                    Ok((real, _))
                        if is_within(&self.layout.prefix, &real)
                            || is_within(&link.path, &real) => {}
                    Ok((path, _)) => {
                        let alias = Some(link.seen_as().to_owned());
                        directories.push(Found { path, alias, area: Area::Checkout, ..link });
                    }
                }
            }
            self.descend(directories);
        }
        let mut seen = FxHashSet::default();
        for (link, real) in to_files {
            let name = file_name(&link.path);
            let is_new = !self.has_listed(parent(&real)) && seen.insert(real.clone());
            if is_new && (may_be_native(name) || is_source(name)) {
                self.files.push(Found { target: Some(real), ..link });
            }
        }
    }
}
