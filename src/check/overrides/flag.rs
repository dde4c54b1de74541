//! The `--ignore` flag that accepts a finding, for those that a user may rightly accept.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::ignore::{Ignore, spellings};
use crate::check::Context;
use crate::diagnostic::{Code, Diagnostic, Severity, Subject, Trait, stable_path};
use crate::text;

/// What fits on one line of the terminal report.
const SHORT: usize = 76;

/// The errors and warnings of a report, arranged so that a flag is tried only on those it may hide.
pub(super) struct Alarms<'a>(BTreeMap<(Code, Severity), Group<'a>>);

#[derive(Default)]
struct Group<'a> {
    members: Vec<&'a Diagnostic>,
    /// Sorted by the text.
    by_spelling: OnceCell<Vec<(String, &'a Diagnostic)>>,
}

impl<'a> Alarms<'a> {
    pub fn among(all: &'a [Diagnostic]) -> Alarms<'a> {
        let mut groups: BTreeMap<_, Group<'a>> = BTreeMap::new();
        for alarm in all.iter().filter(|one| one.is_alarm()) {
            groups.entry((alarm.code(), alarm.severity())).or_default().members.push(alarm);
        }
        Alarms(groups)
    }
}

impl Group<'_> {
    /// Tests at least the members that a flag selects, if its glob is one of [`globs`].
    fn any(&self, value: &str, context: &Context<'_>, test: impl Fn(&Diagnostic) -> bool) -> bool {
        let Some((_, glob)) = value.split_once(':') else {
            return self.members.iter().any(|member| test(member));
        };
        let sorted = self.by_spelling.get_or_init(|| {
            let mut all = Vec::new();
            for &member in &self.members {
                let texts = spellings(member, context.package_name(member));
                // On Windows, a slash in a glob matches a backslash too.
                all.extend(texts.iter().map(|text| (text.replace('\\', "/"), member)));
            }
            all.sort_by(|a, b| a.0.cmp(&b.0));
            all
        });
        glob.trim_matches(['{', '}']).split(',').any(|choice| {
            let start = choice.split('*').next().unwrap_or(choice);
            let may_match =
                |text: &str| text == choice || (start != choice && text.starts_with(start));
            let from = sorted.partition_point(|(text, _)| text.as_str() < start);
            sorted[from..]
                .iter()
                .take_while(|(text, _)| may_match(text))
                .any(|(_, member)| test(member))
        })
    }
}

/// The narrowest flag that is short and hides no other error or warning among `all`.
pub(super) fn accepting(
    members: &[&Diagnostic],
    all: &Alarms<'_>,
    context: &Context<'_>,
) -> Option<String> {
    let first = members.first().filter(|first| is_a_choice(first))?;
    let code = first.code();
    let own: BTreeSet<*const Diagnostic> =
        members.iter().map(|&member| std::ptr::from_ref(member)).collect();
    let is_other = |other: &Diagnostic| !own.contains(&std::ptr::from_ref(other));
    let hides_none = |value: &&String, from: Severity| {
        let groups = all.0.range((code, from)..=(code, Severity::Error)).map(|(_, group)| group);
        let mut groups =
            groups.filter(|group| group.members.iter().any(|one| is_other(one))).peekable();
        groups.peek().is_none()
            || Ignore::from_flag(value).is_ok_and(|ignore| {
                let hides = |other: &Diagnostic| {
                    is_other(other) && ignore.selects(other, context.package_name(other))
                };
                !groups.any(|group| group.any(value, context, hides))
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
