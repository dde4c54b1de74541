//! What the name of a DLL tells of where it comes from. Every name here is in lower case.

use crate::platform::{Cpython, Release};
use crate::text;

static ORIGINS: text::Table =
    text::Table::new(|| text::rows(include_str!("origins.tsv")).collect());

/// Who installs a DLL that is no part of Windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// It lies beside `python.exe`.
    Python,
    /// One of the Visual C++ redistributable packages.
    Redistributable,
    /// Visual Studio alone. Its licence forbids passing these on.
    VisualStudio,
    /// MinGW, Cygwin or MSYS2.
    Gnu,
}

fn kind(name: &str) -> Option<&'static str> {
    let stem = name.strip_suffix(".dll")?;
    let is_it = |pattern: &&str| match pattern.strip_suffix('#') {
        Some(start) => stem.strip_prefix(start).is_some_and(|end| end.parse::<u8>().is_ok()),
        None => *pattern == stem,
    };
    ORIGINS.iter().find(|row| row[1..].iter().any(is_it)).map(|row| row[0])
}

pub fn origin(name: &str) -> Option<Origin> {
    match kind(name) {
        Some("python") => Some(Origin::Python),
        Some("redistributable") => Some(Origin::Redistributable),
        Some("visual-studio") => Some(Origin::VisualStudio),
        Some("gnu") => Some(Origin::Gnu),
        _ => PythonDll::parse(name).map(|_| Origin::Python),
    }
}

/// Whether Windows takes its own copy, before it looks in any directory.
pub fn is_known_dll(name: &str) -> bool {
    kind(name) == Some("known")
}

/// The DLL that holds an interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PythonDll {
    /// `python311.dll`
    Version(Cpython),
    /// `python3.dll`, which forwards the stable ABI to the running version.
    Stable { free_threaded: bool },
    /// `python311_d.dll`
    Debug,
    /// PyPy's or GraalPy's.
    Other,
}

impl PythonDll {
    pub fn parse(name: &str) -> Option<PythonDll> {
        let stem = name.strip_suffix(".dll")?;
        if stem == "python-native" || (stem.starts_with("libpypy") && stem.ends_with("-c")) {
            return Some(PythonDll::Other);
        }
        let version = stem.strip_prefix("python")?;
        let (version, is_debug) =
            version.strip_suffix("_d").map_or((version, false), |v| (v, true));
        let digits = version.strip_suffix('t').unwrap_or(version);
        let dll = match digits {
            "3" => PythonDll::Stable { free_threaded: digits != version },
            _ if digits.parse::<u16>().is_ok() => {
                PythonDll::Version(Cpython::from_compact(version)?)
            }
            _ => return None,
        };
        Some(if is_debug { PythonDll::Debug } else { dll })
    }

    /// The name of a release build's own DLL.
    pub fn name_for(python: Cpython) -> String {
        format!("python{}.dll", python.compact().trim_end_matches('m'))
    }

    pub fn comes_with(self, python: Cpython) -> bool {
        match self {
            PythonDll::Version(own) => own == python,
            // From 3.15 on, the build with the GIL has python3t.dll too. The free-threaded one
            // never has python3.dll (CPython's `PC/layout/main.py`).
            PythonDll::Stable { free_threaded } => {
                (python.version.major == 3 && free_threaded == python.free_threaded)
                    || (free_threaded && python.version >= Release::new(3, 15))
            }
            PythonDll::Debug | PythonDll::Other => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_python_has_its_own_dll_and_a_stable_one() {
        let serves = |name, python| {
            PythonDll::parse(name).map(|dll| dll.comes_with(Cpython::from_dotted(python).unwrap()))
        };
        for (name, python, expected) in [
            ("python311.dll", "3.11", Some(true)),
            ("python39.dll", "3.11", Some(false)),
            ("python313.dll", "3.13t", Some(false)),
            ("python313t.dll", "3.13t", Some(true)),
            ("python3.dll", "3.8", Some(true)),
            ("python3.dll", "3.13t", Some(false)),
            ("python3.dll", "3.15t", Some(false)),
            ("python3t.dll", "3.14", Some(false)),
            ("python3t.dll", "3.15", Some(true)),
            ("python3t.dll", "3.15t", Some(true)),
            ("python311_d.dll", "3.11", Some(false)),
            ("pythoncom311.dll", "3.11", None),
        ] {
            assert_eq!(serves(name, python), expected, "{name} on {python}");
        }
    }

    #[test]
    fn runtimes_are_told_from_their_debug_builds_and_renamed_copies() {
        assert_eq!(origin("msvcp140.dll"), Some(Origin::Redistributable));
        assert_eq!(origin("msvcp140d.dll"), Some(Origin::VisualStudio));
        assert_eq!(origin("libgfortran-5.dll"), Some(Origin::Gnu));
        assert_eq!(origin("msvcp140-263139962577ecda4cd9469ca360a746.dll"), None);
    }
}
