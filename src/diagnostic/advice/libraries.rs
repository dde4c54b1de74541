//! Missing libraries and symbol versions.

use super::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES, REINSTALL, Reader, symbols};
use crate::diagnostic::{Shadow, Subject};
use crate::platform::Libc;
use crate::system::ecosystem;
use crate::system::target::Role;
use crate::text::{count, list, shell_word, stem, version_numbers};

pub fn missing(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("library");
    let advice = if case.reader == Reader::Installer || case.has_role(Role::Machine) {
        Advice::new(format!("{are} not found{}", case.on())).help(install(case))
    } else {
        let place = if case.has_role(Role::Floor) {
            "promised by"
        } else if case.targets.is_empty() {
            "part of"
        } else {
            "on every"
        };
        Advice::new(format!("{are} neither bundled nor {place} {}", case.target()))
            .help(bundle(case))
    };
    advice.note_if(
        case.is_unexposed,
        "only plugins, standalone libraries or programs are affected, if they are used",
    )
}

pub(super) fn install(case: &Case<'_>) -> String {
    if let Some(commands) = super::environment::install_commands(case) {
        return format!("run {commands}");
    }
    let supplier = case.names().into_iter().find_map(ecosystem::usual_supplier);
    let hint = supplier.map(|name| format!(" (`{name}` packages ship libraries named like it)"));
    let by_hand = match case.is_windows() {
        true => "give its directory to os.add_dll_directory before the import",
        false => "add its directory to LD_LIBRARY_PATH",
    };
    format!("install the package that provides it{}, or {by_hand}", hint.unwrap_or_default())
}

fn bundle(case: &Case<'_>) -> String {
    // A library that an import lacks leaves no best tag, unless a later policy allows it.
    let retag = case.retag.filter(|_| !case.is_unexposed && case.doubt.is_none());
    let retag = retag.map(|tag| format!(", or retag as {tag}")).unwrap_or_default();
    let repair = case.repair_command();
    format!(
        "bundle it with `{repair}`{retag}; if another wheel ships it, pass that with --with; if users install it \
         themselves, name it with --exclude"
    )
}

pub fn libpython(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} needed, but many Python installations have no libpython",
        case.subjects_are("library")
    ))
    .fix(
        case,
        "do not link against libpython: the interpreter supplies its symbols",
        format!(
            "install that Python's shared library{}, or create the environment again with the \
             Python that is there",
            case.on()
        ),
    )
}

pub fn unreachable(case: &Case<'_>, entry: &str) -> Advice {
    let entry = shell_word(entry);
    Advice::new(format!(
        "{} in the package, but no search path leads there",
        case.subjects_are("library")
    ))
    .fix(
        case,
        format!("link with -Wl,-rpath,{entry}, or run `patchelf --add-rpath {entry}` on the file"),
        format!("{ASK_PUBLISHER}; until then, add the library's directory to LD_LIBRARY_PATH"),
    )
}

pub fn missing_file(case: &Case<'_>, libc: &Libc) -> Advice {
    Advice::new("the file was opened by its path and is not there")
        .note_if(
            *libc == Libc::Glibc,
            "or it is there but built for another architecture, which glibc reports in the same \
             words",
        )
        .fix(
            case,
            "make sure that the wheel holds this file, built for the tag's architecture",
            REINSTALL,
        )
}

pub fn missing_bundled_copy(case: &Case<'_>) -> Advice {
    Advice::new("the hash in its name marks a copy bundled in a wheel")
        .note("it was deleted, belongs to another release, or no search path leads to it")
        .fix(case, "repair the wheel again, and leave its .libs directory as it is", REINSTALL)
}

/// One version may be missing from several libraries.
fn versions_are(case: &Case<'_>) -> String {
    match case.names().as_slice() {
        names @ [first, ..] if names.iter().all(|name| name == first) => format!("{first} is"),
        names => format!("{} are", count(names.len(), "symbol version")),
    }
}

/// The versions that no symbol has, each with the option that asks for it.
const MARKER_VERSIONS: [(&str, &str); 3] = [
    ("GLIBC_ABI_DT_RELR", "linking with -z pack-relative-relocs"),
    ("GLIBC_ABI_GNU2_TLS", "compiling with -mtls-dialect=gnu2"),
    ("GLIBC_ABI_DT_X86_64_PLT", "linking with -z mark-plt"),
];

pub fn old_version(case: &Case<'_>) -> Advice {
    let has = |prefix: &str| case.names().iter().any(|name| name.starts_with(prefix));
    let only_cxx = !has("GLIBC_") && (has("GLIBCXX_") || has("CXXABI_"));
    let cause = match &ceilings(case)[..] {
        [] => "the code was built on a newer system".to_owned(),
        newest => format!(
            "{} up to {}: the code was built on a newer system",
            case.offers(),
            list(newest, 5)
        ),
    };
    let mut advice =
        Advice::new(format!("{} missing{}", versions_are(case), case.on())).note(cause);
    for (version, option) in MARKER_VERSIONS {
        advice = advice.note_if(has(version), format!("{version} comes from {option}"));
    }
    advice.help(case.build_older(only_cxx))
}

/// The newest version of each family that the system has.
fn ceilings(case: &Case<'_>) -> Vec<String> {
    let mut ceilings: Vec<(&str, &str)> = Vec::new();
    for subject in case.subjects {
        let Subject::Version { newest: Some(newest), library, .. } = subject else { continue };
        let family = newest.split('_').next();
        match ceilings.iter_mut().find(|(known, _)| known.split('_').next() == family) {
            Some(known) if version_numbers(known.0) < version_numbers(newest) => {
                *known = (newest, library);
            }
            Some(_) => {}
            None => ceilings.push((newest, library)),
        }
    }
    ceilings.into_iter().map(|(newest, library)| ceiling_in(newest, library)).collect()
}

/// glibc's libraries share one family of versions, and only libc's newest tells the release.
fn ceiling_in(newest: &str, library: &str) -> String {
    match newest.starts_with("GLIBC_") && stem(library) != "libc" {
        true => format!("{newest} in {library}"),
        false => newest.to_owned(),
    }
}

pub fn version_not_in(case: &Case<'_>, provider: &str) -> Advice {
    Advice::new(format!("{} not defined by {provider}", versions_are(case)))
        .note("the file was linked against another release of that library")
        .fix(
            case,
            "ship or require the release of that library that the file was linked against",
            MATCHING_RELEASES,
        )
}

pub fn version_of_unlinked(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} needed from a library that is not loaded under that name",
        versions_are(case)
    ))
    .note(
        "its DT_NEEDED entry was removed or renamed after linking, or holds $ORIGIN; glibc aborts \
         the process on this",
    )
    .fix(
        case,
        "link the library by its plain soname, or clear its symbols' versions with `patchelf \
         --clear-symbol-version`",
        ASK_PUBLISHER,
    )
}

pub fn shadowed(case: &Case<'_>, shadow: &Shadow) -> Advice {
    let are = match case.subjects {
        [Subject::Symbol(_), ..] => symbols::are(case),
        _ => versions_are(case),
    };
    let help = if shadow.through_variable {
        "take that directory out of LD_LIBRARY_PATH or LD_PRELOAD, or update the copy in it"
    } else if stem(&shadow.library) == "libstdc++" {
        "update that copy (in conda: `conda install -c conda-forge libstdcxx-ng`), or remove it"
    } else if case.is_windows() {
        "update or remove the copy that is found first, or give the two different names"
    } else {
        "update or remove the copy that is loaded first, or give the two different sonames"
    };
    let hidden =
        shadow.hidden.clone().unwrap_or_else(|| format!("the system's {}", shadow.library));
    Advice::new(format!("{are} missing from {}", shadow.loaded))
        .note(format!("that private copy is loaded first and shadows {hidden}"))
        .help(help)
}

pub fn conflict(
    _: &Case<'_>,
    soname: &str,
    own: &str,
    rival: &str,
    other: &Option<String>,
    is_mutual: &bool,
) -> Advice {
    let same = "install releases that ship the same library";
    let help = match (other, is_mutual) {
        (Some(other), true) => format!(
            "no order of imports serves both this package and {other}: {same}, or use them in \
             separate processes"
        ),
        (Some(other), false) => format!("import this package before {other}, or {same}"),
        (None, _) => format!("import these files before whatever loads that copy, or {same}"),
    };
    Advice::new(format!("two copies of {soname} compete, and one lacks what these files need"))
        .note(format!("they were meant to use {own}"))
        .note(format!(
            "if {rival} is loaded first, it serves the whole process and the import fails"
        ))
        .help(help)
}
