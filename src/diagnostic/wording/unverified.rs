//! What was not checked, and how to have it checked.

use super::{Group, Text, text};
use crate::diagnostic::{Unverified, system_packages};
use crate::system::target::Role;
use crate::text::list;

const REAL_SYSTEM: &str =
    "check against the real system, with --target and its image, sysroot or snapshot";

pub(super) fn word(problem: &Unverified, group: &Group<'_>) -> Text {
    let are = group.subjects_are("library");
    match problem {
        Unverified::Excluded => text(format!("{are} excluded, and so not checked"), "make sure that users have it"),
        Unverified::Driver => text(format!("{are} part of a device driver, and not checked"), "the machine that runs this needs that driver"),
        Unverified::Supplied { by } => text(format!("{are} not in the wheel, but probably supplied by {by}"), "pass that wheel with --with to check against it"),
        Unverified::LoadedEarlier { from, required } => {
            text(format!("{are} taken from {from}, which must be imported first"), "import that package before this one, or give the file a search path to it")
                .note(match required {
                    true => "no search path leads there; the symbols were checked against that copy",
                    false => "no search path leads there and this package does not require that one; the symbols were checked against that copy",
                })
        }
        Unverified::MaybeInstalled => text(
            format!("{are} not part of every installation of {}", group.on()),
            format!("install it there: {}", system_packages::install_commands(group.names()).unwrap_or_default()),
        ),
        Unverified::Symbols => text(
            format!("{} unchecked, as a needed library was not seen", group.subjects_are("symbol")),
            group.fix("pass the wheel that ships that library with --with", "install the missing libraries and check again"),
        ),
        Unverified::LeftToProgram => text(
            format!("{} left to the OpenMP, MPI or other runtime that a program brings", group.subjects_are("symbol")),
            "link that runtime, if the file is ever opened on its own",
        )
        .note("the file is one layer of a set, and does not load without the others"),
        Unverified::ApproximateLibrary => text(format!("{are} allowed by the policy, but old releases' symbols are not known"), REAL_SYSTEM)
            .note("symbols were resolved against a recent x86_64 build"),
        Unverified::UnknownPython(name) => text(format!("the exports of {name} are not known, so every Py* name was accepted"), "install the wheel and run `wheelabi venv`, which reads the real interpreter"),
        Unverified::InterpreterElsewhere => text(format!("the interpreter is not part of the environment, and was not checked on {}", group.on()), "make sure that the same Python version is installed there"),
        Unverified::ForeignSymbols(system) => text(format!("symbols are not resolved for {system}; only the binaries' headers were checked against the tag"), format!("import it once on {system}")),
        Unverified::UnknownPlatform => text(format!("{} not known, so nothing was checked against it", group.subjects_are("platform")), "name a system to check against with --target"),
        Unverified::BeyondDatabase { newest } => text(format!("{} newer than any system known, so {newest} stood in", group.subjects_are("tag")), "update wheelabi, or retag"),
        Unverified::ForeignHost => text(format!("this machine cannot run the input, so the newest known system stood in ({})", group.on()), "name the machine that it is for with --target"),
        Unverified::AbsentEntries(name, entries) => text(
            format!("{name} names {}, not found on {}", list(entries, 3), group.on()),
            match group.has_role(Role::Machine) {
                true => "correct the path, or drop it; the loader passes over it",
                false => REAL_SYSTEM,
            },
        ),
        Unverified::Machine(remark) => text(format!("on {}: {remark}", group.on()), REAL_SYSTEM),
    }
}
