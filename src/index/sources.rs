//! Where to look for a project, and in which order pip and uv do.
//!
//! Where one file name is in several places, pip takes the last index and `find-links` after all,
//! while uv takes `find-links` and then the first index. `-i` in a requirements file replaces all
//! of pip's indexes so far, but yields to the main index of uv's settings.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use url::Url;

use super::{Address, HOW_TO_NAME};
use crate::error::{Cause, invalid};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sources {
    pub main: Option<Address>,
    pub extra: Vec<Address>,
    /// How many of `extra` a requirements file names before its `main`. pip forgets those.
    pub extra_before_main: usize,
    /// Pages and directories with the files of any project, as `--find-links` names them.
    pub flat: Vec<Address>,
    pub directories: Vec<PathBuf>,
    /// `--no-index`.
    pub is_only_flat: bool,
    pub trusted_hosts: Vec<String>,
    /// The settings are uv's, so its rules hold where they differ from pip's.
    pub is_for_uv: bool,
    /// No index is asked after the first that has the project. That is uv's default.
    pub stops_at_first: bool,
}

impl Sources {
    /// The first of several that have a file is the one that it is taken from.
    pub fn of(indexes: &[Address]) -> Sources {
        let mut reversed = indexes.iter().rev().cloned();
        Sources { main: reversed.next(), extra: reversed.collect(), ..Sources::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.addresses().next().is_none()
    }

    /// False where an installer would also ask its built-in index, which wheelabi does not know.
    pub fn is_complete(&self) -> bool {
        self.main.is_some() || self.is_only_flat
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.main.iter().chain(&self.extra).chain(&self.flat)
    }

    /// A value of `--find-links`. A relative path starts from `base`.
    pub fn add_flat(&mut self, place: &str, base: &Path) {
        if let Ok(page) = Address::parse(place) {
            return self.flat.push(page);
        }
        let path = Url::parse(place).ok().and_then(|url| url.to_file_path().ok());
        self.directories.push(path.unwrap_or_else(|| base.join(place)));
    }

    /// These settings, with the options of a requirements file.
    pub fn with(mut self, file: &Sources) -> Sources {
        if self.is_for_uv || file.main.is_none() {
            self.main = self.main.or(file.main.clone());
            self.extra.extend_from_slice(&file.extra);
        } else {
            (self.main, self.extra) =
                (file.main.clone(), file.extra[file.extra_before_main..].into());
        }
        self.flat.extend_from_slice(&file.flat);
        self.directories.extend_from_slice(&file.directories);
        self.is_only_flat |= file.is_only_flat;
        if self.is_only_flat {
            (self.main, self.extra) = (None, Vec::new());
        }
        self
    }

    /// The pages for a project. Of two files with one name, that on the earlier page is taken.
    pub(super) fn pages(&self, name: &str) -> Vec<Address> {
        let page = |index: &Address| index.project(name);
        let (main, extra) = (self.main.iter().map(page), self.extra.iter().map(page));
        let flat = self.flat.iter().cloned();
        let pages: Vec<Address> = match self.is_for_uv {
            true => flat.chain(extra).chain(main).collect(),
            false => flat.chain(main).chain(extra).rev().collect(),
        };
        pages.into_iter().unique_by(Address::to_string).collect()
    }

    /// For a project that none of them has.
    pub fn lacks(&self, name: &str) -> Cause {
        let directories = self.directories.iter().map(|path| text::from_path(path));
        let asked = Vec::from_iter(self.addresses().map(Address::to_string).chain(directories));
        match (text::list(&asked, 5), self.is_complete()) {
            (_, true) if asked.is_empty() => invalid!("--no-index leaves no place to find {name}"),
            (_, false) if asked.is_empty() => invalid!("no index is named; {HOW_TO_NAME}"),
            (asked, true) => invalid!("no file of {name} is listed at {asked}"),
            (asked, false) => invalid!(
                "no file of {name} is listed at {asked}, and no main index is named; {HOW_TO_NAME}"
            ),
        }
    }
}
