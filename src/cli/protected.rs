//! Keeps what a run writes from replacing what it reads.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::config::{OWN_FILE, PYPROJECT};
use super::whole_file::destination;
use crate::check::Input;
use crate::check::overrides::baseline::MARK;
use crate::error::{Error, invalid};
use crate::text;

/// Where each kind of input has its signature. No report or baseline begins like one of these.
const SIGNATURES: [(usize, &[u8], &str); 8] = [
    (0, b"PK\x03\x04", "a wheel or another zip archive"),
    (0, b"\x7fELF", "an ELF file"),
    (0, b"MZ", "a Windows binary"),
    (0, b"\xcf\xfa\xed\xfe", "a Mach-O file"),
    (0, b"\xca\xfe\xba\xbe", "a Mach-O file"),
    (0, b"\x1f\x8b", "a compressed archive"),
    (0, b"\x28\xb5\x2f\xfd", "a compressed archive"),
    (257, b"ustar", "a tar archive"),
];
const REPORT_ENDINGS: [&str; 8] = ["json", "jsonl", "sarif", "xml", "md", "html", "txt", "log"];

#[derive(Clone, Copy, PartialEq)]
pub enum Written {
    Report,
    Baseline,
    Snapshot,
}

/// The files that a run will write. Pass everything that it reads to [`Destinations::spare`].
#[derive(Default)]
pub struct Destinations {
    /// Each as it was typed, and with its links followed.
    files: Vec<(PathBuf, PathBuf)>,
}

impl Destinations {
    pub fn add(&mut self, path: &Path, kind: Written) -> Result<(), Error> {
        let Some(real) = destination(path) else { return Ok(()) };
        if self.files.iter().any(|(_, known)| *known == real) {
            return Err(Error::new(path.display(), invalid!("two outputs cannot share one file")));
        }
        // `--output json=dist/*.whl` names a wheel that is then no input.
        if let Some(what) = protected_kind(&real, kind) {
            return Err(refusal(path, what));
        }
        self.files.push((path.to_owned(), real));
        Ok(())
    }

    /// Fails if an output would replace `read`, a file or a directory that is read whole.
    pub fn spare(&self, read: &Path, what: &str) -> Result<(), Error> {
        if self.files.is_empty() {
            return Ok(());
        }
        let Ok(read) = fs::canonicalize(read) else { return Ok(()) };
        for (path, real) in &self.files {
            if *real == read {
                return Err(refusal(path, what));
            }
            if real.starts_with(&read) && real.exists() && !is_named_as_report(real) {
                return Err(refusal(path, &format!("part of {what}")));
            }
        }
        Ok(())
    }

    pub fn spare_input(&self, input: &Input) -> Result<(), Error> {
        match input {
            Input::File(path) | Input::UnpackedWheel(path) | Input::Environment(path) => {
                self.spare(path, "an input")
            }
            Input::Inside { .. } | Input::Remote(_) | Input::Unreadable(..) => Ok(()),
        }
    }
}

fn refusal(path: &Path, what: &str) -> Error {
    Error::new(path.display(), invalid!("it is {what}, so it is not replaced"))
}

/// An earlier run may have left its report in an environment.
fn is_named_as_report(path: &Path) -> bool {
    let is_of_image = path.ends_with("index.json") || path.ends_with("manifest.json");
    !is_of_image && path.extension().is_some_and(|end| REPORT_ENDINGS.iter().any(|it| end == *it))
}

/// What an existing file is, if it is of a kind that must not be replaced.
fn protected_kind(path: &Path, kind: Written) -> Option<&'static str> {
    let mut head = Vec::new();
    File::open(path).ok()?.take(512).read_to_end(&mut head).ok()?;
    if path.ends_with(OWN_FILE) || path.ends_with(PYPROJECT) {
        return Some("a configuration");
    }
    if kind != Written::Baseline && text::of_file(&head).contains(&format!("\"{MARK}\":")) {
        return Some("a baseline");
    }
    if kind != Written::Snapshot && head.starts_with(b"wheelabi snapshot ") {
        return Some("a snapshot");
    }
    let has = |at: usize, mark| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    SIGNATURES.iter().find(|(at, mark, _)| has(*at, *mark)).map(|(.., what)| *what)
}
