//! Finds the errors of loaders, imports and installers in a log of any size, in flat memory.
//!
//! The log is searched for phrases, not split into lines. Each match is read with a fixed amount
//! of text on either side, so neither a line's length nor a read's end changes the result.

mod clean;
mod imports;
mod linux;
mod macos;
mod message;
mod python;
mod refusals;
mod tally;
mod traceback;
mod windows;
mod words;

use std::io::{self, Read};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use clean::Cleaner;
pub use imports::family;
pub use message::{ABSENT, Complaint, Loader, Message};
pub use tally::{Entry, MOST_ERRORS, Tally};

use crate::text;

const READ_SIZE: usize = 256 << 10;
/// Room for a path, and for some fifty frames of a traceback.
const BEFORE: usize = 12 << 10;
/// Room for the phrase, a path and a mangled name.
const AFTER: usize = 8192;

type Rule = Box<dyn Fn(&[u8], &[u8]) -> Option<Message> + Send + Sync>;

/// Every phrase that is searched for, with what reads the text before and after it.
static GRAMMAR: LazyLock<Vec<(&str, Rule)>> = LazyLock::new(|| {
    let mut grammar: Vec<(&str, Rule)> = Vec::new();
    let parsers = [
        &macos::GRAMMAR[..],
        &linux::GRAMMAR,
        &windows::GRAMMAR,
        &imports::GRAMMAR,
        &python::GRAMMAR,
    ];
    for (phrase, parser) in parsers.concat() {
        grammar.push((phrase, Box::new(parser)));
    }
    for (problem, phrases) in refusals::refusals() {
        for phrase in phrases {
            let problem = problem.clone();
            let rule: Rule = Box::new(move |before, _| linux::refusal(before, phrase, &problem));
            grammar.push((phrase, rule));
        }
    }
    grammar
});

static PHRASES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let phrases = GRAMMAR.iter().map(|(phrase, _)| phrase);
    AhoCorasick::new(phrases).expect("a few short phrases are within every limit")
});

pub fn read(log: impl Read) -> io::Result<Tally> {
    let mut log = text::utf8(log);
    let (mut scanner, mut buffer) = (Scanner::default(), vec![0; READ_SIZE]);
    loop {
        match log.read(&mut buffer) {
            Ok(0) => return Ok(scanner.finish()),
            Ok(length) => scanner.push(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

#[derive(Default)]
pub struct Scanner {
    cleaner: Cleaner,
    text: Vec<u8>,
    /// Phrases that begin before this place in `text` have been read, and line ends counted.
    done: usize,
    line_ends: u64,
    tally: Tally,
}

impl Scanner {
    pub fn push(&mut self, bytes: &[u8]) {
        self.cleaner.push(bytes, false, &mut self.text);
        // Waiting for more than the least spares a pipe's short reads a search each.
        if self.text.len() >= self.done + 2 * AFTER {
            self.scan(self.text.len() - AFTER);
            let spent = self.done.saturating_sub(BEFORE);
            self.text.drain(..spent);
            self.done -= spent;
        }
    }

    pub fn finish(mut self) -> Tally {
        self.cleaner.push(&[], true, &mut self.text);
        self.scan(self.text.len());
        let is_open = self.text.last().is_some_and(|&byte| byte != b'\n');
        self.tally.close(self.line_ends + u64::from(is_open))
    }

    fn scan(&mut self, limit: usize) {
        while let Some(found) = PHRASES
            .find(aho_corasick::Input::new(&self.text).range(self.done..))
            .filter(|found| found.start() < limit)
        {
            self.advance(found.end());
            let start = found.start().saturating_sub(BEFORE);
            let before = &self.text[start..found.start()];
            let after = &self.text[found.end()..self.text.len().min(found.start() + AFTER)];
            let (_, parse) = &GRAMMAR[found.pattern().as_usize()];
            if let Some(message) = parse(before, after) {
                let frames = || traceback::frames(&self.text[start..found.end()], after);
                self.tally.add(message, self.line_ends + 1, frames);
            }
        }
        self.advance(limit.max(self.done));
    }

    fn advance(&mut self, to: usize) {
        self.line_ends += memchr::memchr_iter(b'\n', &self.text[self.done..to]).count() as u64;
        self.done = to;
    }

    /// What it holds of the log, in bytes.
    #[cfg(any(test, fuzzing))]
    pub fn text_held(&self) -> usize {
        self.text.len()
    }
}
