//! The tokens that a search path may hold.

use crate::platform::Libc;

/// A token in a search path whose value is not known here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token;

/// Replaces `$ORIGIN`, and `$LIB` where its value is known.
pub fn expand(entry: &str, origin: &str, lib: Option<&str>, libc: Libc) -> Result<String, Token> {
    let mut parts = entry.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let (token, rest) = match part.strip_prefix('{').and_then(|part| part.split_once('}')) {
            Some(braced) => braced,
            None if libc == Libc::Musl && part.starts_with("ORIGIN") => {
                part.split_at("ORIGIN".len())
            }
            None => part.split_at(part.find(|c| !is_name(c)).unwrap_or(part.len())),
        };
        match (token, libc) {
            ("ORIGIN", _) => expanded.extend([origin, rest]),
            ("LIB", Libc::Glibc) => expanded.extend([lib.ok_or(Token)?, rest]),
            ("PLATFORM", _) | (_, Libc::Musl) => return Err(Token),
            _ => expanded.extend(["$", part]),
        }
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn glibc_expands_whole_tokens_only() {
        let expand = |entry| expand(entry, "/o", None, Libc::Glibc);
        assert_eq!(expand("${ORIGIN}/../x"), Ok("/o/../x".into()));
        assert_eq!(expand("$ORIGINAL/x"), Ok("$ORIGINAL/x".into()));
        assert_eq!(expand("$ORIGIN/$LIB"), Err(Token));
    }

    #[test]
    fn musl_knows_origin_alone() {
        assert_eq!(expand("$ORIGIN/x", "/o", None, Libc::Musl), Ok("/o/x".into()));
        assert_eq!(expand("$LIB", "/o", Some("lib"), Libc::Musl), Err(Token));
    }
}
