//! Files that cannot be loaded as they are.

use super::{ASK_PUBLISHER, Group, Text, text};
use crate::diagnostic::{EMPTY_ENTRY, FileProblem};
use crate::loader::Misfit;
use crate::platform::Libc;
use crate::text::count;

pub(super) fn word(problem: &FileProblem, group: &Group<'_>) -> Text {
    let are = group.files("is", "are");
    let fix = |publisher: &str| group.fix(publisher, ASK_PUBLISHER);
    match problem {
        FileProblem::Damaged(cause) => text(format!("the file cannot be read: {cause}"), group.fix("build or download it again; check the tools that edit it after linking", "reinstall the package")),
        FileProblem::TooManyDependencies => text(format!("{} not checked: the libraries and search paths are over the limit", group.files("was", "were")), fix("link fewer libraries, with shorter search paths")),
        FileProblem::Misfit { misfit, stray } => strays(word_misfit(misfit, group), *stray, group),
        FileProblem::Format { format, stray } => strays(text(format!("{are} built for {format}"), clean_build(group)), *stray, group),
        FileProblem::FlattenedSymlink => text(format!("{are} the text of a symlink, not a library"), fix("ship the real file, once, under the name that is needed (its soname)"))
            .note("a wheel cannot hold symlinks; the loader stops at such a file with \"file too short\" or \"invalid ELF header\""),
        FileProblem::NotElf => text(format!("{are} needed as a library, but not ELF"), fix("ship the library itself, not a linker script or a placeholder"))
            .note("the search ends at the first file of that name, with \"invalid ELF header\""),
        FileProblem::IsExecutable => text(format!("{are} loaded as a library, but linked as a program"), fix("link it with -shared")),
        FileProblem::NoOpen => text(format!("{are} marked as not to be opened with dlopen"), fix("link without -z nodlopen")),
        FileProblem::ExecutableStack { unmarked } => text(
            format!("{} an executable stack, which glibc 2.41 and later refuse", group.files("asks for", "ask for")),
            group.fix("link with -Wl,-z,noexecstack, or run `patchelf --clear-execstack` on the file", "install a later release, or run `patchelf --clear-execstack` on the file"),
        )
        .note(if *unmarked { "it has no PT_GNU_STACK header, which counts as asking" } else { "the usual cause is an assembly file without a .note.GNU-stack section" }),
        FileProblem::PageAlignment { page, damaged } => {
            let result = text(format!("{} cannot be loaded with {}", count(group.files, "file"), pages_from(*page)), "");
            match damaged {
                true => Text { help: fix(REPAIR_AGAIN), ..result }.note(EDITED),
                false => Text { help: fix("link with -Wl,-z,max-page-size=65536"), ..result }.note("it was linked for smaller pages than some kernels of this architecture use"),
            }
        }
        FileProblem::SegmentAlignment => text(format!("{} segments that glibc before 2.35 refuses as misaligned", group.files("has", "have")), fix(REPAIR_AGAIN)).note(EDITED),
        FileProblem::StaticTlsOnMusl => text(format!("{} initial-exec TLS, which musl refuses in a library opened with dlopen", group.files("uses", "use")), fix(DYNAMIC_TLS)),
        FileProblem::StaticTlsOfAllocator => text(format!("{} initial-exec TLS that dlopen refuses", group.files("has", "have")), "load it with LD_PRELOAD only")
            .note("it replaces malloc, so it is probably meant for LD_PRELOAD, where it loads"),
        FileProblem::StaticTls { size, align, fails_alone: true } => text(format!("initial-exec TLS of {size} bytes, aligned to {align}, does not fit glibc's reserve"), group.fix(DYNAMIC_TLS, "load the file at start-up with LD_PRELOAD"))
            .note("the reserve has under 2048 bytes, aligned to 64; the import fails with \"cannot allocate memory in static TLS block\""),
        FileProblem::StaticTls { size, .. } => text(format!("initial-exec TLS takes {size} bytes of glibc's reserve of about 1600"), group.fix(DYNAMIC_TLS, "if an import fails with \"cannot allocate memory in static TLS block\", import this package first"))
            .note("the whole process shares the reserve, so whether it fits depends on earlier imports"),
        FileProblem::RelrUnsupported(libc) => {
            let since = if *libc == Libc::Musl { "musl before 1.2.4 (Alpine 3.17 and older)" } else { "glibc before 2.36" };
            text(format!("{} packed relocations (DT_RELR), which {since} ignores", group.files("has", "have")), fix("link with -Wl,-z,nopack-relative-relocs; for a bundled library, take it from an older system"))
                .note("there the file loads and then crashes")
        }
        FileProblem::RelrUnmarked => text(
            format!("{} packed relocations (DT_RELR) without the GLIBC_ABI_DT_RELR version, which glibc refuses", group.files("has", "have")),
            fix("link without --pack-dyn-relocs=relr, or with -z pack-relative-relocs for glibc 2.36 and later"),
        ),
        FileProblem::Irelative => text(format!("{} ifunc (IRELATIVE) relocations, which musl does not support", group.files("has", "have")), fix("build without ifunc and target_clones; choose the implementation at run time instead")),
        FileProblem::IsaLevel(level) => text(format!("{are} marked as needing an x86-64-v{level} processor"), group.fix("compile with -march=x86-64, and choose faster code at run time", "install a build for older processors"))
            .note("on an older processor glibc 2.33 and later refuse the file, and other loaders let it crash"),
        FileProblem::Interpreter { wanted, present } => text(format!("{} the program interpreter {wanted}, which {} lacks", group.files("names", "name"), group.on()), fix(&format!("run `patchelf --set-interpreter {present}` on the file")))
            .note("starting it fails with \"No such file or directory\""),
        FileProblem::RelativeSearchPath => text(format!("{} the working directory for libraries", group.files("searches", "search")), "begin each entry with $ORIGIN, quoted so that the shell and make leave it alone")
            .note("whoever can write to the user's working directory can have code loaded")
            .note_if(group.names().contains(&EMPTY_ENTRY), "a stray colon in the search path makes an empty entry, which means that directory; remove it"),
        FileProblem::AbsoluteSearchPath => text(format!("{} an absolute directory for libraries", group.files("searches", "search")), "remove the entry with `patchelf --set-rpath`; a library of the same name there would be loaded"),
        FileProblem::SearchPathToken => text(format!("{} a search path with $LIB or $PLATFORM", group.files("has", "have")), "spell the directory out")
            .note("their values differ between systems, and musl then ignores the whole path; the entry was not followed"),
    }
}

const EDITED: &str =
    "a segment's address and file offset disagree: strip or patchelf damaged it after linking";
const REPAIR_AGAIN: &str =
    "repair again with a current patchelf, and strip before patching, never after";
const DYNAMIC_TLS: &str = "compile without -ftls-model=initial-exec (mimalloc: local dynamic TLS; jemalloc: --disable-initial-exec-tls)";

/// What fails with one page size fails with every larger one.
fn pages_from(page: u64) -> &'static str {
    match page {
        ..=0x1000 => "pages of any size",
        0x4000 => "16K or 64K pages",
        _ => "64K pages",
    }
}

fn clean_build(group: &Group<'_>) -> String {
    group.fix(
        "build from a clean tree, with the target's compiler",
        "reinstall the package on the machine that runs it, or with pip's --platform",
    )
}

fn word_misfit(misfit: &Misfit, group: &Group<'_>) -> Text {
    let (are, on) = (group.files("is", "are"), group.on());
    match misfit {
        Misfit::Arch(arch) => {
            text(format!("{are} built for {arch}, which {on} cannot load"), clean_build(group))
        }
        Misfit::SoftFloat => text(
            format!("{are} built for ARM's soft-float ABI, but armv7l means hard-float"),
            group.fix("build with a gnueabihf toolchain (-mfloat-abi=hard)", ASK_PUBLISHER),
        ),
        Misfit::OsAbi => text(
            format!("{are} marked as for another operating system, which glibc refuses"),
            clean_build(group),
        ),
        Misfit::Libc(Libc::Glibc) => text(
            format!("{are} linked against glibc, but {on} has musl"),
            group.fix(
                "build in the musllinux image",
                "reinstall the package on the machine that runs it",
            ),
        ),
        Misfit::Libc(Libc::Musl) => text(
            format!("{are} linked against musl or another C library, but {on} has glibc"),
            group.fix(
                "build in a manylinux image",
                "reinstall the package on the machine that runs it",
            ),
        ),
    }
}

fn strays(text: Text, stray: bool, group: &Group<'_>) -> Text {
    match stray {
        true => Text {
            help: group.fix(
                "leave it out of this wheel, unless it is meant for another machine",
                "nothing, unless the package opens it here",
            ),
            ..text
        },
        false => text,
    }
}
