//! To skip is to enter a deflate stream near its end, without inflating what lies before.
//!
//! Two things are unknown there: where blocks begin, and the 32 KiB of output that they may copy
//! from. A guessed start counts only if the blocks from it end exactly at a known one, the first
//! being the stream's end; that also gives its position in the output. From there two decoders run
//! on different made-up windows. Once they agree for a whole window, neither depends on its own.

mod splice;
#[cfg(test)]
mod tests;

use std::io::{BufReader, Cursor, Read};
use std::ops::Range;

use flate2::bufread::DeflateDecoder;
use flate2::{Decompress, FlushDecompress, Status};
use splice::{Fill, WINDOW_BYTES};

use crate::input::blob::Blob;

/// Less than this inflates in about a tenth of a second, and is better read for its damage.
const LEAST_SKIPPED_BYTES: u64 = 32 << 20;
/// A quarter of each step is scanned, which is longer than the blocks of common writers.
const STEP_BYTES: u64 = 512 << 10;
const MOST_STEPS_WITHOUT_BLOCK: u64 = 32;
/// A wrong guess takes about as long as inflating this much.
const GUESS_COST: u64 = 4 << 10;

pub struct Deflated {
    pub packed: Blob,
    /// As the archive states it. Positions are counted back from this.
    pub size: u64,
    /// How far back, in packed bytes, each search for an earlier block begins.
    pub step: u64,
}

#[derive(Clone, Copy)]
struct Boundary {
    /// In the packed bytes.
    bit: u64,
    /// In the output.
    position: u64,
}

/// One attempt, which gives up before it has cost more than reading on would.
struct Search<'a> {
    stream: &'a Deflated,
    allowance: u64,
    decoder: Decompress,
    scratch: Vec<u8>,
}

impl Deflated {
    pub fn new(packed: Blob, size: u64) -> Deflated {
        Deflated { packed, size, step: STEP_BYTES }
    }

    /// A reader that stands within the unwanted range of the output, and its position. `None` if
    /// that saves too little, or no place is found.
    pub fn skip(&self, unwanted: Range<u64>) -> Option<(Box<dyn Read>, u64)> {
        let skipped = unwanted.end.checked_sub(unwanted.start)?;
        if skipped < LEAST_SKIPPED_BYTES || self.size - unwanted.end >= skipped / 2 {
            return None;
        }
        self.enter_before(unwanted.end, skipped)
    }

    /// Gives up once the search has cost as much as inflating `allowance` bytes.
    pub fn enter_before(&self, target: u64, allowance: u64) -> Option<(Box<dyn Read>, u64)> {
        let (decoder, scratch) = (Decompress::new(false), vec![0; 256 << 10]);
        let mut search = Search { stream: self, allowance, decoder, scratch };
        let mut block =
            search.block_before(Boundary { bit: self.end_bit(), position: self.size })?;
        // Where text copies itself on and on, as symbol names do, no earlier start settles either.
        let mut patience = allowance / 8;
        loop {
            // A false start could end at a true one by chance, so an earlier one must lead to it.
            let earlier = search.block_before(block)?;
            if let Some(found) = search.settle(block, target) {
                return Some(found);
            }
            patience = patience.checked_sub(2 * target.saturating_sub(block.position))?;
            block = earlier;
        }
    }

    fn end_bit(&self) -> u64 {
        self.packed.size() * 8
    }

    /// The output from a block on, as if only the fill had come before it.
    fn reader_at(&self, bit: u64, fill: Fill) -> Option<Box<dyn Read>> {
        let mut first = [0];
        self.packed.read_exact_at(&mut first, bit / 8).ok()?;
        let (opening, made_up) = splice::opening(fill, first[0], bit);
        let rest = self.packed.reader_at(bit / 8 + 1);
        let packed = BufReader::with_capacity(64 << 10, Cursor::new(opening).chain(rest));
        let mut reader = DeflateDecoder::new(packed);
        reader.read_exact(&mut vec![0; made_up]).ok()?;
        Some(Box::new(reader))
    }
}

impl Search<'_> {
    fn spend(&mut self, bytes: u64) -> Option<()> {
        let enough = bytes <= self.allowance;
        self.allowance = self.allowance.saturating_sub(bytes);
        enough.then_some(())
    }

    fn block_before(&mut self, known: Boundary) -> Option<Boundary> {
        let Deflated { packed, step, .. } = self.stream;
        for steps in 1..=MOST_STEPS_WITHOUT_BLOCK {
            let start = (known.bit / 8).checked_sub(steps * step)?;
            let mut bytes = vec![0; (known.bit.div_ceil(8) - start) as usize];
            self.spend(bytes.len() as u64)?;
            packed.read_exact_at(&mut bytes, start).ok()?;
            if known.bit != self.stream.end_bit() {
                splice::close(&mut bytes, known.bit);
            }
            for bit in splice::likely_block_starts(&bytes[..*step as usize / 4]) {
                self.spend(GUESS_COST)?;
                if let Some(length) = self.inflated_length(&bytes, bit) {
                    let position = known.position.checked_sub(length)?;
                    return Some(Boundary { bit: start * 8 + bit, position });
                }
            }
        }
        None
    }

    /// Only if the blocks from that bit on end with the last of the bytes.
    fn inflated_length(&mut self, bytes: &[u8], bit: u64) -> Option<u64> {
        let (first, rest) = bytes[(bit / 8) as usize..].split_first()?;
        let (opening, made_up) = splice::opening(Fill::One, *first, bit);
        self.decoder.reset(false);
        let mut input = &opening[..];
        loop {
            let (read, written) = (self.decoder.total_in(), self.decoder.total_out());
            let status = self.decoder.decompress(input, &mut self.scratch, FlushDecompress::None);
            let total = self.decoder.total_out();
            self.spend(total.saturating_sub(written.max(made_up as u64)))?;
            let taken = self.decoder.total_in() as usize;
            input = taken
                .checked_sub(opening.len())
                .map_or_else(|| &opening[taken..], |at| &rest[at..]);
            match status.ok()? {
                Status::StreamEnd => return input.is_empty().then(|| total - made_up as u64),
                _ if (taken as u64, total) == (read, written) => return None,
                _ => {}
            }
        }
    }

    /// Reads on from a block until the output is certain, if it is so by the target.
    fn settle(&mut self, block: Boundary, target: u64) -> Option<(Box<dyn Read>, u64)> {
        let windows = target.checked_sub(block.position)? / WINDOW_BYTES as u64;
        let mut one = self.stream.reader_at(block.bit, Fill::One)?;
        let mut other = self.stream.reader_at(block.bit, Fill::Other)?;
        for passed in 1..=windows {
            self.spend(2 * WINDOW_BYTES as u64)?;
            let (ones, others) = self.scratch[..2 * WINDOW_BYTES].split_at_mut(WINDOW_BYTES);
            one.read_exact(ones).and(other.read_exact(others)).ok()?;
            if ones == others {
                return Some((one, block.position + passed * WINDOW_BYTES as u64));
            }
        }
        None
    }
}
