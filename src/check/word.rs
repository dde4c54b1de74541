//! Words each group of diagnostics as one finding.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::context::Context;
use super::group::{Group, group};
use super::overrides::{Alarms, Overrides, Sifted};
use crate::diagnostic::advice::{Case, advise};
use crate::diagnostic::{Diagnostic, Identity, Subject, fingerprint};
use crate::report::{Finding, InputKind, Report, Source, Verdict};
use crate::text::{self, Text};

/// `groups` are those of the diagnostics that were kept.
pub fn report(
    input: &str,
    kind: InputKind,
    groups: &[Group<'_>],
    sifted: &Sifted,
    context: &Context<'_>,
) -> Report {
    let alarms = Alarms::among(&sifted.kept);
    let mut findings = Vec::new();
    for group in groups {
        let (mut finding, (fingerprint, source)) =
            rayon::join(|| finding(group, context), || identify(group, context));
        finding.fingerprint = fingerprint;
        finding.source = Some(Arc::new(source));
        if kind != InputKind::Configuration {
            finding.accept = alarms.flag_accepting(&group.told(), context).map(Text::new);
        }
        findings.push(finding);
    }
    let mut report = Report {
        strict: sifted.strict,
        ignored: group(&sifted.ignored, context).len(),
        baselined: group(&sifted.baselined, context).len(),
        ..Report::new(input, kind, findings)
    };
    if report.findings.iter().any(|finding| report.fails_for(finding)) {
        report.verdict = Verdict::Fail;
    }
    report
}

/// The ignores that have matched nothing so far, as a report of their own.
pub fn unused_ignores(overrides: &Overrides) -> Option<Report> {
    let (input, sifted) = overrides.unused()?;
    let context = &Context::default();
    Some(report(input, InputKind::Configuration, &group(&sifted.kept, context), &sifted, context))
}

/// Groups and words diagnostics that are no input's report, such as what a new release gains.
pub fn findings(diagnostics: &[Diagnostic], context: &Context<'_>) -> Vec<Finding> {
    group(diagnostics, context).iter().map(|group| finding(group, context)).collect()
}

/// As [`findings`], where those of several wheels are then told together.
pub fn findings_of_release(diagnostics: &[Diagnostic], context: &Context<'_>) -> Vec<Finding> {
    let word = |group: &Group<'_>| {
        let (fingerprint, source) = identify(group, context);
        Finding { fingerprint, source: Some(Arc::new(source)), ..finding(group, context) }
    };
    group(diagnostics, context).iter().map(word).collect()
}

/// The fingerprint, and what a release needs to tell which wheels share the finding.
fn identify(group: &Group<'_>, context: &Context<'_>) -> (String, Source) {
    let identities = group.identities(context);
    let fingerprint = fingerprint(&identities);
    let mut source = Source { diagnostic: group.speaker(), identities: BTreeSet::new() };
    if source.diagnostic.is_alarm() {
        source.identities = identities.into_iter().map(Identity::in_any_build).collect();
    }
    (fingerprint, source)
}

pub fn finding(group: &Group<'_>, context: &Context<'_>) -> Finding {
    let (members, told, speaker) = (&group.members, group.told(), group.speaker());
    let files: BTreeSet<&String> = members.iter().flat_map(|member| &member.file).collect();
    let imports: BTreeSet<&String> = members.iter().flat_map(|it| it.imports.iter()).collect();
    let targets = told.iter().flat_map(|member| &member.targets).unique().cloned().collect_vec();
    let fails_on: Vec<Text> = Text::all(told.iter().flat_map(|it| &it.fails_on).unique());
    let subjects = subjects(&told);
    let is_in_dependencies = members.iter().all(|member| member.chain.len() > 1);
    let case = Case {
        is_in_dependencies,
        reader: context.reader,
        package: context.package_name(&speaker),
        subjects: &subjects,
        files: files.len(),
        platforms: &context.platforms,
        targets: if context.omits_targets { &[] } else { &targets },
        fails_on: &fails_on,
        retag: context.best_tag.filter(|best| targets.iter().all(|(label, _)| label != best)),
        ..Case::of(&speaker)
    };
    let advice = advise(&speaker.problem, &case);
    let is_of_one_package = members.iter().all(|member| member.package == group.first.package);
    let package = if is_of_one_package { context.package(group.first) } else { None };
    let known = |text: &String| (!text.is_empty()).then(|| Text::new(text));
    let all_targets = members.iter().flat_map(|member| &member.targets).unique();
    let mut finding = Finding {
        code: speaker.code(),
        severity: speaker.severity(),
        file: group.first.file.as_ref().map(|file| Text::new(file).into()),
        files: Text::all(files),
        distribution: package.and_then(|package| known(&package.name)).map(String::from),
        package_version: package.and_then(|package| known(&package.version)),
        message: Text::new(advice.message).into(),
        notes: Text::all(advice.notes),
        help: Text::new(advice.help).into(),
        libraries: Text::all(members.iter().filter_map(|it| it.subject.as_ref()?.library_name())),
        versions: BTreeSet::new(),
        items: Vec::new(),
        needed_by: needed_by(&told),
        chain: Text::all(speaker.chain.iter()),
        imports: Text::all(imports),
        targets: Text::all(all_targets.map(|(label, _)| label)),
        message_names_subject: case.named_subject.get(),
        names_target: case.named_target.get(),
        is_in_dependencies,
        fails_on,
        subjects,
        accept: None,
        fingerprint: String::new(),
        source: None,
    };
    for subject in &finding.subjects {
        match subject {
            Subject::Symbol(symbol) => {
                let versions = symbol.version.iter().chain(&symbol.first_version);
                finding.versions.extend(versions.map(Text::new));
            }
            Subject::Version { name, .. } => finding.versions.extend([Text::new(name)]),
            Subject::Library { copy, .. } => finding.items.extend(copy.iter().map(Text::new)),
            Subject::Item(item) => finding.items.push(Text::new(item)),
        }
    }
    finding
}

/// Which files each subject is about, unless that is all of them for each.
fn needed_by(members: &[&Diagnostic]) -> BTreeMap<Text, Vec<Text>> {
    let mut pairs: Vec<(&str, &str)> = Vec::new();
    for member in members {
        pairs.extend(member.subject.as_ref().map(Subject::name).zip(member.file.as_deref()));
    }
    pairs.sort_unstable();
    pairs.dedup();
    let by_subject = pairs.chunk_by(|(one, _), (next, _)| one == next);
    let files: BTreeSet<&str> = pairs.iter().map(|&(_, file)| file).collect();
    if by_subject.clone().all(|needers| needers.len() == files.len()) {
        return BTreeMap::new();
    }
    let entry = |needers: &[(&str, &str)]| {
        let (subject, _) = needers[0];
        (Text::new(subject), Text::all(needers.iter().map(|(_, file)| file)))
    };
    by_subject.map(entry).collect()
}

/// The family and the numbers of a symbol version.
fn numbered(subject: &Subject) -> Option<(&str, Vec<u32>)> {
    let Subject::Version { name, .. } = subject else { return None };
    text::version_numbers(name)
}

/// More versions than all system libraries have; it keeps ranking them cheap.
const MOST_RANKED: usize = 256;

/// Each subject once, the most telling first: each family's newest version; the vtables, at which
/// the real loader stops first; then the shortest names.
fn subjects(members: &[&Diagnostic]) -> Vec<Subject> {
    let all: BTreeSet<&Subject> = members.iter().flat_map(|member| &member.subject).collect();
    let mut subjects: Vec<Subject> = Vec::new();
    for subject in all {
        match (subjects.last_mut(), subject) {
            (
                Some(Subject::Version { library, name, symbols, .. }),
                Subject::Version { library: same, name: again, symbols: more, .. },
            ) if (&*library, &*name) == (same, again) => {
                symbols.extend(more.iter().cloned());
                symbols.sort_unstable();
                symbols.dedup();
            }
            _ => subjects.push(subject.clone()),
        }
    }
    let versions: Vec<_> = subjects
        .iter()
        .filter_map(numbered)
        .map(|(family, numbers)| (family.to_owned(), numbers))
        .collect();
    subjects.sort_by_cached_key(|subject| match (subject, numbered(subject)) {
        (Subject::Symbol(symbol), _) if symbol.name.starts_with("_ZTV") => (0, false),
        (Subject::Symbol(symbol), _) if symbol.name.starts_with("_Z") => (symbol.name.len(), false),
        (_, Some((family, numbers))) => {
            let ranked = versions.iter().take(MOST_RANKED);
            let newer = ranked.filter(|(other, later)| other == family && *later > numbers);
            (newer.count(), family != "GLIBC")
        }
        _ => (0, false),
    });
    subjects
}
