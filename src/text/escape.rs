//! The bytes of an input as text: lossless inside the program, harmless when shown.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::Read;
use std::sync::LazyLock;

use derive_more::{AsRef, Deref, Display};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;
use serde::Serialize;

/// Text that is safe to show in any output. It cannot hold anything raw: making one escapes it,
/// and hides the passwords in its URLs.
///
/// Every field of a report has this type, and so has all that a writer prints. Names stay plain
/// strings until then, because they are compared and joined into paths.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, AsRef, Deref, Display,
)]
#[as_ref(str)]
#[deref(forward)]
pub struct Text(String);

impl Text {
    pub fn new(raw: impl AsRef<str>) -> Text {
        Text(printable(&super::without_secrets(raw.as_ref())).into_owned())
    }

    pub fn all<C: FromIterator<Text>>(raw: impl IntoIterator<Item = impl AsRef<str>>) -> C {
        raw.into_iter().map(Text::new).collect()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> String {
        text.0
    }
}

/// A text file as UTF-8 without a byte order mark, however it was saved.
pub fn utf8(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}

/// The text of a file that is in memory.
pub fn of_file(bytes: &[u8]) -> String {
    let mut text = Vec::with_capacity(bytes.len());
    // Reading from memory does not fail.
    let _ = utf8(bytes).read_to_end(&mut text);
    decode(&text).into_owned()
}

/// A byte that is not UTF-8 is kept as one of these private-use characters.
const ESCAPE_BASE: u32 = 0x10_fe00;

/// Decodes a path or a name so that [`encode`] gives the same bytes back.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        let escaped = chunk.invalid().iter().map(|&byte| ESCAPE_BASE + u32::from(byte));
        text.extend(escaped.filter_map(char::from_u32));
    }
    Cow::Owned(text)
}

pub fn encode(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(ESCAPE_BASE)?).ok().filter(|byte| *byte >= 0x80)
}

/// Spells out whatever could steer a terminal, break a line or reorder the text around it.
fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'#' && byte != b':') {
        return Cow::Borrowed(text);
    }
    if text.contains("::") && LINE_COMMAND.is_match(text) {
        return Cow::Owned(printable(&LINE_COMMAND.replace_all(text, r"$1\::")).into_owned());
    }
    if text.contains("##") && LOG_COMMAND.is_match(text) {
        return Cow::Owned(printable(&LOG_COMMAND.replace_all(text, r"$1\[")).into_owned());
    }
    let steers = |character: char| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(character, '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.chars().any(|character| steers(character) || escaped_byte(character).is_some()) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for character in text.chars() {
        let _ = match escaped_byte(character) {
            Some(byte) => write!(shown, "\\x{byte:02x}"),
            None if steers(character) => write!(shown, "{}", character.escape_default()),
            None => shown.write_char(character),
        };
    }
    Cow::Owned(shown)
}

/// Anywhere in a line of a log, GitHub takes `##[` as a command, Azure that and `##vso[`, and
/// TeamCity `##teamcity[`.
static LOG_COMMAND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(##[A-Za-z]*)\[").unwrap());

/// GitHub obeys a line that begins with `::`, even an indented one, and wrapping can put any word
/// first. Tabs and line breaks are spelled out anyway.
static LINE_COMMAND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(^|\p{Zs})::").unwrap());

/// A name as one word of a suggested command, quoted for a POSIX shell if it needs that.
pub fn shell_word(name: &str) -> String {
    // NUL is all that cannot be quoted, and no argument can hold it.
    shlex::try_quote(&name.replace('\0', "")).unwrap_or_default().into_owned()
}

pub fn from_path(path: &std::path::Path) -> String {
    decode(path.as_os_str().as_encoded_bytes()).into_owned()
}

/// The last part of a path of this host.
pub fn name_of(path: &std::path::Path) -> String {
    from_path(path.file_name().unwrap_or_default().as_ref())
}

/// The inverse of [`from_path`].
pub fn to_path(text: &str) -> std::path::PathBuf {
    #[cfg(unix)]
    let text: std::ffi::OsString =
        std::os::unix::ffi::OsStringExt::from_vec(encode(text).into_owned());
    text.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_are_not_utf8_survive_and_show_as_escapes() {
        let bytes = b"caf\xe9/\xc3\xa9\xff";
        assert_eq!(&*encode(&decode(bytes)), bytes);
        assert_eq!(printable(&decode(bytes)), "caf\\xe9/é\\xff");
    }

    #[test]
    fn no_word_begins_as_a_command_of_github() {
        assert_eq!(printable("::a:: \u{a0}::b std::c"), "\\::a:: \u{a0}\\::b std::c");
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}b"), "a\\u{1b}[2J\\n\\u{202e}b");
    }
}
