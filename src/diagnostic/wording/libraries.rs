//! Missing libraries and symbol versions.

use super::{ASK_PUBLISHER, Group, Text, text};
use crate::diagnostic::{LibraryProblem, Need, Shadow, Subject, system_packages};
use crate::system::target::Role;
use crate::text::{count, list};

pub(super) fn word(problem: &LibraryProblem, group: &Group<'_>) -> Text {
    let versions_are = || match group.names().as_slice() {
        names @ [first, ..] if names.iter().all(|name| name == first) => format!("{first} is"),
        names => format!("{} are", count(names.len(), "symbol version")),
    };
    match problem {
        LibraryProblem::Missing(need) => missing(*need, group),
        LibraryProblem::Libpython if group.installed => text(
            format!("{} not found on {}", group.subjects_are("library"), group.on()),
            "install that Python's shared library there, or create the environment again with the Python that is there",
        ),
        LibraryProblem::Libpython => text(
            format!("{} needed, but many Python installations have no libpython", group.subjects_are("library")),
            "do not link against libpython: the interpreter supplies its symbols",
        ),
        LibraryProblem::Unreachable { entry, preloaded } => text(
            format!("{} in the package, but no search path leads there", group.subjects_are("library")),
            group.fix(format!("link with -Wl,-rpath,'{entry}', or run `patchelf --add-rpath '{entry}'` on the file"), format!("{ASK_PUBLISHER}; until then, add the library's directory to LD_LIBRARY_PATH")),
        )
        .note_if(*preloaded, "it loads only if the package's Python code, or another of its extensions, has loaded that library first"),
        LibraryProblem::OldVersion => old_version(versions_are(), group),
        LibraryProblem::VersionNotIn { provider } => text(
            format!("{} not defined by {provider}", versions_are()),
            group.fix("ship or require the release of that library that the file was linked against", "install releases of the two packages that were built for each other"),
        )
        .note("the file was linked against another release of that library"),
        LibraryProblem::Shadowed(shadow) => shadowed(versions_are(), shadow),
        LibraryProblem::VersionOfUnlinked => text(
            format!("{} needed from a library that is not loaded under that name", versions_are()),
            group.fix("link the library by its plain soname, or clear its symbols' versions with `patchelf --clear-symbol-version`", ASK_PUBLISHER),
        )
        .note("its DT_NEEDED entry was removed or renamed after linking, or holds $ORIGIN; glibc aborts the process on this"),
        LibraryProblem::Conflict { soname, own, rival } => text(
            format!("two copies of {soname} compete, and one lacks what these files need"),
            "import this package before the other, or install releases that ship the same library",
        )
        .note(format!("they were meant to use {own}"))
        .note(format!("if {rival} is loaded first, it serves the whole process and the import fails")),
        LibraryProblem::Variable { settings, mends } => variable(settings, *mends, group),
    }
}

fn variable(settings: &[(&str, String)], mends: bool, group: &Group<'_>) -> Text {
    let names: Vec<&str> = settings.iter().map(|&(name, _)| name).collect();
    let flag = |name: &&str| format!("--{} ''", name.to_ascii_lowercase().replace('_', "-"));
    let flags = names.iter().map(flag).collect::<Vec<_>>().join(" ");
    let it = if names.len() == 1 { "it" } else { "them" };
    let (outcome, fix) = match mends {
        true => (group.files("loads", "load"), format!("set {it} wherever this runs")),
        false => (group.files("fails", "fail"), format!("unset or correct {it}")),
    };
    let result = text(
        format!("{outcome} only because of {}", list(&names, 2)),
        format!("{fix}; `{flags}` checks without {it}"),
    );
    settings.iter().fold(result, |result, (name, value)| result.note(format!("{name}={value}")))
}

fn missing(need: Need, group: &Group<'_>) -> Text {
    let (are, on) = (group.subjects_are("library"), group.on());
    let result = if group.installed || group.has_role(Role::Machine) {
        let install = system_packages::install_commands(group.names());
        let help = install.map_or(
            "install the package that provides it, or add its directory to LD_LIBRARY_PATH".into(),
            |commands| format!("install it: {commands}"),
        );
        text(format!("{are} not found on {on}"), help)
    } else {
        // A library that an import lacks leaves no best tag, unless a later policy allows it.
        let retag = group
            .retag
            .filter(|_| need == Need::Essential)
            .map(|tag| format!(", or retag as {tag}"))
            .unwrap_or_default();
        let place = if group.has_role(Role::Floor) {
            format!("promised by {on}")
        } else {
            format!("on every {on}")
        };
        text(
            format!("{are} neither bundled nor {place}"),
            format!(
                "bundle it with `auditwheel repair`{retag}; if another wheel ships it, pass that with --with; if users install it themselves, name it with --exclude"
            ),
        )
    };
    match need {
        Need::Essential => result,
        Need::OptionalBackEnd => result
            .note("the package's other extensions load, so this is probably an optional back end"),
        Need::Standalone => result
            .note("only plugins, standalone libraries or programs are affected, if they are used"),
    }
}

fn old_version(versions_are: String, group: &Group<'_>) -> Text {
    let mut ceilings: Vec<&str> = Vec::new();
    for subject in group.subjects {
        if let Subject::Version { newest: Some(newest), .. } = subject {
            let family = |version: &'_ str| version.split('_').next().map(str::to_owned);
            match ceilings.iter_mut().find(|known| family(known) == family(newest)) {
                Some(known) => {
                    *known = std::cmp::max_by_key(*known, newest, |version| {
                        crate::text::version_numbers(version)
                    })
                }
                None => ceilings.push(newest),
            }
        }
    }
    let has = |prefix: &str| group.names().iter().any(|name| name.starts_with(prefix));
    let only_cxx = !has("GLIBC_") && (has("GLIBCXX_") || has("CXXABI_"));
    let help = group.build_older(if only_cxx { ", or link libstdc++ statically" } else { "" });
    text(format!("{versions_are} missing on {}", group.on()), help)
        .note_if(
            !ceilings.is_empty(),
            format!(
                "{} up to {}: the code was built on a newer system",
                group.offers(),
                list(&ceilings, 5)
            ),
        )
        .note_if(
            has("GLIBC_ABI_DT_RELR"),
            "GLIBC_ABI_DT_RELR comes from linking with -z pack-relative-relocs",
        )
        .note_if(
            has("GLIBC_ABI_GNU2_TLS"),
            "GLIBC_ABI_GNU2_TLS comes from compiling with -mtls-dialect=gnu2",
        )
        .note_if(
            has("GLIBC_ABI_DT_X86_64_PLT"),
            "GLIBC_ABI_DT_X86_64_PLT comes from linking with -z mark-plt",
        )
}

pub(super) fn shadowed(subjects_are: String, shadow: &Shadow) -> Text {
    let help = match shadow.through_variable {
        true => {
            "take that directory out of LD_LIBRARY_PATH or LD_PRELOAD, or update the copy in it"
        }
        false if shadow.loaded.contains("libstdc++") => {
            "update that copy (in conda: `conda install -c conda-forge libstdcxx-ng`), or remove it"
        }
        false => {
            "update or remove the copy that is loaded first, or give the two different sonames"
        }
    };
    text(format!("{subjects_are} missing from {}", shadow.loaded), help)
        .note(format!("that copy is loaded first and shadows {}, which would serve", shadow.hidden))
}
