//! Symbols that the libraries of a package lack.

use crate::diagnostic::advice::{ASK_PUBLISHER, Advice, Case, MATCHING_RELEASES};
use crate::diagnostic::symbol::{readable, uses_cxx11_abi};
use crate::text::list;

const REBUILD: &str =
    "rebuild against the release that is used here, or require the one that you built against";

pub fn other_signature(case: &Case<'_>, provider: &str) -> Advice {
    Advice::new(format!("{} in {provider} only with another signature", case.symbols_are()))
        .note("the file was compiled against the headers of another release")
        .fix(REBUILD, MATCHING_RELEASES)
}

pub fn not_in(case: &Case<'_>, provider: &str) -> Advice {
    let advice = Advice::new(format!("{} missing from {provider}", case.symbols_are()));
    other_release(advice.note("the file was linked against another release of it"), case)
}

pub fn not_in_dependencies(case: &Case<'_>, packages: &[String]) -> Advice {
    let place = match packages {
        [] => "every library that the file links".to_owned(),
        _ => format!("{}, and from the other libraries that the file links", list(packages, 3)),
    };
    let advice = Advice::new(format!("{} missing from {place}", case.symbols_are())).note(
        "the file was linked against another release, or some of its own code was left out of the \
         build",
    );
    let advice = other_release(advice, case);
    match case.adviser() {
        Some(system) => system.recognize_symbols(advice, case),
        None => advice,
    }
}

/// With the files at hand, a difference in the C++11 ABI is seen, and has a problem of its own.
fn other_release(advice: Advice, case: &Case<'_>) -> Advice {
    let holds_string =
        |name: &&str| uses_cxx11_abi(name.as_bytes()) || readable(name).contains("std::string");
    let may_be_abi = case.files == 0 && case.names().iter().any(holds_string);
    advice
        .note_if(
            may_be_abi,
            "the two may also differ in _GLIBCXX_USE_CXX11_ABI, which is part of this name",
        )
        .fix(REBUILD, MATCHING_RELEASES)
}

pub fn old_bundled_copy(case: &Case<'_>, provider: &str) -> Advice {
    Advice::new(format!("{} missing from the bundled {provider}", case.symbols_are()))
        .note("the code was compiled for a newer release of that library than the one bundled")
        .fix(
            "bundle the copy that belongs to the compiler or headers you built with",
            ASK_PUBLISHER,
        )
}

pub fn not_found_by_name(_: &Case<'_>) -> Advice {
    Advice::new(
        "the library loaded, but lacks a function that was then looked up in it by name (ctypes)",
    )
    .note("it is another release than the Python code expects")
    .fix(
        "export the function (`extern \"C\"`, default visibility), or check the library's version \
         first",
        "install the release of that library that the package asks for",
    )
}

pub fn name_cut_short(_: &Case<'_>) -> Advice {
    Advice::new("the log cuts the symbol's name short, so nothing more can be told")
        .check_to_learn_more()
}
