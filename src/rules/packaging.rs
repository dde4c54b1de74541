//! What is wrong with a wheel or its files on any system: tags, placement and damage.

use crate::binary::Content;
use crate::diagnostic::{BinaryKind, Diagnostic, EMPTY_ENTRY, Exposure, Problem, Subject};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{FileId, Installation, Kind, PackageId};
use crate::loader::expand;
use crate::platform::{Libc, Platform, PlatformTag, PythonTag, Tags};
use crate::rules::{exposure, in_file};
use crate::system::database;
use crate::system::target::TargetSpec;
use crate::text;

/// `platforms` are the tags that it is checked against: its own, or those of `--target`.
pub fn check_wheel(
    wheel: &Wheel,
    installation: &Installation,
    platforms: &[PlatformTag],
) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(file_name(wheel).map(Diagnostic::new));
    found.extend(python_tags(&wheel.tags));
    found.extend(super::other_builds::in_none_wheel(&wheel.tags, installation));
    for tag in platforms {
        let Some(problem) = platform_tag(tag) else { continue };
        found.push(Diagnostic::new(problem).about(Subject::Item(tag.text.clone())));
    }
    found.extend(
        installation.judged_files().filter_map(|(id, _)| placement(wheel, installation, id)),
    );
    for (name, cause) in &wheel.mismatches {
        found.push(
            Diagnostic::new(Problem::FailsVerification { cause: cause.clone() }).in_file(name),
        );
    }
    found.into_iter().map(|diagnostic| diagnostic.of_package(PackageId::INPUT)).collect()
}

fn file_name(wheel: &Wheel) -> Option<Problem> {
    if wheel.renamed {
        let (name, version) = (wheel.metadata.name.replace('-', "_"), &wheel.metadata.version);
        return Some(Problem::Renamed { proper: format!("{name}-{version}-{}.whl", wheel.tags) });
    }
    match &wheel.declared_tags {
        Some(declared) if declared.same_promise(&wheel.tags) => None,
        declared => Some(Problem::TagsDiffer { declared: declared.as_ref().map(Tags::to_string) }),
    }
}

fn python_tags(tags: &Tags) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (spelling, tag) in tags.python_tags() {
        // `cp38.cp39-cp38.cp39` spells impossible pairs along with the intended ones.
        let PythonTag::Impossible(reason) = tag else { return Vec::new() };
        found.push(
            Diagnostic::new(Problem::ImpossiblePythonTag { reason }).about(Subject::Item(spelling)),
        );
    }
    found
}

fn platform_tag(tag: &PlatformTag) -> Option<Problem> {
    match tag.platform {
        Platform::Linux(_) => Some(Problem::PlainLinuxTag),
        Platform::Unknown => Some(Problem::UnknownPlatform),
        Platform::Portable { libc, release, arch } => {
            if TargetSpec::Tag(tag.clone()).targets(arch, None).is_err() || !tag.alias_exists() {
                let oldest = database::policies(arch, libc).first().map(|policy| policy.tag());
                return Some(Problem::NoSuchPlatform { oldest });
            }
            let newest =
                database::newest(arch, libc).filter(|newest| newest.release() < release)?;
            Some(Problem::BeyondDatabase { newest: newest.name().to_owned() })
        }
        Platform::Any | Platform::Macos { .. } | Platform::Windows { .. } => None,
    }
}

/// Native code where the wheel declares pure Python.
fn placement(wheel: &Wheel, installation: &Installation, id: FileId) -> Option<Diagnostic> {
    let file = installation.file(id);
    file.content.system()?;
    let kind = if file.extension().is_some() {
        BinaryKind::Extension
    } else if file.content.is_program() {
        BinaryKind::Executable
    } else {
        BinaryKind::Library
    };
    if wheel.tags.platforms.iter().any(|tag| tag.platform == Platform::Any) {
        let diagnostic = in_file(installation, id, Problem::InPureWheel { kind });
        return Some(diagnostic.exposed(exposure::in_pure_wheel(file, kind)));
    }
    match data_scheme(&file.name) {
        _ if kind == BinaryKind::Executable => None,
        Some(("purelib", _)) => Some(in_file(installation, id, Problem::UnderPurelib)),
        None if wheel.root_is_purelib => Some(Diagnostic::new(Problem::RootIsPurelib)),
        _ => None,
    }
}

/// Damage, flattened links and unsafe search paths.
pub fn check_files(installation: &Installation) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, file) in installation.judged_files() {
        if let Some(cause) = file.content.failure() {
            let diagnostic =
                in_file(installation, id, Problem::Damaged { cause: cause.to_owned() });
            found.push(diagnostic.exposed(exposure::of_damaged(installation, file)));
        }
        // Where an import needs the link, the loader model says so.
        if let Content::LinkText(link) = &file.content
            && text::is_library_name(&file.path)
            && !installation.files_named(text::file_name(link)).is_empty()
        {
            found.push(
                in_file(installation, id, Problem::FlattenedSymlink).exposed(Exposure::Standalone),
            );
        }
        let Some(elf) = file.elf().filter(|_| installation.kind == Kind::Wheel) else { continue };
        for entry in elf.search_path() {
            let Some(problem) = search_path_entry(entry) else { continue };
            let entry = if entry.is_empty() { EMPTY_ENTRY } else { entry };
            found.push(in_file(installation, id, problem).about(Subject::Item(entry.to_owned())));
        }
    }
    found
}

fn search_path_entry(entry: &str) -> Option<Problem> {
    match expand(entry, "/", None, Libc::Glibc) {
        Err(_) => Some(Problem::SearchPathToken),
        Ok(directory) if !directory.starts_with('/') => Some(Problem::RelativeSearchPath),
        Ok(_) => entry.starts_with('/').then_some(Problem::AbsoluteSearchPath),
    }
}
