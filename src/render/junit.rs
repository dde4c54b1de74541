//! `--format junit`: a test suite for each input, and a test case for each finding.

use std::io::{self, Write};
use std::rc::Rc;

use super::summary::summary;
use super::{Renderer, Verbosity};
use crate::report::{Finding, Report, Verdict};

#[derive(Default)]
pub(super) struct Junit {
    started: bool,
}

impl Junit {
    fn start(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if std::mem::replace(&mut self.started, true) {
            return Ok(());
        }
        writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"wheelabi\">")
    }
}

impl Renderer for Junit {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()> {
        self.start(out)?;
        let (input, summary) = (escape(&report.input), escape(&summary(report, false)));
        let mut cases: Vec<(String, String)> =
            report.findings.iter().map(|finding| case(report, finding)).collect();
        // An input with no failing finding gets a case of its own, so that it is seen at all.
        let own = match report.verdict {
            Verdict::Pass => Some(format!("<system-out>{summary}</system-out>")),
            Verdict::Fail => None,
            Verdict::Unreadable => {
                Some(format!("<error type=\"unreadable\" message=\"{summary}\">{summary}</error>"))
            }
        };
        cases.extend(own.map(|body| ("check".to_owned(), body)));
        let failures = report.findings.iter().filter(|finding| report.fails_for(finding)).count();
        let (tests, errors) = (cases.len(), usize::from(report.verdict == Verdict::Unreadable));
        writeln!(
            out,
            "  <testsuite name=\"{input}\" tests=\"{tests}\" failures=\"{failures}\" \
             errors=\"{errors}\" skipped=\"0\">"
        )?;
        for (name, body) in cases {
            writeln!(out, "    <testcase classname=\"{input}\" name=\"{name}\">")?;
            writeln!(out, "      {body}\n    </testcase>")?;
        }
        writeln!(out, "    <system-out>{summary}</system-out>\n  </testsuite>")
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.start(out)?;
        writeln!(out, "</testsuites>")
    }
}

/// A name and a body. Viewers drop cases whose names repeat, so the name has the file as well.
fn case(report: &Report, finding: &Finding) -> (String, String) {
    let (code, message) = (finding.code(), escape(&finding.message));
    let file = finding.file.as_deref().map(|file| format!(" ({})", escape(file)));
    let name = format!("{}[{code}]: {message}{}", finding.severity, file.unwrap_or_default());
    let text = escape(&super::finding::to_text(finding, Verbosity::Verbose));
    let body = match report.fails_for(finding) {
        true => format!("<failure type=\"{code}\" message=\"{message}\">{text}</failure>"),
        false => format!("<system-out>{text}</system-out>"),
    };
    (name, body)
}

/// Reports hold no character that XML forbids, so only markup needs care.
pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
