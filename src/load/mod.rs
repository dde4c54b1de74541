//! What importing an installation loads on a target: its roots, each with the process it gives.

mod exposure;
mod extensions;
mod filesystem;
mod host;
mod linux;
mod loaded_file;
mod macos;
mod roots;
mod traces;
mod windows;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub use exposure::{Exposure, Usable};
use globset::GlobSet;
pub use loaded_file::LoadedFile;
pub use roots::{LoadedRoot, Root, RootKind};
use rustc_hash::FxHashSet;

use self::extensions::Extensions;
use self::filesystem::Filesystem;
use self::host::TargetHost;
use self::traces::Traces;
use crate::binary::{Content, Import};
use crate::install::{Installation, Interpreter, Kind, NativeFile, PackageId};
use crate::loader::{self, Behavior, Object, Offer, Process};
use crate::python::Answer;
use crate::system::AnySystem;
use crate::system::target::Target;

/// How Python comes by native files on a system.
trait Importer {
    /// What every CPython has loaded before its first import, beyond what the model gives it.
    fn interpreter_libraries(&self) -> &'static [&'static str] {
        &[]
    }

    /// What the system offers under a name.
    fn system_libraries(&self, files: &Filesystem<'_>, name: &str) -> Vec<Offer>;

    /// Whether a package's file may be in the process already, when a library of its name is needed.
    /// `is_own` if the file that needs it is of the same package.
    fn may_be_loaded_earlier(&self, copy: &NativeFile, name: &str, is_own: bool) -> bool;

    /// Of several such files, the one with the least distance is likeliest to be meant.
    fn distance(&self, _process: &Process, _requester: usize, _copy: &NativeFile) -> u8 {
        0
    }

    /// How much depends on a file that was built for another system.
    fn exposure_of_other_build(&self, usable: &Usable, kind: Kind, file: &NativeFile) -> Exposure;

    /// Whether the loader goes on to load such a file.
    fn loads_other_build(&self, _content: &Content) -> bool {
        false
    }

    /// Whether Python code that opens this name means a library of this system.
    fn is_library_name(&self, name: &str) -> bool;

    /// What `ctypes.CDLL` is given, in the form that the model takes; `None` if it has none.
    fn as_opened(&self, name: &str) -> Option<String> {
        Some(name.to_owned())
    }

    /// The package's library that a bare name means, where Python code can have it searched for.
    fn own_library(&self, _host: &TargetHost<'_, '_>, _name: &str) -> Option<Arc<Object>> {
        None
    }

    /// Whether a library that Python code has opened serves those who need this name.
    fn serves_once_opened(&self, opened: &Object, name: &str) -> bool;

    /// As `ctypes.util.find_library`, which may search PATH or directories that Homebrew fills.
    fn find_library(&self, _host: &TargetHost<'_, '_>, _name: &str) -> Answer<String> {
        Answer::Unknown
    }

    /// The value of a variable that the target sets for its loader; `None` for any other.
    fn loader_variable(&self, _name: &str) -> Option<Answer<String>> {
        None
    }
}

fn importer(target: &Target) -> &dyn Importer {
    match &target.system {
        AnySystem::Linux(linux) => linux,
        AnySystem::Macos(macos) => macos,
        AnySystem::Windows(windows) => windows,
    }
}

/// One installation, loaded on one target.
pub struct Load<'a> {
    pub installation: &'a Installation,
    pub target: &'a Target,
    pub behavior: Behavior,
    pub python: &'a Interpreter,
    /// The process that imports.
    pub interpreter: LoadedRoot,
    pub roots: Vec<LoadedRoot>,
    pub traces: Traces,
    pub filesystem: Filesystem<'a>,
    /// The libraries that users provide themselves.
    pub exclude: &'a GlobSet,
    extensions: OnceLock<Extensions>,
}

impl<'a> Load<'a> {
    /// Loads every root of the judged packages, or only those named.
    pub fn new(
        installation: &'a Installation,
        target: &'a Target,
        python: &'a Interpreter,
        exclude: &'a GlobSet,
        only: Option<&BTreeSet<&str>>,
    ) -> Load<'a> {
        let filesystem = Filesystem::new(installation, target);
        let process = filesystem.model().start(filesystem.interpreter(python));
        let (traces, roots) = roots::load_all(&filesystem, &process, only);
        Load {
            installation,
            target,
            behavior: loader::of(target).behavior(),
            python,
            interpreter: LoadedRoot { root: Root::interpreter(), process },
            roots,
            traces,
            filesystem,
            exclude,
            extensions: OnceLock::new(),
        }
    }

    pub fn extensions(&self) -> &Extensions {
        self.extensions.get_or_init(|| Extensions::of(&self.roots, self.behavior))
    }

    /// The roots, and before them the interpreter if its files are at hand.
    pub fn processes(&self) -> impl Iterator<Item = &LoadedRoot> {
        let is_at_hand = |it: &&LoadedRoot| it.process.loaded[0].object.content().os().is_some();
        [&self.interpreter].into_iter().filter(is_at_hand).chain(&self.roots)
    }

    /// Each judged file that some root loads, once, with the most exposed kind of root that does.
    pub fn loaded_files(&self) -> Vec<LoadedFile<'_>> {
        let mut roots: Vec<&LoadedRoot> = self.roots.iter().collect();
        roots.sort_by_key(|loaded| loaded.root.kind);
        let (mut files, mut seen) = (Vec::new(), FxHashSet::default());
        for LoadedRoot { root, process } in roots {
            for position in process.root..process.loaded.len() {
                let file = LoadedFile { load: self, root, process, position };
                if seen.insert(file.object().id) && file.is_judged() {
                    files.extend(file.if_own());
                }
            }
        }
        files
    }

    /// The object at a position of a root's process, if a fault there is that root's to report.
    pub fn file_in<'s>(
        &'s self,
        loaded: &'s LoadedRoot,
        position: usize,
    ) -> Option<LoadedFile<'s>> {
        LoadedFile { load: self, root: &loaded.root, process: &loaded.process, position }.if_own()
    }

    /// Whether a file was built for the target.
    pub fn fits(&self, content: &Content) -> bool {
        loader::of(self.target).fits(content)
    }

    /// How much depends on a file that does not [fit](Self::fits).
    pub fn exposure_of_other_build(&self, usable: &Usable, file: &NativeFile) -> Exposure {
        importer(self.target).exposure_of_other_build(usable, self.installation.kind, file)
    }

    /// Whether Python code that opens this name means a library of the target's system.
    pub fn is_library_name(&self, name: &str) -> bool {
        importer(self.target).is_library_name(name)
    }

    /// Whether a reference binds to an object under the target's loader.
    pub fn binds(&self, import: &Import<'_>, object: &Object) -> bool {
        loader::of(self.target).binds(import, object)
    }

    /// The package that ships an object.
    pub fn package_of(&self, object: &Object) -> Option<PackageId> {
        object.content().symbols()?;
        self.installation.file_at(&object.path).map(|id| id.package)
    }

    /// As reports name it: by its place in a package, or else by its path.
    pub fn name(&self, object: &Object) -> String {
        self.name_of_path(&object.path)
    }

    pub fn name_of_path(&self, path: &str) -> String {
        if let Some(id) = self.installation.file_at(path) {
            return self.installation.file(id).name.clone();
        }
        let mut roots = self.installation.import_roots.iter();
        let below_root = roots.find_map(|root| path.strip_prefix(root)?.strip_prefix('/'));
        below_root.unwrap_or(path).to_owned()
    }

    /// `torch 2.7.1`
    pub fn label(&self, package: PackageId) -> String {
        self.installation.package(package).metadata.label()
    }

    /// A library with the package that ships it: `libc10.so of torch 2.7.1`.
    pub fn provider(&self, object: &Object) -> String {
        match self.package_of(object).map(|package| self.label(package)) {
            Some(package) if !package.is_empty() => format!("{} of {package}", self.name(object)),
            _ => object.path.clone(),
        }
    }
}
