//! What a system was asked during a trace. Another that answers alike has the same trace.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::discriminant;

use super::{Answer, Host, Library};
use crate::platform::{Os, Release};

/// Each question of one kind, with its answer.
struct Asked<T>(BTreeMap<String, T>);

impl<T> Default for Asked<T> {
    fn default() -> Asked<T> {
        Asked(BTreeMap::new())
    }
}

impl<T: Clone + PartialEq> Asked<T> {
    fn answer(&mut self, question: &str, ask: impl Fn(&str) -> T) -> T {
        if let Some(answer) = self.0.get(question) {
            return answer.clone();
        }
        self.0.entry(question.to_owned()).or_insert(ask(question)).clone()
    }

    fn hold(&self, ask: impl Fn(&str) -> T) -> bool {
        self.0.iter().all(|(question, answer)| ask(question) == *answer)
    }
}

pub struct Answers {
    os: Os,
    python: Option<Release>,
    installed: Asked<String>,
    is_directory: Asked<Answer<bool>>,
    list: Asked<Option<Vec<String>>>,
    variable: Asked<Answer<String>>,
    has_module: Asked<Answer<()>>,
    find_library: Asked<Answer<String>>,
    open: Asked<Answer<Library>>,
}

impl Answers {
    /// Code that is followed sees the kind of a system and its architecture, but not its release.
    pub fn hold_on(&self, host: &dyn Host) -> bool {
        let os = host.os();
        (discriminant(&os), os.arch()) == (discriminant(&self.os), self.os.arch())
            && host.python() == self.python
            && self.installed.hold(|file| host.installed(file))
            && self.variable.hold(|name| host.variable(name))
            && self.has_module.hold(|name| host.has_module(name))
            && self.is_directory.hold(|path| host.is_directory(path))
            && self.list.hold(|directory| host.list(directory))
            && self.find_library.hold(|name| host.find_library(name))
            && self.open.hold(|name| host.open(name))
    }
}

/// Puts each question to a system once, and keeps the answer.
pub struct Recorder<'a> {
    host: &'a dyn Host,
    answers: RefCell<Answers>,
}

impl<'a> Recorder<'a> {
    pub fn new(host: &'a dyn Host) -> Recorder<'a> {
        let answers = Answers {
            os: host.os(),
            python: host.python(),
            installed: Asked::default(),
            is_directory: Asked::default(),
            list: Asked::default(),
            variable: Asked::default(),
            has_module: Asked::default(),
            find_library: Asked::default(),
            open: Asked::default(),
        };
        Recorder { host, answers: RefCell::new(answers) }
    }

    pub fn into_answers(self) -> Answers {
        self.answers.into_inner()
    }
}

impl Host for Recorder<'_> {
    fn os(&self) -> Os {
        self.answers.borrow().os.clone()
    }

    fn python(&self) -> Option<Release> {
        self.answers.borrow().python
    }

    fn installed(&self, file: &str) -> String {
        self.answers.borrow_mut().installed.answer(file, |file| self.host.installed(file))
    }

    fn is_directory(&self, path: &str) -> Answer<bool> {
        self.answers.borrow_mut().is_directory.answer(path, |path| self.host.is_directory(path))
    }

    fn list(&self, directory: &str) -> Option<Vec<String>> {
        self.answers.borrow_mut().list.answer(directory, |directory| self.host.list(directory))
    }

    fn variable(&self, name: &str) -> Answer<String> {
        self.answers.borrow_mut().variable.answer(name, |name| self.host.variable(name))
    }

    fn has_module(&self, name: &str) -> Answer<()> {
        self.answers.borrow_mut().has_module.answer(name, |name| self.host.has_module(name))
    }

    fn find_library(&self, name: &str) -> Answer<String> {
        self.answers.borrow_mut().find_library.answer(name, |name| self.host.find_library(name))
    }

    fn open(&self, name: &str) -> Answer<Library> {
        self.answers.borrow_mut().open.answer(name, |name| self.host.open(name))
    }
}
