//! What importing a module does, as far as other modules can tell: what it imports, which names it
//! binds, and whether it does things that make those lists incomplete.
//!
//! A place in the source is a byte offset, so that "bound by then" is a comparison.

mod abridge;
mod condition;
mod expressions;
mod needs;
mod statements;

pub use ruff_python_ast::name::Name;

use super::preload::{Loads, Preloads};
use super::{Obstacle, Setups, is_standard, syntax, top_of};
use crate::platform::OsKind;

#[derive(Default)]
pub struct Summary {
    /// What certainly runs on some setup, in order.
    pub(super) steps: Vec<Step>,
    /// Sorted by name. A star import binds `*`.
    bindings: Vec<Binding>,
    /// From here on it may have any name.
    pub(super) open_from: Option<u32>,
    pub(super) exports: Exports,
    pub(super) hook: Hook,
    /// It may make any top-level module importable, as by adding to `sys.path`.
    pub(super) extends_path: bool,
    /// What it may add to other modules. `a.*` stands for a module `a` and all below it.
    pub(super) added_names: Vec<Name>,
    /// The last parts of the imported names that it hands to code which may add to them.
    pub(super) handed_on: Vec<Name>,
    /// Every import statement, whether or not it runs.
    pub(super) mentions: Vec<Mention>,
    /// It may import modules that its steps do not, and so change the order in which they run.
    pub(super) has_unseen_imports: bool,
    pub(super) preloads: Preloads,
    pub(super) defines_class: bool,
    /// Its import calls one of its own functions or classes.
    calls_own_code: bool,
    /// Why nothing is known of it.
    pub(super) obstacle: Option<Obstacle>,
}

pub struct Step {
    pub action: Action,
    pub on: Setups,
    pub at: u32,
    pub line: u32,
}

pub enum Action {
    /// `import a.b`, which binds `a`.
    Import(Name),
    /// `from ..a import b`, where the name may be `*`.
    From(Relative, Name),
    /// `a.b.c` is evaluated.
    Use(Box<[Name]>),
    /// A `try` statement, or a `with` that may swallow an exception.
    Try(Box<Try>),
    Raise,
    Need(Need),
    /// The module does not compile, for this reason.
    BadSyntax(String),
    /// The file is named as an extension, and is none.
    NoExtension,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It is read. A step has its path from the module's directory, and a fault its whole path.
    File(Name),
    /// `importlib.metadata` is asked about the package of this name.
    Metadata(Name),
    Type(NewType),
}

/// A form of type that older Pythons compile, and cannot evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NewType {
    /// `list[int]` (PEP 585)
    Generic,
    /// `int | None` (PEP 604)
    Union,
}

impl NewType {
    /// The minor version of the first Python that has it.
    pub fn since(self) -> u16 {
        match self {
            NewType::Generic => 9,
            NewType::Union => 10,
        }
    }
}

/// A module as an import statement spells it.
#[derive(Clone)]
pub struct Relative {
    pub dots: u32,
    pub rest: Name,
}

pub struct Try {
    pub body: Vec<Step>,
    pub body_end: u32,
    pub catches: Catches,
    pub handlers: Vec<Vec<Step>>,
    pub otherwise: Vec<Step>,
}

/// Each catches the failures of those before it too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Catches {
    OtherErrors,
    MissingModule,
    MissingName,
    Everything,
}

pub struct Binding {
    name: Name,
    /// For an import, the place of its step.
    pub at: u32,
    /// Where the statement may run.
    pub on: Setups,
}

/// What `import *` takes.
#[derive(Default)]
pub enum Exports {
    /// There is no `__all__`, so the names without a leading underscore.
    #[default]
    Public,
    /// The names are sorted. A decorator may add its function to them.
    Listed {
        names: Vec<Name>,
        may_grow: bool,
    },
    Computed,
}

/// Which modules it may make importable that no file holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    #[default]
    None,
    /// Those below it, as by changing its `__path__`.
    Submodules,
    /// Those of its top-level package, as an extension may that is the only one there.
    Package,
    /// Any, through `sys.meta_path` or `sys.modules`.
    Anywhere,
}

pub struct Mention {
    pub module: Relative,
    /// What follows `import`, after `from`.
    pub names: Vec<Name>,
    /// A function that the module itself calls on import counts as the module.
    pub scope: Scope,
    /// It stands under an `if`, a `try` or a `with`.
    pub is_guarded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Module,
    Class,
    Function,
    /// The module's own `__getattr__` (PEP 562), which no import runs.
    Getattr,
}

impl Summary {
    /// `is_main` is for a program, whose `__name__` is `__main__`.
    pub fn of_source(source: Result<Vec<u8>, Obstacle>, is_main: bool) -> Summary {
        match source.and_then(|bytes| syntax::parse(&bytes)) {
            Ok(parsed) => statements::summarise(&parsed, is_main),
            Err(obstacle) => {
                // It may hold anything, and is reported if an import reaches it.
                let preloads = Preloads { loads: Loads::Anywhere, ..Preloads::default() };
                Summary { obstacle: Some(obstacle), preloads, ..Summary::opaque(&[], false) }
            }
        }
    }

    /// The same for a module of the package `top` that is known to compile, in a fraction of the
    /// time. `None` if all of it must be parsed.
    pub fn of_abridged(source: &[u8], top: &str) -> Option<Summary> {
        let parsed = syntax::parse(&abridge::abridge(source)?).ok()?;
        let summary = statements::summarise(&parsed, false);
        // The calls that lead from one function to another were left out.
        let may_be_called = |Mention { module, scope, .. }: &Mention| {
            *scope == Scope::Function && (module.dots > 0 || top_of(&module.rest) == top)
        };
        let lacks_calls = summary.calls_own_code && summary.mentions.iter().any(may_be_called);
        (parsed.is_python() && !lacks_calls).then_some(summary)
    }

    /// For code that is not source, and is known to import these modules.
    pub fn opaque(imports: &[&str], may_fill_package: bool) -> Summary {
        Summary {
            steps: imports.iter().map(|&name| Step::always(Action::Import(name.into()))).collect(),
            open_from: Some(0),
            has_unseen_imports: true,
            exports: Exports::Computed,
            hook: if may_fill_package { Hook::Package } else { Hook::Submodules },
            ..Summary::default()
        }
    }

    /// For a file named `.so`, which Windows passes over.
    pub fn no_extension() -> Summary {
        let on = Setups::matching(|setup| setup.os != OsKind::Windows);
        let step = Step { on, ..Step::always(Action::NoExtension) };
        Summary { steps: vec![step], ..Summary::opaque(&[], false) }
    }

    pub(super) fn binds_nothing(&self) -> bool {
        self.bindings.is_empty()
    }

    pub(super) fn bindings_of(&self, name: &str) -> &[Binding] {
        let start = self.bindings.partition_point(|binding| binding.name.as_str() < name);
        let rest = &self.bindings[start..];
        &rest[..rest.partition_point(|binding| binding.name == name)]
    }
}

impl Step {
    fn always(action: Action) -> Step {
        Step { action, on: Setups::ALL, at: 0, line: 0 }
    }
}

impl Relative {
    fn is_standard(&self) -> bool {
        self.dots == 0 && is_standard(top_of(&self.rest))
    }

    /// The dotted name, in a module of this package. `None` if the dots lead above the top.
    pub fn absolute(&self, package: &str) -> Option<String> {
        if self.dots == 0 {
            return Some(self.rest.to_string());
        }
        let base = package.rsplitn(self.dots as usize, '.').nth(self.dots as usize - 1)?;
        match (base, self.rest.as_str()) {
            ("", _) => None,
            (_, "") => Some(base.to_owned()),
            (_, rest) => Some(format!("{base}.{rest}")),
        }
    }
}

impl Mention {
    /// The dotted names that it may import.
    pub fn modules(&self, package: &str) -> Vec<String> {
        match self.module.absolute(package) {
            Some(base) if self.names.is_empty() => vec![base],
            Some(base) => self.names.iter().map(|name| format!("{base}.{name}")).collect(),
            None => Vec::new(),
        }
    }
}
