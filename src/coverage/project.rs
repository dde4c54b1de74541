//! What every kind of input is read into: packages, their files and who needs whom.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use pep440_rs::Version;

use crate::index::{Address, Hash, Link, Sources, Stated};
use crate::platform::{Constraint, Marker, Part, Selection};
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
    /// The source archives behind `fallback`, where more is known of them than a name.
    pub sdists: Vec<Sdist>,
    /// Why it has no file at all.
    pub absence: Option<String>,
    /// What the lines of a requirements file ask of its version, each where its marker holds.
    pub bounds: Vec<(Constraint, Marker)>,
    /// The index that a lock took it from.
    pub index: Option<Address>,
    /// For a package whose files only an index knows.
    pub pin: Option<Pin>,
    pub edges: Vec<Edge>,
    /// In a directory, the edges that each wheel's own metadata gives, or why that cannot be
    /// read, by the wheel's file name. The wheels of one release may differ in this.
    pub wheel_edges: BTreeMap<String, Result<Vec<Edge>, String>>,
}

/// A line of a requirements file.
#[derive(Clone, Debug, Default)]
pub struct Pin {
    pub constraint: Constraint,
    pub extras: Vec<Part>,
    /// If there are any, only files with one of these hashes are taken.
    pub hashes: Vec<Hash>,
    /// `--no-binary` and `--only-binary`.
    pub refuses_wheels: bool,
    pub refuses_source: bool,
    /// `--prefer-binary`.
    pub prefers_wheels: bool,
}

#[derive(Debug)]
pub struct Sdist {
    pub file: String,
    pub requires_python: Constraint,
    pub standing: Standing,
}

/// What pip ranks the files of a pin by, before it looks at their kind and tags.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    /// It was not yanked.
    pub is_offered: bool,
    /// `==1.0` also admits `1.0+cpu`, which is later.
    pub version: Option<Version>,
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
    /// Where the input says that it is published.
    pub url: Option<String>,
    pub stated: Stated,
    pub standing: Standing,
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
        let standing = origin.standing.clone();
        if let Some(wheel) = Candidate::new(file, requires_python, origin) {
            return self.wheels.push(wheel);
        }
        self.fallback = Fallback::Sdist(Some(file.to_owned()));
        let requires_python = Constraint::of_requires_python(requires_python);
        self.sdists.push(Sdist { file: file.to_owned(), requires_python, standing });
    }

    pub fn all_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().chain(self.wheel_edges.values().flatten().flatten())
    }

    /// The bound that rules out a file there.
    pub fn broken_bound(&self, standing: &Standing, installer: &Installer) -> Option<&Constraint> {
        let version = standing.version.as_ref()?;
        let mut broken = self.bounds.iter().filter(|(constraint, _)| !constraint.admits(version));
        let (constraint, _) =
            broken.find(|(_, marker)| marker.may_hold(installer, &Selection::Every))?;
        Some(constraint)
    }

    /// `None` also where an installer prefers a source archive.
    pub fn best_wheel(&self, installer: &Installer) -> Option<&ListedWheel> {
        if !installer.meets(&self.requires_python) {
            return None;
        }
        let mut wheels = installer.ranked(&self.wheels);
        wheels.retain(|wheel| self.broken_bound(&wheel.origin.standing, installer).is_none());
        let wheel = wheels.into_iter().min_by_key(|wheel| Reverse(&wheel.origin.standing))?;
        let prefers_wheels = self.pin.as_ref().is_some_and(|pin| pin.prefers_wheels);
        let is_outranked = self.best_sdist(installer).is_some_and(|sdist| match prefers_wheels {
            true => sdist.standing.is_offered && !wheel.origin.standing.is_offered,
            false => sdist.standing > wheel.origin.standing,
        });
        if is_outranked { None } else { Some(wheel) }
    }

    pub fn best_sdist(&self, installer: &Installer) -> Option<&Sdist> {
        let fitting = self.sdists.iter().filter(|sdist| {
            installer.meets(&sdist.requires_python)
                && self.broken_bound(&sdist.standing, installer).is_none()
        });
        fitting.min_by_key(|sdist| Reverse(&sdist.standing))
    }

    /// What is left without a wheel. No source helps on a Python that the package excludes.
    pub fn fallback_for(&self, installer: &Installer) -> Fallback {
        match self.best_sdist(installer) {
            _ if !installer.meets(&self.requires_python) => Fallback::Nothing,
            Some(sdist) => Fallback::Sdist(Some(sdist.file.clone())),
            None if self.sdists.is_empty() => self.fallback.clone(),
            None => Fallback::Nothing,
        }
    }
}
