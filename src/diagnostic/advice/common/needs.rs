//! What an import needs besides the package's own modules.

use super::modules::{ANOTHER_PYTHON, stopped};
use crate::diagnostic::Trail;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, REINSTALL};
use crate::python::NewType;

pub fn missing_data(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(format!("{} read on import, but missing", case.subjects_are("file")), trail).fix(
        "put the file inside the package, and list it as package data for the build backend",
        REINSTALL,
    )
}

pub fn missing_metadata(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(
        format!("{} looked up on import, but not installed", case.subjects_are("package")),
        trail,
    )
    .note("importlib.metadata takes the name of a project, which may differ from its module's")
    .fix(
        "give it the `name` of pyproject.toml, or add that package to the dependencies",
        format!("install that package with its .dist-info directory, or {ASK_PUBLISHER}"),
    )
}

pub fn type_too_new(case: &Case<'_>, form: &NewType, trail: &Trail) -> Advice {
    let what = match form {
        NewType::Generic => "a built-in type with parameters, such as `list[int]`,",
        NewType::Union => "a union of types, such as `int | None`,",
    };
    let minor = form.since();
    stopped(format!("{} a form of type that fails", case.files("uses", "use")), trail)
        .note(format!("{what} raises TypeError before Python 3.{minor}"))
        .fix(
            format!(
                "raise Requires-Python to 3.{minor}, or use the forms of `typing`; for annotations, \
                 `from __future__ import annotations` is enough"
            ),
            ANOTHER_PYTHON,
        )
}

pub fn raises(case: &Case<'_>, trail: &Trail) -> Advice {
    stopped(format!("{} an exception when imported", case.files("raises", "raise")), trail).fix(
        "narrow Requires-Python or the wheel's tags to where the code agrees to run",
        "read the message at that line, which should say what the package needs",
    )
}

pub fn left_to_requirements(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} imported, and it is not known which requirement supplies that",
        case.subjects_are("module")
    ))
    .note("no requirement has a similar name, and their contents were not checked")
    .help("check with --online, or pass the requirements' wheels with --with")
}
