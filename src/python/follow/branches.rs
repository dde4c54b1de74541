//! Code that may or may not run. Every change is logged, so that it can be undone or doubted.

use std::collections::BTreeMap;
use std::rc::Rc;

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
        let old = self.scopes[scope].names.insert(name.clone(), value);
        self.changes.push(Change::Name(scope, name, old));
    }

    /// Whatever changed since then is no longer known.
    pub(super) fn doubt_since(&mut self, mark: usize) {
        self.steps += self.changes.len().saturating_sub(mark) / 8;
        for change in self.changes.iter().skip(mark) {
            match change {
                Change::Items(index) => self.lists[*index].is_exact = false,
                Change::Name(scope, name, _) => {
                    self.scopes[*scope].names.insert(name.clone(), Value::Unknown);
                }
            }
        }
    }

    /// Takes back the changes since then, and gives the values that they had left.
    fn undo(&mut self, mark: usize) -> Written {
        let mut written = Written::new();
        for change in self.changes.split_off(mark.min(self.changes.len())).into_iter().rev() {
            self.steps += 1;
            match change {
                Change::Items(index) => self.lists[index].is_exact = false,
                Change::Name(scope, name, old) => {
                    let names = &mut self.scopes[scope].names;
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
        let mark = self.changes.len();
        self.undecided += 1;
        let flow = first(self);
        self.undecided -= 1;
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
        self.undecided += 1;
        let second = second(self);
        self.undecided -= 1;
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

    fn merge(&mut self, mut one: Written, other: Written) {
        let mut merged = Vec::new();
        let alone = |this: &Self, (scope, name): &(ScopeId, Rc<str>), value: Value| {
            let scope = &this.scopes[*scope];
            match scope.names.get(name) {
                Some(old) => value.or(old),
                // Its class may have the name too.
                None if scope.kind == ScopeKind::Instance => Value::Unknown,
                None => value,
            }
        };
        for (key, value) in other {
            let value = match one.remove(&key) {
                Some(first) => value.or(&first),
                None => alone(self, &key, value),
            };
            merged.push((key, value));
        }
        merged.extend(one.into_iter().map(|(key, value)| (key.clone(), alone(self, &key, value))));
        for ((scope, name), value) in merged {
            self.set(scope, &name, value);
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
