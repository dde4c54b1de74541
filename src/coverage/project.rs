//! What every kind of input is read into: packages, their files and who needs whom.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::index::{Link, Sources};
use crate::platform::{Constraint, Marker, Part};
use crate::select::{Candidate, Installer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Pylock,
    Uv,
    Poetry,
    #[serde(rename = "folder")]
    Directory,
    Requirements,
}

#[derive(Debug, Default)]
pub struct Project {
    pub kind: Kind,
    pub requires_python: Constraint,
    /// An installer refuses the lock where this does not hold.
    pub supported: Marker,
    pub packages: Vec<Package>,
    /// What the project itself asks for.
    pub roots: Vec<Edge>,
    /// Each package's own marker says whether it is needed; the edges only say why.
    pub flat: bool,
    /// The extras and groups that can be asked for.
    pub parts: BTreeSet<Part>,
    /// Those among them that are installed without being asked for.
    pub default_parts: Vec<Part>,
    /// The indexes that a requirements file names.
    pub sources: Sources,
    /// What the reader had to assume or leave out.
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Package {
    pub name: String,
    pub version: Option<String>,
    pub requires_python: Constraint,
    pub marker: Marker,
    pub wheels: Vec<ListedWheel>,
    /// The lock lists wheel variants too, which are not among `wheels`.
    pub has_variants: bool,
    pub fallback: Fallback,
    /// The URL of the index that a lock took it from.
    pub index: Option<String>,
    /// For a package whose files only an index knows.
    pub pin: Option<Pin>,
    pub edges: Vec<Edge>,
    /// In a directory, the edges that each wheel's own metadata gives, or why that cannot be
    /// read, by the wheel's file name. The wheels of one release may differ in this.
    pub wheel_edges: BTreeMap<String, Result<Vec<Edge>, String>>,
}

/// A line of a requirements file.
#[derive(Debug, Default)]
pub struct Pin {
    pub constraint: Constraint,
    pub extras: Vec<Part>,
    /// If there are any, only files with one of these hashes are taken.
    pub hashes: Vec<String>,
    /// `--no-binary` and `--only-binary`.
    pub refuses_wheels: bool,
    pub refuses_source: bool,
}

/// What an installer turns to when no wheel fits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fallback {
    #[default]
    Nothing,
    /// A source archive, by its file name if that is known.
    Sdist(Option<String>),
    Repository,
    /// A source directory of the project's own, such as a workspace member.
    Local,
    /// A project that has dependencies but is not installed itself.
    Virtual,
    /// The lock does not say which files there are.
    Unlisted,
}

pub type ListedWheel = Candidate<Origin>;

#[derive(Debug, Default)]
pub struct Origin {
    /// Where the input says that the file is on this machine.
    pub path: Option<PathBuf>,
    /// Where the input says that it is published, and its SHA-256.
    pub url: Option<String>,
    pub hash: Option<String>,
    /// Where an index says so.
    pub link: Option<Link>,
}

/// One dependency.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    /// Indexes of the packages that would satisfy it, preferred first.
    pub candidates: Vec<usize>,
    pub marker: Marker,
    /// The part of the dependent that it belongs to.
    pub when: Option<Part>,
    /// The parts of the dependency that it asks for.
    pub wants: Vec<Part>,
}

impl Edge {
    pub fn to(candidates: Vec<usize>) -> Edge {
        Edge { candidates, ..Edge::default() }
    }
}

impl Package {
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version.as_deref().unwrap_or_default()).trim().to_owned()
    }

    /// Takes a wheel, or else a source archive.
    pub fn add_file(&mut self, file: &str, requires_python: Option<&str>, origin: Origin) {
        match Candidate::new(file, requires_python, origin) {
            Some(wheel) => self.wheels.push(wheel),
            None => self.fallback = Fallback::Sdist(Some(file.to_owned())),
        }
    }

    pub fn all_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().chain(self.wheel_edges.values().flatten().flatten())
    }

    pub fn best_wheel(&self, installer: &Installer) -> Option<&ListedWheel> {
        if installer.meets(&self.requires_python) { installer.best(&self.wheels) } else { None }
    }

    /// What is left without a wheel. No source helps on a Python that the package excludes.
    pub fn fallback_for(&self, installer: &Installer) -> &Fallback {
        if installer.meets(&self.requires_python) { &self.fallback } else { &Fallback::Nothing }
    }
}
