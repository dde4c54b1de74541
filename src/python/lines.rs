//! Finds the logical lines of Python source, many times faster than a lexer.
//!
//! It gives up on whatever a lexer might split differently, such as an open bracket or string, or
//! an f-string that holds its own quotes.

use memchr::{memchr, memchr2, memchr3};

/// A statement or a clause's header, or several statements joined by semicolons.
pub struct Line {
    pub start: usize,
    /// Where its indentation ends.
    pub code: usize,
    /// After its last line break.
    pub end: usize,
    /// How many of its bytes lie outside comments and plain strings.
    pub code_bytes: usize,
    /// The last `=` that assigns. All that is assigned to stands before it.
    pub assignment: Option<usize>,
}

impl Line {
    pub fn indent(&self) -> usize {
        self.code - self.start
    }
}

const IS_SPECIAL: [bool; 256] = {
    let (mut table, mut special) = ([false; 256], b"\n\r\x0c#'\"\\()[]{}=".as_slice());
    while let [byte, rest @ ..] = special {
        (table[*byte as usize], special) = (true, rest);
    }
    table
};

/// Blank lines and comments are left out.
pub fn logical_lines(source: &[u8]) -> Option<Vec<Line>> {
    let (mut lines, mut brackets, mut start) = (Vec::new(), Vec::new(), 0);
    while start < source.len() {
        let indent = source[start..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t');
        let line = line_at(source, start, start + indent.count(), &mut brackets)?;
        start = line.end;
        if !matches!(source.get(line.code), None | Some(b'#' | b'\n' | b'\r')) {
            lines.push(line);
        }
    }
    Some(lines)
}

fn line_at(source: &[u8], start: usize, code: usize, brackets: &mut Vec<u8>) -> Option<Line> {
    let (mut at, mut text_bytes, mut assignment) = (code, 0, None);
    let end = loop {
        let Some(plain) = source[at..].iter().position(|&byte| IS_SPECIAL[byte as usize]) else {
            break source.len();
        };
        let special = at + plain;
        at = special + 1;
        match source[special..] {
            [b'\n', ..] if brackets.is_empty() => break at,
            [b'\n', ..] | [b'\r', b'\n', ..] => {}
            [b'\\', b'\n', ..] if special > code => at += 1,
            [b'\\', b'\r', b'\n', ..] if special > code => at += 2,
            [b'\r' | b'\x0c' | b'\\', ..] => return None,
            [b'#', ..] => {
                at = memchr2(b'\n', b'\r', &source[at..]).map_or(source.len(), |found| at + found);
                text_bytes += at - special;
            }
            [b'\'' | b'"', ..] => {
                at = end_of_string(source, special)?;
                let prefix = &source[special.saturating_sub(2)..special];
                if matches!(prefix, [.., b'f' | b'F' | b't' | b'T'])
                    || matches!(prefix, [b'f' | b'F' | b't' | b'T', b'r' | b'R'])
                {
                    check_fields(&source[special..at])?;
                } else {
                    text_bytes += at - special;
                }
            }
            [b'=', b'=', ..] => at += 1,
            [b'=', ..] if brackets.is_empty() => {
                if !matches!(source[..special], [.., b'!'] | [.., b' ', b'<' | b'>']) {
                    assignment = Some(special);
                }
            }
            _ => match_bracket(source[special], brackets)?,
        }
    };
    let code_bytes = end - code - text_bytes;
    brackets.is_empty().then_some(Line { start, code, end, code_bytes, assignment })
}

/// `open` holds the bytes that are to close the open brackets.
fn match_bracket(byte: u8, open: &mut Vec<u8>) -> Option<()> {
    match byte {
        b'(' => open.push(b')'),
        b'[' => open.push(b']'),
        b'{' => open.push(b'}'),
        b')' | b']' | b'}' if open.pop() != Some(byte) => return None,
        _ => {}
    }
    Some(())
}

fn end_of_string(source: &[u8], start: usize) -> Option<usize> {
    let quote = source[start];
    let is_triple = source[start..].starts_with(&[quote; 3]);
    let mut at = start + if is_triple { 3 } else { 1 };
    loop {
        let rest = source.get(at..)?;
        at += match is_triple {
            true => memchr2(quote, b'\\', rest)?,
            false => memchr3(quote, b'\\', b'\n', rest)?,
        };
        match source[at..] {
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [b'\n', ..] => return None,
            _ if is_triple && source[at..].starts_with(&[quote; 3]) => return Some(at + 3),
            _ if is_triple => at += 1,
            // A lone carriage return ends a line too.
            _ => return memchr(b'\r', &source[start..at]).is_none().then_some(at + 1),
        }
    }
}

/// `None` unless the fields of this f-string are all closed where a plain string would end.
fn check_fields(mut text: &[u8]) -> Option<()> {
    let mut brackets = Vec::new();
    loop {
        text = match text {
            [] => return brackets.is_empty().then_some(()),
            [b'\\', b'N', b'{', ..] => return None,
            [b'{', b'{', rest @ ..] if brackets.is_empty() => rest,
            [byte, rest @ ..] if brackets.is_empty() && *byte != b'{' => rest,
            [b'#' | b'\\' | b'\n' | b'\r', ..] => return None,
            [quote @ (b'\'' | b'"'), rest @ ..] => {
                let end = rest.iter().position(|byte| b"{}\\\n\r'\"".contains(byte))?;
                if rest[end] != *quote || rest.starts_with(&[*quote; 2]) {
                    return None;
                }
                &rest[end + 1..]
            }
            [byte, rest @ ..] => {
                match_bracket(*byte, &mut brackets)?;
                rest
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ruff_python_ast::token::TokenKind;
    use ruff_python_parser::{Mode, lexer};

    use super::*;

    fn lines_of(source: &str) -> Option<Vec<&str>> {
        let lines = logical_lines(source.as_bytes())?;
        Some(lines.iter().map(|line| source[line.code..line.end].trim_end()).collect())
    }

    #[test]
    fn brackets_strings_and_backslashes_join_lines() {
        let parts = ["a = (1, # )\n 2)", "b = '''\n\\''''", "c = \\\r\n 3", "f'{d[\"k\"]:{w}} {{'"];
        assert_eq!(lines_of(&parts.join("\r\n\n # '\n")).unwrap(), parts);
    }

    #[test]
    fn what_a_lexer_may_split_differently_is_given_up() {
        for source in ["f'{a['k']}'", "f'{(}'", "(]", "(", "'a\nb'", "a\rb", "f'{a#}'", "\\\na"] {
            assert!(lines_of(source).is_none(), "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 20_000,
            ..Default::default()
        })]

        /// The depth of a tree is bounded by this, so it must hold for broken source too.
        #[test]
        fn no_line_has_more_tokens_than_bytes_of_code(
            parts in prop::collection::vec(prop::sample::select(&[
                "f'", "rf\"", "'", "\"", "'''", "{", "}", "(", ")", "\\", "\n", "#", ":", "!", "----",
            ]), 0..10),
        ) {
            let source = parts.concat();
            let Some(lines) = logical_lines(source.as_bytes()) else { return Ok(()) };
            let longest = lines.iter().map(|line| line.code_bytes).max().unwrap_or(0);
            let (mut lexer, mut operators) = (lexer::lex(&source, Mode::Module), 0);
            loop {
                match lexer.next_token() {
                    TokenKind::EndOfFile => break,
                    TokenKind::Newline => operators = 0,
                    kind => operators += usize::from(kind.is_operator()),
                }
                prop_assert!(operators <= longest, "{source}");
            }
        }
    }
}
