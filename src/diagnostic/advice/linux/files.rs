//! ELF files that are for another Linux, unsafe to load or wrongly tagged, and the loader's variables.

use crate::diagnostic::EMPTY_ENTRY;
use crate::diagnostic::advice::common::files::{CLEAN_BUILD, other_build};
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};
use crate::platform::Libc;
use crate::text::{list, shell_word};

pub fn loader_aborted(_: &Case<'_>) -> Advice {
    Advice::new("the loader aborted on a file whose tables contradict each other")
        .note("that typically follows when patchelf removes or renames a needed library")
        .check_to_learn_more()
}

pub fn other_os_abi(case: &Case<'_>) -> Advice {
    let message =
        format!("{} marked for another operating system, which glibc refuses", case.files_are());
    other_build(case, message, CLEAN_BUILD)
}

pub fn soft_float(case: &Case<'_>) -> Advice {
    let message =
        format!("{} built for ARM's soft-float ABI, but armv7l means hard-float", case.files_are());
    other_build(case, message, "build with a gnueabihf toolchain (-mfloat-abi=hard)")
}

pub fn other_libc(case: &Case<'_>, libc: &Libc) -> Advice {
    let (linked, present, rebuild) = match libc {
        Libc::Glibc => ("glibc", "musl", "build in the musllinux image"),
        Libc::Musl => ("musl or another C library", "glibc", "build in a manylinux image"),
    };
    let message = format!(
        "{} linked against {linked}, but {} has {present}",
        case.files_are(),
        case.target()
    );
    other_build(case, message, rebuild)
}

pub fn no_open(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} marked as not to be opened with dlopen", case.files_are())).fix(
        "link without -z nodlopen",
        "load the file at start-up with LD_PRELOAD, and tell its publisher",
    )
}

pub fn interpreter(case: &Case<'_>, wanted: &str, present: &str) -> Advice {
    let (names, present) = (case.files("names", "name"), shell_word(present));
    Advice::new(format!("{names} the dynamic loader {wanted}, which {} lacks", case.target()))
        .note("starting it fails with \"No such file or directory\"")
        .fix(format!("run `patchelf --set-interpreter {present}` on the file"), ASK_PUBLISHER)
}

pub fn relative_search_path(case: &Case<'_>) -> Advice {
    let has_empty_entry = case.names().contains(&EMPTY_ENTRY);
    let has_quotes = case.names().iter().any(|entry| entry.starts_with(['\'', '"']));
    let help = match has_quotes {
        true => {
            "take one layer of quotes off the linker's option where no shell reads it (CMake, \
                 Meson, setuptools), so that each entry begins with $ORIGIN"
        }
        false => "begin each entry with $ORIGIN, quoted so that the shell and make leave it alone",
    };
    Advice::new(format!("{} the working directory for libraries", case.files("searches", "search")))
        .note_if(
            has_quotes,
            "the search path holds literal quotes, which the loader takes as part of a relative \
             directory's name",
        )
        .note("whoever can write to the user's working directory can have code loaded")
        .note_if(
            has_empty_entry,
            "a stray colon in the search path makes an empty entry, which means that directory; \
             remove it",
        )
        .help(help)
}

pub fn absolute_search_path(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} an absolute directory for libraries", case.files("searches", "search")))
        .help(
            "remove the entry with `patchelf --set-rpath`; a library of the same name there would \
             be loaded",
        )
}

pub fn search_path_token(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} a search path with $LIB or $PLATFORM", case.files_have()))
        .note(
            "their values differ between systems, and musl then ignores the whole path; the entry \
             was not followed",
        )
        .help("spell the directory out")
}

pub fn plain_linux_tag(case: &Case<'_>) -> Advice {
    let help = match case.retag {
        Some(tag) => format!("retag as {tag}, with `auditwheel repair` or `wheel tags`"),
        None => "fix the errors, then run `auditwheel repair`".to_owned(),
    };
    let are = case.subjects_are("tag");
    Advice::new(format!(
        "{are} refused by PyPI, as it does not say which Linux systems the wheel runs on"
    ))
    .note("it was checked against the newest manylinux or musllinux policy")
    .help(help)
}

pub fn cannot_open(_: &Case<'_>, reason: &str) -> Advice {
    Advice::new(format!("the system refused to open the file: {reason}"))
        .help("look at its permissions, its file system and the limits of the process")
}

pub fn cannot_map(_: &Case<'_>) -> Advice {
    Advice::new("the kernel refused to map the file")
        .note(
            "its file system is mounted noexec, a security policy forbids it, or the process is \
             out of address space",
        )
        .fix(
            "if the package unpacks libraries into a temporary directory, load them from the \
             package instead",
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

pub fn not_preloaded(_: &Case<'_>) -> Advice {
    Advice::new(
        "LD_PRELOAD or /etc/ld.so.preload names a file that is absent or for another architecture",
    )
    .note("the program went on without it")
    .fix("if the package sets LD_PRELOAD, correct the entry there", "correct or remove that entry")
}
