//! `--format json` and `--format jsonl`.

use std::io::{self, Write};
use std::rc::Rc;

use serde::Serialize;

use super::Renderer;
use crate::report::{InputKind, Report};

/// Raised only if a field is removed or changes its meaning.
const SCHEMA: u32 = 1;

/// Any answer, with the number of its schema.
#[derive(Serialize)]
struct Envelope<T> {
    schema: u32,
    #[serde(flatten)]
    body: T,
}

/// The JSON of a command that answers in one piece.
pub fn write(body: impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &Envelope { schema: SCHEMA, body })?;
    writeln!(out)
}

#[derive(Default)]
pub(super) struct Document {
    started: bool,
    /// It is no input, so it stays out of `results`.
    configuration: Option<Rc<Report>>,
}

impl Document {
    fn start(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.started = true;
        write!(out, "{{\"schema\": {SCHEMA}, \"results\": [")
    }
}

impl Renderer for Document {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()> {
        if report.kind == InputKind::Configuration {
            self.configuration = Some(report.clone());
            return Ok(());
        }
        if self.started {
            write!(out, ", ")?
        } else {
            self.start(out)?
        }
        Ok(serde_json::to_writer_pretty(out, report)?)
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if !self.started {
            self.start(out)?;
        }
        write!(out, "]")?;
        if let Some(report) = &self.configuration {
            write!(out, ", \"configuration\": ")?;
            serde_json::to_writer_pretty(&mut *out, report)?;
        }
        writeln!(out, "}}")
    }
}

pub(super) struct Lines;

impl Renderer for Lines {
    fn report(&mut self, report: &Rc<Report>, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, &Envelope { schema: SCHEMA, body: report })?;
        writeln!(out)
    }

    fn finish(&mut self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}
