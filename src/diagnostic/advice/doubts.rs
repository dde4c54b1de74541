//! The evidence for each doubt, and what would settle it.

use super::common::libraries::or_twin;
use super::{Advice, Case, Terms};
use crate::diagnostic::{Doubt, Preloader, Subject, Systems};

/// A doubt about something out of sight takes the place of the problem's own advice.
pub(super) fn qualify(advice: Advice, doubt: &Doubt, case: &Case<'_>) -> Advice {
    let are = || case.subjects_are("library");
    let left_to =
        |what| Advice::new(format!("{} expected from {what}", case.subjects_are("symbol")));
    match doubt {
        Doubt::Excluded => {
            Advice::new(format!("{} named with --exclude, and so not checked", are()))
                .help(format!("make sure that users have {}", case.it()))
        }
        Doubt::Driver => driver(case),
        Doubt::InImage => Advice::new(format!(
            "{} in {}, but the symbols of that copy were not checked",
            are(),
            case.target()
        ))
        .help("to check the symbols too, save the image and give that file to --target"),
        Doubt::Supplied { by } => Advice::new(format!(
            "{} not in the wheel, but probably supplied by {by}",
            are()
        ))
        .fix(
            "pass that wheel with --with to check against it",
            "add a wheel of that package to the input, or run `wheelabi venv` once it is installed",
        ),
        Doubt::InOtherPackage { package, required } => in_other_package(case, package, *required),
        Doubt::NotAlwaysInstalled => {
            let commands = case.install_commands();
            let commands = commands.map(|commands| format!(": {commands}")).unwrap_or_default();
            Advice::new(format!("{} not always installed on {}", are(), case.target()))
                .help(format!("install {} there{commands}{}", case.it(), or_twin(case)))
        }
        Doubt::LeftToProgram => left_to("the OpenMP, MPI or other runtime that a program brings")
            .note("the file loads only together with other libraries of its package")
            .help("link that runtime, if the file is ever opened on its own"),
        Doubt::LoadedFirst(Preloader::Program) => left_to("the program that opens the file")
            .note(
                "Python does not import the file, and it is not named like a library, so it is \
                 probably a program's plugin",
            )
            .help("only if Python code opens the file, link it with a library that defines them"),
        Doubt::LoadedFirst(preloader) => advice.note(loaded_first(*preloader, case)),
        Doubt::FromRequirement(name) => {
            let name = name.as_deref().unwrap_or("one of the package's requirements");
            advice
                .note(format!("it loads only if {name} is loaded first, and has them"))
                .help("check with --online, or pass that wheel with --with")
        }
        Doubt::OptionalBackEnd => advice
            .note("the package's other extensions load, so this is probably an optional back end"),
        Doubt::Guarded => advice
            .note("the package catches the failure of this import, and goes on without the module"),
        Doubt::UnseenLibraries { names } => unseen(advice, names),
        Doubt::LazyBinding => advice.note("the program starts, and dies when it first calls one"),
        Doubt::WeakReference => {
            advice.note("the file marks these symbols as optional (weak), so it loads without them")
        }
        Doubt::PureFallback => advice.note("the import takes the .py file beside it instead"),
        Doubt::MaybeNoModule => {
            advice.note("that does no harm if the file is only opened with ctypes")
        }
        Doubt::Allocator => advice
            .note("it replaces malloc, so it is probably meant for LD_PRELOAD, where it loads"),
        Doubt::MayNotRun => {
            advice.note("only a part of the file's code is affected, and that part may never run")
        }
        Doubt::EndedAlpines { last } => {
            Advice::new(format!("{} missing on {last} and older", case.symbols_are()))
                .note("support for those releases has ended, and no tag can leave them out")
                .help(format!("only if it must run there, build it from source on {last}"))
        }
        Doubt::MaybeUnused => {
            advice.note("no import is seen to load the file, so it may never be used")
        }
        Doubt::OnlySome(systems) => advice.note(only_some(*systems)),
        Doubt::OnMacos(doubt) => super::macos::qualify(advice, doubt),
    }
}

fn driver(case: &Case<'_>) -> Advice {
    let are = case.subjects_are("library");
    // Without files there was no check: the library was missed by a real loader.
    if case.files == 0 {
        return Advice::new(format!(
            "{are} part of a device driver, which is not installed or not passed into the \
             container"
        ))
        .fix(
            "open it with dlopen when the device is first used; it cannot be bundled",
            "install the driver, or a build of the package that needs no such device",
        );
    }
    Advice::new(format!("{are} part of a device driver, and not checked"))
        .help("the machine that runs this needs that driver")
}

fn in_other_package(case: &Case<'_>, package: &str, required: bool) -> Advice {
    let unrequired = if required { "" } else { ", and this package does not require that one" };
    let Terms { not_searched, have_searched, .. } = case.terms();
    let are = case.subjects_are("library");
    Advice::new(format!("{are} taken from {package}, which must be imported first"))
        .note(format!("{not_searched}{unrequired}; the symbols were checked against that copy"))
        .help(format!("import that package before this one, or {have_searched}"))
}

fn loaded_first(preloader: Preloader, case: &Case<'_>) -> String {
    let how = match case.subjects {
        [Subject::Symbol(_), ..] => "that file has been opened with RTLD_GLOBAL",
        _ => "that library has been loaded",
    };
    let evidence = match preloader {
        Preloader::Extension => "as another extension of the package does",
        Preloader::NativeCode => "as the code of an extension that is imported earlier may do",
        Preloader::PythonCode => "as the package's Python code may do",
        Preloader::Host | Preloader::Program => "as whatever opens this file may do",
    };
    format!("it loads only after {how}, {evidence}")
}

fn unseen(advice: Advice, names: &str) -> Advice {
    let fix = &advice.help;
    let help =
        format!("to find out, pass the wheel that ships that library with --with; or else {fix}");
    Advice { help, ..advice }
        .note(format!("it loads only if a library that could not be checked has them: {names}"))
}

fn only_some(systems: Systems) -> &'static str {
    match systems {
        Systems::Kernels => {
            "that depends on the kernel's page size, which is not known for this target"
        }
        Systems::Processors => {
            "that depends on the processor and the loader, which are not both known for this target"
        }
        Systems::UnknownProcessors => {
            "that depends on the processor, which is not known for this target"
        }
        Systems::MemoryLayouts => {
            "musl loads such a file all the same, and it only sometimes crashes"
        }
        Systems::EarlyMusl => {
            "the official musllinux_1_2 images link this way, and an updated Alpine 3.13 or later loads it"
        }
        Systems::EarlyMacos => "from macOS 11 on, a tag cannot name a minor release",
        Systems::Windows => {
            "Windows has other versions of it, so some releases of Windows may have this one"
        }
        Systems::Pythons => "that holds for only some of the Pythons that may load it",
    }
}
