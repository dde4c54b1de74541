//! Standard output and standard error: colours, progress, and a reader that has gone away.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anstream::AutoStream;
use clap::ColorChoice;
use indicatif::{HumanBytes, ProgressBar, ProgressState, ProgressStyle};

use crate::index::Client;
use crate::render::Verbosity;
use crate::render::style::BAD;
use crate::text::{self, Text};

/// Writes to standard output. Once the pipe is closed it discards, so that the run still ends
/// with the exit code that its inputs deserve.
pub struct Console {
    pub verbosity: Verbosity,
    out: BufWriter<AutoStream<Stdout>>,
    closed: bool,
    /// Hidden unless it is started on a terminal.
    progress: ProgressBar,
    client: OnceLock<Arc<Client>>,
}

impl Console {
    pub fn new(color: ColorChoice, verbosity: Verbosity) -> Console {
        match color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
        Console {
            verbosity,
            out: BufWriter::new(anstream::stdout()),
            closed: false,
            progress: ProgressBar::hidden(),
            client: OnceLock::new(),
        }
    }

    /// Says on standard error why something could not be done.
    pub fn complain(&self, message: impl ToString) {
        let write = || {
            writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {}", Text::new(message.to_string()))
        };
        // Nowhere is left to report a failure of standard error.
        let _ = self.progress.suspend(write);
    }

    /// Tells on standard error of something done beside the report.
    pub fn remark(&self, message: &str) {
        let _ = writeln!(anstream::stderr(), "note: {}", Text::new(message));
    }

    /// Makes the progress bar count what the client fetches.
    pub fn watch(&self, client: &Arc<Client>) {
        self.client.get_or_init(|| client.clone());
    }

    /// Says what is left to say of the indexes. True if one failed.
    pub fn tell_of_index(&self) -> bool {
        let Some(client) = self.client.get() else { return false };
        let remarks = client.finish();
        if self.verbosity > Verbosity::Quiet {
            remarks.notes.iter().for_each(|note| self.remark(note));
        }
        if self.verbosity == Verbosity::Verbose {
            self.remark(&format!("fetched {} bytes", client.fetched().load(Ordering::Relaxed)));
        }
        remarks.failures.iter().for_each(|failure| self.complain(failure));
        !remarks.failures.is_empty()
    }

    /// Shows a bar on a terminal, once the work has lasted long enough to need one.
    pub fn start_progress(&mut self, total: Option<usize>) {
        if !io::stderr().is_terminal() || self.verbosity == Verbosity::Quiet {
            return;
        }
        let template = match total {
            Some(2..) => "{spinner} {wide_bar} {pos}/{len} inputs, {fetched}{elapsed}",
            Some(_) => "{spinner} checking, {fetched}{elapsed}",
            None => "{spinner} {pos} inputs, {fetched}{elapsed}",
        };
        let Ok(style) = ProgressStyle::with_template(template) else { return };
        let fetched = self.client.get().map(|client| client.fetched());
        let style =
            style.with_key("fetched", move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
                if let Some(bytes) = &fetched {
                    let _ = write!(out, "{} fetched, ", HumanBytes(bytes.load(Ordering::Relaxed)));
                }
            });
        self.progress = ProgressBar::hidden().with_style(style);
        self.progress.set_length(total.unwrap_or_default() as u64);
        let waiting = self.progress.downgrade();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(400));
            if let Some(bar) = waiting.upgrade().filter(|bar| !bar.is_finished()) {
                bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(120));
            }
        });
    }

    pub fn advance(&self) {
        self.progress.inc(1);
    }

    /// Writes with the progress bar out of the way, and lets the reader have it at once.
    pub fn print(&mut self, write: impl FnOnce(&mut Console) -> io::Result<()>) -> io::Result<()> {
        self.progress.clone().suspend(|| write(self).and_then(|()| self.flush()))
    }

    pub fn stop_progress(&mut self) {
        std::mem::replace(&mut self.progress, ProgressBar::hidden()).finish_and_clear();
    }

    fn unless_closed(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.closed
            && let Err(error) = write(&mut self.out)
        {
            if error.kind() != io::ErrorKind::BrokenPipe {
                let cause = text::cause(&error);
                return Err(io::Error::other(format!("the report cannot be written: {cause}")));
            }
            self.closed = true;
        }
        Ok(())
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(|out| out.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed(|out| out.flush())
    }
}
