//! A loaded file is one object of a process, seen from the root that led to it.

use std::sync::Arc;

use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Exposure, Problem};
use crate::install::{Kind, PackageId};
use crate::loader::{self, Object, Process, Via};
use crate::rules::{Root, Run, exposure};

#[derive(Clone, Copy)]
pub(super) struct LoadedFile<'a> {
    pub run: &'a Run<'a>,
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
        self.run.package_of(self.object())
    }

    pub fn is_judged(self) -> bool {
        self.package().is_some_and(|package| self.run.installation.judged.contains(&package))
    }

    pub fn exposure(self) -> Exposure {
        exposure::of_root(self.root)
    }

    /// `None` if a fault here is not this root's to report. A `--with` wheel is not judged, and a
    /// library borrowed from another package is judged by that package's own roots.
    pub fn if_own(self) -> Option<LoadedFile<'a>> {
        let is_environment = self.run.installation.kind == Kind::Environment;
        for position in self.process.chain(self.position) {
            let package = self.run.package_of(self.loaded(position));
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
        let mut loader = loader::model(self.run.target, &self.run.filesystem);
        if let Some(package) = self.root.package() {
            loader.set_dll_directories(self.run.imports.dll_directories(package));
        }
        loader.search_directories(self.process, self.position)
    }

    /// A diagnostic in this file, with the chain that led here.
    pub fn has(self, problem: Problem) -> Diagnostic {
        let chain = self.process.chain(self.position).into_iter();
        Diagnostic {
            package: self.package().or(self.root.package()),
            file: Some(self.run.name(self.object())),
            chain: Arc::new(chain.map(|position| self.run.name(self.loaded(position))).collect()),
            imports: Arc::new(self.root.import.iter().cloned().collect()),
            ..Diagnostic::new(problem).exposed(self.exposure())
        }
    }
}
