//! Imports that fail in other words than a loader's: NumPy's, a package's own, or a dying process's.

use super::message::{Complaint, Loader, Message, Parser};
use super::words::{
    first_line, has, line_before, name_at_end, owned, path_at_start, starts_program,
};
use crate::diagnostic::Problem;
use crate::text;

pub(super) const GRAMMAR: [(&str, Parser); 25] = [
    (" library not found", named_before),
    (" library was not found", named_before),
    ("ailed to find ", named_after),
    ("nable to find ", named_after),
    ("ould not find ", named_after),
    ("ouldn't find ", named_after),
    ("cannot load MPI library", |before, _| quoted(before, b"libmpi")),
    ("no library called \"", quoted),
    ("compiled using NumPy 1.x cannot be run in", old_numpy),
    ("_ARRAY_API not found", old_numpy),
    (" size changed", size_changed),
    ("module compiled against ABI version 0x", other_numpy),
    ("module compiled against API version", other_numpy),
    ("module was compiled against NumPy C-API version 0x", other_numpy),
    (".multiarray failed to import", |before, _| {
        failure(before, None, NUMPY_FAILED, Problem::LoggedOtherNumpy)
    }),
    ("Illegal instruction", illegal_instruction_at_end),
    ("illegal hardware instruction  ", illegal_instruction),
    ("signal 4: SIGILL)", illegal_instruction),
    ("died with <Signals.SIGILL", illegal_instruction),
    ("throwing an instance of 'std::bad_cast'", |before, _| {
        failure(before, None, "std::bad_cast", Problem::LoggedBadCast)
    }),
    ("PermissionError: [Errno 13] Permission denied", not_executable),
    ("Unsupported system page size", |before, _| {
        failure(before, None, "Unsupported system page size", Problem::LoggedPageSize)
    }),
    ("FATAL FIPS SELFTEST FAILURE", |before, _| {
        failure(before, None, "FATAL FIPS SELFTEST FAILURE", Problem::LoggedFipsFailure)
    }),
    ("Bad CRC-32 for file ", bad_crc_of_pip),
    ("Bad CRC (got ", bad_crc_of_uv),
];

pub(super) const NUMPY_FAILED: &str = "numpy.core.multiarray failed to import";

/// These words do not tell the system. The JSON has always given glibc for them.
fn failure(before: &[u8], file: Option<String>, text: &str, why: Problem) -> Option<Message> {
    line_before(before)?;
    Loader::GLIBC.refuses(file, text, why)
}

fn old_numpy(before: &[u8], _: &[u8]) -> Option<Message> {
    let text = "a module compiled for NumPy 1 was run with NumPy 2";
    failure(before, None, text, Problem::LoggedOldNumpy)
}

fn other_numpy(before: &[u8], _: &[u8]) -> Option<Message> {
    let text = "a module was compiled against another NumPy than is installed";
    failure(before, None, text, Problem::LoggedOtherNumpy)
}

/// `numpy.TYPE size changed`. Cython only warns where a type's size has grown.
fn size_changed(before: &[u8], after: &[u8]) -> Option<Message> {
    let (before, name) = name_at_end(before);
    if !name.starts_with(b"numpy.") || before.ends_with(b"Warning: ") {
        return None;
    }
    // A filter for that warning has the same words in quotes.
    if !first_line(after).is_empty() && !after.starts_with(b", may indicate binary") {
        return None;
    }
    if name == b"numpy.dtype" { old_numpy(before, after) } else { other_numpy(before, after) }
}

fn illegal_instruction(before: &[u8], _: &[u8]) -> Option<Message> {
    failure(before, None, "Illegal instruction", Problem::LoggedIllegalInstruction)
}

/// Prose speaks of illegal instructions too; a shell, gdb or Python ends the line with the words.
fn illegal_instruction_at_end(before: &[u8], after: &[u8]) -> Option<Message> {
    let is_last = first_line(after).is_empty()
        || [" (", "  ", ": 4"].iter().any(|end| after.starts_with(end.as_bytes()))
        || ["SIGILL, ", "signal 4 ("].iter().any(|start| before.ends_with(start.as_bytes()));
    if is_last { illegal_instruction(before, after) } else { None }
}

fn bad_crc_of_pip(before: &[u8], after: &[u8]) -> Option<Message> {
    let file = after.strip_prefix(b"'").map(|rest| owned(path_at_start(rest, b'\'').0));
    failure(before, file, "Bad CRC-32", Problem::LoggedBadCrc)
}

/// Programs that speak of serial lines begin so too, but name no file.
fn bad_crc_of_uv(before: &[u8], after: &[u8]) -> Option<Message> {
    let (_, file) = str::from_utf8(first_line(after)).ok()?.split_once(") for file: ")?;
    failure(before, Some(file.to_owned()), "Bad CRC-32", Problem::LoggedBadCrc)
}

fn not_executable(before: &[u8], _: &[u8]) -> Option<Message> {
    if !starts_program(before) {
        return None;
    }
    failure(before, None, "Permission denied", Problem::LoggedNotExecutable)
}

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+.".contains(byte)
}

fn not_found(before: &[u8], name: &[u8]) -> Option<Message> {
    let line = line_before(before)?;
    let is_error = ["Error: ", "Exception: ", "implementation: "].iter().any(|it| has(line, it));
    let name = owned(name);
    let name = name.trim_end_matches('.');
    let is_word = ["", "the", "a", "shared", "dynamic", "native", "library", "C"].contains(&name);
    if !is_error || is_word || name.len() > 64 {
        return None;
    }
    let loader = if text::is_dll_name(name) { Loader::Windows } else { Loader::GLIBC };
    let complaint = Complaint::NotFound { name: name.to_owned() };
    loader.says(None, &format!("the library {name} was not found"), complaint)
}

/// `PortAudio library not found`, `MagickWand shared library not found`
fn named_before(before: &[u8], _: &[u8]) -> Option<Message> {
    let before = before.strip_suffix(b" shared").or(before.strip_suffix(b" C")).unwrap_or(before);
    let name = before.rsplit(|byte| !is_name_byte(byte)).next()?;
    not_found(before, name)
}

/// `failed to find libmagic`, `Unable to find zbar shared library`
fn named_after(before: &[u8], after: &[u8]) -> Option<Message> {
    let after = after.strip_prefix(b"the ").unwrap_or(after);
    let (name, rest) = after.split_at(after.iter().take_while(|byte| is_name_byte(byte)).count());
    let is_library =
        [" shared library", " library"].iter().any(|words| rest.starts_with(words.as_bytes()))
            || (name.starts_with(b"lib") && !name.starts_with(b"librar"));
    if is_library { not_found(before, name) } else { None }
}

/// `no library called "cairo" was found`
fn quoted(before: &[u8], after: &[u8]) -> Option<Message> {
    not_found(before, after.split(|byte| !is_name_byte(byte)).next()?)
}

/// What a library's names on all systems share: `cairo` for `libcairo.so.2` and `libcairo-2.dll`.
pub fn family(name: &str) -> String {
    let name = text::file_name(name).trim_end_matches(".dll");
    let name = match name.strip_suffix(".dylib") {
        Some(name) => name.rsplit_once('.').map_or(name, |(name, _)| name),
        None => name.split(".so").next().unwrap_or_default(),
    };
    let is_number = |end: &str| end.bytes().all(|byte| byte.is_ascii_digit());
    let name =
        name.rsplit_once('-').filter(|(_, end)| is_number(end)).map_or(name, |(name, _)| name);
    name.strip_prefix("lib").unwrap_or(name).to_owned()
}
