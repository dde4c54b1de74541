//! Faults in the code of a file that the loader accepts.

use crate::diagnostic::Sighting;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case};
use crate::platform::{InstructionSet, OsKind, Release};

const BUILD_FOR_NUMPY_2: &str =
    "build against NumPy 2, whose builds also run on NumPy 1, or else require `numpy<2`";
const NUMPY_2_MESSAGES: &str = "the import fails with \"numpy.core.multiarray failed to import\" \
                                or \"numpy.dtype size changed\"";

pub fn built_for_numpy_1(case: &Case<'_>, installed: &str) -> Advice {
    let are = case.files_are();
    Advice::new(format!("{are} built for NumPy 1, but NumPy {installed} is installed"))
        .note(NUMPY_2_MESSAGES)
        .fix(BUILD_FOR_NUMPY_2, "upgrade the package, or install `numpy<2`")
}

pub fn admits_numpy_2(case: &Case<'_>) -> Advice {
    let are = case.files_are();
    Advice::new(format!("{are} built for NumPy 1, but the wheel's requirements admit NumPy 2"))
        .note(format!("installers choose the newest NumPy, and then {NUMPY_2_MESSAGES}"))
        .fix(BUILD_FOR_NUMPY_2, "install it together with `numpy<2`")
}

pub fn admits_old_numpy(case: &Case<'_>, needs: &Release, oldest: &Release) -> Advice {
    let need = case.files("needs", "need");
    Advice::new(format!("{need} NumPy {needs} or later, but the requirements admit {oldest}"))
        .note("installers keep a NumPy that is already there, and an older one fails the import")
        .fix(
            format!("require `numpy>={needs}`, or build for the oldest NumPy that you support"),
            format!("install it together with `numpy>={needs}`"),
        )
}

pub fn numpy_too_old(case: &Case<'_>, needs: &Release, installed: &str) -> Advice {
    let need = case.files("needs", "need");
    Advice::new(format!("{need} NumPy {needs} or later, but NumPy {installed} is installed"))
        .note("the import fails with \"module compiled against API version\"")
        .fix(
            format!("require `numpy>={needs}`, or build for the oldest NumPy that you support"),
            format!("install `numpy>={needs}`"),
        )
}

pub fn instructions(case: &Case<'_>, set: &InstructionSet, sightings: &[Sighting]) -> Advice {
    let (name, baseline) = match set {
        InstructionSet::Avx => ("AVX instructions", "-march=x86-64"),
        InstructionSet::Lse => ("the LSE atomics of ARMv8.1", "-march=armv8-a"),
    };
    let lacking = match (set, case.system) {
        (InstructionSet::Lse, _) => "ARMv8.0 processors such as the Raspberry Pi 4's",
        (_, Some(OsKind::Macos)) => "Apple silicon under Rosetta before macOS 15, and on old Macs",
        (_, Some(OsKind::Linux | OsKind::Windows) | None) => {
            "older or low-power processors and some virtual machines"
        }
    };
    let microsoft = if case.system == Some(OsKind::Windows) { " (MSVC: no /arch)" } else { "" };
    let mut advice =
        Advice::new(format!("{} {name} with no sign of a fallback", case.files("uses", "use")));
    for Sighting { file, count, first, last } in sightings {
        let offsets = format!("between the file offsets {first:#x} and {last:#x}");
        advice = advice.note(format!("{file} has at least {count}, {offsets}"));
    }
    advice.note(format!("such code dies with \"Illegal instruction\" on {lacking}")).fix(
        format!(
            "compile it and its static libraries with {baseline}{microsoft}, never -march=native, \
             and choose faster code at run time"
        ),
        "build the package from source on the target (pip's --no-binary); in a virtual machine, \
         pass the host's CPU model through",
    )
}

pub fn allocator_page_size(case: &Case<'_>, page: &u64) -> Advice {
    let (hold, size) = (case.files("holds", "hold"), page >> 10);
    Advice::new(format!("{hold} a jemalloc that works only with pages of up to {size}K"))
        .note(
            "on a kernel with larger pages it prints \"Unsupported system page size\", and every \
             allocation fails",
        )
        .fix(
            "configure jemalloc with --with-lg-page=16; in Rust, set JEMALLOC_SYS_WITH_LG_PAGE=16",
            "install another release, or build the package from source on the target",
        )
}

pub fn bundled_fips(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} the FIPS self-test of Red Hat's OpenSSL", case.files("holds", "hold")))
        .note(
            "a bundled copy fails that test, so on a host in FIPS mode the process aborts with \
             \"FATAL FIPS SELFTEST FAILURE\"",
        )
        .fix(
            "bundle an OpenSSL built from its own source, not the build image's package",
            "on a host in FIPS mode, build the package from source (pip's --no-binary)",
        )
}

pub fn not_executable(case: &Case<'_>) -> Advice {
    let are = case.files("is a program", "are programs");
    Advice::new(format!("{are} stored without the permission to run"))
        .note("starting one fails with \"Permission denied\", unless the package changes its mode")
        .fix(
            "run `chmod +x` on it just before the wheel is built; CI artifacts often lose the mode",
            "run `chmod +x` on the installed file",
        )
}

pub fn flushes_subnormals(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} the processor round tiny (subnormal) numbers to zero once loaded",
        case.files("makes", "make")
    ))
    .note("that changes the arithmetic of all other code in the thread, NumPy's included")
    .fix(
        "link without -Ofast, -ffast-math and -funsafe-math-optimizations, or with GCC 13 or \
             later",
        ASK_PUBLISHER,
    )
}

pub fn extension_in_none_wheel(case: &Case<'_>) -> Advice {
    Advice::new(format!(
        "{} built for CPython with the GIL, but a free-threaded one installs this wheel too",
        case.files_are()
    ))
    .note("the ABI tag `none` admits both, and without the GIL the import fails or crashes")
    .fix("give the wheel the ABI tag of the Python that built it, as in cp313-cp313", ASK_PUBLISHER)
}

pub fn not_in_pypy(case: &Case<'_>, for_cpython: &bool) -> Advice {
    let cause = match for_cpython {
        true => "the code was compiled with CPython's headers",
        false => "PyPy has only a part of CPython's C API",
    };
    Advice::new(format!("{} missing from PyPy", case.subjects_are("symbol"))).note(cause).fix(
        "build it with the headers of the PyPy that the tag names, in a clean build directory",
        "build the package from source with this PyPy (pip's --no-binary)",
    )
}
