//! Python source as tokens and as a tree, by Ruff's parser.

use ruff_python_ast::Suite;
use ruff_python_ast::token::TokenKind;
use ruff_python_parser::Mode;

/// Freeing a tree takes stack for each level. CPython itself refuses 200 open brackets.
const MOST_NESTING: usize = 1000;

/// `None` if it is not Python 3, or is nested too deeply.
pub fn parse(source: &str) -> Option<Suite> {
    if is_too_deep(source) {
        return None;
    }
    Some(ruff_python_parser::parse_module(source).ok()?.into_syntax().body)
}

/// Bounds the depth from above: each level takes an operator, a keyword, a bracket or an indent.
fn is_too_deep(source: &str) -> bool {
    use TokenKind::*;
    let mut lexer = ruff_python_parser::lexer::lex(source, Mode::Module);
    // For each open bracket, what closes it and the depth outside it.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let (mut depth, mut indents, mut across_commas) = (0, 0_usize, 0);
    loop {
        match lexer.next_token() {
            EndOfFile => return false,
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
        if depth + indents + across_commas > MOST_NESTING {
            return true;
        }
    }
}

/// Visits each name in the code, outside comments and strings, and tells whether it is called.
pub fn for_each_name(source: &str, mut visit: impl FnMut(&str, bool)) {
    if is_too_deep(source) {
        return;
    }
    let parsed = ruff_python_parser::parse_unchecked(source, Mode::Module.into());
    for pair in parsed.tokens().windows(2) {
        if pair[0].kind() == TokenKind::Name {
            let range = ruff_text_size::Ranged::range(&pair[0]);
            visit(&source[range], pair[1].kind() == TokenKind::Lpar);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_nesting_is_refused_and_long_lists_are_not() {
        for unit in ["(", "[", "-", "not ", "a+", "a.", "a()", "lambda a,b:", "(]", "a if b else "]
        {
            assert!(parse(&format!("x = {}a\n", unit.repeat(200_000))).is_none(), "{unit}");
        }
        assert!(parse(&format!("x = {}a\n", "-".repeat(900))).is_some());
        assert!(parse(&format!("x = [{}]\n", "(-1, a.b),".repeat(20_000))).is_some());
    }
}
