//! Pairs an input with the systems that it is checked against.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::open::Opened;
use super::{Settings, Siblings, interpreter, release, siblings};
use crate::check::Check;
use crate::diagnostic::{Diagnostic, Effect, Problem};
use crate::error::{Cause, invalid};
use crate::install::environment::Environment;
use crate::install::wheel::Wheel;
use crate::install::{Installation, Interpreter, PackageId};
use crate::platform::{Arch, Libc, Platform, PlatformTag, Tags};
use crate::rules::{self, Detail};
use crate::system::database;
use crate::system::target::{Role, Target, TargetSpec};

impl<'a> Check<'a> {
    pub(super) fn new(
        label: &str,
        installation: Installation,
        settings: &'a Settings,
    ) -> Check<'a> {
        let general = rules::judge_files(&installation);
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
        check.general.extend(rules::judge_wheel(wheel, &check.installation, &platforms));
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
        check.hold_wheel_to_pythons(wheel);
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
            let found = rules::python::opened::check(&self.run(&target, &Interpreter::Described));
            self.general.extend(found.into_iter().map(|one| one.on_system(target.os().kind())));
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
            if let Some(arch) = self.arch_for_source(settings.targets.is_empty()) {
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
            return self.add_targets(
                tags.platforms.iter().flat_map(super::foreign::other_than_linux).collect(),
                None,
            );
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
                let found =
                    rules::judge(&self.run(&target, &Interpreter::Described), Detail::Alarms);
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
                if Arch::ALL.into_iter().find_map(on).and_then(|it| Some(it.linux()?.libc))
                    == Some(promised.libc)
                {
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
                let plain = |(target, _): &(Target, _)| match target.linux() {
                    Some(linux) => format!("linux_{}", linux.arch),
                    None => target.label.clone(),
                };
                Vec::from_iter(self.targets.first().map(plain))
            }
        }
    }

    /// Python source that opens libraries is checked even where there is no native file.
    pub(super) fn arch_for_source(&self, is_for_host: bool) -> Option<Arch> {
        let installation = &self.installation;
        let opens = (installation.judged.par_iter())
            .any(|&package| installation.package(package).code.may_open_libraries());
        let own = Arch::from_name(std::env::consts::ARCH).filter(|_| is_for_host);
        let is_environment = self.installation.kind == crate::install::Kind::Environment;
        opens.then(|| own.filter(|_| is_environment).unwrap_or(Arch::X86_64))
    }

    pub(super) fn add_targets(&mut self, targets: Vec<Target>, environment: Option<&Environment>) {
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
                    if linux.image.as_ref().is_some_and(|image| image.is_lambda) {
                        linux.last_directories = environment.lambda_directories();
                    }
                }
            }
            let has_interpreter =
                environment.is_some_and(|environment| environment.interpreter.is_some());
            // On another architecture nothing loads, whichever interpreter tries.
            let is_foreign = arch(&target) != self.built_for().0 && self.built_for().0.is_some();
            if has_interpreter
                && !is_foreign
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
pub(super) fn systems_of(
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
