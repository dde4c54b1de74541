//! The system packages that an environment's imports lack on each target.

use std::collections::{BTreeMap, BTreeSet};

use super::{Check, Context};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem};
use crate::install::{Installation, Kind, NativeFile};
use crate::report::SystemPackages;
use crate::system::linux::Lookup;
use crate::text::{self, Text};

/// Only for the targets that lack some library. One that is in the baseline is still lacking.
pub(super) fn lacking(
    check: &Check<'_>,
    diagnostics: &[Diagnostic],
    context: &Context<'_>,
) -> Vec<SystemPackages> {
    if check.installation.kind != Kind::Environment {
        return Vec::new();
    }
    let lacking = wanted(&check.installation, diagnostics).into_iter().filter_map(|one| {
        let package = context.package_name(one);
        check.settings.overrides.apply(one.clone(), package, &context.platforms)
    });
    let lacking: Vec<Diagnostic> = lacking.collect();
    let mut all = Vec::new();
    for (target, _) in check.choice.named() {
        let Some(manager) = target.system().package_manager() else {
            continue;
        };
        let (mut packages, mut unknown) = (BTreeSet::new(), BTreeSet::new());
        let here = lacking.iter().filter(|it| it.targets.iter().any(|on| on.0 == target.label));
        for (one, subject) in here.filter_map(|one| Some((one, one.subject.as_ref()?))) {
            let soname = subject.name();
            let needs_more = matches!(
                one.problem,
                Problem::OpenedLibraryMissing { lookup: Some(Lookup::Nothing), .. }
            );
            match manager.package(soname).filter(|_| !needs_more) {
                Some(package) => packages.insert(package),
                None => unknown.insert(Text::new(soname)),
            };
        }
        if !packages.is_empty() || !unknown.is_empty() {
            let (target, command) = (Text::new(&target.label), manager.unattended().to_owned());
            all.push(SystemPackages { target, command, packages, unknown });
        }
    }
    all
}

/// The missing libraries that are worth installing. What only a plugin or an optional back end
/// needs is left out: Qt's plugins alone would bring every database client.
fn wanted<'d>(installation: &Installation, diagnostics: &'d [Diagnostic]) -> Vec<&'d Diagnostic> {
    let (mut wanted, mut by_package) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    let is_open = |one: &&Diagnostic| {
        matches!(
            one.doubt,
            None | Some(Doubt::NotAlwaysInstalled | Doubt::OptionalBackEnd | Doubt::Guarded)
        ) && one.exposure != Exposure::Spare
    };
    for one in diagnostics.iter().filter(is_open) {
        match (&one.problem, one.package) {
            (Problem::MissingLibrary, Some(package)) => {
                by_package.entry(package).or_default().push(one)
            }
            (Problem::MissingLibrary, None) if one.exposure == Exposure::Imported => {
                wanted.push(one)
            }
            (Problem::OpenedLibraryMissing { .. }, _) => wanted.push(one),
            _ => {}
        }
    }
    for (package, lacking) in by_package {
        let files = &installation.package(package).files;
        let needed = BTreeSet::from_iter(
            files.iter().flat_map(|file| file.content.needed()).map(String::as_str),
        );
        let failing = BTreeSet::from_iter(
            lacking.iter().flat_map(|it| it.chain.first().or(it.file.as_ref())),
        );
        // As with playwright, whose only native file is the program that does all its work.
        let is_imported = lacking.iter().any(|one| one.exposure == Exposure::Imported);
        let nothing_loads = !is_imported
            && files.iter().all(|file| {
                failing.contains(&file.name)
                    || needed.contains(text::file_name(&file.path))
                    || file.elf().is_none()
            });
        wanted.extend(lacking.into_iter().filter(|one| match one.exposure {
            Exposure::Imported => one.doubt.is_none() || !is_back_end(one, files, &failing),
            Exposure::Standalone | Exposure::Spare => nothing_loads,
        }));
    }
    wanted
}

/// Users import `PySide6.QtDBus`, but not `numba.np.ufunc.tbbpool`, whose like mostly load.
fn is_back_end(diagnostic: &Diagnostic, files: &[NativeFile], failing: &BTreeSet<&String>) -> bool {
    let (modules, others): (Vec<_>, Vec<_>) = files
        .iter()
        .filter(|it| it.extension().is_some())
        .partition(|it| failing.contains(&it.name));
    let is_deep = |name: &String| name.matches('.').count() > 2;
    modules.len() < others.len()
        && !diagnostic.imports.is_empty()
        && diagnostic.imports.iter().all(is_deep)
}
