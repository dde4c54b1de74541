//! Works through a package's imports with the values that are known, and leaves the rest unknown.
//!
//! Where a test cannot be decided, both ways are taken and only what they agree on is kept. An
//! exception therefore ends an import only if it does so on every way.
//!
//! An *entry* is a module whose import is followed, and a *pass* follows every entry once.

mod branches;
mod builtins;
mod calls;
mod dlls;
mod expressions;
mod importing;
mod loading;
mod meter;
mod methods;
mod names;
mod operators;
mod paths;
mod statements;
mod system;
mod value;

use std::collections::BTreeSet;
use std::rc::Rc;

use importing::State;
pub use meter::Budget;
use meter::Meter;
use rustc_hash::{FxHashMap, FxHashSet};
pub use system::exists;
use value::{Heap, Items, ScopeId, Value};

use super::modules::{Entry, Modules, Parsed};
use super::{Host, Trace};
use crate::platform::Os;

/// A search or a load that failed.
#[derive(Clone)]
pub struct Attempt {
    pub name: String,
    pub found: Option<String>,
    pub is_lookup: bool,
    pub file: String,
    pub line: usize,
    /// Counts the module-level statements.
    pub statement: usize,
}

/// An exception that ended an import.
#[derive(Clone)]
pub struct Failure {
    /// The offset of each call that led to it, which is the same in every pass.
    pub calls: Vec<usize>,
    /// The name in the last attempt before it.
    pub last_tried: String,
    /// How many attempts came before it.
    pub attempts: usize,
}

/// What one pass found.
#[derive(Default)]
pub struct Outcome {
    /// For each entry.
    pub failures: Vec<Option<Failure>>,
    pub attempts: Vec<Attempt>,
    /// What it opened and imported. Only several passes together tell the needs.
    pub trace: Trace,
    /// The calls that led to each exception that no library could be blamed for.
    passed_over: BTreeSet<Vec<usize>>,
    used_assumptions: BTreeSet<String>,
    /// The index of the entry that is being followed, or that the pass ended in.
    entry: usize,
}

impl Outcome {
    /// Whether an entry raises where it did in an earlier pass, with no other library tried since.
    pub fn repeats(&self, entry: usize, failure: &Failure, earlier: &Outcome) -> bool {
        let was_tried = |name: &str| earlier.attempts.iter().any(|attempt| attempt.name == name);
        let is_same =
            |other: &Failure| other.calls == failure.calls && was_tried(&other.last_tried);
        self.passed_over.contains(&failure.calls)
            || self.failures[entry].as_ref().is_some_and(is_same)
    }

    /// Whether the pass tells anything of an entry with this assumption.
    pub fn reached(&self, entry: usize, assumption: &str) -> bool {
        entry <= self.entry && self.used_assumptions.contains(assumption)
    }
}

#[derive(Clone)]
struct Raised {
    /// The exception or its class.
    value: Value,
    failure: Failure,
}

/// Why a statement does not go on to the next.
#[derive(Clone)]
enum Jump {
    Break,
    Continue,
    Return(Value),
    Raise(Rc<Raised>),
    OutOfSteps,
}

type Flow<T = ()> = Result<T, Jump>;

#[derive(Clone, Copy)]
struct Source<'a> {
    file: &'a str,
    package: &'a str,
    parsed: &'a Parsed,
    globals: ScopeId,
}

/// A module or a call that is being followed.
struct Frame<'a> {
    source: Source<'a>,
    scope: ScopeId,
    /// Of the current statement or call.
    offset: usize,
    /// Where in the log of changes it may already have returned.
    may_have_returned: Option<usize>,
    /// The innermost loop may already have been left, or have skipped ahead.
    may_have_jumped: bool,
    yielded: Option<Items>,
    /// The undecided tests around it when it began.
    undecided: usize,
    handling: Option<Rc<Raised>>,
}

/// Why the current code may not run, or may not end as it seems to.
#[derive(Default)]
struct Uncertainty {
    /// The undecided tests around it.
    undecided: usize,
    /// The `try` blocks around it.
    guards: usize,
    /// Counts what was passed over although it could raise.
    guesses: usize,
}

/// What the code so far has done to the interpreter and its surroundings. No branch undoes it.
#[derive(Default)]
struct Effects {
    modules: FxHashMap<Rc<str>, State>,
    /// Counts the module-level statements.
    statements: usize,
    /// The environment variables that it has set.
    variables: FxHashMap<Rc<str>, Value>,
    /// The dotted names outside the package that it has assigned to.
    patched: FxHashSet<String>,
    /// What extensions are opened with, if that is known.
    dlopen_flags: Option<i64>,
    /// Code that was not followed may have made files.
    may_have_written: bool,
    /// It may have changed the working directory or PATH by other means than `variables` shows.
    may_have_changed_path: bool,
    last_search_failed: bool,
}

struct Follower<'a> {
    modules: &'a Modules,
    host: &'a dyn Host,
    os: Os,
    assumed: &'a BTreeSet<String>,
    budget: &'a mut Budget,
    meter: Meter,
    heap: Heap<'a>,
    frames: Vec<Frame<'a>>,
    uncertainty: Uncertainty,
    effects: Effects,
    outcome: Outcome,
}

/// One pass over a package's entries, with the `assumed` libraries taken to load.
pub fn imports(
    modules: &Modules,
    host: &dyn Host,
    assumed: &BTreeSet<String>,
    budget: &mut Budget,
) -> Outcome {
    let mut follower = Follower {
        modules,
        host,
        os: host.os(),
        assumed,
        budget,
        meter: Meter::default(),
        heap: Heap::default(),
        frames: Vec::new(),
        uncertainty: Uncertainty::default(),
        effects: Effects { dlopen_flags: Some(loading::RTLD_NOW), ..Effects::default() },
        outcome: Outcome::default(),
    };
    let entries = &modules.outline().entries;
    for (index, entry) in entries.iter().enumerate() {
        follower.outcome.entry = index;
        let failure = match follower.import(&entry.name) {
            Err(Jump::OutOfSteps) => break,
            Err(Jump::Raise(raised)) => Some(raised.failure.clone()),
            _ => None,
        };
        follower.outcome.failures.push(failure);
    }
    follower.budget.steps += follower.meter.steps;
    follower.outcome.failures.resize(entries.len(), None);
    follower.outcome
}

impl<'a> Follower<'a> {
    fn entry(&self) -> &'a Entry {
        &self.modules.outline().entries[self.outcome.entry]
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn enter(&mut self, source: Source<'a>, scope: ScopeId) {
        self.frames.push(Frame {
            source,
            scope,
            offset: 0,
            may_have_returned: None,
            may_have_jumped: false,
            yielded: None,
            undecided: self.uncertainty.undecided,
            handling: None,
        });
    }

    fn is_certain(&self) -> bool {
        let is_sure =
            |frame: &Frame<'_>| frame.may_have_returned.is_none() && !frame.may_have_jumped;
        self.uncertainty.undecided == 0 && self.frames.iter().all(is_sure)
    }

    /// For something that is not followed, and that could raise.
    fn guess(&mut self) -> Value {
        self.uncertainty.guesses += 1;
        Value::Unknown
    }

    fn raise(&self, value: Value) -> Jump {
        // Calls count from the innermost module on, as any import may be the first to reach that.
        let is_module = |frame: &Frame<'_>| frame.scope == frame.source.globals;
        let module = self.frames.iter().rposition(is_module).unwrap_or(0);
        let attempts = &self.outcome.attempts;
        let failure = Failure {
            calls: self.frames[module..].iter().map(|frame| frame.offset).collect(),
            last_tried: attempts.last().map(|attempt| attempt.name.clone()).unwrap_or_default(),
            attempts: attempts.len(),
        };
        Jump::Raise(Rc::new(Raised { value, failure }))
    }

    fn raise_builtin<T>(&self, class: &str) -> Flow<T> {
        Err(self.raise(Value::Outside(class.into())))
    }
}
