//! Search paths in a wheel that mean another directory on each machine.

use crate::diagnostic::{Diagnostic, EMPTY_ENTRY, Problem, Subject};
use crate::install::{Installation, Kind};
use crate::platform::Libc;
use crate::rules::system::in_file;
use crate::system::linux::expand;

pub fn check(installation: &Installation) -> Vec<Diagnostic> {
    if installation.kind != Kind::Wheel {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (id, file) in installation.judged_files() {
        for entry in file.elf().into_iter().flat_map(|elf| elf.search_path()) {
            let Some(problem) = problem(entry) else { continue };
            let entry = if entry.is_empty() { EMPTY_ENTRY } else { entry };
            found.push(in_file(installation, id, problem).about(Subject::Item(entry.to_owned())));
        }
    }
    found
}

fn problem(entry: &str) -> Option<Problem> {
    match expand(entry, "/", None, Libc::Glibc) {
        Err(_) => Some(Problem::SearchPathToken),
        Ok(directory) if !directory.starts_with('/') => Some(Problem::RelativeSearchPath),
        Ok(_) => entry.starts_with('/').then_some(Problem::AbsoluteSearchPath),
    }
}
