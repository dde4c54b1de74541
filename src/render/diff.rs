//! A comparison as the terminal shows it: regressions first, then other changes.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;

use super::Verbosity;
use super::block::Block;
use super::finding::{cut, row};
use super::style::{BAD, BOLD, GOOD};
use crate::diagnostic::advice::{Advice, Case, advise};
use crate::diagnostic::{Code, Problem, Severity};
use crate::diff::Comparison;
use crate::diff::exports::{RemovedExport, RemovedExports};
use crate::diff::floor::FloorChange;
use crate::diff::offers::{self, Offer};
use crate::diff::pair::{Libraries, Pair};
use crate::report::Finding;
use crate::text::{Text, by_family, count, list, runs};

const NAMES_SHOWN: usize = 5;
const LONGEST_LINE: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Regression,
    Accepted,
    Changed,
    Better,
}

struct Change {
    mark: Mark,
    /// For a regression, accepted or not.
    problem: Option<Problem>,
    text: String,
    details: Vec<String>,
}

/// Every kind of regression, in the order of the last line.
const REGRESSIONS: [Problem; 8] = [
    Problem::FloorRaised,
    Problem::DistributionsLost,
    Problem::PlatformLost,
    Problem::PythonLost,
    Problem::RemovedExtension,
    Problem::RemovedModule,
    Problem::ExportsRemoved,
    Problem::ErrorsGained,
];

fn changed(text: String) -> Change {
    Change { mark: Mark::Changed, problem: None, text, details: Vec::new() }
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
    let mut changed = 0;
    for pair in &comparison.pairs {
        let heading = format!("{}\n  -> {}", pair.old, pair.new);
        let counts = pair.regressions.contains(&Code::ErrorsGained);
        let is_told =
            writer.section(&heading, writer.changes(pair), &pair.findings_gained, counts)?;
        changed += usize::from(is_told);
    }
    for added in &comparison.added {
        let heading = format!("{} (new)", added.new);
        writer.section(&heading, Vec::new(), &added.findings_gained, added.regression)?;
    }
    writer.section("platforms and Pythons", writer.offers(comparison), &[], false)?;
    let mut counts = format!("{} compared", count(comparison.pairs.len(), "pair"));
    let further = [
        (comparison.pairs.len() - changed, "with nothing to show"),
        (comparison.removed.len(), "only in the old"),
        (comparison.added.len(), "only in the new"),
        (comparison.superseded.len(), "left out for a later version"),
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

    /// Returns whether there was anything to write.
    fn section(
        &mut self,
        heading: &str,
        mut changes: Vec<Change>,
        gained: &[Finding],
        errors_count: bool,
    ) -> io::Result<bool> {
        let gained: Vec<&Finding> = gained.iter().filter(|finding| self.shows(finding)).collect();
        let text = format!("{} gained, shown below", count(gained.len(), "finding"));
        changes.extend(gained.first().map(|gravest| match gravest.severity {
            Severity::Error => changed(text).regression(Problem::ErrorsGained, errors_count),
            _ => changed(text),
        }));
        changes.retain(|it| self.verbosity > Verbosity::Quiet || it.mark == Mark::Regression);
        changes.sort_by_key(|change| change.mark);
        if changes.is_empty() {
            return Ok(false);
        }
        writeln!(self.out, "{BOLD}{heading}{BOLD:#}")?;
        changes.iter().try_for_each(|change| self.change(change))?;
        writeln!(self.out)?;
        super::finding::write_all(&gained, self.verbosity, self.out)?;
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
        for detail in change.details.iter().take(most) {
            block.line(&cut(detail, self.verbosity.most(LONGEST_LINE)))?;
        }
        block.more(change.details.len().saturating_sub(most))?;
        match (&change.problem, change.mark, self.verbosity) {
            (Some(problem), Mark::Regression, Verbosity::Verbose) => {
                block.line(&format!("help: {}", advice(problem).help))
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
        if !pair.distributions_lost.is_empty() {
            let text = format!("distributions lost: {}", by_family(&pair.distributions_lost));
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
            ("updates", &updated),
        ];
        for (verb, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            changes.push(changed(format!("{verb} {}", list(names, most))));
        }
        if !pair.distributions_gained.is_empty() {
            let gained = by_family(&pair.distributions_gained);
            changes.push(better(format!("distributions gained: {gained}")));
        }
        for finding in pair.findings_mended.iter().filter(|finding| self.shows(finding)) {
            let Finding { severity, message, files, .. } = finding;
            let text = format!("fixed {severity}[{}]: {message}", finding.code());
            let details = files.iter().map(|file| format!("in {file}")).collect();
            changes.push(Change { details, ..better(text) });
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

fn floor(floor: &FloorChange) -> Change {
    let moved = |what: &str, old: &Option<String>, new: &Option<String>| {
        let [old, new] = [old, new].map(|tag| tag.as_deref().unwrap_or("none"));
        (old != new).then(|| format!("{what} went from {old} to {new}"))
    };
    let tag = moved("the oldest tag", &floor.old_tag, &floor.new_tag);
    let needs = moved("the code's floor", &floor.old_needs, &floor.new_needs);
    let mut details: Vec<String> = Vec::new();
    if let (true, None, Some(needs)) = (floor.raised, &needs, &floor.new_needs) {
        details.push(format!("the code did not raise it: its floor is still {needs}"));
    }
    for finding in &floor.raised_by {
        if finding.subjects.is_empty() {
            details.push(format!("raised by {}", finding.message));
        }
        for row in finding.subjects.iter().map(|subject| row(subject, finding)) {
            details.push(format!("raised by {}  {}", row.name, row.remark).trim_end().to_owned());
        }
    }
    Change { details, ..changed(tag.into_iter().chain(needs).join("; ")) }
}

fn exports(removed: &RemovedExports) -> Change {
    let (library, exports) = (&removed.library, count(removed.symbols.len(), "export"));
    let text = match &removed.new_soname {
        None => format!("{library} is gone, and its {exports} with it"),
        Some(same) if *same == removed.soname && !removed.regression && !removed.accepted => {
            format!("{library} lost {exports}, seemingly internal")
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
