//! Which symbols a file's hash table lets the loader reach.

use object::{Endianness, U32, U64};

use super::Header;
use crate::binary::source::records;
use crate::binary::symbols::Strings;
use crate::error::{Cause, damaged};
use crate::platform::{Arch, gnu_hash};

/// In a larger GNU table the stored hashes are believed, which spares reading every name.
const MOST_HASHED: usize = 512;

/// A symbol that a chain of the table leads to.
#[derive(Clone, Copy)]
pub(super) struct Chained {
    pub index: u32,
    bucket: u32,
    /// The upper 31 bits of its name's hash, which only a GNU table holds.
    stored: u32,
}

#[derive(Default)]
pub(super) struct Table<'a> {
    pub chained: Vec<Chained>,
    buckets: u32,
    /// Only a GNU table has one.
    bloom: Option<Bloom<'a>>,
}

/// The filter that a loader asks before it walks a chain.
struct Bloom<'a> {
    bytes: &'a [u8],
    word_bits: u32,
    shift: u32,
    is_big_endian: bool,
}

impl Bloom<'_> {
    fn admits(&self, hash: u32) -> bool {
        let width = self.word_bits as usize / 8;
        let at = (hash / self.word_bits) as usize & (self.bytes.len() / width - 1);
        let word = &self.bytes[at * width..][..width];
        [hash, hash.wrapping_shr(self.shift)].into_iter().all(|hash| {
            let bit = (hash % self.word_bits) as usize;
            let byte = if self.is_big_endian { width - 1 - bit / 8 } else { bit / 8 };
            word[byte] >> (bit % 8) & 1 == 1
        })
    }
}

impl Table<'_> {
    /// The GNU hash of the name by which a loader finds a symbol, if any leads to it.
    pub fn hash_of(
        &self,
        symbol: Chained,
        name: u32,
        strings: &mut Strings,
    ) -> Result<Option<u32>, Cause> {
        let hash = if self.bloom.is_some() && self.buckets > 1 && self.chained.len() > MOST_HASHED {
            // Of two neighbouring hashes, only one falls into the bucket.
            let even = symbol.stored & !1;
            even | u32::from(even % self.buckets != symbol.bucket)
        } else {
            let name = strings.range(name.into())?;
            let name = strings.get(&name);
            if self.bloom.is_none() && object::elf::hash(name) % self.buckets != symbol.bucket {
                return Ok(None);
            }
            gnu_hash(name)
        };
        let is_found = self.bloom.as_ref().is_none_or(|bloom| {
            hash | 1 == symbol.stored | 1
                && hash % self.buckets == symbol.bucket
                && bloom.admits(hash)
        });
        Ok(is_found.then_some(hash))
    }
}

pub(super) fn gnu<'a>(
    table: &'a [u8],
    header: &Header,
    endian: Endianness,
) -> Result<Table<'a>, Cause> {
    let words: &[U32<Endianness>] = records(table);
    let parts = || {
        let ([buckets, first, bloom, shift], rest) = words.split_first_chunk()?;
        let bloom_words =
            (bloom.get(endian) as usize).checked_mul(if header.is_64_bit { 2 } else { 1 })?;
        let (buckets, chains) =
            rest.get(bloom_words..)?.split_at_checked(buckets.get(endian) as usize)?;
        let bloom = Bloom {
            bytes: object::pod::bytes_of_slice(&rest[..bloom_words]),
            word_bits: if header.is_64_bit { 64 } else { 32 },
            shift: shift.get(endian),
            is_big_endian: header.big_endian,
        };
        Some((first.get(endian), bloom, buckets, chains))
    };
    let Some((first, bloom, buckets, chains)) = parts() else {
        return damaged("the GNU hash table is larger than the room it has");
    };
    if !buckets.is_empty() && !bloom.bytes.len().is_power_of_two() {
        return damaged("the filter of the GNU hash table has a size that is no power of two");
    }
    let mut reachable = Vec::new();
    let starts = (0..).zip(buckets.iter().map(|start| start.get(endian)));
    for (bucket, start) in starts.filter(|&(_, start)| start != 0) {
        for index in start..u32::MAX {
            let word = index.checked_sub(first).and_then(|at| chains.get(at as usize));
            let Some(hash) = word.filter(|_| reachable.len() < chains.len()) else {
                return damaged(format!("a GNU hash chain leaves its table at symbol {index}"));
            };
            reachable.push(Chained { index, bucket, stored: hash.get(endian) });
            if hash.get(endian) & 1 != 0 {
                break;
            }
        }
    }
    Ok(Table { chained: reachable, buckets: buckets.len() as u32, bloom: Some(bloom) })
}

pub(super) fn sysv(
    table: &[u8],
    header: &Header,
    endian: Endianness,
) -> Result<Table<'static>, Cause> {
    let narrow: &[U32<Endianness>] = records(table);
    // s390x alone has 8-byte words, though lld and musl use 4 there too. A wide bucket count
    // begins with four zero bytes, and a narrow one is never zero.
    let wide = header.arch() == Some(Arch::S390x) && table.starts_with(&[0; 4]);
    let word = |index: usize| match wide {
        true => records::<U64<Endianness>>(table).get(index).map(|word| word.get(endian) as u32),
        false => narrow.get(index).map(|word| word.get(endian)),
    };
    let word = |index| match word(index) {
        Some(word) => Ok(word),
        None => damaged("the hash table is larger than the room it has"),
    };
    let buckets = word(0)? as usize;
    let mut reachable = Vec::new();
    for bucket in 0..buckets {
        let mut index = word(2 + bucket)?;
        while index != 0 {
            if reachable.len() >= narrow.len() {
                return damaged(format!("a hash chain loops at symbol {index}"));
            }
            reachable.push(Chained { index, bucket: bucket as u32, stored: 0 });
            index = word(buckets.saturating_add(index as usize).saturating_add(2))?;
        }
    }
    Ok(Table { chained: reachable, buckets: buckets as u32, bloom: None })
}
