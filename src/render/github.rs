//! `--format github`: workflow commands that GitHub Actions shows as annotations.

use std::io::{
    Write, {self},
};

use super::terminal::{summary, verdict};
use super::{Renderer, Verbosity};
use crate::diagnostic::Severity;
use crate::report::Report;

pub(super) struct Github(pub Verbosity);

impl Renderer for Github {
    fn report(&mut self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let input = &report.input;
        let mut annotate = |level: &str, code: &str, text: &str| {
            let (file, title) = (property(input), property(&format!("wheelabi: {code}")));
            // The log shows the message alone, so that names the input too.
            let message = data(&format!("{input}: {text}"));
            writeln!(out, "::{level} file={file},title={title}::{message}")
        };
        if let Some(cause) = &report.error {
            return annotate("error", "unreadable", cause);
        }
        for finding in &report.findings {
            let level = match finding.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Note => "notice",
            };
            annotate(level, finding.code(), &super::finding::to_text(finding, self.0))?;
        }
        writeln!(out, "{}: {input}: {}", verdict(report), summary(report, false))
    }

    fn finish(&mut self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
