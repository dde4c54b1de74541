//! Faults of an environment as such: its interpreter, links, files and records.

use crate::diagnostic::{Diagnostic, Problem};
use crate::install::Installation;
use crate::install::environment::{Trouble, TroubleKind};

/// `is_sealed` is for a venv in an image or a sysroot, whose links can lead nowhere else.
pub fn check(
    installation: &Installation,
    troubles: &[Trouble],
    is_sealed: bool,
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for Trouble { path, package, kind } in troubles {
        if package.is_some_and(|package| !installation.judged.contains(&package)) {
            continue;
        }
        let problem = match kind.clone() {
            TroubleKind::MissingInterpreter(cause) if is_sealed => Problem::NoInterpreter { cause },
            TroubleKind::MissingInterpreter(cause) => Problem::MissingInterpreter { cause },
            TroubleKind::BrokenLink(cause) => Problem::Unreadable { cause: cause.to_string() },
            TroubleKind::Unreadable(cause) => Problem::Unreadable { cause },
            TroubleKind::DamagedRecord(cause) => Problem::DamagedRecord { cause },
            TroubleKind::LeftBehind(python) => Problem::LeftBehind { python },
            TroubleKind::TooDeep => Problem::TooDeepInZip,
            TroubleKind::MissingFile => {
                Problem::Unreadable { cause: "RECORD lists it, but it is gone".into() }
            }
        };
        found.push(Diagnostic::new(problem).of_package(*package).in_file(path));
    }
    found
}
