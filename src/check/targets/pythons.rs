//! Which Python imports an input, where a flag, a target's name or an image says so.

use std::collections::BTreeSet;

use super::Choice;
use crate::check::Settings;
use crate::check::open::Source;
use crate::install::environment::Origin;
use crate::install::{Promise, Pythons};
use crate::platform::{Constraint, Cpython};
use crate::system::target::Target;

/// Narrows `pythons` to those that the targets state. Gives the targets whose Python cannot use the
/// input at all.
pub fn narrow(
    pythons: &mut Pythons,
    source: &Source,
    choice: &Choice,
    settings: &Settings,
) -> Vec<(Target, Cpython)> {
    let (mut fitting, mut refused) = (Vec::new(), Vec::new());
    for (target, _) in choice.named() {
        match settings.python.or(target.system().python()) {
            Some(python) if !can_use(python, source, settings) => {
                refused.push((target.clone(), python));
            }
            stated => fitting.push(stated),
        }
    }
    if let Source::Environment(environment, origin) = source {
        if !environment.is_for_any_python {
            return refused;
        }
        if *origin == Origin::Image && fitting.contains(&None) {
            let of_image = environment.python_of_image();
            fitting.iter_mut().for_each(|python| *python = python.or(of_image));
        }
    }
    admit(pythons, &fitting);
    refused
}

fn can_use(python: Cpython, source: &Source, settings: &Settings) -> bool {
    match source {
        Source::Wheel(wheel) => {
            let required =
                Constraint::of_requires_python(wheel.metadata.requires_python.as_deref());
            wheel.tags.python_tags().iter().any(|(_, tag)| tag.admits(python))
                && required.admits_python(python.version)
        }
        Source::File => true,
        Source::Environment(environment, origin) => {
            // An environment in an image has its Python with it, and so has any but a venv.
            let brings_its_own = environment.interpreter.is_some() && !environment.is_venv;
            environment.is_for_any_python
                || environment.python.is_none_or(|own| own == python)
                || *origin == Origin::Image
                || (brings_its_own && settings.python.is_none())
        }
    }
}

/// A target that states none keeps those that the input is for.
fn admit(pythons: &mut Pythons, stated: &[Option<Cpython>]) {
    if stated.iter().all(Option::is_none) {
        return;
    }
    let mut admitted: BTreeSet<Cpython> = stated.iter().flatten().copied().collect();
    if stated.contains(&None) && pythons.promise != Promise::Any {
        admitted.extend(&pythons.admitted);
    }
    pythons.admitted = Vec::from_iter(admitted);
    if pythons.promise == Promise::Any {
        pythons.promise = Promise::Exact;
    }
}
