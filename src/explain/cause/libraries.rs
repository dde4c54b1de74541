//! The causes of a missing library or symbol version.

use super::{
    Advice, MUSL_BUILD, REINSTALL, advice, build_older, install, newer_library, of_private_glibc,
};
use crate::diagnostic::Code;
use crate::explain::log::Fault;
use crate::explain::place;
use crate::explain::symbol::is_part_of_libc;
use crate::explain::version::VersionFacts;
use crate::platform::Libc;
use crate::rules::{SUPPLIERS, is_driver};
use crate::text;
use crate::text::stem;

pub fn of_version(name: &str, provider: &str, facts: Option<&VersionFacts>) -> Advice {
    let soname = text::file_name(provider);
    let is_system = ["/lib", "/usr/lib"].iter().any(|directory| provider.starts_with(directory))
        && place::package(provider).is_none();
    let (cause, installer, publisher) = match facts {
        _ if name == "GLIBC_PRIVATE" => return of_private_glibc(),
        Some(facts) if is_system || !provider.contains('/') || is_part_of_libc(soname) => (
            format!("this {} is older than the one that the file was linked against", stem(soname)),
            newer_library(soname),
            build_older(soname, &facts.availability),
        ),
        Some(facts) => (
            format!("a private copy of {} was loaded in place of the system's, and it is older than the file needs", stem(soname)),
            format!("update or remove that copy{}, or take its directory out of LD_LIBRARY_PATH", if soname.starts_with("libstdc++") { " (in conda: `conda install -c conda-forge libstdcxx-ng`)" } else { "" }),
            build_older(soname, &facts.availability),
        ),
        None => (
            format!("the {} that was loaded is another release than the one that the file was linked against", stem(soname)),
            "update that library, or take its directory out of LD_LIBRARY_PATH if it shadows a newer copy".into(),
            "bundle that library with `auditwheel repair`, or require the release that you linked against".into(),
        ),
    };
    advice(Code::MissingVersion, cause, installer, publisher)
}

pub fn of_library(name: &str, reason: &str, libc: Libc) -> Advice {
    let missing = |cause: &str, installer: &str, publisher: &str| {
        advice(Code::MissingLibrary, cause, installer, publisher)
    };
    let bundle = "bundle it with `auditwheel repair`, or require the package that ships it";
    if reason == "Exec format error" {
        advice(
            Code::UnloadableFile,
            "the file is not an ELF library for this architecture",
            REINSTALL,
            "build from a clean tree, with the target's compiler",
        )
    } else if reason != Fault::ABSENT {
        advice(
            Code::BrokenEnvironment,
            format!("the system refused to open the file: {reason}"),
            "look at its permissions, its file system and the limits of the process",
            "nothing",
        )
    } else if name.starts_with("libc.musl-") {
        advice(
            Code::WrongLibc,
            "the file is linked against musl, and this system has glibc or another architecture",
            REINSTALL,
            "build manylinux wheels in a manylinux image",
        )
    } else if libc == Libc::Musl && (name.starts_with("ld-linux") || name.starts_with("ld64.so")) {
        advice(
            Code::WrongLibc,
            "the file is linked against glibc, and this system has musl",
            MUSL_BUILD,
            "publish a wheel built in the musllinux image",
        )
    } else if name.contains('/') {
        let foreign = if libc == Libc::Glibc {
            "; or it is there but built for another architecture, which glibc reports in the same words"
        } else {
            ""
        };
        missing(
            &format!("the file was opened by its path and is not there{foreign}"),
            REINSTALL,
            "make sure that the wheel holds this file, built for the tag's architecture",
        )
    } else if is_driver(name) {
        missing(
            "the library comes with a device's driver, which is not installed or not passed into the container",
            "install the driver, or install a build of the package that needs no such device",
            "open it with dlopen when the device is first used; it cannot be bundled",
        )
    } else if name.starts_with("libpython") {
        missing(
            "the file is linked against libpython, which many Python installations lack",
            "install the system's libpython package, or use a Python built with --enable-shared",
            "do not link extensions against libpython: the interpreter supplies its symbols",
        )
    } else if text::without_hash(name) != name {
        missing(
            "the hash in its name marks a copy bundled in a wheel: it was deleted, belongs to another release, or no search path leads to it",
            REINSTALL,
            "repair the wheel again, and leave its .libs directory as it is",
        )
    } else {
        let otherwise = "install the system or Python package that provides this very version; if it is installed, import that package first or add its directory to LD_LIBRARY_PATH";
        let supplier = text::rows(SUPPLIERS).find(|row| name.starts_with(row[0]));
        let hint = supplier.map(|row| {
            format!(" (`{}` packages ship libraries named like it)", row[1].trim_end_matches('-'))
        });
        let fix = install(name).unwrap_or(format!("{otherwise}{}", hint.unwrap_or_default()));
        missing("the library is not installed, or is on no search path", &fix, bundle)
    }
}
