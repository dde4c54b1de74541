//! The state of an environment, and of the process that imports from it.

use super::{Advice, Case};
use crate::platform::Cpython;
use crate::text::list;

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
