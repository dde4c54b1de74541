//! An installed Python environment as packages of native files. Its interpreter is never run.

mod assemble;
mod bytecode;
mod conda;
mod discover;
mod editable;
mod files;
mod lambda;
mod layout;
mod listed;
mod records;
mod sources;
#[cfg(test)]
mod tests;
mod walk;
mod wheels;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub(super) use editable::path_line;
pub(super) use files::is_named_like_library;
pub use files::{is_editable_hook, keep};
pub use lambda::holds_installed as is_zipped_environment;
use layout::Layout;

use super::Package;
use super::wheel::Wheel;
use crate::error::{Cause, invalid};
use crate::input::{Archive, Disk, Entry, Tree, Unresolved, Zipped, directory_at, resolve};
use crate::install::PackageId;
use crate::platform::{Cpython, OsKind, Tags};
use crate::text;

pub struct Environment {
    pub tree: Arc<dyn Tree>,
    /// A real path in the tree, like all paths here.
    pub prefix: String,
    /// In the order of `sys.path`.
    pub import_roots: Vec<String>,
    /// Those of them that `PYTHONPATH` adds.
    pub python_path: Vec<String>,
    pub python: Option<Cpython>,
    /// Such as `pypy`; `None` for CPython.
    pub implementation: Option<String>,
    /// Only on Linux, where its own file takes part in every load.
    pub interpreter: Option<String>,
    /// A venv runs through its own `bin/python` alone; other prefixes may be served from elsewhere.
    pub is_venv: bool,
    /// Nothing in its layout names a Python, so `python` is only what its packages were built for.
    pub is_for_any_python: bool,
    /// The system that it was installed for.
    pub os: OsKind,
    /// Where every import on Windows looks for DLLs, before the system's directories.
    pub dll_directories: Vec<String>,
    /// Sorted by name. Where a file is only a link to a store outside the environment, its path
    /// is the link's, since the loader takes `$ORIGIN` from there.
    pub packages: Vec<Installed>,
    pub troubles: Vec<Trouble>,
    /// Those of its packages that are not installed yet, and so may be refused.
    pub wheels: Vec<Arc<Wheel>>,
    /// The normalised names of packages that will be installed too, but are not at hand.
    pub unseen: BTreeSet<String>,
    layout: Layout,
}

/// How an environment is read.
#[derive(Default)]
pub struct ReadOptions {
    /// Of a Lambda layer with packages for several Pythons, those for this one are read.
    pub python: Option<Cpython>,
    /// Whether each file is held to its hash in `RECORD`.
    pub verify: bool,
    /// The entries of `PYTHONPATH`, as paths in the tree.
    pub python_path: Vec<String>,
    /// What holds the user's site-packages, unless those are turned off.
    pub user_base: Option<String>,
}

/// What an environment lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Disk,
    /// An image or a sysroot, out of which no link leads.
    Image,
    Zip,
    /// The wheels that an installer would take.
    Wheels,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    /// Made by venv, virtualenv or uv.
    Venv,
    Conda,
    /// A plain Python installation, such as `/usr/local`.
    Prefix,
    /// Made by `pip install --target`, as Lambda's functions and layers are.
    #[default]
    TargetDirectory,
}

pub struct Installed {
    pub package: Package,
    /// From `WHEEL`.
    pub tags: Option<Tags>,
}

/// Something amiss that does not stop the rest from being read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// As shown: from site-packages, or else from the prefix.
    pub path: String,
    pub package: Option<PackageId>,
    pub kind: TroubleKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TroubleKind {
    /// With the cause, such as `it is a link to /usr/bin/python3.9, which does not exist`.
    MissingInterpreter(String),
    /// With the cause. It is there, but is no binary, as a script that starts Python is not.
    UnknownInterpreter(String),
    BrokenLink(Unresolved),
    /// The place that a `.pth` file, an egg link or an import hook names.
    SourceGone(String),
    /// Two packages list the file. `are_equal` if all the modules that they share have one hash.
    Shared {
        owners: [String; 2],
        are_equal: bool,
    },
    /// It is gone, or does not have its recorded hash.
    Changed,
    Unreadable(String),
    DamagedRecord(String),
    /// A file that is recorded as installed, and named like a library, is gone.
    MissingFile,
    /// The site-packages of another Python than this one, which the environment runs.
    LeftBehind(Cpython),
    /// It holds all the packages of a zip, and Lambda does not import from it.
    TooDeep,
}

impl Trouble {
    fn new(path: impl Into<String>, kind: TroubleKind) -> Trouble {
        Trouble { path: path.into(), package: None, kind }
    }
}

impl TroubleKind {
    fn unreadable(cause: impl ToString) -> TroubleKind {
        TroubleKind::Unreadable(cause.to_string())
    }
}

impl Environment {
    /// A site-packages or `--target` directory counts; wheels, packed or not, do not.
    pub fn recognise(tree: &dyn Tree, path: &str) -> bool {
        directory_at(tree, path)
            .is_some_and(|directory| discover::kind_of(tree, &directory).is_some())
    }

    pub fn is_at(path: &Path) -> bool {
        Disk::holding(path).is_ok_and(|(disk, path)| Environment::recognise(&disk, &path))
    }

    /// Also takes an environment's site-packages, or its `bin/python` with that link not followed.
    pub fn read_for(
        tree: Arc<dyn Tree>,
        path: &str,
        options: &ReadOptions,
    ) -> Result<Environment, Cause> {
        let mut layout = match Layout::read(&*tree, path) {
            Ok(layout) => layout,
            Err(cause) => Layout::of_layer(&*tree, path, options.python)
                .filter(|layout| layout.holds_packages(&*tree))
                .ok_or(cause)?,
        };
        layout.add_search_path(&*tree, options);
        Ok(assemble::environment(tree, layout, options.verify))
    }

    /// A Lambda function or layer, where Lambda would unpack it. Its `.dist-info` may be stripped.
    pub fn of_zip(archive: Archive, options: &ReadOptions) -> Result<Environment, Cause> {
        let is_code = |name: &str| name.ends_with(".py") || files::is_named_like_library(name);
        if !archive.members.iter().any(|member| is_code(&member.name)) {
            return Err(invalid!("it is a zip without Python code, so no function or layer"));
        }
        let is_layer = lambda::is_layer(&archive);
        let directory = if is_layer { lambda::LAYER } else { lambda::FUNCTION };
        let holder = lambda::directory_of_everything(&archive);
        let tree = Arc::new(Zipped::new(archive, directory)?);
        let layer =
            if is_layer { Layout::of_layer(&*tree, directory, options.python) } else { None };
        let mut layout = layer.unwrap_or_else(|| Layout::of_directory(directory));
        if let Some(holder) = holder
            && !layout.holds_packages(&*tree)
        {
            // The packages are judged all the same, as they will be once they are moved.
            layout.sites = vec![format!("{directory}/{holder}")];
            layout.troubles.push(Trouble::new(holder, TroubleKind::TooDeep));
        }
        Ok(assemble::environment(tree, layout, options.verify))
    }

    /// The directories of it that Lambda has on `LD_LIBRARY_PATH`, after the system's own.
    pub fn lambda_directories(&self) -> Vec<String> {
        let function = self.import_roots.iter().filter(|root| **root == self.prefix);
        function.cloned().chain([format!("{}/lib", self.prefix)]).collect()
    }

    /// The Python of the image that it lies in. Of several, the one that it was built for.
    pub fn python_of_image(&self) -> Option<Cpython> {
        discover::python_in(&*self.tree, self.python)
    }

    /// The environments inside an image or a sysroot, likeliest first.
    pub fn find_in(tree: &dyn Tree) -> Vec<String> {
        discover::find_in(tree)
    }
}

/// A file's bytes, through any links; `Ok(None)` if it is absent.
fn read_file(tree: &dyn Tree, path: &str) -> Result<Option<Vec<u8>>, Cause> {
    match resolve(tree, path) {
        Ok((real, Entry::File)) => Ok(Some(tree.read(&real)?)),
        Ok(_) => Err(invalid!("it is a directory")),
        Err(Unresolved::Absent) => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}

/// The text of a file that may well be absent; empty then.
fn optional_text(tree: &dyn Tree, path: &str) -> String {
    let bytes = read_file(tree, path).ok().flatten().unwrap_or_default();
    text::of_file(&bytes)
}
