//! Real Linux machines, as their loader sees them: this one, a sysroot, an image, a snapshot.

pub(crate) mod built_in;
pub(crate) mod cache;
mod host;
mod ldconfig;
pub(crate) mod open;
mod runtime;
pub(crate) mod snapshot;
pub mod static_tls;
#[cfg(test)]
pub(crate) mod tests;
mod tunables;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

pub use runtime::Runtime;
pub use snapshot::Summary;
pub use tunables::Tunables;

use crate::binary::elf::Elf;
use crate::error::{At, Error};
use crate::input::{Entry, Keep, Tree, directory_at, resolve};
use crate::platform::{Arch, Libc};
use crate::text;

/// Programs that nearly every system has, built for its main architecture and C library.
const MAIN_PROGRAMS: [&str; 3] = ["/bin/sh", "/usr/bin/env", "/usr/bin/python3"];

#[derive(Clone)]
pub struct Machine {
    /// `this machine`, or the path given.
    pub label: String,
    pub tree: Arc<dyn Tree>,
    pub is_host: bool,
    /// Known for the host and its snapshots only, like `isa_level`.
    pub page_size: Option<u64>,
    /// The x86-64 level of the CPU, from 1 to 4.
    pub isa_level: Option<u8>,
    /// `LD_LIBRARY_PATH`.
    pub library_path: Option<String>,
    /// `LD_PRELOAD`.
    pub preload: Vec<String>,
    pub tunables: Tunables,
    /// All that an image sets. A snapshot keeps none, as any of them may be a secret.
    pub variables: BTreeMap<String, String>,
}

impl Machine {
    /// Opens a sysroot directory, a container image or a snapshot, told apart by content.
    /// `PATH#CHOICE` picks one of several images by tag or platform.
    pub fn open(path: &Path) -> Result<Machine, Error> {
        Machine::open_keeping(path, Keep::native_code)
    }

    /// An image is read only once, so `also` tells which files to keep besides the loader's.
    pub fn open_keeping(path: &Path, also: fn(&str) -> Keep) -> Result<Machine, Error> {
        let label = text::from_path(path);
        open::open(path, &label, also).at(&label)
    }

    /// A machine of which only the files are known.
    pub fn from_tree(label: &str, tree: Arc<dyn Tree>) -> Machine {
        Machine {
            label: label.to_owned(),
            tree,
            is_host: false,
            page_size: None,
            isa_level: None,
            library_path: None,
            preload: Vec::new(),
            tunables: Tunables::default(),
            variables: BTreeMap::new(),
        }
    }

    /// Takes the loader's variables as they stand in a process's environment.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
        match name {
            "LD_LIBRARY_PATH" => self.library_path = (!value.is_empty()).then(|| value.to_owned()),
            "GLIBC_TUNABLES" => self.tunables = Tunables::parse(value),
            "LD_PRELOAD" => self.preload = text::words(value, &[' ', ':']),
            _ => {}
        }
    }

    /// As a process on it would see it, where that is known.
    pub fn variable(&self, name: &str) -> Option<String> {
        if !self.is_host {
            return self.variables.get(name).cloned();
        }
        std::env::var_os(name).map(|value| text::decode(value.as_encoded_bytes()).into())
    }

    /// Its main architecture.
    pub fn arch(&self) -> Option<Arch> {
        let of_programs = self.main_programs().filter_map(|elf| elf.header.arch());
        let has_loader = |arch, libc| runtime::find_loader(&*self.tree, arch, libc).is_some();
        of_programs.chain(Arch::ALL).find(|&arch| Libc::ALL.iter().any(|&it| has_loader(arch, it)))
    }

    /// `None` if it has no loader for the architecture. Where it has both C libraries, the
    /// preferred one is taken, or else the one that its own programs use.
    pub fn runtime(&self, arch: Arch, prefer: Option<Libc>) -> Option<Runtime> {
        let first = prefer.or_else(|| self.main_programs().find_map(|elf| elf.libc()));
        let mut order = Libc::ALL;
        order.sort_by_key(|&libc| Some(libc) != first);
        order.into_iter().find_map(|libc| Runtime::read(self, arch, libc))
    }

    /// Writes a snapshot that [`Machine::open`] reads.
    pub fn capture(&self, out: impl Write) -> Result<Summary, Error> {
        snapshot::write(self, out).at(format!("snapshot of {}", self.label))
    }

    fn main_programs(&self) -> impl Iterator<Item = Arc<Elf>> {
        MAIN_PROGRAMS.into_iter().filter_map(|path| Some(elf_at(&*self.tree, path)?.1))
    }
}

/// The real path of a file.
fn file_at(tree: &dyn Tree, path: &str) -> Option<String> {
    resolve(tree, path).ok().filter(|(_, entry)| *entry == Entry::File).map(|(real, _)| real)
}

fn elf_at(tree: &dyn Tree, path: &str) -> Option<(String, Arc<Elf>)> {
    let real = file_at(tree, path)?;
    let elf = tree.content(&real).elf()?.clone();
    Some((real, elf))
}

/// None if the directory is absent or cannot be listed, which the loader treats alike.
fn names_in(tree: &dyn Tree, directory: &str) -> Vec<String> {
    directory_at(tree, directory).map(|real| tree.names(&real)).unwrap_or_default()
}

/// A configuration file; `None` if it is absent, or with a note if it cannot be read.
fn read_config(tree: &dyn Tree, path: &str, notes: &mut Vec<String>) -> Option<Vec<u8>> {
    let bytes = tree.read(&file_at(tree, path)?);
    bytes.inspect_err(|error| notes.push(format!("{path} was ignored: {error}"))).ok()
}
