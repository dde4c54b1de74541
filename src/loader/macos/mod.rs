//! The loader of Macos.

use std::rc::Rc;

use super::Model;
use crate::loader::{Files, Object, Process};
use crate::system::macos::Macos;

pub struct Loader {}

impl Loader {
    pub fn new(_: &Macos, _: &dyn Files) -> Loader {
        Loader {}
    }
}

impl Model for Loader {
    fn start(&mut self, _: Rc<Object>) -> Process {
        Process::default()
    }

    fn dlopen(&mut self, _: &Process, _: Rc<Object>) -> Process {
        Process::default()
    }

    fn find(&self, _: &Process, _: &str) -> Option<Rc<Object>> {
        None
    }

    fn search_directories(&self, _: &Process, _: usize) -> Vec<String> {
        Vec::new()
    }
}
