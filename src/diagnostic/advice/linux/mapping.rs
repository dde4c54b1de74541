//! Files that the loader cannot map or relocate.

use super::MUSL_BUILD;
use crate::binary::elf::Tls;
use crate::diagnostic::Doubt;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};
use crate::platform::Libc;
use crate::system::machine::static_tls::{ALIGNMENT, OPTIONAL, RESERVE};

const REPAIR_AGAIN: &str =
    "repair again with a current patchelf, and strip before patching, never after";
const EDITED: &str =
    "a segment's address and file offset disagree: strip or patchelf damaged it after linking";
const LARGE_PAGES: &str = "link with -Wl,-z,max-page-size=65536";
const DYNAMIC_TLS: &str = "compile without -ftls-model=initial-exec (mimalloc: local dynamic TLS; \
                           jemalloc: --disable-initial-exec-tls)";
const PRELOAD: &str = "load the file at start-up with LD_PRELOAD";

pub fn executable_stack(case: &Case<'_>, unmarked: &bool) -> Advice {
    let asks = case.files("asks for", "ask for");
    let cause = match unmarked {
        true => "it has no PT_GNU_STACK header, which the loader takes as such a request",
        false => "the usual cause is an assembly file without a .note.GNU-stack section",
    };
    Advice::new(format!("{asks} an executable stack, which glibc 2.41 and later refuse"))
        .note(cause)
        .note(
            "trampolines (nested functions in C, internal procedures in Fortran) do need it: with \
             the flag cleared, such code loads and then dies of a segfault",
        )
        .note_if(case.files == 0, "SELinux and WSL 1 refuse it with any glibc")
        .fix(
            "compile with -Wtrampolines and rewrite what it reports; only then link with \
             -Wl,-z,noexecstack, or run `patchelf --clear-execstack` (0.18 or later) on the file",
            "install a later release, or set GLIBC_TUNABLES=glibc.rtld.execstack=2; if the code \
             has no trampolines (its publisher can tell with -Wtrampolines), run `patchelf \
             --clear-execstack` (0.18 or later) on the file",
        )
}

pub fn small_pages(case: &Case<'_>, page: &u64) -> Advice {
    fails_from(case, *page)
        .note("it was linked for smaller pages than some kernels of this architecture use")
        .fix(LARGE_PAGES, ASK_PUBLISHER)
}

pub fn shifted_segment(case: &Case<'_>, page: &u64) -> Advice {
    fails_from(case, *page).note(EDITED).fix(REPAIR_AGAIN, ASK_PUBLISHER)
}

/// What fails with one page size fails with every larger one.
fn fails_from(case: &Case<'_>, page: u64) -> Advice {
    let kernel = match page {
        ..=0x1000 => "any kernel",
        0x4000 => "a kernel with 16K or 64K pages",
        _ => "a kernel with 64K pages",
    };
    Advice::new(format!("{} be loaded on {kernel}", case.files("cannot", "cannot")))
}

pub fn segment_alignment(case: &Case<'_>) -> Advice {
    let have = case.files_have();
    Advice::new(format!("{have} segments that glibc before 2.35 refuses as misaligned"))
        .note(EDITED)
        .fix(REPAIR_AGAIN, ASK_PUBLISHER)
}

pub fn misaligned(_: &Case<'_>) -> Advice {
    Advice::new("the file was linked for smaller pages than this kernel's (`getconf PAGESIZE`)")
        .note(format!("or else {EDITED}"))
        .fix(
            format!("{LARGE_PAGES}; {REPAIR_AGAIN}"),
            "reinstall it without stripping it; if it still fails, install another release",
        )
}

pub fn static_tls_refused(case: &Case<'_>) -> Advice {
    if case.doubt == Some(&Doubt::Allocator) {
        return Advice::new(format!(
            "{} thread-local storage (initial-exec TLS) that works only at start-up",
            case.files_have()
        ))
        .help("load it with LD_PRELOAD only");
    }
    let uses = case.files("uses", "use");
    Advice::new(format!(
        "{uses} a kind of thread-local storage (initial-exec TLS) that musl refuses on import"
    ))
    .fix(DYNAMIC_TLS, format!("install a later release, or {PRELOAD}"))
}

pub fn static_tls_too_large(_: &Case<'_>, tls: &Tls) -> Advice {
    let Tls { size, align } = tls;
    let mut workaround = PRELOAD.to_owned();
    // The tunable widens the reserve, but cannot raise its alignment.
    if *align <= ALIGNMENT {
        let tunable = format!("glibc.rtld.optional_static_tls={}", size.saturating_add(OPTIONAL));
        workaround += &format!("; from glibc 2.32 on, GLIBC_TUNABLES={tunable} also works");
    }
    Advice::new(format!(
        "thread-local storage (initial-exec TLS) of {size} bytes, aligned to {align}, does not fit \
         the room that glibc reserves"
    ))
    .note(format!(
        "the reserve has under {RESERVE} bytes, aligned to {ALIGNMENT}; the import fails with \
         \"cannot allocate memory in static TLS block\""
    ))
    .fix(DYNAMIC_TLS, workaround)
}

pub fn static_tls_shared(_: &Case<'_>, tls: &Tls) -> Advice {
    Advice::new(format!(
        "thread-local storage (initial-exec TLS) takes {} of the 1600 or so bytes that \
         glibc reserves",
        tls.size
    ))
    .note("the whole process shares the reserve, so whether it fits depends on earlier imports")
    .fix(
        DYNAMIC_TLS,
        "if an import fails with \"cannot allocate memory in static TLS block\", import this \
         package first",
    )
}

pub fn static_tls_used_up(_: &Case<'_>) -> Advice {
    Advice::new(
        "the file uses thread-local storage (initial-exec TLS) from a small reserve that the whole \
         process shares",
    )
    .note("it needs too much, or earlier imports used the reserve up")
    .fix(DYNAMIC_TLS, format!("import this package first, or {PRELOAD}"))
}

pub fn relr_unsupported(case: &Case<'_>, libc: &Libc) -> Advice {
    let loader = match libc {
        Libc::Musl => "unpatched musl before 1.2.4",
        Libc::Glibc => "glibc before 2.36",
    };
    let have = case.files_have();
    Advice::new(format!("{have} packed relocations (DT_RELR), which {loader} ignores"))
        .note("there the file loads and then crashes")
        .fix(
            "link with -Wl,-z,nopack-relative-relocs; for a bundled library, take it from an older \
         system",
            ASK_PUBLISHER,
        )
}

pub fn relr_unmarked(case: &Case<'_>) -> Advice {
    let have = case.files_have();
    Advice::new(format!(
        "{have} packed relocations (DT_RELR) without the GLIBC_ABI_DT_RELR version, which glibc \
         refuses"
    ))
    .fix(
        "link without --pack-dyn-relocs=relr, or with -z pack-relative-relocs for glibc 2.36 and \
         later",
        ASK_PUBLISHER,
    )
}

pub fn irelative(case: &Case<'_>) -> Advice {
    let have = case.files_have();
    Advice::new(format!("{have} ifunc (IRELATIVE) relocations, which musl does not support")).fix(
        "build without ifunc and target_clones; choose the implementation at run time instead",
        ASK_PUBLISHER,
    )
}

pub fn unknown_relocation(case: &Case<'_>, libc: &Libc) -> Advice {
    let advice =
        Advice::new(format!("{} a relocation that this {libc} does not know", case.files_have()));
    match libc {
        Libc::Glibc => advice
            .note("it was built for a newer one, built without -fPIC, or damaged")
            .fix("build in a manylinux image, with -fPIC", ASK_PUBLISHER),
        Libc::Musl => advice
            .note("it is an ifunc (type 37 on x86_64, 1032 on aarch64), or another architecture's")
            .fix("build in the musllinux image, without ifunc and target_clones", MUSL_BUILD),
    }
}

pub fn text_relocations(_: &Case<'_>) -> Advice {
    Advice::new(
        "the file's code must be patched at load time, which a security policy such as SELinux \
         forbids",
    )
    .fix("compile everything with -fPIC, and link with -Wl,-z,text", ASK_PUBLISHER)
}

pub fn not_relocated(_: &Case<'_>) -> Advice {
    Advice::new(
        "musl could not relocate the file; the log's line has the reason, unless it was cut",
    )
    .check_to_learn_more()
}

pub fn isa_level(case: &Case<'_>, level: &Option<u8>) -> Advice {
    let processor =
        level.map_or("a newer x86-64".to_owned(), |level| format!("an x86-64-v{level}"));
    Advice::new(format!("{} marked as needing {processor} processor", case.files_are()))
        .note(
            "on an older processor glibc 2.33 and later refuse the file, and other loaders let it \
             crash",
        )
        .fix(
            "compile with -march=x86-64, and choose faster code at run time",
            "install a build for older processors; in a virtual machine, pass the host's CPU \
             model through",
        )
}
