//! Libraries that are missing, or that compete.

use crate::diagnostic::advice::{Advice, Case, Reader};
use crate::diagnostic::{Shadow, Subject};
use crate::platform::normalize_name;
use crate::system::target::{Role, TargetSpec};
use crate::system::{System, ecosystem};
use crate::text::shell_word;

/// `repair` is the system's command that bundles a wheel's libraries.
pub fn missing(case: &Case<'_>, repair: &str) -> Advice {
    let are = case.subjects_are("library");
    if case.reader == Reader::Installer || case.has_role(Role::Machine) {
        let advice = Advice::new(format!("{are} not found{}", case.on()));
        return advice.note_if_unexposed(case).help(install(case));
    }
    let knows_its_libraries = |(name, _): &(String, Role)| {
        TargetSpec::described(name).is_some_and(|system| system.knows_its_libraries())
    };
    let (target, it) = (case.target(), case.it());
    let message = match case.targets {
        [] => format!("{are} neither bundled nor part of {target}"),
        _ if case.has_role(Role::Floor) => {
            format!("{are} neither bundled nor promised by {target}")
        }
        all if all.iter().all(knows_its_libraries) => {
            format!("{are} not bundled, and not installed on {target}")
        }
        _ => format!("{are} not bundled, and may not be installed on {target}"),
    };
    // A library that an import lacks leaves no best tag, unless a later policy allows it.
    let retag = if case.is_unexposed { String::new() } else { case.or_retag() };
    Advice::new(message).note_if_unexposed(case).help(format!(
        "bundle {it} with `{repair}`{retag}; if another wheel ships {it}, pass that with --with; \
         if users install {it} themselves, name {it} with --exclude"
    ))
}

pub fn in_requirement(
    case: &Case<'_>,
    name: &str,
    range: &str,
    installed: &Option<String>,
) -> Advice {
    let requirement = &format!("{name}{range}");
    let state = match installed {
        Some(installed) => format!("but {installed} is installed"),
        None => "which is not installed".to_owned(),
    };
    Advice::new(format!("{} not found{}", case.subjects_are("library"), case.on()))
        .note(format!("it should come from the requirement {requirement}, {state}"))
        .help(format!("run `pip install {}`", shell_word(requirement)))
}

pub(in crate::diagnostic::advice) fn or_twin(case: &Case<'_>) -> String {
    match ecosystem::twin(&normalize_name(case.package), &case.names()) {
        Some(twin) if case.reader == Reader::Installer => {
            format!("; or more simply, require {twin} instead")
        }
        _ => String::new(),
    }
}

pub(super) fn install(case: &Case<'_>) -> String {
    if let Some(commands) = case.install_commands() {
        return format!("run {commands}{}", or_twin(case));
    }
    let supplier = case.names().into_iter().find_map(ecosystem::usual_supplier);
    let hint = supplier.map(|name| format!(" (`{name}` packages ship libraries named like it)"));
    let by_hand = case.terms().add_directory;
    format!("install the package that provides it{}, or {by_hand}", hint.unwrap_or_default())
}

pub fn shadowed(case: &Case<'_>, shadow: &Shadow) -> Advice {
    let are = match case.subjects {
        [Subject::Symbol(_), ..] => case.symbols_are(),
        _ => case.versions_are(),
    };
    let help = match case.adviser().and_then(|system| system.unshadow(shadow)) {
        Some(help) => help.to_owned(),
        None => format!("update or remove the copy {}", case.terms().separate_copies),
    };
    let hidden =
        shadow.hidden.clone().unwrap_or_else(|| format!("the system's {}", shadow.library));
    Advice::new(format!("{are} missing from {}", shadow.loaded))
        .note(format!("that copy is loaded first, and so shadows {hidden}"))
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
    Advice::new(format!("two copies of {soname} exist, and one lacks what these files need"))
        .note(format!("they were meant to use {own}"))
        .note(format!(
            "if {rival} is loaded first, it serves the whole process and the import fails"
        ))
        .help(help)
}
