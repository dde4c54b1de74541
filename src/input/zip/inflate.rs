//! Inflates a member: as a stream, or faster all at once.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::DeflateDecoder;

use crate::input::blob::Blob;

/// Most members are read no further than their first block's codes and a few bytes.
const FIRST_READ_BYTES: u64 = 1 << 10;
/// For a larger member, fresh pages and missed caches cost more than libdeflate saves.
pub const MOST_BYTES_AT_ONCE: u64 = 4 << 20;
/// Two bits can stand for 258 bytes, and nothing in RFC 1951 for more.
const HIGHEST_RATIO: u64 = 1032;

pub(super) fn inflate(packed: &Blob) -> Box<dyn Read> {
    let capacity = packed.size().clamp(1, 64 << 10) as usize;
    let reader = packed.reader().take(FIRST_READ_BYTES).chain(packed.reader_at(FIRST_READ_BYTES));
    Box::new(Exact(DeflateDecoder::new(BufReader::with_capacity(capacity, reader))))
}

/// Fails at the end of a deflate stream that does not fill the room which the zip gives it.
struct Exact<R>(DeflateDecoder<R>);

impl<R: BufRead> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if length == 0 && !buffer.is_empty() && !self.0.get_mut().fill_buf()?.is_empty() {
            let cause = "its compressed data is shorter than the zip directory says";
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(length)
    }
}

/// `None` if it is large, or is not exactly as stated. Only a stream tells what is wrong.
///
/// The data is framed as gzip, so that libdeflate also checks the CRC and where the stream ends.
pub(super) fn inflate_at_once(packed: &Blob, size: u64, crc: u32) -> Option<Vec<u8>> {
    const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0];
    if size.max(packed.size()) > MOST_BYTES_AT_ONCE || size > packed.size() * HIGHEST_RATIO {
        return None;
    }
    let trailer = [crc, size as u32].map(u32::to_le_bytes);
    let end = GZIP_HEADER.len() + packed.size() as usize;
    let mut input = vec![0; end + size_of_val(&trailer)];
    input[..GZIP_HEADER.len()].copy_from_slice(&GZIP_HEADER);
    packed.read_exact_at(&mut input[GZIP_HEADER.len()..end], 0).ok()?;
    input[end..].copy_from_slice(trailer.as_flattened());
    let mut output = vec![0; size as usize];
    let length = libdeflater::Decompressor::new().gzip_decompress(&input, &mut output).ok()?;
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
            let crc = crc32fast::hash(&data);
            assert!(inflate_at_once(&packed, data.len() as u64, crc) == Some(data));
        }
    }

    #[test]
    fn whatever_is_not_as_stated_is_left_to_the_stream() {
        let (packed, crc) = (pack(&[7; 1000]), crc32fast::hash(&[7; 1000]));
        for size in [999, 1001, u64::MAX] {
            assert_eq!(inflate_at_once(&packed, size, crc), None);
        }
        assert_eq!(inflate_at_once(&packed, 1000, !crc), None);
        assert_eq!(inflate_at_once(&packed.part(0, packed.size() - 3), 1000, crc), None);
        let padded = Blob::from([packed.head(1000).unwrap(), vec![0; 9]].concat());
        assert_eq!(inflate_at_once(&padded, 1000, crc), None);
        assert!(inflate(&padded).read_to_end(&mut Vec::new()).is_err());
    }
}
