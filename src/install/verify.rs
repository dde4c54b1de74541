//! Holds the members of a wheel to its `RECORD`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use blake2::{Blake2b512, Blake2s256};
use ring::digest::{Algorithm, Context, SHA256, SHA384, SHA512};
use sha3::{Digest, Sha3_256, Sha3_384, Sha3_512};

use super::record::{self, Row};
use crate::error::Cause;
use crate::input::Bundle;
use crate::text;

/// Past so many, the files that only `RECORD` knows are counted instead of named.
const MOST_ABSENT_NAMED: usize = 1000;

/// Shows a member's data to a hasher.
pub(super) type Show<'a> = &'a mut dyn FnMut(&mut (dyn FnMut(&[u8]) + Send));
/// Gives the hash as `RECORD` spells it.
type Hash = fn(Show<'_>) -> String;

/// `RECORD` may name any of Python's `hashlib.algorithms_guaranteed`, and a wheel's must be
/// "sha256 or better". That leaves out the shorter ones, and SHAKE, which has no length of its own.
const ALGORITHMS: [(&str, Hash); 8] = [
    ("sha256", |show| with_ring(&SHA256, show)),
    ("sha384", |show| with_ring(&SHA384, show)),
    ("sha512", |show| with_ring(&SHA512, show)),
    ("sha3_256", with_digest::<Sha3_256>),
    ("sha3_384", with_digest::<Sha3_384>),
    ("sha3_512", with_digest::<Sha3_512>),
    ("blake2b", with_digest::<Blake2b512>),
    ("blake2s", with_digest::<Blake2s256>),
];

/// A file that is not as `RECORD` says.
#[derive(Clone)]
pub struct Mismatch {
    pub file: String,
    pub cause: String,
}

pub(super) struct Record {
    name: String,
    /// By the member's index.
    rows: BTreeMap<usize, Row>,
    /// The files that it lists and the wheel lacks.
    pub absent: Vec<Mismatch>,
}

impl Record {
    /// `None` if the wheel has none.
    pub fn read(bundle: &Bundle, name: &str) -> Result<Option<Record>, Cause> {
        let Some(index) = bundle.find(name) else { return Ok(None) };
        let (mut rows, mut absent, mut count) = (BTreeMap::new(), Vec::new(), 0);
        record::read(&bundle.text(index)?, |row| {
            let path = text::join("", &row.path.replace('\\', "/"));
            let path = path.trim_start_matches('/');
            if let Some(index) = bundle.find(path) {
                rows.insert(index, row);
            } else if !row.path.ends_with(['/', '\\']) && !bundle.has_directory(path) {
                count += 1;
                if count <= MOST_ABSENT_NAMED {
                    let cause = "RECORD lists it, but it is not in the wheel".to_owned();
                    absent.push(Mismatch { file: row.path.chars().take(4096).collect(), cause });
                }
            }
        })?;
        if count > MOST_ABSENT_NAMED {
            let cause = format!("it lists {count} files that are not in the wheel");
            absent = vec![Mismatch { file: name.to_owned(), cause }];
        }
        Ok(Some(Record { name: name.to_owned(), rows, absent }))
    }

    /// How a member differs from its row. It calls `show` at most once.
    pub fn mismatch(&self, bundle: &Bundle, index: usize, show: Show<'_>) -> Option<&'static str> {
        // RECORD cannot list its own hash, nor those of its signatures.
        if matches!(bundle.name(index).strip_prefix(&self.name), Some("" | ".jws" | ".p7s")) {
            return None;
        }
        let Some(row) = self.rows.get(&index) else { return Some("RECORD does not list it") };
        let (algorithm, expected) = row.hash.split_once('=').unwrap_or_default();
        let Some((_, hash)) = ALGORITHMS.iter().find(|(name, _)| *name == algorithm) else {
            return Some("RECORD has no SHA-256 or stronger hash for it");
        };
        if hash(show) != expected.trim_end_matches('=') {
            return Some("its hash is not the one in RECORD");
        }
        let has_size = row.size.is_empty() || row.size.trim().parse() == Ok(bundle.size(index));
        if has_size { None } else { Some("its size is not the one in RECORD") }
    }
}

fn with_ring(algorithm: &'static Algorithm, show: Show<'_>) -> String {
    let mut digest = Context::new(algorithm);
    show(&mut |bytes| digest.update(bytes));
    URL_SAFE_NO_PAD.encode(digest.finish())
}

fn with_digest<D: Digest + Send>(show: Show<'_>) -> String {
    let mut digest = D::new();
    show(&mut |bytes| digest.update(bytes));
    URL_SAFE_NO_PAD.encode(digest.finalize())
}
