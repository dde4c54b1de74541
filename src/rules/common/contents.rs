//! Files that the loader accepts, and whose code then fails or does harm.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::binary::contents::{Contents, Vectors};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Sighting, Systems};
use crate::load::{Load, LoadedFile};
use crate::platform::{Arch, InstructionSet};
use crate::rules::evidence::instructions::{self, Variants};
use crate::text;

const MOST_SIGHTINGS: usize = 3;

pub fn check(load: &Load<'_>) -> Vec<Diagnostic> {
    let mut variants = Variants::default();
    let (mut found, mut sightings) = (Vec::new(), Vec::new());
    for file in load.loaded_files() {
        let Some(contents) = file.content().contents() else { continue };
        sightings.extend(processor(file, contents, &mut variants));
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
    found.extend(with_shared_sightings(sightings));
    found
}

/// Equal problems become one finding, so the files of one finding all carry the same sightings:
/// those with the most instructions.
fn with_shared_sightings(all: Vec<(Diagnostic, Sighting)>) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let cause =
        |one: &Diagnostic| (one.package, one.problem.clone(), one.exposure, one.doubt.clone());
    let groups = all.into_iter().into_group_map_by(|(diagnostic, _)| cause(diagnostic));
    for group in BTreeMap::from_iter(groups).into_values() {
        let (diagnostics, mut most): (Vec<Diagnostic>, Vec<Sighting>) = group.into_iter().unzip();
        most.sort_by_key(|sighting| Reverse(sighting.count));
        most.truncate(MOST_SIGHTINGS);
        for mut diagnostic in diagnostics {
            if let Problem::Instructions { sightings, .. } = &mut diagnostic.problem {
                sightings.clone_from(&most);
            }
            found.push(diagnostic);
        }
    }
    found
}

fn processor<'a>(
    file: LoadedFile<'a>,
    contents: &Contents,
    variants: &mut Variants<'a>,
) -> Option<(Diagnostic, Sighting)> {
    let set = instructions::assumed(file.content())?;
    let Vectors { avx, other_avx, avx_span, .. } = contents.vectors;
    let (arch, count, span) = match set {
        InstructionSet::Avx => (Arch::X86_64, avx.saturating_add(other_avx), avx_span),
        InstructionSet::Lse => (Arch::Aarch64, contents.unguarded_lse, contents.lse_span),
    };
    let is_there = file.load.target.system().has_instructions(set);
    // What was scanned of a universal file may be the code for another architecture.
    if is_there == Some(true) || file.load.target.os().arch() != arch {
        return None;
    }
    let (first, last) = span.0?;
    let sighting = Sighting { file: file.load.name(file.object()), count, first, last };
    let diagnostic = file.has(Problem::Instructions { set, sightings: Vec::new() });
    if instructions::is_in_kernels(contents) || variants.has_alternative(file) {
        return Some((diagnostic.exposed(Exposure::Spare), sighting));
    }
    let doubt = match is_there {
        None => Some(Doubt::OnlySome(Systems::UnknownProcessors)),
        Some(_) => contents.has_guarded_lse.then_some(Doubt::MayNotRun),
    };
    Some((diagnostic.doubted(doubt), sighting))
}

/// Some libraries can be run as well, and no one does.
fn is_started_by_path(file: LoadedFile<'_>) -> bool {
    file.content().is_program() && !text::is_library_name(&file.object().path)
}
