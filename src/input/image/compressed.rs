//! Reads gzip and zstd data at any offset.
//!
//! Compressed bytes are served by a few decoders that only ever move forwards. A read behind all
//! of them starts one more, which then serves the later look-backs too. So going back costs one
//! further pass over a layer in all, not one for each file.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Mutex;

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::input::blob::{Blob, ReadAt, Reader};
use crate::input::locked;

const CHUNK_BYTES: u64 = 64 << 10;
const MOST_DECODERS: usize = 16;
const MOST_UNPACKED_BYTES: u64 = 128 << 30;

/// Its bytes with gzip or zstd undone. Their number is unknown, so the size is then `u64::MAX`.
pub fn unpacked(blob: &Blob) -> io::Result<Blob> {
    let decode: fn(BufReader<Reader>) -> Box<dyn Read + Send> = match blob.head(6)?[..] {
        [0x1f, 0x8b, ..] => |input| Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            |input| Box::new(Zstd { input, frame: FrameDecoder::new() })
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] | [b'B', b'Z', b'h', _, 0x31, 0x41] => {
            return Err(io::Error::other("it is compressed with xz or bzip2; use gzip or zstd"));
        }
        _ => return Ok(blob.clone()),
    };
    let packed = Packed { blob: blob.clone(), decode, cursors: Mutex::default() };
    let mut unpacked = Blob::new(packed, u64::MAX);
    unpacked.is_seekable = false;
    Ok(unpacked)
}

struct Packed {
    blob: Blob,
    decode: fn(BufReader<Reader>) -> Box<dyn Read + Send>,
    cursors: Mutex<Vec<Cursor>>,
}

/// A decoder, and the last chunk that it gave.
struct Cursor {
    decoder: Box<dyn Read + Send>,
    start: u64,
    chunk: Vec<u8>,
    has_ended: bool,
    /// A decoder is not asked again once it has failed.
    failure: Option<String>,
}

impl ReadAt for Packed {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut cursors = locked(&self.cursors);
        let usable = cursors.iter_mut().filter(|cursor| cursor.start <= offset);
        if let Some(nearest) = usable.max_by_key(|cursor| cursor.start) {
            return nearest.read_at(buffer, offset);
        }
        if cursors.len() == MOST_DECODERS {
            return Err(io::Error::other(format!("reading it takes over {MOST_DECODERS} passes")));
        }
        let input = BufReader::with_capacity(CHUNK_BYTES as usize, self.blob.reader());
        let decoder = (self.decode)(input);
        let cursor =
            Cursor { decoder, start: 0, chunk: Vec::new(), has_ended: false, failure: None };
        cursors.push_mut(cursor).read_at(buffer, offset)
    }
}

impl Cursor {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        while offset - self.start >= self.chunk.len() as u64 {
            match &self.failure {
                Some(cause) => {
                    return Err(io::Error::new(io::ErrorKind::InvalidData, cause.clone()));
                }
                None if self.has_ended => return Ok(0),
                None => self.advance(),
            }
        }
        (&self.chunk[(offset - self.start) as usize..]).read(buffer)
    }

    fn advance(&mut self) {
        self.start += self.chunk.len() as u64;
        self.chunk.clear();
        match self.decoder.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.chunk) {
            Err(error) => self.failure = Some(format!("it cannot be decompressed: {error}")),
            Ok(_) if self.start > MOST_UNPACKED_BYTES => {
                let limit = MOST_UNPACKED_BYTES >> 30;
                self.failure = Some(format!("it unpacks to more than the limit of {limit} GiB"));
            }
            Ok(length) => self.has_ended = (length as u64) < CHUNK_BYTES,
        }
    }
}

/// All frames of a zstd stream. Layers made for lazy pulling have many, some of them skippable.
struct Zstd<R> {
    input: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let step = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.input, step).map_err(io::Error::other)?;
                continue;
            }
            let (stated, found) =
                (self.frame.get_checksum_from_data(), self.frame.get_calculated_checksum());
            if stated.is_some() && stated != found {
                return Err(io::Error::other("its checksum is wrong"));
            }
            if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.frame.reset(&mut self.input) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => {
                    io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink())?;
                }
                other => other.map_err(io::Error::other)?,
            }
        }
        self.frame.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;
    use crate::input::image::testing::{gzip, zstd};

    struct Counted(Vec<u8>, Arc<AtomicU64>);

    impl ReadAt for Counted {
        fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
            let length = self.0.read_at(buffer, offset)?;
            self.1.fetch_add(length as u64, Ordering::Relaxed);
            Ok(length)
        }
    }

    #[test]
    fn many_looks_back_share_one_further_pass() {
        let data: Vec<u8> = (0..1 << 19).flat_map(u32::to_le_bytes).collect();
        let (packed, bytes_read) = (gzip(&data), Arc::<AtomicU64>::default());
        let counted = Counted(packed.clone(), bytes_read.clone());
        let blob = unpacked(&Blob::new(counted, packed.len() as u64)).unwrap();
        for offset in (0..8).flat_map(|file| [(file << 18) + 200_000, (file << 18) + 4]) {
            assert_eq!(blob.part(offset, 4).head(9).unwrap(), data[offset as usize..][..4]);
        }
        assert!(bytes_read.load(Ordering::Relaxed) <= 2 * packed.len() as u64 + 6);
    }

    #[test]
    fn zstd_frames_are_joined_and_skippable_ones_left_out() {
        let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec();
        let packed = [skippable.clone(), zstd(b"one "), skippable, zstd(b"two")].concat();
        assert_eq!(unpacked(&packed.into()).unwrap().head(99).unwrap(), b"one two");
    }
}
