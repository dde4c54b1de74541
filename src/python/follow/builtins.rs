//! Calls to what lies outside the package: the built-in functions and the standard library.

use itertools::Itertools;

use super::calls::Arguments;
use super::value::{Binding, Items, MOST_ITEMS, Value};
use super::{Flow, Follower, exists};
use crate::python::Answer;
use crate::python::modules::absolute;

/// A package may fetch, unpack or build its library when it is first imported.
const WRITERS: [&str; 13] = [
    "subprocess.",
    "shutil.copy",
    "shutil.move",
    "shutil.unpack",
    "urllib.request.",
    "requests.",
    "tarfile.",
    "zipfile.",
    "os.system",
    "os.symlink",
    "os.link",
    "os.rename",
    "os.makedirs",
];

/// Of `itertools.product`.
const MOST_FACTORS: usize = 8;
/// Stands for a decorator that leaves its function as it is.
const PLAIN_DECORATOR: &str = "functools.cache";

impl<'a> Follower<'a> {
    pub(super) fn call_outside(&mut self, name: &str, arguments: &Arguments<'a>) -> Flow<Value> {
        if let Some(value) = self.loading_call(name, arguments)? {
            return Ok(value);
        }
        let first = arguments.at(0);
        let known = match (name, first) {
            ("sys.exit" | "exit" | "quit", _) => return self.raise_builtin("SystemExit"),
            ("getattr" | "hasattr", _) => return self.get_attribute(name == "hasattr", arguments),
            ("setattr", _) if let Some(name) = arguments.at(1).as_str() => {
                self.set_attribute(first, name, arguments.at(2).clone())?;
                Some(Value::None)
            }
            ("importlib.import_module", Value::Str(module)) => {
                let rest = module.trim_start_matches('.');
                let package = arguments.get(1, "package").and_then(Value::as_str).unwrap_or("");
                Some(self.import(&absolute(package, module.len() - rest.len(), rest))?)
            }
            ("importlib.import_module" | "__import__" | "exec", _) => {
                self.outcome.trace.has_unknown_loads = true;
                None
            }
            ("os.chdir" | "os.environ.update", _) => {
                self.effects.may_have_changed_path = true;
                None
            }
            ("importlib.util.find_spec", Value::Str(module)) => {
                (self.has_module(module) == Answer::No).then_some(Value::None)
            }
            ("next", _) if let Some(values) = self.exactly(first) => {
                let value = values.first().or(arguments.get(1, "default")).cloned();
                if value.is_none() {
                    return self.raise_builtin("StopIteration");
                }
                // A second `next` would give another item.
                self.set_item(first, Value::Unknown, Value::Unknown);
                value
            }
            ("map" | "filter", _) => self.apply(name == "filter", arguments)?,
            _ => self
                .builtin(name, arguments)
                .or_else(|| self.system_call(name, arguments))
                .or_else(|| self.path_call(name, arguments)),
        };
        self.effects.may_have_written |= WRITERS.iter().any(|writer| name.starts_with(writer));
        Ok(known.unwrap_or_else(|| self.guess()))
    }

    fn builtin(&mut self, name: &str, arguments: &Arguments<'a>) -> Option<Value> {
        let first = arguments.at(0);
        Some(match (name, first) {
            ("str", _) => Value::text(first.shown()?),
            ("bool", _) => Value::Bool(self.truth(first)?),
            ("int", Value::Str(text)) => Value::Int(text.parse().ok()?),
            ("len", _) => Value::Int(self.exactly(first)?.len() as i64),
            ("print" | "warnings.warn", _) => Value::None,
            ("logging.getLogger", _) => Value::Outside("logging.root".into()),
            _ if name.starts_with("logging.") && !name.contains("Enabled") => Value::Unknown,
            ("list" | "tuple" | "set", _) if arguments.get(0, "").is_none() => self.list([]),
            ("list" | "tuple" | "set" | "frozenset" | "iter" | "reversed" | "sorted", _) => {
                let Items { mut values, is_exact } = self.elements(first);
                if name == "sorted" {
                    values.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
                } else if name == "reversed" {
                    values.reverse();
                }
                let is_ordered = arguments.named.is_empty() || values.len() < 2;
                self.list_of(Items { values, is_exact: is_exact && is_ordered })
            }
            ("any" | "all", _) => {
                let truths: Vec<_> =
                    self.exactly(first)?.iter().map(|one| self.truth(one)).collect();
                // One true item decides `any`, and one false item decides `all`.
                let deciding = name == "any";
                if truths.contains(&Some(deciding)) {
                    Value::Bool(deciding)
                } else if truths.contains(&None) {
                    Value::Unknown
                } else {
                    Value::Bool(!deciding)
                }
            }
            ("isinstance", Value::Str(_) | Value::None) => match arguments.at(1) {
                Value::Outside(class) if ["str", "list", "tuple", "bytes"].contains(&&**class) => {
                    Value::Bool(&**class == "str" && *first != Value::None)
                }
                _ => return None,
            },
            ("range", _) => self.range(&arguments.positional)?,
            ("itertools.product", _) if arguments.named.is_empty() => self.product(arguments)?,
            ("itertools.chain", _) if !arguments.is_open => {
                let parts = arguments.positional.iter().map(|part| self.exactly(part));
                let values = parts.collect::<Option<Vec<_>>>()?.concat();
                self.list(values)
            }
            ("contextlib.suppress", _) => {
                let values = self.exactly(first).unwrap_or_else(|| arguments.positional.clone());
                Value::Suppress(self.store(Items { values, is_exact: !arguments.is_open }))
            }
            ("typing.cast", _) => arguments.at(1).clone(),
            (
                PLAIN_DECORATOR | "functools.lru_cache" | "contextlib.contextmanager",
                Value::Function(..),
            ) => first.clone(),
            ("functools.lru_cache" | "functools.wraps", _) => {
                Value::Outside(PLAIN_DECORATOR.into())
            }
            (_, &Value::Function(index, None)) => {
                self.heap.functions[index].binding = match name {
                    "staticmethod" => Binding::Static,
                    "classmethod" => Binding::Class,
                    "property" | "functools.cached_property" => Binding::Property,
                    _ => return None,
                };
                first.clone()
            }
            // An exception stands for its class.
            _ if !name.contains('.') && (name.ends_with("Error") || name == "Exception") => {
                Value::Outside(name.into())
            }
            _ => return None,
        })
    }

    fn range(&mut self, bounds: &[Value]) -> Option<Value> {
        let (start, end, step) =
            match bounds.iter().map(Value::as_int).collect::<Option<Vec<_>>>()?[..] {
                [end] => (0, end, 1),
                [start, end] => (start, end, 1),
                [start, end, step] if step != 0 => (start, end, step),
                _ => return None,
            };
        let numbers = std::iter::successors(Some(start), |at| at.checked_add(step));
        let numbers = numbers.take_while(|&at| if step > 0 { at < end } else { at > end });
        Some(self.list(numbers.take(MOST_ITEMS + 1).map(Value::Int)))
    }

    fn product(&mut self, arguments: &Arguments<'a>) -> Option<Value> {
        let (mut factors, mut count) = (Vec::new(), 1);
        for factor in &arguments.positional {
            let values = self.exactly(factor)?;
            count *= values.len();
            if count > MOST_ITEMS || arguments.positional.len() > MOST_FACTORS {
                return None;
            }
            factors.push(values);
        }
        let rows =
            factors.into_iter().multi_cartesian_product().map(|row| self.list(row)).collect_vec();
        Some(self.list(rows))
    }

    /// `map` and `filter`. They are lazy, so what their function raises may never be raised.
    fn apply(&mut self, is_filter: bool, arguments: &Arguments<'a>) -> Flow<Option<Value>> {
        let [function, over] = &arguments.positional[..] else { return Ok(None) };
        let Some(values) = self.exactly(over) else { return Ok(None) };
        let mut results = Vec::new();
        for value in values {
            let result = match function {
                Value::None => value.clone(),
                _ => {
                    self.maybe_value(|this| this.call(function, Arguments::of([value.clone()])))?
                }
            };
            match self.truth(&result) {
                _ if !is_filter => results.push(result),
                Some(is_kept) => results.extend(is_kept.then_some(value)),
                None => return Ok(None),
            }
        }
        Ok(Some(self.list(results)))
    }

    fn get_attribute(&mut self, is_test: bool, arguments: &Arguments<'a>) -> Flow<Value> {
        let owner = arguments.at(0);
        let Some(name) = arguments.at(1).as_str() else { return Ok(self.guess()) };
        let exists = match owner {
            Value::Outside(module) => exists(self.os.kind(), &format!("{module}.{name}")),
            Value::None | Value::WrongLibrary if !name.starts_with('_') => Some(false),
            Value::Object(object) => self.member(*object, name)?.map(|_| true),
            _ => None,
        };
        match (exists, arguments.get(2, "default")) {
            _ if is_test => Ok(exists.into()),
            (Some(false), Some(default)) => Ok(default.clone()),
            (None, Some(_)) => Ok(Value::Unknown),
            _ => self.attribute(owner, name),
        }
    }
}
