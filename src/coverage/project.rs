//! What every kind of input is read into: packages, their files and who needs whom.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::platform::{Constraint, WheelName};
use crate::platform::{Marker, Part};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Pylock,
    Uv,
    Poetry,
    Directory,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Pylock => "pylock",
            Kind::Uv => "uv",
            Kind::Poetry => "poetry",
            Kind::Directory => "folder",
        }
    }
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
    /// What the reader had to assume or leave out.
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Package {
    pub name: String,
    pub version: Option<String>,
    pub requires_python: Constraint,
    pub marker: Marker,
    pub wheels: Vec<Wheel>,
    /// The lock lists wheel variants too, which are not among `wheels`.
    pub has_variants: bool,
    pub fallback: Fallback,
    pub edges: Vec<Edge>,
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

#[derive(Debug)]
pub struct Wheel {
    pub file: String,
    pub name: WheelName,
    /// Where the input says that the file is on this machine.
    pub path: Option<PathBuf>,
    pub requires_python: Constraint,
    /// From the wheel's own metadata; the wheels of one release may differ in this.
    pub edges: Option<Vec<Edge>>,
    /// Why its metadata could not be read.
    pub unreadable: Option<String>,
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
    pub fn all_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().chain(self.wheels.iter().filter_map(|w| w.edges.as_ref()).flatten())
    }
}
