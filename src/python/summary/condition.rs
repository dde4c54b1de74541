//! Decides tests of the Python version and of the platform, for all setups at once.

use std::cmp::Ordering;

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, UnaryOp};
use rustc_hash::FxHashMap;

use crate::python::syntax::with_stack;
use crate::python::{Setup, Setups};

/// On any other setup, the test is undecided.
#[derive(Clone, Copy, Default)]
pub struct Test {
    pub holds: Setups,
    pub fails: Setups,
}

impl Test {
    fn of(decide: impl Fn(Setup) -> Option<bool>) -> Test {
        let holds = Setups::matching(|setup| decide(setup) == Some(true));
        Test { holds, fails: Setups::matching(|setup| decide(setup) == Some(false)) }
    }

    fn always(holds: bool) -> Test {
        let test = Test { holds: Setups::ALL, fails: Setups::NONE };
        if holds { test } else { test.negated() }
    }

    pub fn negated(self) -> Test {
        Test { holds: self.fails, fails: self.holds }
    }

    fn and(self, other: Test) -> Test {
        Test { holds: self.holds & other.holds, fails: self.fails | other.fails }
    }
}

/// No real test compares longer tuples, and each item costs time on every setup.
const MOST_ITEMS: usize = 16;

#[derive(Clone)]
enum Term<'a> {
    Number(u64),
    Text(&'a str),
    Tuple(Vec<Term<'a>>),
    Minor,
    OsName,
    SysPlatform,
    PlatformSystem,
    Unknown,
}

/// What the module's own names are known to stand for.
#[derive(Default)]
pub struct Known<'a> {
    pub is_main: bool,
    /// For what was imported: the module, and the name that was taken from it.
    pub imported: FxHashMap<&'a str, (&'a str, Option<&'a str>)>,
    /// For `IS_WINDOWS = sys.platform == "win32"`.
    pub flags: FxHashMap<&'a str, Test>,
    /// For `HERE = Path(__file__).parent`: the path from the module's directory.
    pub paths: FxHashMap<&'a str, String>,
}

impl<'a> Known<'a> {
    /// `("sys", "path")` for `sys.path`, under whatever name either was imported.
    pub fn member(&self, expr: &'a Expr) -> Option<(&'a str, &'a str)> {
        match expr {
            Expr::Name(name) => {
                let &(module, member) = self.imported.get(name.id.as_str())?;
                Some((module, member?))
            }
            Expr::Attribute(attribute) => {
                match self.imported.get(attribute.value.as_name_expr()?.id.as_str())? {
                    (module, None) => Some((module, attribute.attr.as_str())),
                    (_, Some(_)) => None,
                }
            }
            _ => None,
        }
    }

    pub fn test(&self, expr: &'a Expr) -> Test {
        with_stack(|| self.decide(expr))
    }

    fn decide(&self, expr: &'a Expr) -> Test {
        match expr {
            Expr::BooleanLiteral(literal) => Test::always(literal.value),
            _ if last_name(expr) == Some("TYPE_CHECKING") => Test::always(false),
            Expr::Name(name) => self.flags.get(name.id.as_str()).copied().unwrap_or_default(),
            Expr::UnaryOp(not) if not.op == UnaryOp::Not => self.test(&not.operand).negated(),
            Expr::BoolOp(chain) => {
                let tests = chain.values.iter().map(|value| self.test(value));
                match chain.op {
                    BoolOp::And => tests.fold(Test::always(true), Test::and),
                    BoolOp::Or => {
                        tests.map(Test::negated).fold(Test::always(true), Test::and).negated()
                    }
                }
            }
            Expr::Compare(compare)
                if compare.left.as_name_expr().is_some_and(|it| it.id == "__name__") =>
            {
                match (&compare.ops[..], compare.comparators.first().map(|it| self.term(it))) {
                    ([CmpOp::Eq], Some(Term::Text("__main__"))) => Test::always(self.is_main),
                    _ => Test::default(),
                }
            }
            Expr::Compare(compare) => {
                let (mut left, mut test) = (self.term(&compare.left), Test::always(true));
                for (&operator, right) in compare.ops.iter().zip(&compare.comparators) {
                    let right = self.term(right);
                    test = test.and(match (&left, &right) {
                        (Term::Unknown, _) | (_, Term::Unknown) => Test::default(),
                        _ => Test::of(|setup| decide(&left.on(setup), operator, &right.on(setup))),
                    });
                    left = right;
                }
                test
            }
            Expr::Call(call) => self.starts_with(call).unwrap_or_default(),
            _ => Test::default(),
        }
    }

    fn starts_with(&self, call: &'a ast::ExprCall) -> Option<Test> {
        let method = call.func.as_attribute_expr().filter(|method| &method.attr == "startswith")?;
        let [argument] = &call.arguments.args[..] else { return None };
        let (text, starts) = match self.term(argument) {
            Term::Tuple(starts) => (self.term(&method.value), starts),
            start => (self.term(&method.value), vec![start]),
        };
        Some(Test::of(|setup| {
            any_of(&starts, |start| match (text.on(setup), start) {
                (Term::Text(text), Term::Text(start)) => Some(text.starts_with(start)),
                _ => None,
            })
        }))
    }

    fn term(&self, expr: &'a Expr) -> Term<'a> {
        match self.member(expr) {
            Some(("sys", "platform")) => return Term::SysPlatform,
            Some(("os", "name")) => return Term::OsName,
            Some(("sys", "version_info")) => {
                return Term::Tuple(vec![Term::Number(3), Term::Minor, Term::Unknown]);
            }
            _ => {}
        }
        match expr {
            Expr::NumberLiteral(_) => number(expr).map_or(Term::Unknown, Term::Number),
            Expr::StringLiteral(text) => Term::Text(text.value.to_str()),
            Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::List(ast::ExprList { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. })
                if elts.len() <= MOST_ITEMS && elts.iter().all(Expr::is_literal_expr) =>
            {
                Term::Tuple(elts.iter().map(|item| self.term(item)).collect())
            }
            Expr::Call(call) if self.member(&call.func) == Some(("platform", "system")) => {
                Term::PlatformSystem
            }
            Expr::Attribute(field)
                if self.member(&field.value) == Some(("sys", "version_info")) =>
            {
                match field.attr.as_str() {
                    "major" => Term::Number(3),
                    "minor" => Term::Minor,
                    _ => Term::Unknown,
                }
            }
            Expr::Subscript(subscript) => self.part(subscript).unwrap_or(Term::Unknown),
            _ => Term::Unknown,
        }
    }

    /// `sys.version_info[0]` and `sys.version_info[:2]`.
    fn part(&self, subscript: &'a ast::ExprSubscript) -> Option<Term<'a>> {
        self.member(&subscript.value)?;
        let Term::Tuple(items) = self.term(&subscript.value) else { return None };
        let index = |expr: &Expr| usize::try_from(number(expr)?).ok();
        match &*subscript.slice {
            Expr::Slice(slice) if slice.step.is_none() => {
                let start = slice.lower.as_deref().map_or(Some(0), index)?;
                Some(Term::Tuple(items.get(start..index(slice.upper.as_deref()?)?)?.to_vec()))
            }
            position => items.get(index(position)?).cloned(),
        }
    }
}

impl<'a> Term<'a> {
    fn on(&self, setup: Setup) -> Term<'a> {
        let [os_name, sys_platform, platform_system] = setup.os.python_names();
        match *self {
            Term::Minor => Term::Number(setup.minor.into()),
            Term::OsName => Term::Text(os_name),
            Term::SysPlatform => Term::Text(sys_platform),
            Term::PlatformSystem => Term::Text(platform_system),
            Term::Tuple(ref items) => Term::Tuple(items.iter().map(|it| it.on(setup)).collect()),
            _ => self.clone(),
        }
    }

    fn compare(&self, other: &Term<'_>) -> Option<Ordering> {
        match (self, other) {
            (Term::Number(left), Term::Number(right)) => Some(left.cmp(right)),
            (Term::Text(left), Term::Text(right)) => Some(left.cmp(right)),
            (Term::Tuple(left), Term::Tuple(right)) => {
                let mut orders = left.iter().zip(right).map(|(left, right)| left.compare(right));
                let by_length = Some(left.len().cmp(&right.len()));
                orders.find(|order| *order != Some(Ordering::Equal)).unwrap_or(by_length)
            }
            _ => None,
        }
    }
}

fn decide(left: &Term<'_>, operator: CmpOp, right: &Term<'_>) -> Option<bool> {
    let is_within = || match (left, right) {
        (Term::Text(part), Term::Text(whole)) => Some(whole.contains(part)),
        (_, Term::Tuple(items)) => any_of(items, |item| Some(left.compare(item)?.is_eq())),
        _ => None,
    };
    Some(match operator {
        CmpOp::Eq => left.compare(right)?.is_eq(),
        CmpOp::NotEq => left.compare(right)?.is_ne(),
        CmpOp::Lt => left.compare(right)?.is_lt(),
        CmpOp::LtE => left.compare(right)?.is_le(),
        CmpOp::Gt => left.compare(right)?.is_gt(),
        CmpOp::GtE => left.compare(right)?.is_ge(),
        CmpOp::In => is_within()?,
        CmpOp::NotIn => !is_within()?,
        CmpOp::Is | CmpOp::IsNot => return None,
    })
}

fn any_of(items: &[Term<'_>], holds: impl Fn(&Term<'_>) -> Option<bool>) -> Option<bool> {
    items.iter().try_fold(false, |found, item| Some(found | holds(item)?))
}

fn number(expr: &Expr) -> Option<u64> {
    expr.as_number_literal_expr()?.value.as_int()?.as_u64()
}

/// `c`, of `a.b.c` or of `c` alone.
pub fn last_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(attribute) => Some(attribute.attr.as_str()),
        _ => None,
    }
}
