//! What installers and PyPI refuse, and names that do not suit a file system.

use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};
use crate::install::refusals::Part;
use crate::platform::Refuser;
use crate::text;

pub fn invalid(case: &Case<'_>, by: &Refuser, part: &Part, cause: &str) -> Advice {
    let what = if *by == Refuser::Pypi { "the upload" } else { "the wheel" };
    let message = match case.files {
        0 => format!("{} {what}: {cause}", by.refuses()),
        files => format!("{} {what} for {}: {cause}", by.refuses(), text::count(files, "file")),
    };
    let help = match part {
        Part::Archive => "build or download it again; pack an edited wheel with `wheel pack`",
        Part::Name => "set the name and version in the project, build again, and do not rename it",
        Part::Project => {
            "build it again from a clean tree, and keep the name that the build gives it"
        }
        Part::DistInfo => "let a current build back end write the .dist-info directory",
        Part::Encoding => "write the file in UTF-8, without a byte order mark",
        Part::Field => "correct that in the project's metadata, and build again",
        Part::Requirement => "write it as PEP 508 and PEP 440 say, such as `numpy >=1.26, <3`",
        Part::EntryPoint => {
            "declare each script once, by a plain name, as `name = module:function`"
        }
        Part::Data => {
            "put each such file below purelib, platlib, headers or data, or directly in scripts \
             under a name of its own"
        }
        Part::Path => "rename the file, or leave it out",
    };
    Advice::new(message).fix(help, ASK_PUBLISHER)
}

pub fn of_other_project(case: &Case<'_>, cause: &str) -> Advice {
    invalid(case, &Refuser::PipAndUv, &Part::Project, cause)
}

pub fn backslashes(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} a path with backslashes in place of slashes", case.files_have()))
        .note("except on Windows, pip and uv take them for part of the name, so no import finds it")
        .fix("pack the wheel with `wheel pack`, which writes slashes", ASK_PUBLISHER)
}

pub fn no_name_on_windows(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} a name that pip and uv cannot write on Windows", case.files_have()))
        .fix("rename it without any of < > \" | ? *, or leave it out", ASK_PUBLISHER)
}

pub fn files_differ_by_case(case: &Case<'_>) -> Advice {
    differ_by_case(case, "on macOS and Windows only one of them can be installed")
}

pub fn modules_differ_by_case(case: &Case<'_>) -> Advice {
    differ_by_case(case, "macOS and Windows keep one spelling, and an import by the other fails")
}

fn differ_by_case(case: &Case<'_>, effect: &str) -> Advice {
    Advice::new(format!("{} a path that differs from another only by case", case.files_have()))
        .note(effect)
        .fix("rename one, or delete the stale build directory that holds it", ASK_PUBLISHER)
}

pub fn read_in_part(_: &Case<'_>) -> Advice {
    Advice::new("the wheel was read only in part, so damage may have gone unseen")
        .help("to read every byte, drop --quick, or `quick` from the configuration")
}
