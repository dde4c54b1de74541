//! The sentences of each problem: what is wrong, why, and what to change.
//!
//! The catalogue names one function here for each problem. `check`, `venv`, `explain` and
//! `coverage` all word their problems through [`advise`].

pub(super) mod contents;
pub(super) mod coverage;
mod doubts;
pub(super) mod environment;
pub(super) mod files;
pub(super) mod imports;
pub(super) mod libraries;
pub(super) mod logged;
pub(super) mod macos;
pub(super) mod mapping;
pub(super) mod packaging;
pub(super) mod python;
pub(super) mod release;
pub(super) mod symbols;
pub(super) mod unverified;
pub(super) mod windows;

use std::cell::Cell;

pub use environment::Misbuilt;

use super::{Doubt, Problem, Subject, Systems};
use crate::platform::{Platform, PlatformTag};
use crate::system::target::Role;
use crate::text;

const ASK_PUBLISHER: &str =
    "the fault is in the package: install another release, and tell its publisher";
const REINSTALL: &str = "reinstall the package on the machine that runs it, with the Python that \
                         runs it (`pip install --force-reinstall --no-cache-dir`)";
const MATCHING_RELEASES: &str =
    "install releases of the package and its dependencies that were built for each other";
const MUSL_BUILD: &str =
    "install a build for musl (a musllinux wheel), or use an image based on glibc";
const REPAIR_AGAIN: &str =
    "repair again with a current patchelf, and strip before patching, never after";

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
    pub subjects: &'a [Subject],
    pub files: usize,
    /// It holds even where the targets are left out of the wording.
    pub is_on_macos: bool,
    /// All the platform tags of the input.
    pub platforms: &'a [String],
    pub targets: &'a [(String, Role)],
    pub fails_on: &'a [&'a str],
    /// A tag on which the input loads, other than the one it was checked against.
    pub retag: Option<&'a str>,
    /// Set while wording, if the message names the only subject.
    pub named_subject: Cell<bool>,
    /// Set while wording, if the advice holds for the named targets alone.
    pub named_target: Cell<bool>,
}

#[derive(Default)]
pub struct Advice {
    pub message: String,
    /// The cause, and the evidence for any doubt.
    pub notes: Vec<String>,
    pub help: String,
}

pub fn advise(problem: &Problem, case: &Case<'_>) -> Advice {
    let reworded = case.is_on_macos.then(|| macos::reworded(problem, case)).flatten();
    let mut advice = reworded.unwrap_or_else(|| problem.advice(case));
    if let Some(doubt) = case.doubt {
        advice = doubts::qualify(advice, doubt, case);
    }
    advice.notes.extend(case.distributions());
    advice
}

impl Advice {
    fn new(message: impl Into<String>) -> Advice {
        Advice { message: message.into(), ..Advice::default() }
    }

    fn note(mut self, note: impl Into<String>) -> Advice {
        self.notes.push(note.into());
        self
    }

    fn note_if(self, holds: bool, note: impl Into<String>) -> Advice {
        if holds { self.note(note) } else { self }
    }

    fn help(self, help: impl Into<String>) -> Advice {
        Advice { help: help.into(), ..self }
    }

    /// For a log that says too little.
    fn check_to_learn_more(self, case: &Case<'_>) -> Advice {
        self.fix(
            case,
            "run `wheelabi check` on the wheel",
            "run `wheelabi venv` in the environment",
        )
    }

    /// Of two fixes, the one for whoever is reading.
    fn fix(
        self,
        case: &Case<'_>,
        publisher: impl Into<String>,
        installer: impl Into<String>,
    ) -> Advice {
        match case.reader {
            Reader::Publisher => self.help(publisher),
            Reader::Installer => self.help(installer),
        }
    }
}

impl Case<'_> {
    /// The systems that the message names. A tag's newest end counts only where it alone fails.
    fn target(&self) -> String {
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
    fn on(&self) -> String {
        if self.targets.is_empty() { String::new() } else { format!(" on {}", self.target()) }
    }

    /// The tag of the oldest system promised, where the target is one.
    fn floor(&self) -> Option<PlatformTag> {
        let floor = self.targets.iter().find(|(_, role)| *role == Role::Floor);
        floor.map(|(tag, _)| PlatformTag::parse(tag))
    }

    /// The command that bundles a wheel's libraries.
    fn repair_command(&self) -> &'static str {
        match self.floor().map(|tag| tag.platform) {
            Some(Platform::Macos { .. }) => "delocate-wheel",
            _ if self.is_windows() => "delvewheel repair",
            _ => "auditwheel repair",
        }
    }

    fn has_role(&self, wanted: Role) -> bool {
        self.targets.iter().any(|&(_, role)| role == wanted)
    }

    /// `this tag promises`, `centos:7 has`
    fn offers(&self) -> String {
        if self.has_role(Role::Floor) {
            return "this tag promises".into();
        }
        format!("{} has", self.target())
    }

    fn distributions(&self) -> Option<String> {
        // That doubt names the distributions itself.
        let is_told = self.doubt == Some(&Doubt::OnlySome(Systems::FirstAlpines));
        if self.fails_on.is_empty() || is_told {
            return None;
        }
        // A symbol that both ends lack is lacking between them; a page size is not so orderly.
        let is_at_both_ends = self.has_role(Role::Floor) && self.has_role(Role::Newest);
        if is_at_both_ends && !self.subjects.is_empty() {
            return Some("it fails on the oldest and the newest system that the tag admits".into());
        }
        Some(format!("it fails on {}", text::list(self.fails_on, 4)))
    }

    fn names(&self) -> Vec<&str> {
        self.subjects.iter().map(Subject::name).collect()
    }

    /// `libfoo.so.1 is`, `3 libraries are`
    fn subjects_are(&self, noun: &str) -> String {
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

    /// Picks the verb for the number of files: `1 file needs`, `2 files need`.
    fn files(&self, one: &str, many: &str) -> String {
        match self.files {
            0 => format!("the file {one}"),
            1 => format!("1 file {one}"),
            several => format!("{several} files {many}"),
        }
    }

    fn files_are(&self) -> String {
        self.files("is", "are")
    }

    fn files_have(&self) -> String {
        self.files("has", "have")
    }

    /// The fix for code that is newer than the system it is promised to.
    fn build_older(&self, is_cxx: bool) -> String {
        if self.reader == Reader::Installer {
            let newer =
                if is_cxx { "; a newer libstdc++, such as conda-forge's, also serves" } else { "" };
            return format!(
                "install a release built for an older system, or build it from source on the \
                 target (pip's --no-binary){newer}"
            );
        }
        let mut fix = match self.floor().and_then(|tag| tag.official_image()) {
            Some(image) => format!("build in the {image} image"),
            None => "build on the oldest system that it must run on".to_owned(),
        };
        if is_cxx {
            fix += ", or link libstdc++ statically";
        }
        // The best tag takes no account of what is merely in doubt.
        if let (Some(tag), None) = (self.retag, self.doubt) {
            fix += &format!(", or retag as {tag}");
        }
        fix
    }
}
