//! Libraries that are missing or too old, and their symbol versions.

use crate::diagnostic::Subject;
use crate::diagnostic::advice::{
    ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES, REINSTALL, Reader,
};
use crate::platform::{Libc, PlatformTag};
use crate::system::target::Role;
use crate::text::{list, stem, version_numbers};

/// The fix for code that is newer than the system it is promised to.
pub(super) fn build_older(case: &Case<'_>, is_cxx: bool) -> String {
    if case.reader == Reader::Installer {
        let newer =
            if is_cxx { "; a newer libstdc++, such as conda-forge's, also serves" } else { "" };
        return format!(
            "install a wheel built for an older system (pip's --platform picks one, if the release \
             has it), or build it from source on the target (pip's --no-binary){newer}"
        );
    }
    let (place, retag) = (build_place(case), case.or_retag());
    if case.is_in_dependencies {
        return format!(
            "only bundled libraries are too new: build them from source {place}, in place of \
             prebuilt copies{retag}"
        );
    }
    let statically = if is_cxx { ", or link libstdc++ statically" } else { "" };
    format!("build {place}{statically}{retag}")
}

pub(super) fn build_place(case: &Case<'_>) -> String {
    let floor = case.targets.iter().find(|(_, role)| *role == Role::Floor);
    match floor.and_then(|(tag, _)| PlatformTag::parse(tag).official_image()) {
        Some(image) => format!("in the {image} image"),
        None => "on the oldest system that it must run on".to_owned(),
    }
}

pub fn allowed_but_absent(case: &Case<'_>) -> Advice {
    left_to_system(case, &case.target()).note_if_unexposed(case)
}

pub fn not_in_slim_images(case: &Case<'_>) -> Advice {
    left_to_system(case, "slim images such as python:slim")
}

fn left_to_system(case: &Case<'_>, place: &str) -> Advice {
    let (are, it) = (case.subjects_are("library"), case.it());
    let commands = case.install_aside();
    Advice::new(format!("{are} not bundled, and not installed on {place}"))
        .note(format!("manylinux leaves {it} to the system, so auditwheel does not bundle {it}"))
        .help(format!(
            "link statically if the library is small, as expat is; or else tell users to install \
             {it}{commands}, and name {it} with --exclude"
        ))
}

pub fn missing_file(_: &Case<'_>, libc: &Libc) -> Advice {
    Advice::new("the file was opened by its path and is not there")
        .note_if(
            *libc == Libc::Glibc,
            "or it is there but built for another architecture, which glibc reports in the same \
             words",
        )
        .fix(
            "make sure that the wheel holds this file, built for the tag's architecture",
            REINSTALL,
        )
}

pub fn missing_bundled_copy(_: &Case<'_>) -> Advice {
    Advice::new("the library should have come with the wheel, as the hash in its name shows")
        .note("it was deleted, belongs to another release, or no search path leads to it")
        .fix("repair the wheel again, and leave its .libs directory as it is", REINSTALL)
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
        Advice::new(format!("{} missing{}", case.versions_are(), case.on())).note(cause);
    for (version, option) in MARKER_VERSIONS {
        advice = advice.note_if(has(version), format!("{version} comes from {option}"));
    }
    advice.help(build_older(case, only_cxx))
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
    // glibc's libraries share one family of versions, and only libc's newest tells the release.
    let named = ceilings.into_iter().map(|(newest, library)| {
        let is_ambiguous = newest.starts_with("GLIBC_") && stem(library) != "libc";
        if is_ambiguous { format!("{newest} in {library}") } else { newest.to_owned() }
    });
    named.collect()
}

pub fn version_not_in(case: &Case<'_>, provider: &str) -> Advice {
    Advice::new(format!("{} not defined by {provider}", case.versions_are()))
        .note("the file was linked against another release of that library")
        .fix(
            "ship or require the release of that library that the file was linked against",
            MATCHING_RELEASES,
        )
}

pub fn version_of_unlinked(case: &Case<'_>) -> Advice {
    let are = case.versions_are();
    Advice::new(format!("{are} needed from a library that the file no longer links"))
    .note(
        "its DT_NEEDED entry was removed or renamed after linking, or holds $ORIGIN; glibc aborts \
         the process on this",
    )
    .fix(
        "link the library by its plain soname, or clear its symbols' versions with `patchelf \
         --clear-symbol-version`",
        ASK_PUBLISHER,
    )
}
