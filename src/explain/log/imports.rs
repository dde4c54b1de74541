//! Imports that fail in other words than a loader's: NumPy's, a package's own, or a dying process's.

use memchr::memmem;

use super::words::owned;
use super::{Fault, Message};
use crate::diagnostic::Problem;
use crate::platform::Libc;
use crate::text;

/// Each phrase, with what is shown for it. Phrases that come together are shown alike.
pub(super) const FAILURES: [(&str, &str, Problem); 17] = [
    ("compiled using NumPy 1.x cannot be run in", OLD_NUMPY, Problem::LoggedOldNumpy),
    ("numpy.dtype size changed, may indicate binary", OLD_NUMPY, Problem::LoggedOldNumpy),
    ("_ARRAY_API not found", OLD_NUMPY, Problem::LoggedOldNumpy),
    ("module compiled against ABI version 0x", OTHER_NUMPY, Problem::LoggedOtherNumpy),
    ("module compiled against API version 0x", OTHER_NUMPY, Problem::LoggedOtherNumpy),
    ("module was compiled against NumPy C-API version 0x", OTHER_NUMPY, Problem::LoggedOtherNumpy),
    ("numpy.ndarray size changed, may indicate binary", OTHER_NUMPY, Problem::LoggedOtherNumpy),
    ("Illegal instruction", "Illegal instruction", Problem::LoggedIllegalInstruction),
    ("illegal hardware instruction  ", "Illegal instruction", Problem::LoggedIllegalInstruction),
    ("signal 4: SIGILL)", "Illegal instruction", Problem::LoggedIllegalInstruction),
    ("died with <Signals.SIGILL", "Illegal instruction", Problem::LoggedIllegalInstruction),
    ("throwing an instance of 'std::bad_cast'", "std::bad_cast", Problem::LoggedBadCast),
    (
        "PermissionError: [Errno 13] Permission denied",
        "Permission denied",
        Problem::LoggedNotExecutable,
    ),
    (
        "<jemalloc>: Unsupported system page size",
        "Unsupported system page size",
        Problem::LoggedPageSize,
    ),
    ("FATAL FIPS SELFTEST FAILURE", "FATAL FIPS SELFTEST FAILURE", Problem::LoggedFipsFailure),
    ("Bad CRC-32 for file ", "Bad CRC-32", Problem::LoggedBadCrc),
    (BAD_CRC_OF_UV, "Bad CRC-32", Problem::LoggedBadCrc),
];

const BAD_CRC_OF_UV: &str = "Bad CRC (got ";
const OLD_NUMPY: &str = "a module compiled for NumPy 1 was run with NumPy 2";
const OTHER_NUMPY: &str = "a module was compiled against another NumPy than is installed";

/// `None` for a line of source that a traceback quotes.
pub(super) fn line_before(before: &[u8]) -> Option<&[u8]> {
    let line = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
    let recent = &line[line.len().saturating_sub(48)..];
    memmem::find(recent, b"raise ").is_none().then_some(line)
}

pub(super) fn failure(row: usize, before: &[u8], after: &[u8]) -> Option<Message> {
    let ((phrase, text, problem), line) = (&FAILURES[row], line_before(before)?);
    // Prose speaks of illegal instructions too; a shell, gdb or Python ends the line with the words.
    let is_last = line.ends_with(b"SIGILL, ")
        || line.ends_with(b"signal 4 (")
        || matches!(
            after,
            [] | [b'\n' | b'\r', ..] | [b' ', b'(' | b' ', ..] | [b':', b' ', b'4', ..]
        );
    // Cython only warns where the size has grown.
    let is_warning = phrase.contains("size changed") && line.ends_with(b"Warning: ");
    if is_warning || (*phrase == "Illegal instruction" && !is_last) {
        return None;
    }
    if *problem == Problem::LoggedNotExecutable && !was_starting_a_program(before) {
        return None;
    }
    let quoted = after.strip_prefix(b"'").filter(|_| *problem == Problem::LoggedBadCrc);
    let mut file = quoted.map(|rest| owned(super::words::path_at_start(rest, b'\'').0));
    if *phrase == BAD_CRC_OF_UV {
        // Programs that speak of serial lines begin so too, but name no file.
        let rest = after.split(|byte| b"\r\n".contains(byte)).next()?;
        file = Some(str::from_utf8(rest).ok()?.split_once(") for file: ")?.1.to_owned());
    }
    Some(Message {
        libc: Libc::Glibc,
        file,
        fault: Fault::Refused { text, problem: problem.clone() },
    })
}

/// Whether the last lines of a traceback are those of `os.exec*` or of `subprocess`.
fn was_starting_a_program(before: &[u8]) -> bool {
    // The source line, the marks below it, and the start of the error's own line.
    let mut lines =
        before[before.len().saturating_sub(400)..].rsplit(|&byte| byte == b'\n').take(3);
    let calls = ["os.exec", "raise child_exception_type("];
    lines.any(|line| calls.iter().any(|call| memmem::find(line, call.as_bytes()).is_some()))
}

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+.".contains(byte)
}

fn not_found(before: &[u8], name: &[u8]) -> Option<Message> {
    let line = line_before(before)?;
    let is_error = ["Error: ", "Exception: ", "implementation: "];
    is_error.iter().find(|words| memmem::find(line, words.as_bytes()).is_some())?;
    let name = owned(name);
    let name = name.trim_end_matches('.');
    let is_word = ["", "the", "a", "shared", "dynamic", "native", "library", "C"].contains(&name);
    let fault = Fault::NotFound { name: name.to_owned() };
    (!is_word && name.len() <= 64).then_some(Message { libc: Libc::Glibc, file: None, fault })
}

/// `PortAudio library not found`, `MagickWand shared library not found`
pub(super) fn named_before(before: &[u8], _: &[u8]) -> Option<Message> {
    let before = before.strip_suffix(b" shared").or(before.strip_suffix(b" C")).unwrap_or(before);
    let name = before.rsplit(|byte| !is_name_byte(byte)).next()?;
    not_found(before, name)
}

/// `failed to find libmagic`, `Unable to find zbar shared library`
pub(super) fn named_after(before: &[u8], after: &[u8]) -> Option<Message> {
    let after = after.strip_prefix(b"the ").unwrap_or(after);
    let (name, rest) = after.split_at(after.iter().take_while(|byte| is_name_byte(byte)).count());
    let is_library =
        [" shared library", " library"].iter().any(|words| rest.starts_with(words.as_bytes()))
            || (name.starts_with(b"lib") && !name.starts_with(b"librar"));
    not_found(before, Some(name).filter(|_| is_library)?)
}

/// `no library called "cairo" was found`
pub(super) fn quoted(before: &[u8], after: &[u8]) -> Option<Message> {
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
