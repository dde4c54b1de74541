//! The files that people write and save: configuration, baselines and lock files.

use std::fs::File;
use std::path::Path;

use super::read_bounded;
use crate::error::Cause;
use crate::text;

pub fn read_text(path: &Path) -> Result<String, Cause> {
    let bytes = read_bounded(text::utf8(File::open(path)?))?;
    String::from_utf8(bytes).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        Cause::Damaged(format!("line {line} is not UTF-8 text; save the file as that"))
    })
}

/// The number of the line that holds a byte.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}
