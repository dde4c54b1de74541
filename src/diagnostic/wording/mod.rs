//! The sentences of each problem: what is wrong, why, and what to change.

mod files;
mod libraries;
mod packaging;
mod python;
mod symbols;
mod unverified;

use super::{Problem, Subject};
use crate::system::target::Role;
use crate::text;

/// Diagnostics that share a problem, with what wording needs to know of their surroundings.
pub struct Group<'a> {
    pub problem: &'a Problem,
    pub subjects: &'a [&'a Subject],
    pub files: usize,
    pub targets: &'a [(String, Role)],
    pub fails_on: &'a [&'a str],
    /// The reader installed the package, rather than built it.
    pub installed: bool,
    /// A tag on which the input loads, other than the one it was checked against.
    pub retag: Option<&'a str>,
}

pub struct Text {
    pub message: String,
    pub notes: Vec<String>,
    pub help: String,
}

pub fn word(group: &Group<'_>) -> Text {
    let mut text = match group.problem {
        Problem::Library(problem) => libraries::word(problem, group),
        Problem::Symbol(problem) => symbols::word(problem, group),
        Problem::File(problem) => files::word(problem, group),
        Problem::Python(problem) => python::word(problem, group),
        Problem::Packaging(problem) => packaging::word(problem, group),
        Problem::Unverified(problem) => unverified::word(problem, group),
    };
    text.notes.extend(group.reach());
    text
}

fn text(message: impl Into<String>, help: impl Into<String>) -> Text {
    Text { message: message.into(), notes: Vec::new(), help: help.into() }
}

impl Text {
    fn note(mut self, note: impl Into<String>) -> Text {
        self.notes.push(note.into());
        self
    }

    fn note_if(self, holds: bool, note: impl Into<String>) -> Text {
        if holds { self.note(note) } else { self }
    }
}

impl Group<'_> {
    /// The systems that the message names. A tag's newest end counts only where it alone fails.
    fn on(&self) -> String {
        let named = self.targets.iter().filter(|(_, role)| *role != Role::Newest);
        let named: Vec<&str> = named.map(|(label, _)| label.as_str()).collect();
        match (named.is_empty(), self.targets.first()) {
            (true, Some((newest, _))) => newest.clone(),
            _ => text::list(&named, 2),
        }
    }

    fn has_role(&self, wanted: Role) -> bool {
        self.targets.iter().any(|&(_, role)| role == wanted)
    }

    /// `this tag promises`, `centos:7 has`
    fn offers(&self) -> String {
        if self.has_role(Role::Floor) {
            "this tag promises".into()
        } else {
            format!("{} has", self.on())
        }
    }

    fn reach(&self) -> Option<String> {
        let fails_at_both_ends = self.has_role(Role::Floor) && self.has_role(Role::Newest);
        match self.fails_on {
            [] => None,
            [..] if fails_at_both_ends && !matches!(self.problem, Problem::File(_)) => {
                Some("it fails on the oldest and the newest system that the tag admits".into())
            }
            distributions => Some(format!("it fails on {}", text::list(distributions, 4))),
        }
    }

    fn names(&self) -> Vec<&str> {
        self.subjects.iter().map(|subject| subject.name()).collect()
    }

    /// `libfoo.so.1 is`, `3 libraries are`
    fn subjects_are(&self, noun: &str) -> String {
        match self.subjects {
            [only] if !matches!(only, Subject::Symbol(_)) => format!("{} is", only.name()),
            _ => format!(
                "{} {}",
                text::count(self.subjects.len(), noun),
                if self.subjects.len() == 1 { "is" } else { "are" }
            ),
        }
    }

    /// Picks the verb for the number of files: `1 file needs`, `2 files need`.
    fn files(&self, one: &str, many: &str) -> String {
        format!("{} {}", text::count(self.files, "file"), if self.files == 1 { one } else { many })
    }

    /// The fix for whoever is reading.
    fn fix(&self, publisher: impl Into<String>, installer: impl Into<String>) -> String {
        if self.installed { installer.into() } else { publisher.into() }
    }

    /// The fix for code that is newer than the system it is promised to.
    fn build_older(&self, otherwise: &str) -> String {
        if self.installed {
            return "install a release built for an older system, or build it from source on the target".into();
        }
        let floor = self
            .targets
            .iter()
            .find(|(_, role)| *role == Role::Floor)
            .map_or("", |(label, _)| label.as_str());
        let images = [
            ("_2_5_", "manylinux1"),
            ("_2_12_", "manylinux2010"),
            ("_2_17_", "manylinux2014"),
            ("_2_28_", "manylinux_2_28"),
            ("_2_34_", "manylinux_2_34"),
        ];
        let build = match images.iter().find(|(release, _)| floor.contains(release)) {
            Some((_, image)) => format!("build in the {image} image"),
            None => "build on the oldest system that it must run on".to_owned(),
        };
        let retag = self.retag.map(|tag| format!(", or retag as {tag}")).unwrap_or_default();
        format!("{build}{otherwise}{retag}")
    }
}

/// What to say to someone who cannot change the file.
const ASK_PUBLISHER: &str =
    "the fault is in the package: install another release, and tell its publisher";
