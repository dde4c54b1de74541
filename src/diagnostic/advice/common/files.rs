//! Files that are damaged, or built for another system.

use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, REINSTALL, by_system};

pub fn damaged(_: &Case<'_>, cause: &str) -> Advice {
    Advice::new(format!("the file cannot be read: {cause}")).fix(
        "build or download it again; if it stays damaged, look for a step that edits it",
        REINSTALL,
    )
}

pub fn too_many_dependencies(case: &Case<'_>) -> Advice {
    let were = case.files("was", "were");
    Advice::new(format!(
        "{were} not checked: there are more libraries and search paths than wheelabi follows"
    ))
    .fix("link fewer libraries, with shorter search paths", ASK_PUBLISHER)
}

pub fn other_architecture(case: &Case<'_>, arch: &str) -> Advice {
    let message =
        format!("{} built for {arch}, which {} cannot load", case.files_are(), case.target());
    other_build(case, message, CLEAN_BUILD)
}

pub fn other_system(case: &Case<'_>, system: &str) -> Advice {
    other_build(case, format!("{} built for {system}", case.files_are()), CLEAN_BUILD)
}

pub const CLEAN_BUILD: &str = "build from a clean tree, with the target's compiler";

pub fn other_build(case: &Case<'_>, message: String, rebuild: &str) -> Advice {
    if case.is_unexposed {
        return Advice::new(message).fix(
            "leave it out of this wheel, unless it is meant for another machine",
            "if the package fails when it opens the file, install another release",
        );
    }
    Advice::new(message).fix(rebuild, REINSTALL)
}

/// It is seen in a wheel for any platform too, which has no system.
pub fn flattened_symlink(case: &Case<'_>) -> Advice {
    match case.system {
        Some(_) => by_system(case, |system| system.symlink_text(case)),
        None => symlink_text(case),
    }
}

pub fn symlink_text(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} the text of a symlink, not a library", case.files_are()))
        .note(
            "a wheel cannot hold symlinks, so this one became a file with its target's name in it",
        )
        .note_if(case.files == 0, "a library that was cut short gives the same error")
        .fix("ship the real file, once, under the name that other files link it by", ASK_PUBLISHER)
}
