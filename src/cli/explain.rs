//! `wheelabi explain`

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use super::{Console, Plain};
use crate::error::{At, Cause, Error, invalid};
use crate::explain::{self, LogReport, log};
use crate::platform::Arch;
use crate::report::Verdict;
use crate::{render, text};

const EXAMPLES: &str = "\
Examples:
  wheelabi explain build.log
  pytest 2>&1 | wheelabi explain -
  wheelabi explain 'libGL.so.1: cannot open shared object file'
  wheelabi explain __isoc23_strtol
  wheelabi explain GLIBCXX_3.4.29 --arch aarch64
  wheelabi explain manylinux_2_28
  wheelabi explain static-tls

Exit status: 0 explained, or the log holds no known error; 2 the input could not be read or is \
                        unknown.";

/// How files begin that hold no readable log, and what to do with them.
const NOT_LOGS: [(&[u8], &str); 5] = [
    (b"\x7fELF", "it is an ELF file, not a log; `wheelabi check` reads those"),
    (
        b"PK\x03\x04",
        "it is a zip, not a log; check a wheel with `wheelabi check`, or pipe zipped logs in with \
         `unzip -p`",
    ),
    (b"\xfd7zXZ", "it is compressed with xz; pipe it in with `xzcat`"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe it in with `zstdcat`"),
    (b"BZh91AY", "it is compressed with bzip2; pipe it in with `bzcat`"),
];

/// Explain the import errors in a log, or a symbol, a version, a tag or a finding code
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A log file, `-` for standard input, a quoted error message, a symbol, a symbol version, a
    /// tag or a finding code
    what: PathBuf,
    /// The architecture, where WHAT does not tell [default: x86_64, or the first that has it]
    #[arg(long, value_parser = parse_arch)]
    arch: Option<Arch>,
    /// The format of the answer
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Plain,
}

fn parse_arch(name: &str) -> Result<Arch, Cause> {
    Arch::from_name(name)
        .ok_or_else(|| invalid!("it is none of {}", Arch::ALL.map(Arch::name).join(", ")))
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    let what = text::from_path(&arguments.what);
    if let Some((label, log)) = open_log(&arguments.what, &what) {
        let tally = log.and_then(read_log).at(label)?;
        let report = LogReport::new(label, &tally, arguments.arch);
        match arguments.format {
            Plain::Human => render::explain::write_log(&report, console.verbosity, console)?,
            Plain::Json => render::json::write(&report, console)?,
        }
    } else {
        let term = explain::look_up(what.trim(), arguments.arch)?;
        match arguments.format {
            Plain::Human => render::explain::write_term(&term, console)?,
            Plain::Json => render::json::write(&term, console)?,
        }
    }
    Ok(Verdict::Pass)
}

type Log = io::Result<Box<dyn Read>>;

/// The log that the argument names or is, with its label; `None` for a word to look up.
fn open_log<'a>(path: &Path, what: &'a str) -> Option<(&'a str, Log)> {
    fn boxed(reader: impl Read + 'static) -> Box<dyn Read> {
        Box::new(reader)
    }
    let holds_an_error = log::read(what.as_bytes()).is_ok_and(|tally| !tally.entries.is_empty());
    let is_message = what.contains(": ") || what.contains(" => ") || holds_an_error;
    let is_path =
        what.contains(['/', '\\']) || [".log", ".txt", ".gz"].iter().any(|end| what.ends_with(end));
    Some(match path.metadata() {
        _ if what == "-" => ("standard input", Ok(boxed(io::stdin()))),
        Ok(metadata) if !metadata.is_dir() => (what, File::open(path).map(boxed)),
        Ok(_) if is_path || explain::look_up(what, None).is_err() => {
            (what, Err(io::Error::other("it is a directory, not a log")))
        }
        Err(_) if is_message => {
            ("the message", Ok(boxed(io::Cursor::new(text::encode(what).into_owned()))))
        }
        Err(error) if is_path => (what, Err(error)),
        _ => return None,
    })
}

fn read_log(mut log: Box<dyn Read>) -> io::Result<log::Tally> {
    let mut head = Vec::new();
    log.by_ref().take(8).read_to_end(&mut head)?;
    let whole = head.chain(log);
    match NOT_LOGS.iter().find(|(magic, _)| head.starts_with(magic)) {
        Some((_, cause)) => Err(io::Error::other(*cause)),
        None if head.starts_with(b"\x1f\x8b") => log::read(MultiGzDecoder::new(whole))
            .map_err(|error| io::Error::other(format!("its gzip stream cannot be read: {error}"))),
        None => log::read(whole),
    }
}
