//! The grammar of dyld's messages, in the words of macOS 11 and earlier and in those since.
//!
//! A message runs over several lines, and its reason lists every path that was tried.

use memchr::memmem;

use super::message::{Complaint, Loader, Message, Parser};
use super::words::{first_line, has, is_break, name_at_start, owned, path_at_end};
use crate::binary::macho::Flaw;
use crate::diagnostic::{Problem, Subject};
use crate::system::macos;
use crate::text;

const NOT_LOADED: &str = "Library not loaded: ";
const NOT_FOUND: &str = "Symbol not found: ";
const FLAT: &str = "symbol not found in flat namespace";
const NEWER: &str = "which is newer than running OS";
const INCOMPATIBLE: &str = "Incompatible library version";
const WRONG_ARCHITECTURE: &str = "incompatible architecture";

/// The first four begin a message or stand alone. The others are why a file was passed over.
pub(super) const GRAMMAR: [(&str, Parser); 30] = [
    (NOT_LOADED, library),
    (NOT_FOUND, symbol),
    (FLAT, flat_symbol),
    (NEWER, newer),
    ("but is an incompatible architecture", architecture),
    ("but missing compatible architecture", architecture),
    ("mach-o, but wrong architecture", architecture),
    ("no matching architecture in universal wrapper", architecture),
    ("missing code signature in ", |before, _| {
        refused(before, "missing code signature", None, Problem::Unsigned)
    }),
    ("code signature invalid ", |before, _| {
        refused(before, "code signature invalid", None, Problem::BrokenSignature)
    }),
    (" not valid for use in process", signature),
    ("duplicate LC_RPATH", |before, after| repeated(before, after, "duplicate LC_RPATH")),
    ("duplicate linked dylib", |before, after| repeated(before, after, "duplicate linked dylib")),
    ("not a mach-o file", |before, _| not_macho(before)),
    ("unknown file type, first eight bytes", |before, _| not_macho(before)),
    ("(load command 0x", unknown_command),
    ("missing LC_UUID load command", |before, _| flaw(before, "missing LC_UUID", Flaw::NoUuid)),
    ("too many LC_UUID", |before, _| flaw(before, "too many LC_UUID", Flaw::SecondCommand)),
    ("multiple LC_ID_DYLIB", |before, _| flaw(before, "multiple LC_ID_DYLIB", Flaw::SecondCommand)),
    ("is missing LC_ID_DYLIB", |before, _| {
        flaw(before, "missing LC_ID_DYLIB", Flaw::NoInstallName)
    }),
    ("LC_ID_DYLIB found in non-", |before, _| {
        flaw(before, "LC_ID_DYLIB found in non-MH_DYLIB", Flaw::StrayInstallName)
    }),
    ("missing LC_LOAD_DYLIB", |before, _| flaw(before, "missing LC_LOAD_DYLIB", Flaw::NoLibraries)),
    ("segment missing SG_READ_ONLY", |before, _| {
        flaw(before, "__DATA_CONST segment missing SG_READ_ONLY flag", Flaw::NotReadOnly)
    }),
    ("segment permissions is not '", |before, _| {
        flaw(before, "wrong segment permissions", Flaw::Permissions)
    }),
    ("' filesize exceeds vmsize", |before, _| {
        flaw(before, "filesize exceeds vmsize", Flaw::Bounds)
    }),
    ("' overlaps segment '", |before, _| flaw(before, "overlaps segment", Flaw::Bounds)),
    (" containing segment's ", |before, after| {
        let kind = if after.starts_with(b"end") { Flaw::SectionPastEnd } else { Flaw::Bounds };
        flaw(before, "section outside its containing segment", kind)
    }),
    ("' file offset out of order", |before, _| {
        flaw(before, "file offset out of order", Flaw::SegmentOrder)
    }),
    ("' vm address out of order", |before, _| {
        flaw(before, "vm address out of order", Flaw::SegmentOrder)
    }),
    ("duplicate segment name '", |before, _| {
        flaw(before, "duplicate segment name", Flaw::SecondSegment)
    }),
];
const FIRST_REFUSAL: usize = 4;

/// The lines before a place, the nearest first.
fn last_lines(before: &[u8]) -> impl Iterator<Item = &[u8]> {
    before.rsplit(is_break)
}

fn following<'a>(text: &'a [u8], words: &str) -> Option<&'a [u8]> {
    Some(&text[memmem::find(text, words.as_bytes())? + words.len()..])
}

/// The rest of a message: at most so many lines, and nothing of the next message.
fn body(after: &[u8], lines: usize) -> &[u8] {
    let lengths = after.split_inclusive(is_break).scan(0, |seen, line| {
        *seen += usize::from(line.len() > 1);
        (*seen <= lines).then_some(line.len())
    });
    let text = &after[..lengths.sum()];
    let next = ["dlopen(", NOT_LOADED, NOT_FOUND].map(|start| memmem::find(text, start.as_bytes()));
    &text[..next.into_iter().flatten().min().unwrap_or(text.len())]
}

/// The path that begins the text, after any `<UUID>`, in quotes or not.
fn path(text: &[u8]) -> Option<String> {
    let mut text = first_line(text).trim_ascii_start();
    if text.starts_with(b"<") {
        text = following(text, ">")?.trim_ascii_start();
    }
    let text = text.strip_prefix(b"'").unwrap_or(text);
    // A log may have joined the lines of a message.
    let ends = ["'", "\"", " (", ", ", " in /", " Referenced from:", " Expected in:", " Reason:"];
    let end = ends.iter().filter_map(|end| memmem::find(text, end.as_bytes())).min();
    let path = text[..end.unwrap_or(text.len())].trim_ascii_end();
    (!path.is_empty() && !path.starts_with(b"%") && !path.starts_with(b"{")).then(|| owned(path))
}

/// The file of the `dlopen(FILE, MODE): ` on this line.
fn opened(before: &[u8]) -> Option<String> {
    let line = last_lines(before).next()?;
    path(&line[memmem::rfind(line, b"dlopen(")? + b"dlopen(".len()..])
}

fn referrer(before: &[u8], body: &[u8]) -> Option<String> {
    following(body, "Referenced from: ").and_then(path).or_else(|| opened(before))
}

fn is_for_newer(body: &[u8]) -> bool {
    has(body, NEWER) || has(body, "(which was built for Mac OS X")
}

/// `Library not loaded: NAME / Referenced from: FILE / Reason: WHY`
fn library(before: &[u8], after: &[u8]) -> Option<Message> {
    let body = body(after, 4);
    // The library is there, and the reason tells why it was refused.
    if GRAMMAR[FIRST_REFUSAL..].iter().any(|(phrase, _)| has(body, phrase)) {
        return None;
    }
    let name = path(after).filter(|name| name.contains('/') || name.ends_with(".dylib"))?;
    let file = referrer(before, body);
    if has(body, INCOMPATIBLE) {
        let library = Subject::Item(text::file_name(&name).to_owned());
        let complaint = Complaint::Known(Problem::LoggedOlderLibrary, Some(library));
        return Loader::Macos.says(file, INCOMPATIBLE, complaint);
    }
    let problem = if macos::is_python_library(&name) {
        Problem::Libpython
    } else if is_for_newer(body) && macos::is_in_system(&name) {
        Problem::LoggedNewerMacos
    } else {
        Problem::MissingLibrary
    };
    let complaint = Complaint::Known(problem, Some(Subject::library(&name)));
    Loader::Macos.says(file, &format!("{NOT_LOADED}{name}"), complaint)
}

/// In quotes, in brackets or bare, by the release of dyld.
fn symbol_name(after: &[u8]) -> Option<String> {
    let start = after.iter().take(2).take_while(|byte| b" '(".contains(byte)).count();
    Some(name_at_start(&after[start..]).0).filter(|name| name.starts_with('_'))
}

/// `Symbol not found: NAME / Referenced from: FILE / Expected in: LIBRARY`
fn symbol(before: &[u8], after: &[u8]) -> Option<Message> {
    let (name, body) = (symbol_name(after)?, body(after, 3));
    let library = following(body, "Expected in:").and_then(path);
    let library = library.filter(|library| !library.starts_with("flat namespace"));
    let text =
        if library.is_some() { format!("{NOT_FOUND}{name}") } else { format!("{FLAT}: {name}") };
    let complaint = Complaint::DyldSymbol { name, library, is_for_newer: is_for_newer(body) };
    Loader::Macos.says(referrer(before, body), &text, complaint)
}

fn flat_symbol(before: &[u8], after: &[u8]) -> Option<Message> {
    let name = symbol_name(after)?;
    let text = format!("{FLAT}: {name}");
    let complaint = Complaint::DyldSymbol { name, library: None, is_for_newer: false };
    Loader::Macos.says(opened(before), &text, complaint)
}

/// Only where the message that it belongs to was cut off.
fn newer(before: &[u8], _: &[u8]) -> Option<Message> {
    let mut lines = last_lines(before).filter(|line| !line.is_empty()).take(2);
    if lines.any(|line| has(line, NOT_LOADED) || has(line, NOT_FOUND)) {
        return None;
    }
    let file = following(last_lines(before).next()?, "Referenced from: ").and_then(path);
    let text = "built for a macOS which is newer than the running one";
    Loader::Macos.refuses(file, text, Problem::LoggedNewerMacos)
}

/// `tried: 'FILE' (WHY), ...`, or before macOS 12 `Did find: / FILE: WHY`
fn refused(before: &[u8], text: &str, item: Option<String>, problem: Problem) -> Option<Message> {
    let line = last_lines(before).next()?;
    // One file is often tried under several paths.
    if GRAMMAR[FIRST_REFUSAL..].iter().any(|(phrase, _)| has(line, phrase)) {
        return None;
    }
    let file = match memmem::rfind(line, b"' (") {
        Some(end) if has(line, "tried: ") => line[..end].rsplit(|&byte| byte == b'\'').next(),
        _ => memmem::rfind(line, b": ").map(|end| path_at_end(&line[..end]).1),
    };
    let file = file.filter(|file| file.contains(&b'/')).map(owned).or_else(|| opened(before));
    Loader::Macos.says(file, text, Complaint::Known(problem, item.map(Subject::Item)))
}

fn flaw(before: &[u8], text: &str, flaw: Flaw) -> Option<Message> {
    refused(before, text, None, Problem::InvalidHeader { flaw, since: None })
}

/// `(load command 0x80000034 is unknown)`
fn unknown_command(before: &[u8], after: &[u8]) -> Option<Message> {
    let (number, rest) = name_at_start(after);
    rest.strip_prefix(b" is unknown)")?;
    let is_chained = matches!(number.as_str(), "80000033" | "80000034");
    let problem = if is_chained { Problem::ChainedFixups } else { Problem::LoggedNewerMacos };
    refused(before, "a load command is unknown", None, problem)
}

/// `(have 'x86_64', need 'arm64')`, which older releases leave out
fn architecture(before: &[u8], after: &[u8]) -> Option<Message> {
    let have = after.strip_prefix(b" (have ").and_then(|rest| rest.get(1..));
    let is_listed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_,".contains(byte);
    let arch = have.and_then(|rest| rest.split(|byte| !is_listed(byte)).next());
    let arch = arch.filter(|arch| !arch.is_empty()).map(owned);
    let arch = arch.unwrap_or_else(|| "another architecture".to_owned());
    refused(before, WRONG_ARCHITECTURE, None, Problem::OtherArchitecture { arch })
}

/// `code signature in FILE not valid for use in process: WHY`
fn signature(before: &[u8], after: &[u8]) -> Option<Message> {
    following(last_lines(before).next()?, "code signature")?;
    let why = first_line(after).split(|&byte| byte == b'\'').next()?;
    let is_unsigned = has(why, "unsigned");
    let problem = if is_unsigned { Problem::Unsigned } else { Problem::LoggedRefusedSignature };
    refused(before, "code signature not valid for use in process", None, problem)
}

/// Apple's linker warns in the same words, and drops the repeat.
fn repeated(before: &[u8], after: &[u8], text: &'static str) -> Option<Message> {
    if has(last_lines(before).next()?, "warning") {
        return None;
    }
    let item = if after.starts_with(b" '") { path(after) } else { None };
    refused(before, text, item, Problem::RepeatedCommand)
}

/// Other tools say so of any file.
fn not_macho(before: &[u8]) -> Option<Message> {
    last_lines(before).take(3).find(|line| has(line, "tried: ") || has(line, "Did find:"))?;
    refused(before, "not a mach-o file", None, Problem::NotElf)
}
