//! `--format markdown`: a table of the inputs, then their findings, for a job summary.

use std::io::{
    Write, {self},
};

use super::terminal::{summary, verdict};
use super::{Renderer, Verbosity};
use crate::diagnostic::Severity;
use crate::report::{Finding, Report, Verdict};
use crate::text::count;

/// The table comes first, so the text is held until the run ends.
#[derive(Default)]
pub(super) struct Markdown {
    verbosity: Verbosity,
    rows: String,
    details: String,
}

impl Markdown {
    pub fn new(verbosity: Verbosity) -> Markdown {
        Markdown { verbosity, ..Markdown::default() }
    }

    /// Markdown is not read inside `<pre>`, and the escaped text cannot close it.
    fn blocks(&self, findings: &[&Finding]) -> String {
        let block = |finding: &&Finding| {
            let text = super::finding::to_text(finding, self.verbosity);
            format!("\n<pre>\n{}\n</pre>\n", text.replace('&', "&amp;").replace('<', "&lt;"))
        };
        findings.iter().map(block).collect()
    }
}

impl Renderer for Markdown {
    fn report(&mut self, report: &Report, _: &mut dyn Write) -> io::Result<()> {
        let input = format!("<code>{}</code>", inline(&report.input));
        let bold = if report.verdict == Verdict::Pass { "" } else { "**" };
        let (verdict, summary) = (verdict(report), inline(&summary(report, false)));
        self.rows += &format!("| {bold}{verdict}{bold} | {input} | {summary} |\n");
        if report.findings.is_empty() {
            return Ok(());
        }
        let (notes, others): (Vec<&Finding>, Vec<&Finding>) =
            report.findings.iter().partition(|finding| finding.severity == Severity::Note);
        self.details += &format!("\n### {input}\n{}", self.blocks(&others));
        if !notes.is_empty() {
            let (title, blocks) = (count(notes.len(), "note"), self.blocks(&notes));
            self.details +=
                &format!("\n<details><summary>{title}</summary>\n{blocks}\n</details>\n");
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let Markdown { rows, details, .. } = self;
        write!(out, "## wheelabi\n\n| result | input | summary |\n|---|---|---|\n{rows}{details}")
    }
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
