//! Tags, names and placement in a wheel.

use crate::diagnostic::BinaryKind;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};

pub fn in_pure_wheel(case: &Case<'_>, kind: &BinaryKind) -> Advice {
    let are = match kind {
        BinaryKind::Extension => case.files("is an extension module", "are extension modules"),
        BinaryKind::Library => case.files("is a shared library", "are shared libraries"),
        BinaryKind::Executable => case.files("is a native program", "are native programs"),
    };
    Advice::new(format!("{are}, in a wheel tagged for any platform"))
        .note(
            "installers give this wheel to every system; its libraries and symbols are checked \
             only with --target",
        )
        .help(
            "build a wheel for each platform (setuptools: list ext_modules, or override \
             has_ext_modules)",
        )
}

pub fn under_purelib(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} native code, but installed to purelib", case.files_are()))
        .note(
            "where purelib and platlib differ (lib and lib64), it lands apart from the files it \
             needs, and repair tools refuse the wheel",
        )
        .help("install it to platlib: declare the package as having extension modules")
}

pub fn root_is_purelib(_: &Case<'_>) -> Advice {
    Advice::new("the wheel holds native code, but its WHEEL file says Root-Is-Purelib: true")
        .help("declare the package as having extension modules, so that it installs to platlib")
}

pub fn no_such_platform(case: &Case<'_>, oldest: &Option<String>) -> Advice {
    let cause = match oldest {
        Some(oldest) => format!("the oldest tag for it is {oldest}"),
        None => "no such tag exists for it".to_owned(),
    };
    Advice::new(format!("{} not defined for that architecture", case.subjects_are("tag")))
        .note(cause)
        .help(format!("retag as {}", case.retag.unwrap_or("one that exists")))
}

pub fn impossible_python(case: &Case<'_>, reason: &str) -> Advice {
    Advice::new(format!("{} accepted by no installer", case.subjects_are("tag")))
        .note(reason)
        .help("let the build back end choose the Python and ABI tags")
}

pub fn tags_differ(_: &Case<'_>, declared: &Option<String>) -> Advice {
    let declared = declared.as_deref().unwrap_or("nothing valid");
    Advice::new("the file name and the WHEEL file disagree on the tags")
        .note(format!("WHEEL says {declared}; installers go by the name, so that was checked"))
        .help("do not rename a wheel: retag it with `wheel tags`, which changes both")
}

pub fn renamed(_: &Case<'_>, proper: &str) -> Advice {
    Advice::new("the file name is not valid for a wheel, so pip and uv refuse it")
        .note("the tags were taken from its WHEEL file")
        .help(format!("rename it to {proper}"))
}

pub fn not_installable(case: &Case<'_>) -> Advice {
    Advice::new(format!("installers{} do not take a wheel with these tags", case.on()))
        .note("its code was checked there all the same")
        .help("make sure that another wheel serves that system")
}

pub fn needs_later(case: &Case<'_>, needs: &str, setting: &str) -> Advice {
    Advice::new(format!("{} built for {needs}, later than the tag promises", case.files_are()))
        .help(format!("build it, bundled libraries too, with {setting}, or retag"))
}

pub fn missing_slice(case: &Case<'_>, wanted: &str) -> Advice {
    Advice::new(format!("{} no {wanted} code, which the tag promises", case.files_have()))
        .help("build every binary for each architecture in the tag, or retag")
}

pub fn fails_verification(case: &Case<'_>, cause: &str) -> Advice {
    Advice::new(format!("{} verification: {cause}", case.files("fails", "fail"))).help(
        "build or download the wheel again; after editing one, rewrite RECORD with `wheel pack`",
    )
}

pub fn unused_ignore(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} matched by no finding", case.subjects_are("ignore"))).help(
        "remove it; if it is for the inputs of another run, configure it with `allow-unused = \
         true`",
    )
}

pub fn unused_in_partial_run(case: &Case<'_>) -> Advice {
    unused_ignore(case)
        .note("this run had wheels of one platform only, and other wheels may need it")
        .help("check all wheels in one run to learn whether it can go")
}

pub fn impossible_platform(case: &Case<'_>, reason: &str) -> Advice {
    Advice::new(format!("{} accepted by no installer", case.subjects_are("tag")))
        .note(reason)
        .help("retag with `wheel tags --platform-tag`")
}

pub fn refused_by_pypi(case: &Case<'_>, reason: &str) -> Advice {
    Advice::new(format!("{} refused by PyPI", case.subjects_are("tag")))
        .note(reason)
        .help("retag with `wheel tags --platform-tag`, if another tag fits; else use another index")
}

pub fn before_database(case: &Case<'_>, oldest: &str) -> Advice {
    Advice::new(format!("{} older than any policy for that architecture", case.subjects_are("tag")))
        .note(format!("it was checked against {oldest}"))
        .help(format!("retag as {oldest}, to promise only what was checked"))
}

pub fn no_native_code(_: &Case<'_>) -> Advice {
    Advice::new("the wheel is tagged for a platform, but holds no native code")
        .note("an optional extension may have failed to compile without failing the build")
        .fix("read the build log; if it is pure Python, tag it py3-none-any", ASK_PUBLISHER)
}
