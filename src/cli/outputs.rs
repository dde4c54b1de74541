//! Where reports go: standard output, and any number of files.

use std::fs::{
    File, {self},
};
use std::io::{
    BufWriter, Write, {self},
};
use std::path::PathBuf;

use anstream::StripStream;
use clap::ValueEnum;

use super::Console;
use crate::error::{At, Cause, Error, invalid};
use crate::render::{Format, Renderer, Verbosity};
use crate::report::Report;

/// The value of one `--output`.
#[derive(Clone)]
pub struct Request {
    pub format: Format,
    path: PathBuf,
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
            crate::text::unknown("format", name, &names)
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
    file: StripStream<Box<dyn Write>>,
}

pub struct Outputs {
    terminal: Box<dyn Renderer>,
    files: Vec<Output>,
    /// The first failure to write. The other outputs still get their reports.
    failure: Result<(), Error>,
}

impl Outputs {
    /// Creates the files at once, so that a wrong path shows before the work is done.
    pub fn open(
        format: Format,
        requests: &[Request],
        verbosity: Verbosity,
    ) -> Result<Outputs, Error> {
        let mut files: Vec<Output> = Vec::new();
        for Request { format, path } in requests {
            let real = fs::canonicalize(path).ok().filter(|real| real.is_file());
            if real.is_some() && files.iter().any(|open| fs::canonicalize(&open.path).ok() == real)
            {
                return Err(Error::new(
                    path.display(),
                    invalid!("two outputs cannot share one file"),
                ));
            }
            let file = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| File::create(path))
                .at(path.display())?;
            files.push(Output {
                format: *format,
                path: path.clone(),
                // `-q` quietens the terminal, not the record.
                renderer: format.renderer(verbosity.max(Verbosity::Normal)),
                file: StripStream::new(Box::new(BufWriter::new(file))),
            });
        }
        Ok(Outputs { terminal: format.renderer(verbosity), files, failure: Ok(()) })
    }

    pub fn report(&mut self, report: &Report, console: &mut Console) {
        self.each(console, |renderer, out| renderer.report(report, out));
        // The terminal has this on standard error, of which a file gets nothing.
        let Some(cause) = &report.error else { return };
        for output in self.files.iter_mut().filter(|output| output.format == Format::Human) {
            if let Err(error) = writeln!(output.file, "unreadable: {}: {cause}", report.input) {
                self.failure = Err(Error::new(output.path.display(), error));
            }
        }
    }

    pub fn finish(mut self, console: &mut Console) -> Result<(), Error> {
        self.each(console, |renderer, out| renderer.finish(out));
        self.failure
    }

    fn each(
        &mut self,
        console: &mut Console,
        write: impl Fn(&mut dyn Renderer, &mut dyn Write) -> io::Result<()>,
    ) {
        let mut written = console.print(|out| write(&mut *self.terminal, out)).map_err(Error::from);
        for Output { path, renderer, file, .. } in &mut self.files {
            let result = write(&mut **renderer, file).and_then(|()| file.flush());
            written = written.and(result.at(path.display()));
        }
        if self.failure.is_ok() {
            self.failure = written;
        }
    }
}
