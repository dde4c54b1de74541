//! What is known around a problem, and the phrases that follow from it.

use std::cell::Cell;

use crate::diagnostic::symbol::is_cxx;
use crate::diagnostic::{Diagnostic, Doubt, Problem, Subject};
use crate::platform::OsKind;
use crate::system::target::Role;
use crate::text::{self, Text};

/// Who is told what to change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reader {
    #[default]
    Publisher,
    Installer,
}

/// What is known around a problem. A log tells little of it, and the default is to know nothing.
#[derive(Clone, Default)]
pub struct Case<'a> {
    pub reader: Reader,
    pub doubt: Option<&'a Doubt>,
    /// Only the files' exposure keeps it from being an error.
    pub is_unexposed: bool,
    /// Only libraries that other files link are at fault.
    pub is_in_dependencies: bool,
    /// The library is asked of `find_library`, which does not search where the loader does.
    pub is_lookup: bool,
    /// The name of the package at fault; empty if there is no one such.
    pub package: &'a str,
    pub subjects: &'a [Subject],
    pub files: usize,
    /// It is set even where the targets are left out of the wording.
    pub system: Option<OsKind>,
    /// All the platform tags of the input.
    pub platforms: &'a [String],
    pub targets: &'a [(String, Role)],
    pub fails_on: &'a [Text],
    /// A tag on which the input loads, other than the one it was checked against.
    pub retag: Option<&'a str>,
    /// Set while wording, if the message names the only subject.
    pub named_subject: Cell<bool>,
    /// Set while wording, if the advice holds for the named targets alone.
    pub named_target: Cell<bool>,
}

impl Case<'_> {
    /// What a diagnostic tells by itself, without its subject and its targets.
    pub fn of(diagnostic: &Diagnostic) -> Case<'_> {
        Case {
            system: diagnostic.system,
            doubt: diagnostic.doubt.as_ref(),
            is_unexposed: diagnostic.is_unexposed(),
            is_lookup: matches!(
                diagnostic.problem,
                Problem::OpenedLibraryMissing { lookup: Some(_), .. }
            ),
            ..Case::default()
        }
    }

    /// The systems that the message names. A tag's newest end counts only where it alone fails.
    pub(super) fn target(&self) -> String {
        self.named_target.set(true);
        let named = self.targets.iter().filter(|(_, role)| *role != Role::Newest);
        let named: Vec<&str> = named.map(|(label, _)| label.as_str()).collect();
        match self.targets.first() {
            None => "the system".to_owned(),
            Some((newest, _)) if named.is_empty() => newest.clone(),
            Some(_) => text::list(&named, 2),
        }
    }

    /// ` on centos:7`, or nothing where no target is named.
    pub(super) fn on(&self) -> String {
        if self.targets.is_empty() { String::new() } else { format!(" on {}", self.target()) }
    }

    pub(super) fn has_role(&self, wanted: Role) -> bool {
        self.targets.iter().any(|&(_, role)| role == wanted)
    }

    /// `this tag promises`, `centos:7 has`
    pub(super) fn offers(&self) -> String {
        if self.has_role(Role::Floor) {
            return "this tag promises".into();
        }
        format!("{} has", self.target())
    }

    pub(super) fn distributions(&self) -> Option<String> {
        // That doubt names the distributions itself.
        let is_told = matches!(self.doubt, Some(Doubt::EndedAlpines { .. }));
        if self.fails_on.is_empty() || is_told {
            return None;
        }
        // What the oldest and the newest system both lack, all between them lack too. That is not
        // so for a problem without a subject, such as a page size.
        let is_at_both_ends = self.has_role(Role::Floor) && self.has_role(Role::Newest);
        if is_at_both_ends && !self.subjects.is_empty() {
            return Some("it fails on old and new systems alike".into());
        }
        Some(format!("it fails on {}", text::list(self.fails_on, 4)))
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.subjects.iter().map(Subject::name).collect()
    }

    /// `libfoo.so.1 is`, `3 libraries are`
    pub(super) fn subjects_are(&self, noun: &str) -> String {
        match self.subjects {
            [Subject::Symbol(_)] if self.files == 0 => format!("the {noun} is"),
            [Subject::Symbol(_)] => format!("1 {noun} is"),
            [only] => {
                self.named_subject.set(true);
                format!("{} is", only.name())
            }
            several => format!("{} are", text::count(several.len(), noun)),
        }
    }

    /// `1 symbol is`, `6 C++ symbols are`
    pub(super) fn symbols_are(&self) -> String {
        let all_cxx = self.names().iter().all(|name| is_cxx(name.as_bytes()));
        self.subjects_are(if all_cxx { "C++ symbol" } else { "symbol" })
    }

    /// One version may be missing from several libraries.
    pub(super) fn versions_are(&self) -> String {
        match self.names().as_slice() {
            names @ [first, ..] if names.iter().all(|name| name == first) => format!("{first} is"),
            names => format!("{} are", text::count(names.len(), "symbol version")),
        }
    }

    /// The best tag takes no account of what is merely in doubt, and changes nothing on a system
    /// that the user has named.
    pub(super) fn or_retag(&self) -> String {
        let is_about_tag = self.targets.is_empty() || self.has_role(Role::Floor);
        let is_new = |tag: &str| !self.platforms.iter().any(|own| own == tag);
        match (self.retag, self.doubt) {
            (Some(tag), None) if is_about_tag && is_new(tag) => format!(", or retag as {tag}"),
            _ => String::new(),
        }
    }

    /// The pronoun for the subjects.
    pub(super) fn it(&self) -> &'static str {
        if self.subjects.len() > 1 { "them" } else { "it" }
    }

    /// Picks the verb for the number of files: `1 file needs`, `2 files need`.
    pub(super) fn files(&self, one: &str, many: &str) -> String {
        match self.files {
            0 => format!("the file {one}"),
            1 => format!("1 file {one}"),
            several => format!("{several} files {many}"),
        }
    }

    pub(super) fn files_are(&self) -> String {
        self.files("is", "are")
    }

    pub(super) fn files_have(&self) -> String {
        self.files("has", "have")
    }
}
