//! Defining and calling the package's own functions and classes.

use ruff_python_ast::{self as ast, Expr, Parameters};
use ruff_text_size::Ranged;

use super::loading::is_library_class;
use super::meter::LOOKUPS_PER_STEP;
use super::value::{Binding, Body, Function, Items, ScopeId, ScopeKind, Value};
use super::{Flow, Follower, Frame, Jump};

#[derive(Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Value>,
    pub named: Vec<(&'a str, Value)>,
    /// There may be others, from a `*` or `**` that is not known.
    pub is_open: bool,
}

impl<'a> Arguments<'a> {
    pub fn of(values: impl IntoIterator<Item = Value>) -> Arguments<'a> {
        Arguments { positional: values.into_iter().collect(), ..Arguments::default() }
    }

    /// `None` if it was not given.
    pub fn get(&self, position: usize, name: &str) -> Option<&Value> {
        let named = || self.named.iter().find(|(known, _)| *known == name).map(|(_, value)| value);
        self.positional.get(position).or_else(named).or(self.is_open.then_some(&Value::Unknown))
    }

    pub fn at(&self, position: usize) -> &Value {
        self.positional.get(position).unwrap_or(&Value::Unknown)
    }
}

impl<'a> Follower<'a> {
    pub(super) fn function(&mut self, parameters: Option<&'a Parameters>, body: Body<'a>) -> Value {
        let Frame { scope: outer, source, .. } = *self.frame();
        let function = Function { parameters, body, outer, source, binding: Binding::Instance };
        self.heap.functions.push(function);
        Value::Function(self.heap.functions.len() - 1, None)
    }

    pub(super) fn define_function(&mut self, node: &'a ast::StmtFunctionDef) -> Flow {
        let mut value = if node.is_async {
            Value::Unknown
        } else {
            self.function(Some(&node.parameters), Body::Block(&node.body))
        };
        // A decorator that is not followed is taken not to raise.
        let guesses = self.uncertainty.guesses;
        for decorator in node.decorator_list.iter().rev() {
            let decorator = self.eval(&decorator.expression)?;
            value = self.call(&decorator, Arguments::of([value]))?;
        }
        self.uncertainty.guesses = guesses;
        self.bind(&node.name, value);
        Ok(())
    }

    pub(super) fn call_expression(&mut self, node: &'a ast::ExprCall) -> Flow<Value> {
        let (callee, method) = match &*node.func {
            Expr::Attribute(attribute) => match self.eval(&attribute.value)? {
                Value::DllDirectory(index) if attribute.attr.as_str() == "close" => {
                    if self.is_certain() {
                        self.close_dll_directory(index);
                    }
                    return Ok(Value::None);
                }
                owner @ (Value::Str(_) | Value::Path(_) | Value::List(_) | Value::Dict(_)) => {
                    (owner, Some(attribute.attr.as_str()))
                }
                owner => (self.attribute(&owner, &attribute.attr)?, None),
            },
            other => (self.eval(other)?, None),
        };
        let given = &node.arguments.args;
        let Items { values: mut positional, is_exact } = self.spread(given)?;
        if !is_exact {
            positional.truncate(given.iter().take_while(|one| !one.is_starred_expr()).count());
        }
        let mut arguments = Arguments { positional, named: Vec::new(), is_open: !is_exact };
        for keyword in &node.arguments.keywords {
            let value = self.eval(&keyword.value)?;
            match &keyword.arg {
                Some(name) => arguments.named.push((name.as_str(), value)),
                None => arguments.is_open |= self.truth(&value) != Some(false),
            }
        }
        self.frame().offset = node.start().to_usize();
        match method {
            Some(name) => {
                Ok(self.method(&callee, name, &arguments).unwrap_or_else(|| self.guess()))
            }
            None => self.call(&callee, arguments),
        }
    }

    pub(super) fn call(&mut self, callee: &Value, mut arguments: Arguments<'a>) -> Flow<Value> {
        match *callee {
            Value::Outside(ref name) => self.step(|this| this.call_outside(name, &arguments)),
            _ if self.gives_up_statement() => Ok(self.guess()),
            Value::Function(index, bound) => {
                arguments.positional.splice(0..0, bound.map(Value::Object));
                self.step(|this| this.call_function(this.heap.functions[index], &arguments))
            }
            Value::Object(class) if self.heap.scopes[class].kind == ScopeKind::Class => {
                self.step(|this| this.instantiate(class, arguments))
            }
            Value::Object(instance) => match self.member(instance, "__call__")? {
                Some(method) => self.step(|this| this.call(&method, arguments)),
                None => Ok(self.guess()),
            },
            _ => Ok(self.guess()),
        }
    }

    fn instantiate(&mut self, class: ScopeId, arguments: Arguments<'a>) -> Flow<Value> {
        let instance = self.new_scope(ScopeKind::Instance, None);
        self.heap.scopes[instance].bases.push(Value::Object(class));
        if let Some(initialiser) = self.member(instance, "__init__")? {
            self.call(&initialiser, arguments)?;
        } else if self.ancestors(class).iter().any(is_library_class) {
            self.call_outside("ctypes.CDLL", &arguments)?;
        }
        Ok(Value::Object(instance))
    }

    fn call_function(&mut self, function: Function<'a>, arguments: &Arguments<'a>) -> Flow<Value> {
        let scope = self.new_scope(ScopeKind::Function, Some(function.outer));
        self.enter(function.source, function.outer);
        let bound =
            function.parameters.map_or(Ok(()), |all| self.bind_parameters(scope, all, arguments));
        self.frame().scope = scope;
        let flow = bound.and_then(|()| match function.body {
            Body::Block(body) => self.block(body).map(|()| Value::None),
            Body::Lambda(body) => self.eval(body),
        });
        let early = self.frame().may_have_returned;
        let yielded = self.frame().yielded.take();
        self.frames.pop();
        let result = match flow {
            Err(Jump::OutOfSteps) => return flow,
            Err(Jump::Return(value)) => Ok(value),
            Err(Jump::Break | Jump::Continue) => Ok(Value::Unknown),
            other => other,
        };
        if let Some(mark) = early {
            self.forget_since(mark);
        }
        match yielded {
            Some(mut items) => {
                items.is_exact &= early.is_none() && result.is_ok();
                Ok(self.list_of(items))
            }
            None if early.is_some() => Ok(self.guess()),
            None => result,
        }
    }

    /// Defaults are evaluated here rather than where they are defined, as most are never wanted.
    fn bind_parameters(
        &mut self,
        scope: ScopeId,
        parameters: &'a Parameters,
        arguments: &Arguments<'a>,
    ) -> Flow {
        let count = parameters.posonlyargs.len() + parameters.args.len();
        let mut names = Vec::new();
        for (position, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let name = parameter.parameter.name.as_str();
            let given = arguments.get(if position < count { position } else { usize::MAX }, name);
            let value = match (given, &parameter.default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => self.eval(default)?,
                (None, None) => Value::Unknown,
            };
            self.pay_for(name);
            self.meter.steps += 1 + arguments.named.len() / LOOKUPS_PER_STEP;
            self.heap.scopes[scope].names.insert(name.into(), value);
            names.push(name);
        }
        if let Some(rest) = &parameters.vararg {
            let values = arguments.positional.iter().skip(count).cloned().collect();
            let values = self.list_of(Items { values, is_exact: !arguments.is_open });
            self.heap.scopes[scope].names.insert(rest.name.as_str().into(), values);
        }
        if let Some(rest) = &parameters.kwarg {
            let others = arguments.named.iter().filter(|(name, _)| !names.contains(name));
            let pairs = others.flat_map(|(name, value)| [Value::text(name), value.clone()]);
            let pairs = Items { values: pairs.collect(), is_exact: !arguments.is_open };
            let pairs = Value::Dict(self.store(pairs));
            self.heap.scopes[scope].names.insert(rest.name.as_str().into(), pairs);
        }
        Ok(())
    }
}
