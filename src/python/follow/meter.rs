//! Counts the work of following, in steps. A step is one statement or expression.

use std::collections::{BTreeMap, BTreeSet};

use super::{Flow, Follower, Jump};
use crate::python::Obstacle;

/// For one package on one system. Of real packages, Numba takes most: 120,000 steps and 2.7 MiB.
const MOST_STEPS: usize = 4_000_000;
const MOST_STEPS_IN_PASS: usize = 500_000;
/// Past this, a module-level statement has unknown results, and the next one is taken up.
pub const MOST_STEPS_IN_STATEMENT: usize = 150_000;
pub const MOST_PARSED_BYTES: usize = 6 << 20;
const MOST_DEPTH: usize = 400;

// Other work counts as the steps that would take as long, so that the limits bound the time.
pub const FILE_TEST_STEPS: usize = 10;
pub const FIND_LIBRARY_STEPS: usize = 20;
pub const OPEN_LIBRARY_STEPS: usize = 50;
pub const GLOB_STEPS: usize = 100;
pub const COPIES_PER_STEP: usize = 4;
pub const LOOKUPS_PER_STEP: usize = 8;
pub const COMPARISONS_PER_STEP: usize = 16;
const BYTES_PER_STEP: usize = 64;

/// What all the passes over one package have spent.
#[derive(Default)]
pub struct Budget {
    pub(super) steps: usize,
    pub(super) parsed: BTreeSet<String>,
    pub(super) parsed_bytes: usize,
    /// The files that some pass could not follow to their end.
    pub unfollowed: BTreeMap<String, Obstacle>,
}

/// What one pass has spent.
#[derive(Default)]
pub struct Meter {
    pub steps: usize,
    pub statement_ends_at: usize,
    depth: usize,
}

impl Follower<'_> {
    /// Takes one step, on a stack that grows as needed.
    pub(super) fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.meter.steps += 1;
        let is_spent = self.meter.steps > MOST_STEPS_IN_PASS || self.budget.steps > MOST_STEPS;
        if is_spent || self.meter.depth > MOST_DEPTH {
            self.note_limit();
            return Err(Jump::OutOfSteps);
        }
        self.meter.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 2 << 20, || work(self));
        self.meter.depth -= 1;
        result
    }

    /// Text is copied and hashed, so one of absurd length counts as more steps.
    pub(super) fn pay_for(&mut self, text: &str) {
        self.meter.steps += text.len() / BYTES_PER_STEP;
    }

    /// Whether the rest of the module-level statement is to be passed over, which is then noted.
    pub(super) fn gives_up_statement(&mut self) -> bool {
        let Meter { steps, statement_ends_at, depth } = self.meter;
        let is_spent = steps > statement_ends_at || depth > MOST_DEPTH / 2;
        if is_spent {
            self.note_limit();
        }
        is_spent
    }

    fn note_limit(&mut self) {
        if let Some(file) = self.frames.last().map(|frame| frame.source.file) {
            self.note_unfollowed(file, Obstacle::OverLimit);
        }
    }

    pub(super) fn note_unfollowed(&mut self, file: &str, obstacle: Obstacle) {
        self.budget.unfollowed.entry(file.to_owned()).or_insert(obstacle);
    }
}
