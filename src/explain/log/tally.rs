//! Counts each distinct error, up to a fixed number of them.

use std::collections::HashMap;

use super::imports::{NUMPY_FAILED, family};
use super::message::{ABSENT, Complaint, Message};
use super::traceback::Frames;
use super::words::CUT;
use crate::diagnostic::Problem;
use crate::explain::place;
use crate::text::is_library_name;

/// The names that one import tried are told within so many lines.
const NEAR_LINES: u64 = 12;

/// Occurrences of any further error are counted together.
pub const MOST_ERRORS: usize = 1000;

#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    /// As it first occurred.
    pub message: Message,
    pub first_line: u64,
    pub count: u64,
    pub frames: Frames,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// In the order of their first occurrence.
    pub entries: Vec<Entry>,
    /// Occurrences of errors beyond [`MOST_ERRORS`].
    pub omitted: u64,
    pub lines: u64,
    positions: HashMap<Message, usize>,
}

impl Tally {
    pub(super) fn add(&mut self, message: Message, line: u64, frames: impl Fn() -> Frames) {
        let key = identity(&message);
        match self.positions.get(&key) {
            Some(&position) => self.entries[position].count += 1,
            None if self.entries.len() == MOST_ERRORS => self.omitted += 1,
            None => {
                self.positions.insert(key, self.entries.len());
                self.entries.push(Entry { message, first_line: line, count: 1, frames: frames() });
            }
        }
    }

    /// Test runners repeat an error in a summary, cut to the terminal's width.
    pub(super) fn close(mut self, lines: u64) -> Tally {
        for at in (0..self.entries.len()).rev() {
            let cut = &self.entries[at].message;
            let Complaint::Symbol { name, .. } = &cut.complaint else { continue };
            let Some(start) = name.strip_suffix(CUT).or(name.is_empty().then_some("")) else {
                continue;
            };
            let is_whole = |other: &Entry| {
                matches!(&other.message.complaint, Complaint::Symbol { name: whole, .. }
                    if whole != name && whole.starts_with(start) && other.message.file == cut.file)
            };
            if let Some(whole) = self.entries.iter().position(is_whole) {
                self.entries[whole].count += self.entries[at].count;
                self.entries.remove(at);
            }
        }
        self.join_candidates();
        self.drop_numpys_last_words();
        Tally { lines, positions: HashMap::new(), ..self }
    }

    /// NumPy ends with the same words whatever went wrong, and most often has just said what did.
    fn drop_numpys_last_words(&mut self) {
        let tells_cause = |Entry { message, .. }: &Entry| {
            use Problem::{LoggedOldNumpy, LoggedOtherNumpy};
            matches!(message.complaint, Complaint::Known(LoggedOldNumpy | LoggedOtherNumpy, _))
                && message.text != NUMPY_FAILED
        };
        if self.entries.iter().any(tells_cause) {
            self.entries.retain(|entry| entry.message.text != NUMPY_FAILED);
        }
    }

    /// A package that tries a library under several names has one cause, told by its Linux name.
    fn join_candidates(&mut self) {
        let name_in = |entry: &Entry| match &entry.message.complaint {
            Complaint::Library { name, reason } if reason == ABSENT => Some(name.clone()),
            Complaint::NotFound { name } => Some(name.clone()),
            _ => None,
        };
        let mut kept: Vec<Entry> = Vec::new();
        let mut by_family: HashMap<String, usize> = HashMap::new();
        for entry in std::mem::take(&mut self.entries) {
            let (Some(name), None) = (name_in(&entry), &entry.message.file) else {
                kept.push(entry);
                continue;
            };
            // After its own words, a package may list the paths that it tried.
            let follows_own_words = kept.last().is_some_and(|last| {
                matches!(last.message.complaint, Complaint::NotFound { .. })
                    && entry.first_line <= last.first_line + NEAR_LINES
            });
            if name.contains('/') && entry.frames.raised_in.is_none() && follows_own_words {
                continue;
            }
            let at = *by_family.entry(family(&name).to_lowercase()).or_insert(kept.len());
            let is_near = |first: &Entry| entry.first_line <= first.first_line + NEAR_LINES;
            match kept.get_mut(at).filter(|first| is_near(first) && !name.contains('/')) {
                None => kept.push(entry),
                Some(first) => {
                    if is_library_name(&name)
                        && !name_in(first).is_some_and(|one| is_library_name(&one))
                    {
                        first.message = entry.message;
                    }
                    if first.frames.raised_in.is_none() {
                        first.frames = entry.frames;
                    }
                }
            }
        }
        self.entries = kept;
    }
}

/// Each sandbox and temporary environment has a path of its own to the same file.
fn identity(message: &Message) -> Message {
    let mut key = message.clone();
    key.file = key.file.as_deref().map(place::identity);
    if let Complaint::Version { provider: path, .. } | Complaint::Library { name: path, .. } =
        &mut key.complaint
    {
        *path = place::identity(path);
        key.text.clear();
    }
    key
}
