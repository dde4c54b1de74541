//! The errors of Windows's loader, as Python, ctypes, cffi and Windows's own dialogs word them.
//!
//! Most name no DLL, and Windows translates its part. So a number is trusted first, then the
//! English text, and the words that Python puts before it tell at least that a load failed.

use memchr::memmem;

use super::message::{Complaint, Loader, Message, Parser};
use super::words::{LONGEST_PATH, first_line, has, line_before, owned};
use crate::diagnostic::{Problem, Subject, Symbol};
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

/// `number` is one of [`ERRORS`]; `module` is the one that Python was importing, or empty.
fn load_failed(file: Option<String>, number: Option<u32>, module: &str) -> Option<Message> {
    let mut text = "DLL load failed".to_owned();
    if !module.is_empty() {
        text += &format!(" while importing {module}");
    }
    if let Some((number, words, _)) = ERRORS.iter().find(|(known, ..)| Some(*known) == number) {
        text += &format!(": {words} (error {number})");
    }
    let problem = match number {
        Some(NOT_FOUND) => Problem::LoggedDllNotFound,
        Some(127 | 182) => Problem::LoggedNoProcedure,
        Some(BAD_IMAGE) => Problem::LoggedBadImage,
        Some(1114) => Problem::LoggedDllInitialization,
        _ => Problem::LoggedDllFailure,
    };
    Loader::Windows.refuses(file, &text, problem)
}

fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-+?@$".contains(byte);
    text.split_at(text.iter().take_while(is_part).count())
}

/// The number that begins the text, if it is that of an error of the loader.
fn known_number(text: &[u8], radix: u32) -> Option<u32> {
    let length = text.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let number = u32::from_str_radix(str::from_utf8(&text[..length]).ok()?, radix).ok()?;
    ERRORS.iter().any(|&(known, ..)| known == number).then_some(number)
}

fn between(text: &[u8], start: &str, end: u8) -> Option<String> {
    let rest = &text[memmem::rfind(text, start.as_bytes())? + start.len()..];
    let path = &rest[..memchr::memchr(end, rest).unwrap_or(rest.len())];
    (1..LONGEST_PATH).contains(&path.len()).then(|| owned(path))
}

/// `DLL load failed[ with error code N][ while importing MODULE][: TEXT]`
fn failed_import(before: &[u8], after: &[u8]) -> Option<Message> {
    let line = first_line(after);
    let code = line.strip_prefix(b" with error code ");
    let rest = code.map_or(line, |code| word(code).1);
    let (module, rest) = rest.strip_prefix(b" while importing ").map(word).unzip();
    let text = rest.unwrap_or(line).strip_prefix(b": ");
    let module = owned(module.unwrap_or_default());
    // Code that tests for these words has a quote after them.
    if code.is_none() && module.is_empty() && text.is_none() {
        return None;
    }
    line_before(before)?;
    let text = text.unwrap_or_default();
    let said = ERRORS.iter().find(|(_, english, other)| has(text, english) || has(text, other));
    let number = code.and_then(|code| known_number(code, 10)).or(said.map(|&(number, ..)| number));
    load_failed(None, number, &module)
}

/// `[WinError N] TEXT[. Error loading "FILE" or one of its dependencies.]`
fn os_error(before: &[u8], after: &[u8]) -> Option<Message> {
    let number = known_number(after, 10)?;
    line_before(before)?;
    // Starting a script as a program fails with the same number, and is no matter of DLLs.
    let frames = &before[before.len().saturating_sub(400)..];
    if number == BAD_IMAGE && has(frames, "CreateProcess") {
        return None;
    }
    load_failed(between(first_line(after), "Error loading \"", b'"'), Some(number), "")
}

/// `Could not find module 'FILE' (or one of its dependencies)`
fn ctypes_error(before: &[u8], _: &[u8]) -> Option<Message> {
    let file = between(line_before(before)?, "Could not find module '", b'\'')?;
    load_failed(Some(file), Some(NOT_FOUND), "")
}

/// `cannot load library 'FILE': error 0xN`
fn cffi_error(before: &[u8], after: &[u8]) -> Option<Message> {
    let file = between(line_before(before)?, "cannot load library '", b'\'')?;
    load_failed(Some(file), Some(known_number(after, 16)?), "")
}

/// `LoadLibrary failed with error N[ "TEXT" when trying to load "FILE"]`
fn load_library_error(_: &[u8], after: &[u8]) -> Option<Message> {
    let file = between(first_line(after), "trying to load \"", b'"');
    load_failed(file, Some(known_number(after, 10)?), "")
}

/// `The code execution cannot proceed because DLL was not found`, and Windows 7's words for that.
fn absent_dll(_: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = word(after);
    let is_absent = rest.starts_with(b" was not found") || rest.starts_with(b" is missing");
    let name = Some(owned(name)).filter(|name| is_absent && crate::text::is_dll_name(name))?;
    let problem = match windows::origin(&name.to_ascii_lowercase()) {
        Some(Origin::Redistributable) => Problem::NeedsRedistributable,
        Some(Origin::VisualStudio) => Problem::NeedsVisualStudio,
        Some(Origin::Gnu) => Problem::NeedsGnuRuntime,
        Some(Origin::Python) | None => Problem::LoggedDllNotFound,
    };
    let complaint = Complaint::Known(problem, Some(Subject::library(&name)));
    Loader::Windows.says(None, &format!("{name} was not found"), complaint)
}

/// `The procedure entry point NAME could not be located in the dynamic link library FILE`
fn absent_entry_point(_: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = word(after);
    let rest = rest.strip_prefix(b" could not be located")?;
    if name.is_empty() {
        return None;
    }
    let file = between(first_line(rest), "link library ", b'"');
    let file = file.map(|file| file.trim_end_matches(['.', ' ']).to_owned());
    let text = format!("entry point {} could not be located", owned(name));
    let symbol = Subject::Symbol(Symbol::named(name));
    Loader::Windows.says(file, &text, Complaint::Known(Problem::LoggedNoProcedure, Some(symbol)))
}
