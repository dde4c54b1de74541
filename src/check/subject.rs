//! One input, read and paired with the systems that it is checked against.

use std::path::Path;
use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::open::{Opened, on_disk};
use super::{Settings, interpreter, reach, variables};
use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Diagnostics, PackagingProblem, Severity, Unverified};
use crate::input::Tree;
use crate::install::environment::Environment;
use crate::install::wheel::Wheel;
use crate::install::{Installation, Interpreter, Kind};
use crate::platform::{Arch, Libc, Platform, PlatformTag, Tags, normalize_name};
use crate::report::{
    InputKind, Report, {self},
};
use crate::rules::{
    Run, {self},
};
use crate::system::database;
use crate::system::target::{Role, Target, TargetSpec};
use crate::text;

pub struct Check<'a> {
    pub label: String,
    pub settings: &'a Settings,
    pub installation: Installation,
    /// A wheel's own tags.
    pub tags: Option<Tags>,
    /// Each with the interpreter that imports there.
    pub targets: Vec<(Target, Interpreter)>,
    /// What is wrong on any system.
    pub general: Vec<Diagnostic>,
}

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
        let own: Vec<TargetSpec> =
            wheel.tags.platforms.iter().cloned().map(TargetSpec::Tag).collect();
        let is_own = settings.targets.is_empty();
        let specs = if is_own { &own } else { &settings.targets };
        let mut platforms: Vec<PlatformTag> = Vec::new();
        let (arch, libc) = check.built_for();
        for spec in specs {
            if let TargetSpec::Tag(tag) = spec {
                platforms.push(tag.clone());
            }
            // Without native code for Linux there is no architecture, and nothing to load.
            let Some(arch) = arch else { continue };
            match spec.targets(arch, libc) {
                Ok(targets) => check.add_targets(targets, None),
                // The wheel's own impossible tag is a finding; the files are still checked.
                Err(_) if is_own => check.add_targets(stand_in(arch, libc), None),
                Err(error) => return Err(error.to_string()),
            }
        }
        // A Linux `--target` says nothing about a wheel for another system.
        if arch.is_none() && !is_own {
            platforms = wheel.tags.platforms.clone();
        }
        check.general.extend(rules::packaging::check_wheel(wheel, &check.installation, &platforms));
        for (target, _) in
            check.targets.iter().filter(|(target, _)| target.role >= Role::Distribution)
        {
            if !reach::installs_on(&wheel.tags, target) {
                let note =
                    Diagnostic::new(Severity::Note, PackagingProblem::NotInstallable).of_package(0);
                check.general.push(note.on(target));
            }
        }
        Ok(Some(check))
    }

    pub(super) fn of_file(label: &str, path: &Path, settings: &'a Settings) -> Opened<'a> {
        let (tree, inside) = on_disk(path)?;
        match tree.content(&inside) {
            Content::Elf(elf) if elf.header.arch().is_some() => {}
            Content::Elf(elf) => return Err(format!("it is for a {}, which no wheel tag covers", elf.header.arch_name())),
            Content::Damaged(cause) | Content::OverLimit(cause) | Content::Unreadable(cause) => return Err(cause),
            _ => return Err("it is an object file, a core dump, device code or debug information, which no loader takes".into()),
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
        let mut environment = Environment::read(tree, path).map_err(|error| error.to_string())?;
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
    fn aim_at_machines(&mut self, environment: Option<&Environment>) -> Result<(), String> {
        let (built_for, libc) = self.built_for();
        let program = environment.and_then(|environment| {
            environment.tree.content(environment.interpreter.as_ref()?).elf().cloned()
        });
        let program_arch = program.as_ref().and_then(|program| program.header.arch());
        let Some(arch) = built_for.or(program_arch) else { return Ok(()) };
        for spec in &self.settings.targets {
            let targets = spec.targets(arch, libc).map_err(|error| error.to_string())?;
            if targets.is_empty() {
                return Err(
                    "only a Linux system can be the target of an ELF file or an environment".into(),
                );
            }
            self.add_targets(targets, environment);
        }
        if self.settings.targets.is_empty() {
            // Here, the interpreter decides what can be imported.
            let (arch, libc) =
                (program_arch.unwrap_or(arch), program.and_then(|program| program.libc()).or(libc));
            let host = TargetSpec::host().targets(arch, libc).unwrap_or_default();
            if host
                .iter()
                .any(|host| host.arch == arch && libc.is_none_or(|libc| libc == host.libc))
            {
                self.add_targets(host, environment);
            } else if let Some(newest) = database::newest(arch, libc.unwrap_or(Libc::Glibc)) {
                let newest = Target::described(newest, Role::Distribution);
                self.general
                    .push(Diagnostic::new(Severity::Warning, Unverified::ForeignHost).on(&newest));
                self.add_targets(vec![newest], environment);
            }
        }
        Ok(())
    }

    fn add_targets(&mut self, targets: Vec<Target>, environment: Option<&Environment>) {
        for mut target in targets {
            if self
                .targets
                .iter()
                .any(|(known, _)| (&known.label, known.arch) == (&target.label, target.arch))
            {
                continue;
            }
            target.set(&self.settings.variables);
            let remarks = target.runtime().into_iter().flat_map(|runtime| runtime.notes.clone());
            self.general.extend(remarks.map(|remark| {
                Diagnostic::new(Severity::Note, Unverified::Machine(remark)).on(&target)
            }));
            let interpreter = environment.map_or(Interpreter::Described, |environment| {
                interpreter::on(environment, &target)
            });
            let is_unchecked = environment
                .is_some_and(|environment| environment.interpreter.is_some())
                && !matches!(interpreter, Interpreter::Program(_));
            if is_unchecked && target.role != Role::Newest {
                self.general.push(
                    Diagnostic::new(Severity::Note, Unverified::InterpreterElsewhere).on(&target),
                );
            }
            self.targets.push((target, interpreter));
        }
        // The oldest system first: its wording of a fault is the one that is kept.
        self.targets.sort_by_key(|(target, _)| (target.role == Role::Newest, target.release));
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

    pub fn run<'r>(&'r self, target: &'r Target, interpreter: &'r Interpreter) -> Run<'r> {
        Run::new(&self.installation, target, interpreter, &self.settings.exclude, None)
    }

    /// Everything found, on all targets.
    pub fn diagnostics(&self) -> Diagnostics {
        let check = |(target, interpreter): &(Target, Interpreter)| {
            // A tag's newest end has no notes that its oldest lacks.
            let least =
                if target.role == Role::Newest { Severity::Warning } else { Severity::Note };
            let found = self.run(target, interpreter).diagnostics(least);
            (variables::changes(self, target, interpreter, &found), found)
        };
        let mut all = Diagnostics::default();
        all.extend(self.general.iter().cloned());
        for (changes, found) in self.targets.par_iter().map(check).collect::<Vec<_>>() {
            all.extend(changes.into_iter().chain(found.into_vec()));
        }
        all
    }

    pub fn report(&self) -> Report {
        let (diagnostics, best_policy) =
            rayon::join(|| self.diagnostics(), || reach::best_policy(self));
        let (mut diagnostics, best_tag) =
            (diagnostics.into_vec(), best_policy.map(|policy| policy.label));
        reach::name_failing_distributions(self, &mut diagnostics);
        let kind = match self.installation.kind {
            Kind::Wheel => InputKind::Wheel,
            Kind::File => InputKind::File,
            Kind::Environment => InputKind::Environment,
        };
        let context = self.context(best_tag.as_deref());
        let report = self.settings.overrides.report(&self.label, kind, diagnostics, &context);
        let named = self.targets.iter().filter(|(target, _)| target.role != Role::Newest);
        Report {
            targets: named.map(|(target, _)| text::printable(&target.label).into_owned()).collect(),
            packages: self.installation.judged.len(),
            native_files: self
                .installation
                .judged_files()
                .filter(|(_, file)| !matches!(file.content, Content::LinkText(_)))
                .count(),
            best_tag,
            ..report
        }
    }

    pub fn context<'c>(&'c self, best_tag: Option<&'c str>) -> report::Context<'c> {
        let packages = self.installation.packages.iter().map(|package| &package.metadata).collect();
        report::Context {
            packages,
            installed: self.installation.kind == Kind::Environment,
            best_tag,
        }
    }
}

/// The oldest policy of an architecture, for a tag that claims an older one.
fn stand_in(arch: Arch, libc: Option<Libc>) -> Vec<Target> {
    let oldest = database::policies(arch, libc.unwrap_or(Libc::Glibc)).first().copied();
    let spec =
        oldest.map(|policy| TargetSpec::Policy(policy.libc(), policy.release().without_patch()));
    spec.and_then(|spec| spec.targets(arch, libc).ok()).unwrap_or_default()
}

fn chosen_packages(installation: &Installation, wanted: &[String]) -> Result<Vec<usize>, String> {
    let names: Vec<String> = installation
        .packages
        .iter()
        .map(|package| normalize_name(&package.metadata.name))
        .collect();
    let wanted: Vec<String> = wanted.iter().map(|name| normalize_name(name)).collect();
    if let Some(absent) = wanted.iter().find(|name| !names.contains(name)) {
        let closest = text::closest(absent, names.iter().map(String::as_str));
        let hint = closest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        return Err(format!("it has no package named `{absent}`{hint}"));
    }
    Ok((0..names.len()).filter(|&package| wanted.contains(&names[package])).collect())
}
