//! Reads a module's statements in order, and keeps track of where each of them runs.

use std::mem;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Pattern, Stmt};
use ruff_python_stdlib::builtins::is_python_builtin;
use ruff_text_size::{Ranged, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::condition::{Known, Test, last_name};
use super::{
    Action, Binding, Catches, Exports, Mention, Name, Relative, Scope, Step, Summary, Try,
};
use crate::python::Setups;
use crate::python::preload::Loads;
use crate::python::syntax::{Parsed, with_stack};

/// From this release on, an annotation is evaluated only when it is asked for (PEP 649).
const LAZY_ANNOTATIONS: u16 = 14;
/// It is copied for each name that is taken from the module.
const LONGEST_MODULE_NAME: usize = 256;

/// Where the statement in hand runs.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub scope: Scope,
    pub possibly: Setups,
    pub certainly: Setups,
    pub is_guarded: bool,
}

pub(super) struct Reader<'a> {
    pub summary: Summary,
    pub reach: Reach,
    pub known: Known<'a>,
    /// The names that were bound so far, in the module or in a class.
    pub bound: FxHashSet<&'a str>,
    /// The dotted names that have a step already.
    pub used: FxHashSet<Vec<&'a str>>,
    pub has_star: bool,
    /// How often `__all__` is mentioned.
    pub export_lists: usize,
    /// Where the function of the latest call ends.
    pub callee_end: TextSize,
    /// Where the owner of the latest `.get(...)` ends.
    pub looked_into_end: TextSize,
    /// The top-level function or class that is being read; empty outside them.
    pub definition: &'a str,
    /// The plain names that each of those calls.
    pub calls: FxHashMap<&'a str, Vec<&'a str>>,
    /// The one that each mention stands in.
    mentioned_in: Vec<&'a str>,
    /// The setups that a type has already been too new for.
    pub outdated: Setups,
    has_decorator: bool,
    evaluates_annotations: Setups,
    parsed: &'a Parsed,
}

pub(super) fn summarise(parsed: &Parsed, is_main: bool) -> Summary {
    let (possibly, certainly) = (Setups::ALL, Setups::ALL);
    let mut reader = Reader {
        summary: Summary::default(),
        reach: Reach { scope: Scope::Module, possibly, certainly, is_guarded: false },
        known: Known { is_main, ..Known::default() },
        bound: FxHashSet::default(),
        used: FxHashSet::default(),
        has_star: false,
        export_lists: 0,
        callee_end: TextSize::default(),
        looked_into_end: TextSize::default(),
        definition: "",
        calls: FxHashMap::default(),
        mentioned_in: Vec::new(),
        outdated: Setups::NONE,
        has_decorator: false,
        evaluates_annotations: !Setups::since(LAZY_ANNOTATIONS),
        parsed,
    };
    if let Some(error) = &parsed.error {
        let (action, line) =
            (Action::BadSyntax(error.reason.clone()), parsed.line(error.at) as u32);
        reader.summary.steps.push(Step { action, on: error.on, at: 0, line });
    }
    reader.visit_body(&parsed.body);
    let Reader { mut summary, export_lists, has_decorator, mut calls, mentioned_in, .. } = reader;
    let (mut ahead, mut called) = (vec![""], FxHashSet::default());
    while let Some(name) = ahead.pop() {
        called.insert(name);
        summary.calls_own_code |= !name.is_empty() && calls.contains_key(name);
        ahead.extend(calls.remove(name).unwrap_or_default());
    }
    for (mention, definition) in summary.mentions.iter_mut().zip(mentioned_in) {
        if mention.scope == Scope::Function && called.contains(definition) {
            mention.scope = Scope::Module;
        }
    }
    summary.exports = match summary.exports {
        _ if export_lists == 0 => Exports::Public,
        Exports::Listed { names, .. } if export_lists == 1 => {
            Exports::Listed { names, may_grow: has_decorator || summary.open_from.is_some() }
        }
        _ => Exports::Computed,
    };
    if !parsed.is_python() {
        // The tree is only the parser's best guess.
        (summary.open_from, summary.preloads.loads) = (Some(0), Loads::Nowhere);
    }
    summary.bindings.sort_by(|a, b| a.name.cmp(&b.name));
    summary.bindings.shrink_to_fit();
    summary.steps.shrink_to_fit();
    summary
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let outer = self.definition;
        if let Stmt::FunctionDef(ast::StmtFunctionDef { name, .. })
        | Stmt::ClassDef(ast::StmtClassDef { name, .. }) = statement
            && outer.is_empty()
        {
            self.definition = name;
            self.calls.entry(name).or_default();
        }
        with_stack(|| self.statement(statement));
        self.definition = outer;
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        with_stack(|| self.expression(expr));
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        let certainly = self.reach.certainly & self.evaluates_annotations;
        self.within(Reach { certainly, ..self.reach }, |this| this.visit_expr(annotation));
    }

    fn visit_type_param(&mut self, parameter: &'a ast::TypeParam) {
        self.bound.insert(parameter.name().as_str());
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name: Some(name), .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: Some(name), .. }) = pattern
        {
            self.bind(name, name);
        }
        with_stack(|| visitor::walk_pattern(self, pattern));
    }
}

impl Reach {
    fn given(self, test: Test) -> Reach {
        let (possibly, certainly) = (self.possibly & !test.fails, self.certainly & test.holds);
        Reach { possibly, certainly, is_guarded: true, ..self }
    }
}

impl<'a> Reader<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => {
                self.summary.defines_class |= !self.is_in_function() && !self.reach.is_guarded;
                let scope = if self.is_in_function() { self.reach.scope } else { Scope::Class };
                self.within(Reach { scope, ..self.reach }, |it| visitor::walk_stmt(it, statement));
                self.define(&class.name, &class.decorator_list);
            }
            Stmt::Global(global) => global.names.iter().for_each(|it| self.bind_global(it, it)),
            Stmt::If(_) | Stmt::Try(_) | Stmt::With(_) if self.is_in_function() => {
                self.perhaps(|this| visitor::walk_stmt(this, statement))
            }
            _ if self.is_in_function() => visitor::walk_stmt(self, statement),
            Stmt::If(branches) => self.branches(branches),
            Stmt::Try(attempt) => self.attempt(attempt),
            Stmt::With(with) => self.with(with),
            Stmt::For(_) | Stmt::While(_) | Stmt::Match(_) | Stmt::TypeAlias(_) => {
                // A flag may have another value on the second time round.
                self.known.flags.clear();
                self.perhaps(|this| visitor::walk_stmt(this, statement));
            }
            Stmt::Assign(assign) if let [target] = &assign.targets[..] => {
                self.assign(target, &assign.value)
            }
            Stmt::AnnAssign(assign) => {
                self.visit_annotation(&assign.annotation);
                assign.value.iter().for_each(|value| self.assign(&assign.target, value));
            }
            Stmt::Assert(assert) => {
                let fails = self.reach.given(self.known.test(&assert.test).negated());
                self.within(fails, |this| this.step(Action::Raise, statement));
            }
            Stmt::Raise(_) => self.step(Action::Raise, statement),
            Stmt::Expr(ast::StmtExpr { value, .. }) if let Expr::Call(call) = &**value => {
                self.call_statement(call);
                self.visit_expr(value);
                if self.known.member(&call.func) == Some(("sys", "exit")) {
                    self.step(Action::Raise, statement);
                }
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    pub fn is_in_function(&self) -> bool {
        matches!(self.reach.scope, Scope::Function | Scope::Getattr)
    }

    fn within(&mut self, reach: Reach, read: impl FnOnce(&mut Self)) {
        let outer = mem::replace(&mut self.reach, reach);
        read(self);
        self.reach = outer;
    }

    /// Reads code that may or may not run.
    pub fn perhaps(&mut self, read: impl FnOnce(&mut Self)) {
        self.within(self.reach.given(Test::default()), read);
    }

    pub fn step(&mut self, action: Action, node: impl Ranged) {
        let (on, at) = (self.reach.certainly, node.start().to_u32());
        if !on.is_empty() {
            let line = self.parsed.line(at as usize) as u32;
            self.summary.steps.push(Step { action, on, at, line });
        }
    }

    /// Reads a part of a `try`.
    fn steps_of(&mut self, body: &'a [Stmt]) -> Vec<Step> {
        let outer = mem::take(&mut self.summary.steps);
        self.within(Reach { is_guarded: true, ..self.reach }, |this| this.visit_body(body));
        mem::replace(&mut self.summary.steps, outer)
    }

    pub fn bind(&mut self, name: &'a str, node: impl Ranged) {
        match self.reach.scope {
            Scope::Module => self.bind_global(name, node),
            Scope::Class => self.forget(name),
            Scope::Function | Scope::Getattr => {}
        }
    }

    fn bind_global(&mut self, name: &'a str, node: impl Ranged) {
        self.forget(name);
        if name == "__getattr__" {
            self.open(node.range());
        }
        let (at, on) = (node.start().to_u32(), self.reach.possibly);
        self.summary.bindings.push(Binding { name: name.into(), at, on });
    }

    fn forget(&mut self, name: &'a str) {
        if !self.bound.insert(name) {
            self.known.imported.remove(name);
            self.known.flags.remove(name);
            self.known.paths.remove(name);
        }
    }

    fn define(&mut self, name: &'a ast::Identifier, decorators: &[ast::Decorator]) {
        self.bind(name, name);
        self.has_decorator |= self.reach.scope == Scope::Module && !decorators.is_empty();
    }

    fn function(&mut self, function: &'a ast::StmtFunctionDef) {
        function.type_params.iter().for_each(|parameters| self.visit_type_params(parameters));
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        self.visit_parameters(&function.parameters);
        function.returns.iter().for_each(|annotation| self.visit_annotation(annotation));
        self.define(&function.name, &function.decorator_list);
        let scope = match self.reach.scope {
            Scope::Module if &function.name == "__getattr__" => Scope::Getattr,
            Scope::Getattr => Scope::Getattr,
            _ => Scope::Function,
        };
        let reach = Reach { scope, certainly: Setups::NONE, ..self.reach };
        self.within(reach, |this| this.visit_body(&function.body));
    }

    fn import(&mut self, import: &'a ast::StmtImport) {
        for alias in &import.names {
            let module = alias.name.as_str();
            self.mention(Relative { dots: 0, rest: module.into() }, Vec::new());
            let top = module.split('.').next().unwrap_or_default();
            let bound = alias.asname.as_ref().map_or(top, |name| name.as_str());
            if !import.is_lazy {
                self.step(Action::Import(module.into()), alias);
            }
            match (&alias.asname, module.rsplit_once('.')) {
                // It binds what the parent has under that name, which need not be the module.
                (Some(asname), Some((parent, last))) if !import.is_lazy => {
                    let parent = Relative { dots: 0, rest: parent.into() };
                    self.step(Action::From(parent, last.into()), asname);
                    self.bind(bound, asname);
                }
                _ => self.bind(bound, alias),
            }
            let value = if alias.asname.is_some() { module } else { top };
            self.known.imported.insert(bound, (value, None));
        }
    }

    fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let rest = import.module.as_ref().map_or("", |name| name.as_str());
        if rest.len() > LONGEST_MODULE_NAME {
            return self.open(import);
        }
        let module = Relative { dots: import.level, rest: rest.into() };
        self.mention(module.clone(), import.names.iter().map(|it| it.name.id.clone()).collect());
        for alias in &import.names {
            let bound = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
            self.summary.preloads.note(&alias.name, false);
            if !import.is_lazy {
                self.step(Action::From(module.clone(), alias.name.id.clone()), alias);
            }
            if (rest, alias.name.as_str()) == ("__future__", "annotations") {
                self.evaluates_annotations = Setups::NONE;
            }
            self.export_lists += usize::from(bound == "__all__");
            if bound == "*" {
                self.has_star = true;
                self.known.flags.clear();
            }
            self.bind(bound, alias);
            let from = if import.level == 0 { rest } else { "" };
            self.known.imported.insert(bound, (from, Some(alias.name.as_str())));
        }
    }

    fn mention(&mut self, module: Relative, names: Vec<Name>) {
        let Reach { scope, is_guarded, possibly, certainly } = self.reach;
        self.summary.has_unseen_imports |= possibly != certainly && !module.is_standard();
        if !possibly.is_empty() {
            self.mentioned_in.push(self.definition);
            self.summary.mentions.push(Mention { module, names, scope, is_guarded });
        }
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) {
        let name = target.as_name_expr().map(|name| name.id.as_str());
        let is_certain = self.reach.scope == Scope::Module && !self.reach.is_guarded;
        let new_name = name.filter(|name| is_certain && !self.bound.contains(name));
        self.visit_expr(value);
        self.visit_expr(target);
        let Some(name) = new_name else { return };
        if let Some(path) = self.own_path(value) {
            self.known.paths.insert(name, path);
        }
        let test = self.known.test(value);
        if !(test.holds | test.fails).is_empty() {
            self.known.flags.insert(name, test);
        }
        if name == "__all__"
            && let Some(mut names) = strings(value)
        {
            names.sort_unstable();
            self.summary.exports = Exports::Listed { names, may_grow: false };
        }
    }

    fn branches(&mut self, first: &'a ast::StmtIf) {
        let others = first.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &it.body));
        let outer = self.reach;
        for (test, body) in [(Some(&*first.test), &first.body)].into_iter().chain(others) {
            let Some(test) = test else {
                self.visit_body(body);
                break;
            };
            self.visit_expr(test);
            let test = self.known.test(test);
            self.within(self.reach.given(test), |this| this.visit_body(body));
            self.reach = self.reach.given(test.negated());
        }
        self.reach = outer;
    }

    fn attempt(&mut self, node: &'a ast::StmtTry) {
        if node.handlers.is_empty() {
            self.visit_body(&node.body);
            return self.visit_body(&node.finalbody);
        }
        // `try: NAME` / `except NameError: NAME = False`, for a name that only a build would set.
        if let ([Stmt::Expr(test)], [ast::ExceptHandler::ExceptHandler(handler)]) =
            (&node.body[..], &node.handlers[..])
            && let Expr::Name(name) = &*test.value
            && !self.bound.contains(name.id.as_str())
            && !(self.has_star || self.summary.open_from.is_some())
            && !is_python_builtin(&name.id, u8::MAX, true)
        {
            return self.visit_body(&handler.body);
        }
        let body = self.steps_of(&node.body);
        // Any other statement may raise first, and raise what a handler is waiting for.
        let only_imports =
            node.body.iter().all(|it| it.is_import_stmt() || it.is_import_from_stmt());
        let mut catches = if only_imports { Catches::OtherErrors } else { Catches::Everything };
        let mut handlers = Vec::new();
        for ast::ExceptHandler::ExceptHandler(handler) in &node.handlers {
            catches = catches.max(handler.type_.as_deref().map_or(Catches::Everything, caught));
            handler.name.iter().for_each(|name| self.bind(name, name));
            handlers.push(self.steps_of(&handler.body));
        }
        let (otherwise, body_end) = (self.steps_of(&node.orelse), end_of(&node.body));
        let attempt = Try { body, body_end, catches, handlers, otherwise };
        self.step(Action::Try(Box::new(attempt)), node);
        self.visit_body(&node.finalbody);
    }

    /// Any context manager may swallow an exception, so its body is read as a guarded one.
    fn with(&mut self, node: &'a ast::StmtWith) {
        node.items.iter().for_each(|item| self.visit_with_item(item));
        let only_mutes = |item: &'a ast::WithItem| {
            let called = item.context_expr.as_call_expr().map(|call| &*call.func);
            called.and_then(|it| self.known.member(it)) == Some(("warnings", "catch_warnings"))
        };
        if node.items.iter().all(only_mutes) {
            return self.visit_body(&node.body);
        }
        let (body, body_end) = (self.steps_of(&node.body), end_of(&node.body));
        let (handlers, otherwise) = (vec![Vec::new()], Vec::new());
        let attempt = Try { body, body_end, catches: Catches::Everything, handlers, otherwise };
        self.step(Action::Try(Box::new(attempt)), node);
    }
}

fn caught(class: &Expr) -> Catches {
    if let Expr::Tuple(classes) = class {
        return with_stack(|| classes.iter().map(caught).max().unwrap_or(Catches::OtherErrors));
    }
    match last_name(class).unwrap_or_default() {
        "ImportError" => Catches::MissingName,
        "ModuleNotFoundError" => Catches::MissingModule,
        "KeyError" | "ValueError" | "TypeError" => Catches::OtherErrors,
        _ => Catches::Everything,
    }
}

fn end_of(body: &[Stmt]) -> u32 {
    body.last().map_or(0, |last| last.end().to_u32())
}

fn strings(list: &Expr) -> Option<Vec<Name>> {
    let (Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. })) = list
    else {
        return None;
    };
    elts.iter().map(|item| Some(item.as_string_literal_expr()?.value.to_str().into())).collect()
}
