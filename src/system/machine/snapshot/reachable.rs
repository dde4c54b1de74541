//! Finds every path that a machine's loaders could reach.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::binary::Content;
use crate::input::{Entry, Node, Tree, locked, resolve};
use crate::platform::{Arch, Libc};
use crate::system::linux;
use crate::system::machine::built_in::BuiltIn;
use crate::system::machine::runtime::OS_RELEASE;
use crate::system::machine::{Machine, Runtime, elf_at, ldconfig, names_in, read_config};
use crate::text;

/// The nodes, each after its directory. The loader's settings are found by reading them through a
/// tree that takes notes, so a snapshot cannot lack what that reading needs.
pub(super) fn reachable(machine: &Machine) -> BTreeMap<String, Node> {
    let recorder = Arc::new(Recorder { tree: machine.tree.clone(), nodes: Mutex::default() });
    let machine = Machine { tree: recorder.clone(), ..machine.clone() };
    // These are read only so that the recorder notes them.
    machine.main_programs().for_each(drop);
    for path in OS_RELEASE {
        read_config(&*recorder, path, &mut Vec::new());
    }
    for arch in Arch::ALL {
        for libc in Libc::ALL {
            if let Some(runtime) = Runtime::read(&machine, arch, libc) {
                visit_libraries(&machine, &runtime);
            }
        }
    }
    let mut nodes = std::mem::take(&mut *locked(&recorder.nodes));
    nodes.par_iter_mut().for_each(|(path, node)| {
        if let Node::File { content, .. } = node {
            *content = recorder.tree.content(path);
        }
    });
    nodes
}

fn visit_libraries(machine: &Machine, runtime: &Runtime) {
    let tree = &*machine.tree;
    let expand = |path: &str, origin: &str| {
        let path = linux::expand(path, origin, Some(&runtime.lib_token), runtime.libc).ok()?;
        path.starts_with('/').then_some(path)
    };
    let mut directories = ldconfig::configured_directories(tree, &mut Vec::new());
    directories.extend(runtime.default_directories.iter().cloned());
    let library_path = machine.library_path.iter().flat_map(|path| path.split([':', ';']));
    directories.extend(library_path.filter_map(|directory| expand(directory, "")));
    let named = runtime.cache.values().flatten().chain(&runtime.preload).chain(&machine.preload);
    let mut files: Vec<String> = named.filter_map(|path| expand(path, "")).collect();

    // Libraries name further directories and files, such as a private directory beside them.
    let (mut seen_directories, mut seen_files) = (FxHashSet::default(), FxHashSet::default());
    while !directories.is_empty() || !files.is_empty() {
        for directory in directories.drain(..) {
            if resolve(tree, &directory).is_ok_and(|(real, _)| seen_directories.insert(real)) {
                files.extend(candidates(tree, &directory, &runtime.hwcaps));
            }
        }
        let found: Vec<_> =
            files.par_drain(..).filter_map(|path| Some((elf_at(tree, &path)?, path))).collect();
        for ((real, elf), path) in found {
            let origin =
                resolve(tree, text::parent(&path)).map(|(real, _)| real).unwrap_or_default();
            if seen_files.insert((real, origin.clone())) {
                directories
                    .extend(elf.search_path().filter_map(|directory| expand(directory, &origin)));
                let needed = elf.dynamic.needed.iter().chain(&elf.dynamic.auxiliary);
                files.extend(needed.filter_map(|name| expand(name, &origin)));
            }
        }
    }
}

/// What a search of the directory could open. Files that are not ELF count: they stop a search.
fn candidates(tree: &dyn Tree, directory: &str, hwcaps: &[String]) -> Vec<String> {
    let subdirectories = hwcaps.iter().map(|subdirectory| format!("{directory}/{subdirectory}"));
    let in_directory = |directory: String| {
        let names = names_in(tree, &directory).into_iter().filter(|name| name.contains(".so"));
        names.map(move |name| format!("{directory}/{name}"))
    };
    subdirectories.chain([directory.to_owned()]).flat_map(in_directory).collect()
}

struct Recorder {
    tree: Arc<dyn Tree>,
    nodes: Mutex<BTreeMap<String, Node>>,
}

impl Tree for Recorder {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let Some(entry) = self.tree.entry(path)? else { return Ok(None) };
        locked(&self.nodes).entry(path.to_owned()).or_insert_with(|| match &entry {
            Entry::Directory => Node::Directory,
            Entry::Link(target) => Node::Link(target.clone()),
            Entry::File => Node::file(Content::Other),
        });
        Ok(Some(entry))
    }

    fn list(&self, directory: &str) -> io::Result<Vec<(String, Entry)>> {
        self.tree.list(directory)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let bytes = self.tree.read(path)?;
        // A snapshot holds no code.
        let is_code = bytes.starts_with(crate::binary::elf::MAGIC);
        let kept = if is_code { BuiltIn::find(&bytes).excerpt() } else { bytes.clone() };
        let node = Node::File { content: Content::Other, bytes: Some(kept.into()) };
        locked(&self.nodes).insert(path.to_owned(), node);
        Ok(bytes)
    }

    fn content(&self, path: &str) -> Content {
        self.tree.content(path)
    }
}
