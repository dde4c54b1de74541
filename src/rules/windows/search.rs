//! A package's own DLLs that its code, or a file's flags, keep the loader from finding.

use super::evidence::is_search_unknown;
use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Preloader, Problem, Subject, Unsearched};
use crate::install::{FileId, PackageId, Place};
use crate::load::{Load, LoadedFile, LoadedRoot, Root, RootKind};
use crate::python::{LoadTime, Opened, Trace};
use crate::rules::evidence;
use crate::system::windows::SearchFlags;
use crate::text;

/// It bounds the work for a package with thousands of roots or of calls.
const MOST_COMPARED: usize = 256;

/// For a DLL that a file needs. `None` if no cause is known, or the DLL may be loaded already.
pub fn of_needed(file: LoadedFile<'_>, name: &str, copy: FileId) -> Option<Diagnostic> {
    let (load, package) = (file.load, copy.package);
    let copy = load.installation.file(copy);
    if copy.place != Place::Importable || copy.extension().is_some() {
        return None;
    }
    if !file.process.is_dlopen() {
        return Some(file.has(Problem::DllNotSearched { cause: own_flags(file, name)? }));
    }
    let time = load.traces.time_of(load.installation, file.root);
    let opened = load.traces.opening(package, &file.loaded(file.process.root).path);
    if file.exposure() != Exposure::Imported
        || opened.is_some_and(|opened| !opened.is_sure() || opened.flags.is_none())
        || is_search_unknown(load, package)
    {
        return None;
    }
    let by_timing = || mistimed(load.traces.of(package)?, &copy.path, time?);
    let problem = match own_flags(file, name).or_else(by_timing).or_else(|| winmode(opened?)) {
        Some(cause) => Problem::DllNotSearched { cause },
        None if opened.is_some() => Problem::DllOutOfReach,
        None => return None,
    };
    let doubt = doubt(load, package, &copy.path, Some(file.root), time)?;
    Some(file.has(problem).doubted(doubt))
}

/// `None` also if the loader may come to the DLL first by way of a file without such flags.
fn own_flags(file: LoadedFile<'_>, name: &str) -> Option<Unsearched> {
    let flags_of = |content: &Content| SearchFlags::of_file(content.pe()?.dependent_load_flags);
    let SearchFlags(flags) = flags_of(file.content())?;
    let others = file.process.loaded.iter().map(|loaded| loaded.object.content());
    let mut needs = others.filter(|other| flags_of(other).is_none()).flat_map(Content::needed);
    let has_other_way = needs.any(|needed| needed.eq_ignore_ascii_case(name));
    (!has_other_way).then_some(Unsearched::DependentLoadFlags { flags })
}

/// The DLLs that Python code opens by their bare names, and without which an import fails.
pub fn opened_by_name(load: &Load<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (package, trace) in load.traces.iter() {
        for need in &trace.needs {
            let opened = need.found.as_ref().and_then(|path| load.traces.opening(package, path));
            let Some(opened) = opened.filter(|opened| opened.is_out_of_reach) else { continue };
            let time = LoadTime::exactly(opened.event.moment);
            // Another module, which users may import first, can have added the directory.
            let is_added = winmode(opened).is_none()
                && trace.dll_directories_at(time).contains(&text::parent(&opened.path));
            let name = text::file_name(&opened.path).to_owned();
            if is_added
                || is_search_unknown(load, package)
                || evidence::declared(load, &name).is_some()
            {
                continue;
            }
            let Some(doubt) = doubt(load, package, &opened.path, None, Some(time)) else {
                continue;
            };
            let cause = mistimed(trace, &opened.path, time).or_else(|| winmode(opened));
            let cause = cause.unwrap_or_else(|| Unsearched::ByName { place: need.place() });
            let copy = Some(load.name_of_path(&opened.path));
            let exposure =
                if need.in_submodules { Exposure::Standalone } else { Exposure::Imported };
            let mut diagnostic = Diagnostic::new(Problem::DllNotSearched { cause })
                .of_package(package)
                .in_file(&need.file);
            diagnostic.add_imports(&need.imports);
            found.push(
                diagnostic.about(Subject::Library { name, copy }).exposed(exposure).doubted(doubt),
            );
        }
    }
    found
}

fn winmode(opened: &Opened) -> Option<Unsearched> {
    let flags = opened.flags.filter(|&flags| flags != SearchFlags::default())?;
    Some(Unsearched::Winmode { place: opened.event.place.clone(), flags: flags.0 })
}

/// The code adds the DLL's directory, but not for the time of the load.
fn mistimed(trace: &Trace, dll: &str, time: LoadTime) -> Option<Unsearched> {
    let mut added = trace.dll_directories.iter();
    let directory = added.find(|it| it.path.eq_ignore_ascii_case(text::parent(dll)))?;
    if let Some(closed) = directory.closed_before(time) {
        return Some(Unsearched::Closed { place: closed.place.clone() });
    }
    let place = directory.added.place.clone();
    directory.is_added_after(time).then_some(Unsearched::AddedLater { place })
}

/// `None` if another file that the import may load earlier brings the DLL along. Any other
/// extension before it leaves a doubt, as native code can change the search.
fn doubt(
    load: &Load<'_>,
    package: PackageId,
    dll: &str,
    own: Option<&Root>,
    time: Option<LoadTime>,
) -> Option<Option<Doubt>> {
    let latest = time.and_then(|time| time.latest);
    let is_earlier = |other: LoadTime| {
        other.earliest.is_some_and(|then| {
            latest.is_none_or(|latest| then != latest && !latest.surely_precedes(then))
        })
    };
    let opened = load.traces.of(package).into_iter().flat_map(|trace| &trace.opened);
    let opened = Vec::from_iter(
        opened.filter(|it| it.path != dll && is_earlier(it.time())).take(MOST_COMPARED),
    );
    let mut doubt = None;
    let roots = load.roots.iter().filter(|loaded| loaded.root.package() == Some(package));
    for LoadedRoot { root, process } in roots.take(MOST_COMPARED) {
        let has = |path: &str| process.loaded.iter().any(|loaded| loaded.object.path == path);
        let is_earlier_module = root.kind == RootKind::Extension
            && own.is_none_or(|own| own.file != root.file)
            // Without a trace, the order of the modules is not known.
            && load.traces.time_of(load.installation, root).is_none_or(is_earlier);
        if has(dll) && (is_earlier_module || opened.iter().any(|it| has(&it.path))) {
            return None;
        }
        if is_earlier_module {
            doubt = Some(Doubt::LoadedFirst(Preloader::NativeCode));
        }
    }
    Some(doubt)
}
