//! Symbols of glibc, musl and libstdc++ that are undefined, forbidden or leaked.

use super::MUSL_BUILD;
use super::libraries::build_older;
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES};
use crate::diagnostic::symbol::uses_cxx11_abi;
use crate::diagnostic::{Reference, Subject};
use crate::text::{shell_word, stem};

/// Adds the advice for OpenMP's symbols, unless a version shows that its runtime was linked.
pub(super) fn or_openmp(advice: Advice, case: &Case<'_>) -> Advice {
    let is_unlinked = |subject: &&Subject| {
        matches!(subject, Subject::Symbol(symbol) if symbol.version.is_none())
            && ["GOMP_", "omp_"].iter().any(|prefix| subject.name().starts_with(prefix))
    };
    let unlinked = case.subjects.iter().filter(is_unlinked).count();
    if unlinked == 0 {
        return advice;
    }
    let cause = "GOMP_* and omp_* belong to OpenMP's runtime, which -fopenmp links";
    let link = "pass -fopenmp when linking as well as when compiling";
    if unlinked == case.subjects.len() {
        let preload = format!("{ASK_PUBLISHER}; until then, LD_PRELOAD=libgomp.so.1 supplies it");
        return Advice::new(advice.message).note(cause).fix(link, preload);
    }
    let help = format!("{link}; for the other symbols, {}", advice.help);
    Advice { help, ..advice }.note(cause)
}

pub fn asked_of_other_library(case: &Case<'_>, asked: &str, library: &str) -> Advice {
    Advice::new(format!("{} asked of {asked}, but only {library} has it", case.symbols_are()))
        .note(format!(
            "before glibc 2.30 the search ends at {asked}, so the import fails under a Python \
             that loads it before {library}"
        ))
        .fix(format!("link against {library}"), ASK_PUBLISHER)
}

pub fn too_new(
    case: &Case<'_>,
    cxx: &bool,
    reference: &Reference,
    ceiling: &Option<String>,
) -> Advice {
    let are = case.subjects_are(if *cxx { "C++ symbol" } else { "symbol" });
    let mut advice = Advice::new(format!("{are} missing{}", case.on()));
    if let Some(ceiling) = ceiling {
        let uses_abi = case.names().iter().any(|name| uses_cxx11_abi(name.as_bytes()));
        let predates_abi = uses_abi && ceiling.starts_with("GLIBCXX_3.4.1");
        let age = if predates_abi { ", from before the C++11 dual ABI (std::__cxx11)" } else { "" };
        advice = advice.note(format!("{} {ceiling}{age}", case.offers()));
    }
    let cause = match (reference, cxx) {
        (Reference::Versioned, _) if ceiling.is_some() => {
            return advice.help(build_older(case, *cxx));
        }
        (Reference::Versioned, _) => {
            "the library is older than the one that the code was linked with"
        }
        (Reference::ToMusl, _) => {
            "it was built on a later musl; musllinux tags and installers ignore the patch release"
        }
        (_, true) => {
            "the references carry no version: the code was compiled against newer C++ headers than \
             the libstdc++ it was linked with"
        }
        (_, false) => {
            "the references carry no version: part of the code was compiled against newer headers \
             than the library it was linked with"
        }
    };
    advice.note(cause).help(build_older(case, *cxx))
}

pub fn too_new_or_not_linked(case: &Case<'_>, library: &str) -> Advice {
    let older = build_older(case, stem(library) == "libstdc++");
    Advice::new(format!(
        "the {} that was loaded is older than the headers that the code was compiled against",
        stem(library)
    ))
    .note("or else the file does not link that library")
    .fix(format!("{older}; make sure to link with {}", link_flag(library)), &older)
}

pub(super) fn link_flag(soname: &str) -> String {
    match stem(soname) {
        "libgomp" => "-fopenmp".to_owned(),
        stem => shell_word(&format!("-l{}", stem.trim_start_matches("lib"))),
    }
}

pub fn withdrawn(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} missing{}", case.symbols_are(), case.on()))
        .note(
            "newer glibc keeps this only for references that carry a version, and the file's \
             carry none",
        )
        .fix(
            "link the library that defines it (such as -lm), so that the reference gets a version",
            ASK_PUBLISHER,
        )
}

pub fn glibc_only(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} glibc's alone, and missing on musl", case.symbols_are()))
        .note("some of the code was compiled against glibc's headers")
        .fix(
            "build in the musllinux image, with every static library built for musl too",
            MUSL_BUILD,
        )
}

pub fn other_cxx_abi(case: &Case<'_>, provider: &str, wants_cxx11: &bool) -> Advice {
    let (own, theirs) = if *wants_cxx11 { (1, 0) } else { (0, 1) };
    Advice::new(format!("{} in {provider} only under the other C++11 ABI", case.symbols_are()))
        .note(format!(
            "this file was compiled with _GLIBCXX_USE_CXX11_ABI={own} and that library with \
             {theirs}: libstdc++'s dual ABI"
        ))
        .fix(format!("compile with -D_GLIBCXX_USE_CXX11_ABI={theirs}"), MATCHING_RELEASES)
}

pub fn other_copy_loaded(_: &Case<'_>, library: &str) -> Advice {
    Advice::new(format!("the system's {} should have this symbol", stem(library)))
        .note(
            "so another copy was probably loaded, or the file was built where the symbol had moved",
        )
        .fix(
            "build in a manylinux or musllinux image, and link that library",
            "look at LD_LIBRARY_PATH and LD_PRELOAD; `wheelabi venv` names the copy that is loaded",
        )
}

pub fn forbidden(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} forbidden by the policy of {}", case.symbols_are(), case.target()))
        .note("only some distributions' builds of that library export it")
        .help("bundle the library or link it statically, or keep to its public functions")
}

pub fn glibc_private(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} glibc's private symbols", case.files("uses", "use")))
        .note("no policy allows GLIBC_PRIVATE: any glibc release can change or drop these")
        .fix(
            "neither bundle nor statically link parts of glibc, such as libm or libresolv; call \
             only its public functions",
            "take other copies of glibc out of LD_LIBRARY_PATH; if the file is in a package, \
             install a later release",
        )
}

pub fn leaked_runtime(case: &Case<'_>) -> Advice {
    let export = case.files("exports", "export");
    Advice::new(format!("{export} the locale data of a statically linked libstdc++"))
        .note(
            "glibc shares that data with any other libstdc++ in the process, so streams and \
             regular expressions can crash or throw std::bad_cast",
        )
        .fix("link with -Wl,--exclude-libs,ALL, or link libstdc++ dynamically", ASK_PUBLISHER)
}
