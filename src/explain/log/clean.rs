//! Takes out of a log what consoles, JSON and `repr` put into its messages.

const ESCAPE: u8 = 0x1b;
/// Text that was copied from a web page has these.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
/// The longest sequence that is recognised. Jenkins' hidden notes take a few hundred bytes.
const LOOKAHEAD: usize = 2048;

/// Ends a line of the text without ending a line of the file, whose numbers are reported.
const SOFT_BREAK: u8 = b'\r';

#[derive(Default)]
pub struct Cleaner {
    /// The start of a sequence whose end may be in the next read.
    pending: Vec<u8>,
    path: DrivePath,
}

impl Cleaner {
    /// Appends to `out` what can be settled now; everything, if this read is the last.
    pub fn push(&mut self, bytes: &[u8], is_last: bool, out: &mut Vec<u8>) {
        self.pending.extend_from_slice(bytes);
        let mut rest = &self.pending[..];
        loop {
            let plain =
                memchr::memchr3(ESCAPE, b'\\', NO_BREAK_SPACE[0], rest).unwrap_or(rest.len());
            out.extend_from_slice(&rest[..plain]);
            self.path.pass(&rest[..plain]);
            rest = &rest[plain..];
            if rest.is_empty() || (rest.len() < LOOKAHEAD && !is_last) {
                break;
            }
            if rest[0] == NO_BREAK_SPACE[0] {
                let (length, byte) =
                    if rest.starts_with(NO_BREAK_SPACE) { (2, b' ') } else { (1, rest[0]) };
                out.push(byte);
                self.path.pass(&[byte]);
                rest = &rest[length..];
                continue;
            }
            if let Some(length) = self.path.separator(out, rest) {
                out.push(b'/');
                rest = &rest[length..];
                continue;
            }
            rest = &rest[sequence(&rest[..rest.len().min(LOOKAHEAD)], out)..];
        }
        self.pending.drain(..self.pending.len() - rest.len());
    }
}

/// Tells the backslashes of a path that begins with a drive from those of escapes.
#[derive(Default)]
struct DrivePath {
    /// How many backslashes make one separator, in the path that is being read: JSON doubles them.
    width: Option<usize>,
}

impl DrivePath {
    /// Takes in text without backslashes.
    fn pass(&mut self, plain: &[u8]) {
        if self.width.is_some() && plain.iter().any(|byte| b"\"'\n\r:".contains(byte)) {
            self.width = None;
        }
    }

    /// The length of the separator that begins `text`, if one does.
    fn separator(&mut self, before: &[u8], text: &[u8]) -> Option<usize> {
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

/// Writes what the sequence at the start of `text` stands for, and returns its length.
fn sequence(text: &[u8], out: &mut Vec<u8>) -> usize {
    let (length, character) = match text {
        [ESCAPE, ..] => (1, '\x1b'),
        [_, b'n' | b'r', ..] => (2, char::from(SOFT_BREAK)),
        [_, b't', ..] => (2, '\t'),
        [_, b'e', b'[', ..] => (2, '\x1b'),
        [_, b'0', b'3', b'3', ..] => (4, '\x1b'),
        [_, b'x', rest @ ..] if let Some(character) = hexadecimal(rest, 2) => (4, character),
        [_, b'u', rest @ ..] if let Some(character) = hexadecimal(rest, 4) => (6, character),
        // Before a quote, a slash or, in text that was escaped twice, another backslash.
        _ => return 1,
    };
    match character {
        '\x1b' => return length + terminal_command(&text[length..]),
        '\n' | '\0' => out.push(SOFT_BREAK),
        _ => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
    }
    length
}

fn hexadecimal(text: &[u8], digits: usize) -> Option<char> {
    let mut digits = text.get(..digits)?.iter().map(|&digit| char::from(digit).to_digit(16));
    char::from_u32(digits.try_fold(0, |number, digit| Some(number * 16 + digit?))?)
}

/// The length of what follows an escape character, as ECMA-48 lays it out.
fn terminal_command(text: &[u8]) -> usize {
    let until_next = || text.iter().position(|byte| b"\x1b\x07\n\\".contains(byte));
    match text {
        // Jenkins hides serialised objects in concealed text.
        [b'[', b'8', b'm', b'h', b'a', b':', ..] => until_next().unwrap_or(3),
        [b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
            let has_final = rest.get(parameters).is_some_and(|byte| (0x40..0x7f).contains(byte));
            1 + parameters + usize::from(has_final)
        }
        [b']', ..] => until_next().map_or(1, |end| end + usize::from(text[end] == 7)),
        [b'(' | b')', b'0' | b'B', ..] => 2,
        [b'\\', ..] => 1,
        _ => 0,
    }
}
