//! What an import opens, and which libraries it fails for want of.
//!
//! A library is blamed only if the import fails without it and gets further when it is assumed to
//! be there. The assumption is then kept, so that the next missing library shows too.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::follow::{self, Attempt, Budget, Failure, Outcome};
use super::modules::{Modules, lineage};
use super::preload::Loads;
use super::{Host, Obstacle};
use crate::system::ecosystem::system_packages;
use crate::system::windows::SearchFlags;
use crate::text;

/// How often the imports of one package are followed, each time with another assumption.
const MOST_PASSES: usize = 40;
const MOST_SUSPECTS: usize = 6;

#[derive(Clone, Default)]
pub struct Trace {
    /// In order, on the way that the import takes once its needs are met.
    pub opened: Vec<Opened>,
    pub needs: Vec<Need>,
    pub dll_directories: Vec<DllDirectory>,
    /// It opens a library, adds a directory or imports a module whose name is not known.
    pub has_unknown_loads: bool,
    /// The real paths of libraries that do not load, and that the import does without.
    pub dispensable: BTreeSet<String>,
    /// The files that the import runs, or may run, and that were not followed to their end.
    pub unfollowed: BTreeMap<String, Obstacle>,
    /// The modules that are certainly first imported while `sys.setdlopenflags` asks for
    /// `RTLD_GLOBAL`, in order, each with the module whose import does that.
    pub(super) global_modules: Vec<(String, String)>,
    pub(super) imported_after: BTreeMap<String, Progress>,
    /// On Windows, when each dotted name is first imported for certain, and outside any `try`.
    pub(super) surely_imported: BTreeMap<String, Moment>,
    /// The top-level modules that were followed.
    top_level: Vec<String>,
}

/// How many libraries were open, and modules global, when a dotted name was first imported.
#[derive(Clone, Copy)]
pub struct Progress {
    pub opened: usize,
    pub global_modules: usize,
    pub moment: Moment,
}

/// A point in a pass. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The index of the entry. Users may import the entries in any order.
    pub(super) entry: usize,
    pub(super) step: usize,
}

impl Moment {
    /// Whether it comes first in whichever order the entries are imported.
    pub fn surely_precedes(self, other: Moment) -> bool {
        self.entry == other.entry && self.step < other.step
    }
}

/// A line of Python code, as it is run.
#[derive(Clone)]
pub struct Event {
    pub moment: Moment,
    /// The file and the line.
    pub place: String,
}

/// A call of `os.add_dll_directory`.
#[derive(Clone)]
pub struct DllDirectory {
    /// As the code gives it.
    pub given: String,
    pub path: String,
    pub added: Event,
    /// Where its handle is certainly closed.
    pub closed: Option<Event>,
}

/// When a file is first loaded. `None` stands for some time after the import of its package.
#[derive(Clone, Copy)]
pub struct LoadTime {
    pub earliest: Option<Moment>,
    pub latest: Option<Moment>,
}

impl LoadTime {
    pub fn exactly(moment: Moment) -> LoadTime {
        LoadTime { earliest: Some(moment), latest: Some(moment) }
    }
}

impl DllDirectory {
    pub fn is_added_after(&self, time: LoadTime) -> bool {
        time.latest.is_some_and(|latest| latest.surely_precedes(self.added.moment))
    }

    pub fn closed_before(&self, time: LoadTime) -> Option<&Event> {
        let is_before = |closed: &&Event| time.earliest.is_none_or(|then| closed.moment < then);
        self.closed.as_ref().filter(is_before)
    }
}

#[derive(Clone)]
pub struct Opened {
    pub path: String,
    /// With `RTLD_GLOBAL`.
    pub is_global: bool,
    /// Every way through the code gets here.
    pub is_certain: bool,
    /// It lies within a `try`, or only the import of a submodule opens it.
    pub is_optional: bool,
    /// The module whose import opens it.
    pub entry: String,
    pub event: Event,
    /// Where Windows searches, unless that may be anywhere.
    pub flags: Option<SearchFlags>,
    /// It is named without a directory, and lies in none that is searched.
    pub is_out_of_reach: bool,
}

/// A library without which an import fails.
#[derive(Clone)]
pub struct Need {
    /// A name or a path, as the code gives it; `libfoo.so` for `find_library("foo")`.
    pub name: String,
    /// Whether the code asks `find_library` for it.
    pub is_lookup: bool,
    /// The file that it leads to, if one is there but does not load.
    pub found: Option<String>,
    pub file: String,
    pub line: usize,
    pub imports: Vec<String>,
    /// The top-level import works, and only submodules fail.
    pub in_submodules: bool,
}

impl Need {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

impl Opened {
    /// After a failure that is caught, the code may open it again.
    pub fn time(&self) -> LoadTime {
        let earliest = Some(self.event.moment);
        LoadTime { earliest, latest: if self.is_sure() { earliest } else { None } }
    }

    pub fn is_sure(&self) -> bool {
        self.is_certain && !self.is_optional
    }
}

impl Trace {
    pub fn time_of_module(&self, module: &str) -> LoadTime {
        let earliest = self.imported_after.get(module).map(|then| then.moment);
        LoadTime { earliest, latest: self.surely_imported.get(module).copied() }
    }

    /// The added directories that may be in force at a time.
    pub fn dll_directories_at(&self, time: LoadTime) -> Vec<&str> {
        let all = self.dll_directories.iter();
        let open = all.filter(|it| !it.is_added_after(time) && it.closed_before(time).is_none());
        open.map(|directory| directory.path.as_str()).collect()
    }

    /// The libraries that are certainly open by the time that a module is imported.
    pub fn opened_before_module(&self, module: &str) -> Vec<&Opened> {
        let count = self.imported_after.get(module).map_or(usize::MAX, |then| then.opened);
        let before = self.opened.iter().take(count);
        before.filter(|one| one.is_certain && self.runs_before(&one.entry, module)).collect()
    }

    /// The modules whose symbols are certainly global by then, if they are extensions.
    pub fn global_before_module(&self, module: &str) -> Vec<&str> {
        let count = self.imported_after.get(module).map_or(usize::MAX, |then| then.global_modules);
        let before = self.global_modules.iter().take(count);
        let before = before.filter(|(_, entry)| self.runs_before(entry, module));
        before.map(|(name, _)| name.as_str()).collect()
    }

    fn runs_before(&self, entry: &str, module: &str) -> bool {
        lineage(module).any(|above| above == entry)
            || (self.imported_after.contains_key(module)
                && self.top_level.iter().any(|top| top == entry))
    }

    /// The libraries that are certainly open by the time that the import opens this one.
    pub fn opened_before_library(&self, path: &str) -> Vec<&Opened> {
        let count = self.opened.iter().position(|opened| opened.path == path).unwrap_or(0);
        self.opened[..count].iter().filter(|opened| opened.is_certain).collect()
    }
}

pub fn trace(modules: &Modules, host: &dyn Host) -> Trace {
    let outline = modules.outline();
    let lacks_calls = outline.loads == Loads::OnWindows
        && follow::exists(host.os().kind(), "ctypes.WinDLL") == Some(false);
    if lacks_calls { Trace::default() } else { follow_entries(modules, host) }
}

/// The passes over one package.
struct Passes<'a> {
    modules: &'a Modules,
    host: &'a dyn Host,
    budget: Budget,
    /// The libraries that have been blamed, and are taken to load from then on.
    assumed: BTreeSet<String>,
    count: usize,
}

impl Passes<'_> {
    fn follow(&mut self) -> Outcome {
        follow::imports(self.modules, self.host, &self.assumed, &mut self.budget)
    }

    /// The first suspect with which an entry gets further, and the pass that shows it.
    fn blame(
        &mut self,
        entry: usize,
        failure: &Failure,
        last: &Outcome,
    ) -> Option<(Attempt, Outcome)> {
        for suspect in suspects(last, failure) {
            self.count += 1;
            if self.count > MOST_PASSES {
                self.budget.unfollowed.insert(suspect.file, Obstacle::OverLimit);
                return None;
            }
            let before = self.assumed.clone();
            self.assumed.insert(suspect.name.clone());
            let next = self.follow();
            if !next.repeats(entry, failure, last) && next.reached(entry, &suspect.name) {
                return Some((suspect, next));
            }
            self.assumed = before;
        }
        None
    }
}

fn follow_entries(modules: &Modules, host: &dyn Host) -> Trace {
    let entries = &modules.outline().entries;
    let budget = Budget::default();
    let mut passes = Passes { modules, host, budget, assumed: BTreeSet::new(), count: 1 };
    let mut outcome = passes.follow();
    let mut needs = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        while let Some(failure) = &outcome.failures[index]
            && let Some((suspect, next)) = passes.blame(index, failure, &outcome)
        {
            let is_same = |other: &Failure| {
                other.calls == failure.calls && other.last_tried == failure.last_tried
            };
            let failing = entries.iter().zip(&outcome.failures);
            let failing = failing.filter(|(_, other)| other.as_ref().is_some_and(is_same));
            let imports = failing.map(|(entry, _)| entry.name.clone()).collect();
            let Attempt { name, is_lookup, found, file, line, .. } = suspect;
            needs.push(Need {
                name,
                is_lookup,
                found,
                file,
                line,
                imports,
                in_submodules: entry.is_submodule,
            });
            outcome = next;
        }
    }
    let top_level = entries.iter().filter(|entry| !entry.is_submodule);
    Trace {
        needs,
        unfollowed: passes.budget.unfollowed,
        dispensable: outcome.attempts.into_iter().filter_map(|attempt| attempt.found).collect(),
        top_level: top_level.map(|entry| entry.name.clone()).collect(),
        ..outcome.trace
    }
}

/// The libraries that may be to blame for a failure. Those that the latest statement tried come
/// first, and among them the name that tells the reader most.
fn suspects(outcome: &Outcome, failure: &Failure) -> Vec<Attempt> {
    let mut attempts: Vec<&Attempt> = outcome.attempts[..failure.attempts].iter().collect();
    attempts.sort_by_key(|attempt| {
        let is_path = attempt.name.contains('/');
        let is_library = text::is_library_name(&attempt.name);
        let is_doubled = attempt.name.starts_with("liblib");
        let is_rare =
            (!system_packages::is_known(&attempt.name), !system_packages::is_common(&attempt.name));
        let rank =
            (attempt.found.is_none(), !is_library, is_doubled, is_path, is_rare, attempt.is_lookup);
        // Variants for other systems and releases are longer: `cairo-2` and `cairo`.
        let length = if attempt.is_lookup { attempt.name.len() } else { 0 };
        (Reverse(attempt.statement), rank, length)
    });
    let mut seen = BTreeSet::new();
    attempts.retain(|attempt| seen.insert(&attempt.name));
    attempts.into_iter().take(MOST_SUSPECTS).cloned().collect()
}
