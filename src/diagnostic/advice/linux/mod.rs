//! Linux's words for the problems of every system. Those that only it has are in the modules.

mod files;
mod libraries;
mod mapping;
mod symbols;

pub use self::{files::*, libraries::*, mapping::*, symbols::*};
use super::{ASK_PUBLISHER, Advice, Adviser, Case, REINSTALL, Terms, common};
use crate::diagnostic::Shadow;
use crate::system::System;
use crate::system::ecosystem::system_packages;
use crate::system::target::{Role, TargetSpec};
use crate::text::{shell_word, stem};

const MUSL_BUILD: &str =
    "install a build for musl (a musllinux wheel), or use an image based on glibc";

pub struct Linux;

impl Adviser for Linux {
    fn terms(&self) -> Terms {
        Terms {
            add_directory: "add its directory to LD_LIBRARY_PATH",
            separate_copies: "that is loaded first, or give the two different sonames",
            ..Terms::GENERAL
        }
    }

    /// Of the target's own package manager where its name tells that, and else the usual ones.
    fn install_commands(&self, case: &Case<'_>) -> Option<String> {
        if let [(name, Role::Distribution)] = case.targets
            && let Some(linux) = TargetSpec::described(name)
            && let Some(manager) = linux.package_manager()
        {
            let mut command = manager.command(&case.names())?;
            if linux.image.is_some_and(|image| image.is_lambda) {
                command += " in an image; for a zip, copy it from there into the zip's lib";
                if case.is_lookup {
                    command += ", and before the import replace ctypes.util.find_library, which never looks there, with a function that gives the copy's name";
                }
            }
            case.named_target.set(true);
            return Some(command);
        }
        system_packages::install_commands(case.names())
    }

    fn recognize_symbols(&self, advice: Advice, case: &Case<'_>) -> Advice {
        symbols::or_family(advice, case)
    }

    fn missing_library(&self, case: &Case<'_>) -> Advice {
        common::libraries::missing(case, "auditwheel repair")
    }

    fn symlink_text(&self, case: &Case<'_>) -> Advice {
        common::files::symlink_text(case)
            .note("loading it fails with \"file too short\" or \"invalid ELF header\"")
    }

    fn unshadow(&self, shadow: &Shadow) -> Option<&'static str> {
        if shadow.through_variable {
            return Some(
                "take that directory out of LD_LIBRARY_PATH or LD_PRELOAD, or update the copy in it",
            );
        }
        (stem(&shadow.library) == "libstdc++").then_some(
            "update that copy (in conda: `conda install -c conda-forge libstdcxx-ng`), or remove it",
        )
    }

    fn python_library(&self, case: &Case<'_>) -> Advice {
        let are = case.subjects_are("library");
        Advice::new(format!("{are} needed, but many Python installations have no libpython")).fix(
            "do not link against libpython: the interpreter supplies its symbols",
            format!(
                "install that Python's shared library{}, or create the environment again with the \
             Python that is there",
                case.on()
            ),
        )
    }

    fn unreachable(&self, case: &Case<'_>, entry: &str) -> Advice {
        let entry = shell_word(entry);
        let are = case.subjects_are("library");
        Advice::new(format!("{are} in the package, but not on the file's search path (RUNPATH)")).fix(
            format!(
                "link with -Wl,-rpath,{entry}, or run `patchelf --add-rpath {entry}` on the file"
            ),
            format!("{ASK_PUBLISHER}; until then, add the library's directory to LD_LIBRARY_PATH"),
        )
    }

    fn not_a_library(&self, case: &Case<'_>) -> Advice {
        Advice::new(format!(
            "{} needed as a library, but not an ELF binary",
            case.files_are()
        ))
        .note("the loader takes the first file of that name, and fails with \"invalid ELF header\"")
        .fix(
            "ship the library itself, not a linker script, a Git LFS pointer or one for another \
             system",
            REINSTALL,
        )
    }

    fn is_executable(&self, case: &Case<'_>) -> Advice {
        Advice::new(format!("{} loaded as a library, but linked as a program", case.files_are()))
            .fix("link it with -shared, and without -pie", ASK_PUBLISHER)
    }

    fn not_linked(&self, case: &Case<'_>, library: &str) -> Advice {
        let preload = shell_word(library);
        let mut link = format!("link with {}", symbols::link_flag(library));
        if stem(library) == "libmvec" {
            link += " (allowed from manylinux_2_24 on), or compile without -ffast-math";
        }
        Advice::new(format!("{} in {library}, which is not linked", case.symbols_are()))
            .note(format!(
                "it loads{} only if Python or another module happens to supply {library}",
                case.on()
            ))
            .fix(link, format!("{ASK_PUBLISHER}; until then, LD_PRELOAD={preload} supplies it"))
    }

    fn out_of_scope(&self, case: &Case<'_>, exporter: &str) -> Advice {
        let are = case.symbols_are();
        let advice = Advice::new(format!("{are} in {exporter}, which is not linked"))
            .fix("link against that library, with a search path that leads to it", ASK_PUBLISHER);
        symbols::or_family(advice, case)
    }

    fn no_provider(&self, case: &Case<'_>) -> Advice {
        let are = case.symbols_are();
        let advice = Advice::new(format!(
            "{are} not defined in the file, or in any library that it links"
        ))
        .note(
            "a source file or a library was probably left out of the build, or a macro was used \
                 without its header",
        )
        .fix("add the source file, library or header that defines it", ASK_PUBLISHER);
        symbols::or_family(advice, case)
    }
}
