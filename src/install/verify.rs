//! Reads every member of a wheel to its end, against its CRC and its line in `RECORD`.

use std::collections::BTreeMap;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use blake2::{Blake2b512, Blake2s256};
use ring::digest::{Algorithm, Context, SHA256, SHA384, SHA512};
use sha3::{Digest, Sha3_256, Sha3_384, Sha3_512};

use super::record;
use crate::binary::Budget;
use crate::error::{Cause, damaged, invalid};
use crate::input::{Bundle, Node, Watcher, beside};

/// Past so many, the files that only `RECORD` knows are counted instead of named.
const MOST_ABSENT_NAMED: usize = 1000;

/// Shows a member's data to a watcher.
type Show<'a> = &'a mut dyn FnMut(Watcher<'_>) -> io::Result<()>;
/// The size, CRC-32 and `RECORD`-style hash of a member's data.
type Measured = (u64, u32, String);
type Measure = fn(Show<'_>) -> io::Result<Measured>;

/// `RECORD` may name any of Python's `hashlib.algorithms_guaranteed`, and a wheel's must be
/// "sha256 or better". That leaves out the shorter ones, and SHAKE, which has no length of its own.
const ALGORITHMS: [(&str, Measure); 8] = [
    ("sha256", |show| with_ring(&SHA256, show)),
    ("sha384", |show| with_ring(&SHA384, show)),
    ("sha512", |show| with_ring(&SHA512, show)),
    ("sha3_256", with_digest::<Sha3_256>),
    ("sha3_384", with_digest::<Sha3_384>),
    ("sha3_512", with_digest::<Sha3_512>),
    ("blake2b", with_digest::<Blake2b512>),
    ("blake2s", with_digest::<Blake2s256>),
];

#[derive(Default)]
struct Record {
    /// The hash and size columns, by the member's index.
    lines: BTreeMap<usize, (String, String)>,
    absent: Vec<String>,
    absent_count: usize,
}

/// What each member is, and those that are not as the wheel says, each with its fault.
pub(super) fn read(
    bundle: &Bundle,
    dist_info: &str,
    budget: &Budget,
) -> (Vec<Node>, Vec<(String, String)>) {
    let record_name = format!("{dist_info}/RECORD");
    let record = read_record(bundle, &record_name);
    // RECORD cannot list its own hash, nor those of its signatures.
    let is_exempt =
        |name: &str| matches!(name.strip_prefix(&record_name), Some("" | ".jws" | ".p7s"));
    let lines_for = |name: &str| record.as_ref().ok().filter(|_| !is_exempt(name));
    let checked = bundle.each(|index| {
        let (name, mut node) = (bundle.name(index), None);
        let mut show = |watcher: Watcher<'_>| {
            let (read, seen) = bundle.watch(index, budget, watcher);
            node = Some(read);
            seen
        };
        let fault = check(bundle, index, lines_for(name), &mut show).err();
        (node, fault.map(|fault| (name.to_owned(), fault.to_string())))
    });
    let (nodes, faults): (Vec<_>, Vec<_>) = checked.into_iter().unzip();
    let mut faults: Vec<_> = faults.into_iter().flatten().collect();
    match &record {
        Ok(Record { absent_count: count, .. }) if *count > MOST_ABSENT_NAMED => {
            faults.push((
                record_name.clone(),
                format!("it lists {count} files that are not in the wheel"),
            ));
        }
        Ok(record) => {
            let fault = "RECORD lists it, but it is not in the wheel";
            faults.extend(record.absent.iter().map(|name| (name.clone(), fault.to_owned())));
        }
        Err(fault) => faults.push((record_name.clone(), fault.to_string())),
    }
    (nodes.into_iter().flatten().collect(), faults)
}

fn read_record(bundle: &Bundle, name: &str) -> Result<Record, Cause> {
    let index = bundle.find(name).ok_or_else(|| invalid!("it is missing"))?;
    let mut listed = Record::default();
    record::read(&bundle.text(index)?, |row| {
        let path = row.path.replace('\\', "/");
        let path = path.trim_start_matches("./");
        if let Some(index) = bundle.find(path) {
            listed.lines.insert(index, (row.hash, row.size));
        } else if !path.ends_with('/') {
            listed.absent_count += 1;
            if listed.absent.len() < MOST_ABSENT_NAMED {
                listed.absent.push(path.chars().take(4096).collect());
            }
        }
    })?;
    Ok(listed)
}

/// It calls `show` exactly once.
fn check(
    bundle: &Bundle,
    index: usize,
    record: Option<&Record>,
    show: Show<'_>,
) -> Result<(), Cause> {
    let line = record.map(|record| record.lines.get(&index));
    let (algorithm, expected) =
        line.flatten().and_then(|(hash, _)| hash.split_once('=')).unwrap_or_default();
    let stated_size = bundle.size(index);
    let known = ALGORITHMS.iter().find(|(name, _)| *name == algorithm);
    let (_, measure) = known.unwrap_or(&ALGORITHMS[0]);
    let (size, crc, hash) = measure(show)?;
    if size != stated_size {
        return damaged(format!("its data does not have the stated {stated_size} bytes"));
    }
    if bundle.crc(index).is_some_and(|stated| stated != crc) {
        return damaged("its CRC-32 does not match its data");
    }
    match line {
        None => Ok(()),
        Some(None) => damaged("RECORD does not list it"),
        Some(Some(_)) if known.is_none() => {
            damaged("RECORD has no SHA-256 or stronger hash for it")
        }
        Some(Some(_)) if expected.trim_end_matches('=') != hash => {
            damaged("its hash is not the one in RECORD")
        }
        Some(Some((_, listed))) if !listed.is_empty() && listed.trim().parse() != Ok(size) => {
            damaged("its size is not the one in RECORD")
        }
        Some(Some(_)) => Ok(()),
    }
}

/// Whether data has the `ALGORITHM=DIGEST` of a `RECORD`. `None` if the algorithm is not known.
pub(super) fn has_hash(mut data: impl Read, hash: &str) -> io::Result<Option<bool>> {
    let (algorithm, expected) = hash.split_once('=').unwrap_or_default();
    let Some((_, measure)) = ALGORITHMS.iter().find(|(name, _)| *name == algorithm) else {
        return Ok(None);
    };
    let mut buffer = vec![0; 64 << 10];
    let (_, _, hash) = measure(&mut |watcher| loop {
        match data.read(&mut buffer)? {
            0 => return Ok(()),
            count => watcher(&buffer[..count]),
        }
    })?;
    Ok(Some(hash == expected.trim_end_matches('=')))
}

fn with_ring(algorithm: &'static Algorithm, show: Show<'_>) -> io::Result<Measured> {
    let mut digest = Context::new(algorithm);
    let (size, crc) = measure(show, |bytes| digest.update(bytes))?;
    Ok((size, crc, URL_SAFE_NO_PAD.encode(digest.finish())))
}

fn with_digest<D: Digest + Send>(show: Show<'_>) -> io::Result<Measured> {
    let mut digest = D::new();
    let (size, crc) = measure(show, |bytes| digest.update(bytes))?;
    Ok((size, crc, URL_SAFE_NO_PAD.encode(digest.finalize())))
}

/// One large member can outlast all the others, so an idle thread hashes it as it is inflated.
fn measure(show: Show<'_>, mut hash: impl FnMut(&[u8]) + Send) -> io::Result<(u64, u32)> {
    let (mut size, mut crc) = (0, crc32fast::Hasher::new());
    let mut watcher = |bytes: &[u8]| {
        size += bytes.len() as u64;
        crc.update(bytes);
        hash(bytes);
    };
    beside(&mut watcher, show)?;
    Ok((size, crc.finalize()))
}
