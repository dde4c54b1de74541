//! What only targets on Linux have: distributions, real machines, and variables for the loader.

use std::sync::Arc;

use super::{BuiltFor, Choice, Request, interpreter};
use crate::check::Settings;
use crate::install::Interpreter;
use crate::install::environment::Environment;
use crate::install::wheel::Wheel;
use crate::platform::{Arch, Libc};
use crate::system::database;
use crate::system::target::{Image, Role, Target, TargetSpec};

/// Gives each target its variables and an environment's interpreter, and puts the oldest first.
pub(super) fn complete(choice: &mut Choice, environment: Option<&Environment>, request: Request) {
    for (target, interpreter) in &mut choice.targets {
        let Some(linux) = target.linux_mut() else { continue };
        linux.set(&request.settings.variables);
        let Some(environment) = environment else { continue };
        *interpreter = interpreter::on(environment, linux);
        if linux.image.as_ref().is_some_and(|image| image.is_lambda) {
            linux.last_directories = environment.lambda_directories();
        }
        // On another architecture nothing loads, whichever interpreter tries.
        if environment.interpreter.is_some()
            && !matches!(interpreter, Interpreter::Program(_))
            && request.built_for.arch.is_none_or(|arch| arch == linux.arch)
            && target.role != Role::Newest
        {
            choice.without_interpreter.push(target.clone());
        }
    }
    choice.targets.sort_by_key(|(target, _)| {
        (target.role == Role::Newest, target.linux().map(|linux| linux.release))
    });
}

/// The distributions of `--oldest` that replace a tag's floor. One that does not exist for the
/// tag's architecture goes to `skipped`.
pub(super) fn oldest_in_place_of(
    floor: &Target,
    wheel: &Wheel,
    request: Request<'_>,
    skipped: &mut Vec<String>,
) -> Vec<Target> {
    let (Role::Floor, Some(promised)) = (floor.role, floor.linux()) else { return Vec::new() };
    let mut oldest = Vec::new();
    for spec in &request.settings.oldest {
        let on = |arch| spec.targets(arch, None).ok()?.pop();
        let Some(mut target) = on(promised.arch) else {
            let libc = Arch::ALL.into_iter().find_map(|arch| Some(on(arch)?.linux()?.libc));
            if libc == Some(promised.libc) {
                skipped.push(spec.name());
            }
            continue;
        };
        let os = target.os();
        let is_left_to_another =
            !os.installs(&wheel.tags) && request.siblings.serve(&wheel.metadata.name, &os);
        if let Some(linux) = target.linux_mut()
            && (linux.libc, linux.arch) == (promised.libc, promised.arch)
            && !is_left_to_another
        {
            // Later distributions run on other kernels and processors than this one does.
            (linux.page_size, linux.isa_level) = (promised.page_size, promised.isa_level);
            oldest.push(target);
        }
    }
    oldest
}

/// Where this machine cannot run the code, the newest Linux that can stands in for it.
pub(super) fn this_machine(BuiltFor { arch, libc }: BuiltFor) -> Choice {
    let mut choice = Choice::default();
    let Some(arch) = arch else { return choice };
    let host = TargetSpec::host().targets(arch, libc).unwrap_or_default();
    let mut systems = host.iter().filter_map(Target::linux);
    if !systems.any(|host| host.arch == arch && libc.is_none_or(|libc| libc == host.libc)) {
        let newest = database::newest(arch, libc.unwrap_or(Libc::Glibc));
        return Choice::standing_in(
            newest.map(|newest| Target::described(newest, Role::Distribution)),
        );
    }
    choice.add(host);
    choice
}

/// The runtime for the Python that a zip was built for, or else the newest.
pub(super) fn lambda_for(environment: &Environment, settings: &Settings) -> Vec<TargetSpec> {
    let python = settings.python.or(environment.python);
    let image = Image::lambdas().max_by_key(|image| (Some(image.python) == python, image.python));
    Vec::from_iter(image.map(|image| TargetSpec::Image { image: Arc::new(image), arch: None }))
}
