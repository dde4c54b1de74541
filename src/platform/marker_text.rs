//! The outline of a marker's text: its quoted values, its parentheses and the words that join it.

/// For each byte that is outside quotes, its position and its depth in parentheses.
fn outline(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let (mut quote, mut depth) = (None, 0usize);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        match (quote, byte) {
            (Some(open), _) => quote = Some(open).filter(|&open| open != byte),
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b')') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        quote.is_none().then_some((at, depth))
    })
}

pub fn nesting(text: &str) -> usize {
    outline(text).map(|(_, depth)| depth).max().unwrap_or(0)
}

/// The quoted values. A comparison that has a meaning has exactly one.
pub fn values(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let open = rest.find(['\'', '"'])?;
        let value;
        (value, rest) = rest[open + 1..].split_once(&rest[open..=open])?;
        Some(value)
    })
}

/// Splits ASCII text at each `and` or `or` that is outside all parentheses.
pub fn split<'a>(text: &'a str, word: &str) -> Vec<&'a str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in outline(text).filter(|&(_, depth)| depth == 0) {
        let Some(after) = text[at..].strip_prefix(word) else { continue };
        if !text[..at].ends_with(is_in_name) && !after.starts_with(is_in_name) {
            pieces.push(&text[start..at]);
            start = at + word.len();
        }
    }
    pieces.push(&text[start..]);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_outside_quotes_and_parentheses_splits() {
        let text = "sys_platform == 'a or (' or(os_name == \"'\" or extra == 'b')";
        let pieces = ["sys_platform == 'a or (' ", "(os_name == \"'\" or extra == 'b')"];
        assert_eq!(split(text, "or"), pieces);
        assert_eq!(Vec::from_iter(values(text)), ["a or (", "'", "b"]);
        assert_eq!(nesting(text), 1);
    }
}
