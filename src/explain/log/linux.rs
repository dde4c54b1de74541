//! The grammar of the messages of glibc's and musl's loaders.

use super::message::{ABSENT, Complaint, Loader, Message, Parser};
use super::words::{self, name_at_end, name_at_start, owned, path_at_end, path_at_start};
use crate::diagnostic::Problem;
use crate::platform::Libc;

pub(super) const GRAMMAR: [(&str, Parser); 9] = [
    ("undefined symbol: ", undefined_symbol),
    (" not defined in file ", symbol_not_in_file),
    (": version ", missing_version),
    ("cannot open shared object file", missing_library),
    (" => not found", traced_library),
    (" cannot be preloaded", failed_preload),
    ("Inconsistency detected by ld.so: ", |_, _| {
        Loader::GLIBC.refuses(None, "Inconsistency detected by ld.so", Problem::LoaderAborted)
    }),
    ("Error relocating ", musl_relocation),
    ("Error loading shared library ", musl_library),
];

/// `FILE: PHRASE`
pub(super) fn refusal(before: &[u8], phrase: &str, problem: &Problem) -> Option<Message> {
    // Any program may say that a file is too short; only a loader speaks of ELF.
    let file = subject(before, phrase.contains("ELF") || phrase.len() > 30)?;
    Loader::GLIBC.refuses(file, phrase, problem.clone())
}

fn symbol(
    file: Option<String>,
    name: String,
    version: Option<String>,
    by_name: bool,
) -> Option<Message> {
    let of_version = version.as_ref().map(|version| format!(", version {version}"));
    let text = format!("undefined symbol: {name}{}", of_version.unwrap_or_default());
    Loader::GLIBC.says(file, &text, Complaint::Symbol { name, version, by_name })
}

fn library(file: Option<String>, name: String, reason: String) -> Option<Message> {
    let text = format!("{name}: cannot open shared object file: {reason}");
    Loader::GLIBC.says(file, &text, Complaint::Library { name, reason })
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
    if file.is_none() && name.is_empty() {
        return None;
    }
    symbol(file, name, version, by_name)
}

/// `FILE: symbol NAME[,] version V not defined in file LIBRARY with link time reference`
fn symbol_not_in_file(before: &[u8], _: &[u8]) -> Option<Message> {
    let (rest, version) = name_at_end(before);
    let rest = rest.strip_suffix(b" version ")?;
    let (rest, name) = name_at_end(rest.strip_suffix(b",").unwrap_or(rest));
    let file = subject(rest.strip_suffix(b"symbol ")?, true)?;
    symbol(file, owned(name), Some(owned(version)), false)
}

/// ``LIBRARY: version `V' not found (required by FILE)``
fn missing_version(before: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = name_at_start(without_quote(after)?);
    let rest = without_quote(rest)?.strip_prefix(b" not found")?;
    let provider = path_at_end(before).1;
    let file = rest.strip_prefix(b" (required by ").map(|rest| owned(path_at_start(rest, b')').0));
    if name.is_empty() || (file.is_none() && !is_loadable(provider)) {
        return None;
    }
    let text = format!("{}: version `{name}' not found", owned(provider));
    Loader::GLIBC.says(file, &text, Complaint::Version { name, provider: owned(provider) })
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
    let program = program.map(|lead| owned(path_at_end(lead).1));
    library(program, name, or_absent(reason.unwrap_or_default()))
}

/// A line that was cut within the usual reason is the usual error.
fn or_absent(reason: String) -> String {
    if ABSENT.starts_with(&reason) { ABSENT.to_owned() } else { reason }
}

/// `NAME => not found`, from `ldd`
fn traced_library(before: &[u8], _: &[u8]) -> Option<Message> {
    let name = Some(path_at_end(before).1).filter(|name| is_loadable(name))?;
    library(None, owned(name), ABSENT.to_owned())
}

/// `ERROR: ld.so: object 'FILE' from LD_PRELOAD cannot be preloaded (WHY): ignored.`
fn failed_preload(before: &[u8], _: &[u8]) -> Option<Message> {
    let (rest, file) = path_at_end(path_at_end(before).0.strip_suffix(b"' from ")?);
    rest.strip_suffix(b"ld.so: object '")?;
    Loader::GLIBC.refuses(Some(owned(file)), "cannot be preloaded", Problem::NotPreloaded)
}

/// `Error relocating FILE: [NAME: ]WHAT`
fn musl_relocation(_: &[u8], after: &[u8]) -> Option<Message> {
    let (file, rest) = musl_subject(after)?;
    let (name, what) = name_at_start(rest);
    let refused = |text, problem| Loader::MUSL.refuses(Some(owned(file)), text, problem);
    if what.starts_with(b": symbol not found") || name.ends_with(words::CUT) {
        let text = format!("{name}: symbol not found");
        let complaint = Complaint::Symbol { name, version: None, by_name: false };
        Loader::MUSL.says(Some(owned(file)), &text, complaint)
    } else if what.starts_with(b": initial-exec TLS") || rest.starts_with(b"(null): initial-exec") {
        refused("initial-exec TLS resolves to dynamic definition", Problem::StaticTlsRefused)
    } else if rest.starts_with(b"unsupported relocation type") {
        refused("unsupported relocation type", Problem::UnknownRelocation { libc: Libc::Musl })
    } else if is_loadable(file) {
        refused("Error relocating", Problem::NotRelocated)
    } else {
        None
    }
}

/// `Error loading shared library NAME: WHY[ (needed by FILE)]`
fn musl_library(_: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = musl_subject(after)?;
    let (reason, rest) = words::reason_at_start(rest);
    let file = rest.strip_prefix(b" (needed by ").map(|rest| owned(path_at_start(rest, b')').0));
    let (name, reason) = (owned(name), or_absent(reason));
    let text = format!("Error loading shared library {name}: {reason}");
    Loader::MUSL.says(file, &text, Complaint::Library { name, reason })
}

/// The `FILE: ` that follows a phrase, and the rest.
fn musl_subject(after: &[u8]) -> Option<(&[u8], &[u8])> {
    let (file, rest) = path_at_start(after, b':');
    if file.is_empty() { None } else { Some((file, rest.strip_prefix(b": ")?)) }
}
