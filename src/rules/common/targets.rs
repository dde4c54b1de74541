//! Targets on which an input does not install, or on which it could not be checked in full.

use crate::diagnostic::{Diagnostic, Problem};
use crate::install::PackageId;
use crate::platform::{Cpython, Tags};
use crate::system::target::{Role, Target};

pub fn not_installable(tags: &Tags, target: &Target) -> Option<Diagnostic> {
    let refuses = target.role >= Role::Distribution && !target.os().installs(tags);
    refuses
        .then(|| Diagnostic::new(Problem::NotInstallable).of_package(PackageId::INPUT).on(target))
}

/// The target's Python cannot use the input. `own` is that of an environment; a wheel has none.
pub fn refused_python(own: Option<Cpython>, python: Cpython, target: &Target) -> Diagnostic {
    let diagnostic = match own {
        Some(own) => Diagnostic::new(Problem::OtherPython { own, python }),
        None => Diagnostic::new(Problem::NotForPython { python }).of_package(PackageId::INPUT),
    };
    diagnostic.on(target)
}

/// A system that was asked for, but that the wheel is not for.
pub fn skipped(name: &str) -> Diagnostic {
    Diagnostic::new(Problem::NotCheckedOn { system: name.to_owned() }).of_package(PackageId::INPUT)
}

/// An environment's own interpreter does not travel to the target.
pub fn without_interpreter(target: &Target) -> Diagnostic {
    Diagnostic::new(Problem::InterpreterElsewhere).on(target)
}
