//! An installer under one Python on one system: how it ranks tags, and what its markers say.

use pep440_rs::Version;
use pep508_rs::{MarkerValueString, MarkerValueVersion};
use rustc_hash::FxHashMap;

use crate::platform::{
    Constraint, Cpython, LATEST_PATCH, MarkerValues, Os, OsKind, Release, Tags, full_version,
};
use crate::system::database;

const LATER_THAN_ANY_MACOS: u16 = 50;

/// Lower is better: whether the platform is `any`, then the places of the Python and ABI
/// pair and of the platform. This sorts as the list of `packaging.tags.sys_tags` does.
type Rank = (bool, usize, usize);

/// Give it to [`Marker::may_hold`](crate::platform::Marker::may_hold) to evaluate a marker there.
pub struct Installer {
    pub os: Os,
    pub python: Cpython,
    full_version: Version,
    /// The platform tags that it accepts, each with its place in the order of preference.
    platforms: FxHashMap<String, usize>,
    interpreters: Vec<(String, String)>,
}

impl Installer {
    /// Under the latest patch release of that Python.
    pub fn new(os: Os, python: Cpython) -> Installer {
        Installer {
            platforms: os.platform_tags().into_iter().zip(0..).collect(),
            interpreters: interpreter_tags(python),
            full_version: full_version(python.version, LATEST_PATCH),
            os,
            python,
        }
    }

    /// One that takes no wheel, and so costs little to make.
    pub fn for_markers(os: Os, python: Cpython) -> Installer {
        let full_version = full_version(python.version, LATEST_PATCH);
        Installer {
            os,
            python,
            full_version,
            platforms: Default::default(),
            interpreters: Vec::new(),
        }
    }

    pub fn with_patch(self, patch: u16) -> Installer {
        Installer { full_version: full_version(self.python.version, patch), ..self }
    }

    /// The same Python on the latest system of its kind that is known.
    pub fn on_newest_system(&self) -> Installer {
        let mut os = self.os.clone();
        match &mut os {
            Os::Linux { libc, release, arch } => {
                let newest = database::newest(*arch, *libc).map(|newest| newest.release());
                *release = newest.unwrap_or(*release).max(*release);
            }
            Os::Macos { release, .. } => *release = Release::new(LATER_THAN_ANY_MACOS, 0),
            Os::Windows { .. } => {}
        }
        Installer { full_version: self.full_version.clone(), ..Installer::new(os, self.python) }
    }

    pub fn meets(&self, requires_python: &Constraint) -> bool {
        requires_python.admits(&self.full_version)
    }

    /// The rank of the best tag that it accepts.
    pub fn rank(&self, tags: &Tags) -> Option<Rank> {
        let specific = self
            .platform_place(tags)
            .and_then(|platform| Some((false, self.interpreter_place(tags, |_| true)?, platform)));
        specific.or_else(|| {
            let pure = self.interpreter_place(tags, |abi| abi == "none")?;
            is_for_any_platform(tags).then_some((true, pure, 0))
        })
    }

    pub fn accepts_platform(&self, tags: &Tags) -> bool {
        is_for_any_platform(tags) || self.platform_place(tags).is_some()
    }

    pub fn accepts_python(&self, tags: &Tags) -> bool {
        self.interpreter_place(tags, |_| true).is_some()
    }

    fn platform_place(&self, tags: &Tags) -> Option<usize> {
        tags.platforms.iter().filter_map(|tag| self.platforms.get(&tag.text).copied()).min()
    }

    fn interpreter_place(&self, tags: &Tags, allowed: impl Fn(&str) -> bool) -> Option<usize> {
        self.interpreters.iter().position(|(python, abi)| {
            allowed(abi) && tags.pythons.contains(python) && tags.abis.contains(abi)
        })
    }
}

impl MarkerValues for Installer {
    fn version_marker(&self, key: &MarkerValueVersion) -> Version {
        match key {
            MarkerValueVersion::PythonVersion => Version::new(&self.full_version.release()[..2]),
            _ => self.full_version.clone(),
        }
    }

    /// `None` for what a target does not settle: the kernel's release and build.
    fn string_marker(&self, key: &MarkerValueString) -> Option<String> {
        use MarkerValueString as Key;
        let [os_name, sys_platform, platform_system] = self.os.kind().python_names();
        let value = match key {
            Key::ImplementationName => "cpython",
            Key::OsName | Key::OsNameDeprecated => os_name,
            Key::SysPlatform | Key::SysPlatformDeprecated => sys_platform,
            Key::PlatformSystem => platform_system,
            Key::PlatformMachine | Key::PlatformMachineDeprecated => match self.os.kind() {
                OsKind::Windows if self.os.arch().is_64_bit() => {
                    return Some(self.os.arch_name().to_uppercase());
                }
                OsKind::Linux | OsKind::Macos | OsKind::Windows => self.os.arch_name(),
            },
            Key::PlatformPythonImplementation
            | Key::PlatformPythonImplementationDeprecated
            | Key::PythonImplementationDeprecated => "CPython",
            Key::PlatformRelease | Key::PlatformVersion | Key::PlatformVersionDeprecated => {
                return None;
            }
        };
        Some(value.to_owned())
    }
}

fn is_for_any_platform(tags: &Tags) -> bool {
    tags.platforms.iter().any(|tag| tag.text == "any")
}

/// The pairs of Python and ABI tag that `python` accepts, best first.
fn interpreter_tags(python: Cpython) -> Vec<(String, String)> {
    let (major, minor) = (python.version.major, python.version.minor);
    let stable = if python.free_threaded { "abi3t" } else { "abi3" };
    let cp = |minor: u16, abi: &str| (format!("cp{major}{minor}"), abi.to_owned());
    let py = |digits: String| (format!("py{digits}"), "none".to_owned());
    let own = format!("cp{}", python.compact());
    let mut pairs = vec![cp(minor, &own), cp(minor, stable), cp(minor, "none")];
    pairs.extend((2..minor).rev().map(|older| cp(older, stable)));
    pairs.extend([py(format!("{major}{minor}")), py(major.to_string())]);
    pairs.extend((0..minor).rev().map(|older| py(format!("{major}{older}"))));
    pairs
}
