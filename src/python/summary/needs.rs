//! What a statement needs besides modules and names: a file beside its module, the metadata of a
//! package, or a Python that can evaluate a type.

use ruff_python_ast::{self as ast, Expr, Operator};

use super::condition::last_name;
use super::statements::Reader;
use super::{Action, Need, NewType};
use crate::python::syntax::with_stack;
use crate::python::{Setups, is_standard};
use crate::text;

/// These take parameters from Python 3.9 on (PEP 585).
const GENERIC_TYPES: [&str; 6] = ["dict", "frozenset", "list", "set", "tuple", "type"];
const PLAIN_TYPES: [&str; 7] = ["bool", "bytearray", "bytes", "complex", "float", "int", "str"];
/// Stands for the module's own file in a path from its directory.
const OWN_FILE: &str = "__file__";
/// A path that is built of others could otherwise grow with each line.
const LONGEST_PATH: usize = 1024;

impl<'a> Reader<'a> {
    pub fn needs(&mut self, expr: &'a Expr) {
        if self.reach.certainly.is_empty() {
            return;
        }
        match expr {
            Expr::Call(call) => {
                let need = self.file_read_by(call).or_else(|| self.metadata_read_by(call));
                need.into_iter().for_each(|need| self.step(Action::Need(need), expr));
            }
            Expr::Subscript(generic) if self.is_builtin(&generic.value, &GENERIC_TYPES) => {
                self.needs_type(NewType::Generic, expr);
            }
            Expr::BinOp(ast::ExprBinOp { left, op: Operator::BitOr, right, .. })
                if (self.is_builtin_type(left) && self.is_plain_type(right))
                    || (self.is_plain_type(left) && self.is_builtin_type(right)) =>
            {
                self.needs_type(NewType::Union, expr);
            }
            _ => {}
        }
    }

    fn needs_type(&mut self, form: NewType, expr: &Expr) {
        // The first use on a setup ends its import, so later ones need no step.
        let on = self.reach.certainly & !Setups::since(form.since()) & !self.outdated;
        if !self.reach.is_guarded {
            self.outdated = self.outdated | on;
        }
        let outer = std::mem::replace(&mut self.reach.certainly, on);
        self.step(Action::Need(Need::Type(form)), expr);
        self.reach.certainly = outer;
    }

    fn is_builtin(&self, expr: &Expr, names: &[&str]) -> bool {
        let Expr::Name(name) = expr else { return false };
        let may_be_hidden = self.has_star || self.summary.open_from.is_some();
        names.contains(&name.id.as_str())
            && !self.bound.contains(name.id.as_str())
            && !may_be_hidden
    }

    fn is_builtin_type(&self, expr: &Expr) -> bool {
        let bare = expr.as_subscript_expr().map_or(expr, |generic| &generic.value);
        expr.is_none_literal_expr()
            || self.is_builtin(bare, &GENERIC_TYPES)
            || self.is_builtin(expr, &PLAIN_TYPES)
    }

    /// Any other class may define `|` for itself.
    fn is_plain_type(&self, expr: &'a Expr) -> bool {
        let bare = expr.as_subscript_expr().map_or(expr, |generic| &generic.value);
        self.is_builtin_type(expr) || self.source_of(bare).is_some_and(is_standard)
    }

    fn metadata_read_by(&self, call: &'a ast::ExprCall) -> Option<Need> {
        let ([argument], "version" | "metadata" | "distribution") =
            (&call.arguments.args[..], last_name(&call.func)?)
        else {
            return None;
        };
        if !matches!(self.source_of(&call.func)?, "importlib" | "importlib_metadata") {
            return None;
        }
        Some(Need::Metadata(argument.as_string_literal_expr()?.value.to_str().into()))
    }

    fn file_read_by(&self, call: &'a ast::ExprCall) -> Option<Need> {
        let (path, mode_at) = match &*call.func {
            function if self.is_builtin(function, &["open"]) => (call.arguments.args.first()?, 1),
            Expr::Attribute(method) if &method.attr == "open" => (&*method.value, 0),
            Expr::Attribute(method) if matches!(&*method.attr, "read_text" | "read_bytes") => {
                (&*method.value, usize::MAX)
            }
            _ => return None,
        };
        if let Some(mode) = call.arguments.find_argument_value("mode", mode_at)
            && !mode.as_string_literal_expr()?.value.to_str().starts_with('r')
        {
            return None;
        }
        let path = self.own_path(path).filter(|path| !path.starts_with(OWN_FILE))?;
        Some(Need::File(path.into()))
    }

    /// The path from the module's directory, for one that is built from `__file__` and plain text.
    pub fn own_path(&self, expr: &'a Expr) -> Option<String> {
        let extended = |mut path: String, parts: &[Expr]| {
            for part in parts {
                let part = part.as_string_literal_expr()?.value.to_str();
                if part.starts_with('/') || part.contains('\\') {
                    return None;
                }
                path = format!("{path}/{part}");
            }
            (path.len() <= LONGEST_PATH).then_some(path)
        };
        let inner = |expr| with_stack(|| self.own_path(expr));
        match expr {
            Expr::Name(name) if name.id == "__file__" => Some(OWN_FILE.to_owned()),
            Expr::Name(name) => self.known.paths.get(name.id.as_str()).cloned(),
            Expr::Attribute(it) if &it.attr == "parent" => above(&inner(&it.value)?),
            Expr::BinOp(it) if it.op == Operator::Div => {
                extended(inner(&it.left)?, std::slice::from_ref(&it.right))
            }
            Expr::Call(call) => {
                match (last_name(&call.func)?, &*call.func, &call.arguments.args[..]) {
                    ("dirname", _, [path]) => above(&inner(path)?),
                    ("abspath" | "realpath" | "normpath" | "str", _, [path]) => inner(path),
                    ("join" | "Path", _, [path, parts @ ..]) => extended(inner(path)?, parts),
                    ("joinpath" | "resolve" | "absolute", Expr::Attribute(method), parts) => {
                        extended(inner(&method.value)?, parts)
                    }
                    ("with_name", Expr::Attribute(method), parts) => {
                        extended(above(&inner(&method.value)?)?, parts)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

fn above(path: &str) -> Option<String> {
    match text::file_name(path) {
        OWN_FILE => Some(".".to_owned()),
        _ => (path.len() <= LONGEST_PATH).then(|| format!("{path}/..")),
    }
}
