//! A loaded file is one object of a process, seen from the root that led to it.

use super::{Exposure, Load, Root, RootKind};
use crate::binary::Content;
use crate::install::{Kind, PackageId};
use crate::loader::{Object, Process, Via};

#[derive(Clone, Copy)]
pub struct LoadedFile<'a> {
    pub load: &'a Load<'a>,
    pub root: &'a Root,
    pub process: &'a Process,
    /// In [`Process::loaded`].
    pub position: usize,
}

impl<'a> LoadedFile<'a> {
    pub fn object(self) -> &'a Object {
        self.loaded(self.position)
    }

    pub fn content(self) -> &'a Content {
        self.object().content()
    }

    /// Another object of its process.
    pub fn loaded(self, position: usize) -> &'a Object {
        &self.process.loaded[position].object
    }

    pub fn package(self) -> Option<PackageId> {
        self.load.package_of(self.object())
    }

    pub fn is_judged(self) -> bool {
        self.package().is_some_and(|package| self.load.installation.judged.contains(&package))
    }

    /// That of the root which led to it.
    pub fn exposure(self) -> Exposure {
        match self.root.kind {
            _ if self.root.is_essential => Exposure::Imported,
            RootKind::Extension | RootKind::Script | RootKind::Given => Exposure::Imported,
            RootKind::Executable | RootKind::Library => Exposure::Standalone,
        }
    }

    pub fn is_root(self) -> bool {
        self.position == self.process.root
    }

    /// `None` if a fault here is not this root's to report. A `--with` wheel is not judged, and a
    /// library borrowed from another package is judged by that package's own roots.
    pub(super) fn if_own(self) -> Option<LoadedFile<'a>> {
        let is_environment = self.load.installation.kind == Kind::Environment;
        for position in self.process.chain(self.position) {
            let package = self.load.package_of(self.loaded(position));
            let is_anothers = package.is_some() && package != self.root.package();
            if is_anothers && (!is_environment || self.process.loaded[position].via == Via::Assumed)
            {
                return None;
            }
        }
        Some(self)
    }

    /// The directories that the loader searches for its libraries before the system's.
    pub fn search_directories(self) -> Vec<String> {
        let mut loader = self.load.filesystem.model();
        self.load.traces.direct_search(&mut *loader, self.load.installation, self.root);
        loader.search_directories(self.process, self.position)
    }
}
