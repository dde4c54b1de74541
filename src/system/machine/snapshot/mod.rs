//! Snapshots: what a machine's loader can reach, in one small file.
//!
//! `docs/formats.md` states the format. Every later release must read every earlier format.

mod reachable;
mod records;

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use records::{Kind, Record, Settings};

use super::Machine;
use crate::binary::{Budget, Content};
use crate::input::{MemoryTree, Node};

pub(super) const MAGIC: &str = "wheelabi snapshot ";
const FORMAT: u32 = 1;

const MOST_LINE_BYTES: u64 = 256 << 20;
const MOST_BYTES: u64 = 2 << 30;
const MOST_ENTRIES: usize = 1_000_000;

/// What a snapshot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub libraries: usize,
    /// Files that could not be read, and are recorded as such.
    pub unreadable: usize,
}

pub(super) fn write(machine: &Machine, mut out: impl Write) -> io::Result<Summary> {
    if machine.arch().is_none() {
        return Err(io::Error::other("it has no glibc or musl loader in /lib or /lib64"));
    }
    writeln!(out, "{MAGIC}{FORMAT}")?;
    let mut body = BufWriter::new(GzEncoder::new(out, Compression::default()));
    let mut put = |record: &Record| {
        serde_json::to_writer(&mut body, record)?;
        body.write_all(b"\n")
    };
    put(&Record::Machine(Settings::of(machine)))?;
    let mut summary = Summary { libraries: 0, unreadable: 0 };
    for (path, node) in reachable::reachable(machine) {
        match &node {
            Node::File { content: Content::Elf(elf), .. } if !elf.is_executable() => {
                summary.libraries += 1
            }
            Node::File { content: Content::Unreadable(_), .. } => summary.unreadable += 1,
            _ => {}
        }
        put(&Record::Path(path, Kind::of(&node)))?;
    }
    body.into_inner()?.finish()?.flush()?;
    Ok(summary)
}

pub fn read(label: &str, mut file: impl BufRead) -> io::Result<Machine> {
    let mut first = String::new();
    file.by_ref().take(64).read_line(&mut first).map_err(damaged)?;
    match first.strip_prefix(MAGIC).and_then(|rest| rest.strip_suffix('\n')?.parse().ok()) {
        Some(FORMAT) => read_records(label, BufReader::new(GzDecoder::new(file))).map_err(damaged),
        Some(format) if format > FORMAT => Err(io::Error::other(format!(
            "it is a snapshot of format {format}, and this wheelabi reads up to format {FORMAT}; \
             upgrade wheelabi"
        ))),
        _ => Err(damaged(io::Error::other("its first line holds no format number"))),
    }
}

fn damaged(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("the snapshot cannot be read: {cause}"))
}

pub fn read_records(label: &str, body: impl BufRead) -> io::Result<Machine> {
    let mut body = body.take(MOST_BYTES);
    let mut line = Vec::new();
    let mut tree = MemoryTree::default();
    let mut settings = None;
    let budget = Budget::for_machine();
    while body.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") || body.limit() == 0 || tree.len() > MOST_ENTRIES {
            return Err(io::Error::other(format!(
                "it is cut short, or over the limits of {} MiB a record, {} GiB in all and \
                 {MOST_ENTRIES} paths",
                MOST_LINE_BYTES >> 20,
                MOST_BYTES >> 30
            )));
        }
        match serde_json::from_slice(&line)? {
            Record::Machine(found) => settings = Some(found),
            Record::Path(path, kind) => {
                // A path is listed after its directory, so a short record cannot make many nodes.
                if !path.starts_with('/') || !tree.is_directory(crate::text::parent(&path)) {
                    return Err(io::Error::other(format!("{path} lies in no directory")));
                }
                tree.insert(&path, kind.into_node(&budget)?);
            }
        }
        line.clear();
    }
    let settings = settings.ok_or_else(|| io::Error::other("it has no machine record"))?;
    Ok(settings.apply(Machine::from_tree(label, Arc::new(tree))))
}
