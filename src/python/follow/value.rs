//! The values that following code can know. Containers are indices, so none owns another.

use std::rc::Rc;

use ruff_python_ast::{Expr, Parameters, Stmt};
use rustc_hash::FxHashMap;

use super::Follower;
use super::branches::Change;
use super::meter::COPIES_PER_STEP;

/// Longer strings are no names or paths, and longer lists hold no candidates.
const LONGEST_TEXT: usize = 2048;
pub const MOST_ITEMS: usize = 1024;

pub type ScopeId = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Unknown,
    None,
    Bool(bool),
    Int(i64),
    Str(Rc<str>),
    Path(Rc<str>),
    /// A list, tuple, set or generator.
    List(usize),
    /// Its items are keys and values in turn.
    Dict(usize),
    /// With the instance or class that it is bound to.
    Function(usize, Option<ScopeId>),
    /// A class or an instance of the package's own.
    Object(ScopeId),
    Module(Rc<str>),
    /// A module's attribute that nothing has looked at yet.
    Deferred(Rc<str>, Rc<str>),
    /// Something outside the package's source, by its dotted name.
    Outside(Rc<str>),
    Library,
    /// What `os.add_dll_directory` returns, with its index in the trace.
    DllDirectory(usize),
    /// The program itself, opened by the `None` of a failed search. It lacks the wanted functions.
    WrongLibrary,
    /// `contextlib.suppress`, with the list of what it catches.
    Suppress(usize),
}

/// All that values refer to by index.
#[derive(Default)]
pub struct Heap<'a> {
    pub scopes: Vec<Scope<'a>>,
    pub lists: Vec<Items>,
    pub functions: Vec<Function<'a>>,
    /// The log by which changes to the others are undone.
    pub changes: Vec<Change>,
}

#[derive(Default)]
pub struct Items {
    pub values: Vec<Value>,
    /// Otherwise any of them may be absent, and there may be others.
    pub is_exact: bool,
}

impl Items {
    pub fn exact(values: Vec<Value>) -> Items {
        Items { values, is_exact: true }
    }

    pub fn extend(&mut self, more: Items) {
        self.values.extend(more.values);
        self.is_exact &= more.is_exact;
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScopeKind {
    #[default]
    Module,
    Function,
    Class,
    Instance,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub kind: ScopeKind,
    pub names: FxHashMap<Rc<str>, Value>,
    pub outer: Option<ScopeId>,
    /// A class's bases, an instance's class, or the modules that a module took `*` from.
    pub bases: Vec<Value>,
    /// The names declared `global` or `nonlocal`, and where each lives.
    pub declared: Vec<(&'a str, ScopeId)>,
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Block(&'a [Stmt]),
    Lambda(&'a Expr),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Instance,
    Class,
    Static,
    Property,
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub parameters: Option<&'a Parameters>,
    pub body: Body<'a>,
    pub outer: ScopeId,
    pub source: super::Source<'a>,
    pub binding: Binding,
}

impl Value {
    pub fn text(text: impl AsRef<str>) -> Value {
        let text = text.as_ref();
        if text.len() > LONGEST_TEXT { Value::Unknown } else { Value::Str(text.into()) }
    }

    pub fn path(path: impl AsRef<str>) -> Value {
        match Value::text(path) {
            Value::Str(path) => Value::Path(path),
            other => other,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Str(text) | Value::Path(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Value::Int(number) => Some(number),
            Value::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    /// As `str` gives it.
    pub fn shown(&self) -> Option<String> {
        match self {
            Value::Int(number) => Some(number.to_string()),
            Value::None => Some("None".to_owned()),
            other => other.as_str().map(str::to_owned),
        }
    }

    pub fn is_vague(&self) -> bool {
        matches!(self, Value::Unknown | Value::Outside(_) | Value::Deferred(..))
    }

    /// What holds whichever of two ways was taken.
    pub fn or(self, other: &Value) -> Value {
        if self == *other { self } else { Value::Unknown }
    }
}

/// Adds to a text that is being built. `None` once it would be too long to be kept.
pub fn append(text: &mut String, part: &str) -> Option<()> {
    (text.len() + part.len() <= LONGEST_TEXT).then(|| text.push_str(part))
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Value {
        truth.map_or(Value::Unknown, Value::Bool)
    }
}

impl Follower<'_> {
    pub(super) fn new_scope(&mut self, kind: ScopeKind, outer: Option<ScopeId>) -> ScopeId {
        self.heap.scopes.push(Scope { kind, outer, ..Scope::default() });
        self.heap.scopes.len() - 1
    }

    pub(super) fn store(&mut self, mut items: Items) -> usize {
        self.meter.steps += items.values.len();
        items.is_exact &= items.values.len() <= MOST_ITEMS;
        items.values.truncate(MOST_ITEMS);
        self.heap.lists.push(items);
        self.heap.lists.len() - 1
    }

    pub(super) fn list_of(&mut self, items: Items) -> Value {
        Value::List(self.store(items))
    }

    pub(super) fn list(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        self.list_of(Items::exact(values.into_iter().collect()))
    }

    /// What a loop over a value gives.
    pub(super) fn elements(&mut self, value: &Value) -> Items {
        let (items, stride) = match *value {
            Value::List(index) => (&self.heap.lists[index], 1),
            Value::Dict(index) => (&self.heap.lists[index], 2),
            _ => return Items::default(),
        };
        self.meter.steps += items.values.len() / COPIES_PER_STEP;
        let values = items.values.iter().step_by(stride).cloned().collect();
        Items { values, is_exact: items.is_exact }
    }

    pub(super) fn exactly(&mut self, value: &Value) -> Option<Vec<Value>> {
        let items = self.elements(value);
        items.is_exact.then_some(items.values)
    }

    /// For where Python takes one value or a tuple of them.
    pub(super) fn one_or_many(&mut self, value: &Value) -> Vec<Value> {
        self.exactly(value).unwrap_or_else(|| vec![value.clone()])
    }

    pub(super) fn truth(&self, value: &Value) -> Option<bool> {
        match value {
            Value::None => Some(false),
            Value::Bool(truth) => Some(*truth),
            Value::Int(number) => Some(*number != 0),
            Value::Str(text) => Some(!text.is_empty()),
            Value::List(index) | Value::Dict(index) => {
                let items = &self.heap.lists[*index];
                items.is_exact.then_some(!items.values.is_empty())
            }
            Value::Object(_) => None,
            other => (!other.is_vague()).then_some(true),
        }
    }
}
