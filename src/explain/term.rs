//! Works out what a word on the command line is, and looks it up.

use serde::Serialize;

use super::availability::Availability;
use super::symbol::{self, SymbolFacts};
use super::tag::{self, TagFacts};
use super::version::{self, VersionFacts};
use crate::diagnostic::Code;
use crate::error::{At, Cause, Error, invalid};
use crate::platform::{Arch, LEGACY_NAMES, Libc};
use crate::system::database;
use crate::system::ecosystem::system_packages;
use crate::text::{self, Text};

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Term {
    Code {
        name: Code,
        text: String,
    },
    Symbol(SymbolFacts),
    Version(VersionFacts),
    Library {
        name: Text,
        tags: Vec<&'static str>,
        tags_lacking: Vec<&'static str>,
        install: Option<String>,
    },
    Tag {
        name: Text,
        tags: Vec<TagFacts>,
    },
}

/// An error says that the word is none of these, and what may have been meant.
pub fn look_up(typed: &str, arch: Option<Arch>) -> Result<Term, Error> {
    // As reports print it: `error[undefined-symbol]`.
    let bracketed = typed.split_once('[').and_then(|(_, rest)| rest.split(']').next());
    if let Some(code) = Code::from_name(bracketed.unwrap_or(typed)) {
        let text = code.page().ok_or_else(|| invalid!("this code has no page")).at(typed)?;
        return Ok(Term::Code { name: code, text });
    }
    // In a name that Microsoft's compiler has mangled, `@` begins no version.
    let (name, version) = match typed.split_once('@') {
        Some((name, version)) if !typed.starts_with('?') => (name, version.trim_start_matches('@')),
        _ => (typed, ""),
    };
    // ELF lists each version as a symbol too, so versions go first.
    let as_version = || VersionFacts::look_up(typed.trim_start_matches('@'), None, arch);
    let as_symbol = || {
        let version = if version.is_empty() { None } else { Some(version) };
        let libcs = if version.is_some() { &[Libc::Glibc][..] } else { &Libc::ALL };
        let facts = SymbolFacts::look_up(name, version, arch, libcs);
        let on_macos = if facts.is_known() { None } else { super::macos::term(name) };
        Some(on_macos.unwrap_or(facts))
            .filter(|facts| facts.is_known() || facts.demangled.is_some())
    };
    let as_tag = || Some(Term::Tag { name: Text::new(typed), tags: tag::look_up(typed, arch)? });
    (as_version().map(Term::Version))
        .or_else(|| as_symbol().map(Term::Symbol))
        .or_else(as_tag)
        .or_else(|| library(typed, arch.unwrap_or(Arch::X86_64)))
        .ok_or_else(|| unknown(typed, name, arch))
        .at(typed)
}

fn library(soname: &str, arch: Arch) -> Option<Term> {
    let known = Availability::of(arch, &Libc::ALL, |on| on.library(soname).is_some());
    let Availability { tags, tags_lacking, .. } = known;
    let install = system_packages::install_commands([soname]);
    let is_known = soname.contains(".so") && (!tags.is_empty() || install.is_some());
    is_known.then(|| Term::Library { name: Text::new(soname), tags, tags_lacking, install })
}

fn unknown(typed: &str, symbol: &str, arch: Option<Arch>) -> Cause {
    let newest = database::newest(arch.unwrap_or(Arch::X86_64), Libc::Glibc);
    let codes = Code::ALL.iter().map(|code| code.name());
    let words = codes.chain(LEGACY_NAMES.map(|(name, _)| name)).chain(tag::COMMON);
    let versions = newest.into_iter().flat_map(version::defined_on);
    let is_near = |word: &&str| strsim::normalized_damerau_levenshtein(typed, word) >= 0.65;
    let upper = typed.to_ascii_uppercase().replace([' ', '-'], "_");
    let near_version =
        text::closest(&upper, versions).filter(|near| near.get(..3) == upper.get(..3));
    let mut near = symbol::near_misses(symbol);
    if near.is_empty() {
        near.extend(text::closest(typed, words).filter(is_near).or(near_version));
    }
    let on = arch.map(|arch| format!(" on {arch}")).unwrap_or_default();
    let words = near.join("` or `");
    let hint = if near.is_empty() { words } else { format!("; did you mean `{words}`?") };
    invalid!(
        "it is not a file, nor a finding code, tag, or symbol, version or library of a known \
         system{on}{hint}"
    )
}
