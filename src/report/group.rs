//! Gathers diagnostics into one finding per cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Finding, shown};
use crate::diagnostic::wording::{
    Group, {self},
};
use crate::diagnostic::{Diagnostic, LibraryProblem, Need, Problem, Severity, Subject};
use crate::install::Metadata;
use crate::text;

/// What wording needs to know of the input.
#[derive(Default)]
pub struct Context<'a> {
    pub packages: Vec<&'a Metadata>,
    pub installed: bool,
    pub best_tag: Option<&'a str>,
}

impl<'a> Context<'a> {
    /// Empty if no distribution owns the file.
    pub(super) fn package_name(&self, diagnostic: &Diagnostic) -> &'a str {
        diagnostic.package.map_or("", |package| &self.packages[package].name)
    }
}

/// Errors first; then by package, code and file, so that the order depends on the input alone.
pub fn findings(diagnostics: &[Diagnostic], context: &Context<'_>) -> Vec<Finding> {
    findings_with(diagnostics, context, |_, _| {})
}

/// Lets `complete` add to each finding what only its diagnostics tell.
pub(super) fn findings_with(
    diagnostics: &[Diagnostic],
    context: &Context<'_>,
    complete: impl Fn(&[&Diagnostic], &mut Finding),
) -> Vec<Finding> {
    type Cause<'a> = (Option<usize>, Severity, &'a Problem);
    let mut causes: BTreeMap<Cause, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics {
        causes
            .entry((diagnostic.package, diagnostic.severity, &diagnostic.problem))
            .or_default()
            .push(diagnostic);
    }
    let mut findings: Vec<Finding> = causes
        .into_values()
        .flat_map(by_library)
        .map(|members| {
            let mut finding = finding(&members, context);
            complete(&members, &mut finding);
            finding
        })
        .collect();
    findings.sort_by_cached_key(|finding| {
        (
            Reverse(finding.severity),
            finding.distribution.clone(),
            finding.code,
            finding.file.clone(),
        )
    });
    findings
}

/// Libraries that an import lacks share a finding only if the same files need them. Those that
/// only plugins lack can number dozens, and stay together as one list.
fn by_library(members: Vec<&Diagnostic>) -> Vec<Vec<&Diagnostic>> {
    if !matches!(members[0].problem, Problem::Library(LibraryProblem::Missing(need)) if need != Need::Standalone)
    {
        return vec![members];
    }
    let mut libraries: BTreeMap<Option<&Subject>, Vec<&Diagnostic>> = BTreeMap::new();
    for member in members {
        libraries.entry(member.subject.as_ref()).or_default().push(member);
    }
    let mut by_files: BTreeMap<BTreeSet<&Option<String>>, Vec<&Diagnostic>> = BTreeMap::new();
    for needers in libraries.into_values() {
        by_files
            .entry(needers.iter().map(|member| &member.file).collect())
            .or_default()
            .extend(needers);
    }
    by_files.into_values().collect()
}

fn finding(members: &[&Diagnostic], context: &Context<'_>) -> Finding {
    let first = members.iter().min_by_key(|member| &member.file).unwrap_or(&members[0]);
    let files: BTreeSet<&String> = members.iter().flat_map(|member| &member.file).collect();
    let imports: BTreeSet<&String> = members.iter().flat_map(|member| &member.imports).collect();
    let targets = distinct(members.iter().flat_map(|member| member.targets.iter().cloned()));
    let fails_on = distinct(members.iter().flat_map(|member| member.fails_on.iter().copied()));
    let subjects = subjects(members);
    let subjects: Vec<&Subject> = subjects.iter().collect();
    let words = wording::word(&Group {
        problem: &first.problem,
        subjects: &subjects,
        files: files.len(),
        targets: &targets,
        fails_on: &fails_on,
        installed: context.installed,
        retag: context.best_tag.filter(|best| targets.iter().all(|(label, _)| label != best)),
    });
    let package = first.package.map(|package| context.packages[package]);
    let known = |text: &String| Some(shown(text)).filter(|text| !text.is_empty());
    let mut finding = Finding {
        code: first.problem.code(),
        severity: first.severity,
        file: first.file.as_deref().map(shown),
        files: files.into_iter().map(|file| shown(file)).collect(),
        distribution: package.and_then(|package| known(&package.name)),
        distribution_version: package.and_then(|package| known(&package.version)),
        message: shown(&words.message),
        notes: words.notes.iter().map(|note| shown(note)).collect(),
        help: shown(&words.help),
        symbols: Vec::new(),
        libraries: Vec::new(),
        versions: Vec::new(),
        items: Vec::new(),
        needed_by: needed_by(members),
        chain: first.chain.iter().map(|link| shown(link)).collect(),
        imports: imports.into_iter().map(|import| shown(import)).collect(),
        targets: targets.iter().map(|(label, _)| shown(label)).collect(),
        fails_on: fails_on.iter().map(|&title| title.to_owned()).collect(),
        accept: None,
        fingerprint: String::new(),
        rows: Vec::new(),
    };
    subjects.iter().for_each(|subject| finding.list(subject));
    for names in [&mut finding.libraries, &mut finding.versions] {
        names.sort_unstable();
        names.dedup();
    }
    finding
}

/// Which files each subject is about, unless that is all of them for each.
fn needed_by(members: &[&Diagnostic]) -> BTreeMap<String, BTreeSet<String>> {
    let mut needers: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (subject, file) in
        members.iter().filter_map(|member| member.subject.as_ref().zip(member.file.as_ref()))
    {
        needers.entry(shown(subject.name())).or_default().insert(shown(file));
    }
    if needers.values().all(|files| Some(files) == needers.values().next()) {
        needers.clear();
    }
    needers
}

/// For short lists, keeping the first order.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut list, item| {
        if !list.contains(&item) {
            list.push(item);
        }
        list
    })
}

fn numbered(subject: &Subject) -> Option<(&str, Vec<u32>)> {
    matches!(subject, Subject::Version { .. }).then(|| text::version_numbers(subject.name()))?
}

/// More versions than all system libraries have; it keeps ranking them cheap.
const MOST_RANKED: usize = 256;

/// Each subject once, the most telling first: each family's newest version; the vtables, at which the real
/// loader stops first; then the shortest names.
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
            let newer = versions
                .iter()
                .take(MOST_RANKED)
                .filter(|other| other.0 == family && other.1 > numbers);
            (newer.count(), family != "GLIBC")
        }
        _ => (0, false),
    });
    subjects
}
