//! One soname with two copies in a process's reach: whichever is loaded first serves everyone.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::versions;
use crate::diagnostic::{Diagnostic, Problem, Subject, Symbol};
use crate::install::{FileId, Kind, NativeFile};
use crate::loader::Object;
use crate::rules::loaded_file::LoadedFile;
use crate::rules::{LoadedRoot, Run, fitness};

/// Each of these can be the first one loaded; a real environment has two or three.
const MOST_RIVALS: usize = 16;

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let copies = copies_by_name(run);
    let mut found = Vec::new();
    for file in run.loaded_files().into_iter().filter(|file| file.process.is_dlopen()) {
        for name in file.content().needed() {
            // What the interpreter loads is first in every order.
            let Some(own) = file.process.find(name).filter(|&at| at >= file.process.root) else {
                continue;
            };
            let own = file.loaded(own);
            let unjudged = unjudged_copies(run, name);
            for rival in copies.get(name.as_str()).into_iter().flatten().copied().chain(&unjudged) {
                if run.package_of(rival) == run.package_of(own) {
                    continue;
                }
                let problem = Problem::Conflict {
                    soname: name.clone(),
                    own: run.provider(own),
                    rival: run.provider(rival),
                };
                for subject in lacking(file, name, own, rival) {
                    found.push(file.has(problem.clone()).about(subject));
                }
            }
        }
    }
    found
}

/// The distinct files that imports load under each name.
fn copies_by_name<'a>(run: &'a Run<'_>) -> BTreeMap<&'a str, Vec<&'a Rc<Object>>> {
    let mut copies: BTreeMap<&str, Vec<&Rc<Object>>> = BTreeMap::new();
    for LoadedRoot { process, .. } in run.roots.iter().filter(|loaded| loaded.process.is_dlopen()) {
        for loaded in &process.loaded[process.root..] {
            let soname = loaded.object.content().soname().filter(|_| run.target.is_glibc());
            let known = copies.entry(soname.unwrap_or(&loaded.name)).or_default();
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
    let links_it = |file: &NativeFile| file.content.needed().iter().any(|needed| needed == name);
    let is_rival = |id: &FileId| {
        installation.kind == Kind::Environment
            && !installation.judged.contains(&id.package)
            && fitness::fits(&installation.file(*id).content, run.target)
            && installation.files_of(id.package).any(|(_, file)| links_it(file))
    };
    let copies = installation.files_named(name).iter().copied().filter(is_rival);
    copies.take(MOST_RIVALS).map(|id| run.filesystem.file(id)).collect()
}

/// What a file takes from its own copy and would not find in the rival.
fn lacking(file: LoadedFile<'_>, name: &str, own: &Object, rival: &Object) -> Vec<Subject> {
    let (run, content) = (file.run, file.content());
    let rival_lacks = |version: &str| {
        own.defines_version(version) == Some(true) && rival.defines_version(version) == Some(false)
    };
    let mut subjects = Vec::new();
    for need in content.symbols().map_or(&[][..], |symbols| symbols.version_needs()) {
        if run.target.is_glibc() && need.library == name && !need.weak && rival_lacks(&need.name) {
            subjects.push(versions::subject(content, need, Some(rival)));
        }
    }
    for import in content.imports().filter(|import| !import.flags.weak) {
        if !import.version.is_some_and(rival_lacks)
            && run.binds(&import, own)
            && !run.binds(&import, rival)
        {
            let (version, library) = (import.version.map(str::to_owned), Some(name.to_owned()));
            subjects.push(Subject::Symbol(Symbol {
                version,
                library,
                ..Symbol::named(import.name)
            }));
        }
    }
    subjects
}
