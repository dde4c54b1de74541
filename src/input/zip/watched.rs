//! A reader that shows each byte to a watcher once, however often it starts again.

use std::io::{self, BufReader, Read};

/// It is given a file's bytes in order.
pub type Watcher<'a> = &'a mut dyn FnMut(&[u8]);

pub struct Watched<'a, R> {
    reader: R,
    watcher: Watcher<'a>,
    position: u64,
    shown: u64,
}

impl<'a, R: Read> Watched<'a, R> {
    pub fn new(reader: R, watcher: Watcher<'a>) -> Self {
        Watched { reader, watcher, position: 0, shown: 0 }
    }

    pub fn start_again(&mut self, reader: R) {
        (self.reader, self.position) = (reader, 0);
    }

    /// Shows the rest, up to one byte more than there should be.
    pub fn finish(self, size: u64) -> io::Result<()> {
        let rest = (size + 1).saturating_sub(self.position);
        let mut reader = BufReader::with_capacity(rest.min(64 << 10) as usize, self.take(rest));
        io::copy(&mut reader, &mut io::sink()).map(drop)
    }
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        let known = (self.shown - self.position).min(length as u64) as usize;
        (self.watcher)(&buffer[known..length]);
        self.position += length as u64;
        self.shown = self.shown.max(self.position);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_pass_shows_only_what_is_new() {
        let mut seen = Vec::new();
        let mut watcher = |bytes: &[u8]| seen.extend_from_slice(bytes);
        let mut watched = Watched::new(&b"abcdefgh"[..], &mut watcher);
        watched.read_exact(&mut [0; 3]).unwrap();
        watched.start_again(b"abcdefgh");
        watched.read_exact(&mut [0; 4]).unwrap();
        watched.finish(6).unwrap();
        assert_eq!(seen, b"abcdefg");
    }
}
