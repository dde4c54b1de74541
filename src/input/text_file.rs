//! The files that people write and save: configuration, baselines and lock files.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use super::read_bounded;
use crate::error::{Cause, invalid};
use crate::text;

/// How long a named pipe may lack a program at its other end.
const PIPE_PATIENCE: Duration = Duration::from_secs(3);

/// A file that was found, or that another file names. Nobody asked to wait for a pipe there.
pub fn read_text(path: &Path) -> Result<String, Cause> {
    let kind = fs::metadata(path)?;
    if !kind.is_file() && !kind.is_dir() {
        return Err(invalid!("it is a pipe or a device, not a file"));
    }
    text_of(File::open(path)?)
}

/// A file on the command line, which may be a pipe such as `<(git show main:uv.lock)`.
pub fn read_named_text(path: &Path) -> Result<String, Cause> {
    match fs::metadata(path)?.is_file() {
        true => read_text(path),
        false => text_of(open_pipe(path, File::options().read(true))?),
    }
}

/// Opens what may be a named pipe. The system would wait for its other end without a limit.
pub fn open_pipe(path: &Path, options: &OpenOptions) -> io::Result<File> {
    let (sender, receiver) = mpsc::channel();
    let (path, options) = (path.to_owned(), options.clone());
    std::thread::Builder::new().spawn(move || drop(sender.send(options.open(path))))?;
    receiver.recv_timeout(PIPE_PATIENCE).unwrap_or_else(|_| {
        let seconds = PIPE_PATIENCE.as_secs();
        Err(io::Error::other(format!(
            "it is a pipe, and nothing opened its other end in {seconds} seconds"
        )))
    })
}

pub fn text_of(file: impl io::Read) -> Result<String, Cause> {
    let bytes = read_bounded(text::utf8(file))?;
    String::from_utf8(bytes).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        Cause::Damaged(format!("line {line} is not UTF-8 text; save the file as that"))
    })
}

/// The number of the line that holds a byte.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}
