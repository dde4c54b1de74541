//! `--format github`: workflow commands that GitHub Actions shows as annotations.

use std::io::{self, Write};
use std::rc::Rc;

use super::release::grid::Grid;
use super::release::{Gatherer, Part, text};
use super::style::WIDEST;
use super::summary::{summary, word};
use super::{Renderer, Verbosity, finding};
use crate::diagnostic::Severity;
use crate::report::Report;
use crate::report::release::SharedFinding;

pub(super) struct Github {
    verbosity: Verbosity,
    gatherer: Gatherer,
}

impl Github {
    pub fn new(verbosity: Verbosity) -> Github {
        Github { verbosity, gatherer: Gatherer::new(verbosity) }
    }

    fn write(&self, parts: Vec<Part>, out: &mut dyn Write) -> io::Result<()> {
        for part in parts {
            match part {
                Part::Alone(_, report) => self.write_alone(&report, out)?,
                Part::Single(_, report, _) => self.write_findings(&report, out)?,
                Part::Release(release) => {
                    for shared in &release.findings {
                        write_shared(&format!("{}: ", release.title), shared, out)?;
                    }
                    writeln!(out, "{}", release.title)?;
                    Grid::of(&release.wheels).write(WIDEST, false, out)?;
                }
                Part::Notes(notes) => notes.iter().try_for_each(|it| write_shared("", it, out))?,
            }
        }
        Ok(())
    }

    fn write_alone(&self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let input = &report.input;
        if let Some(cause) = &report.error {
            let message = format!("{input}: {cause}");
            return annotate(Severity::Error, input, "unreadable", &message, out);
        }
        self.write_findings(report, out)?;
        writeln!(out, "{}: {input}: {}", word(report.verdict), summary(report, false))
    }

    fn write_findings(&self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        report.findings.iter().try_for_each(|finding| {
            // The log shows the message alone, so that names the input too.
            let message =
                format!("{}: {}", report.input, finding::to_text(finding, self.verbosity));
            annotate(finding.severity, &report.input, finding.code(), &message, out)
        })
    }
}

impl Renderer for Github {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()> {
        let parts = self.gatherer.add(report);
        self.write(parts, out)
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let parts = self.gatherer.finish();
        self.write(parts, out)?;
        let tally = &self.gatherer.tally;
        if tally.has_several_wheels() {
            writeln!(out, "{}: {}", word(tally.verdict()), tally.sentence())?;
        }
        Ok(())
    }
}

/// An annotation has one file, so the first wheel stands for the others.
fn write_shared(lead: &str, shared: &SharedFinding, out: &mut dyn Write) -> io::Result<()> {
    let message = format!("{lead}{}", text::to_text(shared));
    let file = &shared.wheels[0].input;
    annotate(shared.finding.severity, file, shared.finding.code(), &message, out)
}

fn annotate(
    severity: Severity,
    file: &str,
    code: &str,
    message: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let (file, title) = (property(file), property(&format!("wheelabi: {code}")));
    writeln!(out, "::{level} file={file},title={title}::{}", data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
