//! The `--ignore` flag that accepts a finding, for those that a user may rightly accept.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::ignore::{Field, Flag, Ignore, of_symbol};
use crate::check::context::Context;
use crate::diagnostic::{Code, Diagnostic, Severity, Subject, Trait, stable_path, without_build};
use crate::install::Suffix;
use crate::text;

/// What fits on one line of the terminal report.
const SHORT: usize = 76;
/// Nobody reads more than this before pasting it.
const LONGEST: usize = 120;

/// The errors and warnings of a report, arranged so that a flag is tried only on those it may hide.
pub struct Alarms<'a>(BTreeMap<(Code, Severity), Peers<'a>>);

/// Those of one code and severity.
#[derive(Default)]
struct Peers<'a> {
    members: Vec<&'a Diagnostic>,
    /// Sorted by the text.
    by_spelling: OnceCell<Vec<(String, &'a Diagnostic)>>,
}

impl<'a> Alarms<'a> {
    pub fn among(all: &'a [Diagnostic]) -> Alarms<'a> {
        let mut groups: BTreeMap<_, Peers<'a>> = BTreeMap::new();
        for alarm in all.iter().filter(|one| one.is_alarm()) {
            groups.entry((alarm.code(), alarm.severity())).or_default().members.push(alarm);
        }
        Alarms(groups)
    }

    /// The narrowest flag that is short and hides no error or warning but these members.
    pub fn flag_accepting(&self, members: &[&Diagnostic], context: &Context<'_>) -> Option<String> {
        let first = members.first().filter(|first| is_a_choice(first))?;
        let code = first.code();
        let own: BTreeSet<_> = members.iter().map(|&member| std::ptr::from_ref(member)).collect();
        let is_other = |other: &Diagnostic| !own.contains(&std::ptr::from_ref(other));
        let hides_none = |value: &&String, from: Severity| {
            let mut rivals = Vec::from_iter(self.0.range((code, from)..=(code, Severity::Error)));
            rivals.retain(|(_, peers)| peers.members.iter().any(|one| is_other(one)));
            if rivals.is_empty() {
                return true;
            }
            let Ok(ignore) = Ignore::from_flag(value) else { return false };
            let hides =
                |it: &Diagnostic| is_other(it) && ignore.selects(it, context.package_name(it));
            !rivals.iter().any(|(_, peers)| peers.any(value, context, hides))
        };
        let globs = globs(members, context.package_name(first));
        let mut values: Vec<String> = globs.map(|glob| format!("{}:{glob}", code.name())).collect();
        values.retain(|value| value.len() <= LONGEST);
        if values.is_empty() {
            values.push(code.name().to_owned());
        }
        // Of those that are longer than a line, the shortest first.
        values.sort_by_key(|value| value.len().max(SHORT));
        if first.severity() == Severity::Warning {
            let of_warning = format!("warning[{}]", code.name());
            let limited = values.iter().map(|value| value.replacen(code.name(), &of_warning, 1));
            values.extend(Vec::from_iter(limited));
        }
        let hiding_none = |from| values.iter().find(|value| hides_none(value, from));
        // Two findings may differ in nothing that a flag can name. An error is never hidden along.
        let value = hiding_none(Severity::Warning).or_else(|| hiding_none(Severity::Error))?;
        Some(format!("--ignore {}", text::shell_word(value)))
    }
}

/// The line for a configuration file that does what these flags of [`Alarms`] do.
pub fn as_configuration(flags: &[&str]) -> String {
    let entry = |flag: &&str| {
        let value = shlex::split(flag).and_then(|mut words| words.pop()).unwrap_or_default();
        let Flag { code, spares_errors, glob } = Flag::parse(&value);
        let severity = if spares_errors { " severity = \"warning\"," } else { "" };
        // A glob holds no character that TOML would need escaped.
        let glob = glob.map(|glob| format!(" match = \"{glob}\",")).unwrap_or_default();
        format!("{{ code = \"{code}\",{severity}{glob} reason = \"...\" }}")
    };
    format!("ignore = [{}]", Vec::from_iter(flags.iter().map(entry)).join(", "))
}

impl Peers<'_> {
    /// Tests at least the members that a flag selects, if its glob is one of [`globs`].
    fn any(&self, value: &str, context: &Context<'_>, test: impl Fn(&Diagnostic) -> bool) -> bool {
        let Some((_, glob)) = value.split_once(':') else {
            return self.members.iter().any(|member| test(member));
        };
        let sorted = self.by_spelling.get_or_init(|| {
            let mut all = Vec::new();
            for &member in &self.members {
                let mut texts = Field::Any.spellings(member, context.package_name(member));
                if let Some(Subject::Version { symbols, .. }) = &member.subject {
                    texts.extend(symbols.iter().flat_map(|name| of_symbol(name)));
                }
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

/// Whether the user may know better. A plain failure to load is never such a case.
fn is_a_choice(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_alarm() && (!diagnostic.is_failure() || diagnostic.has(Trait::Acceptable))
}

/// Globs that each select all the members, narrowest first.
fn globs(members: &[&Diagnostic], package: &str) -> impl Iterator<Item = String> {
    let subject = |subject: &Subject| match subject {
        Subject::Library { name, .. } => in_any_build(&text::without_hash(name)),
        Subject::Item(item) => in_any_build(item),
        other => other.name().to_owned(),
    };
    let subjects: Option<BTreeSet<String>> =
        members.iter().map(|member| member.subject.as_ref().map(subject)).collect();
    let any_file = |file: &str| in_any_build(&stable_path(file));
    let files: Option<BTreeSet<String>> =
        members.iter().map(|member| member.file.as_deref().map(any_file)).collect();
    let package = files.as_ref().map(|_| literal(package));
    let (subjects, files) = (subjects.as_ref(), files.as_ref());
    [subjects.map(any_of), subjects.and_then(prefix), files.map(any_of), files.and_then(prefix)]
        .into_iter()
        .chain([package])
        .flatten()
        .filter(|glob| !glob.is_empty())
}

/// A glob for a name, and for its like in the wheels for other Pythons and architectures.
fn in_any_build(name: &str) -> String {
    let stem = Suffix::strip(name);
    let is_tagged = name[stem.len()..].matches('.').count() > 1;
    let mut glob = if is_tagged { format!("{stem}.*") } else { name.to_owned() };
    if glob.contains("python3.") || glob.contains("python-3.") {
        glob = stable_path(&glob) + "*";
    }
    let glob = without_build(&glob);
    // An architecture inside a longer word is only respelled, which would no longer match.
    if glob.split('*').all(|part| name.contains(part)) { glob } else { name.to_owned() }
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
