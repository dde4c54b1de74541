//! A setup is one release of Python 3 on one operating system. Whether a statement runs, and
//! whether a standard module exists, is a set of setups, so one summary serves them all.

use std::ops::{BitAnd, BitOr, Not};

use itertools::Itertools;
use pep440_rs::Version;
use pep508_rs::{MarkerValueString, MarkerValueVersion};

use crate::platform::{LATEST_PATCH, MarkerValues, OsKind};

const SYSTEMS: [OsKind; 3] = [OsKind::Linux, OsKind::Macos, OsKind::Windows];
/// As many releases as let all setups fit the bits of a word.
const MINORS: u16 = (u64::BITS as usize / SYSTEMS.len()) as u16;

#[derive(Clone, Copy)]
pub struct Setup {
    pub os: OsKind,
    /// The 11 of Python 3.11.
    pub minor: u16,
}

/// The processor and the implementation are left open.
impl MarkerValues for Setup {
    fn version_marker(&self, key: &MarkerValueVersion) -> Version {
        let patch = (*key != MarkerValueVersion::PythonVersion).then_some(LATEST_PATCH);
        Version::new([3, self.minor].into_iter().chain(patch).map(u64::from))
    }

    fn string_marker(&self, key: &MarkerValueString) -> Option<String> {
        let [os_name, sys_platform, platform_system] = self.os.python_names();
        Some(String::from(match key {
            MarkerValueString::OsName => os_name,
            MarkerValueString::SysPlatform => sys_platform,
            MarkerValueString::PlatformSystem => platform_system,
            _ => return None,
        }))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Setups(u64);

impl Setups {
    pub const NONE: Setups = Setups(0);
    pub const ALL: Setups = Setups((1 << (MINORS as usize * SYSTEMS.len())) - 1);

    fn each() -> impl Iterator<Item = (u32, Setup)> {
        (0..).zip((0..MINORS).flat_map(|minor| SYSTEMS.map(|os| Setup { os, minor })))
    }

    pub fn matching(holds: impl Fn(Setup) -> bool) -> Setups {
        Setups(Setups::each().filter(|&(_, setup)| holds(setup)).map(|(bit, _)| 1 << bit).sum())
    }

    /// From Python 3.`minor` on.
    pub fn since(minor: u16) -> Setups {
        Setups(Setups::ALL.0 << (usize::from(minor.min(MINORS)) * SYSTEMS.len())) & Setups::ALL
    }

    /// The oldest Python first.
    pub fn iter(self) -> impl Iterator<Item = Setup> {
        Setups::each().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, setup)| setup)
    }

    /// The set that holds only the first of these.
    pub fn first(self) -> Setups {
        Setups(self.0 & self.0.wrapping_neg())
    }

    pub fn is_empty(self) -> bool {
        self == Setups::NONE
    }

    pub fn minors(self) -> Vec<u16> {
        self.iter().map(|setup| setup.minor).dedup().collect()
    }

    pub fn systems(self) -> Vec<OsKind> {
        SYSTEMS.into_iter().filter(|&os| self.iter().any(|setup| setup.os == os)).collect()
    }
}

impl BitAnd for Setups {
    type Output = Setups;
    fn bitand(self, other: Setups) -> Setups {
        Setups(self.0 & other.0)
    }
}

impl BitOr for Setups {
    type Output = Setups;
    fn bitor(self, other: Setups) -> Setups {
        Setups(self.0 | other.0)
    }
}

impl Not for Setups {
    type Output = Setups;
    fn not(self) -> Setups {
        Setups(!self.0) & Setups::ALL
    }
}
