//! Faults of an environment as such: its interpreter, links, files and records.

use crate::diagnostic::{Diagnostic, PackagingProblem, Severity};
use crate::install::Installation;
use crate::install::environment::{Trouble, TroubleKind};

pub fn check(installation: &Installation, troubles: &[Trouble]) -> Vec<Diagnostic> {
    let judged = troubles.iter().filter(|trouble| {
        trouble.package.is_none_or(|package| installation.judged.contains(&package))
    });
    let diagnostic = |trouble: &Trouble| {
        // Nothing here shows that an import fails; where one does, the loader model says so.
        let problem = match &trouble.kind {
            TroubleKind::MissingInterpreter(cause) => {
                PackagingProblem::MissingInterpreter(cause.clone())
            }
            TroubleKind::BrokenLink(cause) => PackagingProblem::Unreadable(cause.to_string()),
            TroubleKind::Unreadable(cause) => PackagingProblem::Unreadable(cause.clone()),
            TroubleKind::DamagedRecord(cause) => PackagingProblem::DamagedRecord(cause.clone()),
            TroubleKind::LeftBehind(python) => PackagingProblem::LeftBehind(*python),
            TroubleKind::MissingFile => {
                PackagingProblem::Unreadable("RECORD lists it, but it is gone".into())
            }
        };
        Diagnostic {
            package: trouble.package,
            ..Diagnostic::new(Severity::Warning, problem).in_file(&trouble.path)
        }
    };
    judged.map(diagnostic).collect()
}
