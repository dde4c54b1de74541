//! Bytes that can be read at any offset, even where they are compressed.
//!
//! Compressed bytes are served by a few decoders that only ever move forwards. A read behind all
//! of them starts one more, which then serves the later look-backs too. So going back costs one
//! further pass over a layer in all, not one for each file.

use std::fs::File;
use std::io::{
    BufRead, BufReader, Read, Seek, SeekFrom, {self},
};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rawzip::{FileReader, ReaderAt};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const CHUNK_BYTES: u64 = 64 << 10;
const MOST_DECODERS: usize = 16;
const MOST_UNPACKED_BYTES: u64 = 128 << 30;

#[derive(Clone)]
pub(super) struct Blob {
    origin: Arc<dyn ReaderAt + Send + Sync>,
    start: u64,
    /// `u64::MAX` where only the origin knows.
    size: u64,
    /// False if reading means decompressing what comes before.
    pub is_seekable: bool,
}

impl Blob {
    pub fn new(origin: impl ReaderAt + Send + Sync + 'static) -> Blob {
        Blob { origin: Arc::new(origin), start: 0, size: u64::MAX, is_seekable: true }
    }

    pub fn open(path: &Path) -> io::Result<Blob> {
        Ok(Blob::new(FileReader::from(File::open(path)?)))
    }

    pub fn part(&self, offset: u64, size: u64) -> Blob {
        let size = size.min(self.size.saturating_sub(offset));
        Blob { start: self.start.saturating_add(offset), size, ..self.clone() }
    }

    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn reader(&self) -> Reader {
        Reader { blob: self.clone(), position: 0 }
    }

    /// Up to so many bytes from its start.
    pub fn head(&self, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(CHUNK_BYTES) as usize);
        self.reader().take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Its bytes with gzip or zstd undone.
    pub fn unpacked(&self) -> io::Result<Blob> {
        let decode: fn(BufReader<Reader>) -> Box<dyn Read + Send> = match self.head(6)?[..] {
            [0x1f, 0x8b, ..] => |input| Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                |input| Box::new(Zstd { input, frame: FrameDecoder::new() })
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0] | [b'B', b'Z', b'h', _, 0x31, 0x41] => {
                return Err(io::Error::other(
                    "it is compressed with xz or bzip2; use gzip or zstd",
                ));
            }
            _ => return Ok(self.clone()),
        };
        let packed = Packed { blob: self.clone(), decode, cursors: Mutex::default() };
        Ok(Blob { is_seekable: false, ..Blob::new(packed) })
    }
}

impl ReaderAt for Blob {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        match self.start.checked_add(offset).filter(|&at| length > 0 && at < 1 << 62) {
            Some(at) => self.origin.read_at(&mut buffer[..length], at),
            None => Ok(0),
        }
    }
}

pub(super) struct Reader {
    blob: Blob,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.blob.read_at(buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(_) => None,
        };
        self.position = position.ok_or_else(|| io::Error::other("a size is out of range"))?;
        Ok(self.position)
    }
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

impl ReaderAt for Packed {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut cursors = self.cursors.lock().unwrap_or_else(PoisonError::into_inner);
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
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;
    use crate::input::image::testing::{gzip, zstd};

    struct Counted(Vec<u8>, Arc<AtomicU64>);

    impl ReaderAt for Counted {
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
        let blob = Blob::new(Counted(packed.clone(), bytes_read.clone())).unpacked().unwrap();
        for offset in (0..8).flat_map(|file| [(file << 18) + 200_000, (file << 18) + 4]) {
            assert_eq!(blob.part(offset, 4).head(9).unwrap(), data[offset as usize..][..4]);
        }
        assert!(bytes_read.load(Ordering::Relaxed) <= 2 * packed.len() as u64 + 6);
    }

    #[test]
    fn zstd_frames_are_joined_and_skippable_ones_left_out() {
        let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec();
        let packed = [skippable.clone(), zstd(b"one "), skippable, zstd(b"two")].concat();
        assert_eq!(Blob::new(packed).unpacked().unwrap().head(99).unwrap(), b"one two");
    }
}
