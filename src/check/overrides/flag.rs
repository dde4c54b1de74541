//! The `--ignore` flag that accepts a finding, for those that a user may rightly accept.

use std::collections::BTreeSet;

use super::Ignore;
use crate::check::Context;
use crate::diagnostic::{Diagnostic, Severity, Subject, Trait, stable_path};
use crate::text;

/// What fits on one line of the terminal report.
const SHORT: usize = 76;

/// The narrowest flag that is short and hides no other error or warning among `all`.
pub(super) fn accepting(
    members: &[&Diagnostic],
    all: &[Diagnostic],
    context: &Context<'_>,
) -> Option<String> {
    let first = members.first().filter(|first| is_a_choice(first))?;
    let code = first.code();
    let own: BTreeSet<*const Diagnostic> =
        members.iter().map(|&member| std::ptr::from_ref(member)).collect();
    let others: Vec<&Diagnostic> = all
        .iter()
        .filter(|other| other.is_alarm() && other.code() == code)
        .filter(|&other| !own.contains(&std::ptr::from_ref(other)))
        .collect();
    let hides_none = |value: &&String, from: Severity| {
        let mut others = others.iter().filter(|other| other.severity() >= from).peekable();
        others.peek().is_none()
            || Ignore::from_flag(value).is_ok_and(|ignore| {
                !others.any(|other| ignore.selects(other, context.package_name(other)))
            })
    };
    let mut values: Vec<String> = globs(members, context.package_name(first))
        .map(|glob| format!("{}:{glob}", code.name()))
        .collect();
    if values.is_empty() {
        values.push(code.name().to_owned());
    }
    // Of those that are too long, the shortest first.
    values.sort_by_key(|value| value.len().max(SHORT));
    let value = values.iter().find(|value| hides_none(value, Severity::Warning));
    // Two findings may differ in nothing that a flag can name. An error is never hidden along.
    let value = value.or_else(|| values.iter().find(|value| hides_none(value, Severity::Error)))?;
    Some(format!("--ignore {}", text::shell_word(value)))
}

/// Whether the user may know better. A plain failure to load is never such a case.
fn is_a_choice(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_alarm() && (!diagnostic.is_failure() || diagnostic.has(Trait::Acceptable))
}

/// Globs that each select all the members, narrowest first.
fn globs(members: &[&Diagnostic], package: &str) -> impl Iterator<Item = String> {
    let subject = |subject: &Subject| match subject {
        Subject::Library { name, .. } => text::without_hash(name),
        other => other.name().to_owned(),
    };
    let subjects: Option<BTreeSet<String>> =
        members.iter().map(|member| member.subject.as_ref().map(subject)).collect();
    let files: Option<BTreeSet<String>> =
        members.iter().map(|member| member.file.as_deref().map(stable_path)).collect();
    let package = files.as_ref().map(|_| literal(package));
    let (subjects, files) = (subjects.as_ref(), files.as_ref());
    [subjects.map(any_of), subjects.and_then(prefix), files.map(any_of), files.and_then(prefix)]
        .into_iter()
        .chain([package])
        .flatten()
        .filter(|glob| !glob.is_empty())
}

fn any_of(names: &BTreeSet<String>) -> String {
    match &names.iter().map(|name| literal(name)).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        several => format!("{{{}}}", several.join(",")),
    }
}

/// What the names begin with, if that says more than `lib` or `_ZN` does.
fn prefix(names: &BTreeSet<String>) -> Option<String> {
    let pairs = names.first()?.chars().zip(names.last()?.chars());
    let shared: String = pairs.take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    (shared.len() > 4).then(|| literal(&format!("{shared}*")))
}

/// A glob for a name from a wheel. Whatever could steer a shell or a glob becomes a wildcard.
fn literal(name: &str) -> String {
    let mut glob = String::new();
    for character in name.chars() {
        if is_plain(character) || character == '$' {
            glob.push(character);
        } else if !glob.ends_with('*') {
            glob.push('*');
        }
    }
    glob
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._+-/:@=".contains(character)
}
