//! `os.path`, `pathlib`, `glob` and the ways to ask for a package's own files.

use super::Follower;
use super::calls::Arguments;
use super::meter::{FILE_TEST_STEPS, GLOB_STEPS};
use super::value::{Value, append};
use crate::python::Answer;
use crate::text;

/// Compiling a longer pattern would take more than its steps.
const LONGEST_PATTERN: usize = 128;

/// As `os.path.join`.
pub fn join(parts: &[Value]) -> Option<String> {
    let mut path = String::new();
    for part in parts {
        let part = part.as_str()?;
        if part.starts_with('/') {
            path.clear();
        } else if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        append(&mut path, part)?;
    }
    Some(path)
}

/// `None` for a relative path, as the working directory is not known.
fn absolute(path: &str) -> Option<String> {
    path.starts_with('/').then(|| text::join("", path))
}

fn split_suffix(path: &str) -> (&str, &str) {
    let name = text::file_name(path);
    let dot = name.rfind('.').filter(|&at| at > 0).unwrap_or(name.len());
    path.split_at(path.len() - name.len() + dot)
}

impl<'a> Follower<'a> {
    /// Whether the path exists, and is a directory or not as wanted.
    fn is_there(&mut self, path: &str, wants_directory: Option<bool>) -> Value {
        self.meter.steps += FILE_TEST_STEPS;
        match self.host.is_directory(path) {
            Answer::Yes(is_directory) => Value::Bool(wants_directory != Some(!is_directory)),
            Answer::No if !self.effects.may_have_written => Value::Bool(false),
            _ => Value::Unknown,
        }
    }

    /// For patterns with wildcards in their last part only.
    fn glob(&mut self, pattern: &str, make: fn(String) -> Value) -> Option<Value> {
        let (directory, name) = pattern.rsplit_once('/')?;
        if directory.contains(['*', '?', '[']) || name.contains('{') || name.len() > LONGEST_PATTERN
        {
            return None;
        }
        if self.is_there(directory, Some(true)) == Value::Bool(false) {
            return Some(self.list([]));
        }
        let matcher = globset::GlobSet::new([globset::Glob::new(name).ok()?]).ok()?;
        let names = self.host.list(directory)?;
        self.meter.steps += GLOB_STEPS + names.len();
        let found = names.into_iter().filter(|name| matcher.is_match(name));
        Some(self.list(found.map(|name| make(format!("{directory}/{name}")))))
    }

    fn directory_of(&self, package: &Value) -> Option<String> {
        let (Value::Module(name) | Value::Str(name)) = package else { return None };
        let (_, module) = self.modules.get(name)?;
        Some(text::parent(&self.host.installed(&module.file)).to_owned())
    }

    pub(super) fn path_call(&mut self, name: &str, arguments: &Arguments<'a>) -> Option<Value> {
        let name = name.replace("importlib_resources", "importlib.resources");
        let resource =
            || Some(text::join(&self.directory_of(arguments.at(0))?, arguments.at(1).as_str()?));
        match name.as_str() {
            _ if arguments.is_open => return None,
            "importlib.resources.files" => {
                return self.directory_of(arguments.at(0)).map(Value::path);
            }
            "importlib.resources.path" => return resource().map(Value::path),
            "pkg_resources.resource_filename" => return resource().map(Value::text),
            _ => {}
        }
        let path = arguments.at(0).as_str()?;
        Some(match name.as_str() {
            "pathlib.Path" | "pathlib.PurePath" | "importlib.resources.as_file" => {
                Value::path(join(&arguments.positional)?)
            }
            "os.path.join" => Value::text(join(&arguments.positional)?),
            "os.path.dirname" => Value::text(text::parent(path)),
            "os.path.basename" => Value::text(text::file_name(path)),
            "os.path.split" => {
                self.list([text::parent(path), text::file_name(path)].map(Value::text))
            }
            "os.path.splitext" => self.list(<[&str; 2]>::from(split_suffix(path)).map(Value::text)),
            "os.path.abspath" | "os.path.realpath" | "os.path.normpath" => {
                Value::text(absolute(path)?)
            }
            "os.fspath" | "os.fsdecode" => Value::text(path),
            "os.path.expanduser" | "os.path.expandvars" if !path.contains(['~', '$', '%']) => {
                Value::text(path)
            }
            "os.path.isabs" => Value::Bool(path.starts_with('/')),
            "os.path.exists" => self.is_there(path, None),
            "os.path.isfile" => self.is_there(path, Some(false)),
            "os.path.isdir" => self.is_there(path, Some(true)),
            "os.listdir" => self.list(self.host.list(path)?.into_iter().map(Value::text)),
            "glob.glob" | "glob.iglob" => self.glob(path, Value::text)?,
            _ => return None,
        })
    }

    pub(super) fn path_attribute(&mut self, path: &str, name: &str) -> Option<Value> {
        Some(match name {
            "parent" => Value::path(text::parent(path)),
            "parents" => {
                let above = path.rmatch_indices('/').map(|(at, _)| Value::path(&path[..at.max(1)]));
                self.list(above)
            }
            "name" => Value::text(text::file_name(path)),
            "stem" => Value::text(text::file_name(split_suffix(path).0)),
            "suffix" => Value::text(split_suffix(path).1),
            _ => return None,
        })
    }

    pub(super) fn path_method(&mut self, path: &str, name: &str, given: &[Value]) -> Option<Value> {
        let first = given.first().and_then(Value::as_str);
        Some(match name {
            "resolve" | "absolute" => Value::path(absolute(path)?),
            "as_posix" | "__str__" | "__fspath__" => Value::text(path),
            "joinpath" => Value::path(join(&[&[Value::text(path)], given].concat())?),
            "with_name" => Value::path(format!("{}/{}", text::parent(path), first?)),
            "with_suffix" => Value::path(format!("{}{}", split_suffix(path).0, first?)),
            "exists" => self.is_there(path, None),
            "is_file" => self.is_there(path, Some(false)),
            "is_dir" => self.is_there(path, Some(true)),
            "glob" => self.glob(&format!("{path}/{}", first?), Value::path)?,
            "iterdir" => self.glob(&format!("{path}/*"), Value::path)?,
            _ => {
                self.effects.may_have_written |=
                    name.starts_with("write") || name.ends_with("link_to");
                return None;
            }
        })
    }
}
