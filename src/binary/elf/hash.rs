//! Which symbols a file's hash table lets the loader reach.

use object::{Endianness, U32, U64};

use super::Header;
use crate::binary::source::records;
use crate::error::{Cause, damaged};
use crate::platform::Arch;

/// A reachable symbol's index and, from a GNU table, the upper 31 bits of its name's hash.
pub(super) type Reachable = (u32, Option<u32>);

pub(super) fn gnu(
    table: &[u8],
    header: &Header,
    endian: Endianness,
) -> Result<Vec<Reachable>, Cause> {
    let words: &[U32<Endianness>] = records(table);
    let parts = || {
        let ([buckets, first, bloom, _], rest) = words.split_first_chunk()?;
        let bloom_words =
            (bloom.get(endian) as usize).checked_mul(if header.is_64_bit { 2 } else { 1 })?;
        let (buckets, chains) =
            rest.get(bloom_words..)?.split_at_checked(buckets.get(endian) as usize)?;
        Some((first.get(endian), buckets, chains))
    };
    let Some((first, buckets, chains)) = parts() else {
        return damaged("the GNU hash table is larger than the room it has");
    };
    let mut reachable = Vec::new();
    for start in buckets.iter().map(|bucket| bucket.get(endian)).filter(|&start| start != 0) {
        for index in start..u32::MAX {
            let word = index.checked_sub(first).and_then(|at| chains.get(at as usize));
            let Some(hash) = word.filter(|_| reachable.len() < chains.len()) else {
                return damaged(format!("a GNU hash chain leaves its table at symbol {index}"));
            };
            reachable.push((index, Some(hash.get(endian))));
            if hash.get(endian) & 1 != 0 {
                break;
            }
        }
    }
    Ok(reachable)
}

pub(super) fn sysv(
    table: &[u8],
    header: &Header,
    endian: Endianness,
) -> Result<Vec<Reachable>, Cause> {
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
            reachable.push((index, None));
            index = word(buckets.saturating_add(index as usize).saturating_add(2))?;
        }
    }
    Ok(reachable)
}
