//! What a system was asked during a trace. Another that answers alike has the same trace.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::{Answer, Host, Library};
use crate::platform::{Os, Release};

/// Each question of one kind, with its answer.
type Asked<T> = BTreeMap<String, T>;

fn ask_once<T: Clone>(asked: &mut Asked<T>, question: &str, ask: impl Fn(&str) -> T) -> T {
    if let Some(answer) = asked.get(question) {
        return answer.clone();
    }
    asked.entry(question.to_owned()).or_insert(ask(question)).clone()
}

fn hold<T: PartialEq>(asked: &Asked<T>, ask: impl Fn(&str) -> T) -> bool {
    asked.iter().all(|(question, answer)| ask(question) == *answer)
}

#[derive(Default)]
pub struct Answers {
    os: Option<Os>,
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
        self.os.as_ref().is_some_and(|own| own.kind() == os.kind() && own.arch() == os.arch())
            && host.python() == self.python
            && hold(&self.installed, |file| host.installed(file))
            && hold(&self.variable, |name| host.variable(name))
            && hold(&self.has_module, |name| host.has_module(name))
            && hold(&self.is_directory, |path| host.is_directory(path))
            && hold(&self.list, |directory| host.list(directory))
            && hold(&self.find_library, |name| host.find_library(name))
            && hold(&self.open, |name| host.open(name))
    }
}

/// Puts each question to a system once, and keeps the answer.
pub struct Recorder<'a> {
    host: &'a dyn Host,
    answers: RefCell<Answers>,
}

impl<'a> Recorder<'a> {
    pub fn new(host: &'a dyn Host) -> Recorder<'a> {
        let answers = Answers { os: Some(host.os()), python: host.python(), ..Answers::default() };
        Recorder { host, answers: RefCell::new(answers) }
    }

    pub fn into_answers(self) -> Answers {
        self.answers.into_inner()
    }
}

impl Host for Recorder<'_> {
    fn os(&self) -> Os {
        self.host.os()
    }

    fn python(&self) -> Option<Release> {
        self.answers.borrow().python
    }

    fn installed(&self, file: &str) -> String {
        ask_once(&mut self.answers.borrow_mut().installed, file, |it| self.host.installed(it))
    }

    fn is_directory(&self, path: &str) -> Answer<bool> {
        ask_once(&mut self.answers.borrow_mut().is_directory, path, |it| self.host.is_directory(it))
    }

    fn list(&self, directory: &str) -> Option<Vec<String>> {
        ask_once(&mut self.answers.borrow_mut().list, directory, |it| self.host.list(it))
    }

    fn variable(&self, name: &str) -> Answer<String> {
        ask_once(&mut self.answers.borrow_mut().variable, name, |it| self.host.variable(it))
    }

    fn has_module(&self, name: &str) -> Answer<()> {
        ask_once(&mut self.answers.borrow_mut().has_module, name, |it| self.host.has_module(it))
    }

    fn find_library(&self, name: &str) -> Answer<String> {
        ask_once(&mut self.answers.borrow_mut().find_library, name, |it| self.host.find_library(it))
    }

    fn open(&self, name: &str) -> Answer<Library> {
        ask_once(&mut self.answers.borrow_mut().open, name, |it| self.host.open(it))
    }
}
