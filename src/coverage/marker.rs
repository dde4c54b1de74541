//! Environment markers (PEPs 508 and 751), and the extras and groups that they name.

use std::fmt;

use pep508_rs::pep440_rs::VersionSpecifier;
use pep508_rs::{
    MarkerExpression, MarkerTree, MarkerTreeKind, MarkerValueVersion, MarkerWarningKind,
};
use rustc_hash::FxHashSet;

use super::environment::Environment;
use crate::error::{Cause, invalid};
use crate::platform::{Constraint, is_tame, normalize_name};

/// The parser recurses once for each parenthesis.
const DEEPEST_NESTING: usize = 64;

/// An optional part of a project, by its normalised name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Extra(String),
    Group(String),
}

impl Part {
    pub fn extra(name: &str) -> Part {
        Part::Extra(normalize_name(name))
    }

    pub fn group(name: &str) -> Part {
        Part::Group(normalize_name(name))
    }

    /// A test for this part in PEP 508, which knows only `extra`. The encoding is uv's.
    fn as_marker(&self, operator: &str) -> String {
        match self {
            Part::Extra(name) => format!("extra {operator} 'extra-1-x-{name}'"),
            Part::Group(name) => format!("extra {operator} 'group-1-x-{name}'"),
        }
    }

    /// Reads a plain extra or uv's `group-3-app-dev`, where 3 is the length of `app`.
    /// `None` for `project-3-app`, which stands for a whole workspace member.
    fn from_marker(value: &str) -> Option<Part> {
        let decoded = value.split_once('-').and_then(|(kind, rest)| {
            let (length, rest) = rest.split_once('-')?;
            Some((kind, rest.get(length.parse::<usize>().ok()?..)?))
        });
        match decoded {
            Some(("project", "")) => None,
            Some(("extra", name)) => Some(Part::extra(name)),
            Some(("group", name)) => Some(Part::group(name)),
            _ => Some(Part::extra(value)),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Part::Extra(name) => write!(f, "extra {name}"),
            Part::Group(name) => write!(f, "group {name}"),
        }
    }
}

/// Which optional parts get installed.
#[derive(Clone, Debug)]
pub enum Selection {
    /// Any of them may be, though not all at once: some exclude each other.
    Every,
    Only(Vec<Part>),
}

impl Selection {
    pub fn includes(&self, part: &Part) -> bool {
        match self {
            Selection::Every => true,
            Selection::Only(parts) => parts.contains(part),
        }
    }
}

/// The default is the marker that always holds.
#[derive(Clone, Debug, Default)]
pub struct Marker(MarkerTree);

impl Marker {
    pub fn parse(text: &str) -> Result<Marker, Cause> {
        let invalid = |cause: String| invalid!("`{text}` is not an environment marker: {cause}");
        if text.trim().is_empty() {
            return Ok(Marker::default());
        }
        if !is_tame(text) || nesting(text) > DEEPEST_NESTING {
            return Err(invalid("it is not ASCII, or nests or counts too far".to_owned()));
        }
        // The parser drops a comparison that makes no sense, and only warns.
        let mut senseless = false;
        let mut on_warning = |kind, _| senseless |= kind != MarkerWarningKind::DeprecatedMarkerName;
        let rewritten = for_parser(text).map_err(|cause| invalid(cause.to_string()))?;
        match MarkerTree::parse_reporter(&rewritten, &mut on_warning) {
            Err(error) => Err(invalid(error.message.to_string())),
            Ok(_) if senseless => Err(invalid("a comparison in it has no meaning".to_owned())),
            Ok(tree) => Ok(Marker(tree)),
        }
    }

    pub fn parse_optional(text: Option<&str>) -> Result<Marker, Cause> {
        Marker::parse(text.unwrap_or_default())
    }

    pub fn for_part(part: &Part) -> Result<Marker, Cause> {
        Marker::parse(&part.as_marker("=="))
    }

    /// The marker that Poetry makes of `python = "<3.12"`.
    pub fn for_python(constraint: &Constraint) -> Marker {
        let test = |specifier: &VersionSpecifier| {
            let key = match specifier.version().release().len() {
                ..=2 => MarkerValueVersion::PythonVersion,
                _ => MarkerValueVersion::PythonFullVersion,
            };
            let specifier = specifier.clone();
            Marker(MarkerTree::expression(MarkerExpression::Version { key, specifier }))
        };
        let all = |tests: &Vec<_>| tests.iter().map(test).fold(Marker::default(), Marker::and);
        Marker::any_of(constraint.alternatives.iter().map(all))
    }

    /// Always holds if `markers` is empty: in a lock file, no list means no restriction.
    pub fn any_of(markers: impl IntoIterator<Item = Marker>) -> Marker {
        let or = |mut left: Marker, right: Marker| {
            left.0.or(right.0);
            left
        };
        markers.into_iter().reduce(or).unwrap_or_default()
    }

    pub fn parse_any_of(texts: &[String]) -> Result<Marker, Cause> {
        let markers: Result<Vec<_>, _> = texts.iter().map(|text| Marker::parse(text)).collect();
        markers.map(Marker::any_of)
    }

    pub fn and(mut self, other: Marker) -> Marker {
        self.0.and(other.0);
        self
    }

    /// What is left to test once every extra that the marker names is asked for.
    pub fn with_every_extra(self) -> Marker {
        Marker(self.0.simplify_extras_with(|_| true))
    }

    pub fn needs_an_extra(&self) -> bool {
        !self.0.evaluate_extras(&[])
    }

    /// Whether it holds for some value of what the environment and the selection leave open.
    pub fn may_hold(&self, environment: &Environment, selection: &Selection) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![self.0.clone()];
        while let Some(node) = pending.pop() {
            if node.is_true() {
                return true;
            }
            if seen.insert(node.clone()) {
                pending.extend(branches(&node, environment, selection));
            }
        }
        false
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.try_to_string().unwrap_or_default())
    }
}

/// The branches of a decision diagram's node that the environment does not rule out.
fn branches(node: &MarkerTree, environment: &Environment, parts: &Selection) -> Vec<MarkerTree> {
    fn taken(
        known: Option<bool>,
        all: impl Iterator<Item = (bool, MarkerTree)>,
    ) -> Vec<MarkerTree> {
        all.filter(|(side, _)| known.is_none_or(|known| known == *side)).map(|b| b.1).collect()
    }
    match node.kind() {
        MarkerTreeKind::True | MarkerTreeKind::False => Vec::new(),
        MarkerTreeKind::Version(test) => {
            let value = environment.version_marker(test.key());
            test.edges().filter(|(range, _)| range.contains(&value)).map(|b| b.1).collect()
        }
        MarkerTreeKind::String(test) => {
            let value = environment.string_marker(test.key());
            test.children()
                .filter(|(range, _)| value.as_ref().is_none_or(|value| range.contains(value)))
                .map(|branch| branch.1)
                .collect()
        }
        MarkerTreeKind::In(test) => {
            let value = environment.string_marker(test.key());
            taken(value.map(|value| test.value().contains(&value)), test.children())
        }
        MarkerTreeKind::Contains(test) => {
            let value = environment.string_marker(test.key());
            taken(value.map(|value| value.contains(test.value())), test.children())
        }
        MarkerTreeKind::Extra(test) => {
            let selected = match parts {
                Selection::Every => None,
                Selection::Only(parts) => {
                    Part::from_marker(&test.name().to_string()).map(|part| parts.contains(&part))
                }
            };
            taken(selected, test.children())
        }
    }
}

fn nesting(text: &str) -> usize {
    let depths = text.chars().scan(0usize, |depth, c| {
        *depth = (*depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Rewrites what the parser does not know: PEP 751's `'cli' in extras`, and the commas of
/// `python_version in '2.6, 2.7'`.
fn for_parser(text: &str) -> Result<String, Cause> {
    let mut rewritten = String::new();
    let mut rest = text;
    while let Some(open) = rest.find(['\'', '"']) {
        let (before, quote) = (&rest[..open], &rest[open..=open]);
        let Some((value, after)) = rest[open + 1..].split_once(quote) else { break };
        if after.trim_start().starts_with("~=") {
            // The parser panics on this, unless a version is on the right.
            return Err(invalid!("`~=` must follow the name of a version"));
        }
        let is_version_list = before.contains("_version") && before.trim_end().ends_with("in");
        let value = if is_version_list { value.replace(',', " ") } else { value.to_owned() };
        let replacement;
        (replacement, rest) =
            set_test(&value, after).unwrap_or_else(|| (format!("{quote}{value}{quote}"), after));
        rewritten.extend([before, &replacement]);
    }
    Ok(rewritten + rest)
}

/// If `after` starts with `in extras` or the like: the same test of `extra`, and what follows.
fn set_test<'a>(value: &str, after: &'a str) -> Option<(String, &'a str)> {
    let word = |text: &'a str, word: &str| text.trim_start().strip_prefix(word);
    let (operator, after) = word(after, "not").map_or(("==", after), |after| ("!=", after));
    let set = word(after, "in")?;
    let (part, after) = match word(set, "extras") {
        Some(after) => (Part::extra(value), after),
        None => (Part::group(value), word(set, "dependency_groups")?),
    };
    Some((part.as_marker(operator), after))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const KEY: &str = "python_version|python_full_version|os_name|extra|extras|platform_release";
    const OPERATOR: &str = "==|!=|<|<=|>|>=|~=|===|in|not in|not|";
    const VALUE: &str = r"'[0-9]{0,2}(\.[0-9*]){0,3}(rc1|\.post1|\+x|!1| 3)?'|'[a-z_.-]{0,3}'|'";

    fn comparison() -> impl Strategy<Value = String> {
        (KEY, OPERATOR, VALUE, any::<bool>()).prop_map(|(key, operator, value, is_turned)| {
            let (left, right) = if is_turned { (value, key) } else { (key, value) };
            format!("{left} {operator} {right}")
        })
    }

    #[test]
    fn a_list_of_versions_may_have_commas() {
        let read = |text| Marker::parse(text).unwrap().0;
        assert_eq!(read("python_version in '2.6, 2.7'"), read("python_version in '2.6 2.7'"));
    }

    #[test]
    fn a_comparison_without_meaning_is_refused() {
        for text in ["'a' ~= os_name", "python_version > 'new'", "'a' == 'b'"] {
            assert!(Marker::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_marker_is_read_or_refused(a in comparison(), join in "and|or", b in comparison()) {
            for text in [format!("({a}) {join} {b}"), a] {
                match Marker::parse(&text) {
                    Ok(marker) => drop(marker.to_string()),
                    Err(error) => prop_assert!(error.to_string().contains(&text)),
                }
            }
        }
    }
}
