//! What `sys`, `os`, `platform` and their like tell. All that differs by system is here.

use super::calls::Arguments;
use super::loading::{RTLD_GLOBAL, RTLD_NOW};
use super::value::Value;
use super::{Flow, Follower};
use crate::platform::{Arch, OsKind};
use crate::python::Answer;
use crate::python::standard::{NOT_ON_WINDOWS, ONLY_ON_WINDOWS};

/// The attributes of the standard library that only some systems have.
const POSIX_ATTRIBUTES: &[&str] = &["sys.getdlopenflags", "sys.setdlopenflags"];
const WINDOWS_ATTRIBUTES: &[&str] = &[
    "os.add_dll_directory",
    "sys.getwindowsversion",
    "ctypes.windll",
    "ctypes.WinDLL",
    "ctypes.oledll",
    "ctypes.OleDLL",
    "ctypes.WINFUNCTYPE",
    "ctypes.WinError",
];
/// Of frozen programs, other implementations and Pythons that are gone.
const NOWHERE: [&str; 6] = [
    "sys.frozen",
    "sys._MEIPASS",
    "sys.pypy_version_info",
    "sys.getandroidapilevel",
    "sys.gettotalrefcount",
    "platform.linux_distribution",
];

/// No real dotted name is longer, but a loop can make one.
const LONGEST_DOTTED_NAME: usize = 256;

/// `None` unless it is known whether the standard library has this module or attribute there.
pub fn exists(system: OsKind, name: &str) -> Option<bool> {
    let is_of_posix = NOT_ON_WINDOWS.contains(&name) || POSIX_ATTRIBUTES.contains(&name);
    let is_of_windows = ONLY_ON_WINDOWS.contains(&name) || WINDOWS_ATTRIBUTES.contains(&name);
    match system {
        _ if !is_of_posix && !is_of_windows && !NOWHERE.contains(&name) => None,
        OsKind::Linux | OsKind::Macos => Some(is_of_posix),
        OsKind::Windows => Some(is_of_windows),
    }
}

pub fn library_suffix(system: OsKind) -> &'static str {
    match system {
        OsKind::Linux => ".so",
        OsKind::Macos => ".dylib",
        OsKind::Windows => ".dll",
    }
}

/// The file that `find_library` is after.
pub fn library_file(system: OsKind, name: &str) -> String {
    let suffix = library_suffix(system);
    match system {
        OsKind::Linux | OsKind::Macos => format!("lib{name}{suffix}"),
        OsKind::Windows => format!("{}{suffix}", name.trim_end_matches(suffix)),
    }
}

impl<'a> Follower<'a> {
    fn by_system(&self, linux: &str, macos: &str, windows: &str) -> Value {
        Value::text(match self.os.kind() {
            OsKind::Linux => linux,
            OsKind::Macos => macos,
            OsKind::Windows => windows,
        })
    }

    /// The value of a dotted name outside the package.
    pub(super) fn outside(&mut self, name: &str) -> Flow<Value> {
        if exists(self.os.kind(), name) == Some(false) {
            return self.raise_builtin("AttributeError");
        }
        let minor =
            self.host.python().map_or(Value::Unknown, |python| Value::Int(python.minor.into()));
        Ok(match name {
            _ if name.len() > LONGEST_DOTTED_NAME => Value::Unknown,
            _ if self.effects.patched.contains(name) => Value::Unknown,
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
                // There it means nothing, and code that passes it as `winmode` passes 0.
                Some("RTLD_GLOBAL") if self.os.kind() == OsKind::Windows => Value::Int(0),
                Some("RTLD_GLOBAL") => Value::Int(RTLD_GLOBAL),
                Some("RTLD_LOCAL") => Value::Int(0),
                Some("RTLD_LAZY") => Value::Int(1),
                Some("RTLD_NOW") => Value::Int(RTLD_NOW),
                _ => Value::Outside(name.into()),
            },
        })
    }

    /// `None` for a 32-bit process on macOS or Windows, which may run on a 64-bit machine.
    fn machine(&self) -> Option<&str> {
        match (self.os.kind(), self.os.arch()) {
            (OsKind::Linux, _) | (OsKind::Macos, Arch::X86_64 | Arch::Aarch64) => {
                Some(self.os.arch_name())
            }
            (OsKind::Windows, Arch::X86_64) => Some("AMD64"),
            (OsKind::Windows, Arch::Aarch64) => Some("ARM64"),
            (OsKind::Macos | OsKind::Windows, _) => None,
        }
    }

    /// Known wherever the machine is.
    fn bits(&self) -> Option<i64> {
        self.machine()?;
        Some(if self.os.arch().is_64_bit() { 64 } else { 32 })
    }

    pub(super) fn variable(&self, name: &Value) -> Answer<Value> {
        let Some(name) = name.as_str() else { return Answer::Unknown };
        match (self.effects.variables.get(name), self.host.variable(name)) {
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
                self.effects.variables.insert(arguments.at(0).as_str()?.into(), Value::Unknown);
                Value::Unknown
            }
            _ => return None,
        })
    }
}
