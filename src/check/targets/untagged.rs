//! Pairs what has no tags of its own, a bare binary or an environment, with its systems.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::open::{Opened, on_disk};
use super::prepare::systems_of;
use super::{Check, Settings, python};
use crate::diagnostic::{Diagnostic, Problem};
use crate::error::{Cause, damaged, invalid};
use crate::input::{Archive, Tree};
use crate::install::environment::{Environment, Origin};
use crate::install::{Installation, PackageId};
use crate::platform::{Libc, OsKind, normalize_name};
use crate::rules;
use crate::system::database;
use crate::system::linux::Linux;
use crate::system::target::{Image, Role, Target, TargetSpec};
use crate::text;

impl<'a> Check<'a> {
    pub(super) fn of_file(label: &str, path: &Path, settings: &'a Settings) -> Opened<'a> {
        let (tree, inside) = on_disk(path)?;
        let content = tree.content(&inside);
        if let Some(cause) = content.failure() {
            return damaged(cause);
        }
        let arch = content.elf().map(|elf| (elf.header.arch(), elf.header.arch_name()));
        if content.symbols().is_none() {
            return Err(invalid!(
                "it is an object file, a core dump, device code, debug information or a .NET \
                 assembly, which no loader takes"
            ));
        }
        if let Some((None, name)) = arch {
            return Err(invalid!("it is for a {name}, which no wheel tag covers"));
        }
        let mut check = Check::new(
            label,
            Installation::of_file(tree, &inside, label, &settings.companions),
            settings,
        );
        match content.os() {
            Some(os @ (OsKind::Macos | OsKind::Windows)) => check.aim_foreign_file(&content, os)?,
            _ => check.aim_at_machines(&settings.targets, None)?,
        }
        check.hold_file_to_pythons();
        Ok(Some(check))
    }

    pub(super) fn of_environment(
        label: &str,
        tree: Arc<dyn Tree>,
        path: &str,
        origin: Origin,
        settings: &'a Settings,
    ) -> Opened<'a> {
        let wanted = python::asked(settings, &settings.targets).first().copied();
        Check::of_read(label, Environment::read_for(tree, path, wanted)?, origin, settings)
    }

    /// A Lambda function or layer.
    pub(super) fn of_zip(label: &str, archive: Archive, settings: &'a Settings) -> Opened<'a> {
        let wanted = python::asked(settings, &settings.targets).first().copied();
        Check::of_read(label, Environment::of_zip(archive, wanted)?, Origin::Zip, settings)
    }

    fn of_read(
        label: &str,
        mut environment: Environment,
        origin: Origin,
        settings: &'a Settings,
    ) -> Opened<'a> {
        let specs = match origin {
            Origin::Zip if settings.targets.is_empty() => lambda_for(&environment, settings),
            _ => settings.targets.clone(),
        };
        let mut installation = Installation::of_environment(&mut environment);
        if !settings.packages.is_empty() {
            installation.judged = chosen_packages(&installation, &settings.packages)?;
        }
        let mut check = Check::new(label, installation, settings);
        check.general.extend(rules::common::environment::check(
            &check.installation,
            &environment.troubles,
            origin == Origin::Image && environment.is_venv,
        ));
        match environment.os {
            format @ (OsKind::Macos | OsKind::Windows) if !is_for_linux(&specs, origin) => {
                check.aim_foreign_environment(format, &specs)?
            }
            _ => check.aim_at_machines(&specs, Some(&environment))?,
        }
        check.hold_environment_to_pythons(&environment, origin);
        Ok(Some(check))
    }

    /// Targets for what has no tags of its own: those asked for, or this machine.
    fn aim_at_machines(
        &mut self,
        specs: &[TargetSpec],
        environment: Option<&Environment>,
    ) -> Result<(), Cause> {
        let (built_for, libc) = self.built_for();
        let program = environment.and_then(|environment| {
            environment.tree.content(environment.interpreter.as_ref()?).elf().cloned()
        });
        let program_arch = program.as_ref().and_then(|program| program.header.arch());
        let arch = built_for.or(program_arch).or_else(|| self.arch_for_source(specs.is_empty()));
        for spec in specs {
            let targets = systems_of(spec, arch, libc)?;
            if !targets.iter().any(|target| target.linux().is_some()) {
                return Err(invalid!("it is for Linux, so {} cannot be its target", spec.name()));
            }
            self.add_targets(targets, environment);
        }
        if let Some(arch) = arch.filter(|_| specs.is_empty()) {
            // Here, the interpreter decides what can be imported.
            let (arch, libc) =
                (program_arch.unwrap_or(arch), program.and_then(|program| program.libc()).or(libc));
            let host = TargetSpec::host().targets(arch, libc).unwrap_or_default();
            let runs_it =
                |host: &Linux| host.arch == arch && libc.is_none_or(|libc| libc == host.libc);
            if host.iter().filter_map(Target::linux).any(runs_it) {
                self.add_targets(host, environment);
            } else if let Some(newest) = database::newest(arch, libc.unwrap_or(Libc::Glibc)) {
                let newest = Target::described(newest, Role::Distribution);
                self.general.push(Diagnostic::new(Problem::ForeignHost).on(&newest));
                self.add_targets(vec![newest], environment);
            }
        }
        Ok(())
    }
}

/// Packages for macOS or Windows fail on such a target, which is then the finding.
fn is_for_linux(specs: &[TargetSpec], origin: Origin) -> bool {
    origin != Origin::Disk || specs.iter().any(|spec| spec.os() == Some(OsKind::Linux))
}

/// The runtime for the Python that a zip was built for, or else the newest.
fn lambda_for(environment: &Environment, settings: &Settings) -> Vec<TargetSpec> {
    let python = settings.python.or(environment.python);
    let image = Image::lambdas().max_by_key(|image| (Some(image.python) == python, image.python));
    Vec::from_iter(image.map(|image| TargetSpec::Image { image: Arc::new(image), arch: None }))
}

fn chosen_packages(
    installation: &Installation,
    wanted: &[String],
) -> Result<BTreeSet<PackageId>, Cause> {
    let wanted: Vec<String> = wanted.iter().map(|name| normalize_name(name)).collect();
    let names: Vec<(PackageId, String)> = installation
        .packages()
        .map(|(id, package)| (id, normalize_name(&package.metadata.name)))
        .collect();
    if let Some(absent) = wanted.iter().find(|name| !installation.has_package(name)) {
        let closest = text::closest(absent, names.iter().map(|(_, name)| name.as_str()));
        let hint = closest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        return Err(invalid!("it has no package named `{absent}`{hint}"));
    }
    Ok(names.into_iter().filter(|(_, name)| wanted.contains(name)).map(|(id, _)| id).collect())
}
