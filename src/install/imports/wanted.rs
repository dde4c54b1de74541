//! Which imports a package answers for.

use std::collections::{BTreeMap, BTreeSet};

use super::files::{below_root, source_path};
use super::module_of;
use crate::install::{Installation, NativeFile, Package, PackageId, Place};
use crate::platform::normalize_name;
use crate::python::resolve::Start;
use crate::python::{lineage, top_of};

/// What is shipped under these names is for the project's own developers.
const NOT_FOR_USERS: [&str; 17] = [
    "benchmark",
    "benchmarks",
    "build",
    "conftest",
    "demo",
    "demos",
    "doc",
    "docs",
    "example",
    "examples",
    "noxfile",
    "samples",
    "setup",
    "templates",
    "test",
    "testing",
    "tests",
];

/// An import that is tried.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub start: Start,
    /// `None` for one that the user asked for.
    pub package: Option<PackageId>,
    pub reason: Reason,
}

impl Wanted {
    /// What a user would write after `import`.
    pub fn import(&self) -> Option<&str> {
        let Start::Module { module, name: None } = &self.start else { return None };
        Some(module)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// `--import`
    Asked,
    /// The top-level module that the package is named for, its only one, or one that it declares.
    Main,
    /// Another top-level module, which may serve an extra.
    Top,
    /// The script of this name imports it.
    Script(String),
    /// Any other public module. Its import alone need not work.
    Public,
}

/// Whether a module is none of the tests, docs and examples that a package may ship.
pub fn is_for_users(module: &str) -> bool {
    let is_test = |part: &str| part.starts_with("test_") || part.ends_with("_test");
    !module.split('.').any(|part| NOT_FOR_USERS.contains(&part) || is_test(part))
}

/// The imports of a package that must work, and with `all_public` its other public modules.
pub fn of_package(installation: &Installation, id: PackageId, all_public: bool) -> Vec<Wanted> {
    let package = installation.package(id);
    let project = normalize_name(&package.metadata.name).replace('-', "");
    let modules = modules(installation, package);
    let is_project = |name: &str| normalize_name(name).replace('-', "") == project;
    // The project `build` has no other module than the one of that name.
    let is_for_users = |name: &str| {
        let top = top_of(name);
        is_for_users(if is_project(top) { &name[top.len()..] } else { name })
    };
    let is_public = |name: &str| !name.starts_with('_') && !name.contains("._");
    let is_top = |name: &str, is_package: bool| {
        (is_package || !name.contains('.'))
            && lineage(name).all(|above| above == name || !modules.contains_key(above))
    };
    let is_named_so = |name: &str| name.split('.').any(is_project) || is_project(name);
    let tops = modules.iter().filter(|(name, is_package)| is_top(name, **is_package));
    let mut tops = Vec::from_iter(tops.map(|(name, _)| name.as_str()));
    tops.retain(|name| is_for_users(name));
    if tops.iter().any(|name| is_public(name)) {
        tops.retain(|name| is_public(name));
    }

    let mut reasons = BTreeMap::new();
    for &name in &tops {
        let reason = if tops.len() == 1 || is_named_so(name) { Reason::Main } else { Reason::Top };
        reasons.insert(name, reason);
    }
    // Beside the package proper, a directory without `__init__.py` holds data, and a checkout holds
    // the project's tools.
    if let Some(main) = tops.iter().find(|name| is_named_so(name)) {
        let is_checkout = is_in_checkout(installation, package);
        let is_data = |name: &str| name.contains('.') && top_of(name) != top_of(main);
        reasons.retain(|name, reason| *reason == Reason::Main || !(is_checkout || is_data(name)));
    }
    let declared = package.metadata.import_names.iter().filter(|name| !name.is_empty());
    reasons.extend(declared.map(|name| (name.as_str(), Reason::Main)));

    let wanted = |module: &str, name, reason| Wanted {
        start: Start::Module { module: module.to_owned(), name },
        package: Some(id),
        reason,
    };
    let mut all = Vec::from_iter(reasons.iter().map(|(name, it)| wanted(name, None, it.clone())));
    for script in &package.metadata.scripts {
        all.push(wanted(
            &script.module,
            script.callable.clone(),
            Reason::Script(script.name.clone()),
        ));
    }
    if all_public {
        // The package knows that those which it imports under a guard may fail.
        let guarded = package.code.mentioned_modules(true);
        let is_left_out = |name: &str| {
            // A directory without `__init__.py` within a package holds data or scripts.
            let mut above = lineage(name).skip_while(|above| !modules.contains_key(*above));
            above.any(|above| !modules.contains_key(above) || guarded.contains(above))
        };
        let known: BTreeSet<&str> = reasons.keys().map(|name| top_of(name)).collect();
        for name in modules.keys().filter(|name| is_public(name) && is_for_users(name)) {
            let is_in_known = known.is_empty() || known.contains(top_of(name));
            if is_in_known && !reasons.contains_key(name.as_str()) && !is_left_out(name) {
                all.push(wanted(name, None, Reason::Public));
            }
        }
    }
    all
}

/// Each module that the package has or had, and whether it is a package.
fn modules(installation: &Installation, package: &Package) -> BTreeMap<String, bool> {
    let is_extension = |it: &&NativeFile| it.place == Place::Importable && it.extension().is_some();
    let extensions = package.files.iter().filter(is_extension);
    let extensions = extensions.filter_map(|it| below_root(&installation.import_roots, &it.path));
    // A `.pth` file may put a directory within site-packages on the path.
    let sources = package.code.files().iter().map(|file| {
        let path = source_path(installation, file);
        let below = below_root(&installation.import_roots, &path);
        below.filter(|it| file.name.ends_with(it)).unwrap_or(&file.name).to_owned()
    });
    let mut modules = BTreeMap::new();
    for file in sources.chain(extensions.map(str::to_owned)).chain(package.lost.iter().cloned()) {
        if let Some(name) = module_of(&file) {
            *modules.entry(name).or_default() |= file.contains("/__init__.");
        }
    }
    modules
}

/// Whether it is an editable install that puts the top of its project on the path.
fn is_in_checkout(installation: &Installation, package: &Package) -> bool {
    let files = package.code.files().iter();
    let roots: BTreeSet<&str> = files.filter_map(|it| it.key.strip_suffix(&it.name)).collect();
    let holds = |root: &str, name: &str| installation.entry(&format!("{root}{name}")).is_some();
    roots.iter().any(|root| holds(root, "pyproject.toml") || holds(root, "setup.py"))
}
