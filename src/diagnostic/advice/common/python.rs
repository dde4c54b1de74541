//! Extension modules and Python's own symbols.

use crate::diagnostic::Doubt;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, REINSTALL};
use crate::platform::{Cpython, Release, gnu_hash};
use crate::system::database::python::{KNOWN_CPYTHONS, Presence, presence, stable_abi_since};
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
        "{} a name that Python {} will not import",
        case.files_have(),
        list(not_found_by, 8)
    ))
    .note(format!("its suffix is for another Python or system; the right one is {expected}"))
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
        true => {
            "give the module one name, in the build (which names the file) and in its source \
             (PyInit_, PYBIND11_MODULE or #[pymodule])"
        }
        false => {
            "declare the function with PyMODINIT_FUNC, named after the file, and let no version \
             script hide it"
        }
    };
    Advice::new(format!("{} the init function that import calls", case.files("lacks", "lack")))
        .note_if(*has_other, "Python makes that function's name from the file's name")
        .note("importing it fails with \"dynamic module does not define module export function\"")
        .fix(fix, ASK_PUBLISHER)
}

pub fn hook_of_other_python(case: &Case<'_>, python: &Cpython, hook: &str) -> Advice {
    let lack = case.files("lacks", "lack");
    Advice::new(format!("{lack} the init function that CPython {python} calls"))
        .note(format!("it has only {hook}"))
        .fix("build it for that Python, or leave that Python out of the tag", ASK_PUBLISHER)
}

pub fn not_in_python(case: &Case<'_>, pythons: &[Cpython]) -> Advice {
    let added: Option<Vec<Release>> =
        case.names().into_iter().map(|name| added_after(name, pythons)).collect();
    let mut cause = "the code uses what this Python has removed, or never had".to_owned();
    let mut fix = "replace the call".to_owned();
    if let Some(added) = added.into_iter().flatten().max() {
        let guard = format!("#if PY_VERSION_HEX >= {}", version_hex(added));
        cause = format!("the code uses what only Python {added} and later have");
        fix = format!("guard the call with `{guard}`, or build only for Python {added} and later");
    }
    Advice::new(format!("{} missing from {}", are(case), versions(pythons))).note(cause).fix(
        format!(
            "{fix}; if your source has no such call, regenerate any Cython code and build in a \
             clean directory"
        ),
        format!("{REINSTALL}, or install a release that supports this Python"),
    )
}

/// The first Python that has a symbol, of those that are newer than all that lack it.
fn added_after(symbol: &str, lacking: &[Cpython]) -> Option<Release> {
    let (last, name) = (lacking.last()?, symbol.as_bytes());
    let has_it = |python: &&Cpython| {
        python.version > last.version
            && python.free_threaded == last.free_threaded
            && presence(**python, name, gnu_hash(name)) != Presence::Never
    };
    KNOWN_CPYTHONS.iter().find(has_it).map(|python| python.version)
}

fn version_hex(Release { major, minor, .. }: Release) -> String {
    format!("0x{major:02X}{minor:02X}0000")
}

pub fn in_some_patch_releases(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} only in some patch releases or builds of this CPython", are(case))).fix(
        "build with the oldest patch release that you support, or state a newer one in \
         Requires-Python",
        "update Python to its latest patch release, or build the package from source",
    )
}

pub fn unknown_private(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} named like Python's own, but not in any CPython that wheelabi knows",
        are(case)
    ))
    .note("debug builds, older versions and PyPy export names that releases do not")
    .fix("use only Python's public C API", REINSTALL)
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
    let joined = case.names().into_iter().filter_map(stable_abi_since).max().unwrap_or(*promised);
    Advice::new(format!(
        "{} too new for the tag, which promises the stable ABI of Python {promised}",
        are(case)
    ))
    .fix(
        format!(
            "tag the wheel cp{}{}-abi3, or replace each call that the compiler reports as \
                 undeclared under Py_LIMITED_API={}",
            joined.major,
            joined.minor,
            version_hex(*promised)
        ),
        ASK_PUBLISHER,
    )
}

pub fn not_stable(case: &Case<'_>, lacking: &[Cpython]) -> Advice {
    outside_stable_abi(case).note(format!("the import fails on {}", versions(lacking)))
}

pub fn exported_but_not_stable(case: &Case<'_>) -> Advice {
    outside_stable_abi(case)
        .note("the import works on every CPython so far, but may fail on a later one")
}

fn outside_stable_abi(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} outside the stable ABI that the abi3 tag promises", are(case))).fix(
        "define Py_LIMITED_API and replace each call that the compiler then reports as undeclared, \
         or drop the abi3 tag and build a wheel for each Python version",
        ASK_PUBLISHER,
    )
}

pub fn unicode(case: &Case<'_>, narrow: &bool) -> Advice {
    let (built, tag) = if *narrow { ("narrow (UCS2)", "cp27m") } else { ("wide (UCS4)", "cp27mu") };
    let are = are(case);
    Advice::new(format!(
        "{are} only in {built} builds of Python, but the tag is for the other kind"
    ))
    .fix(format!("tag the wheel {tag}, or build with the other kind of Python"), REINSTALL)
}
