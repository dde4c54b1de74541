//! The causes of undefined symbols on macOS. Most follow from flat lookup, which sees every loaded file.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::binary::Import;
use crate::binary::macho::{Kind, Slice};
use crate::diagnostic::symbol::is_cxx;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, MacosDoubt, Preloader, Problem};
use crate::install::{FileId, PackageId};
use crate::load::{Load, LoadedFile, RootKind};
use crate::loader::{Fault, Refusal, is_python_name};
use crate::rules::system::Explained;
use crate::system::ecosystem;
use crate::system::macos::{self, Macos, Owner};
use crate::text;

pub(super) fn revise(
    macos: &Macos,
    file: LoadedFile<'_>,
    imports: &[Import<'_>],
    causes: &mut Vec<Explained>,
) {
    let Some(slice) = file.content().macho() else { return };
    let (elsewhere, system) = (elsewhere(file, imports), system_libraries(file));
    let refused = refused_for_architecture(file);
    for (import, mut cause) in imports.iter().zip(std::mem::take(causes)) {
        let named = import.library.and_then(|name| file.process.find(name));
        let is_described = |at| file.loaded(at).described().is_some();
        let is_of_system = import.library.is_none() || named.is_some_and(is_described);
        // dyld binds a program's lazy calls when they are first made.
        let is_bound_late = import.flags.call_only && !file.process.is_dlopen();
        if is_of_system
            && let Some((library, Some(since))) = macos::origin(import.name, import.hash)
            && since.is_after(macos.release)
        {
            // A file that states a newer macOS has a diagnostic for that.
            if slice.minimum.is_some_and(|minimum| !since.is_after(minimum)) {
                continue;
            }
            cause.symbol.library = Some(library.soname().to_owned());
            (cause.symbol.since, cause.symbol.instead) = (Some(since.to_string()), None);
            cause.problem = Problem::NewerThanMacos;
            let doubt = if is_bound_late { MacosDoubt::LateCall } else { MacosDoubt::Dates };
            cause.doubt = Some(Doubt::OnMacos(doubt));
        } else if import.library.is_some_and(|name| refused.contains(name))
            || of_other_architecture(file, import).is_some()
        {
            // That library has a diagnostic of its own, from which its symbols would distract.
            continue;
        } else if import.library.is_none() && cause.problem != Problem::UncheckedSymbol {
            flat(file, slice, import, &mut cause, &elsewhere, &system);
        }
        if is_bound_late && cause.doubt.is_none() {
            cause.doubt = Some(Doubt::LazyBinding);
        }
        causes.push(cause);
    }
}

fn flat(
    file: LoadedFile,
    slice: &Slice,
    import: &Import,
    cause: &mut Explained,
    elsewhere: &Option<Doubt>,
    system: &[SystemLibrary<'_>],
) {
    if matches!(cause.problem, Problem::OutOfScope { .. }) {
        let exporters = exporters(file, import);
        if exporters.is_empty() {
            // Only the slice for another architecture has it.
            (cause.problem, cause.doubt) = (Problem::NoProvider, None);
        } else {
            let is_global = exporters.into_iter().any(|id| is_loaded_by_import(file, id));
            let doubt = is_global.then_some(Doubt::LoadedFirst(Preloader::Extension));
            cause.doubt = cause.doubt.take().or(doubt);
            return;
        }
    }
    if let Some(owner) = Owner::of(import.name, import.hash)
        && !owner.was_searched(slice)
    {
        cause.problem = Problem::NotLinked { library: owner.name.to_owned() };
        cause.doubt = Some(Doubt::OnMacos(MacosDoubt::FrameworkPython));
    } else if !is_python_name(import.name) {
        cause.doubt = cause.doubt.take().or_else(|| elsewhere.clone());
        let may_have_it = |it: &SystemLibrary| macos::may_bring(it.path, import.name, it.is_linked);
        if cause.doubt.is_none() && system.iter().any(may_have_it) {
            cause.doubt = Some(Doubt::OnMacos(MacosDoubt::Frameworks));
        }
    }
}

/// The libraries that the linker passed over for their architecture, leaving their names undefined.
pub(super) fn passed_over(load: &Load<'_>) -> Vec<Diagnostic> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for loaded in load.processes() {
        for (&position, undefined) in &loaded.process.undefined {
            let Some(file) = load.file_in(loaded, position) else { continue };
            let Some(symbols) = file.content().symbols() else { continue };
            if !seen.insert((file.object().id, file.exposure())) {
                continue;
            }
            let imports = undefined.iter().map(|&at| symbols.import(at));
            for library in imports.filter_map(|it| of_other_architecture(file, &it)).unique() {
                let library = load.installation.file(library);
                let Some(slice) = library.content.macho() else { continue };
                let (arch, user) = (slice.arch_name.to_owned(), load.name(file.object()));
                found.push(file.has(Problem::PassedOver { arch, user }).in_file(&library.name));
            }
        }
    }
    found
}

/// The library of the file's package that has a flat import, if none with the target's code does.
fn of_other_architecture(file: LoadedFile<'_>, import: &Import<'_>) -> Option<FileId> {
    let (load, installation) = (file.load, file.load.installation);
    if import.library.is_some() || is_python_name(import.name) {
        return None;
    }
    let library =
        installation.exporters(file.package()?, import.name, import.hash).find(|&id| {
            let content = &installation.file(id).content;
            content.macho().is_some_and(|slice| slice.kind == Kind::Dylib) && !load.fits(content)
        })?;
    exporters(file, import).is_empty().then_some(library)
}

/// The names under which the process asked for a library, and found another architecture's.
fn refused_for_architecture<'a>(file: LoadedFile<'a>) -> FxHashSet<&'a str> {
    let failures = file.process.failures.iter();
    let names = failures.filter_map(|failure| match &failure.fault {
        Fault::Refused { name, refusal: Refusal::OtherBuild(_), .. } => Some(name.as_str()),
        _ => None,
    });
    names.collect()
}

/// The files of any package whose slice for the target exports a name.
fn exporters(file: LoadedFile<'_>, import: &Import<'_>) -> Vec<FileId> {
    let (load, installation) = (file.load, file.load.installation);
    let packages = installation.packages().map(|(package, _)| package);
    let files =
        packages.flat_map(|package| installation.exporters(package, import.name, import.hash));
    let files = files.filter(|&id| load.fits(&installation.file(id).content));
    files.filter(|&id| load.binds(import, &load.filesystem.file(id))).collect()
}

/// `import` opens an extension and its libraries for all to see, as that is dyld's default.
fn is_loaded_by_import(file: LoadedFile<'_>, id: FileId) -> bool {
    let object = file.load.filesystem.file(id);
    let mut extensions =
        file.load.roots.iter().filter(|loaded| loaded.root.kind == RootKind::Extension);
    let is_loaded = !file.load.installation.judged.contains(&id.package)
        || extensions.any(|root| root.process.loaded.iter().any(|it| it.object.id == object.id));
    is_loaded && file.process.is_dlopen()
}

/// What else may define the flat imports that nothing in sight does.
fn elsewhere(file: LoadedFile<'_>, imports: &[Import<'_>]) -> Option<Doubt> {
    let flat: Vec<&[u8]> = imports
        .iter()
        .filter(|import| import.library.is_none())
        .map(|import| import.name)
        .collect();
    if flat.is_empty() {
        return None;
    }
    if let Some(requirement) = supplier(file, &flat) {
        return Some(Doubt::FromRequirement(Some(requirement)));
    }
    let has_host = file.exposure() == Exposure::Standalone && file.process.is_dlopen();
    has_host.then_some(Doubt::OnMacos(MacosDoubt::Host))
}

/// One of the system's libraries in a file's process.
struct SystemLibrary<'a> {
    path: &'a str,
    /// By that file itself.
    is_linked: bool,
}

fn system_libraries<'a>(file: LoadedFile<'a>) -> Vec<SystemLibrary<'a>> {
    let needed = FxHashSet::from_iter(file.content().needed());
    let objects = file.process.loaded.iter().map(|loaded| &loaded.object);
    let system = objects.filter(|object| object.described().is_some());
    system
        .map(|it| SystemLibrary { path: &it.path, is_linked: needed.contains(&it.path) })
        .collect()
}

/// A requirement that is not at hand, and that may have the names.
fn supplier(file: LoadedFile<'_>, names: &[&[u8]]) -> Option<String> {
    /// Shorter names occur in symbols by chance.
    const SHORTEST_NAME: usize = 3;
    const MOST_COMPARED: usize = 256;
    let installation = file.load.installation;
    let package = installation.package(file.root.package().unwrap_or(PackageId::INPUT));
    let has_cxx = names.iter().any(|name| is_cxx(name));
    let is_mentioned = |requirement: &str| {
        let word = requirement.trim_start_matches("lib").split('-').next().unwrap_or_default();
        // In C++ as a whole namespace or class, in C as a prefix.
        let (scope, prefix) = (format!("{}{word}", word.len()), format!("{word}_"));
        let mut names =
            names.iter().take(MOST_COMPARED).map(|name| text::decode(name).to_lowercase());
        word.len() >= SHORTEST_NAME
            && names.any(|name| {
                name.contains(&scope)
                    || name.starts_with(&prefix)
                    || ecosystem::may_export(requirement, name.as_bytes())
            })
    };
    let requires = package.metadata.requires.iter();
    let mut absent = requires.filter(|name| !installation.has_package(name)).take(MOST_COMPARED);
    absent.find(|name| (has_cxx && ecosystem::is_supplier(name)) || is_mentioned(name)).cloned()
}
