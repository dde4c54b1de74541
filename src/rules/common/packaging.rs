//! What is wrong with a wheel on any system: its name, and where its native code lies.

use crate::binary::Content;
use crate::diagnostic::{BinaryKind, Diagnostic, Exposure, Problem};
use crate::install::wheel::{Wheel, data_scheme};
use crate::install::{FileId, Installation, NativeFile};
use crate::platform::{OsKind, Platform, Tags};
use crate::rules::system::in_file;

pub fn check(wheel: &Wheel, installation: &Installation) -> Vec<Diagnostic> {
    let mut found = Vec::from_iter(file_name(wheel).map(Diagnostic::new));
    let is_native = |file: &NativeFile| !matches!(file.content, Content::LinkText(_));
    if wheel.tags.are_for_known_systems()
        && !installation.judged_files().any(|(_, file)| is_native(file))
    {
        found.push(Diagnostic::new(Problem::NoNativeCode));
    }
    found.extend(
        installation.judged_files().filter_map(|(id, _)| placement(wheel, installation, id)),
    );
    found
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
        return Some(diagnostic.exposed(exposure_in_pure_wheel(file, kind)));
    }
    match data_scheme(&file.name) {
        _ if kind == BinaryKind::Executable => None,
        Some(("purelib", _)) => Some(in_file(installation, id, Problem::UnderPurelib)),
        None if wheel.root_is_purelib => Some(Diagnostic::new(Problem::RootIsPurelib)),
        _ => None,
    }
}

/// Pure wheels carry Windows speed-ups and launchers that no other system ever looks for.
fn exposure_in_pure_wheel(file: &NativeFile, kind: BinaryKind) -> Exposure {
    match (kind, file.content.os() == Some(OsKind::Windows)) {
        (BinaryKind::Extension, false) => Exposure::Imported,
        (BinaryKind::Extension, true) | (BinaryKind::Library, false) => Exposure::Standalone,
        (BinaryKind::Library, true) | (BinaryKind::Executable, _) => Exposure::Spare,
    }
}
