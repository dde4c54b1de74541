//! Requirements that an environment does not meet.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::{Diagnostic, Exposure, Problem, Subject};
use crate::install::imports::{Imports, Reason};
use crate::install::{Installation, PackageId};
use crate::platform::{MarkerValues, Part, Requirement, Selection};
use crate::platform::{normalize_name, parse_version};
use crate::python::{is_standard, lineage, top_of};

/// Each takes a pass over its package's requirements. A large environment asks for a few dozen.
const MOST_EXTRAS: usize = 1000;

/// The packages that go by each normalised name, with their versions.
type Installed<'a> = FxHashMap<String, Vec<(PackageId, &'a str)>>;

/// `setups` are all that the markers' variables may be. `is_whole` unless the place where the
/// environment runs adds packages of its own.
pub fn check(
    installation: &Installation,
    imports: &[Imports<'_>],
    setups: &[Box<dyn MarkerValues>],
    is_whole: bool,
) -> Vec<Diagnostic> {
    let mut installed = Installed::default();
    for (id, package) in installation.packages() {
        let metadata = &package.metadata;
        let aliases = metadata.aliases.iter().map(|(name, version)| (name, version));
        for (name, version) in aliases.chain([(&metadata.name, &metadata.version)]) {
            installed.entry(normalize_name(name)).or_default().push((id, version));
        }
    }
    let imported =
        LazyCell::new(|| BTreeSet::from_iter(imports.iter().flat_map(imported_packages)));
    let lacking = LazyCell::new(|| BTreeSet::from_iter(imports.iter().flat_map(lacking_modules)));
    let mut found = Vec::new();
    for (package, requirement) in applying(installation, &installed, setups) {
        let about = |problem| {
            Diagnostic::new(problem)
                .of_package(package)
                .about(Subject::Item(requirement.name.clone()))
        };
        // Files without metadata have no version, and may be any.
        let is_met = |&(_, version): &(PackageId, &str)| {
            parse_version(version).is_none_or(|version| requirement.constraint.admits(&version))
        };
        match installed.get(&requirement.name) {
            None if is_whole && !installation.unseen.contains(&requirement.name) => {
                let is_imported = lacking.contains(&(package, requirement.name.clone()));
                let exposure = if is_imported { Exposure::Imported } else { Exposure::Standalone };
                found.push(about(Problem::RequirementAbsent).exposed(exposure));
            }
            Some(copies) if !copies.iter().any(is_met) => {
                let (other, version) = copies[0];
                let (range, installed) = (requirement.constraint.text.clone(), version.to_owned());
                let is_imported = imported.contains(&(package, other))
                    || lacking.contains(&(package, requirement.name.clone()));
                let exposure = if is_imported { Exposure::Imported } else { Exposure::Standalone };
                found.push(
                    about(Problem::RequirementOutOfRange { range, installed }).exposed(exposure),
                );
            }
            _ => {}
        }
    }
    found
}

/// The requirements of the judged packages that surely apply, with those of the extras that one
/// package asks of another.
fn applying<'a>(
    installation: &'a Installation,
    installed: &Installed<'_>,
    setups: &[Box<dyn MarkerValues>],
) -> Vec<(PackageId, &'a Requirement)> {
    let mut ahead = Vec::from_iter(installation.judged.iter().map(|&id| (id, None::<&Part>)));
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((package, extra)) = ahead.pop() {
        let selection = Selection::Only(Vec::from_iter(extra.cloned()));
        let lines = installation.package(package).metadata.requirements.iter();
        let lines = lines.filter(|line| line.names_an_extra() == extra.is_some());
        for requirement in lines.filter_map(|line| line.requirement()) {
            let holds = setups.iter().all(|it| requirement.marker.must_hold(&**it, &selection));
            if !holds || setups.is_empty() {
                continue;
            }
            found.push((package, requirement));
            for &(other, _) in installed.get(&requirement.name).into_iter().flatten() {
                let asked = requirement.extras.iter().map(|extra| (other, Some(extra)));
                ahead.extend(asked.filter(|&asked| seen.len() < MOST_EXTRAS && seen.insert(asked)));
            }
        }
    }
    found.retain(|(package, _)| installation.judged.contains(package));
    found
}

/// The pairs of packages of which the first imports the second, on the way of an import that must
/// work. A script's third-party imports may be an extra's, so they do not count.
fn imported_packages(imports: &Imports<'_>) -> Vec<(PackageId, PackageId)> {
    let needed = imports.needed_by(|wanted| !matches!(wanted.reason, Reason::Script(_)));
    let mut pairs = Vec::new();
    for module in needed {
        let Some(importer) = imports.owner_of_module(module) else { continue };
        let others = imports.resolved.needs_of(module).flat_map(lineage);
        pairs.extend(others.filter_map(|other| Some((importer, imports.owner_of_module(other)?))));
    }
    pairs
}

/// Each package with the normalised top-level names that it imports so, and that no file holds. An
/// import hook may supply any module, but hardly one that is named for an absent requirement.
fn lacking_modules(imports: &Imports<'_>) -> Vec<(PackageId, String)> {
    let mut pairs = Vec::new();
    for module in imports.needed_by(|wanted| !matches!(wanted.reason, Reason::Script(_))) {
        let Some(importer) = imports.owner_of_module(module) else { continue };
        let has_file = |name: &str| imports.resolved.file_of(name).is_some();
        let others = imports.resolved.needs_of(module).filter(|it| !lineage(it).any(has_file));
        let tops = others.map(top_of).filter(|top| !is_standard(top));
        pairs.extend(tops.map(|top| (importer, normalize_name(top))));
    }
    pairs
}

/// Makes one diagnostic of an absent requirement and the import that fails for it.
pub fn join_with_imports(found: &mut Vec<Diagnostic>) {
    let name_of = |one: &Diagnostic| Some(one.subject.as_ref()?.name().to_owned());
    let absent = found.iter().filter(|one| one.problem == Problem::RequirementAbsent);
    let mut is_told = BTreeMap::from_iter(absent.map(|one| ((one.package, name_of(one)), false)));
    for one in found.iter_mut() {
        let Problem::ModuleNotInstalled { absent, trail } = &one.problem else { continue };
        let mut absent = absent.clone();
        absent.retain(|name| is_told.contains_key(&(one.package, Some(name.clone()))));
        if !absent.is_empty() {
            is_told.extend(absent.iter().map(|name| ((one.package, Some(name.clone())), true)));
            one.problem = Problem::ImportedRequirementAbsent { absent, trail: trail.clone() };
        }
    }
    found.retain(|one| {
        one.problem != Problem::RequirementAbsent || !is_told[&(one.package, name_of(one))]
    });
}

/// A library that fails for want of a requirement names it, so it is not told again.
pub fn join_with_libraries(found: &mut Vec<Diagnostic>) {
    let mut told = BTreeMap::new();
    for one in found.iter() {
        if let Problem::InRequirement { name, .. } = &one.problem {
            let gravest = told.entry((one.package, name.clone())).or_insert(one.severity());
            *gravest = one.severity().max(*gravest);
        }
    }
    found.retain(|one| match (&one.problem, &one.subject) {
        (Problem::RequirementAbsent | Problem::RequirementOutOfRange { .. }, Some(name)) => {
            told.get(&(one.package, name.name().to_owned())).is_none_or(|&it| it < one.severity())
        }
        _ => true,
    });
}
