//! Environment markers (PEPs 508 and 751), and the extras and groups that they name.

use std::fmt;
use std::sync::Arc;

use derive_more::Display;
use pep508_rs::pep440_rs::{Version, VersionSpecifier};
use pep508_rs::{
    MarkerExpression, MarkerTree, MarkerTreeKind, MarkerValueString, MarkerValueVersion,
    MarkerWarningKind,
};
use rustc_hash::FxHashSet;

use super::constraint::is_safe_to_parse;
use super::marker_text::{nesting, split, values};
use crate::error::{Cause, invalid};
use crate::platform::{Constraint, normalize_name};

/// The parser recurses once for each parenthesis.
const DEEPEST_NESTING: usize = 64;
/// uv writes tens of kilobytes for a project with many conflicting extras.
const MOST_BYTES: usize = 1 << 20;
const MOST_VALUE_BYTES: usize = 1024;
/// A decision diagram can double with every two comparisons, so longer markers are kept in pieces.
const MOST_IN_DIAGRAM: usize = 16;

/// What a marker's variables stand for, on one interpreter and system.
pub trait MarkerValues {
    fn version_marker(&self, key: &MarkerValueVersion) -> Version;
    /// `None` for what is not settled.
    fn string_marker(&self, key: &MarkerValueString) -> Option<String>;
}

/// An optional part of a project, by its normalised name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
pub enum Part {
    #[display("extra {_0}")]
    Extra(String),
    #[display("group {_0}")]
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

/// The default is the marker that always holds. A "diagram" is the parser's own form of a marker,
/// a decision diagram in which each node tests one variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Marker {
    Diagram {
        tree: MarkerTree,
        comparisons: usize,
    },
    /// Each piece is judged alone, so a contradiction between two of them goes unseen.
    Pieces(Join, Arc<[Marker]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Join {
    And,
    Or,
}

impl Join {
    fn word(self) -> &'static str {
        match self {
            Join::And => "and",
            Join::Or => "or",
        }
    }

    fn holds(self, pieces: &[Marker], test: impl Fn(&Marker) -> bool) -> bool {
        match self {
            Join::And => pieces.iter().all(test),
            Join::Or => pieces.iter().any(test),
        }
    }
}

impl Default for Marker {
    fn default() -> Marker {
        Marker::Diagram { tree: MarkerTree::default(), comparisons: 0 }
    }
}

impl Marker {
    pub fn parse(text: &str) -> Result<Marker, Cause> {
        if text.trim().is_empty() {
            return Ok(Marker::default());
        }
        if text.len() > MOST_BYTES || values(text).any(|value| value.len() > MOST_VALUE_BYTES) {
            return Err(Cause::OverLimit(format!(
                "a marker is over the limit of {} MiB, or of {MOST_VALUE_BYTES} bytes in a value",
                MOST_BYTES >> 20
            )));
        }
        let marker = if is_safe_to_parse(text) && nesting(text) <= DEEPEST_NESTING {
            Marker::in_pieces(text)
        } else {
            Err(invalid!("it is not ASCII, or nests or counts too far"))
        };
        let shown = &text[..text.floor_char_boundary(MOST_VALUE_BYTES)];
        marker.map_err(|cause| invalid!("`{shown}` is not an environment marker: {cause}"))
    }

    fn in_pieces(text: &str) -> Result<Marker, Cause> {
        let comparisons = values(text).count();
        if comparisons <= MOST_IN_DIAGRAM {
            return Ok(Marker::Diagram { tree: diagram(text)?, comparisons });
        }
        for join in [Join::Or, Join::And] {
            let pieces = split(text, join.word());
            if pieces.len() > 1 {
                let pieces: Result<_, _> = pieces.into_iter().map(Marker::in_pieces).collect();
                return Ok(Marker::Pieces(join, pieces?));
            }
        }
        let inner = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        Marker::in_pieces(inner.ok_or_else(|| invalid!("its comparisons are not joined"))?)
    }

    /// Always holds if there are no pieces.
    fn joined(join: Join, pieces: Vec<Marker>) -> Marker {
        let (mut whole, mut total): (Option<MarkerTree>, usize) = (None, 0);
        for piece in &pieces {
            match piece {
                Marker::Diagram { tree, comparisons } if total + comparisons <= MOST_IN_DIAGRAM => {
                    total += comparisons;
                    match (&mut whole, join) {
                        (None, _) => whole = Some(tree.clone()),
                        (Some(whole), Join::And) => whole.and(tree.clone()),
                        (Some(whole), Join::Or) => whole.or(tree.clone()),
                    }
                }
                _ => return Marker::Pieces(join, pieces.into()),
            }
        }
        Marker::Diagram { tree: whole.unwrap_or_default(), comparisons: total }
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
            let tree = MarkerTree::expression(MarkerExpression::Version { key, specifier });
            Marker::Diagram { tree, comparisons: 1 }
        };
        let all = |tests: &Vec<_>| Marker::joined(Join::And, tests.iter().map(test).collect());
        Marker::any_of(constraint.alternatives.iter().map(all))
    }

    /// Always holds if `markers` is empty: in a lock file, no list means no restriction.
    pub fn any_of(markers: impl IntoIterator<Item = Marker>) -> Marker {
        Marker::joined(Join::Or, markers.into_iter().collect())
    }

    pub fn parse_any_of(texts: &[String]) -> Result<Marker, Cause> {
        let markers: Result<Vec<_>, _> = texts.iter().map(|text| Marker::parse(text)).collect();
        markers.map(Marker::any_of)
    }

    pub fn and(self, other: Marker) -> Marker {
        Marker::joined(Join::And, vec![self, other])
    }

    /// What is left to test once every extra that the marker names is asked for.
    pub fn with_every_extra(self) -> Marker {
        match self {
            Marker::Diagram { tree, comparisons } => {
                Marker::Diagram { tree: tree.simplify_extras_with(|_| true), comparisons }
            }
            Marker::Pieces(join, pieces) => {
                Marker::Pieces(join, pieces.iter().cloned().map(Marker::with_every_extra).collect())
            }
        }
    }

    pub fn needs_an_extra(&self) -> bool {
        self.needs_an_extra_besides(&[])
    }

    pub fn needs_an_extra_besides(&self, extras: &[&str]) -> bool {
        match self {
            Marker::Diagram { tree, .. } => {
                let extras = Vec::from_iter(extras.iter().filter_map(|name| name.parse().ok()));
                !tree.evaluate_extras(&extras)
            }
            Marker::Pieces(join, pieces) => {
                !join.holds(pieces, |piece| !piece.needs_an_extra_besides(extras))
            }
        }
    }

    /// Whether it holds for some value of what `values` and the selection leave open.
    pub fn may_hold(&self, values: &dyn MarkerValues, selection: &Selection) -> bool {
        match self {
            Marker::Diagram { tree, .. } => may_end_in(true, tree, values, selection),
            Marker::Pieces(join, pieces) => join.holds(pieces, |it| it.may_hold(values, selection)),
        }
    }

    /// Whether it holds for every such value.
    pub fn must_hold(&self, values: &dyn MarkerValues, selection: &Selection) -> bool {
        match self {
            Marker::Diagram { tree, .. } => !may_end_in(false, tree, values, selection),
            Marker::Pieces(join, pieces) => {
                join.holds(pieces, |it| it.must_hold(values, selection))
            }
        }
    }
}

fn may_end_in(end: bool, tree: &MarkerTree, values: &dyn MarkerValues, parts: &Selection) -> bool {
    let (mut pending, mut seen) = (vec![tree.clone()], FxHashSet::default());
    while let Some(node) = pending.pop() {
        if end && node.is_true() || !end && node.is_false() {
            return true;
        }
        if seen.insert(node.clone()) {
            pending.extend(branches(&node, values, parts));
        }
    }
    false
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Marker::Diagram { tree, .. } => f.write_str(&tree.try_to_string().unwrap_or_default()),
            Marker::Pieces(join, pieces) => {
                let pieces: Vec<String> = pieces.iter().map(|piece| format!("({piece})")).collect();
                f.write_str(&pieces.join(&format!(" {} ", join.word())))
            }
        }
    }
}

fn diagram(text: &str) -> Result<MarkerTree, Cause> {
    // The parser drops a comparison that makes no sense, and only warns.
    let mut senseless = false;
    let mut on_warning = |kind, _| senseless |= kind != MarkerWarningKind::DeprecatedMarkerName;
    match MarkerTree::parse_reporter(&for_parser(text)?, &mut on_warning) {
        Err(error) => Err(invalid!("{}", error.message)),
        Ok(_) if senseless => Err(invalid!("a comparison in it has no meaning")),
        Ok(tree) => Ok(tree),
    }
}

/// The branches of a decision diagram's node that these values do not rule out.
fn branches(node: &MarkerTree, values: &dyn MarkerValues, parts: &Selection) -> Vec<MarkerTree> {
    /// The children whose test has the known outcome, or all where it is not known.
    fn taken(
        known: Option<bool>,
        all: impl Iterator<Item = (bool, MarkerTree)>,
    ) -> Vec<MarkerTree> {
        all.filter_map(|(side, child)| (known != Some(!side)).then_some(child)).collect()
    }
    match node.kind() {
        MarkerTreeKind::True | MarkerTreeKind::False => Vec::new(),
        MarkerTreeKind::Version(test) => {
            let value = values.version_marker(test.key());
            taken(Some(true), test.edges().map(|(range, child)| (range.contains(&value), child)))
        }
        MarkerTreeKind::String(test) => {
            let value = values.string_marker(test.key());
            let Some(value) = value else { return test.children().map(|(_, it)| it).collect() };
            taken(Some(true), test.children().map(|(range, child)| (range.contains(&value), child)))
        }
        MarkerTreeKind::In(test) => {
            let value = values.string_marker(test.key());
            taken(value.map(|value| test.value().contains(&value)), test.children())
        }
        MarkerTreeKind::Contains(test) => {
            let value = values.string_marker(test.key());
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
        let read = |text| Marker::parse(text).unwrap();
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
