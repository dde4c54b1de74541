//! What is kept of one wheel or ELF file, to compare it once its audit is gone.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::floor::Floor;
use crate::binary::elf::Elf;
use crate::check::Check;
use crate::diagnostic::{Diagnostic, Severity};
use crate::install::{Kind, Metadata, NativeFile};
use crate::platform::{Arch, Cpython, Libc, Tags, normalize_name};
use crate::report::overview::Outcome;
use crate::report::{
    Context, Finding, {self},
};
use crate::text::{
    printable, {self},
};

pub struct Build {
    pub(super) label: String,
    /// A wheel's normalised name, or an ELF file's stem.
    pub(super) project: String,
    /// `None` for an ELF file.
    pub(super) tags: Option<Tags>,
    pub(super) system: Option<(Arch, Libc)>,
    /// Those that its tags and `Requires-Python` admit.
    pub(super) pythons: Vec<Cpython>,
    pub(super) floor: Floor,
    /// The libraries that it needs and does not hold.
    pub(super) needed: BTreeSet<String>,
    pub(super) libraries: Vec<Library>,
    /// Each known distribution's title, and whether it installs and loads there.
    pub(super) distributions: Vec<(&'static str, bool)>,
    diagnostics: Vec<Diagnostic>,
    packages: Vec<Metadata>,
}

/// A shared library that is no extension module.
pub(super) struct Library {
    pub path: String,
    /// Its soname or else its file name, without a repair tool's hash.
    pub name: String,
    /// Other packages can link to it.
    pub is_public: bool,
    /// Nothing shows that it is meant for linking, rather than for ctypes and the like: its
    /// soname has no version, and no file of the wheel links to it.
    pub is_only_opened: bool,
    pub elf: Arc<Elf>,
}

impl Library {
    fn of(file: &NativeFile, kind: Kind, linked: &BTreeSet<&str>) -> Option<Library> {
        let elf = file.elf().filter(|elf| !elf.is_executable() && file.extension().is_none())?;
        let (file_name, soname) = (text::file_name(&file.path), elf.dynamic.soname.as_deref());
        let name = soname.unwrap_or(file_name);
        let is_hashed = [file_name, name].iter().any(|name| text::without_hash(name) != *name);
        // A plugin has neither a soname nor a name that `-l` finds.
        let is_linkable = kind == Kind::File || soname.is_some() || name.starts_with("lib");
        Some(Library {
            path: printable(&file.name).into_owned(),
            name: printable(&text::without_hash(name)).into_owned(),
            is_public: is_linkable && !is_hashed,
            is_only_opened: kind != Kind::File && name.ends_with(".so") && !linked.contains(name),
            elf: elf.clone(),
        })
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
        let needed = files().filter_map(NativeFile::elf).flat_map(|elf| &elf.dynamic.needed);
        let linked: BTreeSet<&str> = needed.map(String::as_str).collect();
        let needed = linked.iter().filter(|name| !is_held(name));
        let distributions =
            check.on_distributions().into_iter().filter_map(|(target, outcome, _)| {
                Some((target.described_system()?.title(), outcome == Outcome::Loads))
            });
        let (arch, libc) = check.built_for();
        let diagnostics = check.diagnostics().into_vec();
        let project = match files().next().filter(|_| installation.kind == Kind::File) {
            Some(file) => text::unversioned_stem(text::file_name(&file.path)),
            None => normalize_name(&installation.packages[0].metadata.name),
        };
        Build {
            label: printable(&check.label).into_owned(),
            project: printable(&project).into_owned(),
            tags: check.tags.clone(),
            system: arch.map(|arch| (arch, libc.unwrap_or(Libc::Glibc))),
            pythons: installation.pythons.admitted.clone(),
            floor: Floor::of(check, &diagnostics, earlier.iter().map(|build| &build.floor)),
            needed: needed.map(|name| printable(&text::without_hash(name)).into_owned()).collect(),
            libraries: files()
                .filter_map(|file| Library::of(file, installation.kind, &linked))
                .collect(),
            distributions: distributions.collect(),
            diagnostics,
            packages: installation
                .packages
                .iter()
                .map(|package| package.metadata.clone())
                .collect(),
        }
    }

    pub(super) fn version(&self) -> &str {
        &self.packages[0].version
    }

    pub fn is_wheel(&self) -> bool {
        self.tags.is_some()
    }

    /// Its findings, less the faults that the others have too, at least as gravely.
    pub(super) fn findings_beyond<'a>(
        &self,
        others: impl Iterator<Item = &'a Build>,
    ) -> Vec<Finding> {
        let mut known = BTreeSet::new();
        for other in others {
            known.extend(other.diagnostics.iter().map(|one| (other.fault(one), one.severity)));
        }
        let is_new = |one: &&Diagnostic| {
            let fault = self.fault(one);
            let mut as_grave =
                known.range((fault.clone(), one.severity)..=(fault, Severity::Error));
            as_grave.next().is_none()
        };
        let new: Vec<Diagnostic> = self.diagnostics.iter().filter(is_new).cloned().collect();
        let (packages, best_tag) = (self.packages.iter().collect(), self.floor.best_tag());
        report::findings(&new, &Context { packages, installed: false, best_tag })
    }

    /// What makes a fault the same in two releases: no hash, version or suffix of a file counts.
    fn fault(&self, diagnostic: &Diagnostic) -> [String; 3] {
        let path = diagnostic.file.as_deref().filter(|_| self.is_wheel()).unwrap_or_default();
        let installed = path.split_once(".data/").map_or(path, |(_, below)| below);
        let file = format!(
            "{}/{}",
            text::parent(installed),
            text::unversioned_stem(text::file_name(installed))
        );
        let subject = diagnostic.subject.as_ref().map_or("", |subject| subject.name());
        [diagnostic.problem.code().name().to_owned(), file, text::without_hash(subject)]
    }
}
