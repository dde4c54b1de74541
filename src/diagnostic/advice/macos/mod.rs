//! macOS's words for the problems of every system. Those that only it has are in the modules.

mod files;
mod libraries;

pub use self::{files::*, libraries::*};
use super::{ASK_PUBLISHER, Advice, Adviser, Case, REINSTALL, Reader, Terms};
use crate::diagnostic::MacosDoubt;
use crate::text::{self, shell_word};

const LOOK_UP: &str = "link the extension with `-undefined dynamic_lookup`, and not with Python's \
                       library (in CMake: Python::Module)";
const NEWER_SYSTEM: &str = "update macOS, install an earlier release of the package, or build it \
                            from source (pip's --no-binary)";

pub struct Macos;

impl Adviser for Macos {
    fn terms(&self) -> Terms {
        Terms { add_directory: "add its directory to DYLD_LIBRARY_PATH", ..Terms::GENERAL }
    }

    /// A fault of one half of a universal wheel shows on none of the other half's machines.
    fn architecture_note(&self, case: &Case<'_>) -> Option<String> {
        let is_on = |arch: &str| case.targets.iter().any(|(label, _)| label.ends_with(arch));
        let is_promised = |arch: &str| {
            case.platforms.iter().any(|tag| tag.ends_with(arch) || tag.ends_with("universal2"))
        };
        let (arch, other) = if is_on("arm64") { ("arm64", "x86_64") } else { ("x86_64", "arm64") };
        let is_in_one = is_on(arch) && !is_on(other) && is_promised(other);
        is_in_one.then(|| format!("this is so only in the {arch} code"))
    }

    fn missing_library(&self, case: &Case<'_>) -> Advice {
        let is_local = case.names().iter().any(|name| name.starts_with('/'));
        let message = match case.reader {
            Reader::Publisher => "neither bundled nor part of macOS",
            Reader::Installer => "not found",
        };
        Advice::new(format!("{} {message}", case.subjects_are("library")))
        .note_if(is_local, "an absolute path leads to a library of the machine that built the file")
        .note_if_unexposed(case)
        .fix("bundle it with `delocate-wheel`; if another wheel ships it, pass that with --with; if \
             users install it themselves, name it with --exclude",
            "install the package that provides it, with pip or Homebrew, or another release of \
             this one",
        )
    }

    fn python_library(&self, case: &Case<'_>) -> Advice {
        Advice::new(format!(
            "{} needed, but each Python keeps its library elsewhere, or has none",
            case.subjects_are("library")
        ))
        .fix(LOOK_UP, format!("{ASK_PUBLISHER}, or build it from source (pip's --no-binary)"))
    }

    fn unreachable(&self, case: &Case<'_>, entry: &str) -> Advice {
        let directory = entry.replacen("$ORIGIN", "@loader_path", 1);
        let change = match case.names()[..] {
            [name] => {
                let path = format!("{directory}/{}", text::file_name(name));
                format!("-change {} {}", shell_word(name), shell_word(&path))
            }
            _ => format!("-change NAME {}", shell_word(&format!("{directory}/LIBRARY"))),
        };
        let are = case.subjects_are("library");
        Advice::new(format!("{are} in the package, but no path leads there")).fix(
            format!("run `install_name_tool {change}` on the file, and sign it again"),
            ASK_PUBLISHER,
        )
    }

    fn other_architecture(&self, case: &Case<'_>, arch: &str) -> Advice {
        let message =
            format!("{} built for {arch}, which {} cannot load", case.files_are(), case.target());
        Advice::new(message).fix(
            "build it, bundled libraries too, for each architecture of the wheel (ARCHFLAGS, or \
         CMAKE_OSX_ARCHITECTURES)",
            format!("{REINSTALL}; a Python under Rosetta needs x86_64 code"),
        )
    }

    fn not_linked(&self, case: &Case<'_>, library: &str) -> Advice {
        let option = match library.strip_prefix("lib") {
            Some(name) => format!("-l{}", text::stem(name)),
            None => format!("-framework {library}"),
        };
        let are = case.symbols_are();
        Advice::new(format!("{are} named like those of macOS's {library}, which is not linked"))
            .fix(format!("link with {option}"), ASK_PUBLISHER)
    }

    fn no_provider(&self, case: &Case<'_>) -> Advice {
        let is_openmp =
            |name: &&str| ["__kmpc_", "GOMP_", "omp_"].iter().any(|start| name.starts_with(start));
        let advice =
            Advice::new(format!("{} defined by nothing that the file links", case.symbols_are()));
        if case.names().iter().all(is_openmp) {
            return advice.note("these belong to OpenMP's runtime, which macOS does not have").fix(
                "link a libomp that is built for each architecture, and bundle it with \
                 `delocate-wheel`",
                ASK_PUBLISHER,
            );
        }
        advice
        .note(
            "`-undefined dynamic_lookup` lets the link succeed without them, and the linker passes \
             over a library for another architecture",
        )
        .fix("add the source file or library that defines it, built for each architecture of the wheel",
            ASK_PUBLISHER,
        )
    }

    fn not_a_library(&self, case: &Case<'_>) -> Advice {
        Advice::new(format!("{} needed as a library, but not Mach-O", case.files_are())).fix(
            "ship the library itself, not the text of a symlink, a Git LFS pointer or one for \
             another system",
            REINSTALL,
        )
    }

    fn is_executable(&self, case: &Case<'_>) -> Advice {
        let are = case.files_are();
        Advice::new(format!("{are} needed as a library, but linked as a bundle or a program"))
            .fix("link it with -dynamiclib", ASK_PUBLISHER)
    }

    fn out_of_scope(&self, case: &Case<'_>, exporter: &str) -> Advice {
        Advice::new(format!("{} in {exporter}, which is not linked", case.symbols_are()))
            .fix("link against that library, with a run path that leads to it", ASK_PUBLISHER)
    }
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
        MacosDoubt::LateCall => {
            advice.note("the program starts there all the same, and fails only if it makes such a call")
        }
        MacosDoubt::SomeReleases => advice.note("with this file's SDK, only macOS 15.4 and later updates of macOS 15 refuse it"),
        MacosDoubt::FrameworkPython => {
            advice.note("it loads only if something else has loaded that library, which depends on the \
                 Python and on the release of macOS")
        }
        MacosDoubt::Frameworks => {
            advice.note("it loads only if a part of macOS whose exports are not known has them")
        }
        MacosDoubt::Host => advice.note("it loads only if whatever opens the file has them"),
    }
}
