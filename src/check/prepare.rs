//! Pairs an input with the systems that it is checked against.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::open::{Opened, on_disk};
use super::{Settings, interpreter};
use crate::binary::elf::Elf;
use crate::check::Check;
use crate::diagnostic::{Diagnostic, Problem};
use crate::error::{Cause, damaged, invalid};
use crate::input::Tree;
use crate::install::environment::Environment;
use crate::install::wheel::Wheel;
use crate::install::{Installation, Interpreter, PackageId};
use crate::platform::{Arch, Libc, Platform, PlatformTag, Tags, normalize_name};
use crate::rules::{self};
use crate::system::database;
use crate::system::target::{Linux, Role, Target, TargetSpec, other_than_linux};
use crate::text;

impl<'a> Check<'a> {
    fn new(label: &str, installation: Installation, settings: &'a Settings) -> Check<'a> {
        let general = rules::packaging::check_files(&installation);
        Check {
            label: label.to_owned(),
            settings,
            installation,
            tags: None,
            targets: Vec::new(),
            general,
        }
    }

    pub(super) fn of_wheel(label: &str, wheel: &Wheel, settings: &'a Settings) -> Opened<'a> {
        let installation = Installation::of_wheel(wheel, &settings.companions);
        let mut check =
            Check { tags: Some(wheel.tags.clone()), ..Check::new(label, installation, settings) };
        let platforms = check.aim_at_platforms(&wheel.tags)?;
        check.general.extend(rules::packaging::check_wheel(wheel, &check.installation, &platforms));
        for (target, _) in &check.targets {
            if target.role >= Role::Distribution && !target.os().installs(&wheel.tags) {
                check.general.push(
                    Diagnostic::new(Problem::NotInstallable)
                        .of_package(PackageId::INPUT)
                        .on(target),
                );
            }
        }
        Ok(Some(check))
    }

    /// Targets for a wheel: those asked for, or its own tags. Gives the tags among them.
    fn aim_at_platforms(&mut self, tags: &Tags) -> Result<Vec<PlatformTag>, Cause> {
        let (arch, libc) = self.built_for();
        let is_pure =
            arch.is_none() && tags.platforms.iter().all(|tag| tag.platform == Platform::Any);
        if is_pure && let Some(arch) = self.arch_for_source() {
            for spec in &self.settings.targets {
                self.add_targets(spec.targets(arch, libc)?, None);
            }
            // Its tag promises no system, so what it needs of one is told for a current Linux.
            if let (Some(policy), []) =
                (database::policies(arch, Libc::Glibc).pop(), &self.settings.targets[..])
            {
                let target = Target::described(policy, Role::Floor);
                let found = rules::imports::check(&self.run(&target, &Interpreter::Described));
                self.general.extend(found);
            }
            return Ok(tags.platforms.clone());
        }
        // Without native code for Linux there is no architecture, and nothing to load.
        let Some(arch) = arch else {
            self.add_targets(tags.platforms.iter().filter_map(other_than_linux).collect(), None);
            return Ok(tags.platforms.clone());
        };
        if self.settings.targets.is_empty() {
            for tag in &tags.platforms {
                // The wheel's own impossible tag is a finding; the files are still checked.
                let targets = TargetSpec::Tag(tag.clone()).targets(arch, libc);
                self.add_targets(targets.unwrap_or_else(|_| stand_in(arch, libc)), None);
            }
            return Ok(tags.platforms.clone());
        }
        let mut platforms = Vec::new();
        for spec in &self.settings.targets {
            self.add_targets(spec.targets(arch, libc)?, None);
            if let TargetSpec::Tag(tag) = spec {
                platforms.push(tag.clone());
            }
        }
        Ok(platforms)
    }

    pub(super) fn of_file(label: &str, path: &Path, settings: &'a Settings) -> Opened<'a> {
        let (tree, inside) = on_disk(path)?;
        let content = tree.content(&inside);
        if let Some(cause) = content.failure() {
            return damaged(cause);
        }
        let Some(Elf { header, .. }) = content.elf().map(|elf| &**elf) else {
            return Err(invalid!(
                "it is an object file, a core dump, device code or debug information, which no \
                 loader takes"
            ));
        };
        if header.arch().is_none() {
            return Err(invalid!("it is for a {}, which no wheel tag covers", header.arch_name()));
        }
        let mut check = Check::new(
            label,
            Installation::of_file(tree, &inside, label, &settings.companions),
            settings,
        );
        check.aim_at_machines(None)?;
        Ok(Some(check))
    }

    pub(super) fn of_environment(
        label: &str,
        tree: Arc<dyn Tree>,
        path: &str,
        settings: &'a Settings,
    ) -> Opened<'a> {
        let mut environment = Environment::read(tree, path)?;
        let mut installation = Installation::of_environment(&mut environment);
        if !settings.packages.is_empty() {
            installation.judged = chosen_packages(&installation, &settings.packages)?;
        }
        let mut check = Check::new(label, installation, settings);
        check.general.extend(rules::environment::check(&check.installation, &environment.troubles));
        check.aim_at_machines(Some(&environment))?;
        Ok(Some(check))
    }

    /// Targets for what has no tags of its own: those asked for, or this machine.
    fn aim_at_machines(&mut self, environment: Option<&Environment>) -> Result<(), Cause> {
        let (built_for, libc) = self.built_for();
        let program = environment.and_then(|environment| {
            environment.tree.content(environment.interpreter.as_ref()?).elf().cloned()
        });
        let program_arch = program.as_ref().and_then(|program| program.header.arch());
        let Some(arch) = built_for.or(program_arch).or_else(|| self.arch_for_source()) else {
            return Ok(());
        };
        for spec in &self.settings.targets {
            let targets = spec.targets(arch, libc)?;
            if !targets.iter().any(|target| target.linux().is_some()) {
                return Err(invalid!(
                    "only a Linux system can be the target of an ELF file or an environment"
                ));
            }
            self.add_targets(targets, environment);
        }
        if self.settings.targets.is_empty() {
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

    /// Python source that opens libraries is checked even where there is no native file.
    fn arch_for_source(&self) -> Option<Arch> {
        let opens = !rules::imports::opening_packages(&self.installation).is_empty();
        let own =
            Arch::from_name(std::env::consts::ARCH).filter(|_| self.settings.targets.is_empty());
        let is_environment = self.installation.kind == crate::install::Kind::Environment;
        opens.then(|| own.filter(|_| is_environment).unwrap_or(Arch::X86_64))
    }

    fn add_targets(&mut self, targets: Vec<Target>, environment: Option<&Environment>) {
        let arch = |target: &Target| target.linux().map(|linux| linux.arch);
        for mut target in targets {
            if self
                .targets
                .iter()
                .any(|(known, _)| known.label == target.label && arch(known) == arch(&target))
            {
                continue;
            }
            let mut remarks = Vec::new();
            let mut interpreter = Interpreter::Described;
            if let Some(linux) = target.linux_mut() {
                linux.set(&self.settings.variables);
                let notes = linux.runtime().into_iter().flat_map(|runtime| runtime.notes.clone());
                remarks.extend(notes.map(|remark| Problem::MachineRemark { remark }));
                if let Some(environment) = environment {
                    interpreter = interpreter::on(environment, linux);
                }
            }
            let has_interpreter =
                environment.is_some_and(|environment| environment.interpreter.is_some());
            if has_interpreter
                && !matches!(interpreter, Interpreter::Program(_))
                && target.role != Role::Newest
            {
                remarks.push(Problem::InterpreterElsewhere);
            }
            self.general
                .extend(remarks.into_iter().map(|problem| Diagnostic::new(problem).on(&target)));
            self.targets.push((target, interpreter));
        }
        // The oldest system first: its wording of a fault is the one that is kept.
        self.targets.sort_by_key(|(target, _)| {
            (target.role == Role::Newest, target.linux().map(|linux| linux.release))
        });
    }

    /// The architecture and C library: those of a wheel's tags, or else of its files.
    pub fn built_for(&self) -> (Option<Arch>, Option<Libc>) {
        let (arch, libc) = self.installation.built_for();
        let platforms =
            || self.tags.iter().flat_map(|tags| &tags.platforms).map(|tag| &tag.platform);
        let arches = || platforms().filter_map(Platform::linux_arch);
        let libcs = || {
            platforms().filter_map(|platform| match platform {
                Platform::Portable { libc, .. } => Some(*libc),
                _ => None,
            })
        };
        let is_for_linux = platforms()
            .all(|platform| !matches!(platform, Platform::Macos { .. } | Platform::Windows { .. }));
        let arch = arches()
            .find(|&tagged| Some(tagged) == arch)
            .or(arches().next())
            .or(arch.filter(|_| is_for_linux));
        (arch, libcs().find(|&tagged| Some(tagged) == libc).or(libcs().min()).or(libc))
    }
}

/// The oldest policy of an architecture, for a tag that claims an older one.
fn stand_in(arch: Arch, libc: Option<Libc>) -> Vec<Target> {
    let oldest = database::policies(arch, libc.unwrap_or(Libc::Glibc)).first().copied();
    let spec =
        oldest.map(|policy| TargetSpec::Policy(policy.libc(), policy.release().without_patch()));
    spec.and_then(|spec| spec.targets(arch, libc).ok()).unwrap_or_default()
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
