//! Imports that lead to no module or to no name, and source that does not compile.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::opened;
use crate::diagnostic::{Diagnostic, Exposure, Problem, Subject, Trail};
use crate::install::imports::{Imports, Reason, Wanted, resembles};
use crate::install::{Installation, Kind, Metadata, PackageId};
use crate::python::resolve::{Failure, Fault, Unbound};
use crate::python::{Needed, Setups, lineage, top_of};

/// Further faults of public modules are told without their chains, so that like ones group.
const MOST_TRAILS: usize = 10;
/// A public module with one of these in its name is for some systems alone.
const SYSTEM_WORDS: [&str; 10] =
    ["android", "cocoa", "darwin", "linux", "mac", "osx", "posix", "unix", "win32", "windows"];

/// What is promised of the imports.
#[derive(Clone, Copy)]
pub struct Promised {
    pub setups: Setups,
    /// The packages are someone else's dependencies.
    pub is_for_installer: bool,
    /// Only one of the Pythons will import, and it is not known which. So too for the systems.
    pub is_python_unknown: bool,
    pub is_system_unknown: bool,
    /// A pure wheel installs on every system, but may be meant for some.
    pub is_pure: bool,
    /// Another implementation than CPython has further modules of its own.
    pub is_other_python: bool,
    /// Lambda's runtime and layers add modules that are not seen here.
    pub is_on_lambda: bool,
}

struct Judge<'a> {
    installation: &'a Installation,
    imports: &'a Imports<'a>,
    promised: Promised,
}

pub fn check(
    installation: &Installation,
    imports: &Imports<'_>,
    promised: Promised,
) -> Vec<Diagnostic> {
    let judge = Judge { installation, imports, promised };
    // One fault may stop many imports.
    let mut by_fault = BTreeMap::<_, Vec<_>>::new();
    for failure in &imports.resolved.failures {
        if let Some(exposure) = judge.exposure(failure) {
            let place = failure.chain.last().ok_or(judge.wanted(failure).package);
            by_fault.entry((place, &failure.fault)).or_default().push((exposure, failure));
        }
    }
    let mut found = Vec::new();
    for mut failures in by_fault.into_values() {
        failures
            .sort_by_key(|(exposure, it)| (*exposure, &judge.wanted(it).reason, it.chain.len()));
        let (exposure, first) = failures[0];
        let is_brief = judge.wanted(first).reason == Reason::Public && found.len() >= MOST_TRAILS;
        let mut diagnostic = judge.diagnostic(first, is_brief).exposed(exposure);
        let alike = failures.iter().filter(|(other, _)| *other == exposure);
        diagnostic.add_imports(alike.filter_map(|(_, failure)| judge.wanted(failure).import()));
        found.push(diagnostic);
    }
    for (path, &obstacle) in &imports.resolved.unfollowed {
        let package = imports.files.owner(path).filter(|it| installation.judged.contains(it));
        found.push(opened::not_followed(obstacle, &imports.files.name(path)).of_package(package));
    }
    if installation.kind == Kind::Wheel {
        found.extend(left_to_requirements(imports));
    }
    found
}

/// The modules that a requirement which was not seen is taken to supply, though none is named so.
fn left_to_requirements(imports: &Imports<'_>) -> Vec<Diagnostic> {
    let mut modules = imports.unfound_modules();
    modules.retain(|module| imports.files.likely_suppliers(module).is_empty());
    let assumed = |module: &str| {
        Diagnostic::new(Problem::LeftToRequirements).about(Subject::Item(module.to_owned()))
    };
    modules.into_iter().map(assumed).collect()
}

impl Judge<'_> {
    fn wanted(&self, failure: &Failure) -> &Wanted {
        &self.imports.wanted[failure.start]
    }

    /// The package of the statement at fault.
    fn importer(&self, failure: &Failure) -> Option<PackageId> {
        match failure.chain.last() {
            Some(link) => self.imports.files.owner(&link.path),
            None => self.wanted(failure).package,
        }
    }

    fn metadata(&self, package: PackageId) -> &Metadata {
        &self.installation.package(package).metadata
    }

    /// How much depends on the import. `None` where it is in doubt, or need not work.
    fn exposure(&self, failure: &Failure) -> Option<Exposure> {
        let Promised { setups, is_python_unknown, is_system_unknown, is_pure, .. } = self.promised;
        let (wanted, importer) = (self.wanted(failure), self.importer(failure));
        let on_every_system = failure.on.systems() == setups.systems();
        // For another Python or system, an installer may choose another wheel of a requirement.
        let is_in_companion = self.installation.kind == Kind::Wheel
            && importer.is_some_and(|importer| !self.installation.judged.contains(&importer));
        if (is_python_unknown || is_in_companion) && failure.on.minors() != setups.minors()
            || (is_system_unknown || is_in_companion) && !on_every_system
        {
            return None;
        }
        // A module may refuse to be imported, unless it is all that a wheel or the user is after.
        let is_main_of_wheel = wanted.reason == Reason::Main && !self.promised.is_for_installer;
        if failure.fault == Fault::Raises && !is_main_of_wheel && wanted.reason != Reason::Asked {
            return None;
        }
        let is_for_other_system = match &failure.fault {
            Fault::NotStandard { only_on, .. } => is_of_other_system(*only_on, failure.on),
            Fault::NoName { cause: Unbound::NotHere, .. } | Fault::Raises => !on_every_system,
            _ => false,
        };
        let is_unsupplied = matches!(&failure.fault, Fault::NoModule { module, is_shared: true }
            if self.imports.files.loser_of(module).is_none());
        let has_extras = wanted.package.is_some_and(|it| !self.metadata(it).extras.is_empty());
        let lacks_requirement = is_unsupplied
            && importer.is_some_and(|it| {
                !self.imports.files.absent_requirements(self.metadata(it)).is_empty()
            });
        let may_serve_extra = is_unsupplied && has_extras && !lacks_requirement;
        let exposure = match &wanted.reason {
            Reason::Public => {
                let module = wanted.start.module().to_lowercase();
                let is_elsewhere = is_for_other_system
                    || !on_every_system
                    || SYSTEM_WORDS.iter().any(|word| module.contains(word));
                if is_unsupplied || is_elsewhere || importer != wanted.package {
                    return None;
                }
                Exposure::Standalone
            }
            _ if is_for_other_system && is_pure => Exposure::Spare,
            Reason::Asked | Reason::Script(_) if failure.chain.is_empty() => Exposure::Imported,
            // The file lies where Python does not look, so it was no top-level module after all.
            Reason::Main | Reason::Top if is_unsupplied && failure.chain.is_empty() => {
                let declared = &self.metadata(wanted.package?).import_names;
                declared.iter().find(|name| *name == wanted.start.module())?;
                Exposure::Imported
            }
            Reason::Top | Reason::Script(_) if may_serve_extra => return None,
            // Such as a plugin for a package that whoever uses the plugin has installed.
            Reason::Main
                if may_serve_extra
                    && self.promised.is_for_installer
                    && importer == wanted.package
                    && matches!(&failure.fault, Fault::NoModule { module, .. }
                        if extra_for(self.metadata(importer?), module).is_some()) =>
            {
                Exposure::Standalone
            }
            Reason::Script(_) if is_unsupplied || importer != wanted.package => {
                Exposure::Standalone
            }
            _ => Exposure::Imported,
        };
        if !is_unsupplied || failure.chain.is_empty() && wanted.reason != Reason::Asked {
            return Some(exposure);
        }
        // A `.pth` file may run code that extends the path.
        let has_path_file = importer.is_some_and(|importer| {
            let mut files = self.installation.package(importer).code.files().iter();
            files.any(|file| file.name.ends_with(".pth") && !file.name.ends_with("-nspkg.pth"))
        });
        if self.promised.is_other_python || has_path_file && self.installation.kind == Kind::Wheel {
            return None;
        }
        Some(if self.promised.is_on_lambda { Exposure::Standalone } else { exposure })
    }

    fn diagnostic(&self, failure: &Failure, is_brief: bool) -> Diagnostic {
        let (files, importer) = (&self.imports.files, self.importer(failure));
        let trail = Box::new(self.trail(failure, is_brief));
        let label_of_other = |owner: Option<PackageId>| {
            owner.filter(|&owner| Some(owner) != importer).map(|it| self.metadata(it).label())
        };
        let (problem, subject) = match failure.fault.clone() {
            Fault::NoModule { module, is_shared } => {
                let above =
                    lineage(&module).filter_map(|it| self.imports.owner_of_module(it)).last();
                let problem = match (files.loser_of(&module), label_of_other(above)) {
                    (Some(owner), _) => {
                        Problem::ModuleGone { owner: self.metadata(owner).label(), trail }
                    }
                    _ if is_shared => self.unsupplied(failure, &module, trail),
                    (_, Some(supplier)) => Problem::MissingInOther { supplier, trail },
                    _ => Problem::MissingModule { trail },
                };
                (problem, Some(module))
            }
            Fault::AboveTop => (Problem::AboveTop { trail }, None),
            Fault::NotStandard { name, is_module, only_on } => {
                let change = change(only_on, failure.on);
                let problem = match is_module {
                    true if is_of_other_system(only_on, failure.on) => {
                        Problem::ModuleOfOtherSystem { trail }
                    }
                    true => Problem::NoStandardModule { change, trail },
                    false => Problem::NoStandardName { change, trail },
                };
                (problem, Some(name))
            }
            Fault::NoName { module, name, file, mut cause } => {
                if let Unbound::Hidden(path) = &mut cause {
                    *path = files.name(path);
                }
                let supplier = label_of_other(file.and_then(|file| files.owner(&file)));
                (Problem::MissingName { module, supplier, cause, trail }, Some(name))
            }
            Fault::NoExtension { hides: Some(path) } => {
                (Problem::HiddenModuleFails { trail }, Some(files.name(&path)))
            }
            Fault::NoExtension { hides: None } => (Problem::NoExtension { trail }, None),
            Fault::BadSyntax { reason } => (Problem::SyntaxError { reason, trail }, None),
            Fault::Raises => (Problem::Raises { trail }, None),
            Fault::Unmet(Needed::File(path)) => {
                (Problem::MissingData { trail }, Some(files.name(&path)))
            }
            Fault::Unmet(Needed::Metadata(name)) => {
                (Problem::MissingMetadata { trail }, Some(name.to_string()))
            }
            Fault::Unmet(Needed::Type(form)) => (Problem::TypeTooNew { form, trail }, None),
        };
        let judged = importer.filter(|importer| self.installation.judged.contains(importer));
        let mut diagnostic = Diagnostic::new(problem).about(subject.map(Subject::Item));
        diagnostic.file = failure.chain.last().map(|link| files.name(&link.path));
        diagnostic.of_package(judged.or(self.wanted(failure).package))
    }

    /// A module that any package could have supplied, and none does.
    fn unsupplied(&self, failure: &Failure, module: &str, trail: Box<Trail>) -> Problem {
        let is_wheel = self.installation.kind == Kind::Wheel;
        let importer = self.importer(failure).map(|importer| self.metadata(importer));
        let Some(importer) = importer.filter(|importer| !importer.version.is_empty()) else {
            return Problem::ModuleNotInstalled { absent: Vec::new(), trail };
        };
        let start = self.wanted(failure).start.module();
        if failure.chain.is_empty()
            || module.contains('.') && top_of(module) == top_of(start) && is_wheel
        {
            return Problem::MissingModule { trail };
        }
        let absent = self.imports.files.absent_requirements(importer);
        if absent.is_empty() || is_wheel {
            let extra_only = extra_for(importer, module).cloned();
            return Problem::UndeclaredRequirement { extra_only, trail };
        }
        let likeliest =
            absent.iter().find(|name| resembles(name, module)).map(|name| vec![name.clone()]);
        Problem::ModuleNotInstalled { absent: likeliest.unwrap_or(absent), trail }
    }

    fn trail(&self, failure: &Failure, is_brief: bool) -> Trail {
        let (mut trail, all) = (Trail::default(), self.promised.setups);
        if failure.on.minors() != all.minors() {
            trail.pythons = failure.on.minors().iter().map(|minor| format!("3.{minor}")).collect();
        }
        if failure.on.systems() != all.systems() {
            trail.systems = failure.on.systems().iter().map(|system| system.name()).collect();
        }
        if is_brief {
            return trail;
        }
        let (wanted, files) = (self.wanted(failure), &self.imports.files);
        trail.is_script = matches!(wanted.reason, Reason::Script(_));
        trail.start = Some(match &wanted.reason {
            Reason::Script(name) => name.clone(),
            _ => files.name(wanted.start.module()),
        });
        for link in &failure.chain {
            let file = files.name(&link.path);
            trail.places.push(if link.line == 0 { file } else { format!("{file}:{}", link.line) });
        }
        trail
    }
}

/// The requirement of an extra that would supply a module, going by its name.
fn extra_for<'m>(importer: &'m Metadata, module: &str) -> Option<&'m String> {
    importer.extras.iter().filter(|name| resembles(name, module)).min_by_key(|name| name.len())
}

/// Whether the Pythons that fail have it, but only on other systems.
fn is_of_other_system(only_on: Setups, failing: Setups) -> bool {
    failing.minors().iter().any(|minor| only_on.minors().contains(minor))
}

pub fn change(only_on: Setups, failing: Setups) -> String {
    let (first, last) = only_on.minors().into_iter().minmax().into_option().unwrap_or_default();
    if failing.minors().iter().any(|&minor| minor < first) {
        return format!("it was added in Python 3.{first}");
    }
    format!("it was removed in Python 3.{}", last + 1)
}
