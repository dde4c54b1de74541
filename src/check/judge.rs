//! Runs the rules: on the input as such, on the choice of its targets, and on each load.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::open::Source;
use super::{Check, linux};
use crate::diagnostic::{Code, Diagnostic, Diagnostics, Effect};
use crate::install::environment::Origin;
use crate::install::imports::{Imports, Wanted};
use crate::install::{Interpreter, Kind};
use crate::load::Load;
use crate::platform::MarkerValues;
use crate::python::lineage;
use crate::rules::common::{damage, environment, libraries, requirements, targets};
use crate::rules::linux::variables;
use crate::rules::{self, Detail};
use crate::select::Installer;
use crate::system::target::Role;

/// Everything found, on all targets.
pub fn diagnostics(check: &Check<'_>) -> Vec<Diagnostic> {
    with_imports(check).0
}

/// The same, with the imports that were resolved to find it.
pub(super) fn with_imports<'a>(check: &'a Check<'_>) -> (Vec<Diagnostic>, Vec<Imports<'a>>) {
    let (by_target, imports) = of_loads_beside_imports(check, check.load_all());
    (of_all(check, by_target, &imports), imports)
}

/// Everything found, with the distributions and the packages that each failure stops.
pub(super) fn for_report(check: &Check<'_>, loads: Vec<Load<'_>>) -> Vec<Diagnostic> {
    let (by_target, imports) = of_loads_beside_imports(check, loads);
    let mut found = of_all(check, by_target, &imports);
    damage::drop_unread_sources(&mut found);
    linux::name_failing_distributions(check, &mut found);
    if let (Kind::Environment, Some(imports)) = (check.installation.kind, imports.first()) {
        name_failing_packages(imports, &mut found);
    }
    found
}

/// The faults that a whole environment has, where it was installed for something else.
pub(super) fn whole_environment(check: &Check<'_>) -> Vec<Diagnostic> {
    let on = |(target, _): &_| rules::judge_as_a_whole(&check.installation, target);
    check.choice.named().filter_map(on).collect()
}

/// Each of the two has long stretches that only one thread can work on.
fn of_loads_beside_imports<'a>(
    check: &'a Check<'_>,
    loads: Vec<Load<'_>>,
) -> (Vec<Diagnostic>, Vec<Imports<'a>>) {
    let of_loads = || loads.into_par_iter().flat_map_iter(|load| of_load(check, &load)).collect();
    let (imports, by_target) = rayon::join(|| check.imports(), of_loads);
    (by_target, imports)
}

fn of_all(
    check: &Check<'_>,
    by_target: Vec<Diagnostic>,
    imports: &[Imports<'_>],
) -> Vec<Diagnostic> {
    let mut all = Diagnostics::from_iter(of_input(check));
    all.extend(of_choice(check));
    for imports in imports {
        all.extend(rules::python::imports::check(&check.installation, imports, check.promised()));
    }
    all.extend(rules::python::extensions::weigh_by_imports(imports, by_target));
    let Some(read) = check.source.environment() else { return all.into_vec() };
    all.extend(environment::hidden_modules(read, &imports[0]));
    let is_whole = !check.promised().is_on_lambda;
    all.extend(requirements::check(&check.installation, imports, &marker_values(check), is_whole));
    let mut all = all.into_vec();
    libraries::weigh_by_imports(imports, &mut all);
    // No target runs the environment's own Python, so it is idle to hold the extensions to that one.
    let refusing = check.choice.refused_pythons.len();
    if refusing > 0 && refusing == check.choice.named().count() {
        all.retain(|one| one.code() != Code::ExtensionSuffix);
    }
    requirements::join_with_imports(&mut all);
    requirements::join_with_libraries(&mut all);
    environment::join_with_imports(&check.installation, &imports[0], &mut all);
    all
}

/// All that an environment's markers may see. Nothing, if it was installed for something else.
fn marker_values(check: &Check<'_>) -> Vec<Box<dyn MarkerValues>> {
    let mut all = Vec::<Box<dyn MarkerValues>>::new();
    if !whole_environment(check).is_empty() {
        return all;
    }
    for (target, _) in check.choice.named() {
        for &python in &check.installation.pythons.admitted {
            // The patch release is not known, so both ends are tried.
            all.push(Box::new(Installer::new(target.os(), python)));
            all.push(Box::new(Installer::new(target.os(), python).with_patch(0)));
        }
    }
    if all.is_empty() {
        all.extend(check.promised().setups.iter().map(|setup| Box::new(setup) as _));
    }
    all
}

/// What is wrong on any system.
pub(super) fn of_input(check: &Check<'_>) -> Vec<Diagnostic> {
    let installation = &check.installation;
    let mut found = rules::judge_files(installation);
    match &check.source {
        Source::Wheel(wheel) => {
            found.extend(rules::judge_wheel(wheel, installation, &check.choice.platforms));
            found.extend(rules::python::layout::check(wheel, installation));
            found.extend_from_slice(check.siblings.mismatches(&check.label));
        }
        Source::Environment(read, origin) => {
            let is_at_home = match origin {
                Origin::Image => true,
                Origin::Disk => {
                    check.settings.is_for_host()
                        && read.os.name().eq_ignore_ascii_case(std::env::consts::OS)
                }
                Origin::Zip | Origin::Wheels => false,
            };
            found.extend(environment::check(installation, read, is_at_home));
            for wheel in &read.wheels {
                found.extend(rules::judge_installing(wheel, installation, read.os));
            }
        }
        Source::File => {}
    }
    found
}

/// Where it does not install, and what was checked in place of what.
fn of_choice(check: &Check<'_>) -> Vec<Diagnostic> {
    let choice = &check.choice;
    let mut found = Vec::from_iter(choice.skipped.iter().map(|name| targets::skipped(name)));
    found.extend(choice.stand_ins.iter().map(rules::judge_stand_in));
    found.extend(choice.without_interpreter.iter().map(targets::without_interpreter));
    if let Some(tags) = check.tags() {
        found.extend(choice.named().filter_map(|(it, _)| targets::not_installable(tags, it)));
    }
    for (target, python) in &choice.refused_pythons {
        let own = check.source.environment().and_then(|environment| environment.python);
        found.push(targets::refused_python(own, *python, target));
    }
    // A tag's policy holds whichever systems the publisher supports.
    for floor in &choice.replaced_floors {
        let on_floor = rules::judge(&check.load(floor, &Interpreter::Described), Detail::Alarms);
        let on_floor = on_floor.into_vec().into_iter();
        found.extend(on_floor.filter(|one| one.problem.effect() == Effect::BreaksPolicy));
    }
    if let Some(example) = &choice.example {
        let opened = rules::python::opened::check(&check.load(example, &Interpreter::Described));
        found.extend(opened.into_iter().map(|one| one.on_system(example.os().kind())));
    }
    found
}

fn of_load(check: &Check<'_>, load: &Load<'_>) -> Vec<Diagnostic> {
    // A tag's newest end has no notes that its oldest lacks.
    let detail = if load.target.role == Role::Newest { Detail::Alarms } else { Detail::Everything };
    let found = rules::judge(load, detail);
    let mut without_variables = Vec::new();
    for cleared in variables::ways_to_clear(load.target) {
        let found = rules::judge(&check.load(&cleared.target, load.python), Detail::Alarms);
        without_variables.push((cleared, found));
    }
    let mut all = variables::check(load, &found, &without_variables);
    all.extend(found.into_vec());
    rules::drop_consequences(load, &mut all);
    if check.installation.kind == Kind::Environment {
        environment::spare_plugins(&check.installation, &mut all);
    }
    all
}

/// Users import `rasterio`, not `rasterio._base`, so a fault names the package that it stops too.
fn name_failing_packages(imports: &Imports<'_>, diagnostics: &mut [Diagnostic]) {
    let tops = imports.wanted.iter().filter_map(Wanted::import);
    let needed = BTreeMap::from_iter(tops.map(|top| (top, OnceCell::new())));
    for diagnostic in diagnostics.iter_mut().filter(|one| one.is_failure()) {
        let mut stopped = Vec::new();
        for module in diagnostic.imports.iter() {
            for (&top, needs) in lineage(module).filter_map(|above| needed.get_key_value(above)) {
                if needs
                    .get_or_init(|| imports.resolved.needed_by([top].into_iter()))
                    .contains(&**module)
                {
                    stopped.push(top);
                }
            }
        }
        diagnostic.add_imports(stopped);
    }
}
