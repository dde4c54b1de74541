//! Pairs an input with the systems that it is checked against.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::open::{Opened, on_disk};
use super::{Settings, Siblings, interpreter, release, siblings};
use crate::binary::elf::Elf;
use crate::check::Check;
use crate::diagnostic::{Diagnostic, Effect, Problem};
use crate::error::{Cause, damaged, invalid};
use crate::input::Tree;
use crate::install::environment::Environment;
use crate::install::wheel::Wheel;
use crate::install::{Installation, Interpreter, PackageId};
use crate::platform::{Arch, Libc, Platform, PlatformTag, Tags, normalize_name};
use crate::rules::{self, Detail};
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

    pub(super) fn of_wheel(
        label: &str,
        wheel: &Wheel,
        settings: &'a Settings,
        siblings: &Siblings,
    ) -> Opened<'a> {
        let installation = Installation::of_wheel(wheel, &settings.companions);
        let mut check =
            Check { tags: Some(wheel.tags.clone()), ..Check::new(label, installation, settings) };
        let platforms = check.aim_at_platforms(&wheel.tags, siblings)?;
        check.general.extend(rules::packaging::check_wheel(wheel, &check.installation, &platforms));
        let mismatches = siblings.mismatches(label).iter().cloned();
        for diagnostic in mismatches.chain(release::excluded_python(wheel)) {
            check.general.push(diagnostic.of_package(PackageId::INPUT));
        }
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

    /// Targets for a pure wheel whose Python code loads libraries.
    fn aim_source(
        &mut self,
        specs: &[&TargetSpec],
        arch: Arch,
        libc: Option<Libc>,
    ) -> Result<(), Cause> {
        for spec in specs {
            self.add_targets(spec.targets(arch, libc)?, None);
        }
        // Its tag promises no system, so what it needs of one is told for a current Linux.
        if let (Some(policy), []) = (database::policies(arch, Libc::Glibc).pop(), specs) {
            let target = Target::described(policy, Role::Floor);
            let found = rules::imports::check(&self.run(&target, &Interpreter::Described));
            self.general.extend(found);
        }
        Ok(())
    }

    /// Targets for a wheel: those asked for that apply, or its own tags. Gives the tags among them.
    fn aim_at_platforms(
        &mut self,
        tags: &Tags,
        siblings: &Siblings,
    ) -> Result<Vec<PlatformTag>, Cause> {
        let (settings, (arch, libc)) = (self.settings, self.built_for());
        let mut specs: Vec<&TargetSpec> = settings.targets.iter().collect();
        specs.retain(|spec| siblings.applies(spec, tags));
        if arch.is_none() && tags.platforms.iter().any(|tag| tag.platform == Platform::Any) {
            if let Some(arch) = self.arch_for_source() {
                self.aim_source(&specs, arch, libc)?;
                return Ok(tags.platforms.clone());
            }
            // It installs on every target, and holds nothing that one would load.
            specs.clear();
        } else if arch.is_none() && settings.are_targets_configured {
            // A project's Linux targets must not fail the job that builds its macOS wheels.
            for spec in specs.extract_if(.., |spec| !siblings::is_for(spec, tags)) {
                self.remark(Problem::NotCheckedOn { system: spec.name() });
            }
        }
        if specs.is_empty() {
            self.aim_at_own_tags(tags, siblings);
            return Ok(tags.platforms.clone());
        }
        // A wheel for another system keeps what is wrong with its own tags.
        let mut platforms = if arch.is_none() { tags.platforms.clone() } else { Vec::new() };
        for spec in specs {
            self.add_targets(systems_of(spec, arch, libc)?, None);
            if let TargetSpec::Tag(tag) = spec {
                platforms.push(tag.clone());
            }
        }
        Ok(platforms)
    }

    fn aim_at_own_tags(&mut self, tags: &Tags, siblings: &Siblings) {
        let (Some(arch), libc) = self.built_for() else {
            return self
                .add_targets(tags.platforms.iter().flat_map(other_than_linux).collect(), None);
        };
        for tag in &tags.platforms {
            // The wheel's own impossible tag is a finding; the files are still checked.
            let targets = TargetSpec::Tag(tag.clone()).targets(arch, libc);
            for target in targets.unwrap_or_else(|_| stand_in(arch, libc)) {
                let oldest = self.oldest_in_place_of(&target, tags, siblings);
                if oldest.is_empty() {
                    self.add_targets(vec![target], None);
                    continue;
                }
                // The tag's policy holds whichever systems the publisher supports.
                let found = self.run(&target, &Interpreter::Described).diagnostics(Detail::Alarms);
                let mut found = found.into_vec();
                found.retain(|one| one.problem.effect() == Effect::BreaksPolicy);
                self.general.extend(found);
                self.add_targets(oldest, None);
            }
        }
    }

    /// The distributions of `--oldest` that replace a tag's floor.
    fn oldest_in_place_of(
        &mut self,
        floor: &Target,
        tags: &Tags,
        siblings: &Siblings,
    ) -> Vec<Target> {
        let Some(promised) = floor.linux().filter(|_| floor.role == Role::Floor) else {
            return Vec::new();
        };
        let project = self.installation.package(PackageId::INPUT).metadata.name.clone();
        let mut oldest = Vec::new();
        for spec in &self.settings.oldest {
            let on = |arch| spec.targets(arch, None).ok()?.pop();
            let Some(mut target) = on(promised.arch) else {
                if Arch::ALL.into_iter().find_map(on).and_then(|it| it.libc()) == floor.libc() {
                    self.remark(Problem::NotCheckedOn { system: spec.name() });
                }
                continue;
            };
            let os = target.os();
            let is_left_to_another = !os.installs(tags) && siblings.serve(&project, &os);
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

    fn remark(&mut self, problem: Problem) {
        self.general.push(Diagnostic::new(problem).of_package(PackageId::INPUT));
    }

    /// A wheel's platform tags. Any other input has the plain tag of its architecture.
    pub fn platforms(&self) -> Vec<String> {
        match &self.tags {
            Some(tags) => tags.platforms.iter().map(|tag| tag.text.clone()).collect(),
            None => {
                let mut systems = self.targets.iter().filter_map(|(target, _)| target.linux());
                Vec::from_iter(systems.next().map(|linux| format!("linux_{}", linux.arch)))
            }
        }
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
        is_sealed: bool,
        settings: &'a Settings,
    ) -> Opened<'a> {
        let mut environment = Environment::read(tree, path)?;
        let mut installation = Installation::of_environment(&mut environment);
        if !settings.packages.is_empty() {
            installation.judged = chosen_packages(&installation, &settings.packages)?;
        }
        let mut check = Check::new(label, installation, settings);
        check.general.extend(rules::environment::check(
            &check.installation,
            &environment.troubles,
            is_sealed && environment.is_venv,
        ));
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
        let arch = built_for.or(program_arch).or_else(|| self.arch_for_source());
        for spec in &self.settings.targets {
            let targets = systems_of(spec, arch, libc)?;
            if !targets.iter().any(|target| target.linux().is_some()) {
                return Err(invalid!(
                    "only a Linux system can be the target of an ELF file or an environment"
                ));
            }
            self.add_targets(targets, environment);
        }
        if let Some(arch) = arch.filter(|_| self.settings.targets.is_empty()) {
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
        let is_for_linux = platforms().all(|platform| {
            !matches!(
                platform,
                Platform::Macos { .. } | Platform::Windows { .. } | Platform::Embedded(_)
            )
        });
        let arch = arches()
            .find(|&tagged| Some(tagged) == arch)
            .or(arches().next())
            .or(arch.filter(|_| is_for_linux));
        (arch, libcs().find(|&tagged| Some(tagged) == libc).or(libcs().min()).or(libc))
    }
}

/// Never empty. An input without Linux code has no architecture, and fares alike on every one.
fn systems_of(
    spec: &TargetSpec,
    arch: Option<Arch>,
    libc: Option<Libc>,
) -> Result<Vec<Target>, Cause> {
    let targets = spec.targets(arch.unwrap_or(Arch::X86_64), libc)?;
    if targets.is_empty() {
        return Err(invalid!("no system is known for the target {}", spec.name()));
    }
    Ok(targets)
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
