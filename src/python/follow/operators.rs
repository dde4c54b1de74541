//! Operators, comparisons and indexing. `None` means that the result is not known.

use std::cmp::Ordering;

use ruff_python_ast::{CmpOp, Operator};

use super::meter::LOOKUPS_PER_STEP;
use super::value::{Value, append};
use super::{Flow, Follower, paths};
use crate::python::Answer;

impl Follower<'_> {
    pub(super) fn binary(
        &mut self,
        left: &Value,
        operator: Operator,
        right: &Value,
    ) -> Option<Value> {
        Some(match (left, operator, right) {
            (Value::Str(left), Operator::Add, Value::Str(right)) => {
                Value::text(format!("{left}{right}"))
            }
            (Value::Str(template), Operator::Mod, _) => {
                percent_format(template, &self.one_or_many(right))?
            }
            (Value::Path(_), Operator::Div, _) | (_, Operator::Div, Value::Path(_)) => {
                Value::path(paths::join(&[left.clone(), right.clone()])?)
            }
            (Value::List(_), Operator::Add, _) | (_, Operator::Add, Value::List(_)) => {
                let mut items = self.elements(left);
                items.extend(self.elements(right));
                self.list_of(items)
            }
            (&Value::Int(left), _, &Value::Int(right)) => Value::Int(match operator {
                Operator::Add => left.checked_add(right)?,
                Operator::Sub => left.checked_sub(right)?,
                Operator::Mult => left.checked_mul(right)?,
                Operator::Pow => left.checked_pow(right.try_into().ok()?)?,
                Operator::BitOr => left | right,
                Operator::BitAnd => left & right,
                _ => return None,
            }),
            _ => return None,
        })
    }

    pub(super) fn compare(&mut self, left: &Value, operator: CmpOp, right: &Value) -> Option<bool> {
        Some(match operator {
            CmpOp::Eq | CmpOp::Is => self.equals(left, right)?,
            CmpOp::NotEq | CmpOp::IsNot => !self.equals(left, right)?,
            CmpOp::In => self.contains(right, left)?,
            CmpOp::NotIn => !self.contains(right, left)?,
            CmpOp::Lt => self.order(left, right)?.is_lt(),
            CmpOp::LtE => self.order(left, right)?.is_le(),
            CmpOp::Gt => self.order(left, right)?.is_gt(),
            CmpOp::GtE => self.order(left, right)?.is_ge(),
        })
    }

    fn equals(&mut self, left: &Value, right: &Value) -> Option<bool> {
        match (left, right) {
            _ if left.is_vague() || right.is_vague() => None,
            (Value::None, _) | (_, Value::None) => Some(left == right),
            (Value::List(_), Value::List(_)) => Some(self.order(left, right)?.is_eq()),
            (Value::Object(_) | Value::Dict(_) | Value::Library, _) | (_, Value::Object(_)) => None,
            _ => Some(scalar_order(left, right).map_or(left == right, Ordering::is_eq)),
        }
    }

    fn order(&mut self, left: &Value, right: &Value) -> Option<Ordering> {
        let (Some(left), Some(right)) = (self.exactly(left), self.exactly(right)) else {
            return scalar_order(left, right);
        };
        for (one, other) in left.iter().zip(&right) {
            match scalar_order(one, other)? {
                Ordering::Equal => {}
                order => return Some(order),
            }
        }
        Some(left.len().cmp(&right.len()))
    }

    fn contains(&mut self, whole: &Value, part: &Value) -> Option<bool> {
        match whole {
            Value::Str(text) => return Some(text.contains(part.as_str()?)),
            Value::Outside(name) if &**name == "os.environ" => {
                return match self.variable(part) {
                    Answer::Unknown => None,
                    answer => Some(answer != Answer::No),
                };
            }
            _ => {}
        }
        let mut found = Some(false);
        for value in self.exactly(whole)? {
            match self.equals(&value, part) {
                Some(true) => return Some(true),
                known => found = found.and(known),
            }
        }
        found
    }

    /// What a dictionary, or the environment, holds under a key.
    pub(super) fn look_up(&mut self, owner: &Value, key: &Value) -> Answer<Value> {
        match owner {
            Value::Outside(name) if &**name == "os.environ" => self.variable(key),
            &Value::Dict(index) if self.heap.lists[index].is_exact && !key.is_vague() => {
                let mut answer = Answer::No;
                self.meter.steps += self.heap.lists[index].values.len() / LOOKUPS_PER_STEP;
                for pair in self.heap.lists[index].values.clone().chunks_exact(2) {
                    match self.equals(&pair[0], key) {
                        Some(true) => answer = Answer::Yes(pair[1].clone()),
                        Some(false) => {}
                        None => return Answer::Unknown,
                    }
                }
                answer
            }
            _ => Answer::Unknown,
        }
    }

    pub(super) fn item(&mut self, owner: &Value, key: &Value) -> Flow<Value> {
        if let (Value::List(_), Some(at)) = (owner, key.as_int())
            && let Some(values) = self.exactly(owner)
        {
            let at = if at < 0 { at.saturating_add(values.len() as i64) } else { at };
            let value = usize::try_from(at).ok().and_then(|at| values.get(at).cloned());
            return value.map_or_else(|| self.raise_builtin("IndexError"), Ok);
        }
        match (owner, self.look_up(owner, key)) {
            (Value::WrongLibrary, _) => self.raise_builtin("AttributeError"),
            (_, Answer::Yes(value)) => Ok(value),
            (_, Answer::No) => self.raise_builtin("KeyError"),
            (_, Answer::Unknown) => Ok(self.guess()),
        }
    }

    pub(super) fn slice(&mut self, owner: &Value, bounds: &[Value; 2]) -> Option<Value> {
        let range = |length: usize| {
            let place = |bound: &Value| {
                let at = bound.as_int()?;
                let at = if at < 0 { at.saturating_add(length as i64) } else { at };
                Some(at.clamp(0, length as i64) as usize)
            };
            let start = place(&bounds[0])?;
            Some(start..place(&bounds[1])?.max(start))
        };
        if let Value::Str(text) = owner {
            return text.is_ascii().then_some(Value::text(text.get(range(text.len())?)?));
        }
        let values = self.exactly(owner)?;
        Some(self.list(values[range(values.len())?].to_vec()))
    }
}

fn scalar_order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Str(left), Value::Str(right)) => Some(left.cmp(right)),
        _ => Some(left.as_int()?.cmp(&right.as_int()?)),
    }
}

fn percent_format(template: &str, values: &[Value]) -> Option<Value> {
    let mut parts = template.split('%');
    let mut values = values.iter();
    let mut text = parts.next()?.to_owned();
    for part in parts {
        append(&mut text, &values.next()?.shown()?)?;
        text += part.strip_prefix(['s', 'd', 'i'])?;
    }
    Some(Value::text(text))
}
