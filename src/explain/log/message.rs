//! The grammar of loader messages: from a phrase and the text around it to a typed error.

use std::fmt;

use super::imports::{self, FAILURES};
use super::macos;
use super::refusals::REFUSALS;
use super::windows;
use super::words::{self, name_at_end, name_at_start, owned, path_at_end, path_at_start};
use crate::diagnostic::Problem;
use crate::platform::Libc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub libc: Libc,
    /// The file that could not be loaded, where the message names it.
    pub file: Option<String>,
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// `by_name`: the file was loaded, and then asked for the symbol with `dlsym`.
    Symbol {
        name: String,
        version: Option<String>,
        by_name: bool,
    },
    Version {
        name: String,
        provider: String,
    },
    Library {
        name: String,
        reason: String,
    },
    /// A package's own words for a library that it looked for.
    NotFound {
        name: String,
    },
    Dyld(macos::Fault),
    /// `text` is the loader's own words.
    Refused {
        text: &'static str,
        problem: Problem,
    },
    Windows(windows::Failure),
}

pub(super) type Parser = fn(&[u8], &[u8]) -> Option<Message>;

const GRAMMAR: [(&str, Parser); 17] = [
    ("undefined symbol: ", undefined_symbol),
    (" not defined in file ", symbol_not_in_file),
    (": version ", missing_version),
    ("cannot open shared object file", missing_library),
    (" => not found", traced_library),
    (" cannot be preloaded", failed_preload),
    ("Inconsistency detected by ld.so: ", |_, _| {
        glibc(None, refused("Inconsistency detected by ld.so", Problem::LoaderAborted))
    }),
    ("Error relocating ", musl_relocation),
    ("Error loading shared library ", musl_library),
    (" library not found", imports::named_before),
    (" library was not found", imports::named_before),
    ("ailed to find ", imports::named_after),
    ("nable to find ", imports::named_after),
    ("ould not find ", imports::named_after),
    ("ouldn't find ", imports::named_after),
    ("cannot load MPI library", |before, _| imports::quoted(before, b"libmpi")),
    ("no library called \"", imports::quoted),
];

fn grammar() -> impl Iterator<Item = &'static (&'static str, Parser)> {
    macos::GRAMMAR.iter().chain(&GRAMMAR).chain(&windows::GRAMMAR)
}

pub fn phrases() -> impl Iterator<Item = &'static str> {
    let loaders = grammar().map(|row| row.0).chain(REFUSALS.iter().map(|row| row.0));
    loaders.chain(FAILURES.iter().map(|row| row.0))
}

/// `phrase` is a position among the [`phrases`]. `None` if the text only looks like an error.
pub fn parse(phrase: usize, before: &[u8], after: &[u8]) -> Option<Message> {
    if let Some((_, parser)) = grammar().nth(phrase) {
        return parser(before, after);
    }
    let row = phrase - grammar().count();
    let Some((text, problem)) = REFUSALS.get(row) else {
        return imports::failure(row - REFUSALS.len(), before, after);
    };
    // Any program may say that a file is too short; only a loader speaks of ELF.
    let file = subject(before, text.contains("ELF") || text.len() > 30)?;
    glibc(file, refused(text, problem.clone()))
}

fn glibc(file: Option<String>, fault: Fault) -> Option<Message> {
    Some(Message { libc: Libc::Glibc, file, fault })
}

fn refused(text: &'static str, problem: Problem) -> Fault {
    Fault::Refused { text, problem }
}

fn is_loadable(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    let extensions = || name.split(|&byte| byte == b'.').skip(1);
    // Linkers say "undefined symbol" too, of sources, objects and archives.
    let is_linker_input = extensions().any(|part| matches!(part, b"o" | b"a" | b"obj" | b"c"));
    let is_library = extensions().any(|part| matches!(part, b"so" | b"node"));
    is_library || (path.len() > name.len() && !is_linker_input && name != b"ld")
}

/// The `FILE: ` that precedes a phrase. `Some(None)` if the message is a loader's but names none.
fn subject(before: &[u8], is_unmistakable: bool) -> Option<Option<String>> {
    let Some(before) = before.strip_suffix(b": ") else {
        return words::starts_line(before).then_some(None);
    };
    let (rest, path) = path_at_end(before);
    let announcements = ["shared libraries: ", "lookup error: ", "relocation error: ", "Error: "];
    let is_announced = announcements.iter().any(|words| rest.ends_with(words.as_bytes()));
    match path {
        // A format string, in a traceback's source line.
        [] | [b'%', ..] => None,
        b"dlopen" | b"ImportError" | b"OSError" => Some(None),
        _ if path.ends_with(b"rror") => is_unmistakable.then_some(None),
        _ => (is_unmistakable || is_announced || is_loadable(path)).then(|| Some(owned(path))),
    }
}

/// `FILE: undefined symbol: NAME[, version V]`, or from `ldd -r`, `undefined symbol: NAME\t(FILE)`
fn undefined_symbol(before: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = name_at_start(after);
    let (version, rest) = match rest.strip_prefix(b", version ").map(name_at_start) {
        Some((version, rest)) => (Some(version).filter(|version| !version.is_empty()), rest),
        None => (None, rest),
    };
    let file = match rest.strip_prefix(b"\t(") {
        Some(traced) => Some(owned(path_at_start(traced, b')').0)),
        None => subject(before, false)?,
    };
    let lead = before.strip_suffix(b": ").map(|before| path_at_end(before).0);
    let by_name = lead.is_some_and(|lead| lead.ends_with(b"AttributeError: "));
    (file.is_some() || !name.is_empty()).then_some(())?;
    glibc(file, Fault::Symbol { name, version, by_name })
}

/// `FILE: symbol NAME[,] version V not defined in file LIBRARY with link time reference`
fn symbol_not_in_file(before: &[u8], _: &[u8]) -> Option<Message> {
    let (rest, version) = name_at_end(before);
    let rest = rest.strip_suffix(b" version ")?;
    let (rest, name) = name_at_end(rest.strip_suffix(b",").unwrap_or(rest));
    let file = subject(rest.strip_suffix(b"symbol ")?, true)?;
    glibc(file, Fault::Symbol { name: owned(name), version: Some(owned(version)), by_name: false })
}

/// ``LIBRARY: version `V' not found (required by FILE)``
fn missing_version(before: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = name_at_start(without_quote(after)?);
    let rest = without_quote(rest)?.strip_prefix(b" not found")?;
    let provider = path_at_end(before).1;
    let file = rest.strip_prefix(b" (required by ").map(|rest| owned(path_at_start(rest, b')').0));
    (!name.is_empty() && (file.is_some() || is_loadable(provider))).then_some(())?;
    glibc(file, Fault::Version { name, provider: owned(provider) })
}

fn without_quote(text: &[u8]) -> Option<&[u8]> {
    let quotes = ["`", "'", "\u{2018}", "\u{2019}", "&apos;", "&#39;", "&#x27;"];
    quotes.iter().find_map(|quote| text.strip_prefix(quote.as_bytes()))
}

/// `[PROGRAM: error while loading shared libraries: ]NAME: cannot open shared object file: WHY`
fn missing_library(before: &[u8], after: &[u8]) -> Option<Message> {
    let name = subject(before, true)??;
    let lead = path_at_end(before.strip_suffix(b": ")?).0;
    let program = lead.strip_suffix(b": error while loading shared libraries: ");
    let reason = after.strip_prefix(b": ").map(|rest| words::reason_at_start(rest).0);
    let fault = Fault::Library { name, reason: or_absent(reason.unwrap_or_default()) };
    glibc(program.map(|lead| owned(path_at_end(lead).1)), fault)
}

/// A line that was cut within the usual reason is the usual error.
fn or_absent(reason: String) -> String {
    if Fault::ABSENT.starts_with(&reason) { Fault::ABSENT.to_owned() } else { reason }
}

/// `NAME => not found`, from `ldd`
fn traced_library(before: &[u8], _: &[u8]) -> Option<Message> {
    let name = Some(path_at_end(before).1).filter(|name| is_loadable(name))?;
    glibc(None, Fault::Library { name: owned(name), reason: Fault::ABSENT.to_owned() })
}

/// `ERROR: ld.so: object 'FILE' from LD_PRELOAD cannot be preloaded (WHY): ignored.`
fn failed_preload(before: &[u8], _: &[u8]) -> Option<Message> {
    let (rest, file) = path_at_end(path_at_end(before).0.strip_suffix(b"' from ")?);
    rest.ends_with(b"ld.so: object '").then_some(())?;
    glibc(Some(owned(file)), refused("cannot be preloaded", Problem::NotPreloaded))
}

/// `Error relocating FILE: [NAME: ]WHAT`
fn musl_relocation(_: &[u8], after: &[u8]) -> Option<Message> {
    let (file, rest) = path_at_start(after, b':');
    let rest = rest.strip_prefix(b": ").filter(|_| !file.is_empty())?;
    let (name, what) = name_at_start(rest);
    let fault = if what.starts_with(b": symbol not found") || name.ends_with(words::CUT) {
        Fault::Symbol { name, version: None, by_name: false }
    } else if what.starts_with(b": initial-exec TLS") || rest.starts_with(b"(null): initial-exec") {
        refused("initial-exec TLS resolves to dynamic definition", Problem::StaticTlsRefused)
    } else if rest.starts_with(b"unsupported relocation type") {
        refused("unsupported relocation type", Problem::UnknownRelocation { libc: Libc::Musl })
    } else {
        is_loadable(file).then_some(refused("Error relocating", Problem::NotRelocated))?
    };
    Some(Message { libc: Libc::Musl, file: Some(owned(file)), fault })
}

/// `Error loading shared library NAME: WHY[ (needed by FILE)]`
fn musl_library(_: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = path_at_start(after, b':');
    let (reason, rest) = words::reason_at_start(rest.strip_prefix(b": ").filter(|_| name != b"")?);
    let file = rest.strip_prefix(b" (needed by ").map(|rest| owned(path_at_start(rest, b')').0));
    let fault = Fault::Library { name: owned(name), reason: or_absent(reason) };
    Some(Message { libc: Libc::Musl, file, fault })
}

impl Fault {
    pub const ABSENT: &str = "No such file or directory";
}

/// In the loader's words, less the file.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.fault, self.libc) {
            (Fault::Symbol { name, .. }, Libc::Musl) => write!(f, "{name}: symbol not found"),
            (Fault::Symbol { name, version: Some(version), .. }, _) => {
                write!(f, "undefined symbol: {name}, version {version}")
            }
            (Fault::Symbol { name, .. }, _) => write!(f, "undefined symbol: {name}"),
            (Fault::Version { name, provider }, _) => {
                write!(f, "{provider}: version `{name}' not found")
            }
            (Fault::Library { name, reason }, Libc::Musl) => {
                write!(f, "Error loading shared library {name}: {reason}")
            }
            (Fault::Library { name, reason }, _) => {
                write!(f, "{name}: cannot open shared object file: {reason}")
            }
            (Fault::NotFound { name }, _) => write!(f, "the library {name} was not found"),
            (Fault::Dyld(fault), _) => fault.fmt(f),
            (Fault::Refused { text, .. }, _) => f.write_str(text),
            (Fault::Windows(failure), _) => failure.fmt(f),
        }
    }
}
