//! Names and attributes: where each is found, and where it is stored.

use ruff_python_ast::{Expr, Identifier};

use super::branches::Change;
use super::calls::Arguments;
use super::meter::COMPARISONS_PER_STEP;
use super::value::{Binding, MOST_ITEMS, ScopeId, ScopeKind, Value};
use super::{Flow, Follower, Frame};

const MOST_ANCESTORS: usize = 32;
/// In one `global` or `nonlocal` statement.
const MOST_DECLARED: usize = 256;

impl<'a> Follower<'a> {
    pub(super) fn name(&mut self, name: &str) -> Flow<Value> {
        self.pay_for(name);
        let innermost = self.frame().scope;
        let mut next = Some(innermost);
        while let Some(at) = next {
            let scope = &self.heap.scopes[at];
            let is_visible = at == innermost || scope.kind != ScopeKind::Class;
            if is_visible && let Some(value) = scope.names.get(name) {
                return self.resolve(value.clone());
            }
            next = scope.outer;
        }
        if ruff_python_stdlib::builtins::is_python_builtin(name, 13, false) {
            return Ok(Value::Outside(name.into()));
        }
        let globals = self.frame().source.globals;
        Ok(self.starred(globals, name)?.unwrap_or_else(|| self.guess()))
    }

    pub(super) fn bind(&mut self, name: &str, value: Value) {
        let scope = self.frame().scope;
        self.meter.steps += self.heap.scopes[scope].declared.len() / COMPARISONS_PER_STEP;
        let declared = self.heap.scopes[scope].declared.iter().find(|(known, _)| *known == name);
        self.set(declared.map_or(scope, |&(_, home)| home), name, value);
    }

    pub(super) fn declare(&mut self, names: &'a [Identifier], is_global: bool) {
        let Frame { scope, source, .. } = *self.frame();
        for name in names.iter().take(MOST_DECLARED) {
            let scopes = &mut self.heap.scopes;
            let mut outer = std::iter::successors(scopes[scope].outer, |&at| scopes[at].outer);
            let home = outer.find(|&at| !is_global && scopes[at].names.contains_key(name.as_str()));
            scopes[scope].declared.push((name.as_str(), home.unwrap_or(source.globals)));
            self.meter.steps += 1;
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) -> Flow {
        let targets = match target {
            Expr::Tuple(tuple) => &tuple.elts,
            Expr::List(list) => &list.elts,
            Expr::Starred(starred) => return self.assign(&starred.value, Value::Unknown),
            Expr::Name(name) => {
                self.bind(&name.id, value);
                return Ok(());
            }
            Expr::Attribute(node) => {
                let owner = self.eval(&node.value)?;
                return self.set_attribute(&owner, &node.attr, value);
            }
            Expr::Subscript(node) => {
                let (owner, key) = (self.eval(&node.value)?, self.eval(&node.slice)?);
                self.set_item(&owner, key, value);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let is_plain = !targets.iter().any(Expr::is_starred_expr);
        let values = self.exactly(&value).filter(|all| is_plain && all.len() == targets.len());
        let mut values = values.unwrap_or_default().into_iter();
        for target in targets {
            self.step(|this| this.assign(target, values.next().unwrap_or(Value::Unknown)))?;
        }
        Ok(())
    }

    pub(super) fn set_attribute(&mut self, owner: &Value, name: &str, value: Value) -> Flow {
        self.pay_for(name);
        match owner {
            Value::Object(scope) => self.set(*scope, name, value),
            Value::Module(module) => {
                if let Some(scope) = self.globals_of(module)? {
                    self.set(scope, name, value);
                }
            }
            // What the standard library had under that name no longer holds.
            Value::Outside(module) => drop(self.effects.patched.insert(format!("{module}.{name}"))),
            Value::None => return self.raise_builtin("AttributeError"),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn set_item(&mut self, owner: &Value, key: Value, value: Value) {
        match *owner {
            Value::Dict(index) => {
                self.heap.changes.push(Change::Items(index));
                let items = &mut self.heap.lists[index];
                self.meter.steps += items.values.len() / COMPARISONS_PER_STEP;
                items.is_exact &= !key.is_vague() && items.values.len() < MOST_ITEMS;
                match items.values.chunks_exact_mut(2).find(|pair| pair[0] == key) {
                    Some(pair) => pair[1] = value,
                    None if items.is_exact => items.values.extend([key, value]),
                    None => {}
                }
            }
            Value::List(index) => self.heap.lists[index].is_exact = false,
            Value::Outside(ref name) if &**name == "os.environ" => {
                if let Value::Str(key) = key {
                    let value = if self.is_certain() { value } else { Value::Unknown };
                    self.effects.variables.insert(key, value);
                }
            }
            _ => {}
        }
    }

    /// The classes that an object inherits from, nearest first.
    pub(super) fn ancestors(&mut self, object: ScopeId) -> Vec<Value> {
        let mut found = Vec::new();
        let mut ahead = vec![Value::Object(object)];
        while found.len() < MOST_ANCESTORS
            && let Some(next) = ahead.pop()
        {
            if let Value::Object(scope) = next {
                let bases = self.heap.scopes[scope].bases.iter().take(MOST_ANCESTORS);
                ahead.extend(bases.rev().cloned());
            }
            found.push(next);
        }
        found
    }

    /// What an object or one of its own classes holds under a name.
    pub(super) fn member(&mut self, object: ScopeId, name: &str) -> Flow<Option<Value>> {
        let holder = self.ancestors(object).into_iter().find_map(|ancestor| match ancestor {
            Value::Object(at) => Some((at, self.heap.scopes[at].names.get(name)?.clone())),
            _ => None,
        });
        let Some((holder, value)) = holder else { return Ok(None) };
        let Value::Function(index, None) = value else { return self.resolve(value).map(Some) };
        let is_instance = self.heap.scopes[object].kind == ScopeKind::Instance;
        let bound = Value::Function(index, Some(object));
        Ok(Some(match self.heap.functions[index].binding {
            _ if self.heap.scopes[holder].kind == ScopeKind::Instance => value,
            Binding::Class => match self.heap.scopes[object].bases.first() {
                Some(&Value::Object(class)) if is_instance => Value::Function(index, Some(class)),
                _ => bound,
            },
            Binding::Instance if is_instance => bound,
            Binding::Property if is_instance => self.call(&bound, Arguments::default())?,
            _ => value,
        }))
    }

    pub(super) fn attribute(&mut self, owner: &Value, name: &str) -> Flow<Value> {
        self.pay_for(name);
        let value = match owner {
            Value::Module(module) => self.module_attribute(module, name)?,
            Value::Outside(outer) => Some(self.outside(&format!("{outer}.{name}"))?),
            Value::Object(object) => match self.member(*object, name)? {
                None if let Some(hook) = self.member(*object, "__getattr__")? => {
                    Some(self.call(&hook, Arguments::of([Value::text(name)]))?)
                }
                found => found,
            },
            Value::Path(path) => self.path_attribute(path, name),
            Value::None | Value::WrongLibrary if !name.starts_with("__") && name != "_name" => {
                return self.raise_builtin("AttributeError");
            }
            _ => None,
        };
        Ok(value.unwrap_or_else(|| self.guess()))
    }
}
