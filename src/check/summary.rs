//! What a report says beside its findings: what was checked, and against what.

use std::collections::BTreeSet;

use super::{Check, overview};
use crate::binary::Content;
use crate::install::{NativeFile, Promise};
use crate::platform::{Arch, Cpython};
use crate::report::Report;
use crate::system::target::{KNOWN_CPYTHONS, Role};
use crate::text::{self, Text};

pub(super) fn complete(mut report: Report, check: &Check<'_>) -> Report {
    let targets = || check.choice.named().map(|(target, _)| target);
    let contents = || check.installation.judged_files().map(|(_, file)| &file.content);
    report.targets = Text::all(targets().map(|target| &target.label));
    report.packages = check.installation.judged.len();
    report.native_files = check.installation.judged_files().filter(|(_, it)| is_native(it)).count();
    report.partly_read =
        contents().filter_map(Content::contents).filter(|it| it.is_partial).count();
    // The names of a wheel and of its tags tell the architecture and the Python.
    if check.tags().is_none() || targets().any(|target| target.role != Role::Floor) {
        let architectures = BTreeSet::from_iter(targets().filter_map(|it| it.unnamed_arch()));
        report.architectures = architectures.into_iter().map(Arch::name).collect();
        report.pythons = python_names(check);
    }
    if check.settings.layout {
        report.layout = Some(overview::layout(check, report.best_tag.as_deref()).into());
    }
    report
}

/// A member whose checksum is wrong is among the files whatever it holds, so its name must tell.
fn is_native(file: &NativeFile) -> bool {
    let name = text::file_name(&file.name);
    match file.content {
        Content::LinkText(_) => false,
        Content::Damaged(_) => {
            text::is_native_name(name) || !name.contains('.') && !file.name.contains(".dist-info/")
        }
        _ => true,
    }
}

/// As a verdict names them: `3.12`, `3.9+`, `pypy`, or none where any will do.
fn python_names(check: &Check<'_>) -> Vec<Text> {
    let refused = BTreeSet::from_iter(check.choice.refused_pythons.iter().map(|&(_, it)| it));
    if !refused.is_empty() {
        return Text::all(refused.iter().map(Cpython::to_string));
    }
    let pythons = &check.installation.pythons;
    let newest = KNOWN_CPYTHONS.iter().map(|python| python.version).max();
    match (&pythons.promise, &pythons.admitted[..]) {
        (Promise::Other(name), _) => vec![Text::new(name)],
        (Promise::Any | Promise::StableAbi, [first, _, .., last])
            if Some(last.version) == newest =>
        {
            let is_any = KNOWN_CPYTHONS.iter().all(|known| known.version >= first.version)
                || (pythons.promise == Promise::Any && first.version.minor <= 6);
            if is_any { Vec::new() } else { vec![Text::new(format!("{first}+"))] }
        }
        (_, admitted) => Text::all(admitted.iter().map(Cpython::to_string)),
    }
}
