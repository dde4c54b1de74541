//! Where reports go: standard output, and any number of files.

use std::io::{self, Write};
use std::path::PathBuf;
use std::rc::Rc;

use anstream::StripStream;
use clap::ValueEnum;

use super::Console;
use super::whole_file::WholeFile;
use crate::error::{At, Cause, Error, invalid, unknown};
use crate::render::{Format, Renderer, Verbosity};
use crate::report::Report;

/// The value of one `--output`.
#[derive(Clone)]
pub struct Request {
    pub format: Format,
    pub path: PathBuf,
}

impl Request {
    pub fn parse(value: &str) -> Result<Request, Cause> {
        let Some((name, path)) = value.split_once('=').filter(|(_, path)| !path.is_empty()) else {
            return Err(invalid!("name a format and a file, as in `sarif=report.sarif`"));
        };
        let format = Format::from_str(name, true).map_err(|_| {
            let values = Format::value_variants().iter().filter_map(Format::to_possible_value);
            let values: Vec<_> = values.collect();
            let names: Vec<&str> = values.iter().map(|value| value.get_name()).collect();
            unknown("format", name, &names)
        })?;
        match path {
            "-" => Err(invalid!("`--format {name}` writes to standard output")),
            _ => Ok(Request { format, path: path.into() }),
        }
    }
}

struct Output {
    request: Request,
    renderer: Box<dyn Renderer>,
    file: WholeFile,
}

pub struct Outputs {
    terminal: Box<dyn Renderer>,
    /// A file that could not be written to is dropped, so that no part of it is kept.
    files: Vec<Output>,
    /// The first failure to write. The other outputs still get their reports.
    failure: Option<Error>,
}

impl Outputs {
    /// Tries the files at once, so that a wrong path shows before the work is done.
    pub fn open(
        format: Format,
        requests: &[Request],
        verbosity: Verbosity,
    ) -> Result<Outputs, Error> {
        let mut files = Vec::new();
        for request in requests {
            let file = WholeFile::create(&request.path).at(request.path.display())?;
            // `-q` quietens the terminal, not the files.
            let renderer = request.format.renderer(verbosity.max(Verbosity::Normal));
            files.push(Output { request: request.clone(), renderer, file });
        }
        Ok(Outputs { terminal: format.renderer(verbosity), files, failure: None })
    }

    pub fn report(&mut self, report: Report, console: &mut Console) {
        let report = Rc::new(report);
        // The terminal has this on standard error, of which a file gets nothing.
        let unreadable =
            report.error.as_ref().map(|it| format!("unreadable: {}: {it}", report.input));
        self.each(console, unreadable, |renderer, out| renderer.report(&report, out));
    }

    pub fn finish(mut self, console: &mut Console) -> Result<(), Error> {
        self.each(console, None, |renderer, out| renderer.finish(out));
        for Output { request, file, .. } in self.files {
            self.failure = self.failure.or(file.finish().at(request.path.display()).err());
        }
        self.failure.map_or(Ok(()), Err)
    }

    /// `last_line` is only for the files that people read.
    fn each(
        &mut self,
        console: &mut Console,
        last_line: Option<String>,
        write: impl Fn(&mut dyn Renderer, &mut dyn Write) -> io::Result<()>,
    ) {
        if let Err(error) = console.print(|out| write(&mut *self.terminal, out)) {
            self.failure.get_or_insert(error.into());
        }
        self.files.retain_mut(|Output { request, renderer, file }| {
            let mut out = StripStream::new(&mut file.writer as &mut dyn Write);
            let mut written = write(&mut **renderer, &mut out);
            if request.format == Format::Human
                && let Some(line) = &last_line
            {
                written = written.and_then(|()| writeln!(out, "{line}"));
            }
            let Err(error) = written.and_then(|()| out.flush()) else { return true };
            self.failure.get_or_insert(Error::new(request.path.display(), error));
            false
        });
    }
}
