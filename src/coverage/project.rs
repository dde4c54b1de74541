//! What every kind of input is read into: packages, their files and who needs whom.

use crate::error::{Cause, invalid};
use crate::index::{Link, Sources};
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
    Requirements,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Pylock => "pylock",
            Kind::Uv => "uv",
            Kind::Poetry => "poetry",
            Kind::Directory => "folder",
            Kind::Requirements => "requirements",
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
    pub wheels: Vec<Wheel>,
    /// The lock lists wheel variants too, which are not among `wheels`.
    pub has_variants: bool,
    pub fallback: Fallback,
    /// The URL of the index that a lock took it from.
    pub index: Option<String>,
    /// For a package whose files only an index knows.
    pub pin: Option<Pin>,
    pub edges: Vec<Edge>,
}

/// A line of a requirements file.
#[derive(Debug, Default)]
pub struct Pin {
    pub constraint: Constraint,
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

#[derive(Debug)]
pub struct Wheel {
    pub file: String,
    pub name: WheelName,
    /// Where the input says that the file is on this machine.
    pub path: Option<PathBuf>,
    /// Where the input says that it is published, and its SHA-256.
    pub url: Option<String>,
    pub hash: Option<String>,
    /// Where an index says so.
    pub link: Option<Link>,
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

impl Wheel {
    pub fn new(file: String, path: Option<PathBuf>) -> Result<Wheel, Cause> {
        let name = WheelName::parse(&file).ok_or_else(|| {
            invalid!(
                "`{file}` is not a wheel's name, which is NAME-VERSION-PYTHON-ABI-PLATFORM.whl"
            )
        })?;
        let (url, hash, link, requires_python, edges, unreadable) = Default::default();
        Ok(Wheel { file, name, path, url, hash, link, requires_python, edges, unreadable })
    }
}

impl Package {
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version.as_deref().unwrap_or_default()).trim().to_owned()
    }

    /// Takes the files that an index lists for its release.
    pub fn add_links(&mut self, links: impl IntoIterator<Item = Link>) {
        for link in links {
            let Ok(wheel) = Wheel::new(link.file.clone(), None) else {
                self.fallback = Fallback::Sdist(Some(link.file));
                continue;
            };
            // Installers ignore one that is malformed.
            let required = link.requires_python.as_deref().map(Constraint::parse_python);
            let requires_python = required.and_then(Result::ok).unwrap_or_default();
            self.wheels.push(Wheel { requires_python, link: Some(link), ..wheel });
        }
    }

    pub fn all_edges(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().chain(self.wheels.iter().filter_map(|w| w.edges.as_ref()).flatten())
    }
}
