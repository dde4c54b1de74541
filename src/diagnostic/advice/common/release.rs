//! The wheels of one release taken together, and one release against the one before.

use crate::diagnostic::advice::{Advice, Case};

pub fn lacks_extension(case: &Case<'_>, sibling: &str) -> Advice {
    let are = case.subjects_are("extension");
    Advice::new(format!("{are} in other wheels of the release, but not in this one"))
        .note(format!("compare it with the wheel for {sibling}"))
        .help("look in this wheel's build log for an optional extension that failed to compile")
}

pub fn lacks_module(case: &Case<'_>, sibling: &str) -> Advice {
    Advice::new(format!(
        "{} in other wheels of the release, but not in this one",
        case.subjects_are("module")
    ))
    .note(format!("compare it with the wheel for {sibling}"))
    .help("build every wheel from the same source, each in a clean build directory")
}

pub fn lacks_requirement(case: &Case<'_>, sibling: &str) -> Advice {
    Advice::new(format!(
        "{} required by other wheels of the release, but not by this one",
        case.subjects_are("package")
    ))
    .note(format!("compare it with the wheel for {sibling}"))
    .note("uv and Poetry lock the requirements of one wheel for all of them")
    .help("give every wheel the same requirements, with markers for what differs")
}

pub fn earlier_version(_: &Case<'_>, latest: &str) -> Advice {
    Advice::new(format!("the directory also holds version {latest}, and both would be uploaded"))
        .help("empty the directory before building, or name only the wheels of one version")
}

pub fn excludes_its_python(_: &Case<'_>, constraint: &str) -> Advice {
    Advice::new(format!(
        "Requires-Python is {constraint}, which excludes the Python that the tag names"
    ))
    .note("so no installer takes this wheel")
    .help("correct requires-python, or stop building for this Python")
}

pub fn not_checked_on(_: &Case<'_>, system: &str) -> Advice {
    Advice::new(format!("the wheel was not checked on {system}, as it is for another platform"))
        .note("it was checked against its own tags")
        .help("to check it on a named system too, add one for its platform")
}

pub fn floor_raised(_: &Case<'_>) -> Advice {
    Advice::new("a raised floor")
        .help("use the old release's build image, or its MACOSX_DEPLOYMENT_TARGET")
}

pub fn distributions_lost(_: &Case<'_>) -> Advice {
    Advice::new("distributions lost").help("`wheelabi show` on the new build gives each cause")
}

pub fn instructions_gained(_: &Case<'_>) -> Advice {
    Advice::new("a need for newer processors")
        .help("compare the compiler's -march and -m flags with those of the old release")
}

pub fn platform_lost(_: &Case<'_>) -> Advice {
    Advice::new("platforms lost").help("look for a build job that failed or was left out")
}

pub fn python_lost(_: &Case<'_>) -> Advice {
    Advice::new("Pythons lost").help("compare the build matrix and requires-python with the old")
}

pub fn removed_extension(_: &Case<'_>) -> Advice {
    Advice::new("extensions removed")
        .help("look in the build log for an optional extension that failed to compile")
}

pub fn removed_module(_: &Case<'_>) -> Advice {
    Advice::new("modules removed").help("see that the build backend finds every package")
}

pub fn exports_removed(_: &Case<'_>) -> Advice {
    Advice::new("exports removed").help("export them again, or give the library a new soname")
}

pub fn errors_gained(_: &Case<'_>) -> Advice {
    Advice::new("new errors").help("fix each, or accept it by its own code")
}
