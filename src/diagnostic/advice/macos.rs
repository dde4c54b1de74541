//! The problems of macOS, and its own words for those that it shares with Linux.

use super::{ASK_PUBLISHER, Advice, Case, REINSTALL, Reader, symbols};
use crate::diagnostic::{MacosDoubt, Problem, Subject};
use crate::text::{self, shell_word};

const SIGN: &str =
    "sign the file with `codesign --force --sign - FILE` after the last tool that edits it";
const LOOK_UP: &str = "link the extension with `-undefined dynamic_lookup`, and not with Python's \
                       library (in CMake: Python::Module)";
const NEWER_SYSTEM: &str = "update macOS, install an earlier release of the package, or build it \
                            from source (pip's --no-binary)";

/// `None` where the usual advice holds.
pub(super) fn reworded(problem: &Problem, case: &Case<'_>) -> Option<Advice> {
    let mut advice = match problem {
        Problem::MissingLibrary => missing(case),
        Problem::Libpython => python_library(case),
        Problem::Unreachable { entry } => unreachable(case, entry),
        Problem::NotLinked { library } => not_linked(case, library),
        Problem::NoProvider => no_provider(case),
        Problem::OutOfScope { exporter } => {
            Advice::new(format!("{} in {exporter}, which is not linked", symbols::are(case))).fix(
                case,
                "link against that library, with a run path that leads to it",
                ASK_PUBLISHER,
            )
        }
        Problem::NotElf | Problem::FlattenedSymlink => {
            Advice::new(format!("{} needed as a library, but not Mach-O", case.files_are())).fix(
                case,
                "ship the library itself, not the text of a symlink, a Git LFS pointer or one for \
                 another system",
                REINSTALL,
            )
        }
        Problem::IsExecutable => Advice::new(format!(
            "{} needed as a library, but linked as a bundle or a program",
            case.files_are()
        ))
        .fix(case, "link it with -dynamiclib", ASK_PUBLISHER),
        Problem::OtherArchitecture { arch } => other_architecture(case, arch),
        _ => return None,
    };
    advice.notes.extend(only_slice(case));
    Some(advice)
}

/// A fault of one half of a universal wheel shows on none of the other half's machines.
fn only_slice(case: &Case<'_>) -> Option<String> {
    let is_on = |arch: &str| case.targets.iter().any(|(label, _)| label.ends_with(arch));
    let is_promised = |arch: &str| {
        case.platforms.iter().any(|tag| tag.ends_with(arch) || tag.ends_with("universal2"))
    };
    let (arch, other) = if is_on("arm64") { ("arm64", "x86_64") } else { ("x86_64", "arm64") };
    (is_on(arch) && !is_on(other) && is_promised(other))
        .then(|| format!("this is so only in the {arch} code"))
}

fn other_architecture(case: &Case<'_>, arch: &str) -> Advice {
    let message =
        format!("{} built for {arch}, which {} cannot load", case.files_are(), case.target());
    Advice::new(message).fix(
        case,
        "build it, bundled libraries too, for each architecture of the wheel (ARCHFLAGS, or \
         CMAKE_OSX_ARCHITECTURES)",
        format!("{REINSTALL}; a Python under Rosetta needs x86_64 code"),
    )
}

pub fn logged_older_library(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} older than the file was linked with", case.subjects_are("library")))
        .fix(case, "bundle the library with `delocate-wheel`", "upgrade the library that was found")
}

pub fn logged_newer_macos(case: &Case<'_>) -> Advice {
    Advice::new("the file is built for a newer macOS than the one that runs it").fix(
        case,
        "build it, bundled libraries too, with MACOSX_DEPLOYMENT_TARGET set to the tag's release, \
         or retag",
        NEWER_SYSTEM,
    )
}

fn missing(case: &Case<'_>) -> Advice {
    let is_local = case.names().iter().any(|name| name.starts_with('/'));
    let message = match case.reader {
        Reader::Publisher => "neither bundled nor part of macOS",
        Reader::Installer => "not found",
    };
    Advice::new(format!("{} {message}", case.subjects_are("library")))
        .note_if(is_local, "an absolute path leads to a library of the machine that built the file")
        .note_if(
            case.is_unexposed,
            "only plugins, standalone libraries or programs are affected, if they are used",
        )
        .fix(
            case,
            "bundle it with `delocate-wheel`; if another wheel ships it, pass that with --with; if \
             users install it themselves, name it with --exclude",
            "install the package that provides it, with pip or Homebrew, or another release of \
             this one",
        )
}

fn python_library(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} needed, but each Python keeps its library elsewhere, or has none",
        case.subjects_are("library")
    ))
    .fix(
        case,
        LOOK_UP,
        format!("{ASK_PUBLISHER}, or build it from source (pip's --no-binary)"),
    )
}

pub fn second_python(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} Python's functions from a bundled copy of Python",
        case.files("takes", "take")
    ))
    .note("that copy was never started, so the import crashes")
    .fix(case, LOOK_UP, ASK_PUBLISHER)
}

fn unreachable(case: &Case<'_>, entry: &str) -> Advice {
    let directory = entry.replacen("$ORIGIN", "@loader_path", 1);
    let change = match case.names()[..] {
        [name] => {
            let path = format!("{directory}/{}", text::file_name(name));
            format!("-change {} {}", shell_word(name), shell_word(&path))
        }
        _ => format!("-change NAME {}", shell_word(&format!("{directory}/LIBRARY"))),
    };
    Advice::new(format!("{} in the package, but no path leads there", case.subjects_are("library")))
        .fix(
            case,
            format!("run `install_name_tool {change}` on the file, and sign it again"),
            ASK_PUBLISHER,
        )
}

fn not_linked(case: &Case<'_>, library: &str) -> Advice {
    let option = match library.strip_prefix("lib") {
        Some(name) => format!("-l{}", text::stem(name)),
        None => format!("-framework {library}"),
    };
    Advice::new(format!(
        "{} named like those of {library}, which is not linked",
        symbols::are(case)
    ))
    .fix(case, format!("link with {option}"), ASK_PUBLISHER)
}

fn no_provider(case: &Case<'_>) -> Advice {
    let is_openmp =
        |name: &&str| ["__kmpc_", "GOMP_", "omp_"].iter().any(|start| name.starts_with(start));
    let advice =
        Advice::new(format!("{} defined by nothing that the file links", symbols::are(case)));
    if case.names().iter().all(is_openmp) {
        return advice.note("these belong to OpenMP's runtime, which macOS does not have").fix(
            case,
            "link a libomp that is built for each architecture, and bundle it with `delocate-wheel`",
            ASK_PUBLISHER,
        );
    }
    advice
        .note(
            "`-undefined dynamic_lookup` lets the link succeed without them, and the linker passes \
             over a library for another architecture",
        )
        .fix(
            case,
            "add the source file or library that defines it, built for each architecture of the wheel",
            ASK_PUBLISHER,
        )
}

pub fn newer_than_macos(case: &Case<'_>) -> Advice {
    let place = if case.targets.is_empty() { " from this macOS".to_owned() } else { case.on() };
    Advice::new(format!("{} missing{place}", symbols::are(case)))
        .note("some code was compiled for a newer macOS, or with the headers of a newer libc++")
        .fix(
            case,
            "build everything, static libraries too, with Apple's libc++ headers and \
             MACOSX_DEPLOYMENT_TARGET set to the tag's release, or retag",
            NEWER_SYSTEM,
        )
}

pub fn unsigned(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} arm64 code without a signature", case.files_have()))
        .note("Apple silicon loads only signed code; an ad hoc signature will do")
        .fix(case, SIGN, format!("{SIGN}, and tell its publisher"))
}

pub fn broken_signature(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} a code signature that does not match the arm64 code",
        case.files_have()
    ))
    .note("a tool changed the file after it was signed; macOS refuses it, or kills the process")
    .fix(case, SIGN, format!("{SIGN}, and tell its publisher"))
}

pub fn refused_signature(case: &Case<'_>) -> Advice {
    Advice::new("the file is signed, but this process may not load it")
        .note("either it is in quarantine, or the program accepts only libraries of its own team")
        .fix(
            case,
            "sign the program with the entitlement com.apple.security.cs.disable-library-validation, \
             or sign the library with the same identity",
            "if you trust the file, run `xattr -d com.apple.quarantine FILE`; or use a Python from \
             python.org, Homebrew or conda",
        )
}

pub fn repeated_command(case: &Case<'_>) -> Advice {
    let what = match case.subjects {
        [Subject::Item(name)] => {
            case.named_subject.set(true);
            name
        }
        _ => "a library or a run path",
    };
    Advice::new(format!("{} {what} twice, which dyld refuses", case.files("names", "name"))).fix(
        case,
        "link each library once, and remove a repeated run path with `install_name_tool \
         -delete_rpath`; then sign the file again",
        ASK_PUBLISHER,
    )
}

pub(super) fn qualify(advice: Advice, doubt: &MacosDoubt) -> Advice {
    match doubt {
        MacosDoubt::PackageManager => advice.note(
            "a run path leads into Homebrew or MacPorts, so it loads where users have installed the \
             library there",
        ),
        MacosDoubt::Dates => {
            advice.note("the dates come from Apple's SDKs and LLVM's releases, not from macOS itself")
        }
        MacosDoubt::SomeReleases => advice.note("with this file's SDK, only macOS 15.4 and its updates do"),
        MacosDoubt::FrameworkPython => {
            advice.note("it loads only in a process that has that library already, as some Pythons do")
        }
        MacosDoubt::Frameworks => {
            advice.note("it loads only if a part of macOS whose exports are not known has them")
        }
        MacosDoubt::Host => advice.note("it loads only if whatever opens the file has them"),
        MacosDoubt::Requirement(name) => advice
            .note(format!("it loads only if {name} is imported first, and has them"))
            .help("pass that wheel with --with to check against it"),
    }
}
