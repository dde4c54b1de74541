//! Which interpreters a wheel's Python and ABI tags admit.

use derive_more::Display;
use serde::Serialize;

use super::release::{Release, number};

/// One minor version of CPython, in one of its two builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display)]
#[display("{version}{}", if *free_threaded { "t" } else { "" })]
pub struct Cpython {
    pub version: Release,
    pub free_threaded: bool,
}

impl Cpython {
    /// Reads what follows `cp` or `cpython-`: `311`, `313t`, `37m`, `27mu`.
    pub fn from_compact(text: &str) -> Option<Cpython> {
        let digits = text.trim_end_matches(['d', 'm', 't', 'u']);
        let (major, minor) = digits.split_at_checked(1)?;
        Some(Cpython {
            version: Release::new(number(major)?, number(minor)?),
            free_threaded: text[digits.len()..].contains('t'),
        })
    }

    /// Reads `3.11` or `3.13t`.
    pub fn from_dotted(text: &str) -> Option<Cpython> {
        let digits = text.strip_suffix('t').unwrap_or(text);
        let (version, free_threaded) = (Release::parse(digits)?.without_patch(), digits != text);
        digits.contains('.').then_some(Cpython { version, free_threaded })
    }

    /// The inverse of [`Cpython::from_compact`], with the `m` that builds before 3.8 carry.
    pub fn compact(self) -> String {
        let flag = match (self.free_threaded, self.version < Release::new(3, 8)) {
            (true, _) => "t",
            (_, true) => "m",
            _ => "",
        };
        format!("{}{}{flag}", self.version.major, self.version.minor)
    }
}

/// What one pair of Python and ABI tags promises.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PythonTag {
    /// `cp311-cp311`, `cp313-cp313t`; also `cp311-none`.
    Exact(Cpython),
    /// `cp39-abi3`, `cp315-abi3t`: that version and every later one.
    StableAbi(Cpython),
    /// `py3-none`, `py310-none`: any implementation, from that version on.
    Any { since: Release },
    /// PyPy, GraalPy and the like, by ABI tag.
    Other(String),
    /// No installer accepts the pair.
    Impossible(&'static str),
}

impl PythonTag {
    pub fn parse(python: &str, abi: &str) -> PythonTag {
        if let Some(digits) = python.strip_prefix("py") {
            let since = Cpython::from_compact(digits).map(|python| python.version);
            return match (since.or_else(|| Release::parse(digits)), abi) {
                (Some(since), "none") => PythonTag::Any { since },
                (None, _) => PythonTag::Impossible("the Python tag holds no version"),
                _ => PythonTag::Impossible("a `py` tag goes only with the ABI tag `none`"),
            };
        }
        let Some(digits) = python.strip_prefix("cp") else {
            return PythonTag::Other(if abi == "none" { python } else { abi }.to_owned());
        };
        match Cpython::from_compact(digits) {
            Some(python) if digits.bytes().all(|b| b.is_ascii_digit()) => {
                Self::for_cpython(python, abi)
            }
            _ => PythonTag::Impossible("a `cp` tag holds a major and a minor version, no more"),
        }
    }

    fn for_cpython(python: Cpython, abi: &str) -> PythonTag {
        let build = abi.strip_prefix("cp").and_then(Cpython::from_compact);
        match (abi, build) {
            ("none", _) => PythonTag::Exact(python),
            ("abi3" | "abi3t", _) if python.version < Release::new(3, 2) => {
                PythonTag::Impossible("the stable ABI begins with Python 3.2")
            }
            ("abi3" | "abi3t", _) => {
                PythonTag::StableAbi(Cpython { free_threaded: abi == "abi3t", ..python })
            }
            (_, Some(build)) if build.version != python.version => {
                PythonTag::Impossible("the Python tag and the ABI tag name different versions")
            }
            (_, Some(build)) if build.free_threaded && build.version < Release::new(3, 13) => {
                PythonTag::Impossible("free-threaded builds begin with Python 3.13")
            }
            (_, Some(build)) if abi.contains('m') && build.version >= Release::new(3, 8) => {
                PythonTag::Impossible("Python 3.8 dropped the `m` from its ABI tag")
            }
            (_, Some(build)) => PythonTag::Exact(build),
            (_, None) => PythonTag::Impossible("CPython has no such ABI tag"),
        }
    }

    pub fn admits(&self, python: Cpython) -> bool {
        match *self {
            PythonTag::Exact(exact) => exact == python,
            PythonTag::StableAbi(first) => {
                first.free_threaded == python.free_threaded && first.version <= python.version
            }
            PythonTag::Any { since } => {
                since.major == python.version.major && since <= python.version
            }
            PythonTag::Other(_) | PythonTag::Impossible(_) => false,
        }
    }
}

impl Serialize for Cpython {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(python: &str, abi: &str, version: &str) -> bool {
        PythonTag::parse(python, abi).admits(Cpython::from_dotted(version).unwrap())
    }

    #[test]
    fn tags_admit_the_builds_that_installers_accept() {
        assert!(admits("cp39", "abi3", "3.14"));
        assert!(!admits("cp39", "abi3", "3.8"));
        assert!(!admits("cp39", "abi3", "3.13t"));
        assert!(admits("cp313", "cp313t", "3.13t"));
        assert!(!admits("cp313", "cp313", "3.13t"));
        assert!(admits("py3", "none", "3.13t"));
        assert!(!admits("py310", "none", "3.9"));
        assert!(admits("cp27", "cp27mu", "2.7"));
    }

    #[test]
    fn pairs_that_no_installer_accepts_are_impossible() {
        let pairs = [("cp312", "cp312t"), ("cp313t", "cp313t"), ("py3", "abi3"), ("cp39", "cp38")];
        for (python, abi) in pairs {
            assert!(matches!(PythonTag::parse(python, abi), PythonTag::Impossible(_)), "{python}");
        }
    }
}
