//! `--format html`: one page that fetches nothing and has no script. Its filters are style rules.

mod drawing;
mod finding;
mod graph;
mod input;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::rc::Rc;

use itertools::Itertools;

use self::input::{Section, anchor};
use super::release::grid::Grid;
use super::release::{Gatherer, Part};
use super::summary::{install_line, summary, word};
use super::{Renderer, Verbosity, junit};
use crate::diagnostic::{Code, Severity};
use crate::report::overview::{Layout, Overview};
use crate::report::release::{Release, SharedFinding, State, Wheel, title};
use crate::report::{Finding, InputKind, Report, SystemPackages};
use crate::text::{Text, count, list};

const NAMES_IN_TITLE: usize = 3;
const FAILING_SHOWN: usize = 20;
const STYLE: &str = include_str!("page.css");

/// The verdict comes first, so the page is held until the run ends.
#[derive(Default)]
pub struct Html {
    verbosity: Verbosity,
    gatherer: Gatherer,
    grids: String,
    findings: Vec<(Severity, Code, String)>,
    inputs: Vec<Section>,
    /// The releases, and the inputs that are no wheels.
    names: BTreeSet<Text>,
    lacking: Vec<SystemPackages>,
    /// What is said of a run over one input.
    summary: String,
}

/// The page of `show`.
pub fn write(overviews: &[Overview], verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    let mut html = Html::new(verbosity);
    for overview in overviews {
        html.add(&Rc::new(overview.report.clone()), &overview.layout);
    }
    html.finish(out)
}

impl Html {
    pub fn new(verbosity: Verbosity) -> Html {
        Html { verbosity, gatherer: Gatherer::new(verbosity), ..Html::default() }
    }

    fn add(&mut self, report: &Rc<Report>, layout: &Layout) {
        let position = self.inputs.len();
        self.inputs.push(input::section(position, report, layout, self.verbosity));
        SystemPackages::merge(&mut self.lacking, &report.system_packages);
        if let Some(name) = report.wheel_name() {
            self.names.insert(title(&name));
        } else if position == 0
            || !matches!(report.kind, InputKind::Configuration | InputKind::Sdist)
        {
            self.names.insert(Text::new(&report.input));
        }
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
                    let package = input::package_of(finding);
                    let place = if report.kind == InputKind::Environment && !package.is_empty() {
                        link(position, &package, &format!("{package} in {}", report.input))
                    } else {
                        link(position, "", &report.input)
                    };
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
        let links = shared.wheels.iter().map(|wheel| link(wheel.position, "", &wheel.input));
        let varies = if shared.varies { "; the details below are of the first" } else { "" };
        let (which, links) = (escape(which), finding::list(links.collect(), usize::MAX));
        let place = format!("<details><summary>{which}{varies}</summary>{links}</details>");
        self.finding(&shared.finding, &shared.flags(), &place);
    }

    /// `place` is HTML.
    fn finding(&mut self, finding: &Finding, flags: &[&str], place: &str) {
        let html = finding::article(finding, flags, place, self.verbosity);
        self.findings.push((finding.severity, finding.code, html));
    }

    /// The imports of an environment that fail, and the system packages that it lacks.
    fn write_failing(&self, out: &mut dyn Write) -> io::Result<()> {
        let failing = self.inputs.iter().flat_map(|input| input.failing.clone()).collect();
        let mut html = finding::list(failing, FAILING_SHOWN);
        for lacking in &self.lacking {
            if let Some(line) = install_line(lacking) {
                html +=
                    &format!("<p>To install on {}: {}</p>\n", escape(&lacking.target), code(&line));
            }
        }
        if html.is_empty() {
            return Ok(());
        }
        writeln!(out, "<section id=\"failing\"><h2>What fails</h2>\n{html}</section>")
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
        writeln!(out, "</p><p><label>{radio} id=\"all-codes\" checked> all codes</label>")?;
        for code in self.codes() {
            writeln!(out, "<label>{radio} id=\"only-{code}\"> {code}</label>")?;
        }
        writeln!(out, "</p></form>\n<p id=\"none\">No finding matches this filter.</p>")?;
        self.findings.iter().try_for_each(|(.., html)| out.write_all(html.as_bytes()))?;
        writeln!(out, "</section>")
    }

    fn codes(&self) -> BTreeSet<&'static str> {
        self.findings.iter().map(|(_, code, _)| code.name()).collect()
    }
}

impl Renderer for Html {
    fn report(&mut self, report: &Rc<Report>, _: &mut dyn Write) -> io::Result<()> {
        self.add(report, report.layout.as_deref().unwrap_or(&Layout::default()));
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
        let names = escape(&list(&Vec::from_iter(&self.names), NAMES_IN_TITLE));
        write!(
            out,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{names}: {verdict} - wheelabi</title>\n<style>\n{STYLE}"
        )?;
        for code in self.codes() {
            let others = format!("article:not(.is-{code})");
            writeln!(out, "#findings:has(#only-{code}:checked) {others} {{ display: none }}")?;
        }
        for (severity, code) in
            self.findings.iter().map(|(one, code, _)| (one, code.name())).unique()
        {
            let chosen = format!(
                ":has(#show-{severity}:checked):has(#all-codes:checked, #only-{code}:checked)"
            );
            writeln!(out, "#findings{chosen} #none {{ display: none }}")?;
        }
        writeln!(out, "</style>\n</head>\n<body>")?;
        writeln!(out, "<h1>{names}: <span class=\"{verdict}\">{verdict}</span></h1>")?;
        writeln!(out, "<p class=\"verdict\">{sentence}</p>\n{}", self.grids)?;
        self.write_failing(out)?;
        self.write_findings(out)?;
        writeln!(out, "<section><h2>Inputs</h2>")?;
        self.inputs.sort_by_key(|input| std::cmp::Reverse(input.state));
        for (position, Section { state, head, findings, body, .. }) in
            self.inputs.iter().enumerate()
        {
            let is_open = position == 0 && (is_one || *state > State::Ok);
            let open = if is_open { " open" } else { "" };
            // The findings of the only input stand just above.
            let findings = if self.inputs.len() == 1 { "" } else { findings };
            writeln!(out, "<details class=\"input\"{open}>{head}{findings}{body}</details>")?;
        }
        writeln!(out, "</section>\n</body>\n</html>")
    }
}

/// Symbols keep their raw names until they are written, so everything is made safe here.
fn escape(text: &str) -> String {
    junit::escape(&Text::new(text))
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

/// A sentence, with what it has in backquotes as code.
fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return escape(text);
    }
    let parts = text.split('`').enumerate();
    parts.map(|(at, part)| if at % 2 == 1 { code(part) } else { escape(part) }).collect()
}

fn link(position: usize, package: &str, text: &str) -> String {
    format!("<a href=\"#{}\">{}</a>", anchor(position, package), escape(text))
}

fn grid(release: &Release) -> String {
    let grid = Grid::of(&release.wheels);
    let mut html = format!(
        "<section><h2>{}</h2>\n<table class=\"grid\"><tr><td></td>",
        escape(&release.title)
    );
    for python in &grid.pythons {
        html += &format!("<th scope=\"col\">{}</th>", escape(python));
    }
    for row in &grid.rows {
        html += &format!("</tr>\n<tr><th scope=\"row\">{}</th>", escape(&row.platform.to_string()));
        for (cell, python) in row.cells.iter().zip(&grid.pythons) {
            html += &match cell {
                Some(Wheel { state, position, .. }) => {
                    let (id, python) = (anchor(*position, ""), escape(python));
                    format!(
                        "<td class=\"{state}\"><a href=\"#{id}\" data-python=\"{python}\">{state}</a></td>"
                    )
                }
                None => "<td class=\"dim\">-</td>".to_owned(),
            };
        }
    }
    html + "</tr></table></section>\n"
}
