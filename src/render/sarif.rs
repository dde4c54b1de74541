//! `--format sarif`: one SARIF 2.1.0 run, with its results written as they come.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::rc::Rc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::block::Block;
use super::{Renderer, Verbosity};
use crate::diagnostic::Code;
use crate::report::{Finding, Report};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Default)]
pub(super) struct Sarif {
    /// Empty until the first result has been written.
    codes: BTreeSet<Code>,
    unreadable: Vec<Value>,
    ignored: usize,
    baselined: usize,
}

fn start(out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#"{{"$schema": "{SCHEMA}", "version": "2.1.0", "runs": [{{"results": ["#)
}

impl Renderer for Sarif {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()> {
        self.ignored += report.ignored;
        self.baselined += report.baselined;
        self.unreadable.extend(report.error.iter().map(|cause| {
            json!({
                "level": "error",
                "message": message(&format!("{}: {cause}", report.input)),
                "locations": [location(report)],
            })
        }));
        for finding in &report.findings {
            if self.codes.is_empty() {
                start(out)?
            } else {
                write!(out, ", ")?
            }
            self.codes.insert(finding.code);
            serde_json::to_writer_pretty(&mut *out, &result(report, finding))?;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if self.codes.is_empty() {
            start(out)?;
        }
        let rules: Vec<Value> = self.codes.iter().copied().map(rule).collect();
        let version = env!("CARGO_PKG_VERSION");
        let tool = json!({"driver": {"name": "wheelabi", "version": version, "rules": rules}});
        let invocation = json!({
            "executionSuccessful": self.unreadable.is_empty(),
            "toolExecutionNotifications": self.unreadable,
        });
        let counts = json!({"ignored": self.ignored, "baselined": self.baselined});
        writeln!(
            out,
            r#"], "tool": {tool:#}, "invocations": [{invocation:#}], "properties": {counts}}}]}}"#
        )
    }
}

fn rule(code: Code) -> Value {
    let name = code.name();
    let page = code.page().unwrap_or_default();
    let summary = page.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    json!({
        "id": name,
        "shortDescription": {"text": name.replace('-', " ")},
        "fullDescription": {"text": summary},
        "help": {"text": page, "markdown": page},
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let mut location = location(report);
    // A member of a wheel is no file that a viewer could open.
    location["logicalLocations"] = (finding.files.iter())
        .map(|file| json!({"fullyQualifiedName": file, "kind": "module"}))
        .collect();
    let details =
        Block::to_text(|block| super::finding::write_details(finding, Verbosity::Normal, block));
    json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": message(&format!("{}\n{details}", finding.message)),
        "locations": [location],
        // GitHub reads only the second key.
        "partialFingerprints": {
            "wheelabi/v1": finding.fingerprint,
            "primaryLocationLineHash": finding.fingerprint,
        },
        "properties": {"finding": finding},
    })
}

/// In a SARIF message, `{0}` is a placeholder and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

/// A wheel has no lines. Given one, GitHub's upload action would hash it, and warn of each result
/// that the fingerprint is another.
fn location(report: &Report) -> Value {
    let artifact = json!({"uri": uri(&report.input, cfg!(windows))});
    json!({"physicalLocation": {"artifactLocation": artifact}})
}

fn uri(path: &str, is_windows: bool) -> String {
    let path = if is_windows { path.replace('\\', "/") } else { path.to_owned() };
    let (scheme, rest) = match path.as_bytes() {
        [drive, b':', b'/', ..] if is_windows => {
            (format!("file:///{}:", char::from(*drive)), &path[2..])
        }
        [b'/', ..] => ("file://".to_owned(), &path[..]),
        _ => (String::new(), path.strip_prefix("./").unwrap_or(&path)),
    };
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    format!("{scheme}{}", utf8_percent_encode(rest, RESERVED))
}

#[cfg(test)]
mod tests {
    use super::uri;

    #[test]
    fn paths_become_uri_references() {
        assert_eq!(uri("./dist/x-1+cpu é.whl", false), "dist/x-1%2Bcpu%20%C3%A9.whl");
        assert_eq!(uri("app.tar:/opt/venv", false), "app.tar%3A/opt/venv");
        assert_eq!(uri("/srv/x.whl", false), "file:///srv/x.whl");
        assert_eq!(uri("C:\\dist\\x.whl", true), "file:///C:/dist/x.whl");
    }
}
