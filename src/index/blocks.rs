//! The blocks of a remote file that have arrived, held in a temporary file.
//!
//! That file is also the form in which the cache keeps them: the remote file's size, twice, and
//! then the blocks in any order, each after its number, its length and a CRC-32.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::locked;
use crate::input::ReadAt;

pub const BLOCK_BYTES: u64 = 32 << 10;
const FILE_HEADER_BYTES: u64 = 16;
const BLOCK_HEADER_BYTES: usize = 12;

pub struct Blocks {
    file: File,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    /// Where each block's data lies in the file, and its length.
    places: FxHashMap<u64, (u64, usize)>,
    bytes: u64,
}

fn header(number: u32, data: &[u8]) -> Vec<u8> {
    let mut crc = crc32fast::Hasher::new();
    crc.update(&number.to_le_bytes());
    crc.update(data);
    [number, data.len() as u32, crc.finalize()].map(u32::to_le_bytes).concat()
}

impl Blocks {
    pub fn new(file: File) -> Blocks {
        Blocks { file, held: Mutex::default() }
    }

    pub fn has(&self, number: u64) -> bool {
        locked(&self.held).places.contains_key(&number)
    }

    pub fn count(&self) -> u64 {
        locked(&self.held).places.len() as u64
    }

    pub fn put(&self, number: u64, data: &[u8]) -> io::Result<()> {
        let record = [&header(number as u32, data), data].concat();
        let mut held = locked(&self.held);
        if !held.places.contains_key(&number) {
            let start = FILE_HEADER_BYTES + held.bytes;
            write_all_at(&self.file, &record, start)?;
            held.places.insert(number, (start + BLOCK_HEADER_BYTES as u64, data.len()));
            held.bytes += record.len() as u64;
        }
        Ok(())
    }

    /// Reads no further than the end of the block. `None` if that has not arrived.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Option<io::Result<usize>> {
        let (start, length) = *locked(&self.held).places.get(&(offset / BLOCK_BYTES))?;
        let within = offset % BLOCK_BYTES;
        let length = length.saturating_sub(within as usize).min(buffer.len());
        Some(self.file.read_at(&mut buffer[..length], start + within))
    }

    /// Makes the file fit for [`Blocks::restore`].
    pub fn seal(&self, size: u64) -> io::Result<()> {
        write_all_at(&self.file, &[size, !size].map(u64::to_le_bytes).concat(), 0)
    }

    /// Takes the blocks of a sealed file up to its first damage. Gives the remote file's size.
    pub fn restore(&self, sealed: File) -> Option<u64> {
        let mut sealed = BufReader::new(sealed);
        let mut sizes = [[0; 8]; 2];
        sealed.read_exact(sizes.as_flattened_mut()).ok()?;
        let [size, inverse] = sizes.map(u64::from_le_bytes);
        if size != !inverse {
            return None;
        }
        let (mut fields, mut buffer) = ([[0; 4]; 3], vec![0; BLOCK_BYTES as usize]);
        while sealed.read_exact(fields.as_flattened_mut()).is_ok() {
            let [number, length, _] = fields.map(u32::from_le_bytes);
            let Some(data) = buffer.get_mut(..length as usize) else { break };
            let is_sound =
                sealed.read_exact(data).is_ok() && header(number, data) == fields.as_flattened();
            if !is_sound || self.put(number.into(), data).is_err() {
                break;
            }
        }
        Some(size)
    }
}

#[cfg(unix)]
fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    match std::os::windows::fs::FileExt::seek_write(file, bytes, offset)? == bytes.len() {
        true => Ok(()),
        false => Err(io::ErrorKind::WriteZero.into()),
    }
}
