//! Takes the steps of modules in the order that one interpreter would.
//!
//! A module is run once for all the imports that are asked for, which keeps the work linear. A
//! cycle that fails only when it is entered at a later one of them goes unseen.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::finder::{Finder, Found};
use super::{Fault, Link, Resolved, Start, Unbound};
use crate::python::modules::{last_of, lineage, parent, top_of};
use crate::python::summary::{Action, Catches, Hook, Name, Step, Try};
use crate::python::syntax::with_stack;
use crate::python::{Obstacle, Setups, Summary, standard};

/// Steps and lookups, on all setups together.
const MOST_WORK: usize = 20_000_000;
/// Python's own limit on recursion ends an import long before.
const MOST_DEPTH: usize = 1000;
/// Of a longer chain, the end is kept.
const MOST_LINKS: usize = 32;

pub type Id = usize;

pub struct Module {
    pub name: String,
    pub found: Found,
    pub is_standard: bool,
    pub summary: Arc<Summary>,
    pub state: State,
    /// The modules that its imports have bound, by the place of the binding.
    pub values: FxHashMap<u32, Id>,
    /// The parts of `try` statements that a failure has skipped, in order.
    pub skipped: Vec<Range<u32>>,
    needs: FxHashSet<String>,
    /// It has imported a module that may make any other importable.
    has_hook: bool,
}

#[derive(Clone)]
pub enum State {
    NotRun,
    /// At this place in its source.
    Running(u32),
    Done,
    /// An import that was asked for ended in it, so the later ones are spared running it again.
    Failed(Raised),
}

#[derive(Clone)]
pub struct Raised {
    /// `None` where the module itself raises.
    fault: Option<Box<Fault>>,
    caught_by: Catches,
    /// Modules and lines, the innermost first.
    chain: Vec<(Id, u32)>,
}

impl From<Fault> for Raised {
    fn from(fault: Fault) -> Raised {
        let caught_by = match fault {
            Fault::NoModule { .. } | Fault::NotStandard { is_module: true, .. } => {
                Catches::MissingModule
            }
            Fault::BadSyntax { .. } | Fault::Unmet(_) => Catches::Everything,
            _ => Catches::MissingName,
        };
        Raised { fault: Some(Box::new(fault)), caught_by, chain: Vec::new() }
    }
}

pub struct Run<'a> {
    pub finder: &'a Finder<'a>,
    /// The setups on which all has gone as on the first of them, which is the one that is run.
    pub alike: Cell<Setups>,
    pub work: Cell<usize>,
    pub ids: FxHashMap<String, Id>,
    pub modules: Vec<Module>,
    /// The modules that are running, the innermost last.
    running: Vec<Id>,
    /// The module that was running when a limit was passed.
    stopped_in: Option<Id>,
    /// Whether the running module catches a failure of its present step.
    is_guarded: bool,
    /// These two gather the fields of the summaries that were run.
    pub added_names: FxHashSet<Name>,
    pub handed_on: FxHashSet<Name>,
    /// The furthest reach of a hook, by the top-level package that it is in.
    hooks: FxHashMap<String, Hook>,
    /// The top-level packages in which a module may have added to `sys.path`.
    extend_path: FxHashSet<String>,
    /// The top-level packages whose modules may really run in another order.
    pub unordered: FxHashSet<String>,
}

impl<'a> Run<'a> {
    pub fn new(finder: &'a Finder<'a>, setups: Setups, work: usize) -> Run<'a> {
        Run {
            finder,
            alike: Cell::new(setups),
            work: Cell::new(work),
            ids: FxHashMap::default(),
            modules: Vec::new(),
            running: Vec::new(),
            stopped_in: None,
            is_guarded: false,
            added_names: FxHashSet::default(),
            handed_on: FxHashSet::default(),
            hooks: FxHashMap::default(),
            extend_path: FxHashSet::default(),
            unordered: FxHashSet::default(),
        }
    }

    pub fn start(&mut self, start: &Start) -> Option<(Fault, Vec<Link>)> {
        let result = match start {
            Start::Module { module, name } => self.import(module).and_then(|id| match name {
                Some(name) => self.take(id, name).map(drop),
                None => Ok(()),
            }),
            Start::Program(path) => {
                let id = self.add(path, Found { file: Some(path.clone()), ..Found::default() });
                self.run(id)
            }
        };
        let raised = result.err()?;
        if let Some(&(outermost, _)) = raised.chain.last()
            && !matches!(
                raised.fault.as_deref(),
                Some(Fault::NoName { cause: Unbound::Circular, .. })
            )
        {
            self.modules[outermost].state = State::Failed(raised.clone());
        }
        let Raised { fault, chain, .. } = raised;
        let link = |&(id, line): &(Id, u32)| {
            Some(Link { path: self.modules[id].found.file.clone()?, line })
        };
        Some((
            fault.map_or(Fault::Raises, |fault| *fault),
            chain.iter().rev().filter_map(link).collect(),
        ))
    }

    pub fn finish(self, resolved: &mut Resolved) {
        for (id, module) in self.modules.into_iter().enumerate() {
            let is_stopped = self.stopped_in == Some(id);
            let obstacle = module.summary.obstacle.or(is_stopped.then_some(Obstacle::OverLimit));
            resolved.unfollowed.extend(module.found.file.clone().zip(obstacle));
            let reached = resolved.modules.entry(module.name).or_default();
            reached.needs.extend(module.needs);
            reached.is_found |= !module.found.is_unknown;
            reached.file = reached.file.take().or(module.found.file);
        }
    }

    /// Whether the setup that is run is one of these.
    pub fn is_on(&self, setups: Setups) -> bool {
        let alike = self.alike.get();
        let holds = !(alike.first() & setups).is_empty();
        self.alike.set(alike & if holds { setups } else { !setups });
        holds
    }

    /// Counts work, and tells whether it is within the limit.
    pub fn spend(&self, work: usize) -> bool {
        self.work.set(self.work.get() + work);
        self.work.get() <= MOST_WORK
    }

    pub fn importer(&self) -> Option<Id> {
        self.running.last().copied()
    }

    pub fn import(&mut self, module: &str) -> Result<Id, Raised> {
        if let (Some(importer), false) = (self.importer(), self.is_guarded)
            && !self.modules[importer].needs.contains(module)
        {
            self.modules[importer].needs.insert(module.to_owned());
        }
        // Python does not look above a module that it has, where a package may have failed since.
        let names = Vec::from_iter(lineage(module));
        let is_there = |name: &&str| {
            let state = self.ids.get(*name).map(|&id| &self.modules[id].state);
            matches!(state, Some(State::Running(_) | State::Done))
        };
        let (mut package, deepest) = (None, names.iter().rposition(is_there).unwrap_or(0));
        for &name in &names[deepest..] {
            let id = match self.ids.get(name) {
                Some(&id) => id,
                None => self.locate(name, package)?,
            };
            self.run(id)?;
            package = Some(id);
        }
        if let Some(importer) = self.importer() {
            let mut imported = names.iter().filter_map(|name| self.ids.get(*name));
            let has_hook = imported.any(|&id| self.modules[id].summary.extends_path);
            self.modules[importer].has_hook |= has_hook;
        }
        Ok(package.unwrap_or_default())
    }

    fn locate(&mut self, name: &str, package: Option<Id>) -> Result<Id, Raised> {
        let above = package.map(|id| &self.modules[id]);
        let standard = match (above, name.rsplit_once('.')) {
            (Some(above), Some((within, last))) if above.is_standard => {
                standard::releases_with_member(within, last)
            }
            (Some(_), _) => Setups::NONE,
            (None, _) => standard::releases_with(name) & standard::systems_with(name),
        };
        let unknown = Found { is_unknown: true, ..Found::default() };
        if self.is_on(standard) {
            let id = self.add(name, unknown);
            self.modules[id].is_standard = true;
            return Ok(id);
        }
        if let Some(found) = self.finder.find(name, above.map(|above| &above.found)) {
            return Ok(self.add(name, found));
        }
        if self.finder.files.is_lost(name) || !self.may_be_made(name, package, true) {
            if !standard.is_empty() {
                let name = name.to_owned();
                return Err(Fault::NotStandard { name, is_module: true, only_on: standard }.into());
            }
            let is_shared = above.is_none_or(|above| above.found.file.is_none());
            return Err(Fault::NoModule { module: name.to_owned(), is_shared }.into());
        }
        Ok(self.add(name, unknown))
    }

    /// Whether a module that no file holds may be there all the same. `is_module` is false for
    /// what is more likely meant as a name in its package, which most hooks would not supply.
    pub fn may_be_made(&self, name: &str, package: Option<Id>, is_module: bool) -> bool {
        let hook_in = |name: &str| self.hooks.get(top_of(name)).copied().unwrap_or_default();
        let is_added = |name: &str| self.added_names.contains(&*format!("{name}.*"));
        let package = package.map(|id| &self.modules[id]);
        if package.is_some_and(|package| package.is_standard) {
            return false;
        }
        let is_shared = package.is_none_or(|package| package.found.file.is_none());
        let may_extend_path =
            |it: &Module| it.has_hook || self.extend_path.contains(top_of(&it.name));
        let may_get_submodules = |package: &Module| {
            let is_hooked = match hook_in(name) {
                Hook::None | Hook::Submodules => package.summary.hook != Hook::None,
                Hook::Package => {
                    package.summary.hook != Hook::None || !last_of(name).starts_with('_')
                }
                Hook::Anywhere => true,
            };
            (is_hooked && is_module) || is_added(last_of(&package.name))
        };
        is_added(name)
            || (is_shared && self.importer().is_some_and(|id| may_extend_path(&self.modules[id])))
            || package.is_some_and(may_get_submodules)
            || self.finder.files.may_be_elsewhere(name, is_shared)
    }

    fn add(&mut self, name: &str, found: Found) -> Id {
        let summary = match &found.file {
            Some(file) => self.finder.files.summary(file),
            None if found.is_unknown => Arc::new(Summary::opaque(&[], false)),
            None => Arc::default(),
        };
        self.ids.insert(name.to_owned(), self.modules.len());
        self.modules.push(Module {
            name: name.to_owned(),
            found,
            is_standard: false,
            summary,
            state: State::NotRun,
            values: FxHashMap::default(),
            skipped: Vec::new(),
            needs: FxHashSet::default(),
            has_hook: false,
        });
        self.modules.len() - 1
    }

    fn run(&mut self, id: Id) -> Result<(), Raised> {
        match &self.modules[id].state {
            State::Running(_) | State::Done => return Ok(()),
            State::Failed(raised) => return Err(raised.clone()),
            State::NotRun => {}
        }
        let module = &mut self.modules[id];
        log::debug!("an import reaches {}", module.name);
        let summary = module.summary.clone();
        (module.state, module.skipped) = (State::Running(0), Vec::new());
        let top = top_of(&module.name);
        if summary.has_unseen_imports {
            self.unordered.insert(top.to_owned());
        }
        if summary.extends_path {
            self.extend_path.insert(top.to_owned());
        }
        let hook = self.hooks.entry(top.to_owned()).or_default();
        *hook = summary.hook.max(*hook);
        self.added_names.extend(summary.added_names.iter().cloned());
        self.handed_on.extend(summary.handed_on.iter().cloned());
        self.spend(summary.added_names.len() + summary.handed_on.len());

        let is_guarded = self.is_guarded;
        self.running.push(id);
        let result = self.steps(id, &summary.steps, false);
        self.running.pop();
        self.is_guarded = is_guarded;
        // Python tries a module again, and in a cycle it may get further the next time.
        self.modules[id].state = if result.is_ok() { State::Done } else { State::NotRun };
        result
    }

    fn steps(&mut self, id: Id, steps: &[Step], is_guarded: bool) -> Result<(), Raised> {
        for step in steps {
            if !self.spend(1) || self.running.len() > MOST_DEPTH {
                self.stopped_in.get_or_insert(id);
                self.modules[id].summary = Arc::new(Summary::opaque(&[], false));
                return Ok(());
            }
            if !self.is_on(step.on) {
                continue;
            }
            (self.modules[id].state, self.is_guarded) = (State::Running(step.at), is_guarded);
            match with_stack(|| self.step(id, step)) {
                Ok(Some(value)) => drop(self.modules[id].values.insert(step.at, value)),
                Ok(None) => {}
                Err(mut raised) => {
                    if !matches!(step.action, Action::Try(_)) && raised.chain.len() < MOST_LINKS {
                        raised.chain.push((id, step.line));
                    }
                    return Err(raised);
                }
            }
        }
        Ok(())
    }

    /// Gives the module that the step binds, if it is known to bind one.
    fn step(&mut self, id: Id, step: &Step) -> Result<Option<Id>, Raised> {
        let module = &self.modules[id];
        match &step.action {
            Action::Import(name) => {
                self.import(name)?;
                Ok(self.ids.get(top_of(name)).copied())
            }
            Action::From(from, name) => {
                let package = match &module.found.file {
                    _ if !module.found.directories.is_empty() => &module.name,
                    Some(program) if *program == module.name => "",
                    _ => parent(&module.name),
                };
                let source = self.import(&from.absolute(package).ok_or(Fault::AboveTop)?)?;
                if name == "*" { self.take_all(source) } else { self.take(source, name) }
            }
            Action::Use(path) => self.evaluate(id, path).map(|()| None),
            Action::Try(attempt) => self.attempt(id, attempt).map(|()| None),
            Action::Raise => {
                Err(Raised { fault: None, caught_by: Catches::OtherErrors, chain: Vec::new() })
            }
            Action::Need(need) => self.meet(id, need).map(|()| None),
            Action::BadSyntax(reason) => Err(Fault::BadSyntax { reason: reason.clone() }.into()),
            Action::NoExtension => {
                Err(Fault::NoExtension { hides: module.found.hides.clone() }.into())
            }
        }
    }

    fn attempt(&mut self, id: Id, attempt: &Try) -> Result<(), Raised> {
        let is_guarded = self.is_guarded;
        let gives_up = |steps: &Vec<Step>| {
            steps.last().is_some_and(|it| matches!(it.action, Action::Raise) && self.is_on(it.on))
        };
        let is_optional = is_guarded || !attempt.handlers.iter().all(gives_up);
        let Err(raised) = self.steps(id, &attempt.body, is_optional) else {
            // The body may yet fail for a reason that is not seen, so `else` need not run.
            let _ = self.steps(id, &attempt.otherwise, true);
            return Ok(());
        };
        if raised.caught_by > attempt.catches {
            return Err(raised);
        }
        if let State::Running(at) = self.modules[id].state {
            let skipped = &mut self.modules[id].skipped;
            skipped.truncate(skipped.partition_point(|range| range.start < at));
            skipped.push(at..attempt.body_end);
        }
        // Whichever handler takes it, the import fails if they all do.
        let mut failure = None;
        for handler in &attempt.handlers {
            match self.steps(id, handler, is_guarded || attempt.handlers.len() > 1) {
                Ok(()) => return Ok(()),
                Err(next) => failure = failure.or(Some(next)),
            }
        }
        let lacks_package =
            matches!(raised.fault.as_deref(), Some(Fault::NoModule { is_shared: true, .. }));
        match failure {
            // Installing the first choice mends it, whereas no one can bring back a standard module.
            Some(Raised { fault: Some(next), caught_by, .. })
                if lacks_package && matches!(*next, Fault::NotStandard { .. }) =>
            {
                Err(Raised { caught_by, ..raised })
            }
            Some(next) if next.fault.is_some() => Err(next),
            // A handler that raises only rewords the failure, perhaps as another class of exception.
            _ => Err(Raised { caught_by: Catches::OtherErrors, ..raised }),
        }
    }
}
