//! Code that may or may not run. Every change is logged, so that it can be undone or forgotten.
//! A *mark* is the length that the log had at some earlier moment.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::meter::LOOKUPS_PER_STEP;
use super::value::{ScopeId, ScopeKind, Value};
use super::{Flow, Follower, Jump};

pub enum Change {
    /// With the value that it had.
    Name(ScopeId, Rc<str>, Option<Value>),
    Items(usize),
}

type Written = BTreeMap<(ScopeId, Rc<str>), Value>;

impl Follower<'_> {
    pub(super) fn set(&mut self, scope: ScopeId, name: &str, value: Value) {
        self.pay_for(name);
        let name: Rc<str> = name.into();
        let old = self.heap.scopes[scope].names.insert(name.clone(), value);
        self.heap.changes.push(Change::Name(scope, name, old));
    }

    /// Whatever changed since then is no longer known.
    pub(super) fn forget_since(&mut self, mark: usize) {
        self.meter.steps += self.heap.changes.len().saturating_sub(mark) / LOOKUPS_PER_STEP;
        for change in self.heap.changes.iter().skip(mark) {
            match change {
                Change::Items(index) => self.heap.lists[*index].is_exact = false,
                Change::Name(scope, name, _) => {
                    self.heap.scopes[*scope].names.insert(name.clone(), Value::Unknown);
                }
            }
        }
    }

    /// Takes back the changes since then, and gives the values that they had left.
    fn undo(&mut self, mark: usize) -> Written {
        let mut written = Written::new();
        while self.heap.changes.len() > mark
            && let Some(change) = self.heap.changes.pop()
        {
            self.meter.steps += 1;
            match change {
                Change::Items(index) => self.heap.lists[index].is_exact = false,
                Change::Name(scope, name, old) => {
                    let names = &mut self.heap.scopes[scope].names;
                    let new = match old {
                        Some(old) => names.insert(name.clone(), old),
                        None => names.remove(&name),
                    };
                    written.entry((scope, name)).or_insert(new.unwrap_or(Value::Unknown));
                }
            }
        }
        written
    }

    /// Takes both ways.
    pub(super) fn either(
        &mut self,
        first: impl FnOnce(&mut Self) -> Flow,
        second: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let mark = self.heap.changes.len();
        self.uncertainty.undecided += 1;
        let flow = first(self);
        self.uncertainty.undecided -= 1;
        self.or_instead(mark, flow, second)
    }

    /// The code since `mark` ended in `first`, but `second` may have run in its place.
    pub(super) fn or_instead(
        &mut self,
        mark: usize,
        first: Flow,
        second: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if let Err(Jump::OutOfSteps) = first {
            return first;
        }
        let one = self.undo(mark);
        self.uncertainty.undecided += 1;
        let second = second(self);
        self.uncertainty.undecided -= 1;
        // A way that raises is taken not to be the real one, if the other goes on.
        match (&first, &second) {
            (_, Err(Jump::OutOfSteps)) => return second,
            (Err(Jump::Raise(_)), Err(Jump::Raise(_))) => return first,
            (Err(Jump::Raise(_)), _) => return second,
            _ => {}
        }
        let other = self.undo(mark);
        if let Err(Jump::Raise(_)) = second {
            one.into_iter().for_each(|((scope, name), value)| self.set(scope, &name, value));
            return first;
        }
        self.merge(one, other);
        if let Some(since) = &mut self.frame().may_have_returned {
            *since = mark.min(*since);
        }
        match (first, second) {
            (Ok(()), Ok(())) => Ok(()),
            (Err(Jump::Return(one)), Err(Jump::Return(other))) => Err(Jump::Return(one.or(&other))),
            (Err(Jump::Return(_)), goes_on) | (goes_on, Err(Jump::Return(_))) => {
                self.frame().may_have_returned.get_or_insert(mark);
                goes_on
            }
            (first, second) => {
                self.frame().may_have_jumped = true;
                first.or(second)
            }
        }
    }

    /// Keeps what two ways agree on. A way that did not write a name has left its old value.
    fn merge(&mut self, mut one: Written, mut other: Written) {
        let both: BTreeSet<_> = one.keys().chain(other.keys()).cloned().collect();
        for key in both {
            let (id, name) = &key;
            let scope = &self.heap.scopes[*id];
            // Its class may have the name too.
            let inherited = (scope.kind == ScopeKind::Instance).then_some(Value::Unknown);
            let old = scope.names.get(name).cloned().or(inherited);
            let ways = [one.remove(&key), other.remove(&key)].map(|new| new.or(old.clone()));
            let agreed = ways.into_iter().flatten().reduce(|one, other| one.or(&other));
            self.set(*id, name, agreed.unwrap_or(Value::Unknown));
        }
    }

    pub(super) fn maybe(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.either(work, |_| Ok(()))
    }

    /// The value of an expression that may not be evaluated at all.
    pub(super) fn maybe_value(
        &mut self,
        work: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut value = Value::Unknown;
        self.maybe(|this| work(this).map(|result| value = result))?;
        Ok(value)
    }
}
