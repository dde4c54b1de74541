//! Where a path or a name begins and ends, amid whatever else is on its line.

use memchr::memmem;

use crate::text;

/// Stands for the rest of a name that the log, or the reader's window, has cut off.
pub const CUT: &str = "...";

/// Windows takes longer paths only from programs that ask for them.
pub const LONGEST_PATH: usize = 520;

pub fn has(text: &[u8], words: &str) -> bool {
    memmem::find(text, words.as_bytes()).is_some()
}

pub fn is_break(byte: &u8) -> bool {
    b"\r\n".contains(byte)
}

pub fn first_line(text: &[u8]) -> &[u8] {
    text.split(is_break).next().unwrap_or_default()
}

/// `None` for a line of source that a traceback quotes.
pub fn line_before(before: &[u8]) -> Option<&[u8]> {
    let line = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
    let recent = &line[line.len().saturating_sub(48)..];
    if has(recent, "raise ") { None } else { Some(line) }
}

/// The source line of a traceback's last frame, the marks below it, and the error's own line.
pub fn last_lines_have(before: &[u8], words: &str) -> bool {
    before.rsplit(|&byte| byte == b'\n').take(5).any(|line| has(line, words))
}

/// Whether the last lines of a traceback are those of `os.exec*` or of `subprocess`.
pub fn starts_program(before: &[u8]) -> bool {
    last_lines_have(before, "os.exec") || last_lines_have(before, "raise child_exception_type(")
}

pub fn owned(bytes: &[u8]) -> String {
    text::decode(bytes).into_owned()
}

fn is_path_byte(byte: u8) -> bool {
    byte > b' ' && !b"\x7f\"'`()[]{}<>,;:=|*".contains(&byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)
}

fn split_end(text: &[u8], belongs: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().rposition(|&byte| !belongs(byte)).map_or(0, |at| at + 1))
}

fn split_start(text: &[u8], belongs: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| !belongs(byte)).unwrap_or(text.len()))
}

/// What precedes the path that ends the text, and that path.
pub fn path_at_end(text: &[u8]) -> (&[u8], &[u8]) {
    let (rest, path) = split_end(text, is_path_byte);
    if !path.contains(&b'/') || path.starts_with(b"/") || path.starts_with(b".") {
        return (rest, path);
    }
    // It looks relative, but may be the end of an absolute path with spaces in it.
    let (start, spaced) = split_end(text, |byte| byte == b' ' || is_path_byte(byte));
    let root = memmem::rfind(spaced, b" /").map(|at| at + 1);
    match root.or(spaced.starts_with(b"/").then_some(0)) {
        Some(root) => text.split_at(start.len() + root),
        None => (rest, path),
    }
}

/// The path that begins the text and, if it has spaces, ends at `end`; then what follows it.
pub fn path_at_start(text: &[u8], end: u8) -> (&[u8], &[u8]) {
    // A path that begins with a drive may hold any character but the quote that ends it.
    if end == b'"'
        && matches!(text, [letter, b':', b'/', ..] if letter.is_ascii_alphabetic())
        && let Some(end) = text.iter().take(LONGEST_PATH).position(|byte| b"\"\n\r".contains(byte))
    {
        return text.split_at(end);
    }
    match split_start(text, |byte| byte == b' ' || is_path_byte(byte)) {
        (path, rest) if rest.first() == Some(&end) => (path, rest),
        _ => split_start(text, is_path_byte),
    }
}

pub fn name_at_end(text: &[u8]) -> (&[u8], &[u8]) {
    split_end(text, is_name_byte)
}

/// A symbol or a version, without the full stop of a sentence around it; then what follows.
pub fn name_at_start(text: &[u8]) -> (String, &[u8]) {
    // No real name is so long; this one runs to the window's end.
    const LONGEST: usize = 4096;
    let (name, rest) = split_start(text, is_name_byte);
    let cut = memmem::find(name, CUT.as_bytes());
    let is_cut = cut.is_some() || name.len() > LONGEST;
    let name = &name[..cut.unwrap_or(name.len()).min(LONGEST)];
    let name = split_end(name, |byte| byte == b'.').0;
    (owned(name) + if is_cut && !name.is_empty() { CUT } else { "" }, rest)
}

/// The words of a `strerror` text, and what follows them.
pub fn reason_at_start(text: &[u8]) -> (String, &[u8]) {
    const COMMON: [&str; 6] = [
        "No such file or directory",
        "Permission denied",
        "Exec format error",
        "Too many open files",
        "Operation not permitted",
        "Cannot allocate memory",
    ];
    // Other text may follow at once, so only a known reason has a sure end.
    let known = COMMON.iter().find(|reason| text.starts_with(reason.as_bytes()));
    let words = || split_start(text, |byte| byte.is_ascii_alphabetic() || b" /".contains(&byte)).0;
    let reason = known.map_or_else(|| words().trim_ascii_end(), |reason| reason.as_bytes());
    (owned(&reason[..reason.len().min(80)]), &text[reason.len()..])
}

pub fn starts_line(before: &[u8]) -> bool {
    matches!(split_end(before, |byte| b" \t".contains(&byte)).0, [] | [.., b'\n' | b'\r'])
}
