//! The errors of Windows's loader, as Python, ctypes, cffi and Windows's own dialogs word them.
//!
//! Most name no DLL, and Windows translates its part. So a number is trusted first, then the
//! English text, and the words that Python puts before it tell at least that a load failed.

use std::fmt;

use memchr::memmem;

use super::imports::line_before;
use super::message::Parser;
use super::words::owned;
use super::{Fault, Message};
use crate::diagnostic::Problem;
use crate::platform::Libc;
use crate::system::windows::{self, Origin};

pub(super) const GRAMMAR: [(&str, Parser); 8] = [
    ("DLL load failed", failed_import),
    ("[WinError ", os_error),
    ("' (or one of its dependencies)", ctypes_error),
    ("': error 0x", cffi_error),
    ("LoadLibrary failed with error ", load_library_error),
    ("cannot proceed because ", absent_dll),
    ("t start because ", absent_dll),
    ("The procedure entry point ", absent_entry_point),
];

/// Each error's number and text, and words that other releases, languages or Wine have for it.
const ERRORS: [(u32, &str, &str); 5] = [
    (126, "The specified module could not be found", "Module not found"),
    (127, "The specified procedure could not be found", "Procedure not found"),
    (182, "The operating system cannot run %1", "cannot run %1"),
    (193, "%1 is not a valid Win32 application", "Win32"),
    (1114, "A dynamic link library (DLL) initialization routine failed", "DLL initialization"),
];
const NOT_FOUND: u32 = 126;
const BAD_IMAGE: u32 = 193;
/// Windows takes longer paths only from programs that ask for them.
const LONGEST_PATH: usize = 520;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    /// `number` is one of [`ERRORS`]; `module` is the one that Python was importing.
    Load {
        number: Option<u32>,
        module: Option<String>,
    },
    Dll {
        name: String,
    },
    EntryPoint {
        name: String,
    },
}

impl Failure {
    pub fn problem(&self) -> Problem {
        match self {
            Failure::Load { number: Some(NOT_FOUND), .. } => Problem::LoggedDllNotFound,
            Failure::Load { number: Some(127 | 182), .. } => Problem::LoggedNoProcedure,
            Failure::Load { number: Some(BAD_IMAGE), .. } => Problem::LoggedBadImage,
            Failure::Load { number: Some(1114), .. } => Problem::LoggedDllInitialization,
            Failure::Load { .. } => Problem::LoggedDllFailure,
            Failure::EntryPoint { .. } => Problem::LoggedNoProcedure,
            Failure::Dll { name } => match windows::origin(&name.to_ascii_lowercase()) {
                Some(Origin::Redistributable) => Problem::NeedsRedistributable,
                Some(Origin::VisualStudio) => Problem::NeedsVisualStudio,
                Some(Origin::Gnu) => Problem::NeedsGnuRuntime,
                Some(Origin::Python) | None => Problem::LoggedDllNotFound,
            },
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Dll { name } => write!(f, "{name} was not found"),
            Failure::EntryPoint { name } => write!(f, "entry point {name} could not be located"),
            Failure::Load { number, module } => {
                f.write_str("DLL load failed")?;
                if let Some(module) = module {
                    write!(f, " while importing {module}")?;
                }
                match ERRORS.iter().find(|row| Some(row.0) == *number) {
                    Some((number, text, _)) => write!(f, ": {text} (error {number})"),
                    None => Ok(()),
                }
            }
        }
    }
}

fn message(file: Option<String>, failure: Failure) -> Option<Message> {
    Some(Message { libc: Libc::Glibc, file, fault: Fault::Windows(failure) })
}

fn load(file: Option<String>, number: u32) -> Option<Message> {
    message(file, Failure::Load { number: Some(number), module: None })
}

fn rest_of_line(after: &[u8]) -> &[u8] {
    &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())]
}

fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-+?@$".contains(byte);
    text.split_at(text.iter().take_while(is_part).count())
}

/// The number that begins the text, if it is that of an error of the loader.
fn known_number(text: &[u8], radix: u32) -> Option<u32> {
    let length = text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let number = u32::from_str_radix(str::from_utf8(&text[..length]).ok()?, radix).ok()?;
    ERRORS.iter().any(|row| row.0 == number).then_some(number)
}

fn between(text: &[u8], start: &str, end: u8) -> Option<String> {
    let rest = &text[memmem::rfind(text, start.as_bytes())? + start.len()..];
    let path = &rest[..memchr::memchr(end, rest).unwrap_or(rest.len())];
    (1..LONGEST_PATH).contains(&path.len()).then(|| owned(path))
}

/// `DLL load failed[ with error code N][ while importing MODULE][: TEXT]`
fn failed_import(before: &[u8], after: &[u8]) -> Option<Message> {
    let line = rest_of_line(after);
    let code = line.strip_prefix(b" with error code ");
    let rest = code.map_or(line, |code| word(code).1);
    let (module, rest) = rest.strip_prefix(b" while importing ").map(word).unzip();
    let text = rest.unwrap_or(line).strip_prefix(b": ");
    // Code that tests for these words has a quote after them.
    let is_named = module.is_some_and(|module| !module.is_empty());
    line_before(before).filter(|_| code.is_some() || is_named || text.is_some())?;
    let says = |words: &str| text.is_some_and(|all| memmem::find(all, words.as_bytes()).is_some());
    let by_text = ERRORS.iter().find(|row| says(row.1) || says(row.2)).map(|row| row.0);
    let number = code.and_then(|code| known_number(code, 10)).or(by_text);
    message(None, Failure::Load { number, module: module.filter(|_| is_named).map(owned) })
}

/// `[WinError N] TEXT[. Error loading "FILE" or one of its dependencies.]`
fn os_error(before: &[u8], after: &[u8]) -> Option<Message> {
    let number = known_number(after, 10)?;
    line_before(before)?;
    // Starting a script as a program fails with the same number, and is no matter of DLLs.
    let frames = &before[before.len().saturating_sub(400)..];
    if number == BAD_IMAGE && memmem::find(frames, b"CreateProcess").is_some() {
        return None;
    }
    load(between(rest_of_line(after), "Error loading \"", b'"'), number)
}

/// `Could not find module 'FILE' (or one of its dependencies)`
fn ctypes_error(before: &[u8], _: &[u8]) -> Option<Message> {
    load(Some(between(line_before(before)?, "Could not find module '", b'\'')?), NOT_FOUND)
}

/// `cannot load library 'FILE': error 0xN`
fn cffi_error(before: &[u8], after: &[u8]) -> Option<Message> {
    let file = between(line_before(before)?, "cannot load library '", b'\'')?;
    load(Some(file), known_number(after, 16)?)
}

/// `LoadLibrary failed with error N[ "TEXT" when trying to load "FILE"]`
fn load_library_error(_: &[u8], after: &[u8]) -> Option<Message> {
    load(between(rest_of_line(after), "trying to load \"", b'"'), known_number(after, 10)?)
}

/// `The code execution cannot proceed because DLL was not found`, and Windows 7's words for that.
fn absent_dll(_: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = word(after);
    let is_absent = rest.starts_with(b" was not found") || rest.starts_with(b" is missing");
    let name = Some(owned(name)).filter(|name| is_absent && crate::text::is_dll_name(name))?;
    message(None, Failure::Dll { name })
}

/// `The procedure entry point NAME could not be located in the dynamic link library FILE`
fn absent_entry_point(_: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = word(after);
    let rest = rest.strip_prefix(b" could not be located").filter(|_| !name.is_empty())?;
    let file = between(rest_of_line(rest), "link library ", b'"');
    let file = file.map(|file| file.trim_end_matches(['.', ' ']).to_owned());
    message(file, Failure::EntryPoint { name: owned(name) })
}

/// Tells the backslashes of a path that begins with a drive from those of escapes.
#[derive(Default)]
pub(super) struct DrivePath {
    /// How many backslashes make one separator, in the path that is being read: JSON doubles them.
    width: Option<usize>,
}

impl DrivePath {
    /// Takes in text without backslashes.
    pub fn pass(&mut self, plain: &[u8]) {
        if self.width.is_some() && plain.iter().any(|byte| b"\"'\n\r:".contains(byte)) {
            self.width = None;
        }
    }

    /// The length of the separator that begins `text`, if one does.
    pub fn separator(&mut self, before: &[u8], text: &[u8]) -> Option<usize> {
        let run = text.iter().take(5).take_while(|&&byte| byte == b'\\').count();
        let follows_drive = match before {
            [.., other, _, b':'] if other.is_ascii_alphanumeric() => false,
            [.., letter, b':'] => letter.is_ascii_alphabetic(),
            _ => false,
        };
        // Escaped source has lines that end as `except Error as e:` does.
        let is_escape = matches!(text, [_, b'n' | b'"' | b'\'', ..] | [_, b'r', b'\\', ..]);
        if follows_drive && !is_escape && [1, 2, 4].contains(&run) {
            self.width = Some(run);
        }
        self.width = self.width.filter(|&width| width == run);
        self.width
    }
}

/// The path that begins the text with a drive and ends at a quote, and what follows it.
pub(super) fn quoted_path(text: &[u8]) -> Option<(&[u8], &[u8])> {
    matches!(text, [letter, b':', b'/', ..] if letter.is_ascii_alphabetic()).then_some(())?;
    let end = text.iter().take(LONGEST_PATH).position(|byte| b"\"\n\r".contains(byte))?;
    Some(text.split_at(end))
}
