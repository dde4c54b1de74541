//! The wheels that an installer chooses among.

use std::cmp::Reverse;

use super::Installer;
use crate::index::Link;
use crate::platform::{Constraint, WheelName};

/// A wheel that a lock, a directory or an index offers. It has not been opened.
#[derive(Debug)]
pub struct Candidate<Origin> {
    pub file: String,
    pub name: WheelName,
    pub requires_python: Constraint,
    /// Where it can be had.
    pub origin: Origin,
}

impl<Origin> Candidate<Origin> {
    /// `None` unless the file is named as a wheel.
    pub fn new(file: &str, requires_python: Option<&str>, origin: Origin) -> Option<Self> {
        let name = WheelName::parse(file)?;
        let requires_python = Constraint::of_requires_python(requires_python);
        Some(Candidate { file: file.to_owned(), name, requires_python, origin })
    }
}

/// The wheels among the files of a release that were not yanked.
pub fn published_wheels(links: &[Link]) -> Vec<Candidate<&Link>> {
    let offered = links.iter().filter(|link| !link.is_yanked);
    offered.filter_map(|it| Candidate::new(&it.file, it.requires_python.as_deref(), it)).collect()
}

impl Installer {
    /// The wheel with the best tag, and among those the one with the highest build tag, as in pip.
    pub fn best<'a, T>(&self, wheels: &'a [Candidate<T>]) -> Option<&'a Candidate<T>> {
        self.ranked(wheels).first().copied()
    }

    /// All that install, the best first.
    pub fn ranked<'a, T>(&self, wheels: &'a [Candidate<T>]) -> Vec<&'a Candidate<T>> {
        let admitted = wheels.iter().filter(|wheel| self.meets(&wheel.requires_python));
        let mut ranked =
            Vec::from_iter(admitted.filter_map(|it| Some((self.rank(&it.name.tags)?, it))));
        ranked.sort_by_key(|(rank, wheel)| (*rank, Reverse(build_order(&wheel.name))));
        ranked.into_iter().map(|(_, wheel)| wheel).collect()
    }
}

/// A build tag sorts by its leading number, of any length, then by the rest as text.
fn build_order(name: &WheelName) -> Option<(usize, &str, &str)> {
    let build = name.build.as_deref()?;
    let rest = build.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = build[..build.len() - rest.len()].trim_start_matches('0');
    Some((number.len(), number, rest))
}
