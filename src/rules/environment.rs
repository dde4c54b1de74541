//! Faults of an environment as such: its interpreter, links, files and records.

use crate::diagnostic::{Diagnostic, Problem};
use crate::install::Installation;
use crate::install::environment::{Trouble, TroubleKind};

/// Nothing here shows that an import fails; where one does, the loader model says so.
pub fn check(installation: &Installation, troubles: &[Trouble]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for Trouble { path, package, kind } in troubles {
        if package.is_some_and(|package| !installation.judged.contains(&package)) {
            continue;
        }
        let problem = match kind.clone() {
            TroubleKind::MissingInterpreter(cause) => Problem::MissingInterpreter { cause },
            TroubleKind::BrokenLink(cause) => Problem::Unreadable { cause: cause.to_string() },
            TroubleKind::Unreadable(cause) => Problem::Unreadable { cause },
            TroubleKind::DamagedRecord(cause) => Problem::DamagedRecord { cause },
            TroubleKind::LeftBehind(python) => Problem::LeftBehind { python },
            TroubleKind::MissingFile => {
                Problem::Unreadable { cause: "RECORD lists it, but it is gone".into() }
            }
        };
        found.push(Diagnostic::new(problem).of_package(*package).in_file(path));
    }
    found
}
