//! The report for a terminal: the table of gaps, then a finding for each.

use std::io::{self, Write};

use anstyle::Style;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::Verbosity;
use super::block::Block;
use super::style::{BAD, BOLD, DOUBTFUL, GOOD, padded};
use crate::coverage::report::{
    Cell, Column, Finding, Gap, PlacedRemedy, Report, Row, Status, describe,
};
use crate::diagnostic::{Code, Severity};
use crate::report::Verdict;
use crate::text::{self, Text};

/// Targets that would make the table wider than this go into another below it.
const TABLE_WIDTH: usize = 100;
/// The longest word in a cell, and the gap after it.
const CELL_WIDTH: usize = 9;

pub fn write(report: &Report, verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    if verbosity == Verbosity::Quiet {
        return findings(out, report, verbosity);
    }
    let is_verbose = verbosity == Verbosity::Verbose;
    let needed = report.packages.iter().filter(|row| row.worst() != Status::NotNeeded);
    let (gaps, covered): (Vec<&Row>, Vec<&Row>) =
        needed.partition(|row| row.worst() < Status::Wheel);
    let packages = text::count(gaps.len() + covered.len(), "package");
    writeln!(out, "{BOLD}{}{BOLD:#}: {packages} to install", report.input)?;
    for assumption in &report.assumptions {
        writeln!(out, "  assuming {}", assumption)?;
    }
    let shown = if is_verbose { report.packages.iter().collect() } else { gaps };
    if !shown.is_empty() {
        tables(out, &report.environments, &shown)?;
    }
    if is_verbose {
        chosen_files(out, report)?;
    }
    writeln!(out)?;
    findings(out, report, verbosity)?;
    for note in &report.notes {
        writeln!(out, "{BOLD}note{BOLD:#}: {}", note)?;
    }
    summary(out, report, covered.len(), is_verbose)?;
    super::terminal::write_install_lines(&report.system_packages, out)
}

fn tables(out: &mut dyn Write, columns: &[Column], rows: &[&Row]) -> io::Result<()> {
    let labels = rows.iter().map(|row| row.label().width());
    let label_width = labels.max().unwrap_or(0).clamp("package".len(), TABLE_WIDTH / 2) + 2;
    let mut block: Vec<&[Column]> = Vec::new();
    for target in columns.chunk_by(|a, b| a.target == b.target) {
        let used: usize = block.iter().map(|target| width(target)).sum();
        if !block.is_empty() && label_width + used + width(target) > TABLE_WIDTH {
            table(out, &std::mem::take(&mut block), rows, label_width)?;
        }
        block.push(target);
    }
    if block.is_empty() { Ok(()) } else { table(out, &block, rows, label_width) }
}

/// The width of one target's columns.
fn width(target: &[Column]) -> usize {
    (target.len() * CELL_WIDTH).max(target[0].target.width() + 2)
}

fn table(
    out: &mut dyn Write,
    targets: &[&[Column]],
    rows: &[&Row],
    first: usize,
) -> io::Result<()> {
    let mut names = " ".repeat(first);
    for target in targets {
        names += &padded(&target[0].target, width(target));
    }
    writeln!(out, "\n{BOLD}{}{BOLD:#}", names.trim_end())?;
    let pythons = line("package", first, targets, |column| (&column.python, Style::new()));
    writeln!(out, "{BOLD}{pythons}{BOLD:#}")?;
    for row in rows {
        let cells = line(&row.label(), first, targets, |column| {
            let cell = row.coverage.iter().find(|cell| cell.column == *column);
            word(cell.map_or(Status::NotNeeded, |cell| cell.status))
        });
        writeln!(out, "{cells}")?;
    }
    Ok(())
}

fn line<'a>(
    label: &str,
    label_width: usize,
    targets: &[&'a [Column]],
    cell: impl Fn(&'a Column) -> (&'a str, Style),
) -> String {
    let mut line = padded(label, label_width - 2) + "  ";
    for target in targets {
        for (word, style) in target.iter().map(&cell) {
            let padding = " ".repeat(CELL_WIDTH.saturating_sub(word.width()));
            line += &format!("{style}{word}{style:#}{padding}");
        }
        line += &" ".repeat(width(target) - target.len() * CELL_WIDTH);
    }
    line.trim_end().to_owned()
}

fn word(status: Status) -> (&'static str, Style) {
    match status {
        Status::Nothing => ("NOTHING", BAD),
        Status::Broken => ("BROKEN", BAD),
        Status::Source => ("source", DOUBTFUL),
        Status::Unknown => ("unknown", DOUBTFUL),
        Status::Wheel => ("wheel", Style::new()),
        Status::Local => ("local", Style::new()),
        Status::NotNeeded => ("-", Style::new()),
    }
}

fn chosen_files(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    writeln!(out, "\n{BOLD}files that an installer takes{BOLD:#}")?;
    for row in &report.packages {
        for file in row.coverage.iter().flat_map(|cell| &cell.file).sorted().dedup() {
            let takes_it = |cell: &&Cell| cell.file.as_ref() == Some(file);
            let some: Vec<_> =
                row.coverage.iter().filter(takes_it).map(|it| it.column.clone()).collect();
            let places = describe(&some, &report.environments);
            writeln!(out, "  {file}: {places}")?;
        }
    }
    Ok(())
}

fn findings(out: &mut dyn Write, report: &Report, verbosity: Verbosity) -> io::Result<()> {
    for finding in report.findings.iter().filter(|finding| is_shown(finding, report, verbosity)) {
        match finding {
            Finding::Gap(gap) => write_gap(out, gap, verbosity)?,
            Finding::InWheel { wheel, environments, finding } => {
                let places = describe(environments, &report.environments);
                writeln!(out, "{BOLD}{}{BOLD:#}, chosen for {}", wheel, places)?;
                super::finding::write_all(&[finding], verbosity, out)?;
            }
        }
    }
    for PlacedRemedy { environments, remedy } in &report.remedies {
        let mut block = Block::styled(out);
        let (style, word) = if remedy.fix.is_some() { (GOOD, "fix") } else { (BOLD, "note") };
        block.lead(style, word, Style::new(), &remedy.message)?;
        if environments.len() < report.environments.len() {
            block.labelled("for", &describe(environments, &report.environments))?;
        }
        if let Some(fix) = &remedy.fix {
            for pin in [&fix.requirement].into_iter().chain(&fix.further) {
                block.verbatim("pin", pin)?;
            }
            block.verbatim("pip", &fix.pip)?;
            block.verbatim("uv", &fix.uv)?;
        }
        block.end()?;
    }
    Ok(())
}

/// Notes wait for `-v`, but for those on what was not checked.
fn is_shown(finding: &Finding, report: &Report, verbosity: Verbosity) -> bool {
    match (verbosity, finding) {
        (Verbosity::Quiet, _) => finding.severity() >= report.least_failing(),
        (Verbosity::Normal, Finding::InWheel { finding, .. }) => {
            finding.severity > Severity::Note || finding.code == Code::Unverified
        }
        _ => true,
    }
}

fn write_gap(out: &mut dyn Write, gap: &Gap, verbosity: Verbosity) -> io::Result<()> {
    let mut block = Block::styled(out);
    block.headline(gap.severity, gap.code, &gap.message)?;
    for note in &gap.notes {
        block.line(note)?;
    }
    if let (Some(name), [_, ..]) = (&gap.package, &gap.chain[..]) {
        block.line(&format!("needed through {} -> {name}", text::joined(&gap.chain, " -> ")))?;
    }
    // Source builds come by the dozen on a rare platform, and their help never differs.
    if gap.code != Code::SourceOnly || verbosity == Verbosity::Verbose {
        block.verbatim("help", &gap.help)?;
    }
    block.end()
}

fn summary(out: &mut dyn Write, report: &Report, covered: usize, verbose: bool) -> io::Result<()> {
    if covered > 0 {
        let places = everywhere(&report.environments);
        let hint = if verbose { "" } else { " (-v lists the wheels)" };
        let packages = text::count(covered, "package");
        writeln!(out, "{packages} fully covered for {}{hint}", places)?;
    }
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    let (verdict, style) =
        if report.verdict == Verdict::Pass { ("ok", GOOD) } else { ("failed", BAD) };
    let checked = match report.wheels_checked {
        0 if report.could_fetch => {
            "no wheel's contents were checked (--online does that)".to_owned()
        }
        0 => "no wheel's contents were checked".to_owned(),
        count => format!("the contents of {} were checked", text::count(count, "wheel")),
    };
    let hashes = match report.hashes_unchecked {
        0 => String::new(),
        count => format!(
            ", but not the hashes of {}, as only parts were fetched",
            text::count(count, "wheel")
        ),
    };
    let counts = [text::count(errors, "error"), text::count(warnings, "warning")].join(", ");
    writeln!(out, "{style}{verdict}{style:#}: {counts}; {checked}{hashes}")
}

/// `Python 3.12 and 3.13 on win_amd64`
fn everywhere(columns: &[Column]) -> String {
    let distinct = |field: fn(&Column) -> &Text| {
        text::list(&columns.iter().map(field).unique().collect_vec(), 3)
    };
    format!("Python {} on {}", distinct(|it| &it.python), distinct(|it| &it.target))
}
