//! What expressions add to a summary: names that are bound or used, and the signs that a module
//! has more names, or makes more modules, than its statements show.

use std::iter::successors;

use ruff_python_ast::{self as ast, Expr, ExprContext, visitor};
use ruff_python_stdlib::builtins::is_python_builtin;
use ruff_text_size::Ranged;

use super::condition::last_name;
use super::statements::Reader;
use super::{Action, Hook, Scope};
use crate::python::is_standard;
use crate::python::modules::{last_of, top_of};

/// The methods by which `sys.path` and `sys.modules` gain an item.
const ADDING_METHODS: [&str; 6] =
    ["append", "extend", "insert", "setdefault", "update", "__setitem__"];
/// These are given a module, or its name, and add nothing to it.
const ONLY_LOOKING: [&str; 8] = [
    "getattr",
    "hasattr",
    "isinstance",
    "dir",
    "format",
    "version",
    "get_distribution",
    "import_module",
];
/// No module lies deeper, and every part of a longer name would be read again for each part.
const MOST_PARTS: usize = 8;

impl<'a> Reader<'a> {
    pub fn expression(&mut self, expr: &'a Expr) {
        self.needs(expr);
        match expr {
            Expr::Name(name) => self.name(expr, name),
            Expr::Attribute(attribute) => self.attribute(expr, attribute),
            Expr::Call(call) => self.call(call),
            Expr::Subscript(item) if self.is_import_state(&item.value) => {
                self.import_state(expr, &item.slice, item.ctx == ExprContext::Store)
            }
            Expr::BoolOp(_)
            | Expr::If(_)
            | Expr::Lambda(_)
            | Expr::Generator(_)
            | Expr::ListComp(_)
            | Expr::SetComp(_)
            | Expr::DictComp(_) => return self.perhaps(|this| visitor::walk_expr(this, expr)),
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }

    pub fn open(&mut self, node: impl Ranged) {
        self.known.flags.clear();
        if !self.reach.possibly.is_empty() {
            self.summary.open_from.get_or_insert(node.start().to_u32());
        }
    }

    fn hook(&mut self, hook: Hook) {
        self.summary.hook = self.summary.hook.max(hook);
        self.summary.extends_path |= hook == Hook::Anywhere;
    }

    /// `sys.path` supplies no submodule of a regular package, but `sys.modules` may.
    fn change_import_state(&mut self, state: &'a Expr) {
        match last_name(state) {
            Some("path") => self.summary.extends_path = true,
            _ => self.hook(Hook::Anywhere),
        }
    }

    fn is_import_state(&self, expr: &'a Expr) -> bool {
        matches!(last_name(expr), Some("modules" | "path"))
            && matches!(self.known.member(expr), Some(("sys", _)))
    }

    /// An item of `sys.modules` or `sys.path` is read or set.
    fn import_state(&mut self, node: impl Ranged, key: &'a Expr, is_set: bool) {
        match key {
            Expr::NumberLiteral(_) | Expr::Slice(_) => self.summary.extends_path |= is_set,
            Expr::StringLiteral(name) => {
                let name = name.value.to_str();
                self.summary.handed_on.push(last_of(name).into());
                if is_set {
                    self.summary.added_names.push(format!("{name}.*").into());
                }
            }
            // The module that is taken or replaced may well be this one.
            _ => {
                self.open(node);
                if is_set {
                    self.hook(if is_own_name(key) { Hook::Submodules } else { Hook::Anywhere });
                }
            }
        }
    }

    fn name(&mut self, expr: &'a Expr, node: &'a ast::ExprName) {
        let name = node.id.as_str();
        self.summary.preloads.note(name, expr.end() == self.callee_end);
        match name {
            "__all__" => self.export_lists += 1,
            "__path__" => self.hook(Hook::Submodules),
            "meta_path" | "addsitedir" => self.hook(Hook::Anywhere),
            _ => {}
        }
        if node.ctx == ExprContext::Store {
            return self.bind(name, expr);
        }
        let may_be_starred = self.has_star && !self.reach.certainly.is_empty();
        if may_be_starred && !self.bound.contains(name) && !is_python_builtin(name, u8::MAX, true) {
            self.use_path(expr);
        }
    }

    fn attribute(&mut self, expr: &'a Expr, node: &'a ast::ExprAttribute) {
        self.summary.preloads.note(&node.attr, expr.end() == self.callee_end);
        match (node.attr.as_str(), node.ctx) {
            ("meta_path" | "path_hooks" | "addsitedir", _) => self.hook(Hook::Anywhere),
            // typing_extensions and its like only ask a frame for its module's name.
            ("f_globals", _) if expr.end() == self.looked_into_end => {}
            ("global_enum" | "_convert_" | "f_globals" | "__globals__", _) => self.open(expr),
            ("__dict__" | "__all__", _) => self.hand_on(&node.value),
            ("__path__", _) => {
                let owner = self.imported_name(&node.value);
                self.summary.added_names.extend(owner.map(|name| format!("{name}.*").into()));
            }
            (_, ExprContext::Store) if self.is_import_state(expr) => self.change_import_state(expr),
            (_, ExprContext::Store) if last_name(&node.value) != Some("self") => {
                self.summary.added_names.push(node.attr.id.clone());
            }
            (_, ExprContext::Load)
                if !self.reach.certainly.is_empty() && self.is_imported(expr) =>
            {
                self.use_path(expr)
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &'a ast::ExprCall) {
        self.callee_end = call.func.end();
        let function = last_name(&call.func).unwrap_or_default();
        let (arguments, is_plain) = (&call.arguments.args, call.func.is_name_expr());
        if is_plain {
            self.calls.entry(self.definition).or_default().push(function);
        }
        let owner = call.func.as_attribute_expr().map(|method| &*method.value);
        if let (Some(owner), "get") = (owner, function) {
            self.looked_into_end = owner.end();
        }
        let is_on_import_state = owner.is_some_and(|owner| self.is_import_state(owner));
        match (function, &arguments[..]) {
            ("globals", _) if is_plain => self.open(call),
            ("exec" | "exec_" | "locals" | "vars", _) if self.reach.scope == Scope::Module => {
                self.open(call)
            }
            ("get", [key, ..]) if is_on_import_state => self.import_state(call, key, false),
            _ if is_on_import_state && ADDING_METHODS.contains(&function) => {
                owner.into_iter().for_each(|state| self.change_import_state(state))
            }
            ("import_module", [Expr::StringLiteral(name)])
                if self.known.member(&call.func) == Some(("importlib", function))
                    && !name.value.to_str().starts_with('.') =>
            {
                self.step(Action::Import(name.value.to_str().into()), call);
            }
            ("import_module" | "__import__", _) => self.summary.has_unseen_imports = true,
            _ => {}
        }
        let may_add = !self.is_in_function() || matches!(function, "setattr" | "vars");
        if !may_add || ONLY_LOOKING.contains(&function) {
            return;
        }
        let keywords = call.arguments.keywords.iter().map(|keyword| &keyword.value);
        for argument in arguments.iter().chain(keywords) {
            self.hand_on(argument);
            // Whatever is told the module's name can find it, and give it names or submodules.
            if is_own_name(argument) && !function.to_ascii_lowercase().contains("log") {
                self.open(call);
                self.hook(Hook::Submodules);
            }
        }
    }

    /// A statement such as `define("name")` or `define(name=...)` may bind that name in its caller,
    /// and one such as `other.prepare()` or `fill(other.this_module())` any name.
    pub fn call_statement(&mut self, call: &'a ast::ExprCall) {
        let texts = call.arguments.args.iter().filter_map(|it| it.as_string_literal_expr());
        let keywords = call.arguments.keywords.iter().filter_map(|it| it.arg.as_deref());
        let names = texts.map(|text| text.value.to_str()).chain(keywords);
        self.summary.added_names.extend(names.filter(|name| !name.contains(' ')).map(Into::into));
        // Code that is given nothing to work on may look into its caller's frame.
        let may_inspect = |call: &'a ast::ExprCall| {
            call.arguments.is_empty()
                && self.source_of(&call.func).is_some_and(|it| !is_standard(it))
        };
        let inner = call.arguments.args.iter().filter_map(Expr::as_call_expr);
        if inner.chain([call]).any(may_inspect) {
            self.open(call);
        }
    }

    fn hand_on(&mut self, expr: &'a Expr) {
        self.summary.handed_on.extend(self.imported_name(expr).map(Into::into));
    }

    /// The last part of the name under which its own module knows what was imported or named.
    fn imported_name(&self, expr: &'a Expr) -> Option<&'a str> {
        match expr {
            Expr::Name(name) => {
                let &(module, member) = self.known.imported.get(name.id.as_str())?;
                Some(member.unwrap_or(last_of(module)))
            }
            Expr::Attribute(attribute) if self.is_imported(expr) => Some(attribute.attr.as_str()),
            Expr::StringLiteral(text) => Some(text.value.to_str().rsplit_once('.')?.1),
            _ => None,
        }
    }

    fn is_imported(&self, expr: &'a Expr) -> bool {
        self.source_of(expr).is_some()
    }

    /// The top-level module that a dotted name comes from; empty for a relative import.
    pub fn source_of(&self, expr: &'a Expr) -> Option<&'a str> {
        let root = parts(expr).take(MOST_PARTS).find_map(Expr::as_name_expr)?;
        self.known.imported.get(root.id.as_str()).map(|(module, _)| top_of(module))
    }

    fn use_path(&mut self, expr: &'a Expr) {
        let mut path: Vec<&str> = parts(expr).filter_map(last_name).collect();
        path.reverse();
        // Python adds the names of this form, and within a class it rewrites them.
        let is_special = |name: &str| name.starts_with("__") && !name.starts_with("__version");
        if !path.iter().any(|name| is_special(name)) && self.used.insert(path.clone()) {
            self.step(Action::Use(path.into_iter().map(Into::into).collect()), expr);
        }
    }
}

/// `a.b.c`, `a.b` and `a`, for the first.
fn parts(expr: &Expr) -> impl Iterator<Item = &Expr> {
    successors(Some(expr), |it| Some(&*it.as_attribute_expr()?.value))
}

fn is_own_name(expr: &Expr) -> bool {
    expr.as_name_expr().is_some_and(|name| name.id == "__name__" || name.id == "__package__")
}
