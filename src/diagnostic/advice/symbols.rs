//! Undefined and forbidden symbols.

use super::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES, MUSL_BUILD, Reader};
use crate::diagnostic::symbol::{is_cxx, readable, uses_cxx11_abi};
use crate::diagnostic::{Reference, Subject};
use crate::text::{list, shell_word, stem};

const REBUILD: &str = "rebuild against that release, or require the release that you built against";

/// `1 symbol is`, `6 C++ symbols are`
pub(super) fn are(case: &Case<'_>) -> String {
    let all_cxx = case.names().iter().all(|name| is_cxx(name.as_bytes()));
    case.subjects_are(if all_cxx { "C++ symbol" } else { "symbol" })
}

fn any_uses_cxx11_abi(case: &Case<'_>) -> bool {
    case.names().iter().any(|name| uses_cxx11_abi(name.as_bytes()))
}

/// Mends the advice for symbols of OpenMP. A reference with a version shows that it was linked.
fn or_openmp(advice: Advice, case: &Case<'_>) -> Advice {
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
        return Advice::new(advice.message).note(cause).fix(case, link, preload);
    }
    let help = match case.reader {
        Reader::Publisher => format!("{link}; for the other symbols, {}", advice.help),
        Reader::Installer => advice.help.clone(),
    };
    advice.note(cause).help(help)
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
        let predates_abi = ceiling.starts_with("GLIBCXX_3.4.1") && any_uses_cxx11_abi(case);
        let age = if predates_abi { ", from before the C++11 dual ABI (std::__cxx11)" } else { "" };
        advice = advice.note(format!("{} {ceiling}{age}", case.offers()));
    }
    let cause = match (reference, cxx) {
        (Reference::Versioned, _) if ceiling.is_some() => {
            return advice.help(case.build_older(*cxx));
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
    advice.note(cause).help(case.build_older(*cxx))
}

pub fn too_new_or_not_linked(case: &Case<'_>, library: &str) -> Advice {
    let older = case.build_older(stem(library) == "libstdc++");
    Advice::new(format!(
        "the {} that was loaded is older than the headers that the code was compiled against",
        stem(library)
    ))
    .note("or else the file does not link that library")
    .fix(case, format!("{older}; make sure to link with {}", link_flag(library)), &older)
}

fn link_flag(soname: &str) -> String {
    match stem(soname) {
        "libgomp" => "-fopenmp".to_owned(),
        stem => shell_word(&format!("-l{}", stem.trim_start_matches("lib"))),
    }
}

pub fn withdrawn(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} missing{}", are(case), case.on()))
        .note(
            "newer glibc keeps this only for references that carry a version, and the file's \
             carry none",
        )
        .fix(
            case,
            "link the library that defines it (such as -lm), so that the reference gets a version",
            ASK_PUBLISHER,
        )
}

pub fn not_linked(case: &Case<'_>, library: &str) -> Advice {
    let preload = shell_word(library);
    let mut link = format!("link with {}", link_flag(library));
    if stem(library) == "libmvec" {
        link += " (allowed from manylinux_2_24 on), or compile without -ffast-math";
    }
    Advice::new(format!("{} in {library}, which is not linked", are(case)))
        .note(format!(
            "it loads{} only if something else has put {library} in the global scope",
            case.on()
        ))
        .fix(case, link, format!("{ASK_PUBLISHER}; until then, LD_PRELOAD={preload} supplies it"))
}

pub fn out_of_scope(case: &Case<'_>, exporter: &str) -> Advice {
    let advice = Advice::new(format!("{} in {exporter}, which is not linked", are(case))).fix(
        case,
        "link against that library, with a search path that leads to it",
        ASK_PUBLISHER,
    );
    or_openmp(advice, case)
}

pub fn glibc_only(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} glibc's alone, and missing on musl", are(case)))
        .note("some of the code was compiled against glibc's headers")
        .fix(
            case,
            "build in the musllinux image, with every static library built for musl too",
            MUSL_BUILD,
        )
}

pub fn other_cxx_abi(case: &Case<'_>, provider: &str, wants_cxx11: &bool) -> Advice {
    let (own, theirs) = if *wants_cxx11 { (1, 0) } else { (0, 1) };
    Advice::new(format!("{} in {provider} only under the other C++11 ABI", are(case)))
        .note(format!(
            "this file was compiled with _GLIBCXX_USE_CXX11_ABI={own} and that library with \
             {theirs}: libstdc++'s dual ABI"
        ))
        .fix(case, format!("compile with -D_GLIBCXX_USE_CXX11_ABI={theirs}"), MATCHING_RELEASES)
}

pub fn other_signature(case: &Case<'_>, provider: &str) -> Advice {
    Advice::new(format!("{} in {provider} only with another signature", are(case)))
        .note("the file was compiled against the headers of another release")
        .fix(case, REBUILD, MATCHING_RELEASES)
}

pub fn not_in(case: &Case<'_>, provider: &str) -> Advice {
    let advice = Advice::new(format!("{} missing from {provider}", are(case)));
    other_release(advice.note("the file was linked against another release of it"), case)
}

pub fn not_in_dependencies(case: &Case<'_>, packages: &[String]) -> Advice {
    let place = match packages {
        [] => "all that the file links".to_owned(),
        _ => format!("{}, and from all else that the file links", list(packages, 3)),
    };
    let advice = Advice::new(format!("{} missing from {place}", are(case))).note(
        "the file was linked against another release, or some of its own code was left out of the \
         build",
    );
    other_release(advice, case)
}

/// With the files at hand, a difference in the C++11 ABI is seen, and has a problem of its own.
fn other_release(advice: Advice, case: &Case<'_>) -> Advice {
    let holds_string = case.names().iter().any(|name| readable(name).contains("std::string"));
    let may_be_abi = case.files == 0 && (holds_string || any_uses_cxx11_abi(case));
    let advice = advice
        .note_if(
            may_be_abi,
            "the two may also differ in _GLIBCXX_USE_CXX11_ABI, which is part of this name",
        )
        .fix(case, REBUILD, MATCHING_RELEASES);
    or_openmp(advice, case)
}

pub fn other_copy_loaded(case: &Case<'_>, library: &str) -> Advice {
    Advice::new(format!("the system's {} should have this symbol", stem(library)))
        .note(
            "so another copy was probably loaded, or the file was built where the symbol had moved",
        )
        .fix(
            case,
            "build in a manylinux or musllinux image, and link that library",
            "look at LD_LIBRARY_PATH and LD_PRELOAD; `wheelabi venv` names the copy that is loaded",
        )
}

pub fn old_bundled_copy(case: &Case<'_>, provider: &str) -> Advice {
    Advice::new(format!("{} missing from the bundled {provider}", are(case)))
        .note("the code was compiled for a newer release of that library than the one bundled")
        .fix(
            case,
            "bundle the copy that belongs to the compiler or headers you built with",
            ASK_PUBLISHER,
        )
}

pub fn no_provider(case: &Case<'_>) -> Advice {
    let advice = Advice::new(format!("{} defined by nothing that the file links", are(case)))
        .note(
            "likely the package's own code left out of the build, a library not linked, or a \
             macro used without its header",
        )
        .fix(
            case,
            "add the source file or library that defines it; linking with -Wl,-z,defs lists such \
             symbols (and Python's)",
            ASK_PUBLISHER,
        );
    or_openmp(advice, case)
}

pub fn not_found_by_name(case: &Case<'_>) -> Advice {
    Advice::new(
        "the library loaded, but lacks a function that was then looked up in it by name (ctypes)",
    )
    .note("it is another release than the Python code expects")
    .fix(
        case,
        "export the function (`extern \"C\"`, default visibility), or check the library's version \
         first",
        "install the release of that library that the package asks for",
    )
}

pub fn name_cut_short(case: &Case<'_>) -> Advice {
    Advice::new("the log cuts the symbol's name short, so nothing more can be told")
        .check_to_learn_more(case)
}

pub fn forbidden(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} forbidden by the policy of {}", are(case), case.target()))
        .note("only some distributions' builds of that library export it")
        .help("bundle the library or link it statically, or keep to its public functions")
}

pub fn glibc_private(case: &Case<'_>) -> Advice {
    Advice::new(format!("{} glibc's private symbols", case.files("uses", "use")))
        .note("no policy allows GLIBC_PRIVATE: any glibc release can change or drop these")
        .fix(
            case,
            "neither bundle nor statically link parts of glibc, such as libm or libresolv; call \
             only its public functions",
            "take other copies of glibc out of LD_LIBRARY_PATH; if the file is in a package, \
             install a later release",
        )
}
