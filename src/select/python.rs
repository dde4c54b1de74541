//! The Python that a command line names.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::{Cause, invalid};
use crate::platform::{Cpython, Release};

/// A CPython as it is asked for: `3.12`, `3.12.4` or `3.13t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Python {
    pub build: Cpython,
    /// `None` leaves the patch release open.
    pub patch: Option<u16>,
}

impl Python {
    pub const MINORS: RangeInclusive<u16> = 6..=50;
}

impl FromStr for Python {
    type Err = Cause;

    fn from_str(text: &str) -> Result<Python, Cause> {
        let is_known = |Release { major, minor, .. }| major == 3 && Python::MINORS.contains(&minor);
        let Some(build) = Cpython::from_dotted(text).filter(|it| is_known(it.version)) else {
            return Err(invalid!("expected a CPython from 3.6 on, such as 3.12, 3.12.4 or 3.13t"));
        };
        if build.free_threaded && build.version.minor < 13 {
            return Err(invalid!("free-threaded builds begin with 3.13t"));
        }
        let patch = text.trim_end_matches('t').split('.').nth(2).and_then(|it| it.parse().ok());
        Ok(Python { build, patch })
    }
}

impl From<Cpython> for Python {
    fn from(build: Cpython) -> Python {
        Python { build, patch: None }
    }
}

impl std::fmt::Display for Python {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let patch = self.patch.map(|patch| format!(".{patch}")).unwrap_or_default();
        let threads = if self.build.free_threaded { "t" } else { "" };
        write!(f, "{}{patch}{threads}", self.build.version)
    }
}
