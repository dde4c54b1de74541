//! Where reports go: standard output, and any number of files.

use std::io::{self, Write};
use std::path::PathBuf;
use std::rc::Rc;

use anstream::adapter::StripBytes;
use clap::ValueEnum;

use super::Console;
use super::whole_file::WholeFile;
use crate::error::{At, Cause, Error, invalid};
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
            crate::error::unknown("format", name, &names)
        })?;
        match path {
            "-" => Err(invalid!("`--format {name}` writes to standard output")),
            _ => Ok(Request { format, path: path.into() }),
        }
    }
}

struct Output {
    format: Format,
    path: PathBuf,
    renderer: Box<dyn Renderer>,
    file: Colourless,
    /// A part of it was lost, so the rest is not kept either.
    has_failed: bool,
}

struct Colourless(WholeFile, StripBytes);

impl Write for Colourless {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.strip_next(bytes).try_for_each(|text| self.0.write_all(text))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub struct Outputs {
    terminal: Box<dyn Renderer>,
    files: Vec<Output>,
    /// The first failure to write. The other outputs still get their reports.
    failure: Result<(), Error>,
}

impl Outputs {
    /// Tries the files at once, so that a wrong path shows before the work is done.
    pub fn open(
        format: Format,
        requests: &[Request],
        verbosity: Verbosity,
    ) -> Result<Outputs, Error> {
        let mut files: Vec<Output> = Vec::new();
        for Request { format, path } in requests {
            let file = WholeFile::create(path).at(path.display())?;
            files.push(Output {
                format: *format,
                path: path.clone(),
                // `-q` quietens the terminal, not the record.
                renderer: format.renderer(verbosity.max(Verbosity::Normal)),
                file: Colourless(file, StripBytes::new()),
                has_failed: false,
            });
        }
        Ok(Outputs { terminal: format.renderer(verbosity), files, failure: Ok(()) })
    }

    pub fn report(&mut self, report: Report, console: &mut Console) {
        let report = Rc::new(report);
        self.each(console, |renderer, out| renderer.report(&report, out));
        // The terminal has this on standard error, of which a file gets nothing.
        let Some(cause) = &report.error else { return };
        for output in self.files.iter_mut().filter(|output| output.format == Format::Human) {
            if let Err(error) = writeln!(output.file, "unreadable: {}: {cause}", report.input) {
                output.has_failed = true;
                self.failure = Err(Error::new(output.path.display(), error));
            }
        }
    }

    pub fn finish(mut self, console: &mut Console) -> Result<(), Error> {
        self.each(console, |renderer, out| renderer.finish(out));
        for Output { path, file, .. } in self.files.into_iter().filter(|it| !it.has_failed) {
            self.failure = self.failure.and(file.0.finish().at(path.display()));
        }
        self.failure
    }

    fn each(
        &mut self,
        console: &mut Console,
        write: impl Fn(&mut dyn Renderer, &mut dyn Write) -> io::Result<()>,
    ) {
        let mut written = console.print(|out| write(&mut *self.terminal, out)).map_err(Error::from);
        for Output { path, renderer, file, has_failed, .. } in &mut self.files {
            let result = write(&mut **renderer, file).and_then(|()| file.flush());
            *has_failed |= result.is_err();
            written = written.and(result.at(path.display()));
        }
        if self.failure.is_ok() {
            self.failure = written;
        }
    }
}
