//! What `sys`, `os`, `platform` and their like tell of the system.

use super::calls::Arguments;
use super::loading::{RTLD_GLOBAL, RTLD_NOW};
use super::value::Value;
use super::{Flow, Follower};
use crate::platform::Os;
use crate::python::Answer;

const ONLY_ON_WINDOWS: [&str; 8] = [
    "os.add_dll_directory",
    "sys.getwindowsversion",
    "ctypes.windll",
    "ctypes.WinDLL",
    "ctypes.oledll",
    "ctypes.OleDLL",
    "ctypes.WINFUNCTYPE",
    "ctypes.WinError",
];

const NOT_ON_WINDOWS: [&str; 2] = ["sys.getdlopenflags", "sys.setdlopenflags"];

/// Of frozen programs, other implementations and Pythons that are gone.
const NOWHERE: [&str; 6] = [
    "sys.frozen",
    "sys._MEIPASS",
    "sys.pypy_version_info",
    "sys.getandroidapilevel",
    "sys.gettotalrefcount",
    "platform.linux_distribution",
];

impl<'a> Follower<'a> {
    fn by_system(&self, linux: &str, macos: &str, windows: &str) -> Value {
        Value::text(match self.os {
            Os::Linux { .. } => linux,
            Os::Macos { .. } => macos,
            Os::Windows { .. } => windows,
        })
    }

    /// `None` unless it is known whether the standard library has this attribute here.
    pub(super) fn exists(&self, name: &str) -> Option<bool> {
        let is_windows = matches!(self.os, Os::Windows { .. });
        if ONLY_ON_WINDOWS.contains(&name) {
            return Some(is_windows);
        }
        if NOT_ON_WINDOWS.contains(&name) {
            return Some(!is_windows);
        }
        NOWHERE.contains(&name).then_some(false)
    }

    /// The value of a dotted name outside the package.
    pub(super) fn outside(&mut self, name: &str) -> Flow<Value> {
        if self.exists(name) == Some(false) {
            return self.raise_builtin("AttributeError");
        }
        let minor =
            self.host.python().map_or(Value::Unknown, |python| Value::Int(python.minor.into()));
        Ok(match name {
            _ if name.len() > 256 || self.variables.contains_key(name) => Value::Unknown,
            "sys.platform" => self.by_system("linux", "darwin", "win32"),
            "os.name" => self.by_system("posix", "posix", "nt"),
            "os.sep" | "os.path.sep" => Value::text("/"),
            "os.pathsep" | "os.path.pathsep" => self.by_system(":", ":", ";"),
            "os.pardir" | "os.path.pardir" => Value::text(".."),
            "sys.version_info" => self.list([Value::Int(3), minor, Value::Unknown]),
            "sys.maxsize" if let Some(bits) = self.bits() => Value::Int(i64::MAX >> (64 - bits)),
            "typing.TYPE_CHECKING" | "typing_extensions.TYPE_CHECKING" => Value::Bool(false),
            "ctypes.DEFAULT_MODE" => Value::Int(0),
            _ => match name.rsplit('.').next() {
                Some("RTLD_GLOBAL") => Value::Int(RTLD_GLOBAL),
                Some("RTLD_LOCAL") => Value::Int(0),
                Some("RTLD_LAZY") => Value::Int(1),
                Some("RTLD_NOW") => Value::Int(RTLD_NOW),
                _ => Value::Outside(name.into()),
            },
        })
    }

    fn machine(&self) -> Option<&str> {
        match (&self.os, self.os.arch_name()) {
            (Os::Linux { .. }, arch) | (Os::Macos { .. }, arch @ ("x86_64" | "arm64")) => {
                Some(arch)
            }
            (Os::Windows { .. }, "amd64" | "x86_64") => Some("AMD64"),
            (Os::Windows { .. }, "arm64") => Some("ARM64"),
            _ => None,
        }
    }

    fn bits(&self) -> Option<i64> {
        match &self.os {
            Os::Linux { arch, .. } => Some(if arch.is_64_bit() { 64 } else { 32 }),
            _ => self.machine().map(|_| 64),
        }
    }

    pub(super) fn variable(&self, name: &Value) -> Answer<Value> {
        let Some(name) = name.as_str() else { return Answer::Unknown };
        match (self.variables.get(name), self.host.variable(name)) {
            (Some(Value::Unknown), _) | (None, Answer::Unknown) => Answer::Unknown,
            (Some(value), _) => Answer::Yes(value.clone()),
            (None, Answer::Yes(value)) => Answer::Yes(Value::text(value)),
            (None, Answer::No) => Answer::No,
        }
    }

    pub(super) fn system_call(&mut self, name: &str, arguments: &Arguments<'a>) -> Option<Value> {
        Some(match name {
            "platform.system" => self.by_system("Linux", "Darwin", "Windows"),
            "platform.machine" => Value::text(self.machine()?),
            "platform.architecture" => {
                self.list([Value::text(format!("{}bit", self.bits()?)), Value::Unknown])
            }
            "struct.calcsize" if arguments.at(0).as_str() == Some("P") => {
                Value::Int(self.bits()? / 8)
            }
            "ctypes.sizeof" if *arguments.at(0) == Value::Outside("ctypes.c_void_p".into()) => {
                Value::Int(self.bits()? / 8)
            }
            "os.getenv" | "os.environ.get" => match self.variable(arguments.at(0)) {
                Answer::Yes(value) => value,
                Answer::No => arguments.get(1, "default").cloned().unwrap_or(Value::None),
                Answer::Unknown => Value::Unknown,
            },
            "os.environ.setdefault" | "os.putenv" => {
                self.variables.insert(arguments.at(0).as_str()?.into(), Value::Unknown);
                Value::Unknown
            }
            _ => return None,
        })
    }
}
