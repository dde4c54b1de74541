//! What manylinux and musllinux forbid even where it would load, and program interpreters.

use crate::diagnostic::symbol::FPECTL_SYMBOL;
use crate::diagnostic::{Diagnostic, Diagnostics, Doubt, Exposure, Problem, Subject, Symbol};
use crate::install::Kind;
use crate::load::{Load, LoadedFile};
use crate::loader::Files;
use crate::platform::Libc;
use crate::rules::common::versions;
use crate::system::database;
use crate::system::ecosystem::system_packages;
use crate::system::linux::{Libraries, Linux};
use crate::system::target::{Image, Role};
use crate::text;

pub(super) fn check(load: &Load<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let is_promised =
        load.target.role == Role::Floor && load.installation.kind != Kind::Environment;
    let mut found = Vec::new();
    for file in load.loaded_files() {
        found.extend(interpreter(file, linux));
        if is_promised && let Some(policy) = linux.described_system() {
            found.extend(private_versions(file));
            found.extend(forbidden_symbols(file, policy));
        }
        found.extend(approximate_libraries(file));
    }
    found
}

/// Every policy asks for the baseline processor, and for a Python without `--with-fpectl`,
/// whether or not its own loader would notice.
pub fn beyond_every_policy(load: &Load<'_>) -> Diagnostics {
    let mut found = Vec::new();
    for file in load.loaded_files() {
        if let Some(elf) = file.content().elf().filter(|elf| elf.isa_level > 1) {
            found.push(file.has(Problem::IsaLevel { level: Some(elf.isa_level) }));
        }
        for import in file.content().imports().filter(|import| !import.flags.weak) {
            if import.name == FPECTL_SYMBOL.as_bytes() {
                let symbol = Subject::Symbol(Symbol::named(import.name));
                found.push(file.has(Problem::Fpectl).about(symbol));
            }
        }
    }
    found.into_iter().map(|diagnostic| diagnostic.on(load.target)).collect()
}

/// The database's library that a name stands for, if no file does.
fn system_library(file: LoadedFile<'_>, name: &str) -> Option<database::Library> {
    file.loaded(file.process.find(name)?).described()
}

fn approximate_libraries(file: LoadedFile<'_>) -> Vec<Diagnostic> {
    let load = file.load;
    // A distribution offers libGL and the like, but its slim images and servers come without.
    let may_be_slim = load.installation.kind == Kind::Environment
        && load.target.role == Role::Distribution
        && !load.target.system().knows_its_libraries()
        && file.exposure() == Exposure::Imported;
    let mut found = Vec::new();
    for library in file.content().needed().iter().filter_map(|name| system_library(file, name)) {
        if library.provenance() != database::Provenance::Approximate {
            continue;
        }
        let subject = Subject::library(library.soname());
        found.push(
            Diagnostic::new(Problem::ApproximateLibrary)
                .of_package(file.root.package())
                .about(subject.clone()),
        );
        if may_be_slim && system_packages::is_known(library.soname()) {
            found.push(
                file.has(Problem::MissingLibrary).doubted(Doubt::NotAlwaysInstalled).about(subject),
            );
        }
    }
    found
}

/// manylinux counts on libraries that the commonest containers come without.
pub(super) fn not_in_slim_images(file: LoadedFile<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let load = file.load;
    let is_on_tag = matches!(load.target.role, Role::Floor | Role::Newest);
    let is_imported =
        load.installation.kind == Kind::Wheel && file.exposure() == Exposure::Imported;
    if !is_on_tag || !is_imported || linux.libc != Libc::Glibc {
        return Vec::new();
    }
    let is_lacking = |name: &&String| {
        Image::slim_lacks(name)
            && system_library(file, name).is_some()
            && !load.exclude.is_match(name)
    };
    let lacking = file.content().needed().iter().filter(is_lacking);
    lacking.map(|name| file.has(Problem::NotInSlimImages).about(Subject::library(name))).collect()
}

fn private_versions(file: LoadedFile<'_>) -> Vec<Diagnostic> {
    let content = file.content();
    let mut found = Vec::new();
    for need in content.symbols().map_or(&[][..], |symbols| symbols.version_needs()) {
        if need.name != "GLIBC_PRIVATE" || system_library(file, &need.library).is_none() {
            continue;
        }
        // A weak reference outlives the symbol's removal.
        let is_weak = content
            .imports()
            .filter(|import| import.asks_for(need))
            .all(|import| import.flags.weak);
        let diagnostic =
            file.has(Problem::GlibcPrivate).doubted(is_weak.then_some(Doubt::WeakReference));
        found.push(diagnostic.about(versions::subject(content, need, None)));
    }
    found
}

fn forbidden_symbols(file: LoadedFile<'_>, policy: database::System) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for library in
        file.content().needed().iter().filter(|name| system_library(file, name).is_some())
    {
        let forbidden = policy.forbidden(library);
        if forbidden.is_empty() {
            continue;
        }
        let is_forbidden =
            |name: &[u8]| forbidden.binary_search_by(|(_, one)| one.as_bytes().cmp(name)).is_ok();
        for import in file.content().imports().filter(|import| !import.flags.weak) {
            if is_forbidden(import.name) {
                let symbol =
                    Symbol { library: Some(library.clone()), ..Symbol::named(import.name) };
                found.push(file.has(Problem::Forbidden).about(Subject::Symbol(symbol)));
            }
        }
    }
    found
}

/// The kernel refuses a program whose `PT_INTERP` names no file.
fn interpreter(file: LoadedFile<'_>, linux: &Linux) -> Option<Diagnostic> {
    if file.process.is_dlopen() || !file.is_root() {
        return None;
    }
    let wanted = file.content().elf()?.interpreter.as_ref()?;
    let (present, exists) = match &linux.libraries {
        Libraries::Described(system) => {
            (system.program_interpreter(), system.program_interpreter() == wanted)
        }
        Libraries::Real(_, runtime) => {
            (&*runtime.loader, file.load.filesystem.open(wanted).is_some())
        }
    };
    if exists {
        return None;
    }
    let problem = Problem::Interpreter { wanted: wanted.clone(), present: present.to_owned() };
    // A wheel ships a program for it to be started, unless through a loader that it ships too.
    let installation = file.load.installation;
    let has_own_loader = !installation.files_named(text::file_name(wanted)).is_empty();
    let is_meant_to_start = installation.kind == Kind::Wheel && !has_own_loader;
    let exposure = if is_meant_to_start { Exposure::Imported } else { file.exposure() };
    Some(file.has(problem).exposed(exposure))
}
