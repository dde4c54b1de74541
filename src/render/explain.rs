//! Explanations as the terminal shows them.

use std::io::{self, Write};

use itertools::Itertools;

use super::Verbosity;
use super::block::Block;
use super::style::{BOLD, DOUBTFUL, GOOD};
use crate::diagnostic::Severity;
use crate::explain::availability::Availability;
use crate::explain::errors::{LoaderError, LogReport};
use crate::explain::symbol::{Exporter, PythonFacts, SymbolFacts};
use crate::explain::tag::TagFacts;
use crate::explain::term::Term;
use crate::explain::version::VersionFacts;
use crate::text::{Text, by_family, count, list, runs};

const CAUSES_SHOWN: usize = 20;
const SYMBOLS_SHOWN: usize = 5;

pub fn write_log(report: &LogReport, verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let (input, lines) = (&report.input, count(report.lines as usize, "line"));
    if report.errors.is_empty() {
        return writeln!(out, "{input}: {GOOD}no known import or install error{GOOD:#} in {lines}");
    }
    let causes = by_cause(&report.errors);
    for errors in causes.iter().take(verbosity.most(CAUSES_SHOWN)) {
        write_cause(errors, verbosity.most(SYMBOLS_SHOWN), &mut Block::styled(out))?;
    }
    let hidden: usize = causes.iter().skip(verbosity.most(CAUSES_SHOWN)).map(Vec::len).sum();
    let hidden =
        if hidden > 0 { format!(" ({hidden} not shown; -v shows all)") } else { String::new() };
    let errors = count(report.errors.len(), "distinct error");
    writeln!(out, "{BOLD}{input}: {errors} in {lines}{BOLD:#}{hidden}")?;
    if report.omitted > 0 {
        let (limit, omitted) = (report.limit, count(report.omitted as usize, "occurrence"));
        writeln!(
            out,
            "{DOUBTFUL}warning{DOUBTFUL:#}: only the first {limit} distinct errors are kept; \
             {omitted} of others went unexplained"
        )?;
    }
    Ok(())
}

/// musl and `ldd -r` print a line for each symbol that a file lacks.
fn by_cause(errors: &[LoaderError]) -> Vec<Vec<&LoaderError>> {
    let mut causes: Vec<Vec<&LoaderError>> = Vec::new();
    for error in errors {
        let is_same = |other: &LoaderError| {
            error.symbol.is_some()
                && (&other.file, &other.problem) == (&error.file, &error.problem)
                && other.availability() == error.availability()
        };
        match causes.iter_mut().find(|errors| is_same(errors[0])) {
            Some(errors) => errors.push(error),
            None => causes.push(vec![error]),
        }
    }
    causes
}

fn write_cause(errors: &[&LoaderError], most: usize, block: &mut Block<'_>) -> io::Result<()> {
    let (error, advice) = (errors[0], &errors[0].advice);
    let message = match errors.len() {
        1 => error.message.to_string(),
        several => format!("{several} symbols are undefined"),
    };
    block.headline(Severity::Error, advice.code, &message)?;
    let file = error.file.as_deref().or(error.raised_in.as_deref());
    let user_frame = error.user_frame.as_deref();
    if file.is_some() && file == user_frame.and_then(|frame| Some(frame.rsplit_once(':')?.0)) {
        block.file(user_frame.unwrap_or_default())?;
    } else {
        file.iter().try_for_each(|file| block.file(file))?;
        block.labelled("from your code", user_frame.unwrap_or_default())?;
    }
    let seen = match errors.iter().map(|error| error.count).sum() {
        1u64 => format!("once, on line {}", error.first_line),
        times => format!("{times} times, first on line {}", error.first_line),
    };
    block.labelled("seen", &seen)?;
    let package = error.package.as_ref().map(|package| format!("package {package}"));
    let place = [package.as_deref(), error.architecture, error.python.as_deref()];
    block.labelled("where", &place.into_iter().flatten().join(", "))?;
    for symbol in errors.iter().take(most).filter_map(|error| error.symbol.as_ref()) {
        if errors.len() > 1 || symbol.demangled.is_some() {
            block.labelled("symbol", symbol.demangled.as_ref().unwrap_or(&symbol.name))?;
        }
        block.labelled("defined in", &exporters(symbol))?;
    }
    block.more(errors.len().saturating_sub(most))?;
    if let Some(version) = &error.version {
        block.labelled("since", version.since.as_deref().unwrap_or_default())?;
    }
    if let Some(known) = error.availability()
        && !known.distributions_lacking.is_empty()
    {
        let lacking = by_family(&known.distributions_lacking);
        block.labelled("missing on", &format!("{lacking} (for {})", known.architecture))?;
    }
    block.labelled("cause", &advice.cause)?;
    if advice.installer_fix == advice.publisher_fix {
        block.labelled("help", &advice.installer_fix)?;
    } else {
        block.labelled("help", &format!("if you use the package: {}", advice.installer_fix))?;
        block.labelled("help", &format!("if you publish it: {}", advice.publisher_fix))?;
    }
    block.end()
}

fn row(label: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    Block::styled(out).labelled(label, text)
}

fn exporters(symbol: &SymbolFacts) -> String {
    let libraries = symbol.libraries.iter().map(Exporter::describe).dedup();
    let pythons = symbol.python.iter().filter(|python| !python.exported_by.is_empty());
    let pythons = pythons.map(|python| format!("CPython {}", runs(&python.exported_by)));
    libraries.chain(pythons).join("; ")
}

pub fn write_term(term: &Term, out: &mut dyn Write) -> io::Result<()> {
    match term {
        Term::Code { name, text } => writeln!(out, "{BOLD}{}{BOLD:#}\n\n{text}", name.name()),
        Term::Symbol(symbol) => write_symbol(symbol, out),
        Term::Version(version) => write_version(version, out),
        Term::Library { name, tags, tags_lacking, install } => {
            heading("library", name, out)?;
            let bundle = if tags.is_empty() { ", so a wheel must bundle it" } else { "" };
            row("promised by", &(describe_tags(tags, tags_lacking) + bundle), out)?;
            row("install", install.as_deref().unwrap_or_default(), out)
        }
        Term::Tag { tags, .. } => tags.iter().try_for_each(|tag| write_tag(tag, out)),
    }
}

fn heading(kind: &str, name: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{kind} {BOLD}{}{BOLD:#}", Text::new(name))
}

fn write_symbol(symbol: &SymbolFacts, out: &mut dyn Write) -> io::Result<()> {
    let version = symbol.version.as_ref().map(|version| format!("@{version}")).unwrap_or_default();
    heading("symbol", &format!("{}{version}", symbol.name), out)?;
    row("demangled", symbol.demangled.as_deref().unwrap_or_default(), out)?;
    row("defined in", &exporters(symbol), out)?;
    let note = match &symbol.availability {
        _ if !symbol.is_known() => "no system library or CPython that wheelabi knows exports it",
        _ if symbol.withdrawn => "newer glibc offers it only to files that ask for its old version",
        Some(known) if known.is_nowhere() && symbol.version.is_some() => {
            "no known distribution has it under that version"
        }
        None if symbol.libraries.iter().any(|one| one.is_dated()) => "",
        None if symbol.python.is_none() => "which releases of that library have it is not known",
        _ => "",
    };
    row("note", note, out)?;
    symbol.python.iter().try_for_each(|python| write_python(python, out))?;
    symbol.availability.iter().try_for_each(|known| write_availability(known, out))
}

fn write_python(python: &PythonFacts, out: &mut dyn Write) -> io::Result<()> {
    row("in some builds of CPython", &runs(&python.sometimes_exported_by), out)?;
    row("not in CPython", &runs(&python.missing_from), out)?;
    let stable = python.stable_abi_since.as_ref().map(|since| format!("since Python {since}"));
    row("stable ABI", stable.as_deref().unwrap_or("not part of it"), out)
}

fn write_version(version: &VersionFacts, out: &mut dyn Write) -> io::Result<()> {
    heading("symbol version", &version.name, out)?;
    if version.libraries.is_empty() {
        let arch = version.availability.architecture;
        let note = format!(
            "wheelabi knows no library that defines it on {arch}: that release added no symbol, \
             or is newer than wheelabi's database"
        );
        return row("note", &note, out);
    }
    row("defined in", &list(&version.libraries, 4), out)?;
    row("since", version.since.as_deref().unwrap_or_default(), out)?;
    write_availability(&version.availability, out)
}

fn write_availability(known: &Availability, out: &mut dyn Write) -> io::Result<()> {
    row("architecture", known.architecture, out)?;
    row("promised by", &describe_tags(&known.tags, &known.tags_lacking), out)?;
    row("present on", &by_family(&known.distributions), out)?;
    row("missing on", &by_family(&known.distributions_lacking), out)
}

/// `manylinux_2_24 and later; musllinux_1_2`
fn describe_tags(having: &[&str], lacking: &[&str]) -> String {
    let family = |family: &str| {
        let [with, without] = [having, lacking].map(|tags| {
            tags.iter().copied().filter(|tag| tag.starts_with(family)).collect::<Vec<_>>()
        });
        let minor = |tag: &str| tag.rsplit('_').next().and_then(|minor| minor.parse::<u32>().ok());
        match with[..] {
            [] => None,
            [first, ..] if without.iter().all(|tag| minor(tag) < minor(first)) => {
                Some(format!("{first} and later"))
            }
            _ => Some(with.join(", ")),
        }
    };
    let families: Vec<String> = ["manylinux", "musllinux"].into_iter().filter_map(family).collect();
    if families.is_empty() { "no tag".to_owned() } else { families.join("; ") }
}

fn write_tag(tag: &TagFacts, out: &mut dyn Write) -> io::Result<()> {
    heading("tag", &tag.name, out)?;
    row("means", &tag.meaning, out)?;
    row("newest symbol versions", &tag.versions.join(", "), out)?;
    row("system libraries", &tag.libraries.join(", "), out)?;
    row("installs on", &by_family(&tag.distributions), out)?;
    row("too new for", &by_family(&tag.distributions_too_old), out)
}
