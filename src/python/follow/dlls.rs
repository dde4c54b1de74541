//! What Python code does to the search for DLLs on Windows, and when.

use super::meter::{FILE_TEST_STEPS, LOOKUPS_PER_STEP};
use super::value::Value;
use super::{Flow, Follower};
use crate::platform::OsKind;
use crate::python::modules::lineage;
use crate::python::trace::{DllDirectory, Event, LoadTime, Moment};
use crate::python::{Answer, Library};
use crate::system::windows::SearchFlags;
use crate::text;

impl Follower<'_> {
    pub(super) fn now(&mut self) -> Moment {
        self.meter.steps += 1;
        Moment { entry: self.outcome.entry, step: self.meter.steps }
    }

    pub(super) fn event(&mut self) -> Event {
        let (source, offset) = (self.frame().source, self.frame().offset);
        Event {
            moment: self.now(),
            place: format!("{}:{}", source.file, source.parsed.line(offset)),
        }
    }

    pub(super) fn unknown_load(&mut self) -> Value {
        self.outcome.trace.has_unknown_loads = true;
        self.guess()
    }

    /// Only Windows has this function, and it refuses a directory that does not exist.
    pub(super) fn add_dll_directory(&mut self, path: &Value) -> Flow<Value> {
        let Some(given) = path.as_str() else {
            self.outcome.trace.has_unknown_loads = true;
            return Ok(Value::Unknown);
        };
        let path = given.replace('\\', "/");
        let is_absent =
            !self.effects.may_have_written && self.host.is_directory(&path) == Answer::No;
        if is_absent && !self.is_assumed(given) {
            self.failed(given, None, false);
            return self.raise_builtin("FileNotFoundError");
        }
        self.meter.steps += FILE_TEST_STEPS;
        let path = if path.starts_with('/') { text::join("", &path) } else { path };
        let directory =
            DllDirectory { given: given.to_owned(), path, added: self.event(), closed: None };
        let directories = &mut self.outcome.trace.dll_directories;
        directories.push(directory);
        Ok(Value::DllDirectory(directories.len() - 1))
    }

    pub(super) fn close_dll_directory(&mut self, index: usize) {
        // A generator is followed to its end at once, though its user's code runs in between.
        if self.frames.iter().all(|frame| frame.yielded.is_none()) {
            let event = self.event();
            self.outcome.trace.dll_directories[index].closed.get_or_insert(event);
        }
    }

    /// What ctypes makes of `winmode`. `None` if any directory may be searched.
    pub(super) fn search_flags(&self, winmode: Option<&Value>) -> Option<SearchFlags> {
        let flags = match winmode {
            None | Some(Value::None) => SearchFlags::default(),
            Some(given) => SearchFlags(given.as_int()?.try_into().ok()?),
        };
        let has_set_path =
            ["PATH", "Path", "path"].iter().any(|it| self.effects.variables.contains_key(*it));
        let may_lead_anywhere =
            flags.searches_path() && (has_set_path || self.effects.may_have_changed_path);
        (!may_lead_anywhere).then_some(flags)
    }

    /// The library that a name leads to, and whether it is the package's DLL and out of reach.
    pub(super) fn search(
        &mut self,
        name: &str,
        flags: Option<SearchFlags>,
    ) -> (Answer<Library>, bool) {
        let answer = self.host.open(name);
        let Answer::Yes(Library { path, is_found_unaided: false, .. }) = &answer else {
            return (answer, false);
        };
        let (now, trace) = (LoadTime::exactly(self.now()), &self.outcome.trace);
        self.meter.steps += (trace.opened.len() + trace.dll_directories.len()) / LOOKUPS_PER_STEP;
        let added = trace.dll_directories_at(now);
        let is_added = added.iter().any(|it| it.eq_ignore_ascii_case(text::parent(path)));
        let is_reached = flags.is_none_or(|flags| flags.searches_added() && is_added)
            || trace.has_unknown_loads
            || trace.opened.iter().any(|opened| opened.path == *path);
        (answer, !is_reached)
    }

    /// Notes an import that has run, with those of the modules that it has put off.
    pub(super) fn note_sure_import(&mut self, name: &str) {
        if self.os.kind() != OsKind::Windows || self.uncertainty.guards > 0 || !self.is_certain() {
            return;
        }
        let (outline, moment) = (self.modules.outline(), self.now());
        let mut ahead = vec![name.to_owned()];
        while let Some(next) = ahead.pop() {
            self.pay_for(&next);
            for module in lineage(&next) {
                let known = &mut self.outcome.trace.surely_imported;
                if known.contains_key(module) {
                    continue;
                }
                known.insert(module.to_owned(), moment);
                if outline.imports.contains_key(module) && !outline.loading.contains(module) {
                    ahead.extend(self.modules.surely_imported(module));
                }
            }
        }
    }
}
