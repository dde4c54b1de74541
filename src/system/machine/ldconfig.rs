//! `/etc/ld.so.conf`, and the cache that `ldconfig` would build from it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::PathsBySoname;
use super::{elf_at, file_at, names_in, read_config};
use crate::input::{Tree, resolve};
use crate::platform::Arch;
use crate::text;

const MOST_FILES: usize = 1000;
const MOST_NESTING: usize = 16;

/// The directories that the configuration names, in order.
pub(super) fn configured_directories(tree: &dyn Tree, notes: &mut Vec<String>) -> Vec<String> {
    let mut reader =
        Configuration { tree, notes, seen: FxHashSet::default(), directories: Vec::new() };
    reader.read("/etc/ld.so.conf", 0);
    reader.directories
}

struct Configuration<'a> {
    tree: &'a dyn Tree,
    notes: &'a mut Vec<String>,
    seen: FxHashSet<String>,
    directories: Vec<String>,
}

impl Configuration<'_> {
    fn read(&mut self, path: &str, depth: usize) {
        if !file_at(self.tree, path).is_some_and(|real| self.seen.insert(real)) {
            return;
        }
        if depth > MOST_NESTING || self.seen.len() > MOST_FILES {
            return self.notes.push(format!("{path} was ignored: ld.so.conf includes too much"));
        }
        let bytes = read_config(self.tree, path, self.notes).unwrap_or_default();
        for line in text::decode(&bytes).lines() {
            let line = line.split('#').next().unwrap_or_default().trim();
            match line.split_once([' ', '\t']) {
                Some(("include", patterns)) => {
                    for pattern in patterns.split_whitespace() {
                        self.include(text::parent(path), pattern, depth + 1);
                    }
                }
                // `directory=libc6` is an old way to state the kind of library.
                _ if line.starts_with('/') => {
                    let directory = line.split('=').next().unwrap_or_default();
                    self.directories.push(directory.trim_end().trim_end_matches('/').to_owned());
                }
                _ => {}
            }
        }
    }

    fn include(&mut self, from: &str, pattern: &str, depth: usize) {
        let mut paths = vec![if pattern.starts_with('/') { "" } else { from }.to_owned()];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            let expand = |directory: &String| {
                let names = matching(self.tree, directory, part).into_iter();
                names.map(|name| format!("{directory}/{name}")).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(expand).take(MOST_FILES).collect();
        }
        for path in &paths {
            self.read(path, depth);
        }
    }
}

fn matching(tree: &dyn Tree, directory: &str, pattern: &str) -> Vec<String> {
    let is_glob =
        pattern.contains(['*', '?', '[']) && pattern.len() < 256 && !pattern.contains('{');
    let Some(Ok(glob)) = is_glob.then(|| globset::Glob::new(pattern)) else {
        return vec![pattern.to_owned()];
    };
    let glob = glob.compile_matcher();
    let mut names = names_in(tree, directory);
    names.retain(|name| !name.starts_with('.') && glob.is_match(name));
    names
}

/// Subdirectories that the CPU supports come before all others.
pub(super) fn build_cache(
    tree: &dyn Tree,
    arch: Arch,
    directories: &[String],
    hwcaps: &[String],
) -> PathsBySoname {
    let tuned =
        hwcaps.iter().flat_map(|sub| directories.iter().map(move |path| format!("{path}/{sub}")));
    let mut seen = FxHashSet::default();
    let mut cache = PathsBySoname::new();
    for directory in tuned.chain(directories.iter().cloned()) {
        if resolve(tree, &directory).is_ok_and(|(real, _)| seen.insert(real)) {
            for (soname, path) in libraries_in(tree, arch, &directory) {
                cache.entry(soname).or_default().push(path);
            }
        }
    }
    cache
}

fn libraries_in(tree: &dyn Tree, arch: Arch, directory: &str) -> FxHashMap<String, String> {
    let library = |name: String| {
        let path = format!("{directory}/{name}");
        let (real, elf) = elf_at(tree, &path).filter(|(_, elf)| elf.header.arch() == Some(arch))?;
        let soname = elf.dynamic.soname.as_ref().unwrap_or(&name);
        // The link that a compiler uses, `libz.so`, is entered under its own name.
        let is_link = text::file_name(&real) != name;
        if is_link && name.ends_with(".so") && soname.starts_with(&name) {
            return Some((name, path));
        }
        // Where the soname's link is missing, `ldconfig` would make it.
        let link = format!("{directory}/{soname}");
        Some((soname.clone(), if file_at(tree, &link).is_some() { link } else { path }))
    };
    let mut names = names_in(tree, directory);
    names
        .retain(|name| (name.starts_with("lib") || name.starts_with("ld")) && name.contains(".so"));
    let found: Vec<_> = names.into_par_iter().filter_map(library).collect();
    found.into_iter().collect()
}
