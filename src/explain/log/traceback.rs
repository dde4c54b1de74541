//! The frames of a Python traceback that tell where an error came from.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::words::{has, is_break, owned};
use crate::explain::place;

/// As Python prints a frame, and as pytest does.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)File "([^"\r\n]+)", line (\d+)|(\S+\.py):(\d+): in "#).unwrap()
});

/// The last frame, a statement of several lines with the marks under them, and the error.
const MOST_LINES_TO_ERROR: usize = 10;

/// These only pass on what another package asked for.
const MESSENGERS: [&str; 4] = ["/cffi/", "/ctypes/", "/ctypeslib", "importlib"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Frames {
    /// The Python file whose import raised the error.
    pub raised_in: Option<String>,
    /// The innermost `file:line` that is neither installed nor part of Python.
    pub users: Option<String>,
}

/// The rest of an error's line, and the traceback of another error that its handler raised.
static CHAINED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)^(.*\n){1,3}.*(The above exception|During handling of)(?s:.*?)Error: ")
        .unwrap()
});

/// A package that wraps an error cuts its traceback short, and the user's frames follow it.
pub fn frames(before: &[u8], after: &[u8]) -> Frames {
    let own = frames_ending(before);
    let chained = || frames_ending(CHAINED.find(after)?.as_bytes()).users;
    Frames { users: own.users.or_else(chained), raised_in: own.raised_in }
}

/// Nothing, unless the text ends in the error of a traceback.
fn frames_ending(text: &[u8]) -> Frames {
    let lines = text.rsplit(is_break).filter(|line| !line.is_empty());
    let (mut frames, mut innermost) = (Frames::default(), None);
    for (distance, line) in lines.enumerate() {
        let is_error = has(line, "Error: ");
        let Some(frame) = FRAME.captures_iter(line).last() else {
            let is_outside = (distance == 0) != is_error || has(line, "Traceback (most recent");
            if is_outside || (innermost.is_none() && distance > MOST_LINES_TO_ERROR) {
                break;
            }
            continue;
        };
        let (_, [path, number]) = frame.extract();
        let path = owned(path);
        if frames.users.is_none() && place::is_users(&path) {
            frames.users = Some(format!("{path}:{}", owned(number)));
        }
        let is_messenger = MESSENGERS.iter().any(|part| path.contains(part));
        if frames.raised_in.is_none() && !is_messenger && !place::is_pythons(&path) {
            frames.raised_in = Some(path.clone());
        }
        innermost.get_or_insert(path);
    }
    Frames { raised_in: frames.raised_in.or(innermost), ..frames }
}
