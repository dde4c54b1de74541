//! Counts, lists and ranges, as a sentence spells them.

/// An I/O error as the end of a sentence, without its number.
pub fn cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    let mut characters = text.split(" (os error").next().unwrap_or_default().chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}

/// `1 file`, `2 files`, `2 libraries`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

pub fn joined<T: AsRef<str>>(items: &[T], separator: &str) -> String {
    Vec::from_iter(items.iter().map(AsRef::as_ref)).join(separator)
}

/// `a`, `a and b`, `a, b and c`; past `most` items, `a, b and 7 more`.
pub fn list<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let mut shown: Vec<String> = items.iter().take(most).map(|item| item.as_ref().into()).collect();
    match items.len() - shown.len() {
        0 => {}
        1 => shown.push(items[most].as_ref().into()),
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// `what: a, b and c`, or `None` if there is nothing to name.
pub fn naming(
    what: &str,
    names: impl IntoIterator<Item: AsRef<str>>,
    most: usize,
) -> Option<String> {
    let names = Vec::from_iter(names);
    (!names.is_empty()).then(|| format!("{what}: {}", list(&names, most)))
}

/// Gathers the values of each key, in the order that the keys first appear.
pub fn grouped<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

/// The known word closest to a mistyped one, if any is close.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored =
        known.into_iter().map(|word| (strsim::normalized_damerau_levenshtein(typed, word), word));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
    best.filter(|(score, _)| *score >= 0.5).map(|(_, word)| word)
}

/// `CentOS 6, 7; Debian 9 to 11`, for titles that are each a family and a release.
pub fn by_family<T: AsRef<str>>(titles: &[T]) -> String {
    let titles = titles.iter().map(AsRef::as_ref);
    let families = grouped(titles.map(|title| title.rsplit_once(' ').unwrap_or((title, ""))));
    let families = families.iter().map(|(family, releases)| format!("{family} {}", runs(releases)));
    families.collect::<Vec<_>>().join("; ")
}

/// `3.8 to 3.11, 3.13`
pub fn runs<T: ToString>(releases: &[T]) -> String {
    fn parts(release: &str) -> Option<(&str, u32)> {
        let (start, last) = release.rsplit_once('.').unwrap_or(("", release));
        Some((start, last.parse().ok()?))
    }
    let releases: Vec<String> = releases.iter().map(T::to_string).collect();
    let follows = |a: &String, b: &String| {
        let next = parts(a).and_then(|(start, last)| Some((start, last.checked_add(1)?)));
        next.is_some() && next == parts(b)
    };
    let runs = releases.chunk_by(follows).map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => run.join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_never_say_one_more() {
        assert_eq!(list(&["a", "b", "c"], 2), "a, b and c");
        assert_eq!(list(&["a", "b", "c", "d"], 2), "a, b and 2 more");
    }

    #[test]
    fn only_consecutive_releases_become_a_range() {
        let titles = ["Debian 9", "Rocky Linux 8", "Debian 10", "Debian 11", "Debian 13"];
        assert_eq!(by_family(&titles), "Debian 9 to 11, 13; Rocky Linux 8");
    }
}
