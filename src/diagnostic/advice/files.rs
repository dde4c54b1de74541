//! Files that are damaged, built for another system or unsafe to load.

use super::{ASK_PUBLISHER, Advice, Case, REINSTALL};
use crate::diagnostic::EMPTY_ENTRY;
use crate::platform::Libc;
use crate::text::shell_word;

pub fn damaged(case: &Case<'_>, cause: &str) -> Advice {
    Advice::new(format!("the file cannot be read: {cause}")).fix(
        case,
        "build or download it again; check the tools that edit it after linking",
        REINSTALL,
    )
}

pub fn too_many_dependencies(case: &Case<'_>) -> Advice {
    let were = case.files("was", "were");
    Advice::new(format!("{were} not checked: the libraries and search paths are over the limit"))
        .fix(case, "link fewer libraries, with shorter search paths", ASK_PUBLISHER)
}

pub fn loader_aborted(case: &Case<'_>) -> Advice {
    Advice::new("the loader aborted on a file whose tables contradict each other")
        .note("that typically follows when patchelf removes or renames a needed library")
        .check_to_learn_more(case)
}

pub fn other_architecture(case: &Case<'_>, arch: &str) -> Advice {
    let message =
        format!("{} built for {arch}, which {} cannot load", case.files_are(), case.target());
    misbuilt(case, message, CLEAN_BUILD)
}

pub fn other_system(case: &Case<'_>, system: &str) -> Advice {
    misbuilt(case, format!("{} built for {system}", case.files_are()), CLEAN_BUILD)
}

pub fn other_os_abi(case: &Case<'_>) -> Advice {
    let message =
        format!("{} marked as for another operating system, which glibc refuses", case.files_are());
    misbuilt(case, message, CLEAN_BUILD)
}

pub fn soft_float(case: &Case<'_>) -> Advice {
    let message =
        format!("{} built for ARM's soft-float ABI, but armv7l means hard-float", case.files_are());
    misbuilt(case, message, "build with a gnueabihf toolchain (-mfloat-abi=hard)")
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
    misbuilt(case, message, rebuild)
}

const CLEAN_BUILD: &str = "build from a clean tree, with the target's compiler";

fn misbuilt(case: &Case<'_>, message: String, rebuild: &str) -> Advice {
    if case.is_unexposed {
        return Advice::new(message).fix(
            case,
            "leave it out of this wheel, unless it is meant for another machine",
            "nothing, unless the package opens it here",
        );
    }
    Advice::new(message).fix(case, rebuild, REINSTALL)
}

pub fn flattened_symlink(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} the text of a symlink, not a library", case.files_are()))
        .note(
            "a wheel cannot hold symlinks; the loader stops at such a file with \"file too \
             short\" or \"invalid ELF header\"",
        )
        .note_if(case.files == 0, "a copy that failed reads the same")
        .fix(
            case,
            "ship the real file, once, under the name that is needed (its soname)",
            ASK_PUBLISHER,
        )
}

pub fn not_elf(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} needed as a library, but not ELF", case.files_are()))
        .note("the search ends at the first file of that name, with \"invalid ELF header\"")
        .fix(
            case,
            "ship the library itself, not a linker script, a Git LFS pointer or one for another \
             system",
            REINSTALL,
        )
}

pub fn is_executable(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} loaded as a library, but linked as a program", case.files_are())).fix(
        case,
        "link it with -shared, and without -pie",
        ASK_PUBLISHER,
    )
}

pub fn no_open(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} marked as not to be opened with dlopen", case.files_are())).fix(
        case,
        "link without -z nodlopen",
        "load the file at start-up with LD_PRELOAD, and tell its publisher",
    )
}

pub fn interpreter(case: &Case<'_>, wanted: &str, present: &str) -> Advice {
    let (names, present) = (case.files("names", "name"), shell_word(present));
    Advice::new(format!("{names} the program interpreter {wanted}, which {} lacks", case.target()))
        .note("starting it fails with \"No such file or directory\"")
        .fix(case, format!("run `patchelf --set-interpreter {present}` on the file"), ASK_PUBLISHER)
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
