//! Files that were built for another architecture, C library or operating system than the target.

use crate::diagnostic::{Diagnostic, Exposure, Problem};
use crate::install::Kind;
use crate::load::{Load, Usable};
use crate::loader::OtherBuild;
use crate::rules::system::{SystemRules, in_file};

pub fn check(load: &Load<'_>, rules: &dyn SystemRules) -> Vec<Diagnostic> {
    let (installation, os) = (load.installation, load.target.os().kind());
    let mut found = Vec::new();
    for &package in &installation.judged {
        let usable = Usable::of(installation, package, |content| load.fits(content));
        for (id, file) in installation.files_of(package) {
            let Some(system) = file.content.system() else { continue };
            if load.fits(&file.content) {
                continue;
            }
            let exposure = load.exposure_of_other_build(&usable, file);
            let is_stray = installation.kind == Kind::Environment && exposure != Exposure::Imported;
            let cause = if file.content.os() == Some(os) {
                rules.other_build(&file.content)
            } else if is_stray {
                // Installed packages often carry launchers for other systems; no one needs telling.
                None
            } else {
                Some((Problem::OtherSystem { system }, None))
            };
            if let Some((problem, subject)) = cause {
                found.push(in_file(installation, id, problem).exposed(exposure).about(subject));
            }
        }
    }
    found
}

pub fn problem(build: &OtherBuild) -> Problem {
    match build {
        OtherBuild::Arch(arch) => Problem::OtherArchitecture { arch: arch.clone() },
        OtherBuild::SoftFloat => Problem::SoftFloat,
        OtherBuild::OsAbi => Problem::OtherOsAbi,
        &OtherBuild::Libc(libc) => Problem::OtherLibc { libc },
    }
}
