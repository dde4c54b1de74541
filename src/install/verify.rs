//! Holds the members of a wheel to its `RECORD`.

use std::collections::BTreeMap;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::record::{self, Row};
use crate::error::Cause;
use crate::input::Bundle;
use crate::text::{self, Show};

/// Past so many, the files that only `RECORD` knows are counted instead of named.
const MOST_ABSENT_NAMED: usize = 1000;

/// A wheel's hashes must be "sha256 or better".
const TOO_WEAK: [&str; 2] = ["md5", "sha1"];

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
        let (algorithm, expected) = parts_of(&row.hash);
        let Some(digest) = text::digest(algorithm, show) else {
            return Some("RECORD has no SHA-256 or stronger hash for it");
        };
        if URL_SAFE_NO_PAD.encode(digest) != expected {
            return Some("its hash is not the one in RECORD");
        }
        let has_size = row.size.is_empty() || row.size.trim().parse() == Ok(bundle.size(index));
        if has_size { None } else { Some("its size is not the one in RECORD") }
    }
}

/// Whether data has the `ALGORITHM=DIGEST` of a `RECORD`. `None` if the algorithm is not known.
pub(super) fn has_hash(mut data: impl Read, hash: &str) -> io::Result<Option<bool>> {
    let (algorithm, expected) = parts_of(hash);
    let digest = text::digest_of(algorithm, &mut data)?;
    Ok(digest.map(|digest| URL_SAFE_NO_PAD.encode(digest) == expected))
}

/// The algorithm and the digest. Both are empty for a hash that does not count.
fn parts_of(hash: &str) -> (&str, &str) {
    let parts = hash.trim_end_matches('=').split_once('=');
    parts.filter(|(algorithm, _)| !TOO_WEAK.contains(algorithm)).unwrap_or_default()
}
