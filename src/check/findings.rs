//! Gathers diagnostics into one finding for each cause, and words it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use crate::diagnostic::advice::{Case, Reader, advise};
use crate::diagnostic::{Code, Diagnostic, Identity, Problem, Subject, Symbol, fingerprint};
use crate::install::{Metadata, PackageId};
use crate::report::{Finding, Sameness, SymbolEntry, Wording};
use crate::system::database;
use crate::text;
use crate::text::Text;

/// What wording needs to know of the input.
#[derive(Default)]
pub struct Context<'a> {
    pub packages: BTreeMap<PackageId, &'a Metadata>,
    pub reader: Reader,
    pub best_tag: Option<&'a str>,
    /// For findings that are shown under a heading which names their target.
    pub omits_targets: bool,
    /// The platform tags that an ignore's `platform` is compared with.
    pub platforms: Vec<String>,
}

impl<'a> Context<'a> {
    fn package(&self, diagnostic: &Diagnostic) -> Option<&'a Metadata> {
        self.packages.get(&diagnostic.package?).copied()
    }

    /// Empty if no package owns the file.
    pub fn package_name(&self, diagnostic: &Diagnostic) -> &'a str {
        self.package(diagnostic).map_or("", |package| &package.name)
    }

    pub fn identity(&self, diagnostic: &Diagnostic) -> Identity {
        Identity::of(diagnostic, self.package_name(diagnostic))
    }

    pub fn fingerprint(&self, members: &[&Diagnostic]) -> String {
        let mut identities = Vec::with_capacity(members.len());
        // The symbols of one file differ in their names alone, and its path is slow to simplify.
        let are_alike = |one: &&Diagnostic, next: &&Diagnostic| {
            (one.package, one.code(), &one.file) == (next.package, next.code(), &next.file)
                && one.symbol().and(next.symbol()).is_some()
        };
        for alike in members.chunk_by(are_alike) {
            let first = self.identity(alike[0]);
            let others = alike[1..].iter().filter_map(|member| member.symbol());
            identities.extend(others.map(|symbol| first.with_symbol(symbol)));
            identities.push(first);
        }
        fingerprint(&identities.into_iter().collect())
    }

    pub fn findings(&self, diagnostics: &[Diagnostic]) -> Vec<Finding> {
        self.causes(diagnostics).iter().map(|members| self.finding(members)).collect()
    }

    /// The members of each finding. Errors come first; then they go by package, code and file, so
    /// that the order depends on the input alone.
    pub fn causes<'d>(&self, diagnostics: &'d [Diagnostic]) -> Vec<Vec<&'d Diagnostic>> {
        let mut causes: BTreeMap<_, Vec<&Diagnostic>> = BTreeMap::new();
        for one in diagnostics {
            let cause = (one.package, one.severity(), &one.problem, &one.doubt, one.is_unexposed());
            causes.entry(cause).or_default().push(one);
        }
        let mut causes: Vec<_> = causes.into_values().flat_map(by_library).collect();
        causes.sort_by_cached_key(|members| {
            let first = first(members);
            (Reverse(first.severity()), self.package_name(first), first.code(), &first.file)
        });
        causes
    }

    pub fn finding(&self, members: &[&Diagnostic]) -> Finding {
        let first = first(members);
        let files: BTreeSet<&String> = members.iter().flat_map(|member| &member.file).collect();
        let imports: BTreeSet<&String> =
            members.iter().flat_map(|member| member.imports.iter()).collect();
        let targets = distinct(members.iter().flat_map(|member| &member.targets));
        let fails_on = distinct(members.iter().flat_map(|member| &member.fails_on));
        let subjects = subjects(members);
        let case = Case {
            reader: self.reader,
            doubt: first.doubt.as_ref(),
            is_unexposed: first.is_unexposed(),
            subjects: &subjects,
            files: files.len(),
            is_on_macos: targets.iter().any(|(label, _)| label.starts_with("macosx_")),
            platforms: &self.platforms,
            targets: if self.omits_targets { &[] } else { &targets },
            fails_on: &fails_on,
            retag: self.best_tag.filter(|best| targets.iter().all(|(label, _)| label != best)),
            ..Case::default()
        };
        let advice = advise(&first.problem, &case);
        let (message_names_subject, names_target) =
            (case.named_subject.get(), case.named_target.get());
        let untargeted =
            advise(&first.problem, &Case { targets: &[], retag: None, ..case.clone() });
        let (sameness, details) = self.sameness(members, &subjects);
        let package = self.package(first);
        let known = |text: &String| (!text.is_empty()).then(|| Text::new(text));
        let mut finding = Finding {
            code: first.code(),
            severity: first.severity(),
            file: first.file.as_ref().map(|file| Text::new(file).into()),
            files: Text::all(files),
            distribution: package.and_then(|package| known(&package.name)).map(String::from),
            package_version: package.and_then(|package| known(&package.version)),
            message: Text::new(advice.message).into(),
            notes: Text::all(advice.notes),
            help: Text::new(advice.help).into(),
            symbols: Vec::new(),
            libraries: BTreeSet::new(),
            versions: BTreeSet::new(),
            items: Vec::new(),
            needed_by: needed_by(members),
            chain: Text::all(first.chain.iter()),
            imports: Text::all(imports),
            targets: Text::all(targets.iter().map(|(label, _)| label)),
            fails_on,
            accept: None,
            fingerprint: String::new(),
            subjects: Vec::new(),
            message_names_subject,
            names_target,
            sameness,
            details,
            untargeted: Wording {
                message: Text::new(untargeted.message).into(),
                notes: Text::all(untargeted.notes),
                help: Text::new(untargeted.help).into(),
            },
        };
        for subject in &subjects {
            list(subject, &mut finding);
        }
        Finding { subjects, ..finding }
    }

    /// Wheels share a fault if it is the same kind of problem with the same subjects. Its files
    /// and the problem's values are details, which differ by platform even where the cause does not.
    fn sameness(&self, members: &[&Diagnostic], subjects: &[Subject]) -> (Sameness, u64) {
        let first = first(members);
        let (about, details) = if first.is_alarm() {
            let identities = members.iter().map(|member| self.identity(member).in_any_build());
            let identities: BTreeSet<Identity> = identities.collect();
            let about = identities.iter().cloned().map(Identity::in_any_file).collect();
            let names = subjects.iter().map(|subject| text::without_hash(subject.name()));
            let details = (fingerprint(&identities), BTreeSet::from_iter(names), &first.problem);
            // Each wheel has other tags, so a fault in them is the same whichever they are.
            let is_about_tags = first.file.is_none()
                && matches!(first.code(), Code::Unverified | Code::InvalidTag | Code::TagMismatch);
            (if is_about_tags { 0 } else { hash(fingerprint(&about)) }, hash(details))
        } else {
            // A note can be about tens of thousands of symbols, and reads the same for any.
            let first_name = subjects.first().map(Subject::name);
            (hash(&first.problem), hash((subjects.len(), first_name)))
        };
        let sameness = Sameness {
            severity: first.severity(),
            problem: discriminant(&first.problem),
            doubt: first.doubt.as_ref().map(discriminant),
            about,
        };
        (sameness, details)
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The member that speaks for a finding.
fn first<'d>(members: &[&'d Diagnostic]) -> &'d Diagnostic {
    members.iter().min_by_key(|member| &member.file).unwrap_or(&members[0])
}

/// Libraries that an import lacks share a finding only if the same files need them. Those that only
/// plugins lack can number dozens, and stay together as one list.
fn by_library(members: Vec<&Diagnostic>) -> Vec<Vec<&Diagnostic>> {
    let one = members[0];
    if one.problem != Problem::MissingLibrary
        || one.code() == Code::Unverified
        || one.is_unexposed()
    {
        return vec![members];
    }
    let mut libraries: BTreeMap<Option<&Subject>, Vec<&Diagnostic>> = BTreeMap::new();
    for member in members {
        libraries.entry(member.subject.as_ref()).or_default().push(member);
    }
    let mut by_files: BTreeMap<BTreeSet<&Option<String>>, Vec<&Diagnostic>> = BTreeMap::new();
    for needers in libraries.into_values() {
        let files = needers.iter().map(|member| &member.file).collect();
        by_files.entry(files).or_default().extend(needers);
    }
    by_files.into_values().collect()
}

/// Enters a subject into the lists of the JSON.
fn list(subject: &Subject, finding: &mut Finding) {
    match subject {
        Subject::Symbol(symbol) => {
            finding.libraries.extend(symbol.library.iter().map(Text::new));
            finding
                .versions
                .extend(symbol.version.iter().chain(&symbol.first_version).map(Text::new));
            finding.symbols.push(entry(symbol));
        }
        Subject::Library { name, copy } => {
            finding.libraries.insert(Text::new(name));
            finding.items.extend(copy.iter().map(Text::new));
        }
        Subject::Version { library, name, symbols, .. } => {
            finding.libraries.insert(Text::new(library));
            finding.versions.insert(Text::new(name));
            let template = Symbol {
                version: Some(name.clone()),
                library: Some(library.clone()),
                since: database::version_release(name),
                ..Symbol::default()
            };
            finding.symbols.extend(
                symbols
                    .iter()
                    .map(|name| entry(&Symbol { name: name.clone(), ..template.clone() })),
            );
        }
        Subject::Item(item) => finding.items.push(Text::new(item)),
    }
}

fn entry(symbol: &Symbol) -> SymbolEntry {
    SymbolEntry {
        name: Text::new(&symbol.name),
        version: symbol.version.as_ref().map(Text::new),
        library: symbol.library.as_ref().map(Text::new),
        since: symbol.since.as_ref().map(Text::new),
        instead: symbol.instead.as_ref().map(Text::new),
    }
}

/// Which files each subject is about, unless that is all of them for each.
fn needed_by(members: &[&Diagnostic]) -> BTreeMap<Text, Vec<Text>> {
    let pair = |member: &&Diagnostic| {
        Some((Text::new(member.subject.as_ref()?.name()), Text::new(member.file.as_ref()?)))
    };
    let mut pairs: Vec<(Text, Text)> = members.iter().filter_map(pair).collect();
    pairs.sort();
    pairs.dedup();
    let mut needers: Vec<(Text, Vec<Text>)> = Vec::new();
    for (subject, file) in pairs {
        match needers.last_mut() {
            Some((last, files)) if *last == subject => files.push(file),
            _ => needers.push((subject, vec![file])),
        }
    }
    if needers.iter().all(|(_, files)| *files == needers[0].1) {
        needers.clear();
    }
    needers.into_iter().collect()
}

/// For short lists, keeping the first order.
fn distinct<'a, T: PartialEq + Clone + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let mut list = Vec::new();
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
    list
}

fn numbered(subject: &Subject) -> Option<(&str, Vec<u32>)> {
    matches!(subject, Subject::Version { .. }).then(|| text::version_numbers(subject.name()))?
}

/// More versions than all system libraries have; it keeps ranking them cheap.
const MOST_RANKED: usize = 256;

/// Each subject once, the most telling first:
/// each family's newest version; the vtables, at which the real loader stops first; then the shortest names.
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
