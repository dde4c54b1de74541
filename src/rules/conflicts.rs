//! One soname with two copies in a process's reach: whichever is loaded first serves everyone.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{LoadedRoot, Run, versions};
use crate::binary::elf::Elf;
use crate::diagnostic::{Diagnostic, LibraryProblem, Severity, Subject, Symbol};
use crate::install::{FileId, Kind};
use crate::loader::{Object, misfit};
use crate::platform::Libc;
use crate::text;

/// Each of these can be the first one loaded; a real environment has two or three.
const MOST_RIVALS: usize = 16;

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let copies = copies_by_name(run);
    let package = |object: &Object| run.owner(object).map(|id| id.package);
    let mut found = Vec::new();
    for site in run.reached().into_iter().filter(|site| site.process.root > 0) {
        let Some(elf) = site.object().elf() else { continue };
        for name in &elf.dynamic.needed {
            // What the interpreter loads is first in every order.
            let Some(own) = site.process.find(name).filter(|&at| at >= site.process.root) else {
                continue;
            };
            let own = &site.process.loaded[own].object;
            let unjudged = unjudged_copies(run, name);
            let rivals = copies.get(name.as_str()).into_iter().flatten().copied().chain(&unjudged);
            for rival in rivals.filter(|rival| package(rival) != package(own)) {
                let problem = LibraryProblem::Conflict {
                    soname: name.clone(),
                    own: run.provider(own),
                    rival: run.provider(rival),
                };
                let diagnostic = run.at(site, Severity::Warning, problem);
                let subjects = lacking(run, elf, name, own, rival).into_iter();
                found.extend(
                    subjects.filter_map(|subject| Some(diagnostic.clone()?.about(subject))),
                );
            }
        }
    }
    found
}

/// The distinct files that imports load under each name.
fn copies_by_name<'a>(run: &'a Run<'_>) -> BTreeMap<&'a str, Vec<&'a Rc<Object>>> {
    let mut copies: BTreeMap<&str, Vec<&Rc<Object>>> = BTreeMap::new();
    for LoadedRoot { process, .. } in run.roots.iter().filter(|loaded| loaded.process.root > 0) {
        for loaded in &process.loaded[process.root..] {
            let soname = loaded.object.elf().and_then(|elf| elf.dynamic.soname.as_deref());
            let name = soname.filter(|_| run.target.libc == Libc::Glibc).unwrap_or(&loaded.name);
            let known = copies.entry(name).or_default();
            if known.len() < MOST_RIVALS && known.iter().all(|copy| copy.id != loaded.object.id) {
                known.push(&loaded.object);
            }
        }
    }
    copies.retain(|_, copies| copies.len() > 1);
    copies
}

/// With `--package`, the other packages are not loaded; a copy that its own package links counts.
fn unjudged_copies(run: &Run<'_>, name: &str) -> Vec<Rc<Object>> {
    let installation = run.installation;
    let is_rival = |id: &&FileId| {
        let links_it = |elf: &Arc<Elf>| elf.dynamic.needed.iter().any(|needed| needed == name);
        let fits = |elf: &Arc<Elf>| misfit(elf, run.target).is_none();
        installation.kind == Kind::Environment
            && installation.judged.binary_search(&id.package).is_err()
            && installation.file(**id).content.elf().is_some_and(fits)
            && installation
                .files_of(id.package)
                .any(|(_, file)| file.content.elf().is_some_and(links_it))
    };
    let copies = installation.files_named(name).iter().filter(is_rival);
    copies.take(MOST_RIVALS).map(|&id| run.filesystem.file(id)).collect()
}

/// What a file takes from its own copy and would not find in the rival.
fn lacking(run: &Run<'_>, elf: &Elf, name: &str, own: &Object, rival: &Object) -> Vec<Subject> {
    let libc = run.target.libc;
    let needs = elf
        .symbols
        .version_needs()
        .iter()
        .filter(|need| libc == Libc::Glibc && need.library == name && !need.weak);
    let absent = |version: &str| {
        own.defines_version(version) == Some(true) && rival.defines_version(version) == Some(false)
    };
    let needs = needs.filter(|need| absent(&need.name));
    let imports = elf.symbols.imports().filter(|import| {
        !import.flags.weak
            && !import.version.is_some_and(absent)
            && own.satisfies(import, libc)
            && !rival.satisfies(import, libc)
    });
    let symbols = imports.map(|import| {
        let (version, library) = (import.version.map(str::to_owned), Some(name.to_owned()));
        Subject::Symbol(Symbol {
            name: text::decode(import.name).into_owned(),
            version,
            library,
            ..Symbol::default()
        })
    });
    needs
        .map(|need| versions::subject(elf, need, versions::newest_of_family(rival, &need.name)))
        .chain(symbols)
        .collect()
}
