//! One loader of a machine, with the settings that steer its search.

use super::built_in::{self, BuiltIn};
use super::{Machine, cache, elf_at, ldconfig, read_config};
use crate::binary::elf::Elf;
use crate::input::Tree;
use crate::platform::{Arch, Libc, Release};
use crate::system::database;
use crate::system::linux::backports::Backports;
use crate::text;

pub(super) const OS_RELEASE: [&str; 2] = ["/etc/os-release", "/usr/lib/os-release"];

/// Directories are as the loader knows them, so they may lead through links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Runtime {
    pub libc: Libc,
    pub release: Release,
    pub backports: Backports,
    /// The real path of `ld.so`, or of musl's libc.
    pub loader: String,
    /// Paths by soname, best first.
    pub cache: cache::PathsBySoname,
    pub default_directories: Vec<String>,
    /// Subdirectories that are searched before each directory, best first. Empty for an unknown CPU.
    pub hwcaps: Vec<String>,
    /// What `$LIB` stands for. Empty on musl, which does not know it.
    pub lib_token: String,
    /// `/etc/ld.so.preload`.
    pub preload: Vec<String>,
    /// What was ignored or assumed.
    pub notes: Vec<String>,
}

impl Runtime {
    pub(super) fn read(machine: &Machine, arch: Arch, libc: Libc) -> Option<Runtime> {
        let tree = &*machine.tree;
        let loader = find_loader(tree, arch, libc)?;
        let built_in = BuiltIn::find(&tree.read(&loader).unwrap_or_default());
        let os_release =
            OS_RELEASE.iter().find_map(|path| read_config(tree, path, &mut Vec::new()));
        let mut runtime = Runtime {
            libc,
            release: Release::default(),
            backports: Backports::of_os_release(&os_release.unwrap_or_default()),
            loader,
            cache: cache::PathsBySoname::new(),
            default_directories: Vec::new(),
            hwcaps: Vec::new(),
            lib_token: String::new(),
            preload: Vec::new(),
            notes: Vec::new(),
        };
        match libc {
            Libc::Glibc => runtime.read_glibc(machine, arch, built_in),
            Libc::Musl => runtime.read_musl(tree, arch, &built_in),
        }?;
        Some(runtime)
    }

    fn read_musl(&mut self, tree: &dyn Tree, arch: Arch, built_in: &BuiltIn) -> Option<()> {
        let by_exports = || tree.content(&self.loader).elf().map(|elf| musl_release(elf));
        self.release = built_in.musl_release.or_else(by_exports)?;
        let file = format!("/etc/ld-musl-{}.path", musl_arch(arch));
        let path = read_config(tree, &file, &mut self.notes);
        let path = text::decode(path.as_deref().unwrap_or(b"/lib:/usr/local/lib:/usr/lib"));
        self.default_directories = text::words(&path, &[':', '\n']);
        Some(())
    }

    fn read_glibc(&mut self, machine: &Machine, arch: Arch, built_in: BuiltIn) -> Option<()> {
        let tree = &*machine.tree;
        let laid_out = layout_token(tree, arch, &self.loader);
        self.default_directories = built_in.directories;
        if self.default_directories.is_empty() {
            self.default_directories = layout_directories(&laid_out);
        }
        self.lib_token = built_in.lib_token.unwrap_or(laid_out);
        if arch == Arch::X86_64 && built_in.has_hwcaps {
            let levels = (2..=machine.isa_level.unwrap_or(0).min(4)).rev();
            self.hwcaps = levels.map(|level| format!("glibc-hwcaps/x86-64-v{level}")).collect();
        }
        // A sysroot may have no os-release. Whoever backported hwcaps has this earlier change too.
        self.backports.moved_symbols |= built_in.has_hwcaps;
        self.read_cache(tree, arch);
        self.release = self.glibc_release(tree, arch)?;
        let preload = read_config(tree, "/etc/ld.so.preload", &mut self.notes).unwrap_or_default();
        for line in text::decode(&preload).lines() {
            let line = line.split('#').next().unwrap_or_default();
            self.preload.extend(text::words(line, &[' ', '\t', ':']));
        }
        Some(())
    }

    fn read_cache(&mut self, tree: &dyn Tree, arch: Arch) {
        let bytes = read_config(tree, "/etc/ld.so.cache", &mut self.notes).unwrap_or_default();
        if bytes.is_empty() {
            return self.assume_cache(tree, arch);
        }
        match cache::parse(&bytes, matches!(arch, Arch::Ppc64 | Arch::S390x)) {
            Ok(entries) => self.cache = cache::select(&entries, arch, &self.hwcaps),
            Err(cause) => self.notes.push(format!("/etc/ld.so.cache was ignored: {cause}")),
        }
    }

    fn assume_cache(&mut self, tree: &dyn Tree, arch: Arch) {
        let mut directories = ldconfig::configured_directories(tree, &mut self.notes);
        directories.extend(self.default_directories.iter().cloned());
        self.cache = ldconfig::build_cache(tree, arch, &directories, &self.hwcaps);
        let is_default =
            |path: &String| self.default_directories.iter().any(|f| text::is_within(path, f));
        if !self.cache.values().flatten().all(is_default) {
            let note = "there is no /etc/ld.so.cache: libraries in the directories of ld.so.conf \
                        count as found, but load only once ldconfig has run";
            self.notes.push(note.to_owned());
        }
    }

    /// `None` if there is no real glibc behind the loader's name.
    fn glibc_release(&self, tree: &dyn Tree, arch: Arch) -> Option<Release> {
        let directories = self.default_directories.iter().map(String::as_str);
        let in_directories = directories
            .chain([text::parent(&self.loader)])
            .map(|directory| format!("{directory}/libc.so.6"));
        let cached = self.cache.get("libc.so.6").into_iter().flatten().cloned();
        cached.chain(in_directories).find_map(|path| {
            let (real, elf) =
                elf_at(tree, &path).filter(|(_, elf)| elf.header.arch() == Some(arch))?;
            let versions = elf.symbols.defined_versions()?.iter();
            let newest =
                versions.filter_map(|name| Release::parse(name.strip_prefix("GLIBC_")?)).max()?;
            let stated = built_in::glibc_release(&tree.read(&real).unwrap_or_default());
            Some(stated.unwrap_or(newest).without_patch())
        })
    }
}

pub(super) fn find_loader(tree: &dyn Tree, arch: Arch, libc: Libc) -> Option<String> {
    let name = match libc {
        Libc::Glibc => text::file_name(database::newest(arch, libc)?.program_interpreter()).into(),
        Libc::Musl => format!("ld-musl-{}.so.1", musl_arch(arch)),
    };
    ["/lib64", "/lib", "/usr/lib64", "/usr/lib"].into_iter().find_map(|directory| {
        let (real, elf) = elf_at(tree, &format!("{directory}/{name}"))?;
        (elf.header.arch() == Some(arch)).then_some(real)
    })
}

fn musl_arch(arch: Arch) -> &'static str {
    if arch == Arch::Armv7l { "armhf" } else { arch.triplet_cpu() }
}

/// The oldest release that exports what this one does, by musl's release notes.
fn musl_release(libc: &Elf) -> Release {
    // Each name with the patch release of 1.2 that added it.
    let firsts = [("statx", 5), ("qsort_r", 3), ("reallocarray", 2)];
    let first = firsts.into_iter().find(|(name, _)| libc.symbols.defines(name.as_bytes()));
    first.map_or(Release::new(1, 1), |(_, patch)| Release::with_patch(1, 2, patch))
}

/// `$LIB`, judged by where the C library lies.
fn layout_token(tree: &dyn Tree, arch: Arch, loader: &str) -> String {
    let multiarch = format!("lib/{}", arch.triplet(Libc::Glibc));
    let holds_libc = |top| elf_at(tree, &format!("{top}/{multiarch}/libc.so.6")).is_some();
    if holds_libc("") || holds_libc("/usr") {
        return multiarch;
    }
    text::file_name(text::parent(loader)).to_owned()
}

fn layout_directories(token: &str) -> Vec<String> {
    let mut directories = vec![format!("/{token}"), format!("/usr/{token}")];
    if token.contains('/') {
        directories.extend(["/lib".to_owned(), "/usr/lib".to_owned()]);
    }
    directories
}
