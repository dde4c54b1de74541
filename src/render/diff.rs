//! A comparison as the terminal shows it: regressions first, then other changes.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;

use itertools::Itertools;

use super::Verbosity;
use super::block::Block;
use super::finding::{cut, row};
use super::release::{text, which, without_arch};
use super::style::{BAD, BOLD, GOOD};
use crate::diagnostic::advice::{Advice, Case, advise};
use crate::diagnostic::{Code, Problem, Severity};
use crate::diff::Comparison;
use crate::diff::exports::{RemovedExport, RemovedExports};
use crate::diff::floor::FloorChange;
use crate::diff::offers::{self, Offer};
use crate::diff::pair::{Libraries, Pair};
use crate::platform::PlatformTag;
use crate::report::release::{
    Release, SharedFindings, Wheel, project_and_version, title, wheel_name,
};
use crate::report::{Finding, InputKind, Report};
use crate::text::{Text, by_family, count, grouped, list, runs};

const NAMES_SHOWN: usize = 5;
/// What the new findings of a release should fit in.
const FINDING_LINES: usize = 30;
const LONGEST_LINE: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Regression,
    Accepted,
    Changed,
    Better,
}

#[derive(Clone)]
struct Change {
    mark: Mark,
    /// For a regression, accepted or not.
    problem: Option<Problem>,
    text: String,
    details: Vec<String>,
    /// The wheels that have it, where a release is told as one.
    which: String,
}

/// A new build, and the pair that it is in unless it succeeds no old one.
struct Successor<'a> {
    label: &'a str,
    pair: Option<&'a Pair>,
    gained: &'a [Finding],
    errors_count: bool,
}

/// Every kind of regression, in the order of the last line.
const REGRESSIONS: [Problem; 9] = [
    Problem::FloorRaised,
    Problem::InstructionsGained,
    Problem::DistributionsLost,
    Problem::PlatformLost,
    Problem::PythonLost,
    Problem::RemovedExtension,
    Problem::RemovedModule,
    Problem::ExportsRemoved,
    Problem::ErrorsGained,
];

fn changed(text: String) -> Change {
    Change { mark: Mark::Changed, problem: None, text, details: Vec::new(), which: String::new() }
}

fn better(text: String) -> Change {
    Change { mark: Mark::Better, ..changed(text) }
}

impl Change {
    fn regression(self, problem: Problem, counts: bool) -> Change {
        let mark = if counts { Mark::Regression } else { Mark::Accepted };
        Change { mark, problem: Some(problem), ..self }
    }

    fn of_pair(self, problem: Problem, pair: &Pair) -> Change {
        let counts = pair.regressions.contains(&problem.code());
        self.regression(problem, counts)
    }
}

fn advice(problem: &Problem) -> Advice {
    advise(problem, &Case::default())
}

struct Writer<'a> {
    verbosity: Verbosity,
    out: &'a mut dyn Write,
}

pub fn write(comparison: &Comparison, verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer { verbosity, out };
    let pairs = comparison.pairs.iter().map(|pair| Successor {
        label: &pair.new,
        pair: Some(pair),
        gained: &pair.findings_gained,
        errors_count: pair.regressions.contains(&Code::ErrorsGained),
    });
    let added = comparison.added.iter().map(|added| Successor {
        label: &added.new,
        pair: None,
        gained: &added.findings_gained,
        errors_count: added.regression,
    });
    let release_of = |label| wheel_name(label).map(|name| project_and_version(&name));
    let releases = grouped(pairs.chain(added).map(|it| (release_of(it.label), it)));
    for (release, members) in releases {
        if release.is_some() && members.len() > 1 && verbosity != Verbosity::Verbose {
            writer.release(&members)?;
        } else {
            members.iter().try_for_each(|member| writer.alone(member))?;
        }
    }
    writer.section("platforms and Pythons", writer.offers(comparison))?;
    let mut counts = format!("{} compared", count(comparison.pairs.len(), "pair"));
    let further = [
        (comparison.removed.len(), "only in the old release"),
        (comparison.added.len(), "only in the new release"),
        (comparison.superseded.len(), "left out, as a later version lies beside them"),
    ];
    for (number, what) in further.into_iter().filter(|&(number, _)| number > 0) {
        counts += &format!(", {number} {what}");
    }
    let found = REGRESSIONS.iter().filter(|it| comparison.regressions.contains(&it.code()));
    let reasons = found.map(|problem| advice(problem).message).collect_vec();
    if !reasons.is_empty() {
        writeln!(out, "{BAD}regression{BAD:#}: {}; {counts}", list(&reasons, REGRESSIONS.len()))?;
    } else if verbosity > Verbosity::Quiet {
        writeln!(out, "{GOOD}ok{GOOD:#}: no regression; {counts}")?;
    }
    Ok(())
}

impl Writer<'_> {
    fn shows(&self, finding: &Finding) -> bool {
        match self.verbosity {
            Verbosity::Quiet => finding.severity == Severity::Error,
            Verbosity::Normal => finding.severity > Severity::Note,
            Verbosity::Verbose => true,
        }
    }

    fn alone(&mut self, one: &Successor<'_>) -> io::Result<()> {
        let (heading, mut changes) = match one.pair {
            Some(pair) => (format!("{}\n  -> {}", pair.old, pair.new), self.changes(pair)),
            None => (format!("{} (new)", one.label), Vec::new()),
        };
        let mended = one.pair.iter().flat_map(|pair| &pair.findings_mended);
        changes.extend(mended.filter(|finding| self.shows(finding)).map(fixed));
        let gained = Vec::from_iter(one.gained.iter().filter(|finding| self.shows(finding)));
        changes.extend(announce(&gained, one.errors_count));
        if self.section(&heading, changes)? {
            super::finding::write_all(&gained, self.verbosity, self.out)?;
        }
        Ok(())
    }

    /// Tells each change and each finding once, with the wheels that have it.
    fn release(&mut self, members: &[Successor<'_>]) -> io::Result<()> {
        let (mut gained, mut mended) = (SharedFindings::default(), SharedFindings::default());
        let (mut wheels, mut changes) = (Vec::new(), Vec::new());
        // One new wheel may succeed several old ones.
        for (label, successors) in grouped(members.iter().map(|member| (member.label, member))) {
            let report_of = |findings: Vec<&Finding>| {
                let findings = findings.into_iter().unique_by(|it| &it.fingerprint).cloned();
                Report::new(label, InputKind::Wheel, findings.collect())
            };
            let pairs = || successors.iter().filter_map(|successor| successor.pair);
            let report = report_of(successors.iter().flat_map(|it| it.gained).collect());
            let wheel = wheel_name(label).and_then(|name| Wheel::new(wheels.len(), &report, &name));
            let Some(wheel) = wheel.map(Rc::new) else { continue };
            gained.add(&wheel, &report, |finding| self.shows(finding));
            let report = report_of(pairs().flat_map(|pair| &pair.findings_mended).collect());
            mended.add(&wheel, &report, |finding| self.shows(finding));
            changes
                .extend(pairs().flat_map(|pair| self.changes(pair)).map(|it| (it, wheel.clone())));
            wheels.push(wheel);
        }
        let mut changes = once_each(changes, &wheels);
        for shared in mended.word(|some| which(&wheels, some)) {
            changes.push(Change { which: shared.which, ..fixed(&shared.finding) });
        }
        let findings = gained.word(|some| which(&wheels, some));
        let errors_count = members.iter().any(|member| member.errors_count);
        changes
            .extend(announce(&Vec::from_iter(findings.iter().map(|it| &it.finding)), errors_count));
        let old = members.iter().find_map(|member| wheel_name(&member.pair?.old));
        let old = old.map(|name| format!("{} -> ", title(&name))).unwrap_or_default();
        let Some(title) = wheels.first().map(|wheel| wheel.title.clone()) else { return Ok(()) };
        if self.section(&format!("{old}{title}: {}", count(wheels.len(), "wheel")), changes)? {
            let release = Release { title, wheels, findings };
            let block = &mut Block::styled(self.out).fitted();
            text::write_all(&release, &Vec::from_iter(&release.findings), FINDING_LINES, block)?;
        }
        Ok(())
    }

    /// Returns whether there was anything to write.
    fn section(&mut self, heading: &str, mut changes: Vec<Change>) -> io::Result<bool> {
        changes.retain(|it| self.verbosity > Verbosity::Quiet || it.mark == Mark::Regression);
        let rank =
            |it: &Change| REGRESSIONS.iter().position(|one| it.problem.as_ref() == Some(one));
        changes.sort_by_key(|change| (change.mark, rank(change)));
        if changes.is_empty() {
            return Ok(false);
        }
        writeln!(self.out, "{BOLD}{heading}{BOLD:#}")?;
        changes.iter().try_for_each(|change| self.change(change))?;
        writeln!(self.out)?;
        Ok(true)
    }

    fn change(&mut self, change: &Change) -> io::Result<()> {
        let (style, word) = match change.mark {
            Mark::Regression => (BAD, "regression"),
            Mark::Accepted => (BOLD, "accepted"),
            Mark::Changed => (BOLD, "changed"),
            Mark::Better => (GOOD, "better"),
        };
        let code = change.problem.as_ref().map(|problem| format!("[{}]", problem.code().name()));
        let code = code.unwrap_or_default();
        writeln!(self.out, "{style}{word}{code}{style:#}: {}", change.text)?;
        let most = self.verbosity.most(NAMES_SHOWN);
        let mut block = Block::styled(self.out);
        block.labelled("wheels", &change.which)?;
        for detail in change.details.iter().take(most) {
            block.line(&cut(detail, self.verbosity.most(LONGEST_LINE)))?;
        }
        block.more(change.details.len().saturating_sub(most))?;
        match &change.problem {
            Some(problem)
                if change.mark == Mark::Regression && self.verbosity > Verbosity::Quiet =>
            {
                block.labelled("help", &advice(problem).help)
            }
            _ => Ok(()),
        }
    }

    fn changes(&self, pair: &Pair) -> Vec<Change> {
        let (mut changes, most) = (Vec::new(), self.verbosity.most(NAMES_SHOWN));
        if let Some(moved) = &pair.floor {
            let mut change = floor(moved);
            if moved.raised {
                change = change.of_pair(Problem::FloorRaised, pair);
            }
            changes.push(change);
        }
        for set in &pair.instructions_gained {
            let text = format!("it now needs a processor with {set} instructions");
            changes.push(changed(text).of_pair(Problem::InstructionsGained, pair));
        }
        if !pair.distributions_lost.is_empty() {
            let text = format!("no longer works on {}", by_family(&pair.distributions_lost));
            changes.push(changed(text).of_pair(Problem::DistributionsLost, pair));
        }
        let removed = [
            (&pair.extensions_removed, Problem::RemovedExtension),
            (&pair.modules_removed, Problem::RemovedModule),
        ];
        for (names, problem) in removed.into_iter().filter(|(names, _)| !names.is_empty()) {
            let text = format!("no longer holds {}", list(names, most));
            changes.push(changed(text).of_pair(problem, pair));
        }
        changes.extend(pair.exports_removed.iter().map(exports));
        let Libraries { newly_needed, no_longer_needed, newly_bundled, dropped, updated } =
            &pair.libraries;
        let updated = Text::all(updated.iter().map(|it| format!("{} -> {}", it.old, it.new)));
        let lists = [
            ("newly requires", &pair.requirements_added),
            ("no longer requires", &pair.requirements_removed),
            ("newly needs", newly_needed),
            ("no longer needs", no_longer_needed),
            ("newly bundles", newly_bundled),
            ("no longer bundles", dropped),
            ("updates the bundled", &updated),
        ];
        for (verb, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            changes.push(changed(format!("{verb} {}", list(names, most))));
        }
        if !pair.distributions_gained.is_empty() {
            let gained = by_family(&pair.distributions_gained);
            changes.push(better(format!("now also works on {gained}")));
        }
        changes
    }

    fn offers(&self, comparison: &Comparison) -> Vec<Change> {
        let mut changes = Vec::new();
        for (is_whole, counts) in [(true, true), (false, true), (true, false), (false, false)] {
            let mut lost: Vec<&Offer> = comparison.lost.iter().collect();
            lost.retain(|offer| (offer.whole_platform, offer.regression) == (is_whole, counts));
            for line in self.offer_lines(&lost) {
                let change = changed(format!("lost {line}"));
                changes.push(change.regression(offers::loss(is_whole), counts));
            }
        }
        let gained = self.offer_lines(&Vec::from_iter(&comparison.gained));
        changes.extend(gained.iter().map(|line| better(format!("gained {line}"))));
        changes
    }

    /// A Python that is dropped everywhere takes one line, not one for each platform.
    fn offer_lines(&self, offers: &[&Offer]) -> Vec<String> {
        let mut lines: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for Offer { project, platform, pythons, whole_platform, .. } in offers {
            let what = match whole_platform {
                true => project.to_string(),
                false => format!("{project} for Python {}", runs(pythons)),
            };
            let others = "platforms without a wheel of their own";
            lines.entry(what).or_default().push(if platform == "any" { others } else { platform });
        }
        let most = self.verbosity.most(12);
        lines.iter().map(|(what, on)| format!("{what} on {}", list(on, most))).collect()
    }
}

/// Joins the changes that read the same. The first wheel's details stand for all.
fn once_each(changes: Vec<(Change, Rc<Wheel>)>, all: &[Rc<Wheel>]) -> Vec<Change> {
    let mut joined = Vec::new();
    for (_, alike) in grouped(changes.iter().map(|one| ((one.0.mark, &one.0.text), one))) {
        let wheels = alike.iter().map(|(_, wheel)| wheel.clone()).unique_by(|it| it.position);
        let (first, _) = alike[0];
        let mut which = which(all, &wheels.collect_vec());
        if alike.iter().any(|(change, _)| change.details != first.details) {
            which += "; details vary, and -v shows each wheel";
        }
        joined.push(Change { which, ..first.clone() });
    }
    joined
}

/// The line that leads to the new findings, which have the gravest first.
fn announce(gained: &[&Finding], errors_count: bool) -> Option<Change> {
    let change = changed(format!("{}, shown below", count(gained.len(), "new finding")));
    Some(match gained.first()?.severity {
        Severity::Error => change.regression(Problem::ErrorsGained, errors_count),
        Severity::Warning | Severity::Note => change,
    })
}

fn fixed(finding: &Finding) -> Change {
    let Finding { severity, message, files, .. } = finding;
    let details = files.iter().map(|file| format!("in {file}")).collect();
    Change { details, ..better(format!("fixed {severity}[{}]: {message}", finding.code())) }
}

fn floor(floor: &FloorChange) -> Change {
    let short = |tag: &str| without_arch(&PlatformTag::parse(tag));
    let moved = |old: &Option<String>, new: &Option<String>| {
        let [old, new] = [old, new].map(|tag| tag.as_deref().map_or("none".to_owned(), short));
        (old != new).then(|| format!("went from {old} to {new}"))
    };
    let tag = moved(&floor.old_tag, &floor.new_tag);
    let needs = moved(&floor.old_needs, &floor.new_needs);
    let mut details: Vec<String> = Vec::new();
    if let (true, None, Some(needs)) = (floor.raised, &needs, &floor.new_needs) {
        details.push(format!("the code would still allow {}", short(needs)));
    }
    for finding in &floor.raised_by {
        if finding.subjects.is_empty() {
            details.push(format!("raised by {}", finding.message));
        }
        for row in finding.subjects.iter().map(|subject| row(subject, finding)) {
            details.push(format!("raised by {}  {}", row.name, row.remark).trim_end().to_owned());
        }
    }
    let needs = needs.filter(|needs| tag.as_ref() != Some(needs));
    let needs = needs.map(|moved| format!("the oldest tag that the code allows {moved}"));
    let tag = tag.map(|moved| format!("the oldest tag {moved}"));
    Change { details, ..changed(tag.into_iter().chain(needs).join("; ")) }
}

fn exports(removed: &RemovedExports) -> Change {
    let (library, exports) = (&removed.library, count(removed.symbols.len(), "export"));
    let text = match &removed.new_soname {
        None => format!("{library} is gone, and its {exports} with it"),
        Some(same) if *same == removed.soname && !removed.regression && !removed.accepted => {
            format!("{library} lost {exports} that others seem not to use")
        }
        Some(same) if *same == removed.soname => format!("{library} lost {exports}"),
        Some(new) => format!("{library} lost {exports}, under the new soname {new}"),
    };
    let name = |RemovedExport { name, version, demangled }: &RemovedExport| {
        let version = version.as_ref().map(|version| format!("@{version}"));
        format!("{}{}", demangled.as_ref().unwrap_or(name), version.unwrap_or_default())
    };
    // A constructor has two symbols that read the same.
    let details = removed.symbols.iter().map(name).dedup().collect();
    let change = Change { details, ..changed(text) };
    match removed.regression || removed.accepted {
        true => change.regression(Problem::ExportsRemoved, removed.regression),
        false => change,
    }
}
