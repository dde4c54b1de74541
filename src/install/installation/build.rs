//! Installations from wheels, bare files and environments.

use std::sync::Arc;

use super::{Index, Installation, Kind, Pythons};
use crate::input::{MemoryTree, Tree};
use crate::install::environment::Environment;
use crate::install::wheel::{self, Wheel};
use crate::install::{Metadata, ModuleName, NativeFile, Package, PackageId, Place, Suffix};
use crate::platform::OsKind;
use crate::python::PythonCode;
use crate::text;

/// What was built on a Mac links what its owner installed there, by absolute paths.
const MACOS_LOCAL: [&str; 5] = ["/opt", "/usr/local", "/Library", "/Applications", "/Users"];

impl Installation {
    fn new(
        kind: Kind,
        tree: Arc<dyn Tree>,
        packages: Vec<Package>,
        pythons: Pythons,
    ) -> Installation {
        let index = Index::new(&packages);
        let (own_directories, import_roots, dll_directories) = Default::default();
        Installation {
            kind,
            tree,
            own_directories,
            import_roots,
            dll_directories,
            packages,
            judged: [PackageId::INPUT].into(),
            unseen: Default::default(),
            pythons,
            index,
        }
    }

    /// Lays a wheel and its companions over one site-packages.
    pub fn of_wheel(wheel: &Wheel, companions: &[Wheel]) -> Installation {
        let pythons = Pythons::promised(&wheel.tags, wheel.metadata.requires_python.as_deref());
        let site_packages = wheel::site_packages(pythons.admitted.first().copied());
        let mut tree = MemoryTree::default();
        // `check dist/* --with dist/core.whl` must not lay a wheel over itself.
        let others = companions.iter().filter(|other| other.metadata.name != wheel.metadata.name);
        let wheels = [wheel].into_iter().chain(others.clone());
        let on_path = Vec::from_iter(wheels.flat_map(|it| it.directories_on_path(&site_packages)));
        let mut packages: Vec<Package> =
            others.map(|other| other.install(&site_packages, &mut tree)).collect();
        packages.insert(0, wheel.install(&site_packages, &mut tree));
        Installation {
            own_directories: vec![wheel::PREFIX.to_owned()],
            import_roots: [site_packages].into_iter().chain(on_path).collect(),
            ..Installation::new(Kind::Wheel, Arc::new(tree), packages, pythons)
        }
    }

    /// A file where it lies, with whatever its `$ORIGIN` reaches.
    pub fn of_file(
        tree: Arc<dyn Tree>,
        path: &str,
        name: &str,
        companions: &[Wheel],
    ) -> Installation {
        let content = tree.content(path);
        let file = NativeFile {
            name: name.to_owned(),
            path: path.to_owned(),
            place: Place::Importable,
            content,
        };
        let suffix = ModuleName::of(&file).map(|module| module.suffix);
        let mut pythons = Pythons::of_build(suffix.and_then(|suffix| suffix.python()));
        pythons.may_be_debug =
            matches!(suffix, Some(Suffix::Cpython { flags, .. }) if flags.contains('d'));
        let package = Package {
            metadata: Metadata::default(),
            files: vec![file],
            code: PythonCode::none(),
            lost: Vec::new(),
        };
        let (site_packages, mut laid) =
            (wheel::site_packages(pythons.admitted.first().copied()), MemoryTree::default());
        let others = companions.iter().map(|other| other.install(&site_packages, &mut laid));
        let packages = [package].into_iter().chain(others).collect();
        let own_directories = vec![text::parent(path).to_owned()];
        Installation { own_directories, ..Installation::new(Kind::File, tree, packages, pythons) }
    }

    /// Takes the environment's packages.
    pub fn of_environment(environment: &mut Environment) -> Installation {
        let mut pythons = match &environment.implementation {
            Some(name) => Pythons::other(name),
            None => Pythons::of_build(environment.python),
        };
        // A debug build keeps its packages where the usual one does.
        pythons.may_be_debug = environment
            .interpreter
            .as_deref()
            .is_some_and(|path| ["d", "-dbg"].iter().any(|ending| path.ends_with(ending)));
        // Where nothing names the Python, it is one on which the installed wheels install.
        for tags in environment.packages.iter().filter_map(|installed| installed.tags.as_ref()) {
            let pairs = tags.python_tags();
            let admits = |python: &_| pairs.iter().any(|(_, tag)| tag.admits(*python));
            if pythons.admitted.iter().any(admits) {
                pythons.admitted.retain(admits);
            }
        }
        let packages: Vec<Package> =
            environment.packages.drain(..).map(|installed| installed.package).collect();
        let mut own_directories = environment.import_roots.clone();
        // An installation in /usr shares its prefix with the system's own libraries.
        if !["", "/", "/usr"].contains(&environment.prefix.as_str()) {
            own_directories.push(environment.prefix.clone());
        }
        own_directories.extend(environment.conda_base().map(str::to_owned));
        if environment.os == OsKind::Macos {
            own_directories.extend(MACOS_LOCAL.map(str::to_owned));
        }
        Installation {
            own_directories,
            import_roots: environment.import_roots.clone(),
            dll_directories: environment.dll_directories.clone(),
            judged: (0..packages.len()).map(PackageId).collect(),
            unseen: environment.unseen.clone(),
            ..Installation::new(Kind::Environment, environment.tree.clone(), packages, pythons)
        }
    }
}
