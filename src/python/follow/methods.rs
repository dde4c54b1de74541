//! The methods of strings, lists and dictionaries. `None` means that the result is not known.

use super::Follower;
use super::branches::Change;
use super::calls::Arguments;
use super::value::{MOST_ITEMS, Value, append};
use crate::python::Answer;

impl<'a> Follower<'a> {
    pub(super) fn method(
        &mut self,
        owner: &Value,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Option<Value> {
        match *owner {
            Value::List(index) => self.list_method(index, name, arguments),
            Value::Dict(index) => self.dict_method(index, name, arguments),
            _ if arguments.is_open => None,
            Value::Path(ref path) => self.path_method(path, name, &arguments.positional),
            _ => self.text_method(owner.as_str()?, name, arguments),
        }
    }

    fn text_method(&mut self, text: &str, name: &str, arguments: &Arguments<'a>) -> Option<Value> {
        self.steps += text.len() / 64;
        let (first, count) = (arguments.at(0).as_str(), arguments.positional.len());
        Some(match (name, count) {
            ("lower", 0) => Value::text(text.to_lowercase()),
            ("upper", 0) => Value::text(text.to_uppercase()),
            ("strip", 0) => Value::text(text.trim()),
            ("format", _) => format(text, arguments)?,
            ("replace", 2) if !first?.is_empty() => {
                let replaced = text.replace(first?, arguments.at(1).as_str()?);
                self.steps += replaced.len() / 64;
                Value::text(replaced)
            }
            ("split", 0) => self.list(text.split_whitespace().map(Value::text)),
            ("split", 1) if arguments.named.is_empty() => {
                self.list(text.split(first?).map(Value::text))
            }
            ("find", 1) if text.is_ascii() => {
                Value::Int(text.find(first?).map_or(-1, |at| at as i64))
            }
            ("startswith" | "endswith", 1) => {
                let given = arguments.at(0);
                let mut holds = false;
                for part in self.exactly(given).unwrap_or_else(|| vec![given.clone()]) {
                    let part = part.as_str()?;
                    holds |= if name == "endswith" {
                        text.ends_with(part)
                    } else {
                        text.starts_with(part)
                    };
                }
                Value::Bool(holds)
            }
            ("join", 1) => {
                let parts = self.exactly(arguments.at(0))?;
                let joined =
                    parts.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join(text);
                self.steps += joined.len() / 64;
                Value::text(joined)
            }
            _ => return None,
        })
    }

    fn list_method(
        &mut self,
        index: usize,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Option<Value> {
        let length = self.lists[index].values.len();
        let (at, (values, is_exact)) = match (name, arguments.at(0)) {
            ("append" | "add", value) => (length, (vec![value.clone()], true)),
            ("extend", values) => (length, self.elements(values)),
            ("insert", Value::Int(0)) => (0, (vec![arguments.at(1).clone()], true)),
            ("copy", _) => {
                let (values, is_exact) = self.elements(&Value::List(index));
                return Some(Value::List(self.items(values, is_exact)));
            }
            ("index" | "count", _) => return None,
            _ => (length, (Vec::new(), false)),
        };
        self.changes.push(Change::Items(index));
        let items = &mut self.lists[index];
        items.is_exact &= is_exact && length + values.len() <= MOST_ITEMS;
        items.values.splice(at..at, values);
        items.values.truncate(MOST_ITEMS);
        is_exact.then_some(Value::None)
    }

    fn dict_method(
        &mut self,
        index: usize,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Option<Value> {
        if name == "get" {
            return match self.look_up(&Value::Dict(index), arguments.at(0)) {
                Answer::Yes(value) => Some(value),
                Answer::No => Some(arguments.get(1, "default").cloned().unwrap_or(Value::None)),
                Answer::Unknown => None,
            };
        }
        let items = &mut self.lists[index];
        items.is_exact &= matches!(name, "keys" | "values" | "items");
        let all = items.is_exact.then(|| items.values.clone())?;
        let values = all.chunks_exact(2).map(|pair| match name {
            "keys" => pair[0].clone(),
            "values" => pair[1].clone(),
            _ => self.list(pair.to_vec()),
        });
        let values: Vec<Value> = values.collect();
        Some(self.list(values))
    }
}

/// `str.format`, for plain fields.
fn format(template: &str, arguments: &Arguments<'_>) -> Option<Value> {
    let mut parts = template.split('{');
    let mut text = parts.next()?.to_owned();
    for (position, part) in parts.enumerate() {
        let (field, rest) = part.split_once('}')?;
        let position =
            if field.is_empty() { position } else { field.parse().unwrap_or(usize::MAX) };
        append(&mut text, &arguments.get(position, field)?.shown()?)?;
        text += rest;
    }
    Some(Value::text(text))
}
