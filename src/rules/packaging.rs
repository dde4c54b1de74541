//! What is wrong with a wheel or its files on any system: tags, placement and damage.

use crate::binary::Content;
use crate::diagnostic::{BinaryKind, Diagnostic, EMPTY_ENTRY, Exposure, Problem, Subject};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{FileId, Installation, Kind, NativeFile, PackageId};
use crate::platform::{Libc, Platform, PlatformTag, Tags};
use crate::rules::{exposure, in_file};
use crate::system::linux::expand;

use crate::text;

/// `platforms` are the tags that it is checked against: its own, or those of `--target`.
pub fn check_wheel(
    wheel: &Wheel,
    installation: &Installation,
    platforms: &[PlatformTag],
) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(file_name(wheel).map(Diagnostic::new));
    found.extend(super::tags::check(&wheel.tags, platforms));
    if let Some(cause) = wheel.refusal.clone() {
        found.push(Diagnostic::new(Problem::InstallerRefuses { cause }));
    }
    let is_native = |file: &NativeFile| !matches!(file.content, Content::LinkText(_));
    if wheel.tags.are_for_known_systems()
        && !installation.judged_files().any(|(_, file)| is_native(file))
    {
        found.push(Diagnostic::new(Problem::NoNativeCode));
    }
    found.extend(super::other_builds::in_none_wheel(&wheel.tags, installation));
    for tag in &wheel.tags.platforms {
        if let Platform::Embedded(platform) = &tag.platform
            && platform.why_no_installer_takes().is_none()
        {
            found.extend(super::embedded::check(installation, platform));
        }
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
