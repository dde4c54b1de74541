//! Files that the loader accepts, and whose code then fails or does harm.

use crate::binary::contents::Contents;
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Systems};
use crate::load::{Load, LoadedFile};
use crate::rules::evidence::instructions::{self, Variants};
use crate::text;

pub fn check(load: &Load<'_>) -> Vec<Diagnostic> {
    let mut variants = Variants::default();
    let mut found = Vec::new();
    for file in load.loaded_files() {
        let Some(contents) = file.content().contents() else { continue };
        found.extend(processor(file, contents, &mut variants));
        // The test is a library's constructor; a program that holds its message only quotes it.
        let is_program = file.content().is_program();
        if contents.has_fips_self_test && !is_program {
            found.push(file.has(Problem::BundledFips));
        }
        // A program has its process to itself.
        if file.process.is_dlopen() && contents.flushes_subnormals {
            found.push(file.has(Problem::FlushesSubnormals));
        }
        if contents.lacks_run_bit && load.behavior.needs_run_permission && is_started_by_path(file)
        {
            found.push(file.has(Problem::NotExecutable));
        }
    }
    found
}

fn processor<'a>(
    file: LoadedFile<'a>,
    contents: &Contents,
    variants: &mut Variants<'a>,
) -> Option<Diagnostic> {
    let set = instructions::assumed(contents)?;
    let is_there = file.load.target.system().has_instructions(set);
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

/// Some libraries can be run as well, and no one does.
fn is_started_by_path(file: LoadedFile<'_>) -> bool {
    file.content().is_program() && !text::is_library_name(&file.object().path)
}
