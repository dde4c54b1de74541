//! `RECORD`, the list of a package's files, in a wheel or installed.

use crate::error::Cause;
use crate::input::MOST_MEMBERS;
use crate::text;

/// The CSV reader takes memory for each column.
const MOST_COLUMNS: usize = 16 * MOST_MEMBERS;

pub(super) struct Row {
    pub line: u64,
    /// There should be three.
    pub columns: usize,
    pub path: String,
    /// `ALGORITHM=DIGEST`, or empty.
    pub hash: String,
    pub size: String,
}

/// Hands over each row, so that none need be kept.
pub(super) fn read(bytes: &[u8], mut take: impl FnMut(Row)) -> Result<(), Cause> {
    if memchr::memchr_iter(b',', bytes).count() > MOST_COLUMNS {
        return Err(Cause::OverLimit(format!("it is over the limit of {MOST_COLUMNS} columns")));
    }
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text::utf8(bytes));
    let (mut row, mut count) = (csv::ByteRecord::new(), 0);
    while reader.read_byte_record(&mut row).map_err(|error| Cause::Damaged(error.to_string()))? {
        count += 1;
        let line = row.position().map_or(0, csv::Position::line);
        if count > MOST_MEMBERS {
            return Err(Cause::OverLimit(format!("it is over the limit of {MOST_MEMBERS} lines")));
        }
        if row.as_slice().len() > usize::from(u16::MAX) {
            return Err(Cause::OverLimit(format!(
                "its line {line} is longer than any member's name"
            )));
        }
        let column = |index| text::decode(row.get(index).unwrap_or_default()).into_owned();
        take(Row { line, columns: row.len(), path: column(0), hash: column(1), size: column(2) });
    }
    Ok(())
}
