//! The state of an environment.

use crate::diagnostic::advice::{Advice, Case};
use crate::platform::Cpython;
use crate::text::{count, list};

/// How an environment differs from its target, and what an installer must be told instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstalledFor {
    /// Such as `aarch64`, `glibc` or `Python 3.11`.
    pub built_for: String,
    pub wanted: String,
    pub packages: Vec<String>,
    /// The platform tags to give pip, best first.
    pub platforms: Vec<String>,
    pub python: Option<Cpython>,
}

pub fn installed_for_other(case: &Case<'_>, how: &InstalledFor) -> Advice {
    let InstalledFor { built_for, wanted, packages, platforms, python } = how;
    let mut flags: Vec<String> = platforms.iter().map(|tag| format!("--platform {tag}")).collect();
    flags.extend(python.map(|python| format!("--python-version {}", python.version)));
    let has = if wanted.starts_with("Python") { "imports with" } else { "needs" };
    Advice::new(format!(
        "the environment was installed for {built_for}, but {} {has} {wanted}",
        case.target()
    ))
    .note(format!("{} cannot be loaded: {}", count(packages.len(), "package"), list(packages, 6)))
    .help(format!(
        "install the packages again on that system, or for it with `pip install --target DIRECTORY \
         --only-binary :all: {}`",
        flags.join(" ")
    ))
}

pub fn other_python(case: &Case<'_>, own: &Cpython, python: &Cpython) -> Advice {
    Advice::new(format!(
        "the environment is for Python {own}, but {} imports with Python {python}",
        case.target()
    ))
    .note(format!("Python {python} does not look in lib/python{own}, so it finds no package"))
    .help(format!("create it again with Python {python}, or run it with Python {own}"))
}

pub fn not_for_python(case: &Case<'_>, python: &Cpython) -> Advice {
    Advice::new(format!("the wheel is not for Python {python}, which {} has", case.target()))
        .note("its tags or its Requires-Python leave that version out, so installers refuse it")
        .fix(
            format!("build a wheel for Python {python}, or name an image with the wheel's Python"),
            format!("install a wheel for Python {python}"),
        )
}

pub fn missing_interpreter(_: &Case<'_>, cause: &str) -> Advice {
    Advice::new(format!("the environment's interpreter is missing: {cause}"))
        .note("the database's symbols for that Python version stood in")
        .help("install that Python, or create the environment again")
}

pub fn unreadable(case: &Case<'_>, cause: &str) -> Advice {
    Advice::new(format!("{} not checked: {cause}", case.files("was", "were")))
        .help("reinstall the package, or fix the link or the permissions")
}

pub fn damaged_record(_: &Case<'_>, cause: &str) -> Advice {
    Advice::new(format!("a package's list of files is damaged: {cause}"))
        .note("its files were checked, but may be reported under another name")
        .help("reinstall the package")
}

pub fn left_behind(_: &Case<'_>, python: &Cpython) -> Advice {
    Advice::new(format!(
        "packages were left behind by another Python version; Python {python} does not import them"
    ))
    .note("their files were not checked")
    .help("install them again with this interpreter, and delete that directory")
}

pub fn too_deep_in_zip(_: &Case<'_>) -> Advice {
    Advice::new("the zip holds its packages in a directory that Lambda does not import from")
        .note("a function imports from the top of its zip, and a layer from its `python` directory")
        .help("zip the contents of that directory and not the directory itself; for a layer, put them in `python`")
}
