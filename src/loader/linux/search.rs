//! Finding a needed library: search paths, their tokens, and which candidates end a search.

use super::{LinuxModel, other_build};
use crate::loader::process::{Found, Search};
use crate::loader::walk::PATH_STEPS;
use crate::loader::{Body, Fault, Need, Object, OtherBuild, Process, Refusal, Via};
use crate::platform::Libc;
use crate::system::linux::{Token, expand};
use crate::text;

/// musl is all of these libraries itself, whatever version follows.
const MUSL_NAMES: [&str; 7] =
    ["libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."];

impl LinuxModel<'_> {
    pub(super) fn search(&self, process: &Process, requester: usize, name: &str) -> Search {
        let mut skipped = None;
        for found in self.candidates(Need { process, requester, name }) {
            let file = found.object.clone();
            match self.refusal(process, &file) {
                None => return Ok(found),
                Some(Refusal::OtherBuild(other_build)) if self.passes_over(&file, &other_build) => {
                    skipped = skipped.or(Some((file, other_build)));
                }
                Some(refusal) => return Err(Fault::Refused { name: name.into(), file, refusal }),
            }
        }
        Err(Fault::MissingLibrary { name: name.into(), skipped })
    }

    /// Every file that the search would open, in order.
    fn candidates<'s>(&'s self, need: Need<'s>) -> Box<dyn Iterator<Item = Found> + 's> {
        let Need { process, requester, name } = need;
        let is_musl = self.target.libc == Libc::Musl;
        let system = move |name| {
            let found = std::iter::once_with(move || self.files.system(name)).flatten();
            found.map(|(object, origin)| Found { object, origin, via: Via::System })
        };
        if is_musl && MUSL_NAMES.iter().any(|prefix| name.starts_with(prefix)) {
            return Box::new(system("libc.so"));
        }
        if name.contains('/') {
            let origin = &process.loaded[requester].origin;
            let path = if is_musl { Some(name.to_owned()) } else { self.expand(name, origin).ok() };
            return Box::new(path.and_then(|path| self.open(&path, Via::SearchPath)).into_iter());
        }
        let hwcaps = self.target.runtime().map_or(&[][..], |runtime| &runtime.hwcaps);
        let directories = self.directories(process, requester);
        self.steps.take(PATH_STEPS * directories.len());
        let directories =
            directories.into_iter().filter(|(path, _)| self.files.has_directory(path));
        let in_directories = directories.flat_map(move |(directory, via)| {
            let mut paths: Vec<String> =
                hwcaps.iter().map(|below| format!("{directory}/{below}/{name}")).collect();
            paths.push(format!("{directory}/{name}"));
            paths.into_iter().filter_map(move |path| self.open(&path, via))
        });
        let elf = process.loaded[requester].object.elf();
        if !is_musl && elf.is_some_and(|elf| elf.dynamic.no_default_directories) {
            return Box::new(in_directories);
        }
        Box::new(in_directories.chain(system(name)))
    }

    /// A relative path starts from the working directory, which nothing may rely on.
    fn open(&self, path: &str, via: Via) -> Option<Found> {
        if !path.starts_with('/') {
            return None;
        }
        Some(Found { object: self.files.open(path)?, origin: text::parent(path).into(), via })
    }

    fn expand(&self, entry: &str, origin: &str) -> Result<String, Token> {
        let lib = self.target.runtime().map(|runtime| runtime.lib_token.as_str());
        expand(entry, origin, lib, self.target.libc)
    }

    /// The directories searched before the system's.
    pub(super) fn directories(&self, process: &Process, requester: usize) -> Vec<(String, Via)> {
        let has_runpath = |at: usize| {
            process.loaded[at].object.elf().is_some_and(|elf| elf.dynamic.runpath.is_some())
        };
        let chain = std::iter::successors(Some(requester), |&at| process.loaded[at].parent);
        let own = |at: usize| {
            self.own_directories(process, at)
                .into_iter()
                .map(|directory| (directory, Via::SearchPath))
        };
        let variable = self
            .target
            .library_path
            .iter()
            .filter_map(|entry| self.expand(entry, &process.loaded[0].origin).ok());
        let variable = variable.map(|directory| (directory, Via::LibraryPath));
        match self.target.libc {
            Libc::Musl => variable.chain(chain.flat_map(own)).collect(),
            Libc::Glibc if has_runpath(requester) => variable.chain(own(requester)).collect(),
            Libc::Glibc => {
                chain.filter(|&at| !has_runpath(at)).flat_map(own).chain(variable).collect()
            }
        }
    }

    fn own_directories(&self, process: &Process, at: usize) -> Vec<String> {
        let loaded = &process.loaded[at];
        let entries = loaded.object.elf().into_iter().flat_map(|elf| elf.search_path());
        let directories = entries
            .filter(|entry| !entry.is_empty())
            .map(|entry| self.expand(entry, &loaded.origin));
        match self.target.libc {
            Libc::Glibc => directories.flatten().collect(),
            // One unknown token voids the whole path.
            Libc::Musl => directories.collect::<Result<_, _>>().unwrap_or_default(),
        }
    }

    pub(super) fn refusal(&self, process: &Process, object: &Object) -> Option<Refusal> {
        let Some(elf) = object.elf() else {
            return matches!(object.body, Body::File(_)).then_some(Refusal::OtherFormat);
        };
        let is_glibc = self.target.libc == Libc::Glibc;
        match other_build(elf, self.target) {
            // Neither loader looks at which C library a file was linked against.
            None | Some(OtherBuild::Libc(_)) => {}
            Some(other_build) => return Some(Refusal::OtherBuild(other_build)),
        }
        let is_dlopen = process.is_dlopen();
        if elf.header.fixed_address || (elf.dynamic.pie && self.target.is_glibc_since(28)) {
            return Some(Refusal::Executable);
        }
        (is_glibc && is_dlopen && elf.dynamic.no_open).then_some(Refusal::NoOpen)
    }

    /// glibc goes on past a file for another machine; for musl the first file is final.
    fn passes_over(&self, object: &Object, other_build: &OtherBuild) -> bool {
        let other_byte_order = object.elf().is_some_and(|elf| {
            elf.header.is_64_bit == self.target.arch.is_64_bit()
                && elf.header.big_endian != self.target.arch.is_big_endian()
        });
        self.target.libc == Libc::Glibc
            && *other_build != OtherBuild::OsAbi
            && !(other_byte_order && self.target.is_glibc_before(36))
    }
}
