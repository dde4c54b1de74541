//! A blob is a run of bytes that can be read at any offset: a file, or a part of another blob.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::binary::Source;

/// Where a blob's bytes come from. `Read + Seek` would not do, as threads share one origin.
pub trait ReadAt: Send + Sync + 'static {
    /// Like [`Read::read`], it may fill less than the buffer, and gives 0 at the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
}

impl ReadAt for File {
    #[cfg(unix)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(self, buffer, offset)
    }
}

impl ReadAt for Vec<u8> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let start = offset.min(self.len() as u64) as usize;
        Read::read(&mut &self[start..], buffer)
    }
}

#[derive(Clone)]
pub struct Blob {
    origin: Arc<dyn ReadAt>,
    start: u64,
    size: u64,
    /// False if reading means decompressing what comes before.
    pub is_seekable: bool,
}

impl Blob {
    pub fn new(origin: impl ReadAt, size: u64) -> Blob {
        Blob { origin: Arc::new(origin), start: 0, size, is_seekable: true }
    }

    pub fn open(path: &Path) -> io::Result<Blob> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Ok(Blob::new(file, size))
    }

    /// It is shorter than asked for if this blob ends first.
    pub fn part(&self, offset: u64, size: u64) -> Blob {
        let offset = offset.min(self.size);
        Blob { start: self.start + offset, size: size.min(self.size - offset), ..self.clone() }
    }

    /// Its offset in the origin.
    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn reader(&self) -> Reader {
        self.reader_at(0)
    }

    pub fn reader_at(&self, position: u64) -> Reader {
        Reader { blob: self.clone(), position }
    }

    /// Up to so many bytes from its start.
    pub fn head(&self, length: u64) -> io::Result<Vec<u8>> {
        // The length may be a false claim, so memory is taken as the bytes arrive.
        let mut bytes = Vec::with_capacity(length.min(64 << 10) as usize);
        self.reader().take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.reader_at(offset).read_exact(buffer)
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Blob {
        let size = bytes.len() as u64;
        Blob::new(bytes, size)
    }
}

impl ReadAt for Blob {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        if length == 0 {
            return Ok(0);
        }
        self.origin.read_at(&mut buffer[..length], self.start + offset)
    }
}

impl Source for Blob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.read_exact_at(&mut bytes, range.start)?;
        Ok(bytes)
    }
}

pub struct Reader {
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
            SeekFrom::End(step) => self.blob.size.checked_add_signed(step),
        };
        self.position = position.ok_or_else(|| io::Error::other("a size is out of range"))?;
        Ok(self.position)
    }
}
