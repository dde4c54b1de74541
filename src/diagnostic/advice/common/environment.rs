//! The state of an environment.

use crate::diagnostic::advice::{Advice, Case};
use crate::platform::Cpython;
use crate::text::{count, list};

const REINSTALL: &str = "reinstall the package (`pip install --force-reinstall --no-deps`)";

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
        .note("extensions were checked against wheelabi's data on that Python version instead")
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

pub fn file_gone(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} installed with the package, but deleted since",
        case.files("was", "were")
    ))
    .help(REINSTALL)
}

pub fn changed(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} from what was installed, as listed in RECORD",
        case.files("differs", "differ")
    ))
    .note("something changed or deleted files after the installation")
    .help(REINSTALL)
}

pub fn source_gone(_: &Case<'_>, source: &str) -> Advice {
    Advice::new(format!("the source of an editable install is gone: {source} does not exist"))
        .help("install the package again from where its source is now, or without --editable")
}

pub fn requirement_absent(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} required, but not installed", case.subjects_are("package")))
        .help("install what is missing, or install the package again without --no-deps")
}

pub fn requirement_out_of_range(case: &Case<'_>, range: &str, installed: &str) -> Advice {
    let are = case.subjects_are("package");
    Advice::new(format!("{are} installed in version {installed}, but {range} is required"))
        .note_if(!case.is_unexposed, "the package imports it, so the mismatch can break the import")
        .help("install a version in that range, or a release of the package that admits this one")
}

pub fn shared_file(case: &Case<'_>, [one, other]: &[String; 2]) -> Advice {
    Advice::new(format!("{} to both {one} and {other}", case.files("belongs", "belong")))
        .note("the later install overwrote the earlier, and uninstalling either breaks the other")
        .help("uninstall both, and then install only the one that you need")
}

pub fn shared_equal_file(case: &Case<'_>, owners: &[String; 2]) -> Advice {
    let note = "both ship the same contents, but uninstalling either breaks the other";
    Advice { notes: vec![note.to_owned()], ..shared_file(case, owners) }
}

pub fn hidden_by_python_path(case: &Case<'_>, directory: &str) -> Advice {
    let are = case.subjects_are("module");
    Advice::new(format!("{are} imported from {directory}, and not from the installed package"))
        .note("PYTHONPATH puts that directory before site-packages")
        .help("take the directory out of PYTHONPATH, or uninstall the package")
}

pub fn too_deep_in_zip(_: &Case<'_>) -> Advice {
    Advice::new("the zip holds its packages in a directory that Lambda does not import from")
        .note("a function imports from the top of its zip, and a layer from its `python` directory")
        .help("zip the contents of that directory and not the directory itself; for a layer, put them in `python`")
}
