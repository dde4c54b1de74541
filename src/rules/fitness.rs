//! Files built for another architecture, C library or operating system than the target.

use super::{Run, in_file};
use crate::binary::{Content, Format};
use crate::diagnostic::{Diagnostic, FileProblem, Severity, Subject};
use crate::install::{FileId, Installation, Kind, NativeFile, Place};
use crate::loader::{Misfit, misfit};
use crate::platform::Libc;
use crate::system::target::Target;
use crate::text;

pub(super) fn fits(file: &NativeFile, target: &Target) -> bool {
    file.elf().is_some_and(|elf| misfit(elf, target).is_none())
}

/// musl answers to glibc's library names, so it loads what glibc would not load in reverse.
pub(super) fn may_load(installation: &Installation, target: &Target, id: FileId) -> bool {
    let Some(elf) = installation.file(id).elf() else { return false };
    match misfit(elf, target) {
        None => true,
        Some(Misfit::Libc(Libc::Glibc)) => {
            !elf.is_executable() && severity(installation, target, id) == Severity::Error
        }
        Some(_) => false,
    }
}

pub(super) fn check(run: &Run<'_>) -> Vec<Diagnostic> {
    let (installation, target) = (run.installation, run.target);
    let mut found = Vec::new();
    for (id, file) in installation.judged_files().filter(|(_, file)| !fits(file, target)) {
        let severity = severity(installation, target, id);
        let stray = severity < Severity::Error;
        let problem = match &file.content {
            Content::Elf(elf) => {
                misfit(elf, target).map(|misfit| FileProblem::Misfit { misfit, stray })
            }
            // Installed packages often carry launchers for other systems; no one needs telling.
            Content::Foreign(_) if stray && installation.kind == Kind::Environment => None,
            Content::Foreign(foreign) => {
                Some(FileProblem::Format { format: format_name(foreign.format), stray })
            }
            _ => None,
        };
        let is_libc = matches!(problem, Some(FileProblem::Misfit { misfit: Misfit::Libc(_), .. }));
        let needed = file.elf().into_iter().flat_map(|elf| &elf.dynamic.needed);
        let subject = needed
            .filter(|name| is_libc && name.starts_with("libc."))
            .map(|name| Subject::library(name))
            .next();
        found.extend(
            problem.map(|problem| Diagnostic {
                subject,
                ..in_file(installation, id, severity, problem)
            }),
        );
    }
    found
}

pub(super) fn format_name(format: Format) -> &'static str {
    match format {
        Format::MachO => "macOS",
        Format::Pe => "Windows",
    }
}

fn severity(installation: &Installation, target: &Target, id: FileId) -> Severity {
    let file = installation.file(id);
    let stem =
        |file: &'_ NativeFile| text::file_name(&file.path).split('.').next().map(str::to_owned);
    let mut usable = installation
        .files_of(id.package)
        .map(|(_, file)| file)
        .filter(|file| fits(file, target))
        .peekable();
    let none_fits = usable.peek().is_none();
    if usable.any(|twin| stem(twin) == stem(file)) {
        return Severity::Note;
    }
    // Firmware and other static images are data; a wheel of nothing but foreign programs is not.
    let is_for_linux = file.elf().is_some_and(|elf| elf.dynamic.present);
    let is_for_macos = matches!(&file.content, Content::Foreign(foreign) if foreign.format == Format::MachO && foreign.is_library);
    // macOS keeps `.so` for modules; its libraries end in `.dylib`.
    let is_module = file.extension().is_some() || (is_for_macos && file.path.ends_with(".so"));
    let is_script = file.place == Place::Script && file.elf().is_some();
    // A package that works here may carry extensions that only another system looks for.
    let is_spare = match &file.content {
        Content::Foreign(foreign) => {
            !none_fits && (foreign.format == Format::Pe || installation.kind == Kind::Environment)
        }
        _ => false,
    };
    match installation.kind {
        _ if is_script || (is_module && !is_spare) => Severity::Error,
        Kind::File => Severity::Error,
        Kind::Wheel if none_fits && (is_for_linux || is_for_macos) => Severity::Error,
        Kind::Wheel if file.elf().is_some() => Severity::Warning,
        Kind::Environment if none_fits && is_for_linux => Severity::Warning,
        Kind::Wheel | Kind::Environment => Severity::Note,
    }
}
