//! macOS and Windows wheels: architecture and minimum system against the tag.

use super::{fitness, in_file};
use crate::binary::{Content, Foreign, Format};
use crate::diagnostic::{Diagnostic, FileProblem, PackagingProblem, Severity, Unverified};
use crate::install::{Installation, NativeFile, Place};
use crate::platform::{Platform, Release};
use crate::text;

/// Apple silicon began with macOS 11, whatever a universal2 tag says for Intel.
const FIRST_ARM_MACOS: Release = Release::new(11, 0);

pub(super) fn check(installation: &Installation, platform: &Platform) -> Vec<Diagnostic> {
    let (format, arches, promised) = match platform {
        Platform::Macos { release, arch } => (Format::MachO, macos_slices(arch), Some(*release)),
        Platform::Windows { arch } => (Format::Pe, vec![arch.as_str()], None),
        _ => return Vec::new(),
    };
    let own_format = |file: &'_ NativeFile| match &file.content {
        Content::Foreign(foreign) if foreign.format == format => Some(foreign.clone()),
        _ => None,
    };
    let has = |foreign: &Foreign, arch: &str| foreign.slices.iter().any(|slice| slice.arch == arch);
    let stem = |file: &NativeFile| {
        text::file_name(&file.path).split('.').next().unwrap_or_default().to_owned()
    };
    let serving = |arch: &str| -> Vec<String> {
        let files = installation
            .files_of(0)
            .filter(|(_, file)| own_format(file).is_some_and(|foreign| has(&foreign, arch)));
        files.map(|(_, file)| stem(file)).collect()
    };
    let served: Vec<Vec<String>> = arches.iter().map(|arch| serving(arch)).collect();

    let mut found = vec![
        Diagnostic::new(Severity::Note, Unverified::ForeignSymbols(fitness::format_name(format)))
            .of_package(0),
    ];
    for (id, file) in installation.files_of(0) {
        let is_module = file.extension().is_some()
            || (file.path.ends_with(".so") && own_format(file).is_some());
        let severity = |served: &[String]| match served {
            _ if served.contains(&stem(file)) => Severity::Note,
            _ if is_module || file.place == Place::Script => Severity::Error,
            [] if own_format(file).is_some() => Severity::Error,
            _ => Severity::Warning,
        };
        let Some(foreign) = own_format(file) else {
            let format = match &file.content {
                Content::Elf(_) => "Linux",
                Content::Foreign(other) => fitness::format_name(other.format),
                _ => continue,
            };
            let severity = served.first().map_or(Severity::Warning, |served| severity(served));
            let stray = severity < Severity::Error;
            found.push(in_file(
                installation,
                id,
                if stray { Severity::Note } else { severity },
                FileProblem::Format { format, stray },
            ));
            continue;
        };
        for (arch, served) in arches.iter().zip(&served).filter(|(arch, _)| !has(&foreign, arch)) {
            // Windows runs 32-bit programs everywhere, and Intel ones on Arm.
            let is_emulated = format == Format::Pe
                && !foreign.is_library
                && (has(&foreign, "x86") || *arch == "arm64");
            let severity = if is_emulated { Severity::Note } else { severity(served) };
            found.push(in_file(
                installation,
                id,
                severity,
                PackagingProblem::MissingSlice { wanted: (*arch).to_owned() },
            ));
        }
        for slice in foreign.slices.iter().filter(|slice| arches.contains(&slice.arch)) {
            let floor = promised.map(|promised| {
                if slice.arch == "arm64" { promised.max(FIRST_ARM_MACOS) } else { promised }
            });
            if let Some((needs, promised)) =
                slice.minimum_macos.zip(floor).filter(|(needs, floor)| needs > floor)
            {
                // From macOS 11 on, a tag cannot name a minor release.
                let severity = if needs.major >= 11 && needs.major == promised.major {
                    Severity::Warning
                } else {
                    Severity::Error
                };
                found.push(in_file(
                    installation,
                    id,
                    severity,
                    PackagingProblem::MacosVersion { needs, promised, arch: slice.arch.into() },
                ));
            }
        }
    }
    found
}

/// The slices that a macOS tag's architecture stands for.
pub fn macos_slices(arch: &str) -> Vec<&str> {
    match arch {
        "universal2" => vec!["x86_64", "arm64"],
        "intel" => vec!["x86_64", "i386"],
        "fat" => vec!["i386", "ppc"],
        "fat3" => vec!["x86_64", "i386", "ppc"],
        "fat64" => vec!["x86_64", "ppc64"],
        "universal" => vec!["x86_64", "i386", "ppc", "ppc64"],
        single => vec![single],
    }
}
