//! Files that the loader accepts, and whose code then fails or does harm.

use crate::binary::contents::Contents;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Systems};
use crate::platform::InstructionSet;
use crate::rules::evidence::instructions::{self, Variants};
use crate::rules::loaded_file::LoadedFile;
use crate::rules::{Run, numpy};
use crate::system::target::{Linux, Role};
use crate::text;

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let (mut numpy, mut variants) = (numpy::Judge::new(run.installation), Variants::default());
    let mut found = Vec::new();
    for file in run.loaded_files() {
        let Some(contents) = file.content().contents() else { continue };
        found.extend(contents.numpy.and_then(|build| numpy.check(file, build)));
        if let Some(linux) = run.target.linux() {
            found.extend(processor(file, contents, linux, &mut variants));
            found.extend(page_size(file, contents, linux));
        }
        // The test is a library's constructor; a program that holds its message only quotes it.
        let is_program = file.content().is_program();
        if contents.has_fips_self_test && !is_program {
            found.push(file.has(Problem::BundledFips));
        }
        // A program has its process to itself.
        if file.process.is_dlopen() && contents.flushes_subnormals {
            found.push(file.has(Problem::FlushesSubnormals));
        }
        if file.process.is_dlopen() && leaks_runtime(file) {
            found.push(file.has(Problem::LeakedRuntime));
        }
        // Windows has no such permission.
        if contents.lacks_run_bit && run.target.windows().is_none() && is_started_by_path(file) {
            found.push(file.has(Problem::NotExecutable));
        }
    }
    found
}

fn processor<'a>(
    file: LoadedFile<'a>,
    contents: &Contents,
    linux: &Linux,
    variants: &mut Variants<'a>,
) -> Option<Diagnostic> {
    let set = instructions::assumed(contents)?;
    let is_there = match linux.machine() {
        Some(machine) => machine.has_instructions(set),
        // A distribution's level is the least that it runs on.
        None => (set == InstructionSet::Avx && linux.isa_level >= Some(3)).then_some(true),
    };
    if is_there == Some(true) {
        return None;
    }
    let diagnostic = file.has(Problem::Instructions { set });
    if instructions::is_in_kernels(contents) || variants.has_alternative(file) {
        return Some(diagnostic.exposed(Exposure::Spare));
    }
    Some(diagnostic.doubted(match is_there {
        None => Some(Doubt::OnlySome(Systems::UnknownProcessors)),
        Some(_) => contents.has_guarded_lse.then_some(Doubt::MayNotRun),
    }))
}

fn page_size(file: LoadedFile<'_>, contents: &Contents, linux: &Linux) -> Option<Diagnostic> {
    let page = contents.jemalloc_page?;
    // The page size of a tag is only the largest that it admits.
    let is_one_kernel = matches!(file.run.target.role, Role::Distribution | Role::Machine);
    let known = linux.page_size.filter(|_| is_one_kernel);
    let largest = known.or(linux.arch.page_sizes().last().copied())?;
    let doubt = known.is_none().then_some(Doubt::OnlySome(Systems::Kernels));
    (largest > page).then(|| file.has(Problem::AllocatorPageSize { page }).doubted(doubt))
}

/// A file that links libstdc++ shares that copy's facets, whatever it defines itself.
fn leaks_runtime(file: LoadedFile<'_>) -> bool {
    let Some(elf) = file.content().elf().filter(|elf| elf.has_unique_facets) else { return false };
    let mut names = elf.dynamic.soname.iter().chain(&elf.dynamic.needed);
    file.run.target.is_glibc() && !names.any(|name| name.starts_with("libstdc++"))
}

/// Some libraries can be run as well, and no one does.
fn is_started_by_path(file: LoadedFile<'_>) -> bool {
    file.content().is_program() && !text::is_library_name(&file.object().path)
}
