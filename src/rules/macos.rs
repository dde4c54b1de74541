//! What only Macos refuses.

use crate::binary::{Details, Format};
use crate::diagnostic::{Diagnostic, Doubt, Problem, Systems};
use crate::install::Installation;
use crate::rules::{Run, in_file};
use crate::system::macos::Macos;

pub(super) fn check(run: &Run<'_>, macos: &Macos) -> Vec<Diagnostic> {
    let mut found = super::headers::check(run, Format::MachO, &macos.arch);
    found.extend(too_new(run.installation, macos));
    found
}

fn too_new(installation: &Installation, macos: &Macos) -> Vec<Diagnostic> {
    let (mut found, promised) = (Vec::new(), macos.release);
    for (id, file) in installation.judged_files() {
        let content = file.content.clone().for_arch(&macos.arch);
        let Some(slice) = content.slice().filter(|slice| slice.arch == macos.arch) else {
            continue;
        };
        let Details::MachO(details) = &slice.details else { continue };
        let Some(needs) = details.minimum.filter(|&needs| needs > promised) else { continue };
        // From macOS 11 on, a tag cannot name a minor release.
        let is_minor = needs.major >= 11 && needs.major == promised.major;
        let doubt = is_minor.then_some(Doubt::OnlySome(Systems::EarlyMacos));
        let problem = Problem::MacosVersion { needs, promised, arch: slice.arch.into() };
        found.push(in_file(installation, id, problem).doubted(doubt));
    }
    found
}
