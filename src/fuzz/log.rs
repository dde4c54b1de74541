//! What must hold for any bytes given to the log reader.

use crate::explain::LogReport;
use crate::explain::log::{MOST_ERRORS, Scanner, Tally};
use crate::render::Verbosity;
use crate::render::explain::write_log;

/// The size of the reads changes nothing, little of the log is held, and every error can be shown.
pub fn log(data: &[u8]) {
    // With this padding, the scanner first stops in the middle of the data.
    let padding = [b'\n'; 8192];
    let (near, far) = padding.split_at(padding.len().saturating_sub(data.len() / 2));
    let reads = || data.chunks(1 + data.len() % 97);
    let whole = scan([&[&padding, data, &padding].concat()[..]]);
    assert_eq!(whole, scan([&padding[..]].into_iter().chain(reads()).chain([near, far])));
    assert!(whole.entries.len() <= MOST_ERRORS);
    assert!(whole.entries.iter().all(|entry| entry.count > 0 && entry.first_line <= whole.lines));
    let report = LogReport::new("log", &scan([data]), None);
    let mut shown = Vec::new();
    write_log(&report, Verbosity::Verbose, &mut shown).unwrap();
    // The report's own colours are its only control characters.
    let shown = anstream::adapter::strip_bytes(&shown).into_vec();
    assert!(!String::from_utf8(shown).unwrap().contains(|c: char| c.is_control() && c != '\n'));
}

fn scan<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Tally {
    let mut scanner = Scanner::default();
    for read in reads {
        scanner.push(read);
        assert!(scanner.text_held() < 32 << 10);
    }
    scanner.finish()
}
