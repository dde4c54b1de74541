//! `import`. A module that leads to no load is put off until one of its names is wanted.

use std::rc::Rc;

use ruff_python_ast::{self as ast};
use ruff_python_stdlib::sys::is_known_standard_library;

use super::value::{ScopeId, ScopeKind, Value};
use super::{Flow, Follower, Jump, MOST_PARSED_BYTES, MOST_STEPS_IN_STATEMENT, Raised, Source};
use crate::platform::Os;
use crate::python::modules::{absolute, lineage, parent};
use crate::python::trace::Progress;
use crate::python::{Answer, Obstacle};
use crate::text;

const ONLY_ON_WINDOWS: [&str; 6] = ["winreg", "_winreg", "msvcrt", "_winapi", "winsound", "nt"];
const NOT_ON_WINDOWS: [&str; 6] = ["fcntl", "termios", "pwd", "grp", "resource", "posix"];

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
                    self.scopes[globals].bases.push(module.clone());
                    continue;
                }
                Value::Module(from) => match self.states.get(from) {
                    Some(&State::Begun(Some(scope)))
                        if let Some(value) = self.scopes[scope].names.get(name) =>
                    {
                        value.clone()
                    }
                    _ if self.modules.holds(&full) => self.import(&full)?,
                    _ => {
                        self.guesses += 1;
                        Value::Deferred(from.clone(), name.into())
                    }
                },
                other => self.attribute(other, name)?,
            };
            self.bind(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
        Ok(())
    }

    fn module(&self, name: &str) -> Value {
        match self.modules.holds(name) {
            true => Value::Module(name.into()),
            false => Value::Outside(name.into()),
        }
    }

    pub(super) fn import(&mut self, name: &str) -> Flow<Value> {
        self.steps += name.len() / 16;
        self.note_own_import(name);
        for module in lineage(name).filter(|module| self.modules.get(module).is_some()) {
            if self.modules.outline().loading.contains(module) || self.opens_globally() {
                self.globals_of(module)?;
            } else {
                self.put_off(module);
            }
        }
        if !self.modules.holds(name) {
            match self.has_module(name) {
                // Unguarded, it is a fault of another kind, and the code after it is still of use.
                Answer::No if self.guards > 0 => return self.raise_builtin("ModuleNotFoundError"),
                Answer::Yes(()) => {}
                _ => self.guesses += 1,
            }
        }
        Ok(self.module(name))
    }

    /// `Yes` only for what certainly imports.
    pub(super) fn has_module(&self, name: &str) -> Answer<()> {
        let top = name.split('.').next().unwrap_or_default();
        let is_windows = matches!(self.os, Os::Windows { .. });
        let foreign = if is_windows { NOT_ON_WINDOWS } else { ONLY_ON_WINDOWS };
        let minors = self.host.python().map_or(8..=14, |python| python.minor..=python.minor);
        let mut standard = minors.map(|minor| is_known_standard_library(minor.min(14) as u8, top));
        if foreign.contains(&top) {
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
        let (opened, global_modules) =
            (self.outcome.opened.len(), self.outcome.global_modules.len());
        let progress = Progress { opened, global_modules };
        self.outcome.imported_after.entry(name.to_owned()).or_insert(progress);
    }

    /// For an import in code that is followed. Only the first import of an extension opens it.
    fn note_own_import(&mut self, name: &str) {
        if self.outcome.imported_after.contains_key(name) {
            return;
        }
        self.note_import(name);
        if self.opens_globally() && self.is_certain() {
            let entry = &self.modules.outline().entries[self.entry];
            self.outcome.global_modules.push((name.to_owned(), entry.name.clone()));
        }
    }

    /// The extensions that it seems to import count as imported here, before any later load.
    fn put_off(&mut self, module: &str) {
        self.guesses += 1;
        let (imports, mut ahead) = (&self.modules.outline().imports, vec![module]);
        while let Some(next) = ahead.pop() {
            if self.states.contains_key(next) {
                continue;
            }
            self.states.insert(next.into(), State::PutOff);
            for name in imports.get(next).into_iter().flatten() {
                self.steps += 1;
                self.note_import(name);
                self.note_import(parent(name));
                ahead.extend(lineage(name).filter(|name| imports.contains_key(*name)));
            }
        }
    }

    /// Follows a module's code, unless that has begun.
    pub(super) fn globals_of(&mut self, name: &str) -> Flow<Option<ScopeId>> {
        match self.states.get(name) {
            Some(State::Begun(scope)) => return Ok(*scope),
            Some(State::Failed(raised)) => return Err(Jump::Raise(raised.clone())),
            _ => {}
        }
        let Some(source) = self.source(name) else {
            self.guesses += 1;
            self.states.insert(name.into(), State::Begun(None));
            return Ok(None);
        };
        self.states.insert(name.into(), State::Begun(Some(source.globals)));
        let (mark, steps, ends_at) = (self.changes.len(), self.steps, self.statement_ends_at);
        self.enter(source, source.globals);
        let flow = self.module_body(source);
        self.frames.pop();
        // A module is run once, so no other way through its importer takes that back.
        self.changes.truncate(mark);
        self.statement_ends_at = ends_at + (self.steps - steps);
        if let Err(Jump::Raise(raised)) = &flow {
            self.states.insert(name.into(), State::Failed(raised.clone()));
        }
        flow.map(|()| Some(source.globals))
    }

    fn module_body(&mut self, source: Source<'a>) -> Flow {
        for statement in source.parsed.body.chunks(1) {
            self.statement += 1;
            self.statement_ends_at = self.steps + MOST_STEPS_IN_STATEMENT;
            match self.block(statement) {
                // No library is to blame, so it is likelier that the code was misread.
                Err(Jump::Raise(raised))
                    if raised.failure.attempts == 0 && !self.is_awaited(&raised) =>
                {
                    self.outcome.passed_over.insert(raised.failure.place.0.clone());
                    self.guesses += 1;
                    self.undecided += 1;
                }
                flow @ Err(Jump::Raise(_) | Jump::OutOfSteps) => return flow,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether an importer is there to catch a module's refusal to be imported.
    fn is_awaited(&self, raised: &Raised) -> bool {
        let refusals = ["ImportError", "ModuleNotFoundError"];
        self.guards > 0
            && matches!(&raised.value, Value::Outside(class) if refusals.contains(&&**class))
    }

    fn source(&mut self, name: &str) -> Option<Source<'a>> {
        let (name, module) = self.modules.get(name)?;
        let is_new = !self.budget.parsed.contains(name);
        let parsed = match is_new && self.budget.parsed_bytes > MOST_PARSED_BYTES {
            true => Err(Obstacle::OverLimit),
            false => self.modules.parsed(module),
        };
        let parsed = parsed.inspect_err(|&why| self.note_unfollowed(&module.file, why)).ok()?;
        if self.budget.parsed.insert(name.to_owned()) {
            self.budget.parsed_bytes += parsed.size;
        }
        let package = if module.is_package() { name } else { parent(name) };
        let (path, globals) =
            (self.host.installed(&module.file), self.new_scope(ScopeKind::Module, None));
        let directories = self.list([Value::text(text::parent(&path))]);
        self.scopes[globals].names.extend([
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
        let own = scope.and_then(|scope| self.scopes[scope].names.get(name).cloned());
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
        let modules = std::mem::take(&mut self.scopes[globals].bases);
        self.steps += modules.len() / 4;
        let mut found = Ok(None);
        for module in modules.iter().rev() {
            found = match module {
                Value::Module(module) => self.step(|this| this.module_attribute(module, name)),
                Value::Outside(module) => {
                    let full = format!("{module}.{name}");
                    super::loading::is_exported(&full).then(|| self.outside(&full)).transpose()
                }
                _ => Ok(None),
            };
            if !matches!(found, Ok(None)) {
                break;
            }
        }
        self.scopes[globals].bases = modules;
        found
    }
}
