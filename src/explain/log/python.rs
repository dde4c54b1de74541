//! The errors of Python's own import system, and those of pip and uv.

use super::message::{Complaint, Loader, Message, Parser};
use super::words::{
    first_line, has, last_lines_have, line_before, owned, path_at_end, starts_line, starts_program,
};
use crate::diagnostic::{Problem, Subject};
use crate::python::{NewType, Setups, standard};
use crate::rules::python::imports::change;
use crate::text;

pub(super) const GRAMMAR: [(&str, Parser); 18] = [
    (NO_HOOK, no_hook),
    ("No module named ", no_module),
    ("cannot import name ", no_name),
    ("AttributeError: module ", |before, after| no_attribute(before, after, false)),
    ("AttributeError: partially initialized module ", |before, after| {
        no_attribute(before, after, true)
    }),
    (ABOVE_TOP, |before, _| raised(before, ABOVE_TOP, Problem::AboveTop { trail: Box::default() })),
    (NO_PARENT, |before, _| raised(before, NO_PARENT, Problem::LoggedNoParent)),
    ("SyntaxError: ", syntax_error),
    ("IndentationError: ", syntax_error),
    ("FileNotFoundError: ", no_file),
    (NO_METADATA, no_metadata),
    (NO_UNION, no_union),
    (NO_PARAMETERS, |before, _| too_new(before, NO_PARAMETERS, NewType::Generic)),
    (UNSUPPORTED, |before, _| of_wheel(before, UNSUPPORTED, Problem::LoggedUnsupportedWheel)),
    ("dependency is incompatible with the current platform", |before, _| {
        of_wheel(before, UNSUPPORTED, Problem::LoggedUnsupportedWheel)
    }),
    (".whl is invalid.", invalid_wheel),
    (" has an invalid wheel, ", invalid_wheel),
    ("The wheel is invalid: ", invalid_wheel),
];

const NO_HOOK: &str = "dynamic module does not define module export function";
const ABOVE_TOP: &str = "attempted relative import beyond top-level package";
const NO_PARENT: &str = "attempted relative import with no known parent package";
const NO_METADATA: &str = "No package metadata was found for ";
const NO_UNION: &str = "unsupported operand type(s) for |: ";
const NO_PARAMETERS: &str = "'type' object is not subscriptable";
const UNSUPPORTED: &str = "not a supported wheel on this platform";
const LONGEST_REASON: usize = 120;

/// These words do not tell the system, so they go as glibc's, like those of `imports`.
fn says(text: &str, problem: Problem, name: Option<&str>) -> Option<Message> {
    let subject = name.map(|name| Subject::Item(name.to_owned()));
    Loader::GLIBC.says(None, text, Complaint::Known(problem, subject))
}

/// Whether the words that follow are an error's own, and not prose or source code.
fn is_raised(before: &[u8]) -> bool {
    let Some(line) = line_before(before) else { return false };
    let Some(lead) = line.strip_suffix(b": ") else { return starts_line(before) };
    let speaker = owned(path_at_end(lead).1);
    speaker.ends_with("Error") || text::file_name(&speaker).starts_with("python")
}

fn raised(before: &[u8], text: &str, problem: Problem) -> Option<Message> {
    if is_raised(before) { says(text, problem, None) } else { None }
}

/// The dotted name that begins the text, in quotes or not; then the rest of its line.
fn dotted_name(text: &[u8]) -> Option<(String, &[u8])> {
    let text = first_line(text.strip_prefix(b"'").unwrap_or(text));
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let (name, rest) = text.split_at(text.iter().take_while(is_part).count());
    if name.is_empty() { None } else { Some((owned(name), rest)) }
}

fn after_words<'a>(text: &'a [u8], words: &str) -> Option<&'a [u8]> {
    Some(&text[memchr::memmem::find(text, words.as_bytes())? + words.len()..])
}

fn no_hook(before: &[u8], after: &[u8]) -> Option<Message> {
    let hook = after.strip_prefix(b" (").and_then(dotted_name);
    let hook = hook.map(|(name, _)| format!(" ({name})")).unwrap_or_default();
    raised(before, &format!("{NO_HOOK}{hook}"), Problem::MissingHook { has_other: false })
}

fn no_module(before: &[u8], after: &[u8]) -> Option<Message> {
    let (name, _) = dotted_name(after)?;
    if !is_raised(before) {
        return None;
    }
    let (top, releases) = match name.rsplit_once('.') {
        Some((parent, last)) => (None, standard::releases_with_member(parent, last)),
        None => (Some(&*name), standard::releases_with(&name)),
    };
    let trail = Box::default();
    let problem = match top {
        _ if !releases.is_empty() && releases != Setups::ALL => {
            Problem::NoStandardModule { change: change(releases, !releases), trail }
        }
        None => Problem::LoggedNoSubmodule,
        Some(_) if releases.is_empty() => Problem::LoggedNoPackage,
        Some(top) if standard::systems_with(top) == Setups::ALL => Problem::LoggedIncompletePython,
        Some(_) => Problem::ModuleOfOtherSystem { trail },
    };
    says(&format!("No module named '{name}'"), problem, Some(&name))
}

/// `cannot import name 'NAME' from [partially initialized module ]'MODULE'`
fn no_name(before: &[u8], after: &[u8]) -> Option<Message> {
    let (name, rest) = dotted_name(after)?;
    if !is_raised(before) {
        return None;
    }
    let module = after_words(rest, " '").and_then(dotted_name).map(|(module, _)| module);
    let from = module.as_ref().map(|module| format!(" from '{module}'")).unwrap_or_default();
    let text = format!("cannot import name '{name}'{from}");
    lacks(&text, &module.unwrap_or_default(), &name, has(rest, "partially initialized"))
}

/// `module 'MODULE' has no attribute 'NAME'`
fn no_attribute(before: &[u8], after: &[u8], is_unfinished: bool) -> Option<Message> {
    line_before(before)?;
    let (module, rest) = dotted_name(after)?;
    let (name, _) = dotted_name(after_words(rest, " has no attribute ")?)?;
    lacks(&format!("module '{module}' has no attribute '{name}'"), &module, &name, is_unfinished)
}

fn lacks(text: &str, module: &str, name: &str, is_unfinished: bool) -> Option<Message> {
    let problem = match standard::releases_with_member(module, name) {
        releases if releases == Setups::ALL => Problem::LoggedNoName { is_unfinished },
        releases => {
            Problem::NoStandardName { change: change(releases, !releases), trail: Box::default() }
        }
    };
    says(text, problem, Some(&format!("{module}.{name}")))
}

/// Other languages have an error of that name, so it must follow a line of Python, or stand alone.
fn syntax_error(before: &[u8], after: &[u8]) -> Option<Message> {
    line_before(before)?;
    if !before.is_empty() && !last_lines_have(before, ".py\", line ") {
        return None;
    }
    let line = first_line(after);
    let text = format!("SyntaxError: {}", owned(&line[..line.len().min(LONGEST_REASON)]));
    let reason = "it was written for another version of Python, or it has a mistake".to_owned();
    says(&text, Problem::SyntaxError { reason, trail: Box::default() }, None)
}

fn no_metadata(before: &[u8], after: &[u8]) -> Option<Message> {
    let name = owned(first_line(after).split(u8::is_ascii_whitespace).next()?);
    let problem = Problem::MissingMetadata { trail: Box::default() };
    if is_raised(before) {
        says(&format!("{NO_METADATA}{name}"), problem, Some(&name))
    } else {
        None
    }
}

/// Any other operands are a mistake that every Python refuses.
fn no_union(before: &[u8], after: &[u8]) -> Option<Message> {
    let operands = first_line(after);
    if !["'type'", "GenericAlias'", "Meta'"].iter().any(|kind| has(operands, kind)) {
        return None;
    }
    too_new(before, NO_UNION.trim_end_matches(": "), NewType::Union)
}

fn too_new(before: &[u8], text: &str, form: NewType) -> Option<Message> {
    raised(before, text, Problem::TypeTooNew { form, trail: Box::default() })
}

/// Any code may miss a file. Only a directory for DLLs and a package's own files are of interest.
fn no_file(before: &[u8], after: &[u8]) -> Option<Message> {
    let line = first_line(after);
    let path = owned(after_words(line, ": '")?.split(|&byte| byte == b'\'').next()?);
    let text = format!("FileNotFoundError: {path}");
    if last_lines_have(before, "add_dll_directory(") {
        let problem = Problem::AddedDirectoryMissing { place: "the package".to_owned() };
        return Loader::Windows.says(
            None,
            &text,
            Complaint::Known(problem, Some(Subject::Item(path))),
        );
    }
    if starts_program(before) && path.contains("-packages/") {
        return says(&text, Problem::LoggedNoProgram, None);
    }
    if path.contains("-packages") && last_lines_have(before, "in <module>") {
        return says(&text, Problem::MissingData { trail: Box::default() }, Some(&path));
    }
    None
}

fn invalid_wheel(before: &[u8], _: &[u8]) -> Option<Message> {
    of_wheel(before, "the wheel is invalid", Problem::LoggedInvalidWheel)
}

fn of_wheel(before: &[u8], text: &str, problem: Problem) -> Option<Message> {
    let line = owned(line_before(before)?);
    let wheel = line.split([' ', '`']).rfind(|word| word.ends_with(".whl"));
    Loader::GLIBC.refuses(wheel.map(str::to_owned), text, problem)
}
