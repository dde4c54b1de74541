//! Packages of a lock file that have no wheel. The subject is the package.

use crate::diagnostic::advice::{Advice, Case};
use crate::system::ecosystem;

const LOCK_AGAIN: &str =
    "widen the project's range and lock again, or leave that out of --python and --target";

pub fn nothing_to_install(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} has no wheel or source that can be installed", case.names().concat()))
        .help("take a release with such a wheel, supply one, or exclude the package with a marker")
}

pub fn source_only(case: &Case<'_>) -> Advice {
    let twin = ecosystem::twin(case.package, &[]).filter(|twin| twin.ends_with("-binary"));
    let notes =
        Vec::from_iter(twin.map(|twin| format!("{twin} is the same package, published as wheels")));
    Advice { notes, ..Advice::new(format!("{} must be built from source", case.names().concat())) }
        .help("make sure that its build tools are there, or build a wheel ahead of time")
}

pub fn no_files_in_lock(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} has no files in the lock", case.names().concat()))
        .help("lock again with a current Poetry and an empty cache")
}

pub fn lock_requires_python(_: &Case<'_>, constraint: &str) -> Advice {
    Advice::new(format!("the lock requires Python {constraint}")).help(LOCK_AGAIN)
}

pub fn lock_is_only_for(_: &Case<'_>, marker: &str) -> Advice {
    Advice::new(format!("the lock is only for {marker}")).help(LOCK_AGAIN)
}

pub fn unreadable_wheel(_: &Case<'_>, path: &str, cause: &str) -> Advice {
    Advice::new(format!("{path}: {cause}")).help("download or build the wheel again")
}
