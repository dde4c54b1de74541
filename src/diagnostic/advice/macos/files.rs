//! Mach-O files that are unsigned, malformed or built for a newer macOS.

use super::NEWER_SYSTEM;
use crate::binary::macho::Flaw;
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

pub fn chained_fixups(case: &Case<'_>) -> Advice {
    let uses = case.files("uses", "use");
    Advice::new(format!("{uses} chained fixups, a format of relocations for a newer macOS"))
        .note("macOS 10.14 and earlier refuse it: \"load command 0x80000034 is unknown\"")
        .fix(
            "link with MACOSX_DEPLOYMENT_TARGET set to the tag's release and with \
             -Wl,-no_fixup_chains, or retag",
            NEWER_SYSTEM,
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

/// The only subject's name, or else the words for several or none.
fn only_item<'a>(case: &Case<'a>, otherwise: &'a str) -> &'a str {
    let [Subject::Item(name)] = case.subjects else { return otherwise };
    case.named_subject.set(true);
    name
}

pub fn repeated_command(case: &Case<'_>) -> Advice {
    let what = only_item(case, "a library or a run path");
    Advice::new(format!("{} {what} twice, which dyld refuses", case.files("names", "name")))
        .note("macOS checks this from 15.4 on, in files that state a recent SDK, or an SDK of 0")
        .fix(
            "link each library once, and remove a repeated run path with `install_name_tool \
             -delete_rpath`; then sign the file again",
            ASK_PUBLISHER,
        )
}

pub fn invalid_header(case: &Case<'_>, flaw: &Flaw, since: &Option<Release>) -> Advice {
    const RELINK: &str = "link it again with a current linker, and update or leave out any tool \
                          that edits its segments afterwards";
    let segment = match only_item(case, "") {
        "" => "a segment".to_owned(),
        name => format!("a {name} segment"),
    };
    let (what, fix) = match flaw {
        Flaw::NoUuid => (
            "no LC_UUID load command".to_owned(),
            "link it without -no_uuid; for Go code, use Go 1.24 or later",
        ),
        Flaw::SecondCommand => {
            (format!("a second {}", only_item(case, "UUID or install name")), RELINK)
        }
        Flaw::NoInstallName => (
            "the type of a library, but no install name (LC_ID_DYLIB)".to_owned(),
            "link it with -dynamiclib and -install_name, or an extension with -bundle",
        ),
        Flaw::StrayInstallName => (
            "an install name (LC_ID_DYLIB), but not the type of a library".to_owned(),
            "link it with -dynamiclib, or without -install_name",
        ),
        Flaw::NoLibraries => (
            "no linked library at all (LC_LOAD_DYLIB)".to_owned(),
            "link it with -lSystem, and without -nostdlib or -dead_strip_dylibs",
        ),
        Flaw::NotReadOnly => (
            "a __DATA_CONST segment without the flag SG_READ_ONLY".to_owned(),
            "link it with a current linker, and see that tools which edit the file keep that flag; \
             or link with -Wl,-no_data_const",
        ),
        Flaw::Permissions => (
            format!("{segment} with the wrong permissions"),
            "link it without -segprot: __TEXT must be r-x, __DATA and __DATA_CONST rw-, and \
             __LINKEDIT r--",
        ),
        Flaw::Bounds => {
            (format!("{segment} that overlaps another, or is too small for its contents"), RELINK)
        }
        Flaw::SectionPastEnd => (format!("{segment} that ends before one of its sections"), RELINK),
        Flaw::SegmentOrder => {
            (format!("{segment} that lies before the one listed ahead of it"), RELINK)
        }
        Flaw::SecondSegment => (format!("{segment} whose name another has too"), RELINK),
    };
    let advice = Advice::new(format!("{} {what}", case.files_have()));
    let advice = match since {
        Some(since) => advice.note(format!(
            "macOS {since} and later refuse to load such a file; a test on an earlier release does \
             not show it"
        )),
        None => advice.note("dyld refuses such a file from macOS 15.4 on"),
    };
    advice.note_if_unexposed(case).fix(fix, ASK_PUBLISHER)
}
