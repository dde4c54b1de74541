//! The methods of strings, lists and dictionaries. `None` means that the result is not known.

use super::Follower;
use super::branches::Change;
use super::calls::Arguments;
use super::value::{Items, MOST_ITEMS, Value, append};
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
        self.pay_for(text);
        let first = arguments.at(0).as_str();
        Some(match (name, arguments.positional.len()) {
            ("lower", 0) => Value::text(text.to_lowercase()),
            ("upper", 0) => Value::text(text.to_uppercase()),
            ("strip", 0) => Value::text(text.trim()),
            ("format", _) => format(text, arguments)?,
            ("replace", 2) if !first?.is_empty() => {
                let replaced = text.replace(first?, arguments.at(1).as_str()?);
                self.pay_for(&replaced);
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
                let parts = self.one_or_many(arguments.at(0));
                let parts = parts.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?;
                let holds =
                    if name == "endswith" { str::ends_with::<&str> } else { str::starts_with };
                Value::Bool(parts.into_iter().any(|part| holds(text, part)))
            }
            ("join", 1) => {
                let parts = self.exactly(arguments.at(0))?;
                let joined =
                    parts.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join(text);
                self.pay_for(&joined);
                Value::text(joined)
            }
            _ => return None,
        })
    }

    fn list_method(&mut self, index: usize, name: &str, given: &Arguments<'a>) -> Option<Value> {
        let length = self.heap.lists[index].values.len();
        let (at, added) = match (name, given.at(0)) {
            ("append" | "add", value) => (length, Items::exact(vec![value.clone()])),
            ("extend", values) => (length, self.elements(values)),
            ("insert", Value::Int(0)) => (0, Items::exact(vec![given.at(1).clone()])),
            ("copy", _) => {
                let items = self.elements(&Value::List(index));
                return Some(self.list_of(items));
            }
            ("index" | "count", _) => return None,
            _ => (length, Items::default()),
        };
        self.heap.changes.push(Change::Items(index));
        let items = &mut self.heap.lists[index];
        items.is_exact &= added.is_exact && length + added.values.len() <= MOST_ITEMS;
        items.values.splice(at..at, added.values);
        items.values.truncate(MOST_ITEMS);
        added.is_exact.then_some(Value::None)
    }

    fn dict_method(&mut self, index: usize, name: &str, given: &Arguments<'a>) -> Option<Value> {
        if name == "get" {
            return match self.look_up(&Value::Dict(index), given.at(0)) {
                Answer::Yes(value) => Some(value),
                Answer::No => Some(given.get(1, "default").cloned().unwrap_or(Value::None)),
                Answer::Unknown => None,
            };
        }
        let items = &mut self.heap.lists[index];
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
