//! Runtimes that are linked into a file, and that do harm on some Linux systems.

use crate::diagnostic::{Diagnostic, Doubt, Problem, Systems};
use crate::load::LoadedFile;
use crate::platform::Libc;
use crate::system::linux::Linux;
use crate::system::target::Role;

pub(super) fn allocator_page_size(file: LoadedFile<'_>, linux: &Linux) -> Option<Diagnostic> {
    let page = file.content().contents()?.jemalloc_page?;
    let known = match file.load.target.role {
        Role::Distribution | Role::Machine => linux.page_size,
        // The page size of a tag is only the largest that it admits.
        Role::Floor | Role::Newest => None,
    };
    let largest = known.or(linux.arch.page_sizes().last().copied())?;
    let doubt = known.is_none().then_some(Doubt::OnlySome(Systems::Kernels));
    (largest > page).then(|| file.has(Problem::AllocatorPageSize { page }).doubted(doubt))
}

/// A file that links libstdc++ shares that copy's facets, whatever it defines itself. A program
/// has its process to itself.
pub(super) fn leaked_cxx_runtime(file: LoadedFile<'_>, linux: &Linux) -> Option<Diagnostic> {
    let elf = file.content().elf()?;
    let mut names = elf.dynamic.soname.iter().chain(&elf.dynamic.needed);
    let leaks = elf.has_unique_facets
        && file.process.is_dlopen()
        && linux.libc == Libc::Glibc
        && !names.any(|name| name.starts_with("libstdc++"));
    leaks.then(|| file.has(Problem::LeakedRuntime))
}
