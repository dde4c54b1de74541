//! Python source as a tree, by Ruff's parser.

use std::borrow::Cow;

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{PythonVersion, Suite};
use ruff_python_parser::{Mode, ParseError, ParseOptions, UnsupportedSyntaxError};
use ruff_text_size::Ranged;

use super::lines::{Line, logical_lines};
use super::standard::OLDEST_MINOR;
use super::{Obstacle, Setups};
use crate::text;

/// CPython itself refuses 200 open brackets, and a sum of a few thousand terms.
const MOST_NESTING: usize = 10_000;
/// As in CPython.
pub const MOST_INDENTS: usize = 100;
/// Freeing a tree takes stack for each level, and the parser may free a part of one.
const STACK_PER_LEVEL: usize = 2 << 10;
/// Generated clients of large web services reach half of this.
pub const MOST_BYTES: usize = 8 << 20;
const MOST_TOKENS: usize = 2_000_000;

pub struct Parsed {
    pub body: Suite,
    pub size: usize,
    /// Of several, the one that holds on the most setups.
    pub error: Option<SyntaxError>,
    line_ends: Vec<usize>,
    depth: usize,
}

impl Drop for Parsed {
    fn drop(&mut self) {
        with_levels(self.depth, || drop(std::mem::take(&mut self.body)));
    }
}

pub struct SyntaxError {
    pub reason: String,
    pub at: usize,
    pub on: Setups,
}

impl Parsed {
    pub fn line(&self, offset: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < offset)
    }

    /// Whether some release of Python 3 compiles it.
    pub fn is_python(&self) -> bool {
        self.error.as_ref().is_none_or(|error| error.on != Setups::since(OLDEST_MINOR))
    }
}

pub fn parse(bytes: &[u8]) -> Result<Parsed, Obstacle> {
    if bytes.len() > MOST_BYTES {
        return Err(Obstacle::OverLimit);
    }
    let source = match str::from_utf8(bytes) {
        Ok(source) => Cow::Borrowed(source.strip_prefix('\u{feff}').unwrap_or(source)),
        Err(_) => Cow::Owned(text::of_file(bytes)),
    };
    let depth = depth_by_lines(&source).map_or_else(|| depth_by_tokens(&source), Ok)?;
    with_levels(depth, || parse_text(&source, depth))
}

fn parse_text(source: &str, depth: usize) -> Result<Parsed, Obstacle> {
    let options = ParseOptions::from(Mode::Module).with_target_version(PythonVersion::PY37);
    let parsed = ruff_python_parser::parse_unchecked(source, options).try_into_module();
    let parsed = parsed.ok_or(Obstacle::Unparsed)?;
    let error = match parsed.errors().iter().find(|error| !is_after_bare_raise(source, error)) {
        Some(_) if names_other_encoding(source) => return Err(Obstacle::Unparsed),
        Some(error) => Some(SyntaxError {
            reason: error.error.to_string(),
            at: error.location.start().to_usize(),
            on: Setups::since(OLDEST_MINOR),
        }),
        None => {
            let errors = parsed.unsupported_syntax_errors().iter().rev();
            errors.filter_map(too_new).max_by_key(|error| error.on)
        }
    };
    let bytes = source.as_bytes();
    let ends_line = |&at: &usize| !bytes[at..].starts_with(b"\r\n");
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(ends_line).collect();
    Ok(Parsed { body: parsed.into_syntax().body, size: source.len(), error, line_ends, depth })
}

/// Ruff refuses `raise;`, which minifiers write. Its tree is sound all the same.
fn is_after_bare_raise(source: &str, error: &ParseError) -> bool {
    let (before, after) = source.split_at_checked(error.start().to_usize()).unwrap_or_default();
    after.starts_with(';') && before.trim_end_matches([' ', '\t']).ends_with("raise")
}

/// Ruff gives the release only in words: "Cannot use X on Python 3.7 (syntax was added in ...)".
fn too_new(error: &UnsupportedSyntaxError) -> Option<SyntaxError> {
    let message = error.to_string();
    let (what, rest) = message.split_once(" on Python ")?;
    let minor = rest.split_once("added in Python 3.")?.1.trim_end_matches(')').parse().ok()?;
    let reason = format!("{what} before Python 3.{minor}");
    Some(SyntaxError { reason, at: error.start().to_usize(), on: !Setups::since(minor) })
}

/// A codec (PEP 263) may turn what was read here into other text.
fn names_other_encoding(source: &str) -> bool {
    let mut lines = source.lines().take(2).map(str::to_ascii_lowercase);
    lines.any(|line| line.starts_with('#') && line.contains("coding") && !line.contains("utf"))
}

/// Runs one level of a recursion on a stack that grows as needed.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 2 << 20, work)
}

fn with_levels<T>(depth: usize, work: impl FnOnce() -> T) -> T {
    let stack = (256 << 10) + depth * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, 2 * stack, work)
}

/// Bounds the depth from above without a lexer, for the source that is well within all limits.
fn depth_by_lines(source: &str) -> Option<usize> {
    if source.len() >= MOST_TOKENS {
        return None;
    }
    let lines = logical_lines(source.as_bytes())?;
    let longest = lines.iter().map(|line| line.code_bytes).max().unwrap_or(0);
    let indent = lines.iter().map(Line::indent).max().unwrap_or(0);
    (indent < MOST_INDENTS && indent + longest < MOST_NESTING).then_some(indent + longest)
}

/// Bounds the depth from above: each level takes an operator, a keyword, a bracket or an indent.
fn depth_by_tokens(source: &str) -> Result<usize, Obstacle> {
    use TokenKind::*;
    let mut lexer = ruff_python_parser::lexer::lex(source, Mode::Module);
    // For each open bracket, what closes it and the depth outside it.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let (mut depth, mut indents, mut across_commas, mut deepest) = (0, 0_usize, 0, 0);
    for _ in 0..MOST_TOKENS {
        match lexer.next_token() {
            EndOfFile => return Ok(deepest),
            Indent if indents == MOST_INDENTS => return Err(Obstacle::Unparsed),
            Indent => indents += 1,
            Dedent => indents = indents.saturating_sub(1),
            Newline if open.is_empty() => (depth, across_commas) = (0, 0),
            Comma => depth = open.last().map_or(0, |&(_, outside)| outside),
            Lambda | Yield => across_commas += 1,
            kind @ (Lpar | Lsqb | Lbrace) => {
                depth += 1;
                let closer = match kind {
                    Lpar => Rpar,
                    Lsqb => Rsqb,
                    _ => Rbrace,
                };
                open.push((closer, depth));
            }
            kind if open.last().is_some_and(|&(closer, _)| closer == kind) => {
                depth = open.pop().map_or(0, |(_, outside)| outside);
            }
            kind if kind.is_operator() || kind.is_keyword() => depth += 1,
            _ => {}
        }
        deepest = deepest.max(depth + indents + across_commas);
        if deepest > MOST_NESTING {
            return Err(Obstacle::Unparsed);
        }
    }
    Err(Obstacle::OverLimit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_nesting_is_refused_and_long_lists_are_not() {
        let parses = |value: String| parse(format!("x = {value}a\n").as_bytes()).is_ok();
        for unit in ["(", "[", "-", "not ", "a+", "a.", "a()", "lambda a,b:", "(]", "a if b else "]
        {
            assert!(!parses(unit.repeat(200_000)), "{unit}");
        }
        assert!(parses("-".repeat(9000)) && parses("(-1, a.b),".repeat(20_000)));
    }
}
