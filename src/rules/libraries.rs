//! Needed libraries that no search finds.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{RootKind, Run, Site, suppliers};
use crate::diagnostic::{
    Diagnostic, FileProblem, LibraryProblem, Need, Problem, Severity, Subject, Unverified,
    system_packages,
};
use crate::install::{FileId, Kind, NativeFile};
use crate::loader::{Assumption, Fault, Misfit, Via};
use crate::platform::Libc;
use crate::text;

/// What a package's extensions show when taken together.
pub(super) struct Census {
    /// The packages and library names for which some extension finds the library by itself.
    found: FxHashSet<(usize, Rc<str>)>,
    /// By package: extensions that lack no library, less those that do.
    balance: BTreeMap<usize, i64>,
}

impl Census {
    pub fn take(run: &Run<'_>) -> Census {
        let mut census = Census { found: FxHashSet::default(), balance: BTreeMap::new() };
        for loaded in run.roots.iter().filter(|loaded| loaded.root.kind == RootKind::Extension) {
            let (Some(package), process) = (loaded.root.package(), &loaded.process) else {
                continue;
            };
            for (at, object) in process.loaded.iter().enumerate().skip(process.root) {
                if process.chain(at).iter().all(|&link| process.loaded[link].via != Via::Assumed) {
                    let soname = object.object.elf().and_then(|elf| elf.dynamic.soname.as_deref());
                    let soname = soname.filter(|_| run.target.libc == Libc::Glibc).map(Into::into);
                    census.found.extend(
                        [object.name.clone()].into_iter().chain(soname).map(|name| (package, name)),
                    );
                }
            }
            let lacks = process
                .failures
                .iter()
                .any(|failure| matches!(failure.fault, Fault::MissingLibrary { .. }));
            *census.balance.entry(package).or_default() += if lacks { -1 } else { 1 };
        }
        census
    }
}

pub(super) fn missing(
    run: &Run<'_>,
    census: &Census,
    site: Site<'_>,
    name: &str,
) -> Option<Diagnostic> {
    let installation = run.installation;
    let mostly_loads = |package| census.balance.get(&package).is_some_and(|&balance| balance > 0);
    let is_outside = || installation.kind == Kind::Environment && !is_own_name(run, site, name);
    let (severity, problem): (Severity, Problem) = if run.exclude.is_match(name) {
        (Severity::Note, Unverified::Excluded.into())
    } else if suppliers::is_driver(name) {
        (Severity::Note, Unverified::Driver.into())
    } else if name.starts_with("libpython") {
        (site.by_root(), LibraryProblem::Libpython.into())
    } else if name.starts_with("libc.musl-")
        || (run.target.libc == Libc::Musl && name.starts_with("ld-linux"))
    {
        let libc = if run.target.libc == Libc::Musl { Libc::Glibc } else { Libc::Musl };
        (site.by_root(), FileProblem::Misfit { misfit: Misfit::Libc(libc), stray: false }.into())
    } else if let Some(by) = suppliers::find(run, site, name) {
        (Severity::Warning, Unverified::Supplied { by }.into())
    } else if installation.kind != Kind::Wheel
        && run.target.runtime().is_none()
        && system_packages::is_known(name)
    {
        (Severity::Warning, Unverified::MaybeInstalled.into())
    } else if !site.root.kind.is_essential() {
        (Severity::Warning, LibraryProblem::Missing(Need::Standalone).into())
    } else if site.root.kind == RootKind::Extension
        && is_outside()
        && site.root.package().is_some_and(mostly_loads)
    {
        (Severity::Warning, LibraryProblem::Missing(Need::OptionalBackEnd).into())
    } else {
        (Severity::Error, LibraryProblem::Missing(Need::Essential).into())
    };
    Some(run.at(site, severity, problem)?.about(Subject::library(name)))
}

/// A name that a repair tool gave to a bundled copy: no system has it.
fn is_own_name(run: &Run<'_>, site: Site<'_>, name: &str) -> bool {
    run.owner(site.object()).is_some() && text::without_hash(name) != name
}

/// A library that no search finds, but that a package holds.
pub(super) fn assumed(
    run: &Run<'_>,
    census: &Census,
    site: Site<'_>,
    assumption: &Assumption,
) -> Option<Diagnostic> {
    let (installation, name) = (run.installation, &*assumption.name);
    let copy = run.owner(&site.process.loaded[assumption.copy].object)?;
    let package = run.owner(site.object()).map(|id| id.package).or(site.root.package())?;
    let (severity, problem): (Severity, Problem) = if run.exclude.is_match(name) {
        (Severity::Note, Unverified::Excluded.into())
    } else if copy.package == package {
        // musl does not take a library opened by its path for one needed by name.
        let by_hand = || {
            run.target.libc == Libc::Glibc
                && installation.packages[package].code.preloads().libraries
        };
        let preloaded = census.found.contains(&(package, assumption.name.clone())) || by_hand();
        let severity = match (site.root.kind.is_essential(), preloaded) {
            (true, false) => Severity::Error,
            (false, true) => Severity::Note,
            _ => Severity::Warning,
        };
        let entry = entry_to(&site.object().path, installation.file(copy));
        (severity, LibraryProblem::Unreachable { entry, preloaded }.into())
    } else {
        let required = is_counted_on(run, site, package, copy);
        let from = installation.packages[copy.package].metadata.label();
        (
            if required { Severity::Note } else { Severity::Warning },
            Unverified::LoadedEarlier { from, required }.into(),
        )
    };
    let subject = Subject::Library {
        name: name.to_owned(),
        copy: Some(installation.file(copy).name.clone()),
    };
    Some(run.at(site, severity, problem)?.about(subject))
}

/// Whether the copy's package is required, directly or through one other, or installs beside
/// this one for a third that requires both and loads them in turn.
fn is_counted_on(run: &Run<'_>, site: Site<'_>, package: usize, copy: FileId) -> bool {
    let installation = run.installation;
    let direct = |from| installation.requires(from, copy.package);
    direct(package)
        || site.root.package().is_some_and(|root| root == copy.package || direct(root))
        || (0..installation.packages.len()).any(|other| {
            direct(other)
                && (installation.requires(package, other) || installation.requires(other, package))
        })
}

/// The `$ORIGIN` entry that leads from one file to another's directory.
fn entry_to(from: &str, to: &NativeFile) -> String {
    let from: Vec<&str> = text::parent(from).split('/').collect();
    let to: Vec<&str> = text::parent(&to.path).split('/').collect();
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let steps = std::iter::repeat_n("..", from.len() - shared).chain(to[shared..].iter().copied());
    ["$ORIGIN"].into_iter().chain(steps).collect::<Vec<_>>().join("/")
}
