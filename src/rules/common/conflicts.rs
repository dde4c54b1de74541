//! One soname with two copies in a process's reach: whichever is loaded first serves everyone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::versions;
use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Problem, Subject, Symbol};
use crate::install::{FileId, Kind, NativeFile, PackageId};
use crate::load::{Load, LoadedFile, LoadedRoot, RootKind};
use crate::loader::{Object, Process};
use crate::system::database::{Library, Provenance};
use crate::text;

/// Each of these can be the first one loaded; a real environment has two or three.
const MOST_RIVALS: usize = 16;

/// A copy that may be loaded first.
struct Rival<'a> {
    object: Arc<Object>,
    /// The package that ships it, or else the one that loads it.
    package: Option<PackageId>,
    /// Its process and its position there, unless its package is not judged.
    place: Option<(&'a Process, usize)>,
}

struct Conflict<'a> {
    file: LoadedFile<'a>,
    soname: &'a str,
    own: &'a Object,
    rival: Arc<Object>,
    other: Option<PackageId>,
    subjects: Vec<Subject>,
}

pub fn check(load: &Load<'_>) -> Vec<Diagnostic> {
    let copies = copies_by_name(load);
    let mut conflicts = Vec::new();
    // In each pair, the first package must be imported before the second.
    let mut orders = BTreeSet::new();
    for file in load.loaded_files().into_iter().filter(|file| file.process.is_dlopen()) {
        for name in file.content().needed() {
            // What the interpreter loads is first in every order.
            let Some(at) = file.process.find(name).filter(|&at| at >= file.process.root) else {
                continue;
            };
            let own = file.loaded(at);
            let unjudged = unjudged_copies(load, name);
            for rival in copies.get(name.as_str()).into_iter().flatten().chain(&unjudged) {
                let (object, content) = (&rival.object, file.content());
                let answers =
                    !load.behavior.needs_stated_name || object.content().soname() == Some(name);
                if !answers
                    || load.package_of(object) == load.package_of(own)
                    || lacking(load, content, name, own, object, &[]).is_empty()
                {
                    continue;
                }
                let subjects = lacking(load, content, name, own, object, &scope(file, at, rival));
                if subjects.is_empty() {
                    continue;
                }
                let other = rival.package.filter(|&other| Some(other) != file.package());
                orders.insert((file.package(), other));
                if rival.place.is_none() && needs_its_own(load, rival, name, own) {
                    orders.insert((other, file.package()));
                }
                let rival = Arc::clone(object);
                conflicts.push(Conflict { file, soname: name, own, rival, other, subjects });
            }
        }
    }
    let mut found = Vec::new();
    for Conflict { file, soname, own, rival, other, subjects } in conflicts {
        let problem = Problem::Conflict {
            soname: soname.to_owned(),
            own: load.provider(own),
            rival: load.provider(&rival),
            other: other.map(|other| load.label(other)).filter(|label| !label.is_empty()),
            is_mutual: orders.contains(&(other, file.package())),
        };
        found.extend(subjects.into_iter().map(|subject| file.has(problem.clone()).about(subject)));
    }
    found
}

/// Where else the file's symbols are looked up once the rival has replaced the copy at `own`.
fn scope<'a>(file: LoadedFile<'a>, own: usize, rival: &Rival<'a>) -> Vec<&'a Object> {
    let mut scope = Vec::from_iter((0..file.process.root).map(|position| file.loaded(position)));
    scope.extend(reached(file.process, file.process.root, Some(own)));
    if let Some((process, position)) = rival.place {
        scope.extend(reached(process, position, None));
    }
    scope
}

/// An object and all that it needs, except by way of `without`.
fn reached(process: &Process, start: usize, without: Option<usize>) -> Vec<&Object> {
    let mut seen: FxHashSet<usize> = without.into_iter().collect();
    let (mut objects, mut pending) = (Vec::new(), vec![start]);
    while let Some(position) = pending.pop() {
        if seen.insert(position) {
            let object = &*process.loaded[position].object;
            pending.extend(object.needed().into_iter().filter_map(|name| process.find(name)));
            objects.push(object);
        }
    }
    objects
}

/// Whether a package that is not judged would in turn fail with the other copy.
fn needs_its_own(load: &Load<'_>, rival: &Rival<'_>, name: &str, other: &Object) -> bool {
    let mut files = rival.package.into_iter().flat_map(|id| load.installation.files_of(id));
    files.any(|(_, file)| {
        file.content.needed().iter().any(|needed| needed == name)
            && !lacking(load, &file.content, name, &rival.object, other, &[]).is_empty()
    })
}

/// The distinct files that imports load under each name.
fn copies_by_name<'a>(load: &'a Load<'_>) -> BTreeMap<&'a str, Vec<Rival<'a>>> {
    let mut copies: BTreeMap<&str, Vec<Rival<'a>>> = BTreeMap::new();
    for LoadedRoot { root, process } in load.roots.iter().filter(|one| one.process.is_dlopen()) {
        let is_unused = root.kind == RootKind::Library && !root.is_essential;
        for (position, loaded) in process.loaded.iter().enumerate().skip(process.root) {
            let object = &loaded.object;
            if is_unused && position == process.root && !is_found_by_soname(load, object) {
                continue;
            }
            let name = match object.content().soname() {
                Some(soname) if load.behavior.answers_to_soname => soname,
                _ => &loaded.name,
            };
            let known = copies.entry(name).or_default();
            if known.len() < MOST_RIVALS && known.iter().all(|copy| copy.object.id != object.id) {
                known.push(Rival {
                    object: Arc::clone(object),
                    package: load.package_of(object).or(root.package()),
                    place: Some((process, position)),
                });
            }
        }
    }
    copies.retain(|_, copies| copies.len() > 1);
    copies
}

/// Whether its soname, looked up in its directory, leads to it. A spare file has no such link.
fn is_found_by_soname(load: &Load<'_>, object: &Object) -> bool {
    let Some(soname) = object.content().soname() else { return true };
    let link = text::join(text::parent(&object.path), soname);
    let find = || load.filesystem.model().find(&load.interpreter.process, &link);
    !load.behavior.links_by_soname
        || link == object.path
        || find().is_some_and(|found| found.id == object.id)
}

/// With `--package`, the other packages are not loaded; a copy that its own package links counts.
fn unjudged_copies<'a>(load: &Load<'_>, name: &str) -> Vec<Rival<'a>> {
    let installation = load.installation;
    let links_it = |file: &NativeFile| file.content.needed().iter().any(|needed| needed == name);
    let is_rival = |id: &FileId| {
        installation.kind == Kind::Environment
            && !installation.judged.contains(&id.package)
            && load.fits(&installation.file(*id).content)
            && installation.files_of(id.package).any(|(_, file)| links_it(file))
    };
    let copies = installation.files_named(name).iter().copied().filter(is_rival);
    let rival = |id: FileId| Rival {
        object: load.filesystem.file(id),
        package: Some(id.package),
        place: None,
    };
    copies.take(MOST_RIVALS).map(rival).collect()
}

/// What a file takes from its own copy and would find neither in the rival nor in `scope`.
fn lacking(
    load: &Load<'_>,
    content: &Content,
    name: &str,
    own: &Object,
    rival: &Object,
    scope: &[&Object],
) -> Vec<Subject> {
    let rival_lacks = |version: &str| {
        own.defines_version(version) == Some(true) && rival.defines_version(version) == Some(false)
    };
    let mut subjects = Vec::new();
    for need in content.symbols().map_or(&[][..], |symbols| symbols.version_needs()) {
        if load.behavior.checks_versions
            && need.library == name
            && !need.weak
            && rival_lacks(&need.name)
        {
            subjects.push(versions::subject(content, need, Some(rival)));
        }
    }
    for import in content.imports().filter(|import| !import.flags.weak) {
        let is_tied = load.behavior.looks_in_one_library;
        let is_unrecorded = |library: Library| library.provenance() == Provenance::Approximate;
        if is_tied && (import.library != Some(name) || rival.described().is_some_and(is_unrecorded))
        {
            continue;
        }
        if !import.version.is_some_and(rival_lacks)
            && load.binds(&import, own)
            && !load.binds(&import, rival)
            && (is_tied || !scope.iter().any(|object| load.binds(&import, object)))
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
