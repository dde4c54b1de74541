//! A wheel that is known by its file name, and not yet read.

use std::path::PathBuf;
use std::sync::Arc;

use crate::index::Remote;
use crate::input::Archive;
use crate::platform::{WheelName, normalize_name};

pub struct Named {
    pub label: String,
    pub name: WheelName,
    pub location: Location,
}

pub enum Location {
    File(PathBuf),
    /// A zip of wheels, and the position among its members.
    Member(PathBuf, usize),
    Remote(Arc<Remote>),
}

impl Named {
    pub fn project(&self) -> String {
        normalize_name(&self.name.name)
    }

    /// The directory, zip or release that holds it.
    pub fn directory(&self) -> PathBuf {
        match &self.location {
            Location::Member(zip, _) => zip.clone(),
            Location::File(_) | Location::Remote(_) => {
                PathBuf::from(&self.label).with_file_name("")
            }
        }
    }

    pub fn open(&self) -> Option<Archive> {
        match &self.location {
            Location::File(path) => Archive::open(path).ok(),
            Location::Member(zip, position) => {
                let archive = Archive::open(zip).ok()?;
                archive.nested(archive.members.get(*position)?).ok()
            }
            Location::Remote(remote) => remote.archive().ok(),
        }
    }
}
