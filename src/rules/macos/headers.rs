//! What dyld refuses for a file's load commands and its signature.

use super::validation;
use crate::binary::macho::{Signature, Slice};
use crate::diagnostic::{Diagnostic, Doubt, Exposure, Problem, Subject, Systems};
use crate::install::{Installation, Kind};
use crate::load::{Load, LoadedFile, RootKind};
use crate::loader::is_python_name;
use crate::platform::{Arch, Release};
use crate::rules::system::in_file;
use crate::system::macos::{self, Macos};

/// dyld-732 is the first to know the load commands of chained fixups.
const FIRST_WITH_CHAINED_FIXUPS: Release = Release::new(10, 15);

pub(super) fn check(load: &Load<'_>, macos: &Macos) -> Vec<Diagnostic> {
    let mut found = too_new(load.installation, macos);
    // A wheel without extensions was made for the sake of its other files.
    let is_all_it_has = load.installation.kind == Kind::Wheel
        && load.roots.iter().all(|loaded| loaded.root.kind != RootKind::Extension);
    let files = load.loaded_files();
    let is_for_macos =
        |file: &LoadedFile<'_>| file.content().macho().is_some_and(Slice::is_for_macos);
    let has_own_code = files.iter().any(is_for_macos);
    for &file in &files {
        let Some(slice) = file.content().macho() else { continue };
        if !slice.is_for_macos() {
            let exposure = match file.exposure() {
                Exposure::Standalone if has_own_code => Exposure::Spare,
                _ => Exposure::Imported,
            };
            let system = platform_name(slice.platform);
            found.push(file.has(Problem::OtherSystem { system }).exposed(exposure));
            continue;
        }
        if macos.arch == Arch::Aarch64
            && let Some(problem) = signature(slice)
        {
            let exposure = if is_all_it_has { Exposure::Imported } else { file.exposure() };
            found.push(file.has(problem).exposed(exposure));
        }
        // A file that states a newer macOS has a diagnostic for that.
        let states_newer = slice.minimum > Some(macos.release);
        if slice.is_chained && macos.release < FIRST_WITH_CHAINED_FIXUPS && !states_newer {
            found.push(file.has(Problem::ChainedFixups));
        }
        found.extend(validation::check(file, slice));
        found.extend(second_python(file));
    }
    found
}

fn too_new(installation: &Installation, macos: &Macos) -> Vec<Diagnostic> {
    let (mut found, promised) = (Vec::new(), macos.release);
    for (id, file) in installation.judged_files() {
        let is_wanted = |slice: &Slice| slice.arch() == Some(macos.arch) && slice.is_for_macos();
        let Some(slice) = file.content.slices().iter().find(|it| is_wanted(it)) else { continue };
        let Some(needs) = slice.minimum.filter(|&needs| needs > promised) else { continue };
        // From macOS 11 on, a tag cannot name a minor release.
        let is_minor = needs.major >= 11 && needs.major == promised.major;
        let doubt = is_minor.then_some(Doubt::OnlySome(Systems::EarlyMacos));
        let problem = Problem::MacosVersion { needs, promised, arch: slice.arch_name.into() };
        found.push(in_file(installation, id, problem).doubted(doubt));
    }
    found
}

fn platform_name(platform: Option<u32>) -> &'static str {
    use object::macho;
    match platform.map(macho::Platform) {
        Some(macho::PLATFORM_IOS) => "iOS",
        Some(macho::PLATFORM_IOSSIMULATOR) => "the iOS simulator",
        Some(macho::PLATFORM_MACCATALYST) => "Mac Catalyst",
        _ => "another of Apple's systems",
    }
}

fn signature(slice: &Slice) -> Option<Problem> {
    match slice.signature {
        Signature::Absent => Some(Problem::Unsigned),
        Signature::Malformed | Signature::Stale => Some(Problem::BrokenSignature),
        Signature::Valid | Signature::Unchecked => None,
    }
}

/// An extension that takes Python's functions from a bundled copy calls into an interpreter that
/// was never started.
fn second_python(file: LoadedFile<'_>) -> Option<Diagnostic> {
    if file.root.kind != RootKind::Extension || !file.is_root() {
        return None;
    }
    let imports = file.content().imports().filter(|import| is_python_name(import.name));
    let name =
        imports.filter_map(|import| import.library).find(|&name| macos::is_python_library(name))?;
    let position = file.process.find(name).filter(|&at| at > file.process.root)?;
    let copy = file.loaded(position);
    // Where a program of the package starts that copy, the extension is made for it.
    let mut programs = file.load.roots.iter().filter(|loaded| !loaded.process.is_dlopen());
    if file.load.installation.kind != Kind::Wheel
        || programs.any(|program| program.process.loaded.iter().any(|it| it.object.id == copy.id))
    {
        return None;
    }
    let subject = Subject::Library { name: name.to_owned(), copy: Some(file.load.name(copy)) };
    Some(file.has(Problem::SecondPython).about(subject))
}
