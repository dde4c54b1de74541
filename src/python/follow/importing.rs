//! `import`. A module that leads to no load is put off until one of its names is wanted.

use std::rc::Rc;

use ruff_python_ast as ast;
use ruff_python_stdlib::sys::is_known_standard_library;

use super::loading::is_exported;
use super::meter::{
    COMPARISONS_PER_STEP, COPIES_PER_STEP, MOST_PARSED_BYTES, MOST_STEPS_IN_STATEMENT, Meter,
};
use super::value::{ScopeId, ScopeKind, Value};
use super::{Flow, Follower, Jump, Raised, Source, exists};
use crate::python::modules::{absolute, lineage, parent};
use crate::python::trace::Progress;
use crate::python::{Answer, Obstacle};
use crate::text;

/// The minor versions of Python 3 whose standard library is known.
const OLDEST_MINOR: u16 = 8;
const NEWEST_MINOR: u16 = 14;

#[derive(Clone)]
pub enum State {
    PutOff,
    /// `None` if it could not be parsed, or the budget was spent.
    Begun(Option<ScopeId>),
    Failed(Rc<Raised>),
}

impl<'a> Follower<'a> {
    pub(super) fn import_statement(&mut self, node: &'a ast::StmtImport) -> Flow {
        for alias in &node.names {
            let module = if node.is_lazy { Value::Unknown } else { self.import(&alias.name)? };
            let top = alias.name.split('.').next().unwrap_or_default();
            match &alias.asname {
                Some(name) => self.bind(name, module),
                None => self.bind(top, self.module(top)),
            }
        }
        Ok(())
    }

    pub(super) fn import_from(&mut self, node: &'a ast::StmtImportFrom) -> Flow {
        if node.is_lazy {
            return Ok(());
        }
        let rest = node.module.as_ref().map_or("", |name| name.as_str());
        let from = absolute(self.frame().source.package, node.level as usize, rest);
        let module = self.import(&from)?;
        for alias in &node.names {
            let (name, full) = (alias.name.as_str(), format!("{from}.{}", alias.name));
            self.pay_for(&full);
            self.note_own_import(&full);
            let value = match &module {
                _ if name == "*" => {
                    let globals = self.frame().source.globals;
                    self.heap.scopes[globals].bases.push(module.clone());
                    continue;
                }
                Value::Module(from) => match self.effects.modules.get(from) {
                    Some(&State::Begun(Some(scope)))
                        if let Some(value) = self.heap.scopes[scope].names.get(name) =>
                    {
                        value.clone()
                    }
                    _ if self.modules.holds(&full) => self.import(&full)?,
                    _ => {
                        self.uncertainty.guesses += 1;
                        Value::Deferred(from.clone(), name.into())
                    }
                },
                other => self.attribute(other, name)?,
            };
            self.note_sure_import(&full);
            self.bind(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
        Ok(())
    }

    fn module(&self, name: &str) -> Value {
        let kind = if self.modules.holds(name) { Value::Module } else { Value::Outside };
        kind(name.into())
    }

    pub(super) fn import(&mut self, name: &str) -> Flow<Value> {
        self.meter.steps += name.len() / COMPARISONS_PER_STEP;
        self.note_own_import(name);
        for module in lineage(name).filter(|module| self.modules.get(module).is_some()) {
            if self.modules.outline().loading.contains(module) || self.opens_globally() {
                self.globals_of(module)?;
            } else {
                self.put_off(module);
            }
        }
        self.note_sure_import(name);
        if !self.modules.holds(name) {
            match self.has_module(name) {
                // Outside a `try`, go on: no library is to blame, and later code may open some.
                Answer::No if self.uncertainty.guards > 0 => {
                    return self.raise_builtin("ModuleNotFoundError");
                }
                Answer::Yes(()) => {}
                _ => self.uncertainty.guesses += 1,
            }
        }
        Ok(self.module(name))
    }

    /// `Yes` only for what certainly imports.
    pub(super) fn has_module(&self, name: &str) -> Answer<()> {
        let top = name.split('.').next().unwrap_or_default();
        let minors =
            self.host.python().map_or(OLDEST_MINOR..=NEWEST_MINOR, |it| it.minor..=it.minor);
        let mut standard =
            minors.map(|minor| is_known_standard_library(minor.min(NEWEST_MINOR) as u8, top));
        if exists(self.os.kind(), top) == Some(false) {
            Answer::No
        } else if top == "__future__" || standard.clone().all(|is_there| is_there) {
            Answer::Yes(())
        } else if standard.any(|is_there| is_there) || self.modules.holds(top) || top == "__main__"
        {
            Answer::Unknown
        } else {
            match self.host.has_module(top) {
                Answer::Yes(()) if top == "cffi" => Answer::Yes(()),
                Answer::No => Answer::No,
                _ => Answer::Unknown,
            }
        }
    }

    fn note_import(&mut self, name: &str) {
        let moment = self.now();
        let trace = &mut self.outcome.trace;
        let progress = Progress {
            opened: trace.opened.len(),
            global_modules: trace.global_modules.len(),
            moment,
        };
        trace.imported_after.entry(name.to_owned()).or_insert(progress);
    }

    /// For an import in code that is followed. Only the first import of an extension opens it.
    fn note_own_import(&mut self, name: &str) {
        if self.outcome.trace.imported_after.contains_key(name) {
            return;
        }
        self.note_import(name);
        if self.opens_globally() && self.is_certain() {
            let entry = self.entry();
            self.outcome.trace.global_modules.push((name.to_owned(), entry.name.clone()));
        }
    }

    /// The extensions that it seems to import count as imported here, before any later load.
    fn put_off(&mut self, module: &str) {
        self.uncertainty.guesses += 1;
        self.effects.may_have_changed_path = true;
        let imports = &self.modules.outline().imports;
        let mut ahead = vec![module];
        while let Some(next) = ahead.pop() {
            if self.effects.modules.contains_key(next) {
                continue;
            }
            self.effects.modules.insert(next.into(), State::PutOff);
            for name in imports.get(next).into_iter().flatten() {
                self.meter.steps += 1;
                self.note_import(name);
                self.note_import(parent(name));
                ahead.extend(lineage(name).filter(|name| imports.contains_key(*name)));
            }
        }
    }

    /// Follows a module's code, unless that has begun.
    pub(super) fn globals_of(&mut self, name: &str) -> Flow<Option<ScopeId>> {
        match self.effects.modules.get(name) {
            Some(State::Begun(scope)) => return Ok(*scope),
            Some(State::Failed(raised)) => return Err(Jump::Raise(raised.clone())),
            _ => {}
        }
        let Some(source) = self.source(name) else {
            self.uncertainty.guesses += 1;
            self.effects.modules.insert(name.into(), State::Begun(None));
            return Ok(None);
        };
        self.effects.modules.insert(name.into(), State::Begun(Some(source.globals)));
        let mark = self.heap.changes.len();
        let Meter { steps, statement_ends_at, .. } = self.meter;
        self.enter(source, source.globals);
        let flow = self.module_body(source);
        self.frames.pop();
        // A module is run once, so no other way through its importer takes that back.
        self.heap.changes.truncate(mark);
        // The importer's statement does not pay for the module's steps.
        self.meter.statement_ends_at = statement_ends_at + (self.meter.steps - steps);
        if let Err(Jump::Raise(raised)) = &flow {
            self.effects.modules.insert(name.into(), State::Failed(raised.clone()));
        }
        flow.map(|()| Some(source.globals))
    }

    fn module_body(&mut self, source: Source<'a>) -> Flow {
        for statement in source.parsed.body.chunks(1) {
            self.effects.statements += 1;
            self.meter.statement_ends_at = self.meter.steps + MOST_STEPS_IN_STATEMENT;
            match self.block(statement) {
                // No library is to blame, so it is likelier that the code was misread.
                Err(Jump::Raise(raised))
                    if raised.failure.attempts == 0 && !self.may_be_caught(&raised) =>
                {
                    self.outcome.passed_over.insert(raised.failure.calls.clone());
                    self.uncertainty.guesses += 1;
                    self.uncertainty.undecided += 1;
                }
                flow @ Err(Jump::Raise(_) | Jump::OutOfSteps) => return flow,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether it is an `ImportError` within some importer's `try`.
    fn may_be_caught(&self, raised: &Raised) -> bool {
        let refusals = ["ImportError", "ModuleNotFoundError"];
        self.uncertainty.guards > 0
            && matches!(&raised.value, Value::Outside(class) if refusals.contains(&&**class))
    }

    fn source(&mut self, name: &str) -> Option<Source<'a>> {
        let (name, module) = self.modules.get(name)?;
        let is_new = !self.budget.parsed.contains(name);
        if is_new && self.budget.parsed_bytes > MOST_PARSED_BYTES {
            self.note_unfollowed(&module.file, Obstacle::OverLimit);
            return None;
        }
        let parsed = self.modules.parsed(module);
        let parsed = parsed.inspect_err(|&why| self.note_unfollowed(&module.file, why)).ok()?;
        if self.budget.parsed.insert(name.to_owned()) {
            self.budget.parsed_bytes += parsed.size;
        }
        let package = if module.is_package() { name } else { parent(name) };
        let path = self.host.installed(&module.file);
        let globals = self.new_scope(ScopeKind::Module, None);
        let directories = self.list([Value::text(text::parent(&path))]);
        self.heap.scopes[globals].names.extend([
            ("__name__".into(), Value::text(name)),
            ("__package__".into(), Value::text(package)),
            ("__path__".into(), directories),
            ("__file__".into(), Value::text(path)),
        ]);
        Some(Source { file: &module.file, package, parsed, globals })
    }

    pub(super) fn resolve(&mut self, value: Value) -> Flow<Value> {
        let Value::Deferred(module, name) = value else { return Ok(value) };
        if self.gives_up_statement() {
            return Ok(Value::Unknown);
        }
        let found = self.step(|this| this.module_attribute(&module, &name))?;
        Ok(found.unwrap_or_else(|| Value::Outside(format!("{module}.{name}").into())))
    }

    pub(super) fn module_attribute(&mut self, module: &str, name: &str) -> Flow<Option<Value>> {
        let scope = self.globals_of(module)?;
        let own = scope.and_then(|scope| self.heap.scopes[scope].names.get(name).cloned());
        let full = format!("{module}.{name}");
        match (own, scope) {
            // `from . import extension` in a package names itself.
            (Some(Value::Deferred(from, same)), _) if *from == *module && *same == *name => {
                Ok(None)
            }
            (Some(value), _) => self.resolve(value).map(Some),
            _ if self.modules.holds(&full) => Ok(Some(Value::Module(full.into()))),
            (None, Some(scope)) => self.starred(scope, name),
            (None, None) => Ok(None),
        }
    }

    /// A name that a module may have from `import *`.
    pub(super) fn starred(&mut self, globals: ScopeId, name: &str) -> Flow<Option<Value>> {
        // Taken out meanwhile, as modules may take `*` from each other.
        let modules = std::mem::take(&mut self.heap.scopes[globals].bases);
        self.meter.steps += modules.len() / COPIES_PER_STEP;
        let mut found = Ok(None);
        for module in modules.iter().rev() {
            found = match module {
                Value::Module(module) => self.step(|this| this.module_attribute(module, name)),
                Value::Outside(module) => {
                    let full = format!("{module}.{name}");
                    let is_there = exists(self.os.kind(), &full) != Some(false);
                    (is_there && is_exported(&full)).then(|| self.outside(&full)).transpose()
                }
                _ => Ok(None),
            };
            if !matches!(found, Ok(None)) {
                break;
            }
        }
        self.heap.scopes[globals].bases = modules;
        found
    }
}
