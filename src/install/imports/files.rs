//! An installation as the import system sees it.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Program, module_of, resembles};
use crate::binary::Content;
use crate::input::{Entry, Tree, locked, resolve};
use crate::install::environment::is_editable_hook;
use crate::install::{Installation, Kind, Metadata, NativeFile, PackageId};
use crate::platform::{Requirement, RequiresDist, Selection, normalize_name};
use crate::python::resolve::{Files, Listed};
use crate::python::{Obstacle, Setups, SourceFile, Summary, is_standard, lineage, top_of};
use crate::text;

/// What stands before the paths of a program that lies outside the installation's tree.
pub const OUTSIDE: &str = "<outside>";

pub struct ModuleFiles<'a> {
    installation: &'a Installation,
    /// By path: the package, and the position among its source files.
    sources: FxHashMap<String, (PackageId, usize)>,
    /// The summaries of all other files.
    others: Mutex<FxHashMap<String, Arc<Summary>>>,
    /// The modules whose files are gone, and the packages above them.
    lost: FxHashMap<String, PackageId>,
    hooked: FxHashSet<String>,
    /// The names of the packages that an installer would add to a wheel, and that are not here.
    pub unseen: Vec<&'a str>,
    setups: Setups,
    program: Option<&'a Program>,
}

impl<'a> ModuleFiles<'a> {
    pub fn new(
        installation: &'a Installation,
        setups: Setups,
        program: Option<&'a Program>,
    ) -> ModuleFiles<'a> {
        let (mut sources, mut lost) = (FxHashMap::default(), FxHashMap::default());
        let mut hooked = FxHashSet::default();
        for (id, package) in installation.packages() {
            let files = package.code.files();
            for (position, file) in files.iter().enumerate() {
                sources.entry(source_path(installation, file)).or_insert((id, position));
            }
            for file in &package.lost {
                let Some(mut module) = module_of(file) else { continue };
                if file.contains("/__init__.") {
                    module += ".__init__";
                }
                lost.extend(lineage(&module).map(|name| (name.to_owned(), id)));
            }
            // Such a hook may take each module from another place.
            if files.iter().any(|file| is_editable_hook(&file.name)) {
                let tops = files.iter().filter_map(|file| file.name.split(['/', '.']).next());
                hooked.extend(
                    tops.chain([&*package.metadata.name.replace('-', "_")]).map(Into::into),
                );
            }
        }
        let (others, unseen) = Default::default();
        let mut files =
            ModuleFiles { installation, sources, others, lost, hooked, unseen, setups, program };
        files.unseen = match installation.kind {
            Kind::Wheel => files.unseen_requirements(),
            Kind::File | Kind::Environment => {
                installation.unseen.iter().map(String::as_str).collect()
            }
        };
        files
    }

    fn unseen_requirements(&self) -> Vec<&'a str> {
        let mut ahead = Vec::from_iter(self.installation.judged.iter().map(|&id| (id, false)));
        let (mut unseen, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some((id, with_extras)) = ahead.pop() {
            let lines = self.installation.package(id).metadata.requirements.iter();
            for line in lines.filter(|line| self.may_apply(line, with_extras)) {
                let asks_extras = line.requirement().is_some_and(|it| !it.extras.is_empty());
                match self.installation.package_named(&line.name) {
                    Some(other) if seen.insert((other, asks_extras)) => {
                        ahead.push((other, asks_extras))
                    }
                    Some(_) => {}
                    None => unseen.push(line.name.as_str()),
                }
            }
        }
        unseen
    }

    /// The requirements that were not seen, and that are named much as a module is.
    pub fn likely_suppliers(&self, module: &str) -> Vec<&'a str> {
        self.unseen.iter().copied().filter(|name| resembles(name, module)).collect()
    }

    /// What a package requires without any extra, and is not installed.
    pub fn absent_requirements(&self, package: &Metadata) -> Vec<String> {
        let absent = self.installation.absent_requirements(package, |it| self.holds(it));
        absent.into_iter().map(str::to_owned).collect()
    }

    fn may_apply(&self, line: &RequiresDist, with_extras: bool) -> bool {
        (line.names_an_extra() && with_extras) || line.requirement().is_none_or(|it| self.holds(it))
    }

    /// Whether its marker may hold without any extra.
    fn holds(&self, requirement: &Requirement) -> bool {
        let no_extras = Selection::Only(Vec::new());
        self.setups.iter().any(|setup| requirement.marker.may_hold(&setup, &no_extras))
    }

    pub fn owner(&self, path: &str) -> Option<PackageId> {
        let native = || self.installation.file_at(path).map(|id| id.package);
        self.sources.get(path).map(|&(package, _)| package).or_else(native)
    }

    /// The package that was installed with a module, or with one below it, whose file is gone.
    pub fn loser_of(&self, module: &str) -> Option<PackageId> {
        self.lost.get(module).copied()
    }

    /// As reports show it.
    pub fn name(&self, path: &str) -> String {
        if let Some(&(package, position)) = self.sources.get(path) {
            return self.installation.package(package).code.files()[position].name.clone();
        }
        let own = Vec::from_iter(self.program.map(|it| text::parent(&it.path).to_owned()));
        let below = below_root(&self.installation.import_roots, path).or(below_root(&own, path));
        below.unwrap_or(path.trim_start_matches(OUTSIDE)).to_owned()
    }

    fn tree_of<'p>(&self, path: &'p str) -> (&dyn Tree, &'p str) {
        match self.program.and_then(|it| it.outside.as_deref()).zip(path.strip_prefix(OUTSIDE)) {
            Some(outside) => outside,
            None => (&*self.installation.tree, path),
        }
    }

    fn summarise(&self, path: &str) -> Summary {
        let (tree, inside) = self.tree_of(path);
        let is_main = self.program.is_some_and(|program| program.path == path);
        if is_main || path.ends_with(".py") {
            return Summary::of_source(
                tree.read(inside).map_err(|_| Obstacle::Unreadable),
                is_main,
            );
        }
        let Some(id) = self.installation.file_at(path) else {
            let is_plain = text::file_name(path).split_once('.').is_some_and(|(_, it)| it == "so");
            let is_data = is_plain && matches!(tree.content(inside), Content::Other);
            return if is_data { Summary::no_extension() } else { Summary::opaque(&[], false) };
        };
        let file = self.installation.file(id);
        // A library for ctypes, under the name of the module that opens it.
        if let Some(base) = path.strip_suffix(".so")
            && file.content.symbols().is_some()
            && file.extension().is_none()
            && self.sources.contains_key(&format!("{base}.py"))
        {
            return Summary::no_extension();
        }
        let mut imports = Vec::new();
        if let Some(contents) = file.content.contents() {
            let metadata = &self.installation.package(id.package).metadata;
            if contents.numpy.is_some() && !may_defer_numpy(file, metadata) {
                imports.push("numpy");
            }
            imports.extend(contents.imports_cffi.then_some("_cffi_backend"));
        }
        // PyO3 and pybind11 often put all of a package's modules into one file.
        let files = self.installation.files_of(id.package);
        let mut others = files.filter(|(_, other)| other.extension().is_some());
        let stem = |file: &'a NativeFile| file.path.rsplit('/').next()?.split('.').next();
        let is_alone = others.all(|(_, other)| stem(other) == stem(file));
        Summary::opaque(&imports, is_alone && calls_import_system(file))
    }
}

/// A binary does not tell when it calls `import_array()`, and some wait until they meet an array.
/// Cython's always call it on import. They are known by the way they add frames to a traceback.
fn may_defer_numpy(file: &NativeFile, metadata: &Metadata) -> bool {
    metadata.offers_as_option("numpy")
        && !file.content.imports().any(|import| import.name == b"PyTraceBack_Here")
}

/// Where a source file lies in the installation's tree.
pub fn source_path(installation: &Installation, file: &SourceFile) -> String {
    match installation.import_roots.first() {
        Some(root) if installation.kind == Kind::Wheel => format!("{root}/{}", file.name),
        _ => file.key.clone(),
    }
}

/// A path from the nearest of the roots that it lies below.
pub fn below_root<'p>(roots: &[String], path: &'p str) -> Option<&'p str> {
    let below = roots.iter().filter_map(|root| path.strip_prefix(root)?.strip_prefix('/'));
    below.min_by_key(|rest| rest.len())
}

/// All that Cython, mypyc and Nuitka compile does so, as does whatever registers modules.
pub fn calls_import_system(file: &NativeFile) -> bool {
    file.content.imports().any(|import| import.name.starts_with(b"PyImport_"))
}

impl Files for ModuleFiles<'_> {
    fn list(&self, directory: &str) -> Option<Vec<Listed>> {
        let (tree, inside) = self.tree_of(directory);
        let mark = &directory[..directory.len() - inside.len()];
        let mut listed = Vec::new();
        for (name, entry) in tree.list(inside).ok()? {
            let path = format!("{inside}/{name}");
            let (path, entry) = match entry {
                Entry::Link(_) if let Ok(real) = resolve(tree, &path) => real,
                Entry::Link(_) => continue,
                entry => (path, entry),
            };
            let is_directory = entry == Entry::Directory;
            listed.push(Listed { name, path: format!("{mark}{path}"), is_directory });
        }
        Some(listed)
    }

    fn summary(&self, path: &str) -> Arc<Summary> {
        let is_main = self.program.is_some_and(|program| program.path == path);
        if !is_main && let Some(&(package, position)) = self.sources.get(path) {
            return self.installation.package(package).code.summary(position);
        }
        if let Some(known) = locked(&self.others).get(path) {
            return known.clone();
        }
        let summary = Arc::new(self.summarise(path));
        locked(&self.others).insert(path.to_owned(), summary.clone());
        summary
    }

    fn is_hooked(&self, module: &str) -> bool {
        self.hooked.contains(module)
    }

    fn is_lost(&self, module: &str) -> bool {
        self.lost.contains_key(module)
    }

    fn was_emptied(&self, path: &str) -> bool {
        let Some(&(package, position)) = self.sources.get(path) else { return false };
        self.installation.package(package).code.files()[position].recorded_size > 0
            && self.installation.tree.read(path).is_ok_and(|bytes| bytes.is_empty())
    }

    fn may_have_package(&self, name: &str, top: &str) -> bool {
        let name = normalize_name(name);
        // A requirement that was not seen may require any other, but hardly one of the module's name.
        let may_be_required = name != normalize_name(top) && !self.unseen.is_empty();
        self.installation.has_package(&name) || self.unseen.contains(&&*name) || may_be_required
    }

    fn may_be_elsewhere(&self, module: &str, is_shared: bool) -> bool {
        let top = normalize_name(top_of(module));
        match module {
            // Once removed from Python, it came from a hook of setuptools, which much requires.
            "distutils" => !self.unseen.is_empty() || self.installation.has_package("setuptools"),
            // A package of that name is installed, by some means that is not understood here.
            _ if self.installation.kind == Kind::Environment
                && !module.contains('.')
                && self.installation.has_package(&top) =>
            {
                true
            }
            _ if is_shared && !is_standard(module) => !self.unseen.is_empty(),
            // As `legacy-cgi` supplies `cgi`, and `PyQt6-sip` supplies `PyQt6.sip`.
            _ => self.unseen.iter().any(|name| name.contains(top.trim_matches('-'))),
        }
    }
}
