//! Statements.

use ruff_python_ast::{
    self as ast, ElifElseClause, ExceptHandler, ExceptHandlerExceptHandler, Expr, Stmt, WithItem,
};
use ruff_text_size::Ranged;

use super::value::{Items, ScopeKind, Value};
use super::{Flow, Follower, Jump};

const MOST_WHILE_ROUNDS: usize = 32;
/// Once a loop may have ended, further rounds tell little.
const MOST_UNDECIDED_ROUNDS: usize = 2;

impl<'a> Follower<'a> {
    pub(super) fn block(&mut self, body: &'a [Stmt]) -> Flow {
        body.iter().try_for_each(|statement| self.step(|this| this.statement(statement)))
    }

    fn statement(&mut self, statement: &'a Stmt) -> Flow {
        self.frame().offset = statement.start().to_usize();
        match statement {
            Stmt::Expr(node) => drop(self.eval(&node.value)?),
            Stmt::Assign(node) => {
                let value = self.eval(&node.value)?;
                for target in &node.targets {
                    self.step(|this| this.assign(target, value.clone()))?;
                }
            }
            Stmt::AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                let value = self.eval(value)?;
                self.assign(target, value)?;
            }
            Stmt::AugAssign(node) => {
                let (left, right) = (self.eval(&node.target)?, self.eval(&node.value)?);
                let value = self.binary(&left, node.op, &right).unwrap_or(Value::Unknown);
                self.assign(&node.target, value)?;
            }
            Stmt::Delete(node) => {
                for target in &node.targets {
                    self.step(|this| this.assign(target, Value::Unknown))?;
                }
            }
            Stmt::If(node) => self.branch(&node.test, &node.body, &node.elif_else_clauses)?,
            Stmt::For(node) => self.for_loop(node)?,
            Stmt::While(node) => self.while_loop(node)?,
            Stmt::Try(node) => self.try_statement(node)?,
            Stmt::With(node) => self.with(&node.items, &node.body)?,
            Stmt::Match(node) => {
                for case in &node.cases {
                    self.maybe(|this| this.block(&case.body))?;
                }
            }
            Stmt::FunctionDef(node) => self.define_function(node)?,
            Stmt::ClassDef(node) => self.define_class(node)?,
            Stmt::Import(node) => self.import_statement(node)?,
            Stmt::ImportFrom(node) => self.import_from(node)?,
            Stmt::Global(node) => self.declare(&node.names, true),
            Stmt::Nonlocal(node) => self.declare(&node.names, false),
            Stmt::Return(node) => return Err(Jump::Return(self.eval_or_none(&node.value)?)),
            Stmt::Raise(node) => {
                let value = match (&node.exc, self.frame().handling.clone()) {
                    (Some(exception), _) => self.eval(exception)?,
                    (None, Some(raised)) => return Err(Jump::Raise(raised)),
                    (None, None) => Value::Unknown,
                };
                return Err(self.raise(value));
            }
            Stmt::Assert(node) if self.test(&node.test)? == Some(false) => {
                return self.raise_builtin("AssertionError");
            }
            Stmt::Break(_) => return Err(Jump::Break),
            Stmt::Continue(_) => return Err(Jump::Continue),
            _ => {}
        }
        Ok(())
    }

    fn branch(&mut self, test: &'a Expr, body: &'a [Stmt], rest: &'a [ElifElseClause]) -> Flow {
        let otherwise = |this: &mut Self| match rest.split_first() {
            Some((ElifElseClause { test: Some(test), body, .. }, rest)) => {
                this.step(|this| this.branch(test, body, rest))
            }
            Some((last, _)) => this.block(&last.body),
            None => Ok(()),
        };
        match self.test(test)? {
            Some(true) => self.block(body),
            Some(false) => otherwise(self),
            None => self.either(|this| this.block(body), otherwise),
        }
    }

    fn for_loop(&mut self, node: &'a ast::StmtFor) -> Flow {
        let over = self.eval(&node.iter)?;
        let Items { mut values, is_exact } = self.elements(&over);
        if !is_exact {
            values.push(Value::Unknown);
        }
        let mut values = values.into_iter();
        self.repeat(&node.body, &node.orelse, |this| {
            let Some(value) = values.next() else { return Ok(Some(false)) };
            this.assign(&node.target, value)?;
            Ok(is_exact.then_some(true))
        })
    }

    fn while_loop(&mut self, node: &'a ast::StmtWhile) -> Flow {
        let mut rounds = 0;
        self.repeat(&node.body, &node.orelse, |this| {
            rounds += 1;
            let is_undecided = this.frame().may_have_jumped;
            if rounds > MOST_WHILE_ROUNDS || (is_undecided && rounds > MOST_UNDECIDED_ROUNDS) {
                this.frame().may_have_jumped = true;
                return Ok(Some(false));
            }
            this.test(&node.test)
        })
    }

    /// `next` tells whether there is another round.
    fn repeat(
        &mut self,
        body: &'a [Stmt],
        orelse: &'a [Stmt],
        mut next: impl FnMut(&mut Self) -> Flow<Option<bool>>,
    ) -> Flow {
        let mark = self.heap.changes.len();
        let outer = std::mem::take(&mut self.frame().may_have_jumped);
        self.uncertainty.undecided += usize::from(outer);
        let flow = loop {
            match next(self) {
                Ok(Some(false)) => break Ok(()),
                Err(jump) => break Err(jump),
                Ok(known) => self.frame().may_have_jumped |= known.is_none(),
            }
            match self.block(body) {
                Ok(()) | Err(Jump::Continue) => {}
                Err(jump) => break Err(jump),
            }
            if self.gives_up_statement() {
                self.frame().may_have_jumped = true;
                break Ok(());
            }
        };
        self.uncertainty.undecided -= usize::from(outer);
        let may_have_jumped = std::mem::replace(&mut self.frame().may_have_jumped, outer);
        if !may_have_jumped {
            return match flow {
                Ok(()) => self.block(orelse),
                Err(Jump::Break) => Ok(()),
                jump => jump,
            };
        }
        self.forget_since(mark);
        match flow {
            Err(Jump::OutOfSteps) => return flow,
            Err(Jump::Return(_)) => drop(self.frame().may_have_returned.get_or_insert(mark)),
            _ => {}
        }
        self.maybe(|this| this.block(orelse))
    }

    fn try_statement(&mut self, node: &'a ast::StmtTry) -> Flow {
        let mark = self.heap.changes.len();
        let guesses = self.uncertainty.guesses;
        let guard = usize::from(!node.handlers.is_empty());
        self.uncertainty.guards += guard;
        let mut flow = self.block(&node.body);
        self.uncertainty.guards -= guard;
        let mut may_have_raised = self.uncertainty.guesses > guesses;
        let handlers = node.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
        if let Err(Jump::Raise(raised)) = flow.clone() {
            for handler in handlers.clone() {
                let class = handler.type_.as_ref().map(|class| self.eval(class)).transpose()?;
                if class.is_none_or(|class| self.may_catch(&class, &raised.value)) {
                    let outer = self.frame().handling.replace(raised.clone());
                    flow = self.handle(handler, raised.value.clone());
                    self.frame().handling = outer;
                    may_have_raised = false;
                    break;
                }
            }
        } else if flow.is_ok() {
            flow = self.block(&node.orelse);
        }
        if may_have_raised {
            for handler in handlers {
                flow = self.or_instead(mark, flow, |this| this.handle(handler, Value::Unknown));
            }
        }
        self.block(&node.finalbody)?;
        flow
    }

    fn handle(&mut self, handler: &'a ExceptHandlerExceptHandler, exception: Value) -> Flow {
        if let Some(name) = &handler.name {
            self.bind(name, exception);
        }
        self.block(&handler.body)
    }

    fn with(&mut self, items: &'a [WithItem], body: &'a [Stmt]) -> Flow {
        let Some((item, rest)) = items.split_first() else { return self.block(body) };
        let manager = self.eval(&item.context_expr)?;
        if let Some(target) = &item.optional_vars {
            let is_itself = matches!(manager, Value::Path(_) | Value::DllDirectory(_));
            self.assign(target, if is_itself { manager.clone() } else { Value::Unknown })?;
        }
        let catches = match manager {
            Value::Suppress(classes) => Value::List(classes),
            // The package's own managers are not followed, and may swallow anything.
            Value::Object(_) | Value::List(_) => Value::Unknown,
            Value::DllDirectory(index) => {
                let offset = self.frame().offset;
                let flow = self.step(|this| this.with(rest, body));
                self.frame().offset = offset;
                self.close_dll_directory(index);
                return flow;
            }
            _ => return self.step(|this| this.with(rest, body)),
        };
        let mark = self.heap.changes.len();
        let guesses = self.uncertainty.guesses;
        self.uncertainty.guards += 1;
        let flow = self.step(|this| this.with(rest, body));
        self.uncertainty.guards -= 1;
        match flow {
            Err(Jump::Raise(raised)) if self.may_catch(&catches, &raised.value) => Ok(()),
            flow if self.uncertainty.guesses > guesses => self.or_instead(mark, flow, |_| Ok(())),
            flow => flow,
        }
    }

    /// False only where it is known that the handler lets the exception pass.
    fn may_catch(&mut self, class: &Value, exception: &Value) -> bool {
        let classes = self.one_or_many(class);
        let mut lineage = vec![exception.clone()];
        if let Value::Object(scope) = exception {
            lineage.extend(self.ancestors(*scope));
        }
        classes.iter().any(|class| {
            lineage.iter().any(|ancestor| match (class, ancestor) {
                (Value::Outside(class), Value::Outside(raised)) => is_subclass(raised, class),
                (Value::Outside(_), Value::Object(_)) => false,
                (Value::Object(_), Value::Object(_) | Value::Outside(_)) => class == ancestor,
                _ => true,
            })
        })
    }

    fn define_class(&mut self, node: &'a ast::StmtClassDef) -> Flow {
        let outer = self.frame().scope;
        let class = self.new_scope(ScopeKind::Class, Some(outer));
        for base in node.bases() {
            let base = self.eval(base)?;
            self.heap.scopes[class].bases.push(base);
        }
        self.frame().scope = class;
        let flow = self.block(&node.body);
        self.frame().scope = outer;
        flow?;
        // A decorator or a metaclass can make anything of it.
        let is_plain = node.decorator_list.is_empty() && node.keywords().is_empty();
        if !is_plain {
            self.heap.scopes[class].bases.push(Value::Unknown);
        }
        self.bind(&node.name, Value::Object(class));
        Ok(())
    }
}

fn is_subclass(raised: &str, class: &str) -> bool {
    let is_os_error =
        |name| matches!(name, "OSError" | "IOError" | "EnvironmentError" | "WindowsError");
    match class {
        "BaseException" => true,
        "Exception" => raised != "SystemExit",
        "ImportError" => matches!(raised, "ImportError" | "ModuleNotFoundError"),
        "LookupError" => matches!(raised, "LookupError" | "KeyError" | "IndexError"),
        "RuntimeError" => matches!(raised, "RuntimeError" | "NotImplementedError"),
        _ if is_os_error(class) => {
            is_os_error(raised) || matches!(raised, "FileNotFoundError" | "PermissionError")
        }
        // The bases of other packages' classes are not known.
        _ => raised == class || class.contains('.') || raised.contains('.'),
    }
}
