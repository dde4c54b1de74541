//! What is wrong with a wheel or its files on any system: tags, placement and damage.

use super::{foreign, in_file};
use crate::binary::{Content, Format};
use crate::diagnostic::{
    BinaryKind, Diagnostic, EMPTY_ENTRY, FileProblem, PackagingProblem, Severity, Subject,
    Unverified,
};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{Installation, Kind, NativeFile};
use crate::loader::expand;
use crate::platform::{Libc, Platform, PlatformTag, PythonTag};
use crate::system::database;
use crate::system::target::TargetSpec;
use crate::text;

/// `platforms` are the tags that it is checked against: its own, or those of `--target`.
pub fn check_wheel(
    wheel: &Wheel,
    installation: &Installation,
    platforms: &[PlatformTag],
) -> Vec<Diagnostic> {
    let mut found = names(wheel);
    for (spelling, tag) in wheel.tags.python_tags() {
        // `cp38.cp39-cp38.cp39` spells impossible pairs along with the intended ones.
        let all_impossible = || {
            wheel.tags.python_tags().iter().all(|(_, tag)| matches!(tag, PythonTag::Impossible(_)))
        };
        if let (PythonTag::Impossible(reason), true) = (tag, all_impossible()) {
            found.push(
                Diagnostic::new(Severity::Error, PackagingProblem::ImpossiblePythonTag(reason))
                    .about(Subject::Item(spelling)),
            );
        }
    }
    for tag in platforms {
        found.extend(
            platform(tag).map(|diagnostic| diagnostic.about(Subject::Item(tag.text.clone()))),
        );
        found.extend(foreign::check(installation, &tag.platform));
    }
    let is_pure = wheel.tags.platforms.iter().any(|tag| tag.platform == Platform::Any);
    for (id, file) in installation.files_of(0) {
        let Some((kind, severity)) = binary_kind(file) else { continue };
        if is_pure {
            found.push(in_file(
                installation,
                id,
                severity,
                PackagingProblem::BinaryInPureWheel(kind),
            ));
        } else if kind != BinaryKind::Executable
            && data_scheme(&file.name).is_some_and(|(scheme, _)| scheme == "purelib")
        {
            found.push(in_file(
                installation,
                id,
                Severity::Warning,
                PackagingProblem::UnderPurelib,
            ));
        } else if kind != BinaryKind::Executable
            && wheel.root_is_purelib
            && data_scheme(&file.name).is_none()
        {
            found.push(Diagnostic::new(Severity::Note, PackagingProblem::RootIsPurelib));
        }
    }
    let mismatches = wheel.mismatches.iter();
    found.extend(mismatches.map(|(name, fault)| {
        Diagnostic::new(Severity::Error, PackagingProblem::Mismatch(fault.clone())).in_file(name)
    }));
    found.into_iter().map(|diagnostic| diagnostic.of_package(0)).collect()
}

fn names(wheel: &Wheel) -> Vec<Diagnostic> {
    let problem = match &wheel.declared_tags {
        _ if wheel.renamed => {
            let (name, version) = (wheel.metadata.name.replace('-', "_"), &wheel.metadata.version);
            PackagingProblem::Renamed { proper: format!("{name}-{version}-{}.whl", wheel.tags) }
        }
        Some(declared) if declared.same_promise(&wheel.tags) => return Vec::new(),
        declared => {
            PackagingProblem::TagsDiffer { declared: declared.as_ref().map(ToString::to_string) }
        }
    };
    vec![Diagnostic::new(Severity::Warning, problem)]
}

fn platform(tag: &PlatformTag) -> Option<Diagnostic> {
    Some(match tag.platform {
        Platform::Linux(_) => Diagnostic::new(Severity::Warning, PackagingProblem::PlainLinuxTag),
        Platform::Unknown => Diagnostic::new(Severity::Warning, Unverified::UnknownPlatform),
        Platform::Portable { libc, arch, .. }
            if TargetSpec::Tag(tag.clone()).targets(arch, None).is_err() || !tag.alias_exists() =>
        {
            let oldest = database::policies(arch, libc)
                .first()
                .map(|policy| format!("{}_{arch}", policy.name()));
            Diagnostic::new(Severity::Error, PackagingProblem::NoSuchPlatform { oldest })
        }
        Platform::Portable { libc, release, arch } => {
            let newest =
                database::newest(arch, libc).filter(|newest| newest.release() < release)?;
            Diagnostic::new(
                Severity::Warning,
                Unverified::BeyondDatabase { newest: newest.name().to_owned() },
            )
        }
        Platform::Any | Platform::Macos { .. } | Platform::Windows { .. } => return None,
    })
}

/// What a file is, and how much it matters in a wheel that claims to be pure.
fn binary_kind(file: &NativeFile) -> Option<(BinaryKind, Severity)> {
    Some(match &file.content {
        // Pure wheels carry Windows speed-ups that no other system ever looks for.
        Content::Foreign(foreign) if foreign.format == Format::Pe && file.extension().is_some() => {
            (BinaryKind::Extension, Severity::Warning)
        }
        _ if file.extension().is_some() => (BinaryKind::Extension, Severity::Error),
        Content::Elf(elf) if !elf.is_executable() => (BinaryKind::Library, Severity::Warning),
        Content::Foreign(foreign) if foreign.is_library => (
            BinaryKind::Library,
            if foreign.format == Format::MachO { Severity::Warning } else { Severity::Note },
        ),
        Content::Elf(_) | Content::Foreign(_) => (BinaryKind::Executable, Severity::Note),
        _ => return None,
    })
}

/// Damage, flattened links and unsafe search paths.
pub fn check_files(installation: &Installation) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, file) in installation.judged_files() {
        let name = text::file_name(&file.path);
        let is_library = name.ends_with(".so") || name.contains(".so.");
        match &file.content {
            Content::Damaged(cause) | Content::OverLimit(cause) | Content::Unreadable(cause) => {
                // Installed test suites hold broken ELF files on purpose.
                let severity = if is_library || installation.kind != Kind::Environment {
                    Severity::Error
                } else {
                    Severity::Warning
                };
                found.push(in_file(
                    installation,
                    id,
                    severity,
                    FileProblem::Damaged(cause.clone()),
                ));
            }
            Content::LinkText(link)
                if is_library && !installation.files_named(text::file_name(link)).is_empty() =>
            {
                found.push(in_file(
                    installation,
                    id,
                    Severity::Warning,
                    FileProblem::FlattenedSymlink,
                ));
            }
            Content::Elf(elf) if installation.kind == Kind::Wheel => {
                for entry in elf.search_path() {
                    let (severity, problem) = match expand(entry, "/", None, Libc::Glibc) {
                        Err(_) => (Severity::Warning, FileProblem::SearchPathToken),
                        Ok(directory) if !directory.starts_with('/') => {
                            (Severity::Warning, FileProblem::RelativeSearchPath)
                        }
                        Ok(_) if entry.starts_with('/') => {
                            (Severity::Note, FileProblem::AbsoluteSearchPath)
                        }
                        Ok(_) => continue,
                    };
                    let entry = if entry.is_empty() { EMPTY_ENTRY } else { entry };
                    found.push(
                        in_file(installation, id, severity, problem)
                            .about(Subject::Item(entry.to_owned())),
                    );
                }
            }
            _ => {}
        }
    }
    found
}
