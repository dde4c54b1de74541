//! Failures past the loader that a log tells of, without naming the file at fault.

use crate::diagnostic::advice::{Advice, Case};

const FIND_IT: &str = "`wheelabi venv` looks for the package at fault";

pub fn old_numpy(_: &Case<'_>) -> Advice {
    Advice::new("an extension was built for NumPy 1, and NumPy 2 has another binary interface").fix(
        "build against NumPy 2, which also serves NumPy 1, or require `numpy<2`",
        format!("upgrade the package, or install `numpy<2`; {FIND_IT}"),
    )
}

pub fn other_numpy(_: &Case<'_>) -> Advice {
    Advice::new("an extension was built for a NumPy whose binary interface the installed one lacks")
        .fix(
            "build against NumPy 2, and require at least the NumPy that the build targets",
            "upgrade NumPy and the package together",
        )
}

pub fn illegal_instruction(_: &Case<'_>) -> Advice {
    Advice::new("native code most likely used an instruction that this processor lacks")
        .note("code that aborts on purpose can give the same message")
        .fix(
            "build without -march=native, and choose newer instructions at run time",
            format!("install another release, or build it from source here; {FIND_IT}"),
        )
}

pub fn page_size(_: &Case<'_>) -> Advice {
    Advice::new("a bundled jemalloc was built for smaller memory pages than this kernel has").fix(
        "configure jemalloc with --with-lg-page=16 (in Rust, JEMALLOC_SYS_WITH_LG_PAGE=16)",
        format!("install another release, or use a kernel with 4K pages; {FIND_IT}"),
    )
}

pub fn fips_failure(_: &Case<'_>) -> Advice {
    Advice::new("a bundled OpenSSL fails its integrity test on a host in FIPS mode").fix(
        "bundle an OpenSSL built from its own sources, not the distribution's",
        format!("install another release, or build it from source here; {FIND_IT}"),
    )
}

pub fn bad_crc(_: &Case<'_>) -> Advice {
    Advice::new("a member of the archive does not match its checksum").fix(
        "build the wheel again, and run `wheelabi check --verify` before uploading it",
        "download it again (pip's --no-cache-dir); if that fails too, install another release",
    )
}

pub fn bad_cast(_: &Case<'_>) -> Advice {
    Advice::new("two copies of libstdc++ may be sharing their locale data")
        .note(
            "that is likely if the crash depends on what else is imported; otherwise it is a \
             bug in the C++ code",
        )
        .fix(
            "link a static libstdc++ with -Wl,--exclude-libs,ALL, or link it dynamically",
            format!("install another release; {FIND_IT}"),
        )
}

pub fn not_executable(_: &Case<'_>) -> Advice {
    Advice::new("a program that Python started most likely lacks the permission to run")
        .note("a file system that is mounted with noexec gives the same error")
        .fix(
            "run `chmod +x` on it just before the wheel is built",
            "run `chmod +x` on the installed file; `wheelabi check` on the wheel names it",
        )
}
