//! `--format markdown`: the findings and a table of the inputs, for a job summary.

use std::io::{self, Write};
use std::rc::Rc;

use super::release::grid::Grid;
use super::release::{Gatherer, Part, text};
use super::summary::{summary, word};
use super::{Renderer, Verbosity, finding};
use crate::diagnostic::Severity;
use crate::report::release::{Release, State};
use crate::report::{Report, Verdict};
use crate::text::count;

const LONGEST_LABEL: usize = 60;

/// The table of inputs that are told by themselves comes first, so text is held until the run ends.
#[derive(Default)]
pub(super) struct Markdown {
    verbosity: Verbosity,
    gatherer: Gatherer,
    rows: String,
    details: String,
}

impl Markdown {
    pub fn new(verbosity: Verbosity) -> Markdown {
        Markdown { verbosity, gatherer: Gatherer::new(verbosity), ..Markdown::default() }
    }

    fn take(&mut self, part: Part) {
        match part {
            Part::Alone(_, report) => self.alone(&report, &summary(&report, false)),
            Part::Single(_, report, summary) => self.alone(&report, &summary),
            Part::Release(release) => {
                self.details += &format!("\n### {}\n", inline(&release.title));
                for shared in &release.findings {
                    self.details += &block(&text::to_text(shared));
                }
                self.details += &grid(&release);
            }
            Part::Notes(notes) => {
                self.details += &folded(&Vec::from_iter(notes.iter().map(text::to_text)));
            }
        }
    }

    fn alone(&mut self, report: &Report, summary: &str) {
        let bold = if report.verdict == Verdict::Pass { "" } else { "**" };
        let (verdict, input, summary) =
            (word(report.verdict), inline(&report.input), inline(summary));
        self.rows += &format!("| {bold}{verdict}{bold} | <code>{input}</code> | {summary} |\n");
        if report.findings.is_empty() {
            return;
        }
        self.details += &format!("\n### <code>{input}</code>\n");
        let mut notes = Vec::new();
        for finding in &report.findings {
            let text = finding::to_text(finding, self.verbosity);
            match finding.severity {
                Severity::Note => notes.push(text),
                _ => self.details += &block(&text),
            }
        }
        self.details += &folded(&notes);
    }
}

impl Renderer for Markdown {
    fn report(&mut self, report: &Rc<Report>, _: &mut dyn Write) -> io::Result<()> {
        self.gatherer.add(report).into_iter().for_each(|part| self.take(part));
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.gatherer.finish().into_iter().for_each(|part| self.take(part));
        writeln!(out, "## wheelabi")?;
        if !self.rows.is_empty() {
            write!(out, "\n| result | input | summary |\n|---|---|---|\n{}", self.rows)?;
        }
        write!(out, "{}", self.details)?;
        let tally = &self.gatherer.tally;
        if tally.has_several_wheels() {
            writeln!(out, "\n**{}**: {}", word(tally.verdict()), inline(&tally.sentence()))?;
        }
        Ok(())
    }
}

/// Markdown is not read inside `<pre>`, and the escaped text cannot close it.
fn block(text: &str) -> String {
    format!("\n<pre>\n{}\n</pre>\n", text.replace('&', "&amp;").replace('<', "&lt;"))
}

fn folded(notes: &[String]) -> String {
    if notes.is_empty() {
        return String::new();
    }
    let blocks: String = notes.iter().map(|note| block(note)).collect();
    format!("\n<details><summary>{}</summary>\n{blocks}\n</details>\n", count(notes.len(), "note"))
}

fn grid(release: &Release) -> String {
    let grid = Grid::of(&release.wheels);
    let pythons = Vec::from_iter(grid.pythons.iter().map(|python| inline(python)));
    let rule = ":-:|".repeat(pythons.len());
    let mut table = format!("\n| platform | {} |\n|---|{rule}\n", pythons.join(" | "));
    for (label, states) in grid.lines(LONGEST_LABEL) {
        let cells = states.into_iter().map(|state| match state {
            None => "-".to_owned(),
            Some(State::Ok) => State::Ok.to_string(),
            Some(state) => format!("**{state}**"),
        });
        table += &format!("| {} | {} |\n", inline(&label), Vec::from_iter(cells).join(" | "));
    }
    table
}

/// Spells as character references whatever could start markup, a link or a table cell.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let is_markup = match character {
            // Inside a word, as in every wheel's name, it means nothing.
            '_' => {
                !before.ends_with(char::is_alphanumeric)
                    || !after.starts_with(char::is_alphanumeric)
            }
            ':' => !after.starts_with(' '),
            '.' => before.ends_with("www"),
            _ => "\\`*[]<>&|~$@#".contains(character),
        };
        match is_markup {
            true => escaped += &format!("&#{};", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}
