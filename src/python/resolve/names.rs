//! Which names a module has by now.

use rustc_hash::FxHashSet;

use super::run::{Id, Module, Raised, Run, State};
use super::{Fault, Unbound};
use crate::python::modules::{last_of, top_of};
use crate::python::standard;
use crate::python::summary::{Exports, Name};

/// The import system and the type of modules give these to every one.
const GIVEN: [&str; 12] = [
    "__name__",
    "__doc__",
    "__file__",
    "__path__",
    "__package__",
    "__spec__",
    "__loader__",
    "__cached__",
    "__builtins__",
    "__annotations__",
    "__dict__",
    "__class__",
];

/// In the order of how little is left to find out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    No,
    /// No statement binds it, but the module is open.
    Perhaps,
    ToModule(Id),
    ToOther,
}

impl Bound {
    fn or(self, other: Bound) -> Bound {
        match (self, other) {
            (Bound::ToModule(one), Bound::ToModule(another)) if one != another => Bound::ToOther,
            _ => self.max(other),
        }
    }
}

impl Run<'_> {
    /// `from module import name`. Gives the value, if it is known to be a module.
    pub fn take(&mut self, id: Id, name: &str) -> Result<Option<Id>, Raised> {
        let bound = match self.lookup(id, name) {
            Bound::ToModule(value) => return Ok(Some(value)),
            Bound::ToOther => return Ok(None),
            bound => bound,
        };
        let module = &self.modules[id];
        if !module.found.directories.is_empty() {
            let child = format!("{}.{name}", module.name);
            if self.has_submodule(id, name) || self.finder.files.is_lost(&child) {
                return self.import(&child).map(Some);
            }
            self.require_init(id)?;
            let is_module = self.importer() == Some(id) || module.found.file.is_none();
            let may_be_module = is_module || self.is_empty_on_purpose(id);
            if bound == Bound::Perhaps || self.may_be_made(&child, Some(id), may_be_module) {
                return Ok(None);
            }
            if is_module && !self.may_be_added(id, name) {
                return self.import(&child).map(Some);
            }
        }
        self.require(id, name, bound).map(|()| None)
    }

    /// `from module import *`. Gives the module, if its names are known by now.
    pub fn take_all(&mut self, id: Id) -> Result<Option<Id>, Raised> {
        if !matches!(self.modules[id].state, State::Done) {
            return Ok(None);
        }
        if let Exports::Listed { names, .. } = &self.modules[id].summary.clone().exports {
            for name in names {
                if self.spend(1) {
                    self.take(id, name)?;
                }
            }
        }
        Ok(Some(id))
    }

    /// `a.b.c`, or a lone name that only a star import can have bound.
    pub fn evaluate(&mut self, mut id: Id, path: &[Name]) -> Result<(), Raised> {
        for (position, name) in path.iter().enumerate() {
            match self.lookup(id, name) {
                Bound::ToModule(value) => id = value,
                Bound::ToOther => break,
                // The first name may be one of the class that the statement stands in.
                _ if position == 0 && path.len() > 1 => break,
                Bound::No if self.is_child_running(id, name) => {
                    return self.require(id, name, Bound::No);
                }
                // Code that is not followed may have imported it.
                _ if self.has_submodule(id, name) => break,
                bound => {
                    self.require_init(id)?;
                    let Run { modules, finder, .. } = &*self;
                    let child = format!("{}.{name}", modules[id].name);
                    let is_package = !modules[id].found.directories.is_empty();
                    if is_package
                        && self.may_be_made(&child, Some(id), modules[id].found.file.is_none())
                    {
                        break;
                    }
                    if position > 0 && finder.files.is_lost(&child) {
                        return self.import(&child).map(drop);
                    }
                    return self.require(id, name, bound);
                }
            }
        }
        Ok(())
    }

    /// A package whose `__init__.py` was deleted imports as a namespace, and has none of its names.
    fn require_init(&self, id: Id) -> Result<(), Raised> {
        let module = format!("{}.__init__", self.modules[id].name);
        if self.modules[id].found.file.is_some() || !self.finder.files.is_lost(&module) {
            return Ok(());
        }
        Err(Fault::NoModule { module, is_shared: false }.into())
    }

    /// Fails unless a name that no statement has bound may be there.
    fn require(&self, id: Id, name: &str, bound: Bound) -> Result<(), Raised> {
        let module = &self.modules[id];
        if module.is_standard {
            let only_on = standard::releases_with_member(&module.name, name);
            if self.is_on(only_on) || self.added_names.contains(name) {
                return Ok(());
            }
            let name = format!("{}.{name}", module.name);
            return Err(Fault::NotStandard { name, is_module: false, only_on }.into());
        }
        if bound == Bound::Perhaps || self.may_be_added(id, name) {
            return Ok(());
        }
        let bindings = module.summary.bindings_of(name);
        let mut possible = bindings.iter().chain(module.summary.bindings_of("*"));
        let comes_later = matches!(module.state, State::Running(now)
            if module.summary.open_from.is_some() || possible.any(|binding| binding.at >= now));
        let cause = match &module.found.hides {
            _ if comes_later || self.is_child_running(id, name) => {
                let importer = self.importer().map_or("", |importer| &self.modules[importer].name);
                if [importer, &module.name].iter().any(|it| self.unordered.contains(top_of(it))) {
                    return Ok(());
                }
                Unbound::Circular
            }
            _ if !bindings.is_empty() => Unbound::NotHere,
            Some(hidden) => Unbound::Hidden(hidden.clone()),
            _ if module.summary.binds_nothing() => Unbound::Empty,
            _ => Unbound::Never,
        };
        let file = module.found.file.clone();
        Err(Fault::NoName { module: module.name.clone(), name: name.into(), file, cause }.into())
    }

    fn may_be_added(&self, id: Id, name: &str) -> bool {
        let module = &self.modules[id];
        // Other code gives names to a module that is empty on purpose, not to one that lost its text.
        if module.summary.binds_nothing() && !self.is_empty_on_purpose(id) {
            return GIVEN.contains(&name);
        }
        GIVEN.contains(&name)
            || self.added_names.contains(name)
            || self.handed_on.contains(last_of(&module.name))
    }

    fn is_empty_on_purpose(&self, id: Id) -> bool {
        let Module { summary, found, .. } = &self.modules[id];
        let was_emptied = |file: &String| self.finder.files.was_emptied(file);
        summary.binds_nothing() && !found.file.as_ref().is_some_and(was_emptied)
    }

    /// A package gets a submodule as an attribute only once that is done.
    fn is_child_running(&self, id: Id, name: &str) -> bool {
        self.child(id, name)
            .is_some_and(|child| matches!(self.modules[child].state, State::Running(_)))
    }

    fn child(&self, id: Id, name: &str) -> Option<Id> {
        let module = &self.modules[id];
        if module.found.directories.is_empty() {
            return None;
        }
        self.ids.get(&format!("{}.{name}", module.name)).copied()
    }

    fn has_submodule(&self, id: Id, name: &str) -> bool {
        self.finder.find(name, Some(&self.modules[id].found)).is_some()
    }

    fn lookup(&self, id: Id, name: &str) -> Bound {
        let mut bound = self.own(id, name);
        let (mut ahead, mut seen) = (self.live_values(id, "*"), FxHashSet::default());
        while bound != Bound::ToOther
            && let Some(star) = ahead.pop()
        {
            let Some(source) = star.filter(|_| self.spend(1)) else {
                bound = bound.or(Bound::Perhaps);
                continue;
            };
            let module = &self.modules[source];
            let is_handed_on = self.handed_on.contains(last_of(&module.name));
            match &module.summary.exports {
                _ if !seen.insert(source) => continue,
                Exports::Public if name.starts_with('_') && module.summary.open_from.is_none() => {
                    continue;
                }
                Exports::Listed { names, .. }
                    if names.binary_search_by(|listed| listed.as_str().cmp(name)).is_ok() =>
                {
                    return Bound::ToOther;
                }
                Exports::Listed { may_grow: false, .. } if !is_handed_on => continue,
                _ => {}
            }
            if is_handed_on || self.has_submodule(source, name) {
                bound = bound.or(Bound::Perhaps);
            }
            bound = bound.or(self.own(source, name));
            ahead.extend(self.live_values(source, "*"));
        }
        bound
    }

    /// Without its star imports.
    fn own(&self, id: Id, name: &str) -> Bound {
        let module = &self.modules[id];
        let is_open = module.summary.open_from.is_some_and(|from| match module.state {
            State::Running(now) => from < now,
            _ => true,
        });
        let mut bound = if is_open { Bound::Perhaps } else { Bound::No };
        for value in self.live_values(id, name) {
            bound = bound.or(value.map_or(Bound::ToOther, Bound::ToModule));
        }
        if let Some(child) = self.child(id, name)
            && matches!(self.modules[child].state, State::Done)
        {
            bound = bound.or(Bound::ToModule(child));
        }
        bound
    }

    /// For each statement that may have bound the name by now, the module that it is known to give.
    fn live_values(&self, id: Id, name: &str) -> Vec<Option<Id>> {
        let module = &self.modules[id];
        let bindings = module.summary.bindings_of(name);
        if !self.spend(bindings.len()) {
            return vec![None];
        }
        let now = if let State::Running(now) = module.state { now } else { u32::MAX };
        let is_skipped = |at: u32| {
            let before = module.skipped.partition_point(|range| range.start <= at);
            module.skipped[..before].last().is_some_and(|range| range.contains(&at))
        };
        let live =
            bindings.iter().filter(|it| it.at < now && !is_skipped(it.at) && self.is_on(it.on));
        live.map(|binding| module.values.get(&binding.at).copied()).collect()
    }
}
