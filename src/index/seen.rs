//! Keeps the cache from answering for bytes that the server no longer sends.
//!
//! A file is cached under its stated hash, which cannot be checked while only parts are fetched. A
//! mirror may then have sent an older file of that name.

use std::io::Read;

use serde::{Deserialize, Serialize};

use super::http::Failure;
use super::{Client, Link, locked};
use crate::error::Cause;
use crate::input::Blob;
use crate::text::{hex, sha256};

/// A wheel's directory ends with the checksum of its `RECORD`, and so with one of all its files.
const END_BYTES: u64 = 4 << 10;

#[derive(Serialize, Deserialize)]
struct Seen {
    size: u64,
    /// The hash of its last bytes.
    end: String,
    is_verified: bool,
}

impl Client {
    /// Must come before the cache is asked about a file. Where neither a hash nor a stated size
    /// has vouched for what is kept, one small request does.
    pub fn refresh(&self, link: &Link) -> Result<(), Cause> {
        link.stated.agree()?;
        let Some(identity) = link.identity() else { return Ok(()) };
        if locked(&self.is_verified).contains_key(&identity) {
            return Ok(());
        }
        let Some(seen) = self.cache.record::<Seen>(&format!("seen {identity}")) else {
            self.cache.forget(&identity);
            return Ok(());
        };
        if seen.is_verified || !link.stated.sizes.is_empty() || self.still_ends_as(link, &seen)? {
            locked(&self.is_verified).insert(identity, seen.is_verified);
        } else {
            self.disown(link);
        }
        Ok(())
    }

    fn still_ends_as(&self, link: &Link, Seen { size, end, .. }: &Seen) -> Result<bool, Failure> {
        let range = format!("{}-{}", size.saturating_sub(END_BYTES), size.saturating_sub(1));
        let headers = [("Accept-Encoding", "identity"), ("Range", &format!("bytes={range}"))];
        let is_same = self.http.get(&link.address, &headers, |reply| {
            let mut bytes = Vec::new();
            reply.by_ref().take(END_BYTES + 1).read_to_end(&mut bytes)?;
            let has_size = reply.header("content-range") == Some(&format!("bytes {range}/{size}"));
            Ok(has_size && hex(sha256(&bytes)) == *end)
        });
        is_same.or_else(|failure| if failure.refuses_range() { Ok(false) } else { Err(failure) })
    }

    pub(super) fn remember(&self, link: &Link, file: &Blob, is_verified: bool) {
        let (Some(identity), size) = (link.identity(), file.size()) else { return };
        let mut end = vec![0; size.min(END_BYTES) as usize];
        if file.read_exact_at(&mut end, size.saturating_sub(END_BYTES)).is_ok() {
            let seen = Seen { size, end: hex(sha256(&end)), is_verified };
            self.cache.keep_record(&format!("seen {identity}"), &seen);
        }
        locked(&self.is_verified).insert(identity, is_verified);
    }

    /// Drops what is kept of a file. Any result may rest on it, as wheels supply each other.
    pub(super) fn disown(&self, link: &Link) {
        let Some(identity) = link.identity() else { return };
        self.cache.forget(&identity);
        self.cache.forget(&format!("seen {identity}"));
        self.cache.forget_results();
        locked(&self.is_verified).remove(&identity);
    }

    /// How many files were used since this was last asked, with a hash that could not be checked.
    pub fn take_unverified(&self) -> usize {
        std::mem::take(&mut *locked(&self.is_verified)).into_values().filter(|is| !is).count()
    }
}
