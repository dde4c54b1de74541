//! The calls that look for libraries and open them: ctypes, cffi and `numpy.ctypeslib`.

use super::calls::Arguments;
use super::meter::{FIND_LIBRARY_STEPS, OPEN_LIBRARY_STEPS};
use super::system::{library_file, library_suffix};
use super::value::Value;
use super::{Attempt, Flow, Follower};
use crate::python::{Answer, Library, Opened};
use crate::system::windows::SearchFlags;
use crate::text;

/// The number differs by system, but followed code only hands it back to `dlopen`.
pub const RTLD_GLOBAL: i64 = 0x100;
pub const RTLD_NOW: i64 = 2;

const LIBRARY_CLASSES: [&str; 4] =
    ["ctypes.CDLL", "ctypes.PyDLL", "ctypes.WinDLL", "ctypes.OleDLL"];
const CTYPES_NAMES: [&str; 8] =
    ["cdll", "pydll", "windll", "oledll", "RTLD_GLOBAL", "RTLD_LOCAL", "util", "util.find_library"];

/// Whether `import *` is known to give this name.
pub fn is_exported(name: &str) -> bool {
    LIBRARY_CLASSES.contains(&name)
        || name.strip_prefix("ctypes.").is_some_and(|name| CTYPES_NAMES.contains(&name))
}

pub fn is_library_class(value: &Value) -> bool {
    matches!(value, Value::Outside(name) if LIBRARY_CLASSES.contains(&&**name))
}

impl<'a> Follower<'a> {
    /// `None` if it is no such call.
    pub(super) fn loading_call(
        &mut self,
        name: &str,
        arguments: &Arguments<'a>,
    ) -> Flow<Option<Value>> {
        let first = arguments.get(0, "name").unwrap_or(&Value::Unknown);
        let is_global = |name| {
            let mode = arguments.get(1, name).and_then(Value::as_int);
            mode.is_some_and(|mode| mode & RTLD_GLOBAL != 0)
        };
        Ok(Some(match name {
            _ if LIBRARY_CLASSES.contains(&name) => {
                let flags = self.search_flags(arguments.get(5, "winmode"));
                self.open(first, is_global("mode"), flags)?
            }
            _ if name.starts_with("ctypes.") && name.ends_with("dll.LoadLibrary") => {
                self.open(first, false, Some(SearchFlags::default()))?
            }
            "ctypes.util.find_library" => self.find_library(first),
            "cffi.FFI" | "cffi.api.FFI" | "_cffi_backend.FFI" => Value::Outside("ffi".into()),
            "ffi.cdef" | "ffi.include" | "ffi.set_source" => Value::None,
            _ if name.ends_with("ffi.dlopen") => self.open_with_cffi(first, is_global("flags"))?,
            "numpy.ctypeslib.load_library" => self.open_with_numpy(arguments)?,
            "sys.getdlopenflags" => self.effects.dlopen_flags.map_or(Value::Unknown, Value::Int),
            "sys.setdlopenflags" => {
                self.effects.dlopen_flags =
                    if self.is_certain() { arguments.at(0).as_int() } else { None };
                Value::None
            }
            "os.add_dll_directory" => self.add_dll_directory(arguments.at(0))?,
            _ => return Ok(None),
        }))
    }

    /// Whether an extension that is imported now certainly puts its symbols into the global scope.
    pub(super) fn opens_globally(&self) -> bool {
        self.effects.dlopen_flags.is_some_and(|flags| flags & RTLD_GLOBAL != 0)
    }

    pub(super) fn is_assumed(&mut self, name: &str) -> bool {
        let is_assumed = self.assumed.contains(name);
        if is_assumed {
            self.outcome.used_assumptions.insert(name.to_owned());
        }
        is_assumed
    }

    pub(super) fn failed(&mut self, name: &str, found: Option<String>, is_lookup: bool) {
        let (source, offset) = (self.frame().source, self.frame().offset);
        self.outcome.attempts.push(Attempt {
            name: name.to_owned(),
            found,
            is_lookup,
            file: source.file.to_owned(),
            line: source.parsed.line(offset),
            statement: self.effects.statements,
        });
    }

    fn find_library(&mut self, name: &Value) -> Value {
        let Some(name) = name.as_str() else { return Value::Unknown };
        self.meter.steps += FIND_LIBRARY_STEPS;
        let file = library_file(self.os.kind(), name);
        match self.host.find_library(name) {
            _ if self.is_assumed(&file) => Value::text(file),
            Answer::Yes(found) => Value::text(found),
            Answer::Unknown => Value::Unknown,
            Answer::No => {
                self.failed(&file, None, true);
                self.effects.last_search_failed = true;
                Value::None
            }
        }
    }

    fn open(&mut self, name: &Value, is_global: bool, flags: Option<SearchFlags>) -> Flow<Value> {
        let after_failed_search = std::mem::take(&mut self.effects.last_search_failed);
        let name = match name {
            Value::None if after_failed_search => return Ok(Value::WrongLibrary),
            Value::None => return Ok(Value::Library),
            Value::Str(name) | Value::Path(name) if !name.is_empty() => name,
            _ => return Ok(self.unknown_load()),
        };
        self.meter.steps += OPEN_LIBRARY_STEPS;
        let is_assumed = self.is_assumed(name);
        let (answer, is_out_of_reach) = self.search(name, flags);
        match answer {
            Answer::Yes(Library { path, loads, .. })
                if (loads && !is_out_of_reach) || is_assumed =>
            {
                let (entry, event) = (self.entry(), self.event());
                self.outcome.trace.opened.push(Opened {
                    path,
                    is_global,
                    is_certain: self.is_certain(),
                    is_optional: self.uncertainty.guards > 0 || entry.is_submodule,
                    entry: entry.name.clone(),
                    event,
                    flags,
                    is_out_of_reach,
                });
                return Ok(Value::Library);
            }
            _ if is_assumed => return Ok(Value::Library),
            Answer::Yes(Library { path, .. }) => self.failed(name, Some(path), false),
            Answer::No if !(self.effects.may_have_written && name.contains('/')) => {
                self.failed(name, None, false)
            }
            _ => return Ok(self.unknown_load()),
        }
        self.raise_builtin("OSError")
    }

    /// cffi falls back on `find_library`. Where it has Windows search depends on its release.
    fn open_with_cffi(&mut self, name: &Value, is_global: bool) -> Flow<Value> {
        let opened = self.open(name, is_global, None);
        let is_bare =
            name.as_str().is_some_and(|name| !name.contains('/') && !text::is_library_name(name));
        if opened.is_ok() || !is_bare {
            return opened;
        }
        match self.find_library(name) {
            Value::None => self.raise_builtin("OSError"),
            found => self.open(&found, is_global, None),
        }
    }

    fn open_with_numpy(&mut self, arguments: &Arguments<'a>) -> Flow<Value> {
        let text = |position, name| arguments.get(position, name).and_then(Value::as_str);
        let (Some(name), Some(place)) = (text(0, "libname"), text(1, "loader_path")) else {
            return Ok(self.unknown_load());
        };
        let is_directory = self.host.is_directory(place) == Answer::Yes(true);
        let directory = if is_directory { place } else { text::parent(place) };
        let suffix = if name.contains('.') { "" } else { library_suffix(self.os.kind()) };
        let path = format!("{directory}/{name}{suffix}");
        // It tries the interpreter's own suffix for extensions too.
        let is_tagged = |file: &String| file.starts_with(&format!("{name}.cp"));
        let tagged = self.host.list(directory).unwrap_or_default().into_iter().find(is_tagged);
        let path = tagged.map_or(path, |file| format!("{directory}/{file}"));
        self.open(&Value::text(path), false, Some(SearchFlags::default()))
    }
}
