//! Inflates a member: as a stream, or faster all at once.

use std::io::{BufReader, Read};

use flate2::bufread::DeflateDecoder;

use crate::input::blob::Blob;

/// Most members are read no further than their first block's codes and a few bytes.
const FIRST_READ_BYTES: u64 = 1 << 10;
/// Each thread may hold so much, packed and unpacked.
const MOST_BYTES_AT_ONCE: u64 = 32 << 20;
/// Two bits can stand for 258 bytes, and nothing in RFC 1951 for more.
const HIGHEST_RATIO: u64 = 1032;

pub(super) fn inflate(packed: &Blob) -> Box<dyn Read> {
    let capacity = packed.size().clamp(1, 64 << 10) as usize;
    let reader = packed.reader().take(FIRST_READ_BYTES).chain(packed.reader_at(FIRST_READ_BYTES));
    Box::new(DeflateDecoder::new(BufReader::with_capacity(capacity, reader)))
}

/// `None` if it is large, or does not give exactly `size` bytes. Only a stream tells what is wrong.
pub(super) fn inflate_at_once(packed: &Blob, size: u64) -> Option<Vec<u8>> {
    if size.max(packed.size()) > MOST_BYTES_AT_ONCE || size > packed.size() * HIGHEST_RATIO {
        return None;
    }
    let (mut input, mut output) = (vec![0; packed.size() as usize], vec![0; size as usize]);
    packed.read_exact_at(&mut input, 0).ok()?;
    let length = libdeflater::Decompressor::new().deflate_decompress(&input, &mut output).ok()?;
    (length == output.len()).then_some(output)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::DeflateEncoder;

    use super::*;

    fn pack(data: &[u8]) -> Blob {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap().into()
    }

    #[test]
    fn both_ways_give_the_same_bytes() {
        let varied = (0..50_000u32).flat_map(|number| number.wrapping_pow(3).to_le_bytes());
        for data in [Vec::new(), vec![0; 4 << 20], varied.collect()] {
            let (packed, mut streamed) = (pack(&data), Vec::new());
            inflate(&packed).read_to_end(&mut streamed).unwrap();
            assert!(streamed == data);
            assert!(inflate_at_once(&packed, data.len() as u64) == Some(data));
        }
    }

    #[test]
    fn a_false_size_or_cut_data_is_left_to_the_stream() {
        let packed = pack(&[7; 1000]);
        for size in [999, 1001, u64::MAX] {
            assert_eq!(inflate_at_once(&packed, size), None);
        }
        assert_eq!(inflate_at_once(&packed.part(0, packed.size() - 3), 1000), None);
    }
}
