//! Takes the secrets out of the URLs in a text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A password that is not escaped may hold `/` and `@`, and a token may stand alone as the user.
/// A URL that was taken for a path may have lost a slash.
static CREDENTIALS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(://|(?i-u:https?):/)(?:[^/\s:]*:\S*|[^/\s]+)@").unwrap());
/// The punctuation at its end belongs to the sentence.
static QUERY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(://[^\s?]+\?)\S*[^\s:;,.)'"`]"#).unwrap());

/// [`Text`](super::Text) applies this to all that is shown, so no message has to.
pub fn without_secrets(text: &str) -> Cow<'_, str> {
    if !text.contains(":/") || !text.contains(['@', '?']) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(QUERY.replace_all(&CREDENTIALS.replace_all(text, "$1***@"), "$1***").into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_and_queries_go() {
        for (text, shown) in [
            ("p @ https://me:a/b@c@host/p.whl: gone", "p @ https://***@host/p.whl: gone"),
            ("git+ssh://token@host/p@v1", "git+ssh://***@host/p@v1"),
            ("/work/HTTP:/me:pw@host", "/work/HTTP:/***@host"),
            ("`http://host/p.whl?sig=x`: gone", "`http://host/p.whl?***`: gone"),
        ] {
            assert_eq!((&*without_secrets(text), &*without_secrets(shown)), (shown, shown));
        }
        for text in ["git+https://host/p@v1", "/lib:/usr/lib:@loader_path", "C:/me@home/p?"] {
            assert_eq!(without_secrets(text), text);
        }
    }
}
