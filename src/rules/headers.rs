//! macOS and Windows wheels: architecture and minimum system against the tag.

use super::exposure::Usable;
use crate::binary::Format;
use crate::diagnostic::{Diagnostic, Doubt, Problem, Systems};
use crate::install::{Installation, NativeFile, PackageId};
use crate::platform::{Release, macos_slices};
use crate::rules::{Run, in_file};
use crate::system::target::System;

/// Apple silicon began with macOS 11, whatever a universal2 tag says for Intel.
const FIRST_ARM_MACOS: Release = Release::new(11, 0);

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let (format, arches, promised) = match &run.target.system {
        System::Macos { release, arch } => (Format::MachO, macos_slices(arch), Some(*release)),
        System::Windows { arch } => (Format::Pe, vec![arch.as_str()], None),
        System::Linux(_) => return Vec::new(),
    };
    let installation = run.installation;
    let mut found = vec![
        Diagnostic::new(Problem::HeadersOnly { system: format.system() })
            .of_package(PackageId::INPUT),
    ];
    for (index, &arch) in arches.iter().enumerate() {
        let fits = |file: &NativeFile| {
            file.content.in_format(format).is_some_and(|foreign| foreign.has_slice(arch))
        };
        let usable = Usable::of(installation, PackageId::INPUT, fits);
        for (id, file) in installation.judged_files().filter(|(_, file)| !fits(file)) {
            let problem = match (file.content.in_format(format), file.content.system()) {
                (Some(_), _) => Problem::MissingSlice { wanted: arch.to_owned() },
                (None, Some(system)) if index == 0 => Problem::OtherSystem { system },
                _ => continue,
            };
            found.push(
                in_file(installation, id, problem)
                    .exposed(usable.on_other_system(format, arch, file)),
            );
        }
    }
    if let Some(promised) = promised {
        found.extend(too_new(installation, &arches, promised));
    }
    found
}

fn too_new(installation: &Installation, arches: &[&str], tagged: Release) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, file) in installation.judged_files() {
        let Some(foreign) = file.content.in_format(Format::MachO) else { continue };
        for slice in foreign.slices.iter().filter(|slice| arches.contains(&slice.arch)) {
            let promised = if slice.arch == "arm64" { tagged.max(FIRST_ARM_MACOS) } else { tagged };
            let Some(needs) = slice.minimum_macos.filter(|&needs| needs > promised) else {
                continue;
            };
            // From macOS 11 on, a tag cannot name a minor release.
            let is_minor = needs.major >= 11 && needs.major == promised.major;
            let doubt = is_minor.then_some(Doubt::OnlySome(Systems::EarlyMacos));
            let problem = Problem::MacosVersion { needs, promised, arch: slice.arch.into() };
            found.push(in_file(installation, id, problem).doubted(doubt));
        }
    }
    found
}
