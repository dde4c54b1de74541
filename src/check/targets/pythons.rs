//! Which Python imports an input, where a flag, a target's name or an image says so.

use std::collections::BTreeSet;

use super::{Check, Settings};
use crate::diagnostic::{Diagnostic, Problem};
use crate::install::environment::{Environment, Origin};
use crate::install::wheel::Wheel;
use crate::install::{PackageId, Promise};
use crate::platform::{Arch, Constraint, Cpython};
use crate::system::target::{KNOWN_CPYTHONS, Role, Target, TargetSpec};
use crate::text::Text;

/// `--python`, or else what the targets imply.
pub(super) fn asked(settings: &Settings, targets: &[TargetSpec]) -> Vec<Cpython> {
    match settings.python {
        Some(python) => vec![python],
        None => targets.iter().filter_map(TargetSpec::python).collect(),
    }
}

impl Check<'_> {
    /// Each target with the Python that is said to import there.
    fn stated_pythons(&self) -> Vec<(Target, Option<Cpython>)> {
        let targets = self.targets.iter().filter(|(target, _)| target.role != Role::Newest);
        targets.map(|(it, _)| (it.clone(), self.settings.python.or(it.system().python()))).collect()
    }

    /// A target that states none keeps those that the input is for.
    fn admit(&mut self, stated: &[Option<Cpython>]) {
        if stated.iter().all(Option::is_none) {
            return;
        }
        let pythons = &mut self.installation.pythons;
        let mut admitted: BTreeSet<Cpython> = stated.iter().flatten().copied().collect();
        if stated.contains(&None) && pythons.promise != Promise::Any {
            admitted.extend(&pythons.admitted);
        }
        pythons.admitted = Vec::from_iter(admitted);
        if pythons.promise == Promise::Any {
            pythons.promise = Promise::Exact;
        }
    }

    pub(super) fn hold_wheel_to_pythons(&mut self, wheel: &Wheel) {
        let required = wheel.metadata.requires_python.as_deref();
        let required = required.and_then(|text| Constraint::parse_python(text).ok());
        let mut fitting = Vec::new();
        for (target, python) in self.stated_pythons() {
            let installs = |python: Cpython| {
                wheel.tags.python_tags().iter().any(|(_, tag)| tag.admits(python))
                    && required.as_ref().is_none_or(|it| it.admits_python(python.version))
            };
            match python {
                Some(python) if !installs(python) => {
                    let diagnostic = Diagnostic::new(Problem::NotForPython { python });
                    self.general.push(diagnostic.of_package(PackageId::INPUT).on(&target));
                }
                _ => fitting.push(python),
            }
        }
        self.admit(&fitting);
    }

    pub(super) fn hold_file_to_pythons(&mut self) {
        self.admit(&Vec::from_iter(self.stated_pythons().into_iter().map(|(_, python)| python)));
    }

    pub(super) fn hold_environment_to_pythons(
        &mut self,
        environment: &Environment,
        origin: Origin,
    ) {
        let mut stated = self.stated_pythons();
        if environment.is_for_any_python {
            if origin == Origin::Image && stated.iter().any(|(_, python)| python.is_none()) {
                let of_image = environment.python_of_image();
                stated.iter_mut().for_each(|(_, python)| *python = python.or(of_image));
            }
            return self.admit(&Vec::from_iter(stated.into_iter().map(|(_, python)| python)));
        }
        // An environment in an image has its Python with it, and so has any but a venv.
        let Some(own) = environment.python.filter(|_| origin != Origin::Image) else { return };
        let brings_its_own = environment.interpreter.is_some() && !environment.is_venv;
        if brings_its_own && self.settings.python.is_none() {
            return;
        }
        for (target, python) in stated {
            if let Some(python) = python.filter(|python| *python != own) {
                self.general
                    .push(Diagnostic::new(Problem::OtherPython { own, python }).on(&target));
            }
        }
    }

    /// The architectures and the Pythons for the verdict. A wheel on a tag has both in those names.
    pub(super) fn checked_for(&self) -> (Vec<&'static str>, Vec<Text>) {
        let is_on_tags = self.named_targets().all(|(target, _)| target.role == Role::Floor);
        if self.tags.is_some() && is_on_tags {
            return (Vec::new(), Vec::new());
        }
        let systems = self.named_targets().filter_map(|(target, _)| target.linux());
        let architectures: BTreeSet<_> = systems.map(|linux| linux.arch).collect();
        (architectures.into_iter().map(Arch::name).collect(), self.python_names())
    }

    /// As a verdict names them: `3.12`, `3.9+`, `pypy`, or none where any will do.
    fn python_names(&self) -> Vec<Text> {
        let pythons = &self.installation.pythons;
        let mut refused = BTreeSet::new();
        for diagnostic in &self.general {
            if let Problem::NotForPython { python } | Problem::OtherPython { python, .. } =
                diagnostic.problem
            {
                refused.insert(python);
            }
        }
        if !refused.is_empty() {
            return Text::all(refused.iter().map(Cpython::to_string));
        }
        let newest = KNOWN_CPYTHONS.iter().map(|python| python.version).max();
        match (&pythons.promise, &pythons.admitted[..]) {
            (Promise::Other(name), _) => vec![Text::new(name)],
            (Promise::Any | Promise::StableAbi, [first, _, .., last])
                if Some(last.version) == newest =>
            {
                let is_any = KNOWN_CPYTHONS.iter().all(|known| known.version >= first.version)
                    || (pythons.promise == Promise::Any && first.version.minor <= 6);
                Vec::from_iter((!is_any).then(|| Text::new(format!("{first}+"))))
            }
            (_, admitted) => Text::all(admitted.iter().map(Cpython::to_string)),
        }
    }
}
