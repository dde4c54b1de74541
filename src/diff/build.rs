//! What is kept of one wheel or binary, to compare it once its check is over.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::floor::Floor;
use crate::binary::Content;
use crate::check::{self, Check, Context, Overrides, linux, word};
use crate::diagnostic::{Diagnostic, Identity, Problem, Severity};
use crate::install::imports::module_of;
use crate::install::{Kind, Metadata, NativeFile, PackageId};
use crate::platform::{Arch, Cpython, Libc, OsKind, Requirement, Tags, normalize_name};
use crate::report::Finding;
use crate::report::overview::Outcome;
use crate::rules::common::release;
use crate::text::{self, Text, is_dll_name};

pub struct Build {
    pub(super) label: Text,
    /// A wheel's normalised name, or a bare binary's stem.
    pub(super) project: Text,
    /// `None` for a bare binary.
    pub(super) tags: Option<Tags>,
    pub(super) system: Option<(Arch, Libc)>,
    /// Those that its tags and `Requires-Python` admit.
    pub(super) pythons: Vec<Cpython>,
    pub(super) floor: Floor,
    /// The libraries that it needs and does not hold.
    pub(super) needed: BTreeSet<Text>,
    pub(super) libraries: Vec<Library>,
    /// The file of each extension module, by the name that is imported.
    pub(super) extensions: BTreeMap<String, String>,
    /// The file of each module in Python, by the same.
    pub(super) modules: BTreeMap<String, String>,
    /// Each known distribution's title, and whether it installs and loads there.
    pub(super) distributions: Vec<(&'static str, bool)>,
    diagnostics: Vec<Diagnostic>,
    overrides: Arc<Overrides>,
    platform_tags: Vec<String>,
    packages: BTreeMap<PackageId, Metadata>,
}

/// A shared library that is no extension module.
pub(super) struct Library {
    pub path: Text,
    /// Its soname or else its file name, without a repair tool's hash.
    pub name: Text,
    /// Other packages can link to it.
    pub is_public: bool,
    /// Nothing shows that it is meant for linking, rather than for ctypes and the like: its
    /// soname has no version, and no file of the wheel links to it.
    pub is_only_opened: bool,
    pub content: Content,
}

impl Library {
    /// `arch` picks the slice of a universal file.
    fn of(
        file: &NativeFile,
        kind: Kind,
        linked: &BTreeSet<String>,
        arch: Option<Arch>,
    ) -> Option<Library> {
        let content = match arch {
            Some(arch) => file.content.clone().for_arch(arch),
            None => file.content.clone(),
        };
        if content.symbols().is_none() || content.is_program() || file.extension().is_some() {
            return None;
        }
        let file_name = text::file_name(&file.path);
        let name = comparable(text::file_name(content.soname().unwrap_or(file_name)));
        let directory = text::file_name(text::parent(&file.name));
        // Repair tools mark the copies that they bundle by a hash, or by their directory.
        let has_hash = [file_name, &name].iter().any(|name| text::without_hash(name) != *name);
        let (is_bundled, is_unversioned) = match content.os()? {
            OsKind::Linux => (has_hash, name.ends_with(".so")),
            OsKind::Macos | OsKind::Windows => (
                has_hash || directory == ".dylibs" || directory.ends_with(".libs"),
                name.ends_with(".so") || name.matches('.').count() == 1,
            ),
        };
        // A plugin has neither a soname nor a name that `-l` finds.
        let is_linkable = kind == Kind::File
            || content.soname().is_some()
            || name.starts_with("lib")
            || name.ends_with(".dll");
        Some(Library {
            path: Text::new(&file.name),
            name: Text::new(text::without_hash(&name)),
            is_public: is_linkable && !is_bundled,
            is_only_opened: kind != Kind::File && is_unversioned && !linked.contains(&name),
            content,
        })
    }
}

/// A needed name as it stays from build to build. Windows ignores case, and a path that dyld
/// expands says only where the file lies.
pub(super) fn comparable(name: &str) -> String {
    match name.starts_with('@') {
        true => text::file_name(name).to_owned(),
        false if is_dll_name(name) => name.to_ascii_lowercase(),
        false => name.to_owned(),
    }
}

impl Build {
    /// `earlier` are the builds that it may be compared with.
    pub fn new(check: &Check<'_>, earlier: &[Build]) -> Build {
        let installation = &check.installation;
        let files = || installation.judged_files().map(|(_, file)| file);
        let is_held = |name: &str| {
            let copies = installation.files_named(text::file_name(name));
            copies.iter().any(|copy| installation.judged.contains(&copy.package))
        };
        let needed = files().flat_map(|file| file.content.needed());
        let linked: BTreeSet<String> = needed.map(|name| comparable(name)).collect();
        let slice = check.choice.targets.first().map(|(target, _)| target.os().arch());
        let needed = linked.iter().filter(|name| !is_held(name));
        let (overrides, context) = (&check.settings.overrides, check.context());
        let apply = |one: Diagnostic| {
            let package = context.package_name(&one);
            overrides.apply(one, package, &context.platforms)
        };
        let distributions = linux::on_distributions(check).into_iter().map(|one| {
            let has_cause = !one.alarms.is_empty();
            let mut counted = one.alarms.into_iter().filter_map(apply);
            let is_accepted = has_cause && !counted.any(|it| it.is_failure());
            (one.system.title(), one.outcome == Outcome::Loads || is_accepted)
        });
        let is_extension = |file: &&NativeFile| {
            installation.kind == Kind::Wheel
                && (file.content.symbols().is_none() || file.extension().is_some())
        };
        let extensions = files()
            .filter(is_extension)
            .filter_map(|file| Some((release::module_name(&file.name)?, file.name.clone())));
        let sources = installation.package(PackageId::INPUT).code.files().iter();
        let modules = sources.filter_map(|file| Some((module_of(&file.name)?, file.name.clone())));
        let (arch, libc) = (check.built_for.arch, check.built_for.libc);
        let diagnostics = check::diagnostics(check);
        let project = match (installation.kind, files().next()) {
            (Kind::File, Some(file)) => text::unversioned_stem(text::file_name(&file.path)),
            _ => normalize_name(&installation.package(PackageId::INPUT).metadata.name),
        };
        Build {
            label: Text::new(&check.label),
            project: Text::new(&project),
            tags: check.tags().cloned(),
            system: arch.map(|arch| (arch, libc.unwrap_or(Libc::Glibc))),
            pythons: installation.pythons.admitted.clone(),
            floor: Floor::of(check, &diagnostics, earlier.iter().map(|build| &build.floor)),
            needed: needed.map(|name| Text::new(text::without_hash(name))).collect(),
            libraries: files()
                .filter_map(|file| Library::of(file, installation.kind, &linked, slice))
                .collect(),
            distributions: distributions.collect(),
            extensions: extensions.collect(),
            modules: modules.collect(),
            diagnostics: diagnostics.into_iter().filter_map(apply).collect(),
            overrides: overrides.clone(),
            platform_tags: check.platforms(),
            packages: installation
                .packages()
                .map(|(id, package)| (id, package.metadata.clone()))
                .collect(),
        }
    }

    pub(super) fn version(&self) -> &str {
        &self.packages[&PackageId::INPUT].version
    }

    /// Those that no extra asks for, each with the name that it requires.
    pub(super) fn requirements(&self) -> BTreeMap<Text, &str> {
        let line = |requirement: &Requirement| match requirement.marker.to_string() {
            marker if marker.is_empty() => Text::new(requirement.to_string()),
            marker => Text::new(format!("{requirement}; {marker}")),
        };
        let all = self.packages[&PackageId::INPUT].main_requirements();
        all.map(|requirement| (line(requirement), requirement.name.as_str())).collect()
    }

    /// Whether it holds a module, or a namespace package of that name.
    pub(super) fn holds(&self, module: &str) -> bool {
        let (first, end) = (format!("{module}."), format!("{module}/"));
        [&self.modules, &self.extensions].into_iter().any(|held| {
            held.contains_key(module) || held.range(first.clone()..end.clone()).next().is_some()
        })
    }

    /// Whether a change to this build fails the run, once ignores and severities have had their say.
    pub(super) fn counts(&self, change: Diagnostic) -> bool {
        let change = self.overrides.apply(change, &self.project, &self.platform_tags);
        change.is_some_and(|change| change.is_failure())
    }

    /// The instructions that it newly takes for granted. A need that has spread from a plugin to
    /// an import is new too.
    pub(super) fn instructions_beyond(&self, old: &Build) -> BTreeSet<&'static str> {
        let need = |one: &Diagnostic| match one.problem {
            Problem::Instructions { set, .. } if one.is_alarm() => Some((set, one.exposure)),
            _ => None,
        };
        let known: BTreeSet<_> = old.diagnostics.iter().filter_map(need).collect();
        let mut new: BTreeSet<_> = self.diagnostics.iter().filter_map(need).collect();
        new.retain(|&(set, now)| !known.iter().any(|&(same, before)| same == set && before <= now));
        new.iter().map(|(set, _)| set.into()).collect()
    }

    pub fn is_wheel(&self) -> bool {
        self.tags.is_some()
    }

    /// Its findings, less the faults that the others have too, at least as gravely.
    pub(super) fn findings_beyond<'a>(
        &self,
        others: impl Iterator<Item = &'a Build>,
    ) -> Vec<Finding> {
        let mut known = BTreeMap::new();
        for other in others {
            for diagnostic in &other.diagnostics {
                let gravest = known.entry(other.identity(diagnostic)).or_insert(Severity::Note);
                *gravest = diagnostic.severity().max(*gravest);
            }
        }
        let mut new = self.diagnostics.clone();
        new.retain(|one| {
            known.get(&self.identity(one)).is_none_or(|&gravest| gravest < one.severity())
        });
        let packages = self.packages.iter().map(|(&id, metadata)| (id, metadata)).collect();
        let best_tag = self.floor.best_tag();
        let context = Context { packages, best_tag: best_tag.as_deref(), ..Context::default() };
        word::findings_of_release(&new, &context)
    }

    /// Builds are paired beforehand, so the project's name does not count.
    fn identity(&self, diagnostic: &Diagnostic) -> Identity {
        let identity = Identity::of(diagnostic, "");
        if self.is_wheel() { identity.in_any_build() } else { identity.in_any_file() }
    }
}
