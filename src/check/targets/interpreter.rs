//! Which interpreter imports an environment's extensions on a target.

use std::sync::Arc;

use crate::binary::elf::Elf;
use crate::input::{Entry, resolve};
use crate::install::Interpreter;
use crate::install::environment::Environment;
use crate::system::System;
use crate::system::linux::{Linux, expand};
use crate::text;

pub(super) fn on(environment: &Environment, target: &Linux) -> Interpreter {
    let Some(path) = &environment.interpreter else { return Interpreter::Described };
    let content = environment.tree.content(path);
    let Some(program) = content.elf().filter(|program| program.header.arch() == Some(target.arch))
    else {
        return Interpreter::Described;
    };
    let is_at_home = target
        .machine()
        .is_some_and(|machine| machine.is_host || Arc::ptr_eq(&machine.tree, &environment.tree));
    // conda's and other standalone interpreters travel with the environment.
    let prefix = environment.conda_base().unwrap_or(&environment.prefix);
    let travels = !["", "/", "/usr"].contains(&prefix) && text::is_within(path, prefix);
    let is_libpython = |name: &&String| {
        ["libpython", "libpypy"].iter().any(|prefix| text::file_name(name).starts_with(prefix))
    };
    let libpythons = program.dynamic.needed.iter().filter(is_libpython);
    let libraries: Vec<_> =
        libpythons.map(|name| find_library(environment, path, program, name, target)).collect();
    // `venv --copies` leaves libpython with the base installation, of which a description of a
    // system knows nothing.
    let is_whole = libraries
        .iter()
        .all(|library| library.as_ref().is_some_and(|(path, _)| text::is_within(path, prefix)));
    if is_at_home || (travels && (is_whole || target.runtime().is_some())) {
        return Interpreter::Program(path.clone());
    }
    let libraries = libraries.into_iter().map(|library| library.map(|(_, elf)| elf));
    match libraries.chain([Some(program.clone())]).collect() {
        Some(files) => Interpreter::Exports(files),
        None => Interpreter::Described,
    }
}

/// Where installations keep libpython: on the program's search path, or in its prefix.
fn find_library(
    environment: &Environment,
    path: &str,
    program: &Elf,
    name: &str,
    target: &Linux,
) -> Option<(String, Arc<Elf>)> {
    let (origin, triplet) = (text::parent(path), target.arch.triplet(target.libc));
    let beside = ["lib".to_owned(), "lib64".to_owned(), format!("lib/{triplet}")]
        .map(|directory| format!("{origin}/../{directory}"));
    let directories = program
        .search_path()
        .filter_map(|entry| expand(entry, origin, None, target.libc).ok())
        .chain(beside);
    directories.into_iter().find_map(|directory| {
        match resolve(&*environment.tree, &format!("{directory}/{}", text::file_name(name))) {
            Ok((real, Entry::File)) => {
                let elf = environment.tree.content(&real).elf()?.clone();
                Some((real, elf))
            }
            _ => None,
        }
    })
}
