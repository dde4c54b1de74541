//! Extension modules and Python's own symbols.

use crate::diagnostic::Doubt;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, REINSTALL};
use crate::platform::{Cpython, Release};
use crate::text::{list, runs};

pub fn versions(pythons: &[Cpython]) -> String {
    if pythons.is_empty() {
        return "this Python".to_owned();
    }
    format!("CPython {}", runs(pythons))
}

fn are(case: &Case<'_>) -> String {
    case.subjects_are("symbol")
}

pub fn suffix(case: &Case<'_>, not_found_by: &[String], expected: &str) -> Advice {
    Advice::new(format!(
        "{} a suffix that is not looked for by Python {}",
        case.files_have(),
        list(not_found_by, 8)
    ))
    .note(format!("it was built for another Python or system; the suffix looked for is {expected}"))
    .note_if(case.doubt != Some(&Doubt::PureFallback), "the import fails with ModuleNotFoundError")
    .fix(
        "build the extension for what the tag says (for abi3: py_limited_api=True), or tag the \
         wheel for the Python that built it",
        REINSTALL,
    )
}

pub fn built_for_gil(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} compiled for CPython with the GIL, but will be loaded by a free-threaded one",
        case.files("seems", "seem")
    ))
    .note("the two builds lay objects out differently, so the import can crash")
    .fix("build it with the free-threaded interpreter's headers, without Py_LIMITED_API", REINSTALL)
}

pub fn missing_hook(case: &Case<'_>, has_other: &bool) -> Advice {
    let fix = match has_other {
        true => "give the file and the module in its source the same name",
        false => {
            "declare the function with PyMODINIT_FUNC, named after the file, and let no version \
             script hide it"
        }
    };
    Advice::new(format!("{} the init function that import calls", case.files("lacks", "lack")))
        .note("importing it fails with \"dynamic module does not define module export function\"")
        .fix(fix, ASK_PUBLISHER)
}

pub fn hook_of_other_python(case: &Case<'_>, python: &Cpython, hook: &str) -> Advice {
    let lack = case.files("lacks", "lack");
    Advice::new(format!("{lack} the init function that CPython {python} calls"))
        .note(format!("it has only {hook}"))
        .fix("build it for that Python, or tag it for those that it is for", ASK_PUBLISHER)
}

pub fn not_in_python(case: &Case<'_>, pythons: &[Cpython]) -> Advice {
    Advice::new(format!("{} missing from {}", are(case), versions(pythons)))
        .note("the code was written or compiled for another version of Python")
        .fix(
            "compile against the headers of each Python that the tag admits, and regenerate \
             Cython or other generated code",
            format!("{REINSTALL}, or install a release that supports this Python"),
        )
}

pub fn in_some_patch_releases(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} only in some patch releases or builds of this CPython", are(case))).fix(
        "build with the oldest patch release that you support, or state a newer one in \
         Requires-Python",
        "update Python to its latest patch release, or build the package from source",
    )
}

pub fn unknown_private(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} spelled like Python's, but in no CPython known here", are(case)))
        .note("debug builds, older versions and PyPy export names that releases do not")
        .fix("keep to the public C API of each Python that the tag admits", REINSTALL)
}

pub fn loaded_outside_python(_: &Case<'_>) -> Advice {
    Advice::new("the Python that the file is for exports this symbol")
        .note(
            "so something else loaded it: another Python, ldd, or a program that embeds Python \
             without exporting it",
        )
        .fix(
            "a program that embeds Python must link with -rdynamic, or open libpython with \
             RTLD_GLOBAL",
            "import it with the Python it was installed for; from ldd this message is harmless",
        )
}

pub fn fpectl(case: &Case<'_>) -> Advice {
    case.named_subject.set(true);
    Advice::new("PyFPE_jbuf is needed, which only Pythons built with --with-fpectl have")
        .fix("build with a Python configured without --with-fpectl", REINSTALL)
}

pub fn stable_since_later(case: &Case<'_>, promised: &Release) -> Advice {
    let Release { major, minor, .. } = promised;
    let are = are(case);
    Advice::new(format!("{are} not in the stable ABI of Python {promised}, as the tag promises"))
        .fix(
            format!(
                "define Py_LIMITED_API as 0x{major:02X}{minor:02X}0000, or tag the wheel for the \
             version that added the newest of them"
            ),
            ASK_PUBLISHER,
        )
}

pub fn not_stable(case: &Case<'_>, lacking: &[Cpython]) -> Advice {
    outside_stable_abi(case).note(format!("the import fails on {}", versions(lacking)))
}

pub fn exported_but_not_stable(case: &Case<'_>) -> Advice {
    outside_stable_abi(case)
        .note("every known CPython that the tag admits exports them, but a later one need not")
}

fn outside_stable_abi(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} outside the stable ABI", are(case))).fix(
        "define Py_LIMITED_API when compiling, or build a wheel for each Python version",
        ASK_PUBLISHER,
    )
}

pub fn unicode(case: &Case<'_>, narrow: &bool) -> Advice {
    let (built, tag) = if *narrow { ("narrow (UCS2)", "cp27m") } else { ("wide (UCS4)", "cp27mu") };
    let are = are(case);
    Advice::new(format!("{are} only in {built} builds of Python, which the tag does not mean"))
        .fix(format!("tag the wheel {tag}, or build with the other kind of Python"), REINSTALL)
}
