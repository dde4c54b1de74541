//! Symbols of glibc, musl and libstdc++ that are undefined, forbidden or leaked.

use itertools::Itertools;

use super::MUSL_BUILD;
use super::libraries::{build_older, build_place};
use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES};
use crate::diagnostic::symbol::uses_cxx11_abi;
use crate::diagnostic::{Reference, Subject};
use crate::system::ecosystem;
use crate::text::{list, shell_word, stem};

/// Adds the advice for the symbols of well-known libraries. A version shows that one was linked.
pub(super) fn or_family(advice: Advice, case: &Case<'_>) -> Advice {
    let family = |subject: &Subject| match subject {
        Subject::Symbol(symbol) if symbol.version.is_none() => ecosystem::family(&symbol.name),
        _ => None,
    };
    let known = Vec::from_iter(case.subjects.iter().filter_map(family));
    if known.is_empty() {
        return advice;
    }
    let names = list(&known.iter().map(|it| it.name).unique().collect_vec(), 4);
    let options = list(&known.iter().map(|it| it.link_with).unique().collect_vec(), 4);
    let link = format!("link with {options}, then bundle the library with `auditwheel repair`");
    if known.len() < case.subjects.len() {
        let help = format!("{link}; for the other symbols, {}", advice.help);
        return Advice { help, ..advice }.note(format!("some of the names belong to {names}"));
    }
    let preload = known.iter().map(|it| it.soname).unique().join(":");
    Advice::new(advice.message)
        .note(format!("such names belong to {names}, which the build probably did not link"))
        .fix(link, format!("{ASK_PUBLISHER}; until then, try LD_PRELOAD={preload}"))
}

const ONLY_PUBLIC: &str = "neither bundle nor statically link parts of glibc, such as libm or \
                           libresolv; call only its public functions";

pub fn asked_of_other_library(case: &Case<'_>, asked: &str, library: &str) -> Advice {
    Advice::new(format!("{} expected in {asked}, but found only in {library}", case.symbols_are()))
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
    if let Some(ceiling) = ceiling
        && *ceiling != case.target()
    {
        let uses_abi = case.names().iter().any(|name| uses_cxx11_abi(name.as_bytes()));
        let predates_abi = uses_abi && ceiling.starts_with("GLIBCXX_3.4.1");
        let age = if predates_abi { ", from before the C++11 dual ABI (std::__cxx11)" } else { "" };
        advice = advice.note(format!("{} {ceiling}{age}", case.offers()));
    }
    let older = build_older(case, *cxx);
    match reference {
        Reference::Versioned => advice
            .note_if(ceiling.is_none(), "the library is older than the one it was linked with")
            .help(older),
        Reference::Private => advice
            .note("glibc's private symbols come and go between its releases")
            .fix(ONLY_PUBLIC, ASK_PUBLISHER),
        Reference::ToMusl => advice
            .note("it was built with a later musl, and a musllinux tag cannot say which")
            .help(older),
        // On a newer system the linker would have found the symbol, and recorded its version.
        Reference::Unversioned => advice
            .note(
                "some of the code was compiled with newer headers than the library that it was \
                 linked with: by a cross compiler, or in a prebuilt static library",
            )
            .fix(
                format!(
                    "compile all of it from source {}, static libraries too{}{}",
                    build_place(case),
                    if *cxx { ", or link the newer libstdc++ statically" } else { "" },
                    case.or_retag()
                ),
                older,
            ),
    }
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
            "newer glibc keeps this only for files that were linked with the library that defines \
             it, and this one was not",
        )
        .fix("link with that library, such as -lm", ASK_PUBLISHER)
}

pub fn glibc_only(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} in glibc, but not in musl", case.symbols_are()))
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
            "so another copy of it was probably loaded, or the build system had the symbol in \
             another library",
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
            ONLY_PUBLIC,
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
