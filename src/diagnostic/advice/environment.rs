//! The state of an environment, and of the process that imports from it.

use super::{Advice, Case};
use crate::platform::Cpython;
use crate::system::System;
use crate::system::ecosystem::system_packages;
use crate::system::target::{Role, TargetSpec};
use crate::text::{count, list};

/// How an environment differs from its target, and what an installer must be told instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Misbuilt {
    /// Such as `aarch64`, `glibc` or `Python 3.11`.
    pub built_for: String,
    pub wanted: String,
    pub packages: Vec<String>,
    /// The platform tags to give pip, best first.
    pub platforms: Vec<String>,
    pub python: Option<Cpython>,
}

pub fn misbuilt(case: &Case<'_>, how: &Misbuilt) -> Advice {
    let Misbuilt { built_for, wanted, packages, platforms, python } = how;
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
            case,
            format!("build a wheel for Python {python}, or name an image with the wheel's Python"),
            format!("install a wheel for Python {python}"),
        )
}

pub(super) fn in_image(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("library");
    Advice::new(format!("{are} in {}, but only known by name", case.target()))
        .help("to check the symbols too, save the image and give that file to --target")
}

/// The command of the target's own package manager where its name tells that, and else the usual ones.
pub(super) fn install_commands(case: &Case<'_>) -> Option<String> {
    let linux = match case.targets {
        [(name, Role::Distribution)] => TargetSpec::described(name),
        _ => None,
    };
    let Some((linux, manager)) = linux.as_ref().and_then(|it| Some((it, it.package_manager()?)))
    else {
        return system_packages::install_commands(case.names());
    };
    let command = manager.command(&case.names())?;
    case.named_target.set(true);
    Some(match linux.image.as_ref().is_some_and(|image| image.is_lambda) {
        true => format!("{command} in an image; for a zip, copy it from there into the zip's lib"),
        false => command,
    })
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

pub fn cannot_open(case: &Case<'_>, reason: &str) -> Advice {
    Advice::new(format!("the system refused to open the file: {reason}")).fix(
        case,
        "nothing",
        "look at its permissions, its file system and the limits of the process",
    )
}

pub fn cannot_map(case: &Case<'_>) -> Advice {
    Advice::new("the kernel refused to map the file")
        .note(
            "its file system is mounted noexec, a security policy forbids it, or the process is \
             out of address space",
        )
        .fix(
            case,
            "nothing, unless the package unpacks libraries into a temporary directory",
            "move the environment (or TMPDIR) off noexec mounts, and look at `ulimit -v` and the \
             audit log",
        )
}

pub fn variable(case: &Case<'_>, settings: &[(&str, String)], helps: &bool) -> Advice {
    let names: Vec<&str> = settings.iter().map(|&(name, _)| name).collect();
    let flag = |name: &&str| format!("--{} ''", name.to_ascii_lowercase().replace('_', "-"));
    let flags = Vec::from_iter(names.iter().map(flag)).join(" ");
    let it = if names.len() == 1 { "it" } else { "them" };
    let (outcome, fix) = match helps {
        true => (case.files("loads", "load"), format!("set {it} wherever this runs")),
        false => (case.files("fails", "fail"), format!("unset or correct {it}")),
    };
    let mut advice = Advice::new(format!("{outcome} only because of {}", list(&names, 2)));
    for (name, value) in settings {
        advice = advice.note(format!("{name}={value}"));
    }
    advice.help(format!("{fix}; `{flags}` checks without {it}"))
}

pub fn not_preloaded(case: &Case<'_>) -> Advice {
    Advice::new(
        "LD_PRELOAD or /etc/ld.so.preload names a file that is absent or for another architecture",
    )
    .note("the program went on without it")
    .fix(case, "nothing, unless the package sets LD_PRELOAD", "correct or remove that entry")
}
