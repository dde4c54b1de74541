//! `--format html`: one page that fetches nothing and has no script. Its filters are style rules.

mod drawing;
mod graph;
mod input;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::rc::Rc;

use itertools::Itertools;

use super::block::Block;
use super::finding::write_details;
use super::junit::escape;
use super::release::grid::Grid;
use super::release::{Gatherer, Part};
use super::summary::{summary, word};
use super::{Renderer, Verbosity};
use crate::diagnostic::{Code, Severity};
use crate::report::overview::{Layout, Overview};
use crate::report::release::{Release, SharedFinding, State, Wheel};
use crate::report::{Finding, InputKind, Report};
use crate::text::count;

const STYLE: &str = include_str!("page.css");

/// The verdict comes first, so the page is held until the run ends.
#[derive(Default)]
pub struct Html {
    verbosity: Verbosity,
    gatherer: Gatherer,
    grids: String,
    findings: Vec<(Severity, Code, String)>,
    inputs: Vec<(State, String)>,
    /// What is said of a run over one input.
    summary: String,
}

/// The page of `show`.
pub fn write(overviews: &[Overview], verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let mut html = Html::new(verbosity);
    for overview in overviews {
        html.add(&Rc::new(overview.report.clone()), Some(&overview.layout));
    }
    html.finish(out)
}

impl Html {
    pub fn new(verbosity: Verbosity) -> Html {
        Html { verbosity, gatherer: Gatherer::new(verbosity), ..Html::default() }
    }

    fn add(&mut self, report: &Rc<Report>, layout: Option<&Layout>) {
        let (position, state) = (self.inputs.len(), report.state());
        self.inputs.push((state, input::section(position, report, layout)));
        if position == 0 && report.kind != InputKind::Configuration {
            self.summary = format!("{}: {}", report.input, summary(report, false));
        }
        for part in self.gatherer.add(report) {
            self.take(part);
        }
    }

    fn take(&mut self, part: Part) {
        match part {
            Part::Alone(position, report) | Part::Single(position, report, _) => {
                for finding in &report.findings {
                    let place = match (report.kind, &finding.distribution) {
                        (InputKind::Environment, Some(package)) => {
                            &format!("{package} in {}", report.input)
                        }
                        _ => &report.input,
                    };
                    let place = link(position, place);
                    self.finding(finding, finding.accept.as_deref().as_slice(), &place);
                }
            }
            Part::Release(release) => {
                self.grids += &grid(&release);
                for shared in &release.findings {
                    self.shared(shared, &format!("{}: {}", release.title, shared.which));
                }
            }
            Part::Notes(notes) => notes.iter().for_each(|note| self.shared(note, &note.which)),
        }
    }

    fn shared(&mut self, shared: &SharedFinding, which: &str) {
        let links = shared.wheels.iter().map(|wheel| link(wheel.position, &wheel.input));
        let varies = if shared.varies { "; details are from the first" } else { "" };
        let (which, links) = (escape(which), Vec::from_iter(links).join("<br>"));
        let place = format!("<details><summary>{which}{varies}</summary>{links}</details>");
        self.finding(&shared.finding, &shared.flags(), &place);
    }

    /// `place` is HTML.
    fn finding(&mut self, finding: &Finding, flags: &[&str], place: &str) {
        let details = Block::to_text(|block| {
            write_details(finding, self.verbosity, block)?;
            super::finding::write_accept(flags, block)
        });
        let (severity, code) = (finding.severity, finding.code());
        let html = format!(
            "<article class=\"is-{severity} is-{code}\"><h3><b class=\"{severity}\">{severity}\
             [{code}]</b> {}</h3>\n<div class=\"place\">{place}</div>\n<pre>{}</pre></article>\n",
            escape(&finding.message),
            escape(&details)
        );
        self.findings.push((severity, finding.code, html));
    }

    fn write_findings(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "<section id=\"findings\"><h2>Findings</h2>")?;
        if self.findings.is_empty() {
            return writeln!(out, "<p>There are none.</p></section>");
        }
        self.findings.sort_by_key(|(severity, ..)| std::cmp::Reverse(*severity));
        write!(out, "<form><p>")?;
        for (number, severity) in
            self.findings.iter().map(|(severity, ..)| severity).dedup_with_count()
        {
            let label = count(number, &severity.to_string());
            let input = format!("<input type=\"checkbox\" id=\"show-{severity}\" checked>");
            writeln!(out, "<label>{input} {label}</label>")?;
        }
        let radio = "<input type=\"radio\" name=\"code\"";
        writeln!(out, "</p><p><label>{radio} checked> all codes</label>")?;
        for code in self.codes() {
            writeln!(out, "<label>{radio} id=\"only-{code}\"> {code}</label>")?;
        }
        writeln!(out, "</p></form>")?;
        self.findings.iter().try_for_each(|(.., html)| out.write_all(html.as_bytes()))?;
        writeln!(out, "</section>")
    }

    fn codes(&self) -> BTreeSet<&'static str> {
        self.findings.iter().map(|(_, code, _)| code.name()).collect()
    }
}

impl Renderer for Html {
    fn report(&mut self, report: &Rc<Report>, _: &mut dyn Write) -> io::Result<()> {
        self.add(report, report.layout.as_deref());
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        for part in self.gatherer.finish() {
            self.take(part);
        }
        let tally = &self.gatherer.tally;
        let is_one = tally.verdicts.iter().sum::<usize>() == 1;
        let sentence = escape(&if is_one { self.summary.clone() } else { tally.sentence() });
        let verdict = word(tally.verdict());
        write!(
            out,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>wheelabi: {verdict}</title>\n<style>\n{STYLE}"
        )?;
        for code in self.codes() {
            let others = format!("article:not(.is-{code})");
            writeln!(out, "#findings:has(#only-{code}:checked) {others} {{ display: none }}")?;
        }
        writeln!(out, "</style>\n</head>\n<body>")?;
        writeln!(out, "<h1>wheelabi: <span class=\"{verdict}\">{verdict}</span></h1>")?;
        writeln!(out, "<p class=\"verdict\">{sentence}</p>\n{}", self.grids)?;
        self.write_findings(out)?;
        writeln!(out, "<section><h2>Inputs</h2>")?;
        self.inputs.sort_by_key(|(state, _)| std::cmp::Reverse(*state));
        for (position, (state, html)) in self.inputs.iter().enumerate() {
            let is_open = position == 0 && (is_one || *state > State::Ok);
            let open = if is_open { " open" } else { "" };
            writeln!(out, "<details class=\"input\"{open}>{html}</details>")?;
        }
        writeln!(out, "</section>\n</body>\n</html>")
    }
}

fn link(position: usize, text: &str) -> String {
    format!("<a href=\"#input-{position}\">{}</a>", escape(text))
}

fn grid(release: &Release) -> String {
    let grid = Grid::of(&release.wheels);
    let mut html = format!(
        "<section><h2>{}</h2>\n<div class=\"scroll\"><table class=\"grid\"><tr><td></td>",
        escape(&release.title)
    );
    for python in &grid.pythons {
        html += &format!("<th scope=\"col\">{}</th>", escape(python));
    }
    for row in &grid.rows {
        html += &format!("</tr>\n<tr><th scope=\"row\">{}</th>", escape(&row.platform.to_string()));
        for cell in &row.cells {
            html += &match cell {
                Some(Wheel { state, position, .. }) => {
                    format!("<td class=\"{state}\">{}</td>", link(*position, state.into()))
                }
                None => "<td class=\"dim\">-</td>".to_owned(),
            };
        }
    }
    html + "</tr></table></div></section>\n"
}
