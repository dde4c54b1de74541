//! Imports that lead to no module or to no name.

use crate::diagnostic::Trail;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES, REINSTALL};
use crate::python::resolve::Unbound;
use crate::text;

pub(super) const ANOTHER_PYTHON: &str =
    "install a release that supports this Python, or use another Python";

/// The message with where it holds, and how the import gets to the fault.
pub(super) fn stopped(message: String, trail: &Trail) -> Advice {
    let mut setups = Vec::new();
    if !trail.pythons.is_empty() {
        setups.push(format!(" on Python {}", text::list(&trail.pythons, 8)));
    }
    if !trail.systems.is_empty() {
        setups.push(format!(" on {}", text::list(&trail.systems, 3)));
    }
    let advice = Advice::new(message + &setups.concat());
    let start = match &trail.start {
        Some(start) if trail.is_script => format!("the script {start}"),
        Some(start) if start.ends_with(".py") || start.contains('/') => start.clone(),
        Some(start) => format!("`import {start}`"),
        None => return advice,
    };
    match trail.places.as_slice() {
        [] => advice.note(format!("{start} fails")),
        places => advice.note(format!("{start} fails at {}", places.join(" -> "))),
    }
}

pub fn empty_wheel(_: &Case<'_>) -> Advice {
    Advice::new("the wheel holds no module and no program")
        .fix("tell the build backend where the project's packages are", ASK_PUBLISHER)
}

pub fn metapackage(case: &Case<'_>) -> Advice {
    empty_wheel(case).note("that is fine if it is only meant to install its requirements")
}

pub fn only_data(case: &Case<'_>) -> Advice {
    empty_wheel(case).note("that is fine if it is only meant to install data")
}

pub fn missing(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(format!("{} imported, but missing", case.subjects_are("module")), trail).fix(
        "add it to the wheel, by listing its package or extension for the build backend, or fix \
         the import",
        ASK_PUBLISHER,
    )
}

pub fn missing_in_other(case: &Case<'_>, supplier: &str, trail: &Trail) -> Advice {
    stopped(format!("{} not in {supplier}", case.subjects_are("module")), trail)
        .fix("require a release of that package which has it", MATCHING_RELEASES)
}

pub fn gone(case: &Case<'_>, owner: &str, trail: &Trail) -> Advice {
    stopped(format!("{} missing from the environment", case.subjects_are("module")), trail)
        .note(format!("it was installed as part of {owner}, and deleted since"))
        .help(format!("reinstall {owner} (`pip install --force-reinstall --no-deps`)"))
}

pub fn not_installed(case: &Case<'_>, absent: &[String], trail: &Trail) -> Advice {
    let advice = stopped(format!("{} not installed", case.subjects_are("module")), trail);
    match absent {
        [] => advice.help("install the package that supplies it"),
        _ => advice.help(format!("install {}, which the package requires", text::list(absent, 4))),
    }
}

pub fn above_top(_: &Case<'_>, trail: &Trail) -> Advice {
    stopped("a relative import leads above the top-level package".to_owned(), trail)
        .fix("put the module into the package that it was written for", ASK_PUBLISHER)
}

pub fn no_extension(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(format!("{} named as an extension, but holds no code", case.files_are()), trail)
        .fix("build the extension again", REINSTALL)
}

pub fn not_standard(case: &Case<'_>, change: &str, trail: &Trail) -> Advice {
    stopped(format!("{} not in the standard library", case.subjects_are("name")), trail)
        .note(change)
        .fix("guard the import, require a backport, or narrow Requires-Python", ANOTHER_PYTHON)
}

pub fn other_system(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(format!("{} not available", case.subjects_are("name")), trail)
        .fix("guard the import with a test of sys.platform", "use the package on another system")
}

pub fn missing_name(
    case: &Case<'_>,
    module: &str,
    supplier: &Option<String>,
    cause: &Unbound,
    trail: &Trail,
) -> Advice {
    let of = supplier.as_ref().map(|supplier| format!(" of {supplier}")).unwrap_or_default();
    let advice =
        stopped(format!("{} not defined in {module}{of}", case.subjects_are("name")), trail);
    let advice = match supplier {
        Some(_) => advice.fix("require a release of that package which has it", MATCHING_RELEASES),
        None => advice.fix("define the name, or fix the import", ASK_PUBLISHER),
    };
    match cause {
        Unbound::Never => advice,
        Unbound::Empty => advice
            .note(format!("{module} defines nothing at all"))
            .fix("make sure that the build writes the module's contents", REINSTALL),
        Unbound::NotHere => advice.note("the statement that defines it does not run, or fails"),
        Unbound::Circular => advice
            .note(format!("{module} defines it only later: the imports are circular"))
            .fix("break the cycle, or move the import into a function", ASK_PUBLISHER),
        Unbound::Hidden(file) => advice
            .note(format!("Python imports {module} from another file, and not from {file}"))
            .fix(REMOVE_STALE, REINSTALL),
    }
}

pub fn syntax_error(case: &Case<'_>, reason: &str, trail: &Trail) -> Advice {
    stopped(format!("{} not compile", case.files("does", "do")), trail)
        .note(reason)
        .fix("fix the code, or raise Requires-Python", ANOTHER_PYTHON)
}

pub fn undeclared(case: &Case<'_>, extra_only: &Option<String>, trail: &Trail) -> Advice {
    let message = format!(
        "{} imported, but not among the package's dependencies",
        case.subjects_are("module")
    );
    let advice = stopped(message, trail).fix(
        "add the package that supplies it to the project's dependencies",
        "install the package that supplies it, and tell the publisher",
    );
    match extra_only {
        Some(name) => advice.note(format!("only an extra requires {name}")),
        None => advice,
    }
}

const REMOVE_STALE: &str =
    "remove the one that is left over, and delete the build directory before building again";

pub fn hidden(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(
        format!("{} hidden by another file of the same module", case.subjects_are("file")),
        trail,
    )
    .note("Python takes a package before an extension, and an extension before source")
    .fix(REMOVE_STALE, ASK_PUBLISHER)
}
