//! Mach-O files that are unsigned, malformed or built for a newer macOS.

use super::NEWER_SYSTEM;
use crate::diagnostic::Subject;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};
use crate::platform::Release;

const SIGN: &str =
    "sign the file with `codesign --force --sign - FILE` after the last tool that edits it";

pub fn macos_version(case: &Case<'_>, needs: &Release, promised: &Release, arch: &str) -> Advice {
    let need = case.files("needs", "need");
    Advice::new(format!("{need} macOS {needs} on {arch}, but the tag promises {promised}")).help(
        format!(
            "build it, bundled libraries too, with MACOSX_DEPLOYMENT_TARGET={promised}, or retag"
        ),
    )
}

pub fn logged_newer_macos(_: &Case<'_>) -> Advice {
    Advice::new("the file is built for a newer macOS than the one that runs it").fix(
        "build it, bundled libraries too, with MACOSX_DEPLOYMENT_TARGET set to the tag's release, \
         or retag",
        NEWER_SYSTEM,
    )
}

pub fn unsigned(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} arm64 code without a signature", case.files_have()))
        .note("Apple silicon loads only signed code; an ad hoc signature will do")
        .fix(SIGN, format!("{SIGN}, and tell its publisher"))
}

pub fn broken_signature(case: &Case<'_>) -> Advice {
    let have = case.files_have();
    Advice::new(format!("{have} a code signature that does not match the arm64 code"))
        .note("a tool changed the file after it was signed; macOS refuses it, or kills the process")
        .fix(SIGN, format!("{SIGN}, and tell its publisher"))
}

pub fn refused_signature(_: &Case<'_>) -> Advice {
    Advice::new("the file is signed, but this process may not load it")
        .note("either it is in quarantine, or the program accepts only libraries of its own team")
        .fix("sign the program with the entitlement com.apple.security.cs.disable-library-validation, \
             or sign the library with the same identity",
            "if you trust the file, run `xattr -d com.apple.quarantine FILE`; or use a Python from \
             python.org, Homebrew or conda",
        )
}

pub fn repeated_command(case: &Case<'_>) -> Advice {
    let what = match case.subjects {
        [Subject::Item(name)] => {
            case.named_subject.set(true);
            name
        }
        _ => "a library or a run path",
    };
    Advice::new(format!("{} {what} twice, which dyld refuses", case.files("names", "name"))).fix(
        "link each library once, and remove a repeated run path with `install_name_tool \
         -delete_rpath`; then sign the file again",
        ASK_PUBLISHER,
    )
}
