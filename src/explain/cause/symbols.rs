//! The causes of an undefined symbol.

use super::{
    ASK, Advice, MATCHING, MUSL_BUILD, OLDER_BUILD, REINSTALL, advice, build_older, install,
    newer_library, of_private_glibc,
};
use crate::diagnostic::Code;
use crate::diagnostic::symbol::uses_cxx11_abi;
use crate::explain::symbol::{Exporter, PythonFacts, SymbolFacts, is_part_of_libc};
use crate::loader::is_python_name;
use crate::platform::{Cpython, Libc};
use crate::text::{runs, stem};

fn undefined(
    cause: impl Into<String>,
    installer: impl Into<String>,
    publisher: impl Into<String>,
) -> Advice {
    advice(Code::UndefinedSymbol, cause, installer, publisher)
}

pub fn of_symbol(
    facts: &SymbolFacts,
    libc: Libc,
    python: Option<Cpython>,
    by_name: bool,
) -> Advice {
    let name = facts.name.as_str();
    if name.is_empty() || name.ends_with("...") {
        return undefined(
            "the log cuts the symbol's name short, so nothing more can be told",
            "run `wheelabi venv` in the environment",
            "run `wheelabi check` on the wheel",
        );
    }
    if by_name {
        return undefined(
            "the library loaded, but lacks a function that was then looked up in it by name (ctypes): it is another release than the Python code expects",
            "install the release of that library that the package asks for",
            "export the function (`extern \"C\"`, default visibility), or check the library's version first",
        );
    }
    if let Some(advice) = of_special_name(facts) {
        return advice;
    }
    let (on_glibc, on_musl) = (facts.exporter_on(Libc::Glibc), facts.exporter_on(Libc::Musl));
    match (libc, on_glibc, on_musl, &facts.python) {
        (.., Some(exports)) => of_python_symbol(exports, python),
        (Libc::Glibc, Some(exporter), ..) => of_system_symbol(facts, exporter),
        (Libc::Glibc, None, Some(_), _) => advice(
            Code::WrongLibc,
            "only musl has this symbol, so the file was probably built for musl",
            REINSTALL,
            "build in a manylinux image",
        ),
        (Libc::Musl, _, Some(Exporter { since: Some(since), .. }), _) => undefined(
            format!("the symbol came with {since}, and this system's musl is older"),
            OLDER_BUILD,
            "build on the oldest Alpine that the tag admits",
        ),
        (Libc::Musl, Some(exporter), None, _) if is_part_of_libc(exporter.library) => undefined(
            "the symbol is glibc's alone: the file, or a part of it, was built for glibc",
            MUSL_BUILD,
            "build in the musllinux image, with every static library built for musl too",
        ),
        (Libc::Musl, Some(exporter), None, _) => undefined(
            format!(
                "{} is missing, not linked, or older than the file needs",
                stem(exporter.library)
            ),
            format!(
                "{}; otherwise {ASK}",
                install(exporter.library).unwrap_or("install it".into())
            ),
            "link that library, and bundle it with `auditwheel repair`",
        ),
        (Libc::Musl, _, Some(exporter), _) => undefined(
            format!(
                "every known musl system has this symbol in {0}, so the file does not link {0}, or another copy was loaded",
                stem(exporter.library)
            ),
            "look at LD_LIBRARY_PATH; `wheelabi venv` names the copy that is loaded",
            "build in the musllinux image, and link that library",
        ),
        _ => of_unknown_symbol(facts),
    }
}

fn of_special_name(facts: &SymbolFacts) -> Option<Advice> {
    let name = facts.name.as_str();
    Some(if name.starts_with("PyInit_") {
        advice(
            Code::MissingInitHook,
            "the file lacks the init function that import calls",
            ASK,
            "give the file and the module in its source the same name, and declare the function with PyMODINIT_FUNC",
        )
    } else if name.contains("PyUnicodeUCS") {
        advice(
            Code::UnicodeAbi,
            "the file was built for a Python 2 with another width of Unicode (cp27m or cp27mu)",
            REINSTALL,
            "publish a wheel for each of the two",
        )
    } else if name == "PyFPE_jbuf" {
        advice(
            Code::ForbiddenSymbol,
            "only Pythons built with --with-fpectl have this symbol",
            REINSTALL,
            "build with a Python configured without --with-fpectl",
        )
    } else if facts.version.as_deref() == Some("GLIBC_PRIVATE") {
        of_private_glibc()
    } else {
        return None;
    })
}

fn of_python_symbol(exports: &PythonFacts, python: Option<Cpython>) -> Advice {
    let is_in = |pythons: &[String]| python.is_some_and(|one| pythons.contains(&one.to_string()));
    let rebuild = "compile against the headers of each Python that the tag admits, and regenerate Cython or other generated code";
    if is_in(&exports.sometimes_exported_by) {
        undefined(
            "only some patch releases or builds of this Python export the symbol",
            "update Python to its latest patch release, or build the package from source",
            "build with the oldest patch release that you support",
        )
    } else if is_in(&exports.exported_by) || exports.missing_from.is_empty() {
        undefined(
            "the Python that the file is for exports this symbol, so something else loaded it: another Python, ldd, or a program that embeds Python without exporting it",
            "import it with the Python it was installed for; from ldd this message is harmless",
            "a program that embeds Python must link with -rdynamic, or open libpython with RTLD_GLOBAL",
        )
    } else {
        let which = match python.filter(|_| is_in(&exports.missing_from)) {
            Some(python) => python.to_string(),
            None => runs(&exports.missing_from),
        };
        undefined(
            format!(
                "CPython {which} lacks this symbol: the code was written or compiled for another version"
            ),
            format!("{REINSTALL}, or install a release that supports this Python"),
            rebuild,
        )
    }
}

fn of_system_symbol(facts: &SymbolFacts, exporter: &Exporter) -> Advice {
    let library = stem(exporter.library);
    let flag = library.trim_start_matches("lib");
    let preload = format!("{ASK}; until then, LD_PRELOAD={} supplies it", exporter.library);
    let lacking =
        facts.availability.as_ref().filter(|known| !known.distributions_lacking.is_empty());
    match lacking {
        _ if facts.withdrawn => undefined(
            "newer glibc keeps this symbol only for references that carry a version, and this one carries none",
            ASK,
            format!(
                "link with -l{flag} so that the reference gets a version, or compile against newer headers"
            ),
        ),
        Some(availability) => {
            let is_always_loaded = ["libc", "libm", "libpthread", "libdl"].contains(&library);
            let (or_unlinked, link) = match is_always_loaded || facts.version.is_some() {
                true => ("", String::new()),
                false => (
                    "; or else the file does not link that library",
                    format!("; make sure to link with -l{flag}"),
                ),
            };
            let cause = format!(
                "the {library} that was loaded is older than the headers that the code was compiled against{or_unlinked}"
            );
            undefined(
                cause,
                newer_library(exporter.library),
                build_older(exporter.library, availability) + &link,
            )
        }
        None if library == "libc" || facts.version.is_some() => undefined(
            format!(
                "the system's {library} should have this symbol, so another copy was probably loaded, or the file was built where the symbol had moved"
            ),
            "look at LD_LIBRARY_PATH and LD_PRELOAD; `wheelabi venv` names the copy that is loaded",
            "build in a manylinux image",
        ),
        None if facts.availability.is_none() => undefined(
            format!("the file does not link {library}, or the copy that was loaded is too old"),
            format!("update {library}; if that does not help, {ASK}"),
            format!("link with -l{flag}, on the oldest system that it must run on"),
        ),
        None => undefined(
            format!(
                "every known distribution has this symbol in {library}, so the file probably does not link that library"
            ),
            preload,
            format!("link with -l{flag}"),
        ),
    }
}

fn of_unknown_symbol(facts: &SymbolFacts) -> Advice {
    const FRAMEWORKS: [(&str, &str); 6] = [
        ("c10::", "PyTorch"),
        ("at::", "PyTorch"),
        ("torch::", "PyTorch"),
        ("tensorflow::", "TensorFlow"),
        ("tsl::", "TensorFlow"),
        ("arrow::", "Arrow"),
    ];
    let readable = facts.demangled.as_deref().unwrap_or_default();
    let readable = readable.split_once(" for ").map_or(readable, |(_, class)| class);
    let framework = FRAMEWORKS.iter().find(|(namespace, _)| readable.starts_with(namespace));
    let dual_abi = match uses_cxx11_abi(facts.name.as_bytes()) || readable.contains("std::string") {
        true => "; the two may also differ in _GLIBCXX_USE_CXX11_ABI, which is part of this name",
        false => "",
    };
    let rebuild =
        "rebuild against the release that users have, or require the one that you built against";
    match (framework, &facts.version) {
        (Some((_, framework)), _) => undefined(
            format!(
                "the name is in {framework}'s namespace: the file was probably built for another release of {framework} than the one installed{dual_abi}"
            ),
            MATCHING,
            rebuild,
        ),
        (_, Some(version)) => undefined(
            format!(
                "the library that defines {version} was loaded, but in another release than the file was linked against"
            ),
            MATCHING,
            rebuild,
        ),
        _ if is_python_name(facts.name.as_bytes()) => undefined(
            "the name is spelled like Python's, but no CPython known here exports it: the code is probably for an older one, a debug build or PyPy",
            format!("{REINSTALL}, or install a release that supports this Python"),
            "keep to the public C API of each Python that the tag admits",
        ),
        _ => undefined(
            format!(
                "no system library known here defines it: either a library that was loaded is another release than the file was built against, or the file does not link the code that defines it{dual_abi}"
            ),
            MATCHING,
            "link what defines it, or require the release that you built against; `wheelabi check` tells which",
        ),
    }
}
