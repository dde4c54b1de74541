//! Expressions.

use ruff_python_ast::{
    self as ast, BoolOp, Comprehension, ConversionFlag, Expr, FStringPart,
    InterpolatedStringElement, Number, UnaryOp,
};

use super::value::{Body, Items, MOST_ITEMS, ScopeKind, Value, append};
use super::{Flow, Follower, Jump};

impl<'a> Follower<'a> {
    pub(super) fn eval(&mut self, expression: &'a Expr) -> Flow<Value> {
        self.step(|this| this.expression(expression))
    }

    pub(super) fn eval_or_none(&mut self, expression: &'a Option<Box<Expr>>) -> Flow<Value> {
        expression.as_ref().map_or(Ok(Value::None), |expression| self.eval(expression))
    }

    pub(super) fn test(&mut self, expression: &'a Expr) -> Flow<Option<bool>> {
        let value = self.eval(expression)?;
        Ok(self.truth(&value))
    }

    fn expression(&mut self, expression: &'a Expr) -> Flow<Value> {
        Ok(match expression {
            Expr::NoneLiteral(_) => Value::None,
            Expr::BooleanLiteral(node) => Value::Bool(node.value),
            Expr::StringLiteral(node) => Value::text(node.value.to_str()),
            Expr::NumberLiteral(ast::ExprNumberLiteral { value: Number::Int(number), .. }) => {
                number.as_i64().map_or(Value::Unknown, Value::Int)
            }
            Expr::FString(node) => self.interpolate(node)?,
            Expr::Name(node) => self.name(&node.id)?,
            Expr::Attribute(node) => {
                let owner = self.eval(&node.value)?;
                self.attribute(&owner, &node.attr)?
            }
            Expr::Call(node) => self.call_expression(node)?,
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => {
                let items = self.spread(elts)?;
                self.list_of(items)
            }
            Expr::Dict(node) if node.items.len() <= MOST_ITEMS / 2 => {
                let mut items = Items::exact(Vec::new());
                for item in &node.items {
                    let key = item.key.as_ref().map_or(Ok(Value::Unknown), |key| self.eval(key))?;
                    items.is_exact &= !key.is_vague();
                    items.values.extend([key, self.eval(&item.value)?]);
                }
                Value::Dict(self.store(items))
            }
            Expr::Subscript(node) => self.subscript(node)?,
            Expr::BinOp(node) => {
                let (left, right) = (self.eval(&node.left)?, self.eval(&node.right)?);
                self.binary(&left, node.op, &right).unwrap_or(Value::Unknown)
            }
            Expr::UnaryOp(node) => match (node.op, self.eval(&node.operand)?) {
                (UnaryOp::Not, value) => self.truth(&value).map(|truth| !truth).into(),
                (UnaryOp::USub, Value::Int(number)) => Value::Int(number.saturating_neg()),
                _ => Value::Unknown,
            },
            Expr::BoolOp(node) => self.short_circuit(node.op == BoolOp::Or, &node.values)?,
            Expr::Compare(node) => {
                let mut left = self.eval(&node.left)?;
                let mut holds = Some(true);
                for (&operator, right) in node.ops.iter().zip(&node.comparators) {
                    let right = self.eval(right)?;
                    match self.compare(&left, operator, &right) {
                        Some(false) => return Ok(Value::Bool(false)),
                        known => holds = holds.and(known),
                    }
                    left = right;
                }
                holds.into()
            }
            Expr::If(node) => match self.test(&node.test)? {
                Some(truth) => self.eval(if truth { &node.body } else { &node.orelse })?,
                None => {
                    let one = self.maybe_value(|this| this.eval(&node.body))?;
                    one.or(&self.maybe_value(|this| this.eval(&node.orelse))?)
                }
            },
            Expr::Named(node) => {
                let value = self.eval(&node.value)?;
                self.assign(&node.target, value.clone())?;
                value
            }
            Expr::Lambda(node) => {
                self.function(node.parameters.as_deref(), Body::Lambda(&node.body))
            }
            Expr::ListComp(node) => self.comprehension(&node.elt, &node.generators)?,
            Expr::SetComp(node) => self.comprehension(&node.elt, &node.generators)?,
            // Its later items may never be asked for.
            Expr::Generator(node) => match self.comprehension(&node.elt, &node.generators) {
                Err(Jump::Raise(_)) => self.guess(),
                result => result?,
            },
            Expr::Yield(node) => {
                let value = self.eval_or_none(&node.value)?;
                self.yield_items(Items::exact(vec![value]))
            }
            Expr::YieldFrom(node) => {
                let from = self.eval(&node.value)?;
                let items = self.elements(&from);
                self.yield_items(items)
            }
            _ => Value::Unknown,
        })
    }

    fn yield_items(&mut self, mut items: Items) -> Value {
        let undecided = self.uncertainty.undecided;
        let frame = self.frame();
        items.is_exact &= frame.undecided == undecided && !frame.may_have_jumped;
        frame.yielded.get_or_insert(Items::exact(Vec::new())).extend(items);
        Value::Unknown
    }

    /// The items of a list or a call, with `*` spread out.
    pub(super) fn spread(&mut self, given: &'a [Expr]) -> Flow<Items> {
        let mut items = Items { values: Vec::new(), is_exact: given.len() <= MOST_ITEMS };
        for item in given.iter().take(MOST_ITEMS) {
            if let Expr::Starred(starred) = item {
                let inner = self.eval(&starred.value)?;
                items.extend(self.elements(&inner));
            } else {
                items.values.push(self.eval(item)?);
            }
        }
        Ok(items)
    }

    fn short_circuit(&mut self, ends_on: bool, operands: &'a [Expr]) -> Flow<Value> {
        let Some((first, rest)) = operands.split_first() else { return Ok(Value::Unknown) };
        let value = self.eval(first)?;
        let go_on = |this: &mut Self| this.step(|this| this.short_circuit(ends_on, rest));
        match self.truth(&value) {
            _ if rest.is_empty() => Ok(value),
            Some(truth) if truth == ends_on => Ok(value),
            Some(_) => go_on(self),
            None => {
                let is_settled = self.maybe_value(go_on)? == Value::Bool(false) && !ends_on;
                Ok(if is_settled { Value::Bool(false) } else { Value::Unknown })
            }
        }
    }

    fn interpolate(&mut self, node: &'a ast::ExprFString) -> Flow<Value> {
        let mut text = String::new();
        for part in &node.value {
            self.meter.steps += 1;
            let is_known = match part {
                FStringPart::FString(inner) => self.fill_in(inner, &mut text)?,
                FStringPart::Literal(literal) => append(&mut text, &literal.value).is_some(),
            };
            if !is_known {
                return Ok(Value::Unknown);
            }
        }
        Ok(Value::text(text))
    }

    /// Tells whether all of it is known.
    fn fill_in(&mut self, string: &'a ast::FString, text: &mut String) -> Flow<bool> {
        for element in &string.elements {
            let added = match element {
                InterpolatedStringElement::Literal(literal) => append(text, &literal.value),
                InterpolatedStringElement::Interpolation(field) => {
                    let is_plain = field.format_spec.is_none()
                        && field.debug_text.is_none()
                        && matches!(field.conversion, ConversionFlag::None | ConversionFlag::Str);
                    let shown = self.eval(&field.expression)?.shown();
                    if is_plain { shown.and_then(|shown| append(text, &shown)) } else { None }
                }
            };
            if added.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn comprehension(&mut self, item: &'a Expr, clauses: &'a [Comprehension]) -> Flow<Value> {
        let outer = self.frame().scope;
        // A class's names are visible to the first clause.
        let scope = self.new_scope(ScopeKind::Function, Some(outer));
        self.frame().scope = scope;
        let mut values = Vec::new();
        let is_exact = self.collect(item, clauses, &mut values);
        self.frame().scope = outer;
        Ok(self.list_of(Items { values, is_exact: is_exact? }))
    }

    /// Tells whether the items are exact.
    fn collect(
        &mut self,
        item: &'a Expr,
        clauses: &'a [Comprehension],
        values: &mut Vec<Value>,
    ) -> Flow<bool> {
        let Some((clause, rest)) = clauses.split_first() else {
            values.push(self.eval(item)?);
            return Ok(true);
        };
        let over = self.eval(&clause.iter)?;
        let Some(elements) = self.exactly(&over) else { return Ok(false) };
        'elements: for element in elements {
            if self.gives_up_statement() {
                return Ok(false);
            }
            self.assign(&clause.target, element)?;
            for condition in &clause.ifs {
                match self.test(condition)? {
                    Some(true) => {}
                    Some(false) => continue 'elements,
                    None => return Ok(false),
                }
            }
            if !self.step(|this| this.collect(item, rest, values))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn subscript(&mut self, node: &'a ast::ExprSubscript) -> Flow<Value> {
        let owner = self.eval(&node.value)?;
        let Expr::Slice(slice) = &*node.slice else {
            let key = self.eval(&node.slice)?;
            return self.item(&owner, &key);
        };
        let mut bounds = [Value::Int(0), Value::Int(i64::MAX)];
        for (bound, given) in bounds.iter_mut().zip([&slice.lower, &slice.upper]) {
            if let Some(given) = given {
                *bound = self.eval(given)?;
            }
        }
        let sliced = if slice.step.is_none() { self.slice(&owner, &bounds) } else { None };
        Ok(sliced.unwrap_or(Value::Unknown))
    }
}
