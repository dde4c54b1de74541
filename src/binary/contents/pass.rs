//! Reads a binary from its first byte to its last, in the one pass that also serves the parser.

use std::io;
use std::ops::Range;

use super::Layout;
use super::scanner::Scanner;
use crate::binary::{Budget, Content, Source};

const STEP_BYTES: u64 = 128 << 10;
/// Most files are no binaries, and the parser has seen enough of those within so many bytes.
const HEAD_BYTES: u64 = 4096;

/// Before it hands the parser a range, it scans all that lies before.
struct Pass<'a> {
    source: &'a mut dyn Source,
    scanned: u64,
    scanner: Scanner,
}

/// A binary comes with its contents. Other files are not read on.
pub fn read_whole(source: &mut dyn Source, budget: &Budget) -> Content {
    let mut pass = Pass { source, scanned: 0, scanner: Scanner::default() };
    let content = Content::read(&mut pass, budget);
    if content.contents().is_none() {
        return content;
    }
    pass.finish(content).unwrap_or_else(|error| Content::from_io_error(&error))
}

impl Pass<'_> {
    fn finish(mut self, content: Content) -> io::Result<Content> {
        self.source.keep(Vec::new());
        self.scan_up_to(self.source.size())?;
        let layout = content.layout().cloned().unwrap_or_default();
        let contents = self.scanner.finish(&layout, self.source)?;
        Ok(content.with_contents(contents))
    }

    fn scan_up_to(&mut self, end: u64) -> io::Result<()> {
        while self.scanned < end {
            let bytes = self.source.read(self.scanned..end.min(self.scanned + STEP_BYTES))?;
            self.scan(&bytes);
        }
        Ok(())
    }

    fn scan(&mut self, bytes: &[u8]) {
        self.scanner.feed(self.scanned, bytes);
        self.scanned += bytes.len() as u64;
    }
}

impl Source for Pass<'_> {
    fn size(&self) -> u64 {
        self.source.size()
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if range.end <= self.scanned.max(HEAD_BYTES) {
            return self.source.read(range);
        }
        self.scan_up_to(range.start)?;
        let bytes = self.source.read(range.clone())?;
        self.scan(&bytes[(self.scanned - range.start) as usize..]);
        Ok(bytes)
    }

    fn keep(&mut self, ranges: Vec<Range<u64>>) {
        self.source.keep(ranges);
    }

    fn position(&self) -> u64 {
        self.source.position()
    }

    fn reads_every_byte(&self) -> bool {
        true
    }

    /// Something was scanned before this only where the headers lie far into the file.
    fn lay_out(&mut self, layout: &Layout) {
        (self.scanned, self.scanner) = (0, Scanner::new(layout));
    }
}
