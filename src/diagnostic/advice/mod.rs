//! The sentences of each problem: what is wrong, why, and what to change.
//!
//! The catalogue names one function for each problem: in `common`, in the folder of the only
//! system that has the problem, or in [`Adviser`] where each system has its own words for it.
//! Every command words its problems through [`advise`].

mod case;
pub(super) mod common;
mod doubts;
pub(super) mod linux;
pub(super) mod macos;
pub(super) mod windows;

pub use case::{Case, Reader};
pub use common::environment::InstalledFor;

use super::{Problem, Shadow};
use crate::platform::OsKind;

const ASK_PUBLISHER: &str =
    "the fault is in the package: install another release, and tell its publisher";
const REINSTALL: &str = "reinstall the package on the machine that runs it, with the Python that \
                         runs it (`pip install --force-reinstall --no-cache-dir`)";
const MATCHING_RELEASES: &str =
    "install releases of the package and its dependencies that were built for each other";

/// What a system has its own words for.
pub(super) trait Adviser {
    fn terms(&self) -> Terms;
    fn missing_library(&self, case: &Case<'_>) -> Advice;
    fn python_library(&self, case: &Case<'_>) -> Advice;
    fn unreachable(&self, case: &Case<'_>, entry: &str) -> Advice;
    fn not_a_library(&self, case: &Case<'_>) -> Advice;
    fn is_executable(&self, case: &Case<'_>) -> Advice;
    fn not_linked(&self, case: &Case<'_>, library: &str) -> Advice;
    fn out_of_scope(&self, case: &Case<'_>, exporter: &str) -> Advice;
    fn no_provider(&self, case: &Case<'_>) -> Advice;

    fn other_architecture(&self, case: &Case<'_>, arch: &str) -> Advice {
        common::files::other_architecture(case, arch)
    }

    fn symlink_text(&self, case: &Case<'_>) -> Advice {
        self.not_a_library(case)
    }

    /// The commands that install the missing libraries, where the system's packages are known.
    fn install_commands(&self, _: &Case<'_>) -> Option<String> {
        None
    }

    /// How to get a shadowing copy out of the way, where the system has a better way than deleting.
    fn unshadow(&self, _: &Shadow) -> Option<&'static str> {
        None
    }

    /// Adds what the names of undefined symbols tell on this system.
    fn recognize_symbols(&self, advice: Advice, _: &Case<'_>) -> Advice {
        advice
    }

    /// Which architecture is at fault, where one file holds several.
    fn architecture_note(&self, _: &Case<'_>) -> Option<String> {
        None
    }
}

/// The parts of common sentences that depend on how a system finds libraries.
pub(super) struct Terms {
    /// How a user has a library found without changing the package.
    add_directory: &'static str,
    /// Why another package's library is not found, and how a publisher changes that.
    not_searched: &'static str,
    have_searched: &'static str,
    /// What follows "update or remove the copy".
    separate_copies: &'static str,
}

impl Terms {
    const GENERAL: Terms = Terms {
        add_directory: "put it where the loader searches",
        not_searched: "that package's directory is not on the file's search path",
        have_searched: "give the file a search path to it",
        separate_copies: "that is loaded first, or give the two different names",
    };
}

impl Case<'_> {
    fn adviser(&self) -> Option<&'static dyn Adviser> {
        Some(match self.system? {
            OsKind::Linux => &linux::Linux,
            OsKind::Macos => &macos::Macos,
            OsKind::Windows => &windows::Windows,
        })
    }

    fn terms(&self) -> Terms {
        self.adviser().map_or(Terms::GENERAL, Adviser::terms)
    }

    fn install_commands(&self) -> Option<String> {
        self.adviser()?.install_commands(self)
    }

    /// The same in parentheses, to follow a word; or else nothing.
    fn install_aside(&self) -> String {
        self.install_commands().map(|commands| format!(" ({commands})")).unwrap_or_default()
    }
}

pub(super) fn by_system(case: &Case<'_>, word: impl Fn(&dyn Adviser) -> Advice) -> Advice {
    let Some(system) = case.adviser() else {
        return Advice::new(format!("{} not loadable", case.files_are())).check_to_learn_more();
    };
    let mut advice = word(system);
    advice.notes.extend(system.architecture_note(case));
    advice
}

#[derive(Default)]
pub struct Advice {
    pub message: String,
    /// The cause, and the evidence for any doubt.
    pub notes: Vec<String>,
    pub help: String,
    /// [`advise`] puts it in the place of `help` for whoever installs the package.
    installer_help: String,
}

pub fn advise(problem: &Problem, case: &Case<'_>) -> Advice {
    let mut advice = problem.advice(case);
    if let Some(doubt) = case.doubt {
        advice = doubts::qualify(advice, doubt, case);
    }
    advice.notes.extend(case.distributions());
    if case.reader == Reader::Installer {
        advice.help = std::mem::take(&mut advice.installer_help);
    }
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

    fn note_if_unexposed(self, case: &Case<'_>) -> Advice {
        let note =
            "this affects only files that no import is seen to load, such as plugins or programs";
        self.note_if(case.is_unexposed, note)
    }

    /// One fix for the package's publisher, and one for whoever installs it.
    fn fix(self, publisher: impl Into<String>, installer: impl Into<String>) -> Advice {
        Advice { help: publisher.into(), installer_help: installer.into(), ..self }
    }

    /// The same fix for both.
    fn help(self, help: impl AsRef<str>) -> Advice {
        self.fix(help.as_ref(), help.as_ref())
    }

    /// For a log that says too little.
    fn check_to_learn_more(self) -> Advice {
        self.fix("run `wheelabi check` on the wheel", "run `wheelabi venv` in the environment")
    }
}
