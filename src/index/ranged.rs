//! A file on a server, read at any offset by HTTP ranges.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use tempfile::{NamedTempFile, TempPath};

use super::blocks::{BLOCK_BYTES, Blocks};
use super::http::{Failure, Reply, permanent};
use super::{Client, Link, each, locked};
use crate::error::Cause;
use crate::input::{Blob, ReadAt};
use crate::text;

const MOST_FILE_BYTES: u64 = 16 << 30;
/// The first request tells the size, and brings most pure wheels whole. It does not ask for the
/// end of the file, as common servers refuse ranges that are counted from there.
const FIRST_BLOCKS: u64 = 8;
/// So short a gap costs less than another request.
const MOST_MERGED_GAP_BLOCKS: u64 = 2;
/// Longer runs are split, to be fetched side by side.
const MOST_REQUEST_BLOCKS: u64 = 256;
/// A read that was not foreseen fetches a quarter of what it follows, within these bounds.
const AHEAD_BLOCKS: Range<u64> = 16..128;

pub struct Ranged {
    client: Arc<Client>,
    link: Link,
    size: OnceLock<u64>,
    blocks: Blocks,
    /// The name of the file of the blocks, until the cache takes it.
    draft: Mutex<Option<TempPath>>,
    /// How many blocks came from the cache.
    restored: u64,
    /// A reader may take a failed read for damage, or pass it over, so the first failure is kept.
    failure: OnceLock<Failure>,
}

fn no_room(error: io::Error) -> Failure {
    permanent!("it cannot be held in a temporary file: {}", text::cause(&error))
}

impl Ranged {
    pub fn open(client: &Arc<Client>, link: &Link) -> Result<Ranged, Failure> {
        client.refresh(link)?;
        let identity = link.identity();
        let draft = identity.as_ref().and_then(|_| client.cache.draft().ok());
        let (file, draft) = draft.map(NamedTempFile::into_parts).unzip();
        let file = file.map_or_else(tempfile::tempfile, Ok).map_err(no_room)?;
        let blocks = Blocks::new(file);
        let kept = identity.and_then(|identity| client.cache.entry(&identity));
        let size = kept.and_then(|kept| blocks.restore(kept));
        let ranged = Ranged {
            client: client.clone(),
            link: link.clone(),
            size: size.map_or_else(OnceLock::new, OnceLock::from),
            restored: blocks.count(),
            blocks,
            draft: Mutex::new(draft),
            failure: OnceLock::new(),
        };
        if size.is_none() {
            ranged.request(0..FIRST_BLOCKS)?;
        }
        Ok(ranged)
    }

    pub fn blob(self: &Arc<Ranged>) -> Blob {
        Blob::new(self.clone(), self.size())
    }

    fn size(&self) -> u64 {
        self.size.get().copied().unwrap_or_default()
    }

    fn block_count(&self) -> u64 {
        self.size().div_ceil(BLOCK_BYTES)
    }

    /// Fetches what is missing of some ranges, merged and in parallel.
    pub fn fetch(&self, mut ranges: Vec<Range<u64>>) -> Result<(), Failure> {
        ranges.sort_unstable_by_key(|range| range.start);
        let mut runs: Vec<Range<u64>> = Vec::new();
        let mut next = 0;
        for range in ranges {
            let end = range.end.div_ceil(BLOCK_BYTES).min(self.block_count());
            let start = next.max(range.start / BLOCK_BYTES);
            for block in (start..end).filter(|&block| !self.blocks.has(block)) {
                match runs.last_mut() {
                    Some(run)
                        if block - run.end <= MOST_MERGED_GAP_BLOCKS
                            && block - run.start < MOST_REQUEST_BLOCKS
                            && !(run.end..block).any(|between| self.blocks.has(between)) =>
                    {
                        run.end = block + 1
                    }
                    _ => runs.push(block..block + 1),
                }
            }
            next = next.max(end);
        }
        each(&runs, |run| self.fetch_run(run.clone())).map(drop)
    }

    /// After a reply that was cut, it goes on from where that ended.
    fn fetch_run(&self, run: Range<u64>) -> Result<(), Failure> {
        while let Some(first) = run.clone().find(|&block| !self.blocks.has(block)) {
            self.has_not_failed()?;
            let requested = self.request(first..run.end);
            requested.map_err(|failure| self.failure.get_or_init(|| failure).clone())?;
        }
        Ok(())
    }

    pub fn has_not_failed(&self) -> Result<(), Failure> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// If it succeeds, the size is known, and the first of the blocks has arrived.
    fn request(&self, run: Range<u64>) -> Result<(), Failure> {
        let end =
            self.size.get().map_or(run.end * BLOCK_BYTES, |&it| it.min(run.end * BLOCK_BYTES));
        let range = format!("bytes={}-{}", run.start * BLOCK_BYTES, end - 1);
        let headers = [("Accept-Encoding", "identity"), ("Range", range.as_str())];
        let Ranged { client, link, .. } = self;
        let get = |headers| {
            client.http.get(&link.address, headers, |reply| self.receive(reply, run.start))
        };
        match get(&headers) {
            Err(failure) if failure.refuses_range() => get(&headers[..1]),
            result => result,
        }
    }

    fn receive(&self, reply: &mut Reply<'_>, first: u64) -> Result<(), Failure> {
        if reply.header("content-encoding").is_some_and(|encoding| encoding != "identity") {
            return Err(permanent!("the server encodes the file, though it was asked not to"));
        }
        let (mut offset, end) = if reply.is_partial {
            let stated = reply.header("content-range").and_then(content_range);
            let Some((range, size)) = stated.filter(|(it, _)| it.start == first * BLOCK_BYTES)
            else {
                return Err(permanent!("the server sends another range than the one asked for"));
            };
            self.learn_size(size)?;
            (range.start, Some(range.end))
        } else {
            let size = reply.header("content-length").and_then(|length| length.parse().ok());
            size.map_or(Ok(()), |size| self.learn_size(size))?;
            (0, self.size.get().copied())
        };
        let stored = self.store(reply, &mut offset, end);
        if stored.is_ok() && end.is_none() {
            self.learn_size(offset)?;
        }
        match stored {
            Err(Failure::Transient(_)) if reply.is_partial && self.blocks.has(first) => Ok(()),
            Ok(()) if self.size() > 0 && !self.blocks.has(first) => {
                Err(permanent!("the server sends less than the range asked for"))
            }
            other => other,
        }
    }

    /// Stores whole blocks, and the last one of the file. Without an `end`, that is the reply's.
    fn store(&self, reply: &mut Reply<'_>, at: &mut u64, end: Option<u64>) -> Result<(), Failure> {
        let mut block = Vec::with_capacity(BLOCK_BYTES as usize);
        loop {
            block.clear();
            let length = reply.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? as u64;
            let (number, is_last) = (*at / BLOCK_BYTES, length < BLOCK_BYTES);
            *at += length;
            if *at > end.unwrap_or(MOST_FILE_BYTES) {
                return Err(permanent!("the server sends more than the size of the file or range"));
            }
            if is_last && end.is_some_and(|end| *at < end) {
                return Err(Failure::Transient("the reply is cut short".to_owned()));
            }
            if !is_last || (length > 0 && (end.is_none() || *at == self.size())) {
                self.blocks.put(number, &block).map_err(no_room)?;
            }
            if is_last {
                return Ok(());
            }
        }
    }

    fn learn_size(&self, size: u64) -> Result<(), Failure> {
        if size > MOST_FILE_BYTES {
            return Err(permanent!("it is over the limit of {} GiB", MOST_FILE_BYTES >> 30));
        }
        self.link.stated.check_size(size).inspect_err(|_| self.client.disown(&self.link))?;
        let known = *self.size.get_or_init(|| size);
        if known != size {
            self.client.disown(&self.link);
            return Err(permanent!("the server gave its size as {known}, and then as {size}"));
        }
        Ok(())
    }

    pub fn fetch_all(&self) -> Result<(), Failure> {
        let all = 0..self.size();
        self.fetch(vec![all])
    }

    /// Checks the hash if all of the file has arrived, and leaves the blocks to the cache.
    pub fn conclude(self: &Arc<Ranged>) -> Result<(), Cause> {
        self.has_not_failed()?;
        if self.restored > 0 && self.blocks.count() == self.restored {
            return Ok(());
        }
        let is_whole = self.blocks.count() == self.block_count();
        let is_verified = is_whole
            && self.link.stated.check(&self.blob()).map_err(|cause| {
                self.client.disown(&self.link);
                self.failure.get_or_init(|| cause.into()).clone()
            })?;
        self.client.remember(&self.link, &self.blob(), is_verified);
        if let (Some(identity), Some(draft)) = (self.link.identity(), locked(&self.draft).take())
            && self.blocks.seal(self.size()).is_ok()
        {
            self.client.cache.keep(&identity, draft);
        }
        Ok(())
    }
}

impl ReadAt for Arc<Ranged> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if let Some(read) = self.blocks.read_at(buffer, offset) {
            return read;
        }
        let first = offset / BLOCK_BYTES;
        let before = (0..first).rev().take(4 * AHEAD_BLOCKS.end as usize);
        let behind = before.take_while(|&block| self.blocks.has(block)).count() as u64;
        let ahead = (first..self.block_count()).take((behind / 4).max(AHEAD_BLOCKS.start) as usize);
        let missing = ahead.take_while(|&block| !self.blocks.has(block)).count() as u64;
        let fetched = self.fetch_run(first..first + missing);
        fetched.map_err(|failure| io::Error::other(Cause::from(failure).to_string()))?;
        self.blocks.read_at(buffer, offset).unwrap_or(Ok(0))
    }
}

/// Reads `bytes 0-99/1000`.
fn content_range(value: &str) -> Option<(Range<u64>, u64)> {
    let (range, size) = value.strip_prefix("bytes ")?.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let [first, last, size] = [first, last, size].map(|number| number.trim().parse::<u64>().ok());
    let (first, last, size) = (first?, last?, size?);
    (first <= last && last < size).then(|| (first..last + 1, size))
}
