//! The cause of each loader error, and its fixes for whoever installs and whoever publishes.

mod libraries;
mod symbols;

pub use libraries::{of_library, of_version};
use serde::Serialize;
pub use symbols::of_symbol;

use super::availability::Availability;
use crate::diagnostic::{Code, system_packages};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    pub code: Code,
    pub cause: String,
    pub installer_fix: String,
    pub publisher_fix: String,
}

const ASK: &str = "install another release or build it from source, and tell its publisher";
const REINSTALL: &str = "reinstall the package on the machine that runs it, with the Python that runs it (`pip install --force-reinstall --no-cache-dir`)";
const MATCHING: &str = "install releases of the package and its dependencies that were built for each other; `wheelabi venv` names the library at fault";
const OLDER_BUILD: &str = "use a newer system, install a release built for an older one, or build it from source here (pip's --no-binary)";
const MUSL_BUILD: &str = "install a musllinux wheel, or use an image based on glibc";

fn advice(
    code: Code,
    cause: impl Into<String>,
    installer: impl Into<String>,
    publisher: impl Into<String>,
) -> Advice {
    Advice {
        code,
        cause: cause.into(),
        installer_fix: installer.into(),
        publisher_fix: publisher.into(),
    }
}

fn of_private_glibc() -> Advice {
    advice(
        Code::ForbiddenSymbol,
        "GLIBC_PRIVATE changes with every release: the file is part of another glibc than the one that runs, or uses its internals",
        "take other copies of glibc out of LD_LIBRARY_PATH; if the file is in a package, install a later release",
        "do not bundle parts of glibc, such as libresolv or libnsl",
    )
}

fn newer_library(soname: &str) -> String {
    match soname.starts_with("libstdc++") {
        true => format!("{OLDER_BUILD}; a newer libstdc++, such as conda-forge's, also serves"),
        false => OLDER_BUILD.to_owned(),
    }
}

fn build_older(soname: &str, availability: &Availability) -> String {
    let statically =
        if soname.starts_with("libstdc++") { ", or link libstdc++ statically" } else { "" };
    let retag = availability.oldest_manylinux().map(|tag| format!(", or retag as {tag} or later"));
    format!(
        "build in the manylinux image of the wheel's tag{statically}{}",
        retag.unwrap_or_default()
    )
}

fn install(soname: &str) -> Option<String> {
    system_packages::install_commands([soname]).map(|commands| format!("run {commands}"))
}
