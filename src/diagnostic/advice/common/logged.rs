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

pub fn no_program(_: &Case<'_>) -> Advice {
    Advice::new("a package's program is absent, or the loader that it names is")
        .note("a program that was built for glibc fails so on Alpine, and the other way round")
        .fix(
            "put the program into the wheel, built for the C library that the tag names",
            format!("reinstall the package on the machine that runs it; {FIND_IT}"),
        )
}

pub fn no_package(_: &Case<'_>) -> Advice {
    Advice::new("no package that this Python can see supplies the module").fix(
        "add the package that supplies it to the project's dependencies; if the module is your \
         own, have the build backend put it into the wheel",
        "install the package that supplies it, with the Python that failed (`python -m pip \
         install`); `wheelabi venv` lists requirements that are not installed",
    )
}

pub fn no_submodule(_: &Case<'_>) -> Advice {
    Advice::new("the package was found, but this module of it was not")
        .note("it may be an extension that was built for another Python or system")
        .note("or this release lacks it, or a source directory hides the installed package")
        .fix(
            "run `wheelabi check` on the wheel, which finds modules that were left out or misnamed",
            format!(
                "run Python outside the package's source directory, or reinstall the package with \
                 the Python that failed; {FIND_IT}"
            ),
        )
}

pub fn no_parent(_: &Case<'_>) -> Advice {
    Advice::new("a file with a relative import was run as a script, or lies in no package").fix(
        "put the module into its package in the wheel, or make the import absolute",
        "run it by its module's name (`python -m package.module`), not by its path",
    )
}

pub fn incomplete_python(_: &Case<'_>) -> Advice {
    Advice::new("the module belongs to the standard library, but this Python lacks it")
        .note("it was built without the library that the module needs, or came in several packages")
        .fix(
            "import it only where it is used, if the package can do without it",
            "install the rest of this Python (such as python3-tk), or use a complete build",
        )
}

pub fn no_name(_: &Case<'_>, is_unfinished: &bool) -> Advice {
    if *is_unfinished {
        return Advice::new("the module was still being imported, and did not have the name yet")
            .note("either two modules import each other, or a submodule of that name is missing")
            .fix(
                "break the cycle of imports, or put the submodule into the wheel",
                format!("rename any file of yours that has the module's name; {FIND_IT}"),
            );
    }
    Advice::new("the installed release of that module does not define the name")
        .note("the code that asks for it was most likely written for another release")
        .fix(
            "require a release that has the name, or stop using the name",
            format!("install releases of the two packages that go together; {FIND_IT}"),
        )
}

pub fn unsupported_wheel(_: &Case<'_>) -> Advice {
    Advice::new("the tags in the wheel's name do not match this Python or this system").fix(
        "run `wheelabi check` on the wheel, which finds tags that no installer accepts",
        "choose a wheel with one of the tags that `python -m pip debug --verbose` lists",
    )
}

pub fn invalid_wheel(_: &Case<'_>) -> Advice {
    Advice::new("the installer cannot use the wheel's name, archive or metadata").fix(
        "run `wheelabi check` on the wheel, which names what is wrong",
        "download it again, and keep its name; if that fails too, install another release",
    )
}
