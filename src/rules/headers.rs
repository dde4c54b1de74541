//! Files built for another architecture or operating system than a macOS or Windows target.

use super::exposure::Usable;
use crate::diagnostic::{Diagnostic, Problem};
use crate::install::NativeFile;
use crate::platform::{Arch, OsKind};
use crate::rules::{Run, in_file};

pub(super) fn check(run: &Run<'_>, format: OsKind, arch: Arch) -> Vec<Diagnostic> {
    let installation = run.installation;
    let fits = |file: &NativeFile| file.content.is_for(format, arch);
    let mut found = Vec::new();

    for &package in &installation.judged {
        let usable = Usable::of(installation, package, fits);
        for (id, file) in installation.files_of(package).filter(|(_, file)| !fits(file)) {
            let problem =
                match (file.content.os().filter(|&os| os == format), file.content.system()) {
                    (Some(_), _) => {
                        Problem::MissingSlice { wanted: format.arch_name(arch).to_owned() }
                    }
                    (None, Some(system)) => Problem::OtherSystem { system },
                    (None, None) => continue,
                };
            found.push(
                in_file(installation, id, problem)
                    .exposed(usable.on_other_system(format, arch, file)),
            );
        }
    }
    found
}
