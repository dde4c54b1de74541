//! Works through a package's imports with the values that are known, and leaves the rest unknown.
//!
//! Where a test cannot be decided, both ways are taken and only what they agree on is kept. An
//! exception therefore ends an import only if it does so on every way.

mod branches;
mod builtins;
mod calls;
mod expressions;
mod importing;
mod loading;
mod methods;
mod names;
mod operators;
mod paths;
mod statements;
mod system;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use branches::Change;
use importing::State;
use rustc_hash::FxHashMap;
use value::{Function, Items, Scope, ScopeId, ScopeKind, Value};

use super::modules::{Modules, Parsed};
use super::trace::Progress;
use super::{Host, Obstacle, Opened};
use crate::platform::Os;

/// A step is one statement or expression. These are for one package on one system.
const MOST_STEPS: usize = 2_000_000;
const MOST_STEPS_IN_PASS: usize = 200_000;
/// Past this, a module-level statement has unknown results, and the next one is taken up.
const MOST_STEPS_IN_STATEMENT: usize = 30_000;
const MOST_PARSED_BYTES: usize = 3 << 20;
const MOST_DEPTH: usize = 400;

#[derive(Default)]
pub struct Budget {
    steps: usize,
    parsed: BTreeSet<String>,
    parsed_bytes: usize,
    /// The files that some pass could not follow to their end.
    pub unfollowed: BTreeMap<String, Obstacle>,
}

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
    /// The same in every pass that fails in the same way: the calls, and the last name tried.
    pub place: (Vec<usize>, String),
    /// How many attempts came before it.
    pub attempts: usize,
}

#[derive(Default)]
pub struct Outcome {
    /// For each entry.
    pub failures: Vec<Option<Failure>>,
    pub attempts: Vec<Attempt>,
    pub opened: Vec<Opened>,
    pub dll_directories: Vec<String>,
    pub global_modules: Vec<(String, String)>,
    pub imported_after: BTreeMap<String, Progress>,
    /// The calls that led to each exception that no library could be blamed for.
    passed_over: BTreeSet<Vec<usize>>,
    used_assumptions: BTreeSet<String>,
    finished_entries: usize,
}

impl Outcome {
    /// Whether an entry raises where it did in an earlier pass, with no other library tried since.
    pub fn repeats(&self, entry: usize, failure: &Failure, earlier: &Outcome) -> bool {
        let was_tried = |name: &str| earlier.attempts.iter().any(|attempt| attempt.name == name);
        let is_same =
            |other: &Failure| other.place.0 == failure.place.0 && was_tried(&other.place.1);
        self.passed_over.contains(&failure.place.0)
            || self.failures[entry].as_ref().is_some_and(is_same)
    }

    /// Whether the pass tells anything of an entry with this assumption.
    pub fn reached(&self, entry: usize, assumption: &str) -> bool {
        entry <= self.finished_entries && self.used_assumptions.contains(assumption)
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
    /// Of the statement or call in hand.
    offset: usize,
    /// Where in the log of changes it may already have returned.
    may_have_returned: Option<usize>,
    /// The innermost loop may already have been left, or have skipped ahead.
    may_have_jumped: bool,
    /// What it has yielded, and whether each was certain.
    yielded: Option<(Vec<Value>, bool)>,
    /// The undecided tests around it when it began.
    undecided: usize,
    handling: Option<Rc<Raised>>,
}

struct Follower<'a> {
    modules: &'a Modules,
    host: &'a dyn Host,
    os: Os,
    assumed: &'a BTreeSet<String>,
    budget: &'a mut Budget,
    outcome: Outcome,
    entry: usize,

    scopes: Vec<Scope<'a>>,
    lists: Vec<Items>,
    functions: Vec<Function<'a>>,
    states: FxHashMap<Rc<str>, State>,
    variables: FxHashMap<Rc<str>, Value>,
    frames: Vec<Frame<'a>>,
    changes: Vec<Change>,

    steps: usize,
    statement: usize,
    statement_ends_at: usize,
    depth: usize,
    /// The undecided tests, and the `try` blocks, around the code in hand.
    undecided: usize,
    guards: usize,
    /// Counts what was passed over although it could raise.
    guesses: usize,
    /// Code that was not followed may have made files.
    may_have_written: bool,
    last_search_failed: bool,
    /// What extensions are opened with, if that is known.
    dlopen_flags: Option<i64>,
}

/// One pass over a package's entries, with the `assumed` libraries taken to load.
pub fn imports(
    modules: &Modules,
    host: &dyn Host,
    assumed: &BTreeSet<String>,
    budget: &mut Budget,
) -> Outcome {
    let (scopes, lists, functions, states, variables, frames, changes) = Default::default();
    let mut follower = Follower {
        modules,
        host,
        os: host.os(),
        assumed,
        budget,
        outcome: Outcome::default(),
        entry: 0,
        scopes,
        lists,
        functions,
        states,
        variables,
        frames,
        changes,
        steps: 0,
        statement: 0,
        statement_ends_at: 0,
        depth: 0,
        undecided: 0,
        guards: 0,
        guesses: 0,
        may_have_written: false,
        last_search_failed: false,
        dlopen_flags: Some(loading::RTLD_NOW),
    };
    let entries = &modules.outline().entries;
    for (index, entry) in entries.iter().enumerate() {
        (follower.entry, follower.outcome.finished_entries) = (index, index);
        match follower.import(&entry.name) {
            Err(Jump::OutOfSteps) => break,
            Err(Jump::Raise(raised)) => {
                follower.outcome.failures.push(Some(raised.failure.clone()))
            }
            _ => follower.outcome.failures.push(None),
        }
    }
    follower.budget.steps += follower.steps;
    follower.outcome.failures.resize(entries.len(), None);
    follower.outcome
}

impl<'a> Follower<'a> {
    /// Takes one step, on a stack that grows as needed.
    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.steps += 1;
        let is_spent = self.steps > MOST_STEPS_IN_PASS || self.budget.steps > MOST_STEPS;
        if is_spent || self.depth > MOST_DEPTH {
            self.note_limit();
            return Err(Jump::OutOfSteps);
        }
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 2 << 20, || work(self));
        self.depth -= 1;
        result
    }

    /// Names are copied and hashed, so one of absurd length counts as more steps.
    fn pay_for(&mut self, name: &str) {
        self.steps += name.len() / 64;
    }

    /// Whether the rest of the module-level statement is to be passed over, which is then noted.
    fn gives_up_statement(&mut self) -> bool {
        let is_spent = self.steps > self.statement_ends_at || self.depth > MOST_DEPTH / 2;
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

    fn note_unfollowed(&mut self, file: &str, obstacle: Obstacle) {
        if !self.budget.unfollowed.contains_key(file) {
            self.budget.unfollowed.insert(file.to_owned(), obstacle);
        }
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
            undecided: self.undecided,
            handling: None,
        });
    }

    fn new_scope(&mut self, kind: ScopeKind, outer: Option<ScopeId>) -> ScopeId {
        let (names, bases, declared) = Default::default();
        self.scopes.push(Scope { kind, names, outer, bases, declared });
        self.scopes.len() - 1
    }

    fn is_certain(&self) -> bool {
        let is_sure =
            |frame: &Frame<'_>| frame.may_have_returned.is_none() && !frame.may_have_jumped;
        self.undecided == 0 && self.frames.iter().all(is_sure)
    }

    /// For something that is not followed, and that could raise.
    fn guess(&mut self) -> Value {
        self.guesses += 1;
        Value::Unknown
    }

    fn raise(&self, value: Value) -> Jump {
        let calls = self.frames.iter().map(|frame| frame.offset);
        // From the innermost module on, as any import may be the first to reach that.
        let is_module = |frame: &Frame<'_>| frame.scope == frame.source.globals;
        let calls = calls.skip(self.frames.iter().rposition(is_module).unwrap_or(0)).collect();
        let last = self.outcome.attempts.last().map(|attempt| attempt.name.clone());
        let attempts = self.outcome.attempts.len();
        let failure = Failure { place: (calls, last.unwrap_or_default()), attempts };
        Jump::Raise(Rc::new(Raised { value, failure }))
    }

    fn raise_builtin<T>(&self, class: &str) -> Flow<T> {
        Err(self.raise(Value::Outside(class.into())))
    }
}
