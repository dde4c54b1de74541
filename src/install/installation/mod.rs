//! An input laid out as it will be installed, ready to be checked against any target.

mod build;
mod pythons;

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
pub use pythons::{Promise, Pythons};
use rustc_hash::FxHashMap;

use crate::binary::Exporters;
use crate::binary::elf::Elf;
use crate::input::{Entry, Tree, resolve};
use crate::install::{Metadata, ModuleName, NativeFile, Package};
use crate::platform::{Arch, Libc, OsKind, Requirement, normalize_name};
use crate::text::{self, is_dll_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Wheel,
    File,
    Environment,
}

/// One of an installation's packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PackageId(pub(super) usize);

impl PackageId {
    /// The wheel or file that is checked. The other packages beside it were given with `--with`.
    pub const INPUT: PackageId = PackageId(0);
}

/// A file of one of an installation's packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId {
    pub package: PackageId,
    pub file: usize,
}

/// The program that imports the extensions.
#[derive(Clone)]
pub enum Interpreter {
    /// Not at hand: the database stands in.
    Described,
    /// A real program at this path, started as the target would start it.
    Program(String),
    /// A real interpreter and its libpython that belong to another system than the target.
    Exports(Vec<Arc<Elf>>),
}

pub struct Installation {
    pub kind: Kind,
    pub tree: Arc<dyn Tree>,
    /// Paths below these come from `tree`; all others from the target.
    own_directories: Vec<String>,
    pub import_roots: Vec<String>,
    /// Searched on Windows before the system's directories.
    pub dll_directories: Vec<String>,
    packages: Vec<Package>,
    /// The packages whose files are checked; the others only supply libraries.
    pub judged: BTreeSet<PackageId>,
    /// As [`Environment::unseen`](super::environment::Environment::unseen).
    pub unseen: BTreeSet<String>,
    pub pythons: Pythons,
    index: Index,
}

#[derive(Default)]
struct Index {
    by_path: FxHashMap<String, FileId>,
    /// By file name and by soname.
    by_name: FxHashMap<String, Vec<FileId>>,
    /// For each package.
    exporters: Vec<Exporters>,
    /// By normalized name.
    packages: FxHashMap<String, Vec<PackageId>>,
    /// By the name that they require.
    dependents: FxHashMap<String, Vec<PackageId>>,
}

impl Index {
    fn new(packages: &[Package]) -> Index {
        let mut index = Index::default();
        for (package, Package { files, metadata, .. }) in packages.iter().enumerate() {
            index.exporters.push(Exporters::default());
            index
                .packages
                .entry(normalize_name(&metadata.name))
                .or_default()
                .push(PackageId(package));
            for name in &metadata.requires {
                index.dependents.entry(name.clone()).or_default().push(PackageId(package));
            }
            for (file, native) in files.iter().enumerate() {
                let id = FileId { package: PackageId(package), file };
                index.by_path.entry(native.path.clone()).or_insert(id);
                let name = text::file_name(&native.path);
                let soname = native.content.soname().filter(|&soname| soname != name);
                // Windows and macOS ignore case, so their files are asked for in lower case.
                let is_caseless = is_dll_name(name) || native.content.macho().is_some();
                let folded = is_caseless.then(|| name.to_ascii_lowercase());
                let folded = folded.as_deref().filter(|&folded| folded != name);
                for name in [name].into_iter().chain(soname).chain(folded) {
                    index.by_name.entry(name.to_owned()).or_default().push(id);
                }
            }
        }
        index
    }
}

impl Installation {
    pub fn package(&self, id: PackageId) -> &Package {
        &self.packages[id.0]
    }

    /// Has the libraries that these modules open looked for, as those of top-level modules are.
    pub(super) fn import_at(&mut self, id: PackageId, modules: Vec<String>) {
        self.packages[id.0].code = self.package(id).code.imported_at(modules);
    }

    pub fn packages(&self) -> impl Iterator<Item = (PackageId, &Package)> {
        self.packages.iter().enumerate().map(|(index, package)| (PackageId(index), package))
    }

    pub fn file(&self, id: FileId) -> &NativeFile {
        &self.package(id.package).files[id.file]
    }

    pub fn files_of(
        &self,
        package: PackageId,
    ) -> impl Iterator<Item = (FileId, &NativeFile)> + Clone {
        let files = self.package(package).files.iter().enumerate();
        files.map(move |(file, native)| (FileId { package, file }, native))
    }

    pub fn judged_files(&self) -> impl Iterator<Item = (FileId, &NativeFile)> {
        self.judged.iter().flat_map(|&package| self.files_of(package))
    }

    pub fn file_at(&self, path: &str) -> Option<FileId> {
        self.index.by_path.get(path).copied()
    }

    /// The files with this file name or soname.
    pub fn files_named(&self, name: &str) -> &[FileId] {
        self.index.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The files of a package that export a name.
    pub fn exporters(
        &self,
        package: PackageId,
        name: &[u8],
        hash: u32,
    ) -> impl Iterator<Item = FileId> {
        let files = &self.package(package).files;
        let symbols = files.iter().map(|file| file.content.symbols());
        let candidates = self.index.exporters[package.0].candidates(symbols, hash, None);
        let exports = move |&file: &usize| {
            let symbols = files[file].content.symbols();
            symbols.is_some_and(|symbols| symbols.definitions(name, hash).next().is_some())
        };
        candidates.filter(exports).map(move |file| FileId { package, file })
    }

    /// Whether a package counts on another being installed. All `--with` wheels are counted on.
    pub fn requires(&self, package: PackageId, other: PackageId) -> bool {
        let name = normalize_name(&self.package(other).metadata.name);
        self.kind != Kind::Environment || self.package(package).metadata.requires.contains(&name)
    }

    /// The packages that one [requires](Self::requires).
    pub fn requirements(&self, package: PackageId) -> Vec<PackageId> {
        if self.kind != Kind::Environment {
            return self.packages().map(|(id, _)| id).collect();
        }
        let names = self.package(package).metadata.requires.iter();
        names.filter_map(|name| self.index.packages.get(name)).flatten().copied().collect()
    }

    /// The packages that [require](Self::requires) one.
    pub fn dependents(&self, package: PackageId) -> Vec<PackageId> {
        if self.kind != Kind::Environment {
            return self.packages().map(|(id, _)| id).collect();
        }
        let name = normalize_name(&self.package(package).metadata.name);
        self.index.dependents.get(&name).cloned().unwrap_or_default()
    }

    /// Whether a package may be joined by one that it requires, and that is not at hand.
    pub fn awaits_requirement(&self, package: PackageId) -> bool {
        let metadata = &self.package(package).metadata;
        match self.kind {
            Kind::Wheel => metadata.requires.len() > metadata.extras.len(),
            Kind::File | Kind::Environment => {
                metadata.requires.iter().any(|name| self.unseen.contains(name))
            }
        }
    }

    /// The names of what a package requires and is not here, but for those that a marker excludes.
    pub fn absent_requirements<'m>(
        &self,
        package: &'m Metadata,
        applies: impl Fn(&Requirement) -> bool,
    ) -> Vec<&'m str> {
        let absent = package.requirements.iter().filter(|line| !self.has_package(&line.name));
        let applying = absent.filter(|line| line.requirement().is_none_or(&applies));
        applying.map(|line| line.name.as_str()).sorted().dedup().collect()
    }

    /// Whether a path is the installation's own, rather than the target's.
    pub fn holds(&self, path: &str) -> bool {
        self.own_directories.iter().any(|directory| text::is_within(path, directory))
    }

    pub fn has_package(&self, normalized_name: &str) -> bool {
        self.index.packages.contains_key(normalized_name)
    }

    pub fn package_named(&self, normalized_name: &str) -> Option<PackageId> {
        self.index.packages.get(normalized_name)?.first().copied()
    }

    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.tree.entry(path).ok().flatten()
    }

    /// The dotted name that users import to load a module.
    pub fn import_name(&self, module: &ModuleName<'_>) -> String {
        let roots = self.import_roots.iter().filter(|root| text::is_within(module.base, root));
        let Some(root) = roots.max_by_key(|root| root.len()) else {
            return module.stem.to_owned();
        };
        let path =
            if self.is_behind_package(module) { text::parent(module.base) } else { module.base };
        let mut parts: Vec<&str> = below(root, path).split('/').collect();
        // No import passes through `python-3.11`; something puts such a directory on `sys.path`.
        let directories = &parts[..parts.len() - 1];
        if let Some(last) = directories.iter().rposition(|part| part.contains(['-', '.', ' '])) {
            parts.drain(..=last);
        }
        parts.join(".")
    }

    /// The dotted name by which its package's Python source knows a module.
    pub fn name_in_source(&self, module: &ModuleName<'_>) -> String {
        let roots = self.import_roots.iter().filter(|root| text::is_within(module.base, root));
        // A directory of `PYTHONPATH` may hold the environment itself.
        let mut paths = roots.map(|root| below(root, module.base));
        paths.find(|path| !path.contains("-packages/")).unwrap_or(module.stem).replace('/', ".")
    }

    /// Whether it is named as its package is, whose `__init__.py` is a front for it: `cv2/cv2.so`.
    fn is_behind_package(&self, module: &ModuleName<'_>) -> bool {
        let directory = text::parent(module.base);
        if text::file_name(directory) != text::file_name(module.base)
            || self.import_roots.iter().any(|root| root == directory)
        {
            return false;
        }
        let Ok((init, _)) = resolve(&*self.tree, &format!("{directory}/__init__.py")) else {
            return false;
        };
        // A wheel's tree holds no text, and there the layout alone tells.
        let Ok(source) = self.tree.read(&init) else { return true };
        let source = text::of_file(&source);
        source.lines().any(|line| line.contains("import") && line.contains(module.stem))
    }

    /// The operating system that most of the judged files are for.
    pub fn commonest_system(&self) -> Option<&'static str> {
        commonest(self.judged_files().map(|(_, file)| (file.content.system(), weight(file))))
    }

    /// The architecture that most of the judged libraries for a system have code for.
    pub fn commonest_library_arch(&self, os: OsKind) -> Option<Arch> {
        let mut votes = Vec::new();
        for (_, file) in self.judged_files() {
            if file.content.os() == Some(os) && !file.content.is_program() {
                let architectures = file.content.architectures().into_iter();
                votes.extend(
                    architectures.map(|arch| (Some((os.arch_name(arch), arch)), weight(file))),
                );
            }
        }
        commonest(votes.into_iter()).map(|(_, arch)| arch)
    }

    /// The architecture and C library that most of the judged files were built for. Extensions
    /// outweigh other files, which may be strays.
    pub fn built_for(&self) -> (Option<Arch>, Option<Libc>) {
        let files: Vec<_> =
            self.judged_files().filter_map(|(_, file)| Some((file.elf()?, weight(file)))).collect();
        let arch = commonest(files.iter().map(|(elf, votes)| (elf.header.arch(), *votes)));
        let linked = commonest(files.iter().map(|(elf, votes)| (elf.libc(), *votes)));
        // An extension that calls nothing in the C library still names it in its suffix.
        let named = |(_, file): (FileId, &NativeFile)| Some(file.extension()?.suffix.linux()?.1);
        (
            arch,
            linked.or_else(|| self.judged_files().filter_map(named).find(|&it| it == Libc::Musl)),
        )
    }
}

fn weight(file: &NativeFile) -> u64 {
    if file.extension().is_some() { 1 << 20 } else { 1 }
}

fn commonest<T: Ord + Copy>(votes: impl Iterator<Item = (Option<T>, u64)>) -> Option<T> {
    let mut tally = std::collections::BTreeMap::new();
    for (choice, weight) in votes.filter_map(|(choice, weight)| Some((choice?, weight))) {
        *tally.entry(choice).or_insert(0) += weight;
    }
    tally.into_iter().rev().max_by_key(|&(_, votes)| votes).map(|(choice, _)| choice)
}

/// The path of a module or package from the directory that it is imported from.
fn below<'a>(root: &str, path: &'a str) -> &'a str {
    path[root.len()..].trim_start_matches('/').trim_end_matches("/__init__")
}
