//! Files built for another architecture, C library or operating system than a Linux target.

use super::exposure::Usable;
use crate::binary::Content;
use crate::diagnostic::{Diagnostic, Exposure, Problem, Subject};
use crate::install::{Installation, Kind, PackageId};
use crate::loader::{Misfit, misfit};
use crate::platform::Libc;
use crate::rules::{Run, in_file};
use crate::system::target::{Linux, Target};

pub(super) fn fits(content: &Content, target: &Target) -> bool {
    if let Some((format, arch)) = target.foreign_code() {
        return content.is_for(format, arch);
    }
    content.elf().zip(target.linux()).is_some_and(|(elf, linux)| misfit(elf, linux).is_none())
}

pub(super) fn usable<'a>(
    installation: &'a Installation,
    package: PackageId,
    target: &Target,
) -> Usable<'a> {
    Usable::of(installation, package, |file| fits(&file.content, target))
}

/// musl answers to glibc's library names, so it loads what glibc would not load in reverse.
pub(super) fn is_for_glibc_on_musl(content: &Content, target: &Target) -> bool {
    let Some((elf, linux)) = content.elf().zip(target.linux()) else { return false };
    misfit(elf, linux) == Some(Misfit::Libc(Libc::Glibc)) && !elf.is_executable()
}

pub(super) fn check(run: &Run<'_>, linux: &Linux) -> Vec<Diagnostic> {
    let installation = run.installation;
    let mut found = Vec::new();
    for &package in &installation.judged {
        let usable = usable(installation, package, run.target);
        for (id, file) in installation.files_of(package) {
            let problem = match &file.content {
                Content::Elf(elf) => misfit(elf, linux).as_ref().map(problem),
                other => other.system().map(|system| Problem::OtherSystem { system }),
            };
            let Some(problem) = problem else { continue };
            let exposure = usable.on_linux(installation.kind, file);
            // Installed packages often carry launchers for other systems; no one needs telling.
            let is_launcher =
                matches!(problem, Problem::OtherSystem { .. }) && exposure != Exposure::Imported;
            if is_launcher && installation.kind == Kind::Environment {
                continue;
            }
            let libc = file.content.needed().iter().find(|name| name.starts_with("libc."));
            let libc = libc.filter(|_| matches!(problem, Problem::OtherLibc { .. }));
            let diagnostic = in_file(installation, id, problem).exposed(exposure);
            found.push(diagnostic.about(libc.map(|name| Subject::library(name))));
        }
    }
    found
}

pub(super) fn problem(misfit: &Misfit) -> Problem {
    match misfit {
        Misfit::Arch(arch) => Problem::OtherArchitecture { arch: arch.clone() },
        Misfit::SoftFloat => Problem::SoftFloat,
        Misfit::OsAbi => Problem::OtherOsAbi,
        &Misfit::Libc(libc) => Problem::OtherLibc { libc },
    }
}
