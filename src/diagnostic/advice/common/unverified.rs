//! What was not checked, and how to have it checked.

use crate::diagnostic::advice::{Advice, Case};
use crate::system::target::Role;
use crate::text::list;

const REAL_SYSTEM: &str =
    "check against the real system, with --target and its image, sysroot or snapshot";

pub fn unchecked_symbol(case: &Case<'_>) -> Advice {
    let (are, it) = (case.subjects_are("symbol"), case.it());
    Advice::new(format!("{are} not checked, because a library that may define {it} is not at hand"))
        .fix(
            "pass the wheel that ships that library with --with",
            "install the missing libraries and check again",
        )
}

pub fn approximate_library(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("library");
    Advice::new(format!("{are} checked only against a recent release"))
        .note("an older system's copy may lack some of the symbols")
        .help(REAL_SYSTEM)
}

pub fn unknown_python(_: &Case<'_>, name: &str) -> Advice {
    Advice::new(format!(
        "calls to Python's C API were not checked, as wheelabi has no data on {name}"
    ))
    .help("install the wheel and run `wheelabi venv`, which reads the real interpreter")
}

pub fn interpreter_elsewhere(case: &Case<'_>) -> Advice {
    let on = case.on();
    Advice::new(format!("the interpreter is not part of the environment, and was not checked{on}"))
        .help("make sure that the same Python version is installed there")
}

pub fn headers_only(_: &Case<'_>, system: &str) -> Advice {
    Advice::new(format!(
        "symbols are not checked for {system}; only the binaries' headers were checked against \
         the tag"
    ))
    .help(format!("import it once on {system}"))
}

pub fn unknown_platform(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("platform");
    Advice::new(format!("{are} not known, so nothing was checked against it"))
        .help("import it once on that system; if the tag is mistyped, retag with `wheel tags`")
}

pub fn beyond_database(case: &Case<'_>, newest: &str) -> Advice {
    let are = case.subjects_are("tag");
    Advice::new(format!(
        "{are} newer than any system that wheelabi knows, so {newest} was checked instead"
    ))
    .help("update wheelabi, or retag")
}

pub fn host_cannot_run(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "this machine cannot run the input, so it was checked against {} instead",
        case.target()
    ))
    .help("name the machine that it is for with --target")
}

pub fn system_not_read(case: &Case<'_>, system: &str) -> Advice {
    let target = case.target();
    Advice::new(format!(
        "it was checked against wheelabi's data on {target}, and not the real files of \
         {system} and Python"
    ))
    .help("to check it against another release or architecture, give its tag to --target")
}

pub fn machine_remark(case: &Case<'_>, remark: &str) -> Advice {
    Advice::new(format!("on {}: {remark}", case.target())).help(REAL_SYSTEM)
}

pub fn absent_entries(case: &Case<'_>, variable: &str, entries: &[String]) -> Advice {
    let advice =
        Advice::new(format!("{variable} names {}, not found{}", list(entries, 3), case.on()));
    match case.has_role(Role::Machine) {
        true => advice.help("correct the path, or drop it; the loader skips it"),
        false => advice.help(REAL_SYSTEM),
    }
}
