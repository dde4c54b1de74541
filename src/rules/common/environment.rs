//! Faults of an environment as such: its interpreter, links, files and records.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject, Trail};
use crate::install::environment::{Environment, Trouble, TroubleKind, is_editable_hook};
use crate::install::imports::{Imports, is_for_users, module_of};
use crate::install::{Installation, PackageId};
use crate::python::{lineage, top_of};
use crate::text;

/// `is_at_home` if it lies on the machine that runs it, so that its links can lead nowhere else.
pub fn check(
    installation: &Installation,
    environment: &Environment,
    is_at_home: bool,
) -> Vec<Diagnostic> {
    // Other prefixes may be served by a Python elsewhere, and conda's need not have one.
    let needs_interpreter = environment.is_venv || installation.has_package("python");
    let mut found = Vec::new();
    for Trouble { path, package, kind } in &environment.troubles {
        if package.is_some_and(|package| !installation.judged.contains(&package)) {
            continue;
        }
        let mut exposure = Exposure::Imported;
        let problem = match kind.clone() {
            TroubleKind::MissingInterpreter(cause) if is_at_home && needs_interpreter => {
                Problem::NoInterpreter { cause }
            }
            TroubleKind::MissingInterpreter(cause) | TroubleKind::UnknownInterpreter(cause) => {
                Problem::MissingInterpreter { cause }
            }
            TroubleKind::SourceGone(source) => {
                if !is_at_home || !holds_all_code(installation, *package, path) {
                    exposure = Exposure::Standalone;
                }
                Problem::SourceGone { source }
            }
            TroubleKind::BrokenLink(cause) => Problem::Unreadable { cause: cause.to_string() },
            TroubleKind::Unreadable(cause) => Problem::Unreadable { cause },
            TroubleKind::DamagedRecord(cause) => Problem::DamagedRecord { cause },
            TroubleKind::LeftBehind(python) => Problem::LeftBehind { python },
            TroubleKind::Shared { owners, are_equal: true } => Problem::SharedEqualFile { owners },
            TroubleKind::Shared { owners, are_equal: false } => Problem::SharedFile { owners },
            TroubleKind::Changed => Problem::ChangedSinceInstalled,
            TroubleKind::MissingFile if !is_for_users(&path.replace('/', ".")) => continue,
            TroubleKind::MissingFile => Problem::FileGone,
            TroubleKind::TooDeep => Problem::TooDeepInZip,
        };
        found.push(Diagnostic::new(problem).of_package(*package).in_file(path).exposed(exposure));
    }
    for &package in &installation.judged {
        let lost = installation.package(package).lost.iter();
        let lost = lost.filter(|file| is_lost_source(installation, file));
        found.extend(
            lost.map(|it| Diagnostic::new(Problem::FileGone).of_package(package).in_file(it)),
        );
    }
    found
}

/// Whether a file that points elsewhere is an editable install's. Other packages name directories
/// that are optional.
fn holds_all_code(installation: &Installation, package: Option<PackageId>, pointer: &str) -> bool {
    let is_editable = |name: &str| is_editable_hook(name) || name.starts_with("__editable__");
    let has_no_code = package.map(|id| installation.package(id)).is_some_and(|package| {
        package.files.is_empty() && package.code.files().iter().all(|it| it.name.ends_with(".pth"))
    });
    has_no_code || is_editable(pointer) || pointer.ends_with(".egg-link")
}

/// Deployments trim tests, and some keep only the bytecode of a module.
fn is_lost_source(installation: &Installation, file: &str) -> bool {
    let is_compiled = |root: &String| installation.entry(&format!("{root}/{file}c")).is_some();
    file.ends_with(".py")
        && module_of(file).is_some_and(|module| is_for_users(&module))
        && !installation.import_roots.iter().any(is_compiled)
}

/// A file that is gone is told once: by an import that fails for it, where there is one.
pub fn join_with_imports(
    installation: &Installation,
    imports: &Imports<'_>,
    found: &mut Vec<Diagnostic>,
) {
    let told = found.iter().filter(|one| matches!(one.problem, Problem::ModuleGone { .. }));
    let told =
        FxHashSet::from_iter(told.filter_map(|one| Some(one.subject.as_ref()?.name().to_owned())));
    let named = LazyCell::new(|| named_by_extensions(installation, imports));
    found.retain_mut(|one| {
        let (Problem::FileGone, Some(module), Some(package)) =
            (&one.problem, one.file.as_deref().and_then(module_of), one.package)
        else {
            return true;
        };
        let is_told = lineage(&module).any(|name| told.contains(name));
        // Without its `__init__.py`, a directory still imports.
        if !is_told
            && !imports.resolved.was_found(&module)
            && let Some(&extension) = named.get(&module)
        {
            let trail = Box::new(Trail { start: Some(extension.to_owned()), ..Trail::default() });
            let owner = installation.package(package).metadata.label();
            (one.problem, one.subject) =
                (Problem::ModuleGone { owner, trail }, Some(Subject::Item(module)));
            one.add_imports([extension]);
        }
        !is_told
    });
}

/// An extension holds the names of the modules that it imports as C strings. These are those of its
/// own package, for each extension that an import needs and whose package has lost a module.
fn named_by_extensions<'a>(
    installation: &Installation,
    imports: &'a Imports<'_>,
) -> FxHashMap<String, &'a str> {
    let mut named = FxHashMap::default();
    for module in imports.needed_by(|_| true) {
        let Some(path) = imports.resolved.file_of(module) else { continue };
        if installation
            .file_at(path)
            .is_some_and(|id| !installation.package(id.package).lost.is_empty())
        {
            let (bytes, top) = (installation.tree.read(path).unwrap_or_default(), top_of(module));
            let strings =
                bytes.split(|&byte| byte == 0).filter(|it| it.starts_with(top.as_bytes()));
            named.extend(strings.map(|name| (text::decode(name).into_owned(), module)));
        }
    }
    named
}

/// The modules of installed packages that Python takes from `PYTHONPATH` instead.
pub fn hidden_modules(environment: &Environment, imports: &Imports<'_>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for wanted in &imports.wanted {
        let (Some(module), Some(package)) = (wanted.import(), wanted.package) else { continue };
        let Some(file) = imports.resolved.file_of(module) else { continue };
        let roots = environment.import_roots.iter().filter(|root| text::is_within(file, root));
        let Some(root) = roots.max_by_key(|root| root.len()) else { continue };
        if environment.python_path.contains(root) && imports.files.owner(file) != Some(package) {
            let problem = Problem::HiddenByPythonPath { directory: root.clone() };
            let module = Subject::Item(module.to_owned());
            found.push(Diagnostic::new(problem).of_package(package).about(module));
        }
    }
    found
}

/// A package whose extensions load is of use without a plugin that no import loads. Only its
/// publisher answers for that file.
pub fn spare_plugins(installation: &Installation, found: &mut [Diagnostic]) {
    let has_extension =
        |&id: &PackageId| installation.files_of(id).any(|(_, file)| file.extension().is_some());
    let with_extension =
        FxHashSet::from_iter(installation.judged.iter().copied().filter(has_extension));
    for one in found.iter_mut().filter(|one| one.exposure == Exposure::Standalone) {
        if one.is_failure() && one.package.is_some_and(|id| with_extension.contains(&id)) {
            one.doubt = Some(Doubt::MaybeUnused);
        }
    }
}
