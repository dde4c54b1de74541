//! How much depends on each file.
//!
//! A file that loads has the exposure of the root that led to it. One that cannot be loaded at all
//! has no root, so its name, its place and its neighbours must tell.

use rustc_hash::FxHashSet;

use crate::binary::Content;
use crate::install::{Installation, NativeFile, PackageId, Place};
use crate::platform::OsKind;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Exposure {
    /// An import or an installed script needs it, or it is itself the input.
    #[default]
    Imported,
    /// A library or program that the package may never open.
    Standalone,
    /// It is for another system, and nothing on this one is the worse for that.
    Spare,
}

/// The files of a package that a target can use, which its other files are weighed against.
pub struct Usable<'a> {
    stems: FxHashSet<&'a str>,
}

impl<'a> Usable<'a> {
    pub fn of(
        installation: &'a Installation,
        package: PackageId,
        fits: impl Fn(&Content) -> bool,
    ) -> Usable<'a> {
        let files = installation.files_of(package).filter(|(_, file)| fits(&file.content));
        Usable { stems: files.map(|(_, file)| text::stem(&file.path)).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.stems.is_empty()
    }

    pub fn replaces(&self, file: &NativeFile) -> bool {
        self.stems.contains(text::stem(&file.path))
    }

    /// On a system where a file in another format is no more than data.
    pub(super) fn exposure_on(&self, os: OsKind, file: &NativeFile) -> Exposure {
        let is_own_format = file.content.os() == Some(os);
        let is_module = file.extension().is_some() || (is_own_format && file.path.ends_with(".so"));
        if self.replaces(file) {
            Exposure::Spare
        } else if is_module || file.place == Place::Script || (is_own_format && self.is_empty()) {
            Exposure::Imported
        } else if is_own_format {
            Exposure::Standalone
        } else {
            Exposure::Spare
        }
    }
}
